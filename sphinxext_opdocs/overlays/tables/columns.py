"""What each column of a table is for.

A column either has a role, such as naming the operator, or answers for one or more dtypes. That
goes by its heading. Where several columns might name the operator, it goes by their cells.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches

from sphinxext_opdocs.model import Problem, dtypes
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.overlays.tables.cells import (
    ANSWERS,
    ANY_FLOAT8,
    DIGIT_ANSWERS,
    STATUS_SPELLINGS,
)
from sphinxext_opdocs.overlays.tables.table import Row, Table, without_backticks
from sphinxext_opdocs.support.errors import OpdocsError

#: For each role that a table has, the positions of the columns that have it.
RoleColumns = dict[str, list[int]]
#: Whether a cell names an operator of the source.
IsOperator = Callable[[str], bool]

#: The headings by which each role is recognized, in lower case.
_USUAL_HEADINGS = {
    "operator": re.compile(r"((aten|torch) )?(op(erator|eration)?s?([ _]name)?|name|function|api)"),
    "device": re.compile("devices?|backend|provider"),
    "overload": re.compile("overload"),
    "notes": re.compile("notes?|comments?|remarks?"),
    "namespace": re.compile("namespace|domain"),
    "status": re.compile(r"((support|implementation)[ _])?status|(support(ed)?|implemented)\??"),
    "dtypes": re.compile(
        r"((compute|supported|input)[ _])?((d|data[ _]?)types?|precisions?)"
        r"|supported[ _]types"
    ),
    "constraints": re.compile(r"(\w+ )?(constraints?|limitations?|restrictions?)"),
    "quantization": re.compile(r"quanti[sz]ation( mode)?"),
    "opsets": re.compile(r"(supported )?opsets?\b.*"),
}
#: Other headings that an operator's column may have, such as "PyTorch API" or "ONNX op type".
_LIKE_AN_OPERATOR = re.compile(
    r"([\w.-]+[ _]){0,2}(op(erator|eration)?|api|function|layer)s?([ _](name|type))?"
)
#: A cell that says in which Python module an operator is, such as ``torch.nn.functional``.
_MODULE = re.compile(r"torch\w*(\.\w+)*")
#: Any of these words shows that a column named "status" is about how operators run.
_UNMISTAKABLE_STATUSES = {"native", "decomposed", "fallback"}
#: The heading, perhaps an empty one, of a column in which 0 and 1 are numbers and not answers.
_NUMBER_HEADING = re.compile(
    r"|#|(id|index|no|nr|row|unnamed|priority|rank|count|since|version|opset)\b.*"
)
_ROW_NUMBER_HEADING = re.compile(r"(#|id|index|no|nr|row)\.?")
#: What a dtype's heading may say besides the dtype, as in ``Supports fp16?``.
_FILLER = re.compile(r"\b(support(ed|s)?|dtype)\b|\?")
_BETWEEN_DTYPES = re.compile(r"[()\[\]/,&]")
#: A letter before a digit, as in ``flaot16``.
_LIKE_A_DTYPE = re.compile(r"[a-z]\d")
#: The headings before and after the dtypes in a table that ``opdocs matrix`` wrote.
_MATRIX_FIRST = ["operator", "device"]
_MATRIX_LAST = ["evidence", "note"]


def is_header(file: OverlayFile, row: Row) -> bool:
    """Whether *row* has the headings that a table needs.

    Those are an operator column, all that ``columns`` names, and something that gives answers. A
    file with a ``device`` needs no answers, since being listed says that an operator is supported.
    """
    roles = _roles_by_heading(row, file)
    # On a row of its own, "Supported operators" is likelier a title than a heading.
    may_name_operators = sum(map(bool, row.cells)) > 1 and any(
        map(_LIKE_AN_OPERATOR.fullmatch, row.headings)
    )
    if "operator" not in roles and not may_name_operators:
        return False
    if not all(role in roles for role in file.columns):
        return False
    if file.device or "status" in roles or "dtypes" in roles:
        return True
    return any(map(_dtypes_in, row.headings))


def usual_role(heading: str) -> str:
    """The role that a heading in lower case usually has, or ""."""
    roles = (role for role, pattern in _USUAL_HEADINGS.items() if pattern.fullmatch(heading))
    return next(roles, "")


def _roles_by_heading(header: Row, file: OverlayFile) -> RoleColumns:
    """Return the columns of each role: those that ``columns`` names, or else the usual ones."""
    configured = {heading.strip().lower(): role for role, heading in file.columns.items()}
    roles: RoleColumns = {}
    for column, heading in enumerate(header.headings):
        usual = usual_role(heading)
        if role := configured.get(heading) or ("" if usual in file.columns else usual):
            roles.setdefault(role, []).append(column)
    # A table of several devices has a column for each.
    if file.device and file.device in header.headings and "status" not in file.columns:
        roles["status"] = [header.headings.index(file.device)]
    return roles


def role_columns(table: Table, file: OverlayFile, is_operator: IsOperator) -> RoleColumns:
    """Return the columns of each role, for a table that has a column of operators."""
    roles = _roles_by_heading(table.header, file)
    operator = operator_column(table, file, is_operator)
    assert operator is not None
    roles["operator"] = [operator]
    if not file.device and _status_means_something_else(table, roles):
        del roles["status"]
    used = set().union(*roles.values())
    for column in range(len(table.header.cells)):
        cells = list(map(without_backticks, table.column(column)))
        has_modules = len(set(cells)) < len(cells) and all(map(_MODULE.fullmatch, cells))
        if has_modules and column not in used:
            roles.setdefault("namespace", [column])
    return roles


def operator_column(table: Table, file: OverlayFile, is_operator: IsOperator) -> int | None:
    """The column that names the operators, if there is one."""
    headings = table.header.headings
    usual = _roles_by_heading(table.header, file).get("operator", [])
    if usual and ("operator" in file.columns or has_operators(table, usual[0], is_operator)):
        return usual[0]
    candidates = usual + [n for n, text in enumerate(headings) if _LIKE_AN_OPERATOR.fullmatch(text)]
    if table.is_published and file.device:
        candidates += [n for n in range(len(headings)) if has_operators(table, n, is_operator)]
    return max(candidates, key=lambda n: sum(map(is_operator, table.column(n))), default=None)


def has_operators(table: Table, column: int, is_operator: IsOperator) -> bool:
    """Whether at least half of a column's cells name operators."""
    cells = table.column(column)
    return bool(cells) and 2 * sum(map(is_operator, cells)) >= len(cells)


