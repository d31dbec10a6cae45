"""What one cell of a CSV table means: an answer, a status, some dtypes or some devices."""

from __future__ import annotations

import re
import unicodedata

from sphinxext_opdocs.model import STATUSES, Location, Status, dtypes
from sphinxext_opdocs.support.errors import OpdocsError, choose_from

DIGIT_ANSWERS = {"1": "yes", "1.0": "yes", "1,0": "yes", "0": "no", "0.0": "no", "0,0": "no"}
#: What a cell under a dtype may say, in lower case. None stands for "unknown".
ANSWERS = {
    **DIGIT_ANSWERS,
    **dict.fromkeys(["yes", "y", "true", "supported", "✓", "✔", "✅", "☑", "√"], "yes"),
    **dict.fromkeys(["no", "n", "false", "unsupported", "not supported"], "no"),
    **dict.fromkeys(["✕", "✖", "✗", "✘", "❌", "×"], "no"),
    **dict.fromkeys(["", "?", "unknown"], None),
    "suspect": "suspect",
}
#: What a cell of the status column may say, in lower case.
STATUS_SPELLINGS: dict[str, Status] = {
    **{status: status for status in (*STATUSES, "")},
    "unknown": "",
    "?": "",
    "supported": "native",
    "not supported": "unsupported",
    "composite": "decomposed",
    "cpu fallback": "fallback",
}
_LETTER = re.compile(r"[^\W\d]")
#: Such as ``cpu, cuda`` or ``cpu/cuda``.
_LIST_OF_WORDS = re.compile(r"\w+( ?[,/&] ?\w+)+")


def parse_answer(cell: str, dtype: str, location: Location) -> str | None:
    """Return ``yes``, ``no``, ``suspect`` or None for a cell in the column of *dtype*."""
    if cell.lower() not in ANSWERS:
        raise OpdocsError(
            f"{cell!r} under {dtype} is ambiguous. Write yes or no, or leave it empty.", location
        )
    return ANSWERS[cell.lower()]


def parse_status(cell: str, location: Location) -> Status:
    if cell.lower() not in STATUS_SPELLINGS:
        raise OpdocsError(f"{cell!r} is no status. {choose_from(cell.lower(), STATUSES)}", location)
    return STATUS_SPELLINGS[cell.lower()]


def parse_dtype_list(cell: str) -> tuple[list[str], str]:
    """Return the dtypes that *cell* lists, and the text to show as a note instead.

    ``fp16, fp32`` gives two dtypes and no note. A cell with any other word, such as
    ``all but bool``, gives no dtypes and is kept whole as the note.
    """
    if cell.lower() in ("n/a", "-"):
        return [], ""
    listed = []
    for word in re.findall(r"[^\s,;/|]+", cell):
        dtype = dtypes.from_spelling(word)
        if not dtype:
            return [], cell
        listed.append(dtype)
    return listed, ""


def parse_devices(cell: str, location: Location) -> list[str]:
    """Return the devices in a cell, in lower case. ``CPU/CUDA`` is two, and ``Apple M1`` is one."""
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().split()).rstrip(".")
    if not re.match(r"\w", text) or not _LETTER.search(text):
        raise OpdocsError(f"{cell!r} is no device. Name one, such as cuda.", location)
    if _LIST_OF_WORDS.fullmatch(text):
        return re.findall(r"\w+", text)
    return [text]


def as_one_line(cell: str) -> str:
    """Return a cell's text on one line, without the escapes that Sphinx's ``csv-table`` needs."""
    return " ".join(cell.replace("\\_", "_").split())
