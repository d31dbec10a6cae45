"""A table in CSV: a row for an operator, and its dtypes in a column each or in one list."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from sphinxext_opdocs.model import STATUSES, Location, Problem, Status, dtypes
from sphinxext_opdocs.overlays import csv_text
from sphinxext_opdocs.overlays.csv_text import CsvRow
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.support.errors import OpdocsError, choose_from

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
    "notes": re.compile("notes?|comments?|remarks?"),
    "namespace": re.compile("namespace"),
    "status": re.compile("status"),
    "dtypes": re.compile(r"((compute|supported|input) )?(d|data ?)types?"),
    "constraints": re.compile("constraints?|limitations?|restrictions?"),
    "quantization": re.compile("quanti[sz]ation"),
}
_STATUSES: dict[str, Status] = {
    **{status: status for status in (*STATUSES, "")},
    "unknown": "",
    "?": "",
    "supported": "native",
    "not supported": "unsupported",
    "composite": "decomposed",
    "cpu fallback": "fallback",
}
_COUNTS = re.compile(r"|#|(id|index|no|nr|row|unnamed|priority|rank|count|since|version|opset)\b.*")
_OR_DEVICE = "For a list of one device's operators, use {'path': ..., 'device': ...}."
_SHAPE = "Start the table with a row such as: operator,device,float16,float32"


def read(file: OverlayFile) -> tuple[list[SupportClaim], list[Problem]]:
    """What the table states, and the columns that may hold answers but could not be used."""
    table = csv_text.read(file.path, partial(_is_header, file))
    if table is None:
        wanted = "the headings that 'columns' names" if file.columns else "an operator column"
        remedy = "Name its heading in 'columns', as in {'operator': 'Kernel'}."
        raise OpdocsError(
            f"no row has {wanted}. {remedy}"
            if file.device
            else f"no row has an operator column and a dtype. {_SHAPE}. {_OR_DEVICE}",
            Location(str(file.path)),
        )
    header, rows = table
    roles = _roles(header, file)
    if "device" not in roles and not file.device:
        raise OpdocsError(
            f"the table has no 'device' column. {_SHAPE}. {_OR_DEVICE}", header.location
        )
    first_is_ours = any(0 in columns for columns in roles.values())
    rows = [row for row in rows if not re.match("#" if first_is_ours else r"#(?!\w)", row[0])]
    if not rows:
        message = "the table has no rows. Add some, or drop it from 'availability'."
        raise OpdocsError(message, header.location)
    # In a plain table, a column of that name with other words is the author's own business.
    statuses = [row[column].lower() for column in roles.get("status", ()) for row in rows]
    if (
        not file.device
        and not {"native", "decomposed", "fallback"} & set(statuses)
        and not set(statuses) <= _STATUSES.keys()
    ):
        del roles["status"]
    columns = _dtype_columns(header, rows)
    used = {*columns.values(), *(column for found in roles.values() for column in found)}
    statements = [found for row in rows for found in _statements(row, roles, columns, file)]
    return statements, list(_unused_answers(header, rows, used))


def _is_header(file: OverlayFile, row: CsvRow) -> bool:
    roles = _roles(row, file)
    has_answers = any(map(_dtypes_in, row.words)) or bool({"status", "dtypes"} & roles.keys())
    return roles.keys() >= {"operator", *file.columns} and bool(has_answers or file.device)


def _roles(header: CsvRow, file: OverlayFile) -> dict[str, list[int]]:
    given = {heading.strip().lower(): role for role, heading in file.columns.items()}
    usual = {role: pattern for role, pattern in _ROLES.items() if role not in file.columns}
    found: dict[str, list[int]] = {}
    for column, title in enumerate(header.words):
        fitting = (role for role, pattern in usual.items() if pattern.fullmatch(title))
        if role := given.get(title) or next(fitting, None):
            found.setdefault(role, []).append(column)
    return found


def _dtypes_in(title: str) -> set[str]:
    """One for ``FP16 (half)``, two for ``fp16/bf16``, and none for ``int8 speed``."""
    parts = re.split(r"[()\[\]/,&]", re.sub(r"\b(support(ed|s)?|dtype)\b|\?", "", title))
    names = [dtypes.from_spelling(part) for part in parts if part.strip()]
    return set(filter(None, names)) if all(names) else set()


def _dtype_columns(header: CsvRow, rows: list[CsvRow]) -> dict[str, int]:
    titles = header.words
    # A table that `opdocs matrix` wrote has whichever dtypes its source knew.
    is_ours = titles[:2] == ["operator", "device"] and titles[-2:] == ["evidence", "note"]
    columns: dict[str, int] = {}
    for column, title in enumerate(titles):
        names = _dtypes_in(title)
        if not names and is_ours and title != "status" and 2 <= column < len(titles) - 2:
            names = {title} if all(row[column] in _ANSWERS for row in rows) else names
        for name in names:
            if columns.setdefault(name, column) != column:
                raise OpdocsError(f"two columns mean {name}. Keep one.", header.location)
    return columns


def _unused_answers(header: CsvRow, rows: list[CsvRow], used: set[int]) -> Iterator[Problem]:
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
            yield Problem(header.location, message, "unknown-column", header[column])


def _statements(
    row: CsvRow, roles: dict[str, list[int]], columns: dict[str, int], file: OverlayFile
) -> Iterator[SupportClaim]:
    value = dict.fromkeys(_ROLES, "") | {role: row[found[0]] for role, found in roles.items()}
    listed, other_words = _dtype_list(value["dtypes"])
    answers: dict[str, str | None] = dict.fromkeys(listed, "yes")
    answers |= {name: _answer(row[column], name, row.location) for name, column in columns.items()}
    if not value["operator"] or not (value["device"] or file.device):
        if all(answer is None for answer in answers.values()):
            return  # a heading or a footnote
        raise OpdocsError("the row needs an operator and a device. Fill both in.", row.location)
    yes, no, suspect = (
        dtypes.ordered(name for name in answers if answers[name] == answer)
        for answer in ("yes", "no", "suspect")
    )
    labelled = {"Dtypes": other_words, "Quantization": value["quantization"]}
    notes = [f"{label}: {_one_line(text).rstrip('.')}." for label, text in labelled.items() if text]
    notes += filter(None, (row[column] for column in roles.get("notes", ())))
    says_native = file.device and "status" not in roles and (yes or not no)
    availability = file.row(
        supported=yes,
        unsupported=no,
        suspect=suspect,
        note=" ".join(notes),
        status="native" if says_native else _status(value["status"], row.location),
        constraints=_one_line(value["constraints"]),
    )
    name = ".".join(filter(None, [value["operator"], value["overload"]]))
    for device in _devices(value["device"], row.location) if value["device"] else [file.device]:
        on_device = replace(availability, device=device)
        yield SupportClaim(name, on_device, row.location, value["namespace"])


def _dtype_list(cell: str) -> tuple[list[str], str]:
    """The dtypes in it, and the whole cell if it says more."""
    if cell.lower() in ("n/a", "-"):
        return [], ""
    found = [dtypes.from_spelling(word) for word in re.split(r"[\s,;/|]+", cell) if word]
    return (list(filter(None, found)), "") if all(found) else ([], cell)


def _one_line(cell: str) -> str:
    """Such tables are written for Sphinx's ``csv-table``, so an underscore may be escaped."""
    return " ".join(cell.replace("\\_", "_").split())


def _status(cell: str, location: Location) -> Status:
    if cell.lower() not in _STATUSES:
        raise OpdocsError(f"{cell!r} is no status. {choose_from(cell.lower(), STATUSES)}", location)
    return _STATUSES[cell.lower()]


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
