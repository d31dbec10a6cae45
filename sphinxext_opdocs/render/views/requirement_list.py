"""The list of an entry's requirements, in which each is said once.

Kernels repeat a check for each device and for each tensor. So a line stands for all the devices
that make the check, and for all the arguments that it is made on.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sphinxext_opdocs.model import ArgumentState, Operator, Requirement, dotted
from sphinxext_opdocs.render.views.phrases import Code, Phrase, joined, listed

#: With one of these words, a message says what is wanted. Others may say what went wrong.
_STATES_A_RULE = re.compile(
    r"(?i)\b(must|should|expect(s|ed|ing)?|only|requires?|required|needs?|cannot be|ha(s|ve) to"
    r"|at (most|least))\b"
)
#: A shorter message of the other sort, such as "Input mismatch", adds nothing to the condition.
_MIN_WORDS_OF_ERROR = 3
_STATES: dict[ArgumentState, str] = {
    "given": "given",
    "absent": "None",
    "true": "true",
    "false": "false",
}


@dataclass(frozen=True)
class RequirementLine:
    text: Phrase
    #: The file's name and the line of the check, and a link to them if there is one.
    place: str
    url: str


class _Scope(NamedTuple):
    """Where a requirement holds. Each list is empty if it would have all that the entry has."""

    devices: tuple[str, ...]
    overloads: tuple[str, ...]


class _Row(NamedTuple):
    device: str
    overload: str


def requirement_lines(operators: Sequence[Operator]) -> list[RequirementLine]:
    """The lines for all calls come first, and then those for some devices or overloads."""
    alike: dict[tuple[_Scope, object], list[Requirement]] = {}
    for scope, requirement in _with_scopes(operators):
        alike.setdefault((scope, _pattern(requirement)), []).append(requirement)
    in_order = sorted(alike.items(), key=lambda item: item[0][0])
    return [_line(scope, group) for (scope, _), group in in_order]


def _with_scopes(operators: Sequence[Operator]) -> list[tuple[_Scope, Requirement]]:
    all_rows = []
    holders: dict[object, tuple[Requirement, list[_Row]]] = {}
    for operator in operators:
        for overload in operator.current_overloads:
            for availability in overload.availability:
                row = _Row(availability.device, dotted(operator.name, overload.name))
                all_rows.append(row)
                for requirement in availability.requirements:
                    holders.setdefault(requirement.rule, (requirement, []))[1].append(row)
    return [
        (scope, requirement)
        for requirement, rows in holders.values()
        for scope in _scopes(rows, all_rows)
    ]


def _scopes(rows: list[_Row], all_rows: list[_Row]) -> list[_Scope]:
    """One scope, unless the devices differ between the overloads."""
    overloads_by_devices: dict[tuple[str, ...], list[str]] = {}
    for overload in dict.fromkeys(row.overload for row in rows):
        devices = tuple(row.device for row in rows if row.overload == overload)
        is_everywhere = len(devices) == sum(row.overload == overload for row in all_rows)
        overloads_by_devices.setdefault(() if is_everywhere else devices, []).append(overload)
    overload_count = len({row.overload for row in all_rows})
    return [
        _Scope(devices, () if len(overloads) == overload_count else tuple(overloads))
        for devices, overloads in overloads_by_devices.items()
    ]


def _pattern(requirement: Requirement) -> object:
    """The same for checks that differ only in their first argument."""
    if not requirement.arguments:
        return requirement
    name = re.compile(rf"(?<![\w.]){re.escape(requirement.arguments[0])}\b")
    case = () if _holds_if_given(requirement) else (requirement.if_argument, requirement.if_state)
    texts = (name.sub("\0", text) for text in (requirement.condition, requirement.message))
    return (*texts, *filter(None, case))


def _holds_if_given(requirement: Requirement) -> bool:
    """Whether it is about an optional argument, and holds whenever that is there."""
    is_about_it = requirement.arguments[:1] == (requirement.if_argument,)
    return is_about_it and requirement.if_state == "given"


def _line(scope: _Scope, group: list[Requirement]) -> RequirementLine:
    first, *others = group
    opening, _, rest = first.message.partition(" ")
    if others and opening == first.arguments[0] and _STATES_A_RULE.match(rest):
        case = None if _holds_if_given(first) else first
        rule = ("Each of ", *_subjects(group), f" {rest.rstrip('.')}: ", Code(first.condition), ".")
    else:
        case, rule = first, _rule(first)
        if others:
            rule += (" Likewise for ", *_subjects(others), ".")
    place = posixpath.basename(first.origin)
    return RequirementLine((*_lead(scope, case), *rule), place, first.url)


def _rule(requirement: Requirement) -> Phrase:
    message, condition = requirement.message.rstrip(".!"), Code(requirement.condition)
    if _STATES_A_RULE.search(message):
        return (f"{message}: ", condition, ".")
    if len(message.split()) >= _MIN_WORDS_OF_ERROR:
        return (condition, f", or it raises “{message}”.")
    return (condition, ".")


def _subjects(group: list[Requirement]) -> Phrase:
    """Such as "x, y and bias (if given)"."""
    names: list[Phrase] = []
    for requirement in group:
        name = Code(requirement.arguments[0])
        names.append((name, " (if given)") if _holds_if_given(requirement) else (name,))
    return listed(names)


def _lead(scope: _Scope, case: Requirement | None) -> Phrase:
    """Such as "On cuda, if bias is given: ". It is empty for a requirement of every call."""
    parts: list[Phrase] = []
    if scope.overloads:
        parts.append(("in ", *joined([(Code(name),) for name in scope.overloads], ", ")))
    if scope.devices:
        parts.append(("on ", *listed((device,) for device in scope.devices)))
    if case and case.if_argument:
        parts.append(("if ", Code(case.if_argument), f" is {_STATES.get(case.if_state)}"))
    if not parts:
        return ()
    opening, *rest = joined(parts, ", ")
    return (str(opening).capitalize(), *rest, ": ")
