"""The row that a walk through a kernel gives."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sphinxext_opdocs.analysis.kernels import requirements
from sphinxext_opdocs.analysis.kernels.arguments import tensor_arguments
from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, EVERY_DTYPE, INDEX
from sphinxext_opdocs.analysis.kernels.operations import Operations
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.runs import Runs, TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import Doubt, DtypeOf
from sphinxext_opdocs.analysis.kernels.verdicts import Verdict
from sphinxext_opdocs.model import (
    Argument,
    Availability,
    Location,
    Overload,
    UnknownReason,
    dtypes,
)
from sphinxext_opdocs.model.argument_names import is_named_like_an_index

_OUTPUT_NAME = re.compile(r"(?i)out|result|dst|dest|workspace|^[oy]$")


class DeclaredRow(NamedTuple):
    availability: Availability
    #: The switch or check that the row cites as its origin, if there is one.
    place: Location | None = None


def unknown_row(device: str, doubt: Doubt, root: str) -> Availability:
    """A row in which every dtype is unknown, for one reason."""
    return Availability(device, "declared", reasons=(_reason(doubt, dtypes.MEASURED, root),))


def row_of(
    overload: Overload, device: str, paths: Paths, kernel: Location, root: str
) -> DeclaredRow:
    """The row for the runs that are alive at the end of the *kernel*.

    It names files from the folder *root*.
    """
    try:
        row = _row_of(overload, device, paths, kernel, root)
    except TooManyRuns:
        row = _row_of(overload, device, _only_the_noes(paths, kernel), kernel, root)
    paths.sets.allow_more_steps()
    with suppress(TooManyRuns):
        required = requirements.of_finished_runs(
            overload, paths, row.availability, partial(origin_of, root=root)
        )
        row = row._replace(availability=replace(row.availability, requirements=required))
    return row


def _only_the_noes(paths: Paths, kernel: Location) -> Paths:
    """Paths that keep which dtypes each argument cannot have, and are in doubt about the rest."""
    simple = Paths(paths.dtype_variables, kernel)
    for variable in paths.dtype_variables.values():
        simple.keep(simple.sets.where(variable, paths.sets.values_of(paths.alive, variable)))
    simple.may_fail(Doubt("limit", "", kernel), frozenset(paths.dtype_variables))
    return simple


def _row_of(
    overload: Overload, device: str, paths: Paths, kernel: Location, root: str
) -> DeclaredRow:
    tensors = tensor_arguments(overload)
    verdicts = {tensor.name: Verdict(paths, tensor.name) for tensor in tensors}
    main_name = _main_tensor(tensors, verdicts)
    main = verdicts[main_name]

    trusted = _runs_without_doubt(main, main_name, paths)
    varied = []
    other_arguments = []
    for name, verdict in verdicts.items():
        if name == main_name or _follows(name, main_name, verdicts, paths):
            varied.append(name)
        elif taken := _taken_by_other(verdict):
            is_trusted = taken <= paths.dtypes_of(name, trusted)
            if is_trusted and not _may_take_more(name, taken, main, paths):
                other_arguments.append((name, dtypes.ordered(taken)))

    marks = [verdict.origin for verdict in (main, *verdicts.values()) if verdict.origin]
    place = marks[0].place if marks else None
    availability = Availability(
        device,
        "declared",
        supported=dtypes.ordered(main.supported),
        unsupported=tuple(dtype for dtype in dtypes.MEASURED if dtype not in main.possible),
        origin=origin_of(place or kernel, root),
        varied=tuple(varied),
        arguments=tuple(other_arguments),
        reasons=reasons_of(main, main_name, kernel, root),
    )
    return DeclaredRow(availability, place)


def _runs_without_doubt(main: Verdict, name: str, paths: Paths) -> Runs:
    """The finished runs whose main dtype is not in doubt. All others may turn out to fail."""
    doubtful = {dtype for dtype, doubt in main.doubts.items() if doubt}
    trusted = (main.possible - doubtful) | {ABSENT}
    return paths.sets.both(paths.alive, paths.where(DtypeOf(name), trusted))


def _taken_by_other(verdict: Verdict) -> frozenset[str]:
    """The dtypes to list for a tensor that the cells are not about.

    Such a list is read as complete, so it leaves out a tensor that is merely converted.
    """
    if verdict.named == verdict.possible and len(verdict.named) == 1:
        return verdict.named  # whatever else is in doubt, it can have no other
    return (
        verdict.supported if verdict.named and verdict.supported <= verdict.named else frozenset()
    )


def _may_take_more(name: str, taken: frozenset[str], main: Verdict, paths: Paths) -> bool:
    """Whether a tensor also gets through in other dtypes, as when only a fast path names some."""
    runs = paths.sets.both(main.with_evidence, paths.where(DtypeOf(name), EVERY_DTYPE - taken))
    return paths.sets.overlap(runs, paths.where(DtypeOf(main.argument), main.supported))


def _follows(name: str, main: str, verdicts: Mapping[str, Verdict], paths: Paths) -> bool:
    """Whether a tensor has the dtype of the main one."""
    if verdicts[name].possible != verdicts[main].possible:
        return False
    is_tied = name in verdicts[main].tied_arguments
    if not is_tied and len(verdicts[main].possible) < 2:
        return False
    sets = paths.sets
    is_given = sets.both(paths.only_dtypes(paths.alive), paths.where(DtypeOf(name), EVERY_DTYPE))
    return not sets.without(is_given, Operations(paths).same_dtype(DtypeOf(name), DtypeOf(main)))


def reasons_of(main: Verdict, name: str, kernel: Location, root: str) -> tuple[UnknownReason, ...]:
    untyped = main.untyped_use()
    unnamed = Doubt("untyped", name, untyped.place) if untyped else Doubt("unnamed", name, kernel)
    dtypes_by_doubt: dict[Doubt, list[str]] = {}
    for dtype in dtypes.MEASURED:
        if dtype in main.doubts:
            dtypes_by_doubt.setdefault(main.doubts[dtype] or unnamed, []).append(dtype)
    return tuple(_reason(doubt, names, root) for doubt, names in dtypes_by_doubt.items())


def _reason(doubt: Doubt, names: Iterable[str], root: str) -> UnknownReason:
    return UnknownReason(doubt.cause, doubt.text, origin_of(doubt.place, root), tuple(names))


def origin_of(place: Location, root: str) -> str:
    file = os.path.relpath(place.file, root).replace(os.sep, "/")
    return f"{file}:{place.line}"


def _main_tensor(tensors: list[Argument], verdicts: Mapping[str, Verdict]) -> str:
    """The name of the tensor whose dtypes the row's cells show.

    It is the first that is no output or scratch buffer, not optional and no index. If there is
    none such, an index is preferred to an optional tensor, and that to a buffer.
    """

    def drawbacks(tensor: Argument) -> tuple[bool, bool, bool]:
        verdict = verdicts[tensor.name]
        is_index = _is_index(tensor, verdict.named)
        return _is_buffer(tensor, verdict), tensor.parsed_type.is_optional, is_index

    return min(tensors, key=drawbacks).name


def _is_buffer(tensor: Argument, verdict: Verdict) -> bool:
    """Whether the kernel writes to it, and it is named like an output or may have any dtype."""
    is_output = tensor.is_out or bool(_OUTPUT_NAME.search(tensor.name))
    return tensor.mutated and (is_output or verdict.possible.issuperset(dtypes.MEASURED))


def _is_index(tensor: Argument, named_dtypes: frozenset[str]) -> bool:
    """The dtypes that the kernel names for it count for more than its name."""
    if named_dtypes and named_dtypes <= INDEX:
        return True
    takes_floats = any("float" in dtype for dtype in named_dtypes)
    return is_named_like_an_index(tensor.name) and not takes_floats
