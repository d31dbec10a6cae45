"""What each column of a CSV table is for, going by its heading.

A column either has a role, such as naming the operator, or answers for one or more dtypes. Any
other column is ignored, unless it looks like that of a misspelt dtype.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches

from sphinxext_opdocs.model import Problem, dtypes
from sphinxext_opdocs.overlays.csv_cells import ANSWERS, DIGIT_ANSWERS
from sphinxext_opdocs.overlays.csv_text import CsvRow
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.support.errors import OpdocsError

#: For each role that a table has, the positions of the columns that have it.
RoleColumns = dict[str, list[int]]

#: The headings by which each role is recognized, in lower case.
_USUAL_HEADINGS = {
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
#: The heading, perhaps an empty one, of a column in which 0 and 1 are numbers and not answers.
_NUMBER_HEADING = re.compile(
    r"|#|(id|index|no|nr|row|unnamed|priority|rank|count|since|version|opset)\b.*"
)
#: What a dtype's heading may say besides the dtype, as in ``Supports fp16?``.
_FILLER = re.compile(r"\b(support(ed|s)?|dtype)\b|\?")
_BETWEEN_DTYPES = re.compile(r"[()\[\]/,&]")
#: A letter before a digit, as in ``flaot16``.
_LIKE_A_DTYPE = re.compile(r"[a-z]\d")
#: The headings before and after the dtypes in a table that ``opdocs matrix`` wrote.
_MATRIX_FIRST = ["operator", "device"]
_MATRIX_LAST = ["evidence", "note"]


def is_header(file: OverlayFile, row: CsvRow) -> bool:
    """Whether *row* has the headings that a table needs.

    Those are an operator column, all that ``columns`` names, and something that gives answers. A
    file with a ``device`` needs no answers, since being listed says that an operator is supported.
    """
    roles = role_columns(row, file)
    if not all(role in roles for role in ("operator", *file.columns)):
        return False
    if file.device or "status" in roles or "dtypes" in roles:
        return True
    return any(map(_dtypes_in, row.headings))


def role_columns(header: CsvRow, file: OverlayFile) -> RoleColumns:
    """Return the columns of each role: those that ``columns`` names, or else the usual ones."""
    configured = {heading.strip().lower(): role for role, heading in file.columns.items()}
    roles: RoleColumns = {}
    for column, heading in enumerate(header.headings):
        if role := configured.get(heading) or _usual_role(heading, file):
            roles.setdefault(role, []).append(column)
    return roles


def _usual_role(heading: str, file: OverlayFile) -> str | None:
    for role, pattern in _USUAL_HEADINGS.items():
        if role not in file.columns and pattern.fullmatch(heading):
            return role
    return None


def dtype_columns(header: CsvRow, rows: list[CsvRow]) -> dict[str, int]:
    """Return the column that answers for each dtype."""
    headings = header.headings
    matrix_columns = _matrix_dtype_columns(headings)
    columns: dict[str, int] = {}
    for column, heading in enumerate(headings):
        names = _dtypes_in(heading)
        # `opdocs matrix` writes whichever dtypes its source had, even ones that we do not know.
        if not names and column in matrix_columns and all(row[column] in ANSWERS for row in rows):
            names = {heading}
        for name in names:
            if name in columns:
                raise OpdocsError(f"two columns mean {name}. Keep one.", header.location)
            columns[name] = column
    return columns


def _matrix_dtype_columns(headings: list[str]) -> list[int]:
    """Return the positions of the dtypes if ``opdocs matrix`` wrote the table, and else none."""
    start, end = len(_MATRIX_FIRST), len(headings) - len(_MATRIX_LAST)
    if headings[:start] != _MATRIX_FIRST or headings[end:] != _MATRIX_LAST:
        return []
    return [column for column in range(start, end) if headings[column] != "status"]


def _dtypes_in(heading: str) -> set[str]:
    """Return the dtypes that a heading names, unless it says something else too.

    That is one for ``fp16 (half)``, two for ``fp16/bf16``, and none for ``int8 speed``.
    """
    names = set()
    for part in _BETWEEN_DTYPES.split(_FILLER.sub("", heading)):
        if not part.strip():
            continue
        name = dtypes.from_spelling(part)
        if not name:
            return set()
        names.add(name)
    return names


def check_unused(header: CsvRow, rows: list[CsvRow], used: set[int]) -> Iterator[Problem]:
    """Yield a problem for each column outside *used* that may be that of a misspelt dtype.

    If a column has nothing but answers, and not only as digits, that is an error instead.
    """
    table_uses_digits = any(row[column] in DIGIT_ANSWERS for row in rows for column in used)
    for column, heading in enumerate(header.headings):
        cells = [row[column].lower() for row in rows if row[column]]
        answers = [cell for cell in cells if ANSWERS.get(cell) is not None]
        if column in used or not answers:
            continue
        message = (
            f"the column {header[column]!r} holds answers but is no dtype. "
            "Name it as torch does (such as float16), or remove it."
        )
        has_answers_in_words = any(answer not in DIGIT_ANSWERS for answer in answers)
        if has_answers_in_words and all(cell in ANSWERS for cell in cells):
            raise OpdocsError(message, header.location)
        digits_are_answers = table_uses_digits and not _NUMBER_HEADING.fullmatch(heading)
        is_mostly_answers = len(answers) >= len(cells) / 2
        is_filled_like_a_dtype = is_mostly_answers and (has_answers_in_words or digits_are_answers)
        if is_filled_like_a_dtype or _is_named_like_a_dtype(heading):
            yield Problem(header.location, message, "unknown-column", header[column])


def _is_named_like_a_dtype(heading: str) -> bool:
    return bool(_LIKE_A_DTYPE.search(heading) or get_close_matches(heading, dtypes.MEASURED))
