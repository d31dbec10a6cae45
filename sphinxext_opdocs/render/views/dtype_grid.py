"""The dtype table as a grid, with a column for each dtype. HTML shows it in this way.

A grid is plain data, so that it can pass through a directive as JSON and be kept in a node.
Narrower formats show the same rows as lists of dtypes: see ``dtype_rows.dtype_lists``.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from sphinxext_opdocs.model import Availability, dtypes
from sphinxext_opdocs.render.views import dtype_rows
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, DtypesByAnswer, by_answer
from sphinxext_opdocs.render.views.matrix_reasons import reasons_in

_OTHERS_TITLE = "Others"
_MEANINGS = {
    "yes": "supported",
    "no": "not supported",
    "suspect": "runs, with wrong numbers",
    "unknown": "unknown",
}


class GridRow(TypedDict):
    """The cells of one row, from left to right."""

    #: The cells that say what the row is about, one for each of the grid's ``name_titles``.
    names: list[str]
    #: What stands in place of the answers, if anything.
    words: str
    #: An answer for each dtype column, and then the cell for all other dtypes, if there is one.
    answers: list[str]
    #: One cell for each of the grid's ``remark_titles``.
    remarks: list[str]
    #: For a matrix's filters. It also has the dtypes without a column.
    by_answer: DtypesByAnswer
    #: For a matrix's name filter.
    spellings: Sequence[str]
    #: In a matrix, the reasons for all answers but the yeses. An entry has its own list of them.
    reasons: list[str]


class Grid(TypedDict):
    """The titles of the columns, from left to right, then the rows and the legend."""

    name_titles: list[str]
    dtypes: Sequence[str]
    #: The title of the column that the rare dtypes share. Empty if there is no such column.
    others_title: str
    remark_titles: list[str]
    rows: list[GridRow]
    #: The meaning of each answer that the grid shows.
    legend: dict[str, str]
    #: What the legend says after those meanings.
    legend_notes: list[str]


def dtype_grid(rows: Sequence[DtypeRow], *, is_matrix: bool) -> Grid:
    """Arrange *rows* as a grid. A matrix lists many operators, so each row starts with a name."""
    columns = _dtype_columns(rows)
    rare_cells = [row.rare for row in rows]
    others_title = _others_title(rows, rare_cells, columns)
    names = _name_columns(rows, is_matrix=is_matrix)
    remarks = _remark_columns(rows, is_matrix=is_matrix)

    grid_rows = []
    shown_answers: set[str] = set()
    for number, row in enumerate(rows):
        answered = by_answer(row.availability)
        answer_for = {dtype: answer for answer in answered for dtype in answered[answer]}
        answers = [answer_for.get(dtype, "unknown") for dtype in columns]
        if others_title:
            answers.append(rare_cells[number])
        words = row.words
        if not words and not columns and not answer_for:
            words = "Unknown"
        if not words:
            shown_answers.update(answers)
        grid_rows.append(
            GridRow(
                names=[column[number] for column in names.values()],
                words=words,
                answers=answers,
                remarks=[column[number] for column in remarks.values()],
                by_answer=answered,
                spellings=row.spellings,
                reasons=reasons_in(row) if is_matrix else [],
            )
        )

    legend_notes = []
    if shown_answers and any(row.columns != columns for row in rows):
        legend_notes.append("common dtypes without a column are unknown")
    if others_title == _OTHERS_TITLE:
        legend_notes.append(_meaning_of_others(rows))
    return Grid(
        name_titles=list(names),
        dtypes=columns,
        others_title=others_title,
        remark_titles=list(remarks),
        rows=grid_rows,
        legend={answer: words for answer, words in _MEANINGS.items() if answer in shown_answers},
        legend_notes=legend_notes,
    )


def _dtype_columns(rows: Sequence[DtypeRow]) -> tuple[str, ...]:
    """Return the dtypes that the page chose, or else the common ones that have an answer."""
    if rows and rows[0].only:
        return rows[0].only
    answered: set[str] = set()
    for row in rows:
        if not row.words:
            answered.update(row.availability.answered)
            answered.update(_left_open(row.availability))
    return tuple(name for name in dtypes.COMMON if name in answered)


def _left_open(row: Availability) -> list[str]:
    """The dtypes that a kernel's checks let through. Its noes alone would look as if none did."""
    return row.undetermined if row.unsupported else []


def _others_title(rows: Sequence[DtypeRow], rare_cells: list[str], columns: Sequence[str]) -> str:
    if not columns:
        return "Dtypes"
    for row, rare in zip(rows, rare_cells, strict=True):
        if rare != "unknown" and not row.words:
            return _OTHERS_TITLE
    return ""


def _meaning_of_others(rows: Sequence[DtypeRow]) -> str:
    answered = {name for row in rows for name in row.availability.answered}
    others = dtypes.in_brief(answered.union(dtypes.RARE).difference(dtypes.COMMON))
    return f"{_OTHERS_TITLE}: which of {others} are supported"


def _name_columns(rows: Sequence[DtypeRow], *, is_matrix: bool) -> dict[str, list[str]]:
    """Return the cells of the columns before the answers, by each column's title."""
    devices = [row.device for row in rows]
    overloads = [", ".join(row.overloads) for row in rows]
    if is_matrix:
        return {dtype_rows.OPERATOR_TITLE: overloads, dtype_rows.DEVICE_TITLE: devices}
    columns = {dtype_rows.DEVICE_TITLE: devices}
    if any(overloads):
        columns["Overloads"] = [names or "all" for names in overloads]
    return columns


def _remark_columns(rows: Sequence[DtypeRow], *, is_matrix: bool) -> dict[str, list[str]]:
    """Return the cells of the columns after the answers, by each column's title."""
    columns = {dtype_rows.STATUS_TITLE: [row.status for row in rows]}
    if is_matrix:  # an entry has its notes below the table
        columns[dtype_rows.NOTES_TITLE] = [row.remark for row in rows]
    return {title: cells for title, cells in columns.items() if any(cells)}
