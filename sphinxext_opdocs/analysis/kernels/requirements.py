"""Which of a kernel's checks every call has to pass.

A language calls ``note`` just before each check that the author wrote for callers, and before an
``if`` whose body only raises, with the condition turned round. Internal assertions are left out.
``check_texts`` helps to spell the condition and the message. A check is a mark, so it travels with
the other marks, and ``forgetting.after_call`` takes care of it. Inside a ``try`` that has handlers,
the language drops the ``Check`` marks that were made.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from sphinxext_opdocs.analysis.kernels import check_texts
from sphinxext_opdocs.analysis.kernels.check_texts import Text
from sphinxext_opdocs.analysis.kernels.operations import Operations
from sphinxext_opdocs.analysis.kernels.paths import Check, Paths
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    Choice,
    DtypeOf,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
)
from sphinxext_opdocs.model import ArgumentState, Availability, Location, Overload, Requirement

#: A longer expression is no help in place of a variable's name.
_MAX_VARIABLE_CHARACTERS = 80
_CHANGES_SHAPE = re.compile(r"((un)?squeeze|resize(_as)?|transpose|t|swap\w+|as_strided|set)_")


class _Case(NamedTuple):
    """The finished runs in which an argument has one state. Without an argument, all of them."""

    argument: str
    state: ArgumentState
    runs: Runs


def note(paths: Paths, condition: Text, message: Text) -> None:
    """The living runs are about to be checked, at ``paths.place``."""
    if is_about_arguments(paths, condition):
        paths.add_mark(Check(condition, message, paths.place), ALL_RUNS)


def is_about_arguments(paths: Paths, condition: Text) -> bool:
    """Whether it mentions any, and all of them are still as the caller passed them."""
    mentioned = check_texts.arguments_in(condition)
    return bool(mentioned) and paths.reshaped.isdisjoint(mentioned)


def note_method_call(paths: Paths, tensor: Tensor, method: str) -> None:
    """After a call such as ``x.unsqueeze_(0)``, a check of ``x`` says nothing to its caller."""
    if _CHANGES_SHAPE.fullmatch(method) and tensor.shape:
        paths.reshaped.add(tensor.shape)


def remember(paths: Paths, value: Unknown, text: Text) -> None:
    """Keep what a variable was computed from. Its *value* needs an identity of its own."""
    if len(check_texts.as_string(text)) <= _MAX_VARIABLE_CHARACTERS:
        paths.spellings[value.identity] = text


def text_of(paths: Paths, value: Value, attribute: str = "") -> Text | None:
    """Like ``check_texts.of_value``, but also for the values that were remembered."""
    if isinstance(value, Choice):
        texts = {text_of(paths, alternative, attribute) for alternative in alternatives_of(value)}
        return texts.pop() if len(texts) == 1 else None
    if isinstance(value, Unknown) and value.identity in paths.spellings:
        return paths.spellings[value.identity]
    return check_texts.of_value(value, attribute)


def of_finished_runs(
    overload: Overload, paths: Paths, row: Availability, origin_of: Callable[[Location], str]
) -> tuple[Requirement, ...]:
    """The checks that all calls pass, or all those with one flag set or one optional given.

    *row* has the dtypes that the entry shows anyway.
    """
    checks = {
        mark: runs
        for mark, runs in paths.marks.items()
        if isinstance(mark, Check) and not _only_repeats(mark, row)
    }
    names = {argument.name for argument in overload.arguments}
    dtypes = {one.name for one in overload.arguments if one.parsed_type.base == "ScalarType"}
    cases = [_Case("", "", paths.alive), *_cases(overload, paths)] if checks else []
    found: dict[str, Requirement] = {}
    for check, checked in checks.items():
        arguments = check_texts.arguments_in(check.condition)
        unchecked = paths.sets.complement(checked)
        covered = [case for case in cases if not paths.sets.overlap(case.runs, unchecked)]
        # Where several arguments are only given together, the one that is checked reads best.
        telling = [case for case in covered if case.argument in ("", *arguments)]
        case = next(iter(telling or covered), None)
        if case is None or not names.issuperset(arguments):
            continue
        requirement = Requirement(
            condition=check_texts.as_string(check_texts.with_plain_dtypes(check.condition, dtypes)),
            message=check_texts.as_string(check.message),
            origin=origin_of(check.place),
            arguments=arguments,
            if_argument=case.argument,
            if_state=case.state,
            location=check.place,
        )
        found.setdefault(requirement.condition, requirement)
    return tuple(one for one in found.values() if not _is_checked_in_parts(one, found))


def _is_checked_in_parts(requirement: Requirement, found: Mapping[str, Requirement]) -> bool:
    """Whether a wrapper checks ``a && b``, and its kernel then checks ``a`` and ``b`` again."""
    parts = requirement.condition.split(" && ")
    return len(parts) > 1 and all(part in found and not found[part].if_argument for part in parts)


def _only_repeats(check: Check, row: Availability) -> bool:
    """Whether it is a check of dtypes that the row has too, and the author added no words."""
    with_dtypes = {*(row.varied if row.unsupported else ()), *dict(row.arguments)}
    is_shown = with_dtypes.issuperset(check_texts.arguments_in(check.condition))
    return is_shown and not check.message and check_texts.is_only_about_dtypes(check.condition)


def _cases(overload: Overload, paths: Paths) -> Iterator[_Case]:
    """The finished runs, divided by each argument that is optional or a flag."""
    sets, operations = paths.sets, Operations(paths)
    for argument in overload.arguments:
        name, parsed = argument.name, argument.parsed_type
        value = DtypeOf(name) if name in paths.dtype_variables else Unknown(identity=name)
        states: tuple[ArgumentState, ArgumentState]
        if parsed.is_optional:
            holds, states = operations.is_given(value), ("given", "absent")
        elif parsed.base == "bool" and not parsed.is_list:
            holds, states = operations.truth(value), ("true", "false")
        else:
            continue
        for state, runs in (states[0], holds), (states[1], sets.complement(holds)):
            if paths.reaches(runs):
                yield _Case(name, state, sets.both(paths.alive, runs))
