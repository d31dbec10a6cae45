"""The row that a walk through one of ATen's kernels gives."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.aten.closed_paths import ClosedPaths
from sphinxext_opdocs.analysis.aten.closed_verdict import ClosedVerdict
from sphinxext_opdocs.analysis.cpp.guards import conjunction, negated
from sphinxext_opdocs.analysis.kernels import declared_rows, requirements
from sphinxext_opdocs.analysis.kernels.arguments import has_dtype, tensor_arguments
from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, EVERY_DTYPE, FLOATING
from sphinxext_opdocs.analysis.kernels.operations import Operations
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, ANSWER_YES, Runs, TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import DtypeOf
from sphinxext_opdocs.model import Argument, Availability, Condition, Location, Overload, dtypes
from sphinxext_opdocs.model.argument_names import is_named_like_an_index

_ONLY_ABSENT = frozenset([ABSENT])
_USUAL_FLOATS = frozenset(["float32", "float64"])
_COMPARISON = re.compile(r"([\w ]+) ([<>]=?) (\d+)")
_OPPOSITE_SIGNS = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def has_rows(overload: Overload) -> bool:
    return any(map(has_dtype, overload.arguments))


def data_tensors(overload: Overload) -> frozenset[str]:
    """The input tensors that are not named like an index or a mask."""
    names = (tensor.name for tensor in tensor_arguments(overload) if not tensor.is_out)
    return frozenset(
        name for name in names if not is_named_like_an_index(name) and "mask" not in name
    )


def main_argument(overload: Overload, paths: ClosedPaths) -> str:
    """The argument whose dtypes the cells show: the first data tensor, or a factory's dtype."""
    candidates = list(filter(has_dtype, overload.arguments))
    taken = {one.name: paths.dtypes_of(one.name, paths.alive) for one in candidates}

    def drawbacks(argument: Argument) -> tuple[bool, ...]:
        parsed, name = argument.parsed_type, argument.name
        is_data = not FLOATING.isdisjoint(taken[name]) and not is_named_like_an_index(name)
        return not parsed.is_tensor, argument.is_out, parsed.is_optional, not is_data

    least = min(map(drawbacks, candidates))
    first, *others = [one for one in candidates if drawbacks(one) == least]
    # `addmv` only copies its `self`, from any dtype, and computes in that of the matrix.
    if taken[first.name].issuperset(dtypes.MEASURED) and not first.mutated:
        for other in others:
            if _USUAL_FLOATS <= taken[other.name] < taken[first.name]:
                return other.name
    return first.name


def keep_calls_in_one_dtype(overload: Overload, paths: ClosedPaths, main: str) -> None:
    """Drop the runs that compute in another dtype than that of the main tensor.

    ``remainder`` takes a bool tensor together with an integer one, but that is no support of bool.
    A measured row is about such calls too: all data in one dtype, and no ``dtype`` argument.
    """
    sets = paths.sets
    for argument in overload.arguments:
        parsed = argument.parsed_type
        if parsed.base == "ScalarType" and parsed.is_optional and argument.name != main:
            _keep_if_any(paths, paths.where(DtypeOf(argument.name), _ONLY_ABSENT))
    tensors = {tensor.name for tensor in tensor_arguments(overload) if not tensor.is_out}
    for name in sorted(_promoted_with(paths, main) & tensors - {main}):
        is_same = Operations(paths).same_dtype(DtypeOf(name), DtypeOf(main))
        is_exempt = paths.where(DtypeOf(name), _ONLY_ABSENT)
        # A mask or an index cannot follow the main tensor into most dtypes.
        out_of_reach = EVERY_DTYPE - paths.dtypes_of(name, paths.alive)
        is_exempt = sets.either(is_exempt, paths.where(DtypeOf(main), out_of_reach))
        _keep_if_any(paths, sets.either(is_same, is_exempt))


def _keep_if_any(paths: ClosedPaths, runs: Runs) -> None:
    if paths.reaches(runs):
        paths.keep(runs)


