"""Sorting operators into documented, generated only and absent."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from sphinxext_opdocs.catalog.lookup import Address, by_source
from sphinxext_opdocs.plan.placement import Placement


@dataclass(frozen=True)
class Coverage:
    """The names of one source's operators, by how well they are documented.

    ``documented`` ones are on a page and have prose, and ``generated_only`` ones are on a page
    without. An ``absent`` one is on no page, whatever prose it has.
    """

    name: str
    documented: list[str]
    generated_only: list[str]
    absent: list[str]
    #: On a page, but with no entry to link to.
    unlinked: list[str]

    @property
    def total(self) -> int:
        return len(self.documented) + len(self.generated_only) + len(self.absent)


def coverage_of(addresses: Iterable[Address], placement: Placement) -> list[Coverage]:
    """One record for each source that has some of *addresses*."""
    groups = by_source(addresses)
    return [_of_source(name, group, placement) for name, group in groups.items()]


def _of_source(name: str, addresses: list[Address], placement: Placement) -> Coverage:
    listed = [address for address in addresses if address in placement.listed]
    return Coverage(
        name,
        documented=[a.name for a in listed if placement.is_documented(a)],
        generated_only=[a.name for a in listed if not placement.is_documented(a)],
        absent=[a.name for a in addresses if a not in placement.listed],
        unlinked=[a.name for a in listed if a not in placement.entry_places],
    )
