"""What one cell of a table means: an answer, a status, or some names, dtypes or devices."""

from __future__ import annotations

import re
import unicodedata

from sphinxext_opdocs.model import STATUSES, Location, Status, dtypes
from sphinxext_opdocs.overlays.tables.table import without_backticks
from sphinxext_opdocs.support.errors import OpdocsError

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
#: What a heading or a list calls float8 when it does not say which of its variants is meant.
ANY_FLOAT8 = "float8"
_REFUSALS = ("unsupported", "not supported", "not implemented", "unimplemented")
_STATUS_OF_ANSWER: dict[str | None, Status] = {"yes": "native", "no": "unsupported", None: ""}
#: What a cell of the status column may say, in lower case.
STATUS_SPELLINGS: dict[str, Status] = {
    **{word: _STATUS_OF_ANSWER[answer] for word, answer in ANSWERS.items() if word != "suspect"},
    **{status: status for status in STATUSES},
    **dict.fromkeys(_REFUSALS, "unsupported"),
    "composite": "decomposed",
    "cpu fallback": "fallback",
}
#: These say how far the work on a kernel has come. They are a status only in a device's list.
_PROGRESS: dict[str, Status] = {
    **dict.fromkeys(["done", "implemented", "full", "fully supported", "ok"], "native"),
    **dict.fromkeys(["none", "missing", "not yet", "not yet supported"], "unsupported"),
}
#: These are shown beside their status, which does not say all that they do.
_QUALIFIED: dict[str, Status] = {
    **dict.fromkeys(["partial", "partially", "partially supported", "partly"], "native"),
    **dict.fromkeys(["limited", "experimental", "beta"], "native"),
    **dict.fromkeys(["planned", "todo", "in progress", "wip"], "unsupported"),
}
_PLAIN_STATUSES = STATUS_SPELLINGS | _PROGRESS
_ALL_STATUSES = _PLAIN_STATUSES | _QUALIFIED
#: A word or a sign with a remark after it, as in ``Yes (2D only)``, ``Y*`` or ``✅ since 1.2``.
_WITH_REMARK = re.compile(r"(?P<sign>[^\w\s?]).*|(?P<words>[a-z ]+?) ?[(\[*,;:†¹²³].*", re.DOTALL)
_LETTER = re.compile(r"[^\W\d]")
#: Such as ``cpu, cuda`` or ``cpu/cuda``.
_LIST_OF_WORDS = re.compile(r"\w+( ?[,/&] ?\w+)+")
_OPSET_RANGE = re.compile(r"\[?(?P<first>\d+) ?(\+|(-|–|~|to) ?((?P<last>\d+)|\*|latest))\]?")
_NAME = re.compile(r"(?=\S*[^\W\d])[\w.:]+")
#: A link to an operator's specification, as the readers of pages write it after the name.
_LINK = re.compile(r" <https?://[^>]*>")


def parse_answer(cell: str, dtype: str, location: Location) -> str | None:
    """Return ``yes``, ``no``, ``suspect`` or None for a cell in the column of *dtype*."""
    word = cell.lower() if cell.lower() in ANSWERS else _before_remark(cell)
    if word not in ANSWERS:
        raise OpdocsError(
            f"{cell!r} under {dtype} is ambiguous. Write yes or no, or leave it empty.", location
        )
    return ANSWERS[word]


def parse_status(cell: str) -> tuple[Status, str] | None:
    """Return the status, and *cell* itself if it says more than that. None if it is no status."""
    word = without_backticks(cell).lower().rstrip(".")
    if word in _PLAIN_STATUSES:
        return _PLAIN_STATUSES[word], ""
    if word not in _ALL_STATUSES:
        word = _before_remark(word)
    return (_ALL_STATUSES[word], cell) if word in _ALL_STATUSES else None


def _before_remark(cell: str) -> str:
    parts = _WITH_REMARK.fullmatch(cell.lower())
    return parts["sign"] or parts["words"] if parts else cell.lower()


def is_refusal(cell: str) -> bool:
    return cell.lower().rstrip(".") in _REFUSALS


def parse_names(cell: str) -> tuple[list[str], str]:
    """Return the names in an operator's cell, and the cell itself if it has more than names.

    ``relu / relu6`` is two names, and ``add (alpha=1)`` is one with a remark.
    """
    text = as_one_line(without_backticks(_LINK.sub("", cell))).replace("()", "")
    before_remark = re.split(r" ?[(\[*†]", text, maxsplit=1)[0]
    parts = [part.strip() for part in re.split(r"[/,;]", before_remark)]
    names = [part for part in parts if _NAME.fullmatch(part)]
    if not names:
        return [text], ""
    is_all = before_remark == text and len(names) == len(parts)
    return names, "" if is_all else f"Listed as {text}."


def parse_dtype_list(cell: str) -> tuple[list[str], str]:
    """Return the dtypes that *cell* lists, and the text to show as a note.

    ``fp16, fp32`` gives two dtypes and no note, and ``fp16, nf4`` one dtype and the note ``nf4``. A
    cell with a sentence, such as ``all but bool``, gives no dtypes and is kept whole as the note.
    """
    if cell.lower() in ("n/a", "-"):
        return [], ""
    words = re.findall(r"[^\s,;/|]+", without_backticks(cell))
    listed = [dtype for word in words if (dtype := dtypes.from_spelling(word))]
    others = [word for word in words if not dtypes.from_spelling(word)]
    # A word with a digit is another type's name. Any other word may turn the meaning around.
    if all(re.fullmatch(r"\w*\d\w*", word) for word in others):
        return listed, ", ".join(others)
    return [], cell


def parse_opsets(cell: str) -> tuple[int, int]:
    """The first and the last opset of ``7 - 12``. An end that is open, as in ``7+``, is 0."""
    parts = _OPSET_RANGE.fullmatch(cell.lower())
    return (int(parts["first"]), int(parts["last"] or 0)) if parts else (0, 0)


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
    # A line break separates two statements, which would otherwise run together.
    separated = re.sub(r"(?<=[^\s.,;:]) *\n\s*", "; ", cell.strip())
    return " ".join(separated.replace("\\_", "_").split())
