"""Reading and writing CSV as people and spreadsheets save it, whatever its columns mean."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.tables.table import Row, Table
from sphinxext_opdocs.support.errors import OpdocsError

_DELIMITERS = (",", ";", "\t", "|")
#: The start of a cell that a spreadsheet would run as a formula, unless an apostrophe comes first.
_FORMULA_START = re.compile(r"^(?=\s*[=+@-])")
#: The apostrophe that keeps a cell from being a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[=+@-])")


def read(text: str, file: str, is_header: Callable[[Row], bool]) -> Table | None:
    """Return the first row that *is_header* accepts and the rows below it, or None without one.

    Each delimiter is tried in turn. Rows above the header, such as a title, are skipped.
    """
    for delimiter in _DELIMITERS:
        rows = _rows(text, file, delimiter)
        for header in rows:
            if is_header(header):
                # The iterator goes on below the header, which comes again where tables were joined.
                body = [row for row in rows if row.headings != header.headings]
                for row in body:
                    _check_quoting(row, len(header.cells), delimiter)
                return Table(header, body)
    return None


def to_text(cells: Iterable[Iterable[str]]) -> str:
    """Return rows of cells as CSV, in which no cell is taken for a formula by a spreadsheet."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    for row in cells:
        writer.writerow([_FORMULA_START.sub("'", cell) for cell in row])
    return stream.getvalue()


def _rows(text: str, file: str, delimiter: str) -> Iterator[Row]:
    """Yield the rows that are not empty, each with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    line = 1
    try:
        for raw in reader:
            row = Row.of(Location(file, line), (_FORMULA_GUARD.sub("", cell) for cell in raw))
            if any(row.cells):
                yield row
            line = reader.line_num + 1
    except csv.Error as error:
        raise OpdocsError(
            f"this is not CSV ({error}). Check its quotes.", Location(file, line)
        ) from None


def _check_quoting(row: Row, width: int, delimiter: str) -> None:
    """Raise an error for a row with a missing quote. *width* is the header's number of cells."""
    if any(row.cells[width:]) and not row[0].startswith("#"):
        raise OpdocsError("the row has more cells than the header. Quote the note.", row.location)
    if any(_has_swallowed_rows(cell, width, delimiter) for cell in row.cells):
        message = "a quote is not closed, so the rows after it are part of this cell. Close it."
        raise OpdocsError(message, row.location)


def _has_swallowed_rows(cell: str, width: int, delimiter: str) -> bool:
    """Whether a later line of *cell* looks like a row of the table, and not like part of a note."""
    if "\n" not in cell:
        return False
    # A note has spaces between its words, so two cells without any are enough: `abs,cpu,`.
    cell_without_spaces = rf"[^\s{delimiter}]*[{delimiter}]"
    if re.search(rf"\n(?:{cell_without_spaces}){{{min(width - 1, 2)}}}", cell):
        return True
    # With spaces, it takes as many delimiters as a whole row has, and at least three.
    any_cell = rf"[^\n{delimiter}]*[{delimiter}]"
    return bool(re.search(rf"\n(?:{any_cell}){{{max(width - 1, 3)}}}", cell))
