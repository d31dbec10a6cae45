"""Operators by dtypes, for a page and for the terminal."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace

from sphinxext_opdocs import dtypes
from sphinxext_opdocs.model import Availability, Operator
from sphinxext_opdocs.render.dtype_table import DtypeRow, dtype_rows

_NO_DEVICE = "any"


def matrix_rows(operator: Operator) -> list[DtypeRow]:
    """Never empty, and each row names the operator or its overloads."""
    rows = dtype_rows([operator]) or [DtypeRow(_NO_DEVICE, (), Availability(_NO_DEVICE, "stated"))]
    return [replace(row, overloads=row.overloads or (operator.name,)) for row in rows]


def matrix_cells(operators: Sequence[Operator]) -> list[list[str]]:
    """A header, then a row for each overload and device: the ``availability`` format."""
    named = [
        (op.name if len(op.overloads) == 1 else f"{op.name}.{overload.name or 'default'}", row)
        for op in operators
        for overload in op.current_overloads
        for row in overload.availability or (Availability("", "stated"),)
    ]
    known = {name for _, row in named for name in (*row.supported, *row.unsupported)}
    columns = dtypes.ordered({*dtypes.COMMON, *known})
    body = [
        [name, row.device, *map(row.answer, columns), _evidence(row), _note(row)]
        for name, row in named
    ]
    return [["operator", "device", *columns, "evidence", "note"], *body]


def _evidence(row: Availability) -> str:
    kinds = dict.fromkeys([row.evidence, *(amendment.evidence for amendment in row.amendments)])
    return " and ".join(kinds) if row.supported or row.unsupported else ""


def _note(row: Availability) -> str:
    return f"No dense kernel for {row.device}." if row.no_kernel else row.note


def to_csv(cells: Sequence[Sequence[str]]) -> str:
    stream = io.StringIO()
    # A spreadsheet would run a cell that starts like a formula.
    guarded = ([re.sub(r"^(?=\s*[=+@-])", "'", cell) for cell in row] for row in cells)
    csv.writer(stream, lineterminator="\n").writerows(guarded)
    return stream.getvalue()