def _promoted_with(paths: ClosedPaths, main: str) -> set[str]:
    found = {main}
    for _ in paths.promoted_together:
        found.update(*(group for group in paths.promoted_together if group & found))
    return found


def row_of(
    overload: Overload,
    device: str,
    paths: ClosedPaths,
    verdict: ClosedVerdict,
    place: Location,
    root: str,
) -> Availability:
    """*place* is the line that the row cites. It names files from the folder *root*."""
    main = verdict.argument
    varied, others = [main], []
    # These have the main tensor's dtype only in the runs that were kept. A caller may mix them.
    promoted = _promoted_with(paths, main)
    for tensor in tensor_arguments(overload):
        name = tensor.name
        taken = paths.dtypes_of(name, paths.alive) - _ONLY_ABSENT
        if name in promoted or not taken:
            continue
        if _follows(paths, name, verdict):
            varied.append(name)
        elif not tensor.is_out and _is_worth_listing(paths, name, taken, verdict):
            others.append((name, dtypes.ordered(taken)))
    order = [argument.name for argument in overload.arguments]
    row = Availability(
        device,
        "declared",
        supported=dtypes.ordered(verdict.supported & set(dtypes.MEASURED)),
        unsupported=tuple(dtype for dtype in dtypes.MEASURED if dtype not in verdict.possible),
        origin=declared_rows.origin_of(place, root),
        varied=tuple(sorted(varied, key=order.index)),
        arguments=tuple(others),
        reasons=declared_rows.reasons_of(verdict, main, place, root),
        conditions=tuple(_conditions(paths, verdict)),
    )
    with suppress(TooManyRuns):
        origin_of = partial(declared_rows.origin_of, root=root)
        required = requirements.of_finished_runs(overload, paths, row, origin_of)
        row = replace(row, requirements=required)
    return row


def _follows(paths: ClosedPaths, name: str, verdict: ClosedVerdict) -> bool:
    """Whether a tensor has the dtype of the main one, wherever it is given."""
    is_given = paths.where(DtypeOf(name), EVERY_DTYPE)
    is_same = Operations(paths).same_dtype(DtypeOf(name), DtypeOf(verdict.argument))
    return not paths.reaches(paths.sets.without(is_given, is_same))


def _is_worth_listing(
    paths: ClosedPaths, name: str, taken: frozenset[str], verdict: ClosedVerdict
) -> bool:
    """A list is read as complete, and one with nearly all dtypes says nothing."""
    is_sure = taken <= paths.dtypes_of(name, verdict.sure_runs) or len(taken) == 1
    return is_sure and not taken.issuperset(dtypes.COMMON)


def _conditions(paths: ClosedPaths, verdict: ClosedVerdict) -> Iterator[Condition]:
    if not verdict.build_variables:
        return
    by_builds: dict[Runs, list[str]] = {}
    for dtype in dtypes.ordered(verdict.supported):
        by_builds.setdefault(verdict.builds_with(dtype, verdict.sure_runs), []).append(dtype)
    for builds, names in by_builds.items():
        if builds != ALL_RUNS:
            yield Condition(_as_text(paths, builds), tuple(names))


def _as_text(paths: ClosedPaths, builds: Runs) -> str:
    """The condition for some of the builds, as C's preprocessor would have it."""
    variable, edges = paths.sets.top_of(builds)
    asked = paths.doubts[variable].doubt.text
    branches = [
        (asked if values == ANSWER_YES else _opposite(asked), rest) for rest, values in edges
    ]
    sufficient = [answer for answer, rest in branches if rest == ALL_RUNS]
    parts = [
        _as_text(paths, rest) if sufficient else conjunction((answer, _as_text(paths, rest)))
        for answer, rest in branches
        if rest > ALL_RUNS
    ]
    return " || ".join([*sufficient, *parts])


def _opposite(condition: str) -> str:
    if comparison := _COMPARISON.fullmatch(condition):
        return f"{comparison[1]} {_OPPOSITE_SIGNS[comparison[2]]} {comparison[3]}"
    return negated(condition)
