"""A dtype table in CSV, as people and spreadsheets save it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.model import Availability, Location, dtypes
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count

_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1", "supported", "✓", "✔", "✅", "☑", "√"], True),
    **dict.fromkeys(["no", "n", "false", "0", "unsupported", "not supported"], False),
    **dict.fromkeys(["✕", "✖", "✗", "✘", "❌", "×"], False),
    **dict.fromkeys(["", "?", "unknown"], None),
}
_COLUMNS = {
    "operator": re.compile(r"((aten|torch) )?(op(erator|eration)?s?([ _]name)?|name|function|api)"),
    "device": re.compile("devices?|backend|provider"),
    "overload": re.compile("overload"),
    "note": re.compile("notes?|comments?|remarks?"),
}
_SHAPE = "Start the table with a row such as: operator,device,float16,float32"


@dataclass(frozen=True)
class Statement:
    """One row. ``name`` is as written."""

    name: str
    availability: Availability
    location: Location


def read(path: Path) -> list[Statement]:
    header, rows = _table(read_text(path), str(path))
    names, dtype_names = _columns(header, rows)
    statements = []
    for location, cells in rows:
        if _words(cells) == _words(header[1]):
            continue  # the header again, from tables that were joined
        if any(cells[len(header[1]) :]):
            raise OpdocsError("the row has more cells than the header. Quote the note.", location)
        cells = cells + [""] * len(header[1])
        value = {role: cells[column] for role, column in names.items()}
        answers = {name: _answer(cells[n], name, location) for name, n in dtype_names.items()}
        if not value["operator"] or not value["device"]:
            if all(answer is None for answer in answers.values()):
                continue  # a heading or a footnote
            raise OpdocsError("the row needs an operator and a device. Fill both in.", location)
        device = value["device"].lower()
        if not re.fullmatch(r"[a-z]([\w :-]*\w)?", device, re.ASCII):
            raise OpdocsError(f"{device!r} is no device. Name one, such as cuda.", location)
        row = Availability(
            device,
            "stated",
            dtypes.ordered(name for name, answer in answers.items() if answer),
            dtypes.ordered(name for name, answer in answers.items() if answer is False),
            origin=path.name,
            note=value.get("note", ""),
        )
        name = ".".join(filter(None, [value["operator"], value.get("overload")]))
        statements.append(Statement(name, row, location))
    if not statements:
        raise OpdocsError(
            "the table has no rows. Add some, or drop it from 'availability'.", header[0]
        )
    return statements


def to_text(cells: Iterable[Iterable[str]]) -> str:
    stream = io.StringIO()
    # A spreadsheet would run a cell that starts like a formula.
    guarded = ([re.sub(r"^(?=\s*[=+@-])", "'", cell) for cell in row] for row in cells)
    csv.writer(stream, lineterminator="\n").writerows(guarded)
    return stream.getvalue()


_Row = tuple[Location, list[str]]


def _table(text: str, file: str) -> tuple[_Row, list[_Row]]:
    """The header is the first row that names a dtype, under whichever delimiter shows one."""
    check_count(text.count("\n"), Location(file))
    for delimiter in ",;\t|":
        rows = _rows(text, file, delimiter)
        for location, cells in rows:
            if (
                len(cells) > 1
                and any(map(dtypes.from_spelling, cells))
                and "operator" in _roles(cells)
            ):
                return (location, cells), list(rows)
    raise OpdocsError(f"no row has an operator column and a dtype. {_SHAPE}", Location(file))


def _rows(text: str, file: str, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    line = 1
    try:
        for raw in reader:
            # A leading apostrophe keeps a spreadsheet from taking text for a formula.
            cells = [re.sub(r"^'(?=[=+@-])|[\u200b\ufe0f\ufeff]", "", cell).strip() for cell in raw]
            if any(cells) and not cells[0].startswith("#"):
                yield Location(file, line), cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise OpdocsError(
            f"this is not CSV ({error}). Check its quotes.", Location(file, line)
        ) from None


def _words(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]


def _roles(header: list[str]) -> dict[str, int]:
    found = [
        (role, n)
        for n, title in enumerate(_words(header))
        for role, pattern in _COLUMNS.items()
        if pattern.fullmatch(title)
    ]
    return dict(reversed(found))


def _columns(header: _Row, rows: list[_Row]) -> tuple[dict[str, int], dict[str, int]]:
    location, titles = header
    roles = _roles(titles)
    if "device" not in roles:
        raise OpdocsError(f"the table has no 'device' column. {_SHAPE}", location)
    columns: dict[str, int] = {}
    for number, title in enumerate(titles):
        if name := dtypes.from_spelling(title):
            if columns.setdefault(name, number) != number:
                raise OpdocsError(f"two columns mean {name}. Keep one.", location)
        elif number not in roles.values():
            # Other columns are the author's own business, unless they look like a misspelt dtype.
            cells = {cell.lower() for _, row in rows for cell in row[number : number + 1] if cell}
            if cells - {"0", "1"} and cells <= _ANSWERS.keys():
                raise OpdocsError(
                    f"the column {title!r} holds answers but is no dtype. Name it as torch "
                    "does (such as float16), or remove it.",
                    location,
                )
    return roles, columns


def _answer(cell: str, dtype: str, location: Location) -> bool | None:
    if cell.lower() not in _ANSWERS:
        raise OpdocsError(
            f"{cell!r} under {dtype} is ambiguous. Write yes or no, or leave it empty.", location
        )
    return _ANSWERS[cell.lower()]
