"""Combining the rows that an overlay gives with those that an overload already has."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.model import Amendment, Availability, Condition, Overload, dtypes


def with_layer(overload: Overload, layer: Overload) -> Overload:
    """Lay the rows of *layer* over those of *overload*, and take its word on what is unknown."""
    rows = {row.device: row for row in overload.availability}
    for row in layer.availability:
        rows[row.device] = _merged(rows[row.device], row) if row.device in rows else row
    if overload.autograd == "unknown":
        overload = replace(overload, autograd=layer.autograd, differentiable=layer.differentiable)
    decompositions = overload.decompositions or layer.decompositions
    return replace(overload, availability=tuple(rows.values()), decompositions=decompositions)


def _merged(below: Availability, above: Availability) -> Availability:
    """Merge two rows for one device. *above* wins wherever it has an answer."""
    status = above.status or below.status
    needs = above.needs if above.status else below.needs
    constraints = above.constraints or below.constraints
    return replace(
        _merged_cells(below, above),
        status=status,
        needs=needs,
        oldest_opset=above.oldest_opset or below.oldest_opset,
        newest_opset=above.newest_opset or below.newest_opset,
        composite=above.composite if above.status else below.composite,
        constraints=constraints,
        requirements=above.requirements or below.requirements,
    )


def _merged_cells(below: Availability, above: Availability) -> Availability:
    """Merge the answers for each dtype, so that each keeps the evidence that it came with."""
    overridden = set(above.answered)
    if not overridden:
        has_users_note = above.evidence == "stated" and above.note
        return replace(below, note=above.note) if has_users_note else below
    if overridden.issuperset(below.answered):
        return replace(above, layout=below.layout)

    def merge(lower: tuple[str, ...], upper: tuple[str, ...]) -> tuple[str, ...]:
        return dtypes.ordered((set(lower) - overridden) | set(upper))

    kept_errors = ((dtype, why) for dtype, why in below.errors if dtype not in overridden)
    return replace(
        below,
        supported=merge(below.supported, above.supported),
        unsupported=merge(below.unsupported, above.unsupported),
        suspect=merge(below.suspect, above.suspect),
        no_kernel=below.no_kernel and not above.supported,
        note=above.note or below.note,
        errors=(*kept_errors, *above.errors),
        amendments=_amendments(below, above),
        conditions=tuple(_conditions(below, above)),
    )


def _conditions(below: Availability, above: Availability) -> Iterator[Condition]:
    """A condition goes with the yes that it is about."""
    for condition in below.conditions:
        if kept := [dtype for dtype in condition.dtypes if dtype not in above.answered]:
            yield replace(condition, dtypes=tuple(kept))
    yield from above.conditions


def _amendments(below: Availability, above: Availability) -> tuple[Amendment, ...]:
    """Return which cells of the merged row rest on other evidence than that of *below*."""
    overridden = set(above.answered)
    amendments = [
        replace(amendment, dtypes=dtypes.ordered(set(amendment.dtypes) - overridden))
        for amendment in below.amendments
    ]
    amended_above = {dtype for amendment in above.amendments for dtype in amendment.dtypes}
    amendments.append(
        Amendment(above.evidence, above.origin, dtypes.ordered(overridden - amended_above))
    )
    amendments += above.amendments
    return tuple(amendment for amendment in amendments if amendment.dtypes)
