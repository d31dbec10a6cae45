"""Reading a table of operators in CSV into claims.

A table has a row for each operator. It gives dtypes either in a column each, or as a list in one::

    operator,device,float16,float32        operator,device,dtypes
    abs,npu,no,yes                         abs,npu,"float32, int32"
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.model import Location, Problem, Status, dotted, dtypes
from sphinxext_opdocs.overlays import csv_cells, csv_columns, csv_text
from sphinxext_opdocs.overlays.csv_columns import RoleColumns
from sphinxext_opdocs.overlays.csv_text import CsvRow
from sphinxext_opdocs.overlays.overlay_file import COLUMN_ROLES, OverlayFile, SupportClaim
from sphinxext_opdocs.support.errors import OpdocsError

_OR_DEVICE = "For a list of one device's operators, use {'path': ..., 'device': ...}."
_SHAPE = "Start the table with a row such as: operator,device,float16,float32"
#: Any of these words shows that a column named "status" is about how operators run.
_UNMISTAKABLE_STATUSES = {"native", "decomposed", "fallback"}


def read(file: OverlayFile) -> tuple[list[SupportClaim], list[Problem]]:
    """Return what the table claims, and a problem for each column that may be a misspelt dtype."""
    table = csv_text.read(file.path, partial(csv_columns.is_header, file))
    if table is None:
        raise OpdocsError(_no_header_message(file), Location(str(file.path)))
    header, rows = table
    roles = csv_columns.role_columns(header, file)
    if "device" not in roles and not file.device:
        raise OpdocsError(
            f"the table has no 'device' column. {_SHAPE}. {_OR_DEVICE}", header.location
        )
    rows = _without_comments(rows, roles)
    if not rows:
        message = "the table has no rows. Add some, or drop it from 'availability'."
        raise OpdocsError(message, header.location)
    if not file.device and _status_means_something_else(rows, roles):
        del roles["status"]
    dtype_columns = csv_columns.dtype_columns(header, rows)

    claims: list[SupportClaim] = []
    for row in rows:
        claims += _claims(row, roles, dtype_columns, file)
    used = set(dtype_columns.values()).union(*roles.values())
    return claims, list(csv_columns.check_unused(header, rows, used))


def _no_header_message(file: OverlayFile) -> str:
    if not file.device:
        return f"no row has an operator column and a dtype. {_SHAPE}. {_OR_DEVICE}"
    wanted = "the headings that 'columns' names" if file.columns else "an operator column"
    return f"no row has {wanted}. Name its heading in 'columns', as in {{'operator': 'Kernel'}}."


def _without_comments(rows: list[CsvRow], roles: RoleColumns) -> list[CsvRow]:
    """Drop the rows that start with ``#``.

    If the first column has no role, it may hold something like the issue number ``#12``. Then a
    ``#`` directly before a letter or digit starts no comment.
    """
    first_has_role = any(0 in columns for columns in roles.values())
    comment = re.compile("#" if first_has_role else r"#(?!\w)")
    return [row for row in rows if not comment.match(row[0])]


def _status_means_something_else(rows: list[CsvRow], roles: RoleColumns) -> bool:
    """Whether the table has a column "status" that says other things, such as "in review"."""
    words = {row[column].lower() for column in roles.get("status", ()) for row in rows}
    if words & _UNMISTAKABLE_STATUSES:
        return False
    return any(word not in csv_cells.STATUS_SPELLINGS for word in words)


def _claims(
    row: CsvRow, roles: RoleColumns, dtype_columns: dict[str, int], file: OverlayFile
) -> Iterator[SupportClaim]:
    """Yield what one row says, once for each of its devices."""
    cells = {role: row[roles[role][0]] if role in roles else "" for role in COLUMN_ROLES}
    listed_dtypes, dtypes_note = csv_cells.parse_dtype_list(cells["dtypes"])
    answers: dict[str, str | None] = dict.fromkeys(listed_dtypes, "yes")
    for dtype, column in dtype_columns.items():
        answers[dtype] = csv_cells.parse_answer(row[column], dtype, row.location)
    if not cells["operator"] or not (cells["device"] or file.device):
        if all(answer is None for answer in answers.values()):
            return  # a heading or a footnote
        raise OpdocsError("the row needs an operator and a device. Fill both in.", row.location)

    supported = _dtypes_with(answers, "yes")
    unsupported = _dtypes_with(answers, "no")
    status: Status
    if file.device and "status" not in roles and (supported or not unsupported):
        # Being on a device's list means having a kernel, unless the only answers are "no".
        status = "native"
    else:
        status = csv_cells.parse_status(cells["status"], row.location)
    notes = [
        _labelled("Dtypes", dtypes_note),
        _labelled("Quantization", cells["quantization"]),
        *(row[column] for column in roles.get("notes", ())),
    ]
    availability = file.row(
        supported=supported,
        unsupported=unsupported,
        suspect=_dtypes_with(answers, "suspect"),
        note=" ".join(note for note in notes if note),
        status=status,
        constraints=csv_cells.as_one_line(cells["constraints"]),
    )

    name = dotted(cells["operator"], cells["overload"])
    devices = [file.device]
    if cells["device"]:
        devices = csv_cells.parse_devices(cells["device"], row.location)
    for device in devices:
        on_device = replace(availability, device=device)
        yield SupportClaim(name, on_device, row.location, cells["namespace"])


def _dtypes_with(answers: dict[str, str | None], wanted: str) -> tuple[str, ...]:
    return dtypes.ordered(dtype for dtype, answer in answers.items() if answer == wanted)


def _labelled(label: str, cell: str) -> str:
    """Return a sentence such as ``Quantization: 8-bit.``, or nothing for an empty cell."""
    if not cell:
        return ""
    return f"{label}: {csv_cells.as_one_line(cell).rstrip('.')}."
