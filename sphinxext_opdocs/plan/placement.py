"""Where each operator's entry is, and what each directive lists."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sphinxext_opdocs.catalog.lookup import Address, Catalog, Chosen
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.plan.choosing import Miss
from sphinxext_opdocs.plan.requests import ChangesRequest, MatrixRequest, ModelRequest, Slot


@dataclass(frozen=True)
class EntryPlace:
    """Where an operator's entry is, which is where links to the operator lead."""

    docname: str
    anchor: str
    #: Whether it is an entry of the Python domain, such as an ``autofunction``.
    is_python: bool = False
    #: The overloads that it shows, or None for all.
    overloads: frozenset[str] | None = None


@dataclass(frozen=True)
class Rendering:
    """An entry that we render."""

    chosen: Chosen
    template: str
    asked_at: Location
    body: Prose | None = None
    #: False for a second ``autoop`` of an operator, which gets no anchor of its own.
    has_anchor: bool = True


@dataclass(frozen=True)
class Listing:
    """What one ``opsummary`` shows."""

    rows: tuple[Chosen, ...]
    #: The entries that follow the table.
    inline: tuple[Rendering, ...]
    #: The pages in its toctree.
    pages: tuple[str, ...]


@dataclass(frozen=True)
class Placement:
    """The result of planning. Each mapping by ``Slot`` is for one kind of directive."""

    catalog: Catalog
    entry_places: Mapping[Address, EntryPlace]
    #: The first mention of each operator that is on a page.
    listed: Mapping[Address, Location]
    #: Prose that pages hold.
    prose: Mapping[Address, Sequence[Prose]]
    documented: frozenset[Address]
    #: These have prose that no page shows, and so are not among the documented.
    with_hidden_prose: frozenset[Address]
    #: The names on pages that match no operator.
    misses: tuple[Miss, ...]
    #: The generated pages.
    pages: Mapping[str, Rendering]
    autoops: Mapping[Slot, Rendering]
    listings: Mapping[Slot, Listing]
    matrices: Mapping[Slot, tuple[MatrixRequest, Chosen]]
    models: Mapping[Slot, tuple[ModelRequest, Chosen]]
    coverages: Mapping[Slot, Chosen]
    comparisons: Mapping[Slot, ChangesRequest]
    #: The Python-domain entries that get an operator's dtype table.
    tables: Mapping[Slot, Address]

    def is_documented(self, address: Address) -> bool:
        return address in self.documented
