"""What the rows of a table of operators claim.

A table has a row for each operator. It gives dtypes either in a column each, or as a list in one::

    operator,device,float16,float32        operator,device,dtypes
    abs,npu,no,yes                         abs,npu,"float32, int32"
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.model import Availability, Problem, Status, dotted, dtypes
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.overlays.tables import cells, columns
from sphinxext_opdocs.overlays.tables.columns import IsOperator
from sphinxext_opdocs.overlays.tables.table import Row, Table, without_backticks
from sphinxext_opdocs.support.errors import OpdocsError

OR_DEVICE = "For a list of one device's operators, use {'path': ..., 'device': ...}."
SHAPE = "Start the table with a row such as: operator,device,float16,float32"
#: A heading over operators that do not run, unlike "Supported and unsupported operators".
_ABOUT_UNSUPPORTED = re.compile(
    r"(?i)(?!.*\bsupported (and|or|vs|/))"
    r".*(\bun(supported|implemented)|\bnot[ _](yet[ _])?(supported|implemented))"
)
_TITLE = re.compile(r"[A-Z][A-Za-z &-]*")


def of_table(
    table: Table, file: OverlayFile, is_operator: IsOperator
) -> tuple[list[SupportClaim], list[Problem]]:
    """Return what the table claims, and a problem for each part that could not be used."""
    roles = columns.role_columns(table, file, is_operator)
    if "device" not in roles and not file.device:
        message = f"the table has no 'device' column. {SHAPE}. {OR_DEVICE}"
        raise OpdocsError(message, table.header.location)
    table = replace(table, rows=_without_comments(table.rows, roles))
    if not table.rows:
        message = "the table has no rows. Add some, or drop it from 'availability'."
        raise OpdocsError(message, table.header.location)
    reader = _RowReader(table, roles, file)
    rows = (row for row in table.rows if not _is_subheading(row, table, is_operator))
    return [claim for row in rows for claim in reader.claims(row)], reader.problems


def _is_subheading(row: Row, table: Table, is_operator: IsOperator) -> bool:
    """Whether the row only names a group, such as "Activations", where most rows say more."""
    texts = list(filter(None, row.cells))
    if not table.is_published or len(texts) != 1 or not _TITLE.fullmatch(texts[0]):
        return False
    if is_operator(texts[0]):
        return False
    fuller_rows = sum(sum(map(bool, other.cells)) > 1 for other in table.rows)
    return " " in texts[0] or 2 * fuller_rows > len(table.rows)


def _without_comments(rows: list[Row], roles: columns.RoleColumns) -> list[Row]:
    """Drop the rows that start with ``#``.

    If the first column has no role, it may hold something like the issue number ``#12``. Then a
    ``#`` directly before a letter or digit starts no comment.
    """
    first_has_role = any(0 in positions for positions in roles.values())
    comment = re.compile("#" if first_has_role else r"#(?!\w)")
    return [row for row in rows if not comment.match(row[0])]


class _RowReader:
    """Reads the rows of one table, whose columns are known."""

    def __init__(self, table: Table, roles: columns.RoleColumns, file: OverlayFile) -> None:
        self._table = table
        self._roles = roles
        self._file = file
        self._dtype_columns = columns.dtype_columns(table)
        used = set(self._dtype_columns.values()).union(*roles.values())
        unused = [position for position in range(len(table.header.cells)) if position not in used]
        # A spreadsheet may have columns that are not meant for readers, such as a row's owner.
        self._quoted_columns = columns.worth_quoting(table, unused) if table.is_published else []
        self.problems = list(columns.check_unused(table, used, has_status="status" in roles))
        titles = (*table.sections[-1:], table.header[roles["operator"][0]])
        self._lists_unsupported = any(map(_ABOUT_UNSUPPORTED.match, titles))

    def claims(self, row: Row) -> Iterator[SupportClaim]:
        """Yield what one row says, once for each of its names and devices."""
        written = self._cell(row, "operator")
        answers = self._answers(row)
        if not written or not (self._cell(row, "device") or self._file.device):
            if answers:
                message = "the row needs an operator and a device. Fill both in."
                raise OpdocsError(message, row.location)
            return  # a heading or a footnote
        names, remark = cells.parse_names(written)
        availability = self._availability(row, answers, remark)
        devices = [self._file.device]
        if device_cell := self._cell(row, "device"):
            devices = cells.parse_devices(device_cell, row.location)
        namespace = without_backticks(self._cell(row, "namespace"))
        for name in names:
            full_name = dotted(name, without_backticks(self._cell(row, "overload")))
            for device in devices:
                on_device = replace(availability, device=device)
                yield SupportClaim(full_name, on_device, row.location, namespace)

    def _cell(self, row: Row, role: str) -> str:
        return row[self._roles[role][0]] if role in self._roles else ""

    def _answers(self, row: Row) -> dict[str, str]:
        """The answer for each dtype that has one. That for ``FP8`` is a no for all its variants."""
        listed, _ = cells.parse_dtype_list(self._cell(row, "dtypes"))
        answers = dict.fromkeys(listed, "yes")
        for dtype, position in self._dtype_columns.items():
            answer = cells.parse_answer(row[position], dtype, row.location)
            if dtype == cells.ANY_FLOAT8:
                answers = dict.fromkeys(dtypes.FLOAT8 if answer == "no" else (), "no") | answers
            elif answer:
                answers[dtype] = answer
        return answers

    def _availability(self, row: Row, answers: dict[str, str], remark: str) -> Availability:
        def dtypes_with(wanted: str) -> tuple[str, ...]:
            return dtypes.ordered(dtype for dtype, answer in answers.items() if answer == wanted)

        status, qualification = self._status(row, answers)
        constraints = [qualification, *self._cells(row, "constraints")]
        oldest_opset, newest_opset = cells.parse_opsets(self._cell(row, "opsets"))
        return self._file.row(
            oldest_opset=oldest_opset,
            newest_opset=newest_opset,
            supported=dtypes_with("yes"),
            unsupported=dtypes_with("no"),
            suspect=dtypes_with("suspect"),
            note=" ".join(filter(None, [remark, *self._notes(row)])),
            status=status,
            constraints="; ".join(filter(None, map(cells.as_one_line, constraints))),
        )

    def _status(self, row: Row, answers: dict[str, str]) -> tuple[Status, str]:
        """The row's status, and the words of its cell if they say more than that."""
        if "status" in self._roles:
            written = self._cell(row, "status")
            if parsed := cells.parse_status(written):
                return parsed
            self._report_status(written, row)
            return "", written
        if not self._file.device:
            return "", ""
        if self._lists_unsupported or self._has_refusal(row):
            return "unsupported", ""
        # Being on a device's list means having a kernel, unless the only answers are "no".
        return ("" if set(answers.values()) == {"no"} else "native"), ""

    def _has_refusal(self, row: Row) -> bool:
        """Whether a cell says "not supported" in place of a note or of what is supported."""
        remarks = (*self._cells(row, "notes"), *self._cells(row, "constraints"))
        lists = self._cells(row, "dtypes") + self._cells(row, "opsets")
        return any(map(cells.is_refusal, (*remarks, *lists))) or "none" in map(str.lower, lists)

    def _cells(self, row: Row, role: str) -> list[str]:
        return [row[position] for position in self._roles.get(role, ())]

    def _notes(self, row: Row) -> Iterator[str]:
        header = self._table.header
        listed, rest = cells.parse_dtype_list(self._cell(row, "dtypes"))
        yield _labelled("Also" if listed else "Dtypes", rest)
        for dtype, position in self._dtype_columns.items():
            is_some_float8 = dtype == cells.ANY_FLOAT8 and cells.ANSWERS.get(row[position].lower())
            if is_some_float8 == "yes" or row[position].lower() not in cells.ANSWERS:
                yield _labelled(header[position], row[position])
        yield _labelled("Quantization", self._cell(row, "quantization"))
        for position in (*self._roles.get("opsets", ()), *self._quoted_columns):
            yield _labelled(header[position], row[position])
        yield from self._cells(row, "notes")

    def _report_status(self, written: str, row: Row) -> None:
        if all(problem.subject != written for problem in self.problems):
            message = (
                f"{written!r} is no status, so the rows with it are unknown. "
                "Write yes, no, native, decomposed, fallback or unsupported."
            )
            self.problems.append(Problem(row.location, message, "unknown-status", written))


def _labelled(label: str, cell: str) -> str:
    """Return a sentence such as ``Quantization: 8-bit.``, or nothing for an empty cell."""
    if cell in ("", "-"):
        return ""
    sentence = f"{cells.as_one_line(cell).rstrip('.')}."
    return f"{label}: {sentence}" if label else sentence
