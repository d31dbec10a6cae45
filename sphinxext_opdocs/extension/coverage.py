"""Sorting operators into documented, generated only and absent."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from sphinxext_opdocs.catalog.selection import Address
from sphinxext_opdocs.extension.placement import Placement


@dataclass
class Coverage:
    """One source's operator names. An absent one is on no page, whatever prose it has."""

    name: str
    documented: list[str] = field(default_factory=list)
    generated_only: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    #: On a page, but with no entry to link to.
    unlinked: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return len(self.documented) + len(self.generated_only) + len(self.absent)


def coverage_of(addresses: Iterable[Address], placement: Placement) -> list[Coverage]:
    sources: dict[str, Coverage] = {}
    for address in addresses:
        source = sources.setdefault(address.source, Coverage(address.source))
        if address not in placement.listed:
            source.absent.append(address.name)
            continue
        names = source.documented if placement.is_documented(address) else source.generated_only
        names.append(address.name)
        if address not in placement.homes:
            source.unlinked.append(address.name)
    return list(sources.values())
