"""Running the checks over the whole project."""

from __future__ import annotations

from collections.abc import Iterator

from sphinxext_opdocs.catalog.selection import Address
from sphinxext_opdocs.checks import gaps
from sphinxext_opdocs.checks.findings import Finding, in_order
from sphinxext_opdocs.extension.placement import Placement


def findings_of(placement: Placement) -> list[Finding]:
    return in_order(_findings(placement))


def _findings(placement: Placement) -> Iterator[Finding]:
    for mention, _ in placement.unmatched:
        message = f"{mention.text} matches no operator. Correct it or remove it."
        yield Finding("stale", mention.text, mention.location, message)
    for source in placement.catalog.loaded.values():
        yield from source.findings()
        for operator in source.operators.values():
            address = Address(source.name, operator.name)
            check, listed_at = source.spec.check, placement.listed.get(address)
            is_gated = check == "all" or (check == "listed" and listed_at)
            if is_gated and not operator.description and address not in placement.prose:
                folder = source.spec.descriptions
                file = f"{folder.name}/{operator.name}.rst" if folder else ""
                location = operator.location or listed_at or source.spec.location
                yield gaps.undocumented(str(address), location, file)
