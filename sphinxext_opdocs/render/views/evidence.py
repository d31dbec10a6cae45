"""Where the answers in a dtype table came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sphinxext_opdocs.model import Amendment, Availability, Evidence, dtypes
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.phrases import Code, Phrase, code_list, joined

_VERBS: dict[Evidence, str] = {
    "declared": "Declared by",
    "registered": "Registered in",
    "measured": "Measured with",
    "stated": "Stated in",
}


def evidence_in_full(rows: Sequence[DtypeRow]) -> list[Phrase]:
    """For one entry: each origin with the calls that were made, and the notes."""
    calls: dict[str, list[Phrase]] = {}
    for row in rows:
        found = row.availability
        if _has_origin(found):
            is_switch = found.varied and not found.call
            tested = f", for {', '.join(found.varied)}" if is_switch and found.answered else ""
            made = calls.setdefault(_claim(row.device, found) + tested, [])
            if found.call and found.varied:
                made.append((*code_list(found.varied), " in ", Code(found.call)))
        for amendment in found.amendments:
            cells = f"{row.device} ({dtypes.in_brief(amendment.dtypes)})"
            calls.setdefault(_claim(cells, amendment), [])
        if found.suspect:
            names = dtypes.in_brief(found.suspect)
            calls.setdefault(
                f"{row.subject}: Runs, but gives other numbers than the reference, in {names}", []
            )
        if found.constraints:
            calls.setdefault(f"{row.subject}: Constraints: {found.constraints.rstrip('.')}", [])
        if found.note:
            calls.setdefault(f"{row.subject}: {found.note.rstrip('.')}", [])
    return [
        (f"{claim}, varying ", *joined(dict.fromkeys(made), "; "), ".") if made else (f"{claim}.",)
        for claim, made in calls.items()
    ]


def evidence_in_brief(rows: Sequence[DtypeRow]) -> list[Phrase]:
    """For many operators: each origin once."""
    claims = []
    for row in rows:
        found = row.availability
        if found.evidence == "declared" and found.varied:  # each has a line of its own
            claims.append(_claim(row.device, replace(found, origin="the kernels' source")))
        elif _has_origin(found):
            claims.append(_claim(row.device, found))
        claims += [_claim(row.device, amendment) for amendment in row.availability.amendments]
    return [(f"{claim}.",) for claim in dict.fromkeys(claims)]


def refusals(rows: Sequence[DtypeRow]) -> list[Phrase]:
    """Each error, with the dtypes that met it."""
    by_error: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        for dtype, error in row.availability.errors:
            by_error.setdefault((row.subject, error), []).append(dtype)
    return [
        (f"{subject}, {dtypes.in_brief(names)}: ", Code(error))
        for (subject, error), names in by_error.items()
    ]


def _has_origin(row: Availability) -> bool:
    return bool(row.origin and (row.answered or row.arguments or row.status))


def _claim(subject: str, source: Availability | Amendment) -> str:
    return f"{subject}: {_VERBS[source.evidence]} {source.origin}"
