"""A dtype table in CSV: a row for an operator and a device, and a column for each dtype."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from sphinxext_opdocs.model import Availability, Location, Problem, dtypes
from sphinxext_opdocs.overlays import csv_text
from sphinxext_opdocs.overlays.csv_text import Row
from sphinxext_opdocs.support.errors import OpdocsError

_DIGITS = {"1": "yes", "1.0": "yes", "1,0": "yes", "0": "no", "0.0": "no", "0,0": "no"}
_ANSWERS = {
    **_DIGITS,
    **dict.fromkeys(["yes", "y", "true", "supported", "✓", "✔", "✅", "☑", "√"], "yes"),
    **dict.fromkeys(["no", "n", "false", "unsupported", "not supported"], "no"),
    **dict.fromkeys(["✕", "✖", "✗", "✘", "❌", "×"], "no"),
    **dict.fromkeys(["", "?", "unknown"], None),
    "suspect": "suspect",
}
_ROLES = {
    "operator": re.compile(r"((aten|torch) )?(op(erator|eration)?s?([ _]name)?|name|function|api)"),
    "device": re.compile("devices?|backend|provider"),
    "overload": re.compile("overload"),
    "note": re.compile("notes?|comments?|remarks?"),
}
_COUNTS = re.compile(r"|#|(id|index|no|nr|row|unnamed|priority|rank|count|since|version|opset)\b.*")
_SHAPE = "Start the table with a row such as: operator,device,float16,float32"


@dataclass(frozen=True)
class Statement:
    """One row. ``name`` is as written."""

    name: str
    availability: Availability
    location: Location


def read(path: Path) -> tuple[list[Statement], list[Problem]]:
    """What the table states, and the columns that may hold answers but could not be used."""
    table = csv_text.read(path, _is_header)
    if table is None:
        raise OpdocsError(
            f"no row has an operator column and a dtype. {_SHAPE}", Location(str(path))
        )
    header, rows = table
    roles = _roles(header)
    if "device" not in roles:
        raise OpdocsError(f"the table has no 'device' column. {_SHAPE}", header.location)
    first_is_ours = any(0 in columns for columns in roles.values())
    rows = [row for row in rows if not re.match("#" if first_is_ours else r"#(?!\w)", row[0])]
    if not rows:
        message = "the table has no rows. Add some, or drop it from 'availability'."
        raise OpdocsError(message, header.location)
    columns = _dtype_columns(header, rows)
    used = {*columns.values(), *(column for found in roles.values() for column in found)}
    statements = [found for row in rows for found in _statements(row, roles, columns)]
    return statements, list(_unused_answers(header, rows, used))


def _is_header(row: Row) -> bool:
    return "operator" in _roles(row) and any(map(_dtypes_in, row.words))


def _roles(header: Row) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for column, title in enumerate(header.words):
        for role in (role for role, pattern in _ROLES.items() if pattern.fullmatch(title)):
            found.setdefault(role, []).append(column)
    return found


def _dtypes_in(title: str) -> set[str]:
    """One for ``FP16 (half)``, two for ``fp16/bf16``, and none for ``int8 speed``."""
    parts = re.split(r"[()\[\]/,&]", re.sub(r"\b(support(ed|s)?|dtype)\b|\?", "", title))
    names = [dtypes.from_spelling(part) for part in parts if part.strip()]
    return set(filter(None, names)) if all(names) else set()


def _dtype_columns(header: Row, rows: list[Row]) -> dict[str, int]:
    titles = header.words
    # A table that `opdocs matrix` wrote has whichever dtypes its source knew.
    is_ours = titles[:2] == ["operator", "device"] and titles[-2:] == ["evidence", "note"]
    columns: dict[str, int] = {}
    for column, title in enumerate(titles):
        names = _dtypes_in(title)
        if not names and is_ours and 2 <= column < len(titles) - 2:
            names = {title} if all(row[column] in _ANSWERS for row in rows) else names
        for name in names:
            if columns.setdefault(name, column) != column:
                raise OpdocsError(f"two columns mean {name}. Keep one.", header.location)
    return columns


def _unused_answers(header: Row, rows: list[Row], used: set[int]) -> Iterator[Problem]:
    """Other columns are the author's own business, unless they look like a misspelt dtype's."""
    answers_in_digits = any(row[column] in _DIGITS for row in rows for column in used)
    for column, title in enumerate(header.words):
        cells = [row[column].lower() for row in rows if row[column]]
        answers = [cell for cell in cells if _ANSWERS.get(cell) is not None]
        if column in used or not answers:
            continue
        message = (
            f"the column {header[column]!r} holds answers but is no dtype. "
            "Name it as torch does (such as float16), or remove it."
        )
        in_words = not set(answers) <= _DIGITS.keys()
        if in_words and set(cells) <= _ANSWERS.keys():
            raise OpdocsError(message, header.location)
        is_typelike = re.search(r"[a-z]\d", title) or get_close_matches(title, dtypes.MEASURED)
        is_like_the_others = in_words or (answers_in_digits and not _COUNTS.fullmatch(title))
        if is_typelike or (is_like_the_others and 2 * len(answers) >= len(cells)):
            yield Problem(header.location, message)


def _statements(
    row: Row, roles: dict[str, list[int]], columns: dict[str, int]
) -> Iterator[Statement]:
    value = {role: row[found[0]] for role, found in roles.items()}
    answers = {name: _answer(row[column], name, row.location) for name, column in columns.items()}
    if not value["operator"] or not value["device"]:
        if all(answer is None for answer in answers.values()):
            return  # a heading or a footnote
        raise OpdocsError("the row needs an operator and a device. Fill both in.", row.location)
    name = ".".join(filter(None, [value["operator"], value.get("overload")]))
    for device in _devices(value["device"], row.location):
        availability = Availability(
            device,
            "stated",
            dtypes.ordered(name for name, answer in answers.items() if answer == "yes"),
            dtypes.ordered(name for name, answer in answers.items() if answer == "no"),
            suspect=dtypes.ordered(name for name, answer in answers.items() if answer == "suspect"),
            origin=Path(row.location.file).name,
            note=" ".join(filter(None, (row[column] for column in roles.get("note", ())))),
        )
        yield Statement(name, availability, row.location)


def _devices(cell: str, location: Location) -> list[str]:
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().split()).rstrip(".")
    if not re.match(r"\w", text) or not re.search(r"[^\W\d]", text):
        raise OpdocsError(f"{cell!r} is no device. Name one, such as cuda.", location)
    is_list = re.fullmatch(r"\w+( ?[,/&] ?\w+)+", text)
    return re.findall(r"\w+", text) if is_list else [text]


def _answer(cell: str, dtype: str, location: Location) -> str | None:
    if cell.lower() not in _ANSWERS:
        raise OpdocsError(
            f"{cell!r} under {dtype} is ambiguous. Write yes or no, or leave it empty.", location
        )
    return _ANSWERS[cell.lower()]
