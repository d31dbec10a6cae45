"""The reason behind each answer of a matrix that is not a yes.

An entry explains its table with errors, notes and origins, each in its own place. A row of a matrix
may have no entry, so here they are put together dtype by dtype.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sphinxext_opdocs.model import Availability, Evidence, Mark, dtypes
from sphinxext_opdocs.render.views import unknown_reasons
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.error_patterns import without_name

_NO_WITHOUT_ERROR: dict[Evidence, str] = {
    "declared": "Ruled out by {}.",
    "registered": "No kernel is registered in {}.",
    "measured": "The call failed with {}.",
    "stated": "Stated in {}.",
    "inferred": "Inferred from {}.",
}


def reasons_in(row: DtypeRow) -> list[str]:
    """Return lines such as "bool, int8: no. RuntimeError: ...", which cover all but the yeses."""
    found = row.availability
    errors = dict(found.errors)
    shown = row.listed_dtypes
    # By answer and by what the reasons have in common, each dtype with its own reason.
    groups: dict[tuple[Mark, str], dict[str, str]] = {}
    for dtype in shown:
        answer = found.answer(dtype)
        if answer != "yes":
            for reason in _reasons(found, dtype, errors.get(dtype, "")):
                groups.setdefault((answer, without_name(dtype, reason)), {})[dtype] = reason

    lines = []
    for (answer, in_common), by_dtype in groups.items():
        first, *others = dict.fromkeys(by_dtype.values())
        is_all = len(by_dtype) == len(shown) and not row.only
        names = "All dtypes" if is_all else dtypes.in_brief(by_dtype)
        lines.append(f"{names}: {answer}. {in_common if others else first}")
    return lines


def reason_lines(rows: Sequence[DtypeRow]) -> list[str]:
    """Return the reasons of all *rows*, each after its row's name. This is for all but HTML."""
    return [f"{row.subject}, {line}" for row in rows for line in reasons_in(row)]


def _reasons(row: Availability, dtype: str, error: str) -> Iterator[str]:
    """Yield at least one reason why *dtype* has no yes."""
    answer = row.answer(dtype)
    amendments = [amendment for amendment in row.amendments if dtype in amendment.dtypes]
    if answer == "unknown":
        # Where nothing ran, the note holds for the dtype of the failed attempt too.
        if not error or (row.note and not row.answered):
            yield _why_unknown(row, dtype)
        if error:
            yield error
    elif amendments and answer == "no":
        yield _NO_WITHOUT_ERROR[amendments[-1].evidence].format(amendments[-1].origin)
    elif error:
        yield error
    elif answer == "suspect":
        yield "It runs, but gives other numbers than the reference."
    elif row.no_kernel:
        yield f"There is no dense kernel for {row.device}."
    else:
        yield _NO_WITHOUT_ERROR[row.evidence].format(row.origin or "the source")


def _why_unknown(row: Availability, dtype: str) -> str:
    for reason in row.reasons:
        if dtype in reason.dtypes:
            return unknown_reasons.for_readers(reason)
    if row.evidence == "measured":
        return row.note or "Not measured."
    if row.no_kernel and row.note:
        return row.note
    return f"Not settled by {row.origin}." if row.origin else "Not measured, declared or stated."
