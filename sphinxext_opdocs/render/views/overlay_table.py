"""The table of ``opdocs matrix``. As CSV, the ``availability`` setting can read it back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sphinxext_opdocs.model import Availability, Operator, dtypes
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, casts_in_words, unknown_on


def overlay_table(operators: Sequence[Operator]) -> list[list[str]]:
    """Return a header, and then a row for each overload and device, with a column per dtype."""
    named_rows = list(_named_rows(operators))
    answered = {dtype for _, row in named_rows for dtype in row.answered}
    columns = dtypes.ordered({*dtypes.COMMON, *answered})
    table = [["operator", "device", *columns, "status", "evidence", "note"]]
    for name, row in named_rows:
        answers = map(row.answer, columns)
        table.append([name, row.device, *answers, row.status, _evidence(row), _note(row)])
    return table


def _named_rows(operators: Sequence[Operator]) -> Iterator[tuple[str, Availability]]:
    """Yield each row with its overload's name. An overload without rows gets an unknown one."""
    for operator in operators:
        for overload in operator.current_overloads:
            name = operator.name
            if len(operator.overloads) > 1:
                name += f".{overload.label}"
            for row in overload.availability or (unknown_on(""),):
                yield name, row


def _evidence(row: Availability) -> str:
    """Return the kinds of evidence that the row rests on, such as "measured and stated"."""
    kinds = dict.fromkeys([row.evidence, *(amendment.evidence for amendment in row.amendments)])
    return " and ".join(kinds) if row.answered or row.status else ""


def _note(row: Availability) -> str:
    if row.no_kernel:
        return f"{DtypeRow(row.device, (), row).words}."
    note = f"{row.note} {row.advice}".strip()
    return " · ".join(filter(None, [row.constraints, casts_in_words(row), note]))
