"""CSV as people and spreadsheets save it: finding the header, and the rows under it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count


@dataclass(frozen=True)
class CsvRow:
    location: Location
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def words(self) -> list[str]:
        return [cell.lstrip("# ").lower() or cell for cell in self.cells]


def read(path: Path, is_header: Callable[[CsvRow], bool]) -> tuple[CsvRow, list[CsvRow]] | None:
    """The header and the rows, under whichever delimiter shows a header."""
    text = read_text(path)
    check_count(text.count("\n"), Location(str(path)))
    for delimiter in ",;\t|":
        rows = _rows(text, str(path), delimiter)
        if header := next(filter(is_header, rows), None):
            # The header comes again where tables were joined.
            body = [row for row in rows if row.words != header.words]
            for row in body:
                _check(row, len(header.cells), delimiter)
            return header, body
    return None


def to_text(cells: Iterable[Iterable[str]]) -> str:
    stream = io.StringIO()
    # A spreadsheet would run a cell that starts like a formula.
    guarded = ([re.sub(r"^(?=\s*[=+@-])", "'", cell) for cell in row] for row in cells)
    csv.writer(stream, lineterminator="\n").writerows(guarded)
    return stream.getvalue()


def _rows(text: str, file: str, delimiter: str) -> Iterator[CsvRow]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    line = 1
    try:
        for raw in reader:
            # A leading apostrophe keeps a spreadsheet from taking text for a formula.
            cells = [re.sub(r"^'(?=[=+@-])|[\u200b\ufe0f\ufeff]", "", cell).strip() for cell in raw]
            if any(cells):
                yield CsvRow(Location(file, line), cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise OpdocsError(
            f"this is not CSV ({error}). Check its quotes.", Location(file, line)
        ) from None


def _check(row: CsvRow, width: int, delimiter: str) -> None:
    if any(row.cells[width:]) and not row[0].startswith("#"):
        raise OpdocsError("the row has more cells than the header. Quote the note.", row.location)
    # A note has blanks between its words, where the cells of a swallowed row have none.
    start_of_row = re.compile(rf"\n(?:[^\s{delimiter}]*[{delimiter}]){{{min(width - 1, 2)}}}")
    spaced_row = re.compile(rf"\n(?:[^\n{delimiter}]*[{delimiter}]){{{max(width - 1, 3)}}}")
    if any(start_of_row.search(cell) or spaced_row.search(cell) for cell in row.cells):
        message = "a quote is not closed, so the rows after it are part of this cell. Close it."
        raise OpdocsError(message, row.location)