def _status_means_something_else(table: Table, roles: RoleColumns) -> bool:
    """Whether the table has a column "status" that says other things, such as "in review"."""
    words = {cell.lower() for column in roles.get("status", ()) for cell in table.column(column)}
    if words & _UNMISTAKABLE_STATUSES:
        return False
    return any(word not in STATUS_SPELLINGS for word in words)


def dtype_columns(table: Table) -> dict[str, int]:
    """Return the column that answers for each dtype."""
    headings = table.header.headings
    matrix_columns = _matrix_dtype_columns(headings)
    columns: dict[str, int] = {}
    for column, heading in enumerate(headings):
        names = _dtypes_in(heading)
        # `opdocs matrix` writes whichever dtypes its source had, even ones that we do not know.
        if not names and column in matrix_columns and set(table.column(column)) <= ANSWERS.keys():
            names = {heading}
        for name in names:
            if name in columns:
                raise OpdocsError(f"two columns mean {name}. Keep one.", table.header.location)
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
        name = ANY_FLOAT8 if part.strip() in ("fp8", ANY_FLOAT8) else dtypes.from_spelling(part)
        if not name:
            return set()
        names.add(name)
    return names


def worth_quoting(table: Table, columns: list[int]) -> list[int]:
    """Those of *columns* that do more than number the rows."""
    return [n for n in columns if not _ROW_NUMBER_HEADING.fullmatch(table.header.headings[n])]


def check_unused(table: Table, used: set[int], *, has_status: bool) -> Iterator[Problem]:
    """Yield a problem for each column outside *used* that may be that of a misspelt dtype.

    If a column has nothing but answers, and not only as digits, that is an error instead, since it
    may say that a listed operator does not run. With a status column, it is about something else.
    """
    header = table.header
    table_uses_digits = any(cell in DIGIT_ANSWERS for n in used for cell in table.column(n))
    for column, heading in enumerate(header.headings):
        cells = [cell.lower() for cell in table.column(column)]
        answers = [cell for cell in cells if ANSWERS.get(cell) is not None]
        if column in used or not answers or (has_status and not _is_named_like_a_dtype(heading)):
            continue
        message = (
            f"the column {header[column]!r} holds answers but is no dtype. Name it as torch does "
            f"(such as float16), give it a role as in 'columns': {{'status': {header[column]!r}}}, "
            "or remove it."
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
