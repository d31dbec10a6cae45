"""Operators by dtypes, in the columns that ``availability`` reads back."""

from __future__ import annotations

from collections.abc import Sequence

from sphinxext_opdocs.model import Availability, Operator, dtypes
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, unknown_on


def overlay_table(operators: Sequence[Operator]) -> list[list[str]]:
    """A header, then a row for each overload and device."""
    named = [
        (op.name if len(op.overloads) == 1 else f"{op.name}.{overload.label}", row)
        for op in operators
        for overload in op.current_overloads
        for row in overload.availability or (unknown_on(""),)
    ]
    known = {name for _, row in named for name in row.answered}
    columns = dtypes.ordered({*dtypes.COMMON, *known})
    body = [
        [name, row.device, *map(row.answer, columns), row.status, _evidence(row), _note(row)]
        for name, row in named
    ]
    return [["operator", "device", *columns, "status", "evidence", "note"], *body]


def _evidence(row: Availability) -> str:
    kinds = dict.fromkeys([row.evidence, *(amendment.evidence for amendment in row.amendments)])
    return " and ".join(kinds) if row.answered or row.status else ""


def _note(row: Availability) -> str:
    if row.no_kernel:
        return f"{DtypeRow(row.device, (), row).words}."
    return " · ".join(filter(None, [row.constraints, f"{row.note} {row.advice}".strip()]))
