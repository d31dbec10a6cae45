"""The sentences below a dtype table: where its answers came from, and the errors behind them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sphinxext_opdocs.model import Amendment, Availability, Evidence, dtypes
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, casts_in_words
from sphinxext_opdocs.render.views.error_patterns import without_name
from sphinxext_opdocs.render.views.phrases import Code, Phrase, code_list, joined

REASONS_TITLE = "Reasons"
_VERBS: dict[Evidence, str] = {
    "declared": "Declared by",
    "registered": "Registered in",
    "measured": "Measured with",
    "stated": "Stated in",
    "inferred": "Inferred from",
}


def evidence_in_full(rows: Sequence[DtypeRow]) -> list[Phrase]:
    """Return the sentences for one entry: each origin with the calls that were made, and notes.

    An example is "cpu: Measured with torch 2.13, varying ``x`` in ``f(x=T[4])``." Rows that make
    the same claim share a sentence.
    """
    calls_by_claim: dict[str, list[Phrase]] = {}
    for row in rows:
        found = row.availability
        if _has_origin(found):
            calls = calls_by_claim.setdefault(_origin_claim(row), [])
            if found.call and found.varied:
                calls.append((*code_list(found.varied), " in ", Code(found.call)))
        for claim in _further_claims(row):
            calls_by_claim.setdefault(claim, [])

    sentences: list[Phrase] = []
    for claim, calls in calls_by_claim.items():
        if calls:
            sentences.append((f"{claim}, varying ", *joined(dict.fromkeys(calls), "; "), "."))
        else:
            sentences.append((f"{claim}.",))
    return list(filter(None, [meaning_of_t(rows), *_conditions(rows), *sentences]))


def _conditions(rows: Sequence[DtypeRow]) -> list[Phrase]:
    """Return sentences such as "cpu: float32 only if ``AT_MKL_ENABLED()``" for the yeses."""
    sentences = []
    for row in rows:
        found = row.availability
        for condition in found.conditions:
            is_for_all = condition.dtypes == found.supported
            lead = "Only" if is_for_all else f"{dtypes.in_brief(condition.dtypes)} only"
            sentences.append((f"{row.subject}: {lead} if ", Code(condition.text), "."))
    return list(dict.fromkeys(sentences))


def _origin_claim(row: DtypeRow) -> str:
    found = row.availability
    rows = [found, *(other for other in row.alike if _has_origin(other))]
    origins = ", ".join(dict.fromkeys(one.origin for one in rows))
    claim = _claim(row.device, replace(found, origin=origins))
    if found.evidence == "inferred":
        basis = f"lists {found.served_by}" if found.served_by else "does not list it"
        return f"{_claim(row.subject, found)}, which {basis}"
    # A row that was read from a kernel's source has no call. It names the arguments that the
    # kernel dispatches on.
    if found.varied and found.answered and not found.call and not row.alike:
        claim += f", for {', '.join(found.varied)}"
    return claim


def _further_claims(row: DtypeRow) -> Iterator[str]:
    """Yield what there is to say about a row besides its origin, without full stops."""
    found = row.availability
    for amendment in found.amendments:
        yield _claim(f"{row.device} ({dtypes.in_brief(amendment.dtypes)})", amendment)
    if found.suspect:
        names = dtypes.in_brief(found.suspect)
        yield f"{row.subject}: Runs, but gives other numbers than the reference, in {names}"
    if found.answered and (names := dtypes.in_brief(found.undetermined)):
        yield f"{row.subject}: Could not be determined from the source: {names}"
    if found.with_casts:
        yield f"{row.subject}: {casts_in_words(found)}"
    if found.constraints:
        yield f"{row.subject}: Constraints: {found.constraints.rstrip('.')}"
    if found.note:
        yield f"{row.subject}: {found.note.rstrip('.')}"


def evidence_in_brief(rows: Sequence[DtypeRow]) -> list[Phrase]:
    """Return the sentences for a table of many operators: each origin once."""
    claims = []
    for row in rows:
        found = row.availability
        if found.evidence == "declared" and found.varied:
            # Each row that was read from a kernel has its own file and line, too many to list.
            claims.append(_claim(row.device, replace(found, origin="the kernels' source")))
        elif found.evidence == "inferred" and _has_origin(found):
            claims.append(f"{row.device}: Inferred for what {found.origin} does not list")
        elif _has_origin(found):
            claims.append(_claim(row.device, found))
        claims += [_claim(row.device, amendment) for amendment in row.availability.amendments]
    return [*((f"{claim}.",) for claim in dict.fromkeys(claims)), *_conditions(rows)]


def reasons_of(rows: Sequence[DtypeRow]) -> list[Phrase]:
    """Return a line for each distinct error, which starts with the rows and dtypes that raised it.

    Errors that differ only in the dtype that they name share a line.
    """
    subjects: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        alike: dict[str, dict[str, str]] = {}
        for dtype, error in row.availability.errors:
            alike.setdefault(without_name(dtype, error), {})[dtype] = error
        for pattern, errors in alike.items():
            first, *others = dict.fromkeys(errors.values())
            line = (dtypes.in_brief(errors), pattern if others else first)
            subjects.setdefault(line, []).append(row.subject)
    return [
        (f"{'; '.join(own)}, {names}: ", Code(error)) for (names, error), own in subjects.items()
    ]


def meaning_of_t(rows: Sequence[DtypeRow]) -> Phrase:
    """Return the sentence that says which argument's dtype the columns are. It may be empty."""
    found = (one for row in rows for one in (row.availability, *row.alike))
    mains = dict.fromkeys(row.varied[0] for row in found if row.varied and row.answered)
    if not mains:
        return ()
    names = joined(((Code(name),) for name in mains), " or ")
    return ("The columns are for T, the dtype of ", *names, ".")


def _has_origin(row: Availability) -> bool:
    """Whether the row names an origin, and has any answer that the origin could stand for."""
    # A kernel's status comes from its registration.
    has_status = (row.status or row.needs) and not row.reasons
    return bool(row.origin and (row.answered or row.arguments or has_status))


def _claim(subject: str, source: Availability | Amendment) -> str:
    return f"{subject}: {_VERBS[source.evidence]} {source.origin}"
