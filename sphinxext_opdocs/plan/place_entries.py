"""Deciding, once every page has been read, where each operator's entry goes."""

from __future__ import annotations

import posixpath
from collections.abc import Container, Iterator
from dataclasses import replace

from sphinxext_opdocs.catalog.lookup import Address, Catalog, Chosen
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.plan import choosing, page_names
from sphinxext_opdocs.plan.choosing import Miss
from sphinxext_opdocs.plan.placement import EntryPlace, Listing, Placement, Rendering
from sphinxext_opdocs.plan.requests import (
    AutoopRequest,
    ChangesRequest,
    CoverageRequest,
    MatrixRequest,
    Mention,
    PythonEntry,
    Query,
    Records,
    Slot,
    StandInRequest,
    SummaryRequest,
    TablesRequest,
    requests_of,
)
from sphinxext_opdocs.prose.prose_detection import ANY_SITE, Site, is_prose
from sphinxext_opdocs.support.errors import OpdocsError, choose_from


def place(
    catalog: Catalog, records: Records, written: Container[str], site: Site = ANY_SITE
) -> Placement:
    """*written* has the names of the pages that people wrote."""
    built = {docname: record.as_built(site) for docname, record in records.items()}
    return _Placer(catalog, built, written).placement(site)


class _Placer:
    def __init__(self, catalog: Catalog, records: Records, written: Container[str]) -> None:
        self._catalog = catalog
        self._records = records
        self._written = written
        self._entry_places: dict[Address, EntryPlace] = {}
        self._listed: dict[Address, Location] = {}
        self._prose: dict[Address, list[Prose]] = {}
        self._misses: list[Miss] = []
        self._pages: dict[str, Rendering] = {}

    def placement(self, site: Site) -> Placement:
        # Whichever comes first is an operator's home.
        autoops = dict(self._place_autoops())
        python_operators = self._place_python_entries()
        autoops = {slot: self._with_twin(slot, entry) for slot, entry in autoops.items()}
        autoops |= self._place_stand_ins()
        listings = self._place_summaries()

        matrices = {
            slot: (request, self._choose(request.query))
            for slot, request in requests_of(self._records, MatrixRequest)
        }
        coverages = {
            slot: self._choose(choosing.coverage_query(self._catalog, request))
            for slot, request in requests_of(self._records, CoverageRequest)
        }
        tables = {
            slot: python_operators[request.name]
            for slot, request in requests_of(self._records, TablesRequest)
            if request.name in python_operators
        }
        return Placement(
            catalog=self._catalog,
            entry_places=self._entry_places,
            listed=self._listed,
            prose=self._prose,
            documented=frozenset(self._documented(site)),
            misses=tuple(self._misses),
            pages=self._pages,
            autoops=autoops,
            listings=listings,
            matrices=matrices,
            coverages=coverages,
            comparisons=self._comparisons(),
            tables=tables,
        )

    def _documented(self, site: Site) -> Iterator[Address]:
        for source in self._catalog.sources.values():
            for address in source.addresses:
                proses = (*self._prose.get(address, ()), *source.operators[address.name].proses)
                if any(is_prose(prose, address.name, site) for prose in proses):
                    yield address

    def _place_autoops(self) -> Iterator[tuple[Slot, Rendering]]:
        for slot, request in requests_of(self._records, AutoopRequest):
            lookup = self._catalog.look_up_one(request.name)
            if not lookup.found:
                mention = Mention(request.name, request.location)
                self._misses.append(Miss(mention, lookup, request.body))
                continue
            [address] = lookup.found
            has_anchor = address not in self._entry_places
            self._settle(lookup.found, slot.docname, request.location)
            if request.body:
                self._prose.setdefault(address, []).append(request.body)
            yield (
                slot,
                Rendering(
                    lookup.found, request.template, request.location, request.body, has_anchor
                ),
            )

    def _place_python_entries(self) -> dict[str, Address]:
        """Returns the operator that each Python name is an entry for."""
        entries: dict[str, list[tuple[str, PythonEntry]]] = {}
        for docname, record in self._records.items():
            for entry in record.python_entries:
                entries.setdefault(entry.name, []).append((docname, entry))
        operators: dict[str, Address] = {}
        for name, address in _python_names(self._catalog) if entries else ():
            for docname, entry in entries.get(name, ()):
                operators.setdefault(name, address)
                self._listed.setdefault(address, entry.location)
                if entry.anchor:
                    self._entry_places.setdefault(
                        address, EntryPlace(docname, entry.anchor, is_python=True)
                    )
                if entry.prose:
                    self._prose.setdefault(address, []).append(entry.prose)
        return operators

    def _place_stand_ins(self) -> dict[Slot, Rendering]:
        requests = dict(requests_of(self._records, StandInRequest))
        operators = dict(_python_names(self._catalog)) if requests else {}
        placed = {}
        for slot, request in requests.items():
            if address := next(filter(None, map(operators.get, request.names)), None):
                chosen: Chosen = {address: None}
                has_anchor = address not in self._entry_places
                placed[slot] = Rendering(
                    chosen, request.template, request.location, None, has_anchor
                )
                self._settle(chosen, slot.docname, request.location)
        return placed

    def _with_twin(self, slot: Slot, autoop: Rendering) -> Rendering:
        [(address, overloads)] = autoop.chosen.items()
        twin = choosing.twin_of(self._catalog, address)
        if not twin or twin in self._entry_places or overloads is not None or not autoop.has_anchor:
            return autoop
        self._settle({twin: None}, slot.docname, autoop.asked_at)
        return replace(autoop, chosen={address: None, twin: None})

    def _place_summaries(self) -> dict[Slot, Listing]:
        requests = dict(requests_of(self._records, SummaryRequest))
        choices = {slot: self._choose(request.query) for slot, request in requests.items()}
        # An entry shows every overload that any summary names.
        everywhere: Chosen = {}
        for chosen in choices.values():
            choosing.unite(everywhere, chosen)
        return {
            slot: self._listing(slot.docname, request, choices[slot], everywhere)
            for slot, request in requests.items()
        }

    def _listing(
        self, docname: str, request: SummaryRequest, chosen: Chosen, everywhere: Chosen
    ) -> Listing:
        rows = choosing.folded(self._catalog, chosen)
        inline = []
        pages: list[str] = []
        for row in rows:
            for address in row:
                self._listed.setdefault(address, request.location)
            if request.toctree is not None:
                pages += self._written_in_place(request.toctree, row)
            homeless = {
                address: everywhere[address] for address in row if address not in self._entry_places
            }
            if not homeless or request.summary_only:
                continue
            rendering = Rendering(homeless, request.template, request.location)
            if request.toctree is None:
                inline.append(rendering)
                self._settle(homeless, docname, request.location)
            else:
                pages.append(self._generate_page(request.toctree, rendering))
        return Listing(tuple(rows), tuple(inline), tuple(pages))

    def _generate_page(self, folder: str, rendering: Rendering) -> str:
        docname = _page_for(folder, next(iter(rendering.chosen)))
        while docname in self._written:
            docname += "-op"
        self._pages[docname] = rendering
        self._settle(rendering.chosen, docname, rendering.asked_at)
        return docname

    def _written_in_place(self, folder: str, row: Chosen) -> Iterator[str]:
        """Pages that a person wrote in place of generated ones, which the toctree still needs."""
        for address in row:
            page, home = _page_for(folder, address), self._entry_places.get(address)
            if home and home.docname == page and page in self._written:
                yield page

    def _comparisons(self) -> dict[Slot, ChangesRequest]:
        requests = dict(requests_of(self._records, ChangesRequest))
        for request in requests.values():
            for name in request.old, request.new:
                if name not in self._catalog.sources:
                    remedy = choose_from(name, self._catalog.sources)
                    message = f"opchanges: there is no source {name!r}. {remedy}"
                    raise OpdocsError(message, request.location)
        return requests

    def _choose(self, query: Query) -> Chosen:
        choice = choosing.choose(self._catalog, query)
        self._misses += choice.misses
        return choice.chosen

    def _settle(self, chosen: Chosen, docname: str, location: Location) -> None:
        for address, overloads in chosen.items():
            home = EntryPlace(docname, page_names.anchor(*address), overloads=overloads)
            self._entry_places.setdefault(address, home)
            self._listed.setdefault(address, location)


def _python_names(catalog: Catalog) -> Iterator[tuple[str, Address]]:
    """The names under which a Python-domain entry is an entry for an operator."""
    for source in catalog.sources.values():
        for operator in source.operators.values():
            dotted = f"{source.namespace}.{operator.name}"
            names = [
                *(wrapper.name for wrapper in operator.wrappers),
                f"torch.ops.{dotted}",
                dotted,
            ]
            for name in dict.fromkeys(names):
                yield name, Address(source.name, operator.name)


def _page_for(folder: str, address: Address) -> str:
    return posixpath.join(folder, page_names.page_name(*address))
