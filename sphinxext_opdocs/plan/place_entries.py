"""Deciding, once every page has been read, which operators each directive shows.

The main question is where an operator's entry is, since links need one place to lead to. The first
of these wins: an ``autoop``, an entry of the Python domain, the ``autoop`` of the operator whose
in-place twin it is, an ``autofunction`` that could not import it, and a summary. Between two of one
kind, the page that comes first by name wins.

The placement also says which operators are documented, and what the matrices and reports cover.
"""

from __future__ import annotations

import posixpath
from collections.abc import Container, Iterator, Mapping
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
    ModelRequest,
    PythonEntry,
    Query,
    Records,
    Slot,
    StandInRequest,
    SummaryRequest,
    TablesRequest,
    requests_of,
)
from sphinxext_opdocs.prose.prose_detection import NO_PROJECT, ProjectContext, is_prose
from sphinxext_opdocs.support.errors import OpdocsError, choose_from


def place(
    catalog: Catalog, records: Records, written: Container[str], site: ProjectContext = NO_PROJECT
) -> Placement:
    """Decide what each directive lists, and where each operator's entry goes.

    *written* has the names of the pages that people wrote. *site* says which ``only`` and
    ``ifconfig`` conditions hold in this build.
    """
    built = {docname: record.as_built(site) for docname, record in records.items()}
    return _Placer(catalog, built, written).placement(site)


class _Placer:
    """Gathers a ``Placement``, one kind of directive after another."""

    def __init__(self, catalog: Catalog, records: Records, written: Container[str]) -> None:
        self._catalog = catalog
        self._records = records
        self._written = written
        self._entry_places: dict[Address, EntryPlace] = {}
        self._listed: dict[Address, Location] = {}
        self._prose: dict[Address, list[Prose]] = {}
        self._misses: list[Miss] = []
        self._pages: dict[str, Rendering] = {}

    def placement(self, site: ProjectContext) -> Placement:
        # These steps are in the order of the module's docstring: the first entry to be noted wins.
        autoops = self._place_autoops()
        python_operators = self._place_python_entries()
        autoops = {slot: self._with_twin(slot, entry) for slot, entry in autoops.items()}
        autoops |= self._place_stand_ins()
        listings = self._place_summaries()

        matrices = {
            slot: (request, self._choose(request.query))
            for slot, request in requests_of(self._records, MatrixRequest)
        }
        models = {
            slot: (request, self._choose(request.query))
            for slot, request in requests_of(self._records, ModelRequest)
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
        hidden = frozenset(self._with_hidden_prose(autoops, listings, site))
        return Placement(
            catalog=self._catalog,
            entry_places=self._entry_places,
            listed=self._listed,
            prose=self._prose,
            documented=frozenset(self._documented(site)) - hidden,
            with_hidden_prose=hidden,
            misses=tuple(self._misses),
            pages=self._pages,
            autoops=autoops,
            listings=listings,
            matrices=matrices,
            models=models,
            coverages=coverages,
            comparisons=self._comparisons(),
            tables=tables,
        )

    def _documented(self, site: ProjectContext) -> Iterator[Address]:
        """The operators that have prose, on a page or of their own."""
        for source in self._catalog.sources.values():
            for address in source.addresses:
                proses = (*self._prose.get(address, ()), *source.operators[address.name].proses)
                if any(is_prose(prose, address.name, site) for prose in proses):
                    yield address

    def _with_hidden_prose(
        self,
        autoops: Mapping[Slot, Rendering],
        listings: Mapping[Slot, Listing],
        site: ProjectContext,
    ) -> Iterator[Address]:
        """The operators that have prose, which no page shows, as their entry is a Python one."""
        shown = {address for rendering in autoops.values() for address in rendering.chosen}
        shown.update(a for listing in listings.values() for row in listing.rows for a in row)
        for address, place in self._entry_places.items():
            if not place.is_python or address in shown:
                continue
            on_pages, own = self._prose.get(address, ()), self._catalog.operator(address).proses
            is_on_page, has_own = (
                any(is_prose(prose, address.name, site) for prose in proses)
                for proses in (on_pages, own)
            )
            if has_own and not is_on_page:
                yield address

    def _place_autoops(self) -> dict[Slot, Rendering]:
        placed = {}
        for slot, request in requests_of(self._records, AutoopRequest):
            lookup = self._catalog.look_up_one(request.name)
            if not lookup.found:
                mention = Mention(request.name, request.location)
                self._misses.append(Miss(mention, lookup, request.body))
                continue
            [address] = lookup.found
            is_first = address not in self._entry_places
            self._note_entry(lookup.found, slot.docname, request.location)
            if request.body:
                self._prose.setdefault(address, []).append(request.body)
            placed[slot] = Rendering(
                lookup.found, request.template, request.location, request.body, has_anchor=is_first
            )
        return placed

    def _place_python_entries(self) -> dict[str, Address]:
        """Let ``autofunction`` and its like count as entries of the operators that they describe.

        Returns the operator of each Python name that has such an entry.
        """
        entries: dict[str, list[tuple[str, PythonEntry]]] = {}
        for docname, record in self._records.items():
            for entry in record.python_entries:
                entries.setdefault(entry.name, []).append((docname, entry))
        if not entries:
            return {}
        operators: dict[str, Address] = {}
        for name, address in _python_names(self._catalog):
            for docname, entry in entries.get(name, ()):
                operators.setdefault(name, address)
                self._note_python_entry(address, docname, entry)
        return operators

    def _note_python_entry(self, address: Address, docname: str, entry: PythonEntry) -> None:
        self._listed.setdefault(address, entry.location)
        if entry.anchor:
            place = EntryPlace(docname, entry.anchor, is_python=True)
            self._entry_places.setdefault(address, place)
        if entry.prose:
            self._prose.setdefault(address, []).append(entry.prose)

    def _place_stand_ins(self) -> dict[Slot, Rendering]:
        """Give an operator its own entry where an ``autofunction`` could not import it."""
        requests = dict(requests_of(self._records, StandInRequest))
        if not requests:
            return {}
        operators = dict(_python_names(self._catalog))
        placed = {}
        for slot, request in requests.items():
            addresses = [operators[name] for name in request.names if name in operators]
            if not addresses:
                continue
            chosen: Chosen = {addresses[0]: None}
            is_first = addresses[0] not in self._entry_places
            placed[slot] = Rendering(
                chosen, request.template, request.location, has_anchor=is_first
            )
            self._note_entry(chosen, slot.docname, request.location)
        return placed

    def _with_twin(self, slot: Slot, autoop: Rendering) -> Rendering:
        """*autoop* with the in-place twin folded in, unless that has an entry elsewhere."""
        [(address, overloads)] = autoop.chosen.items()
        twin = choosing.twin_of(self._catalog, address)
        is_whole_entry = overloads is None and autoop.has_anchor
        if not twin or twin in self._entry_places or not is_whole_entry:
            return autoop
        self._note_entry({twin: None}, slot.docname, autoop.asked_at)
        return replace(autoop, chosen={address: None, twin: None})

    def _place_summaries(self) -> dict[Slot, Listing]:
        requests = dict(requests_of(self._records, SummaryRequest))
        choices = {slot: self._choose(request.query) for slot, request in requests.items()}
        # An entry that a summary makes shows every overload that any summary names.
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
        """The rows of one summary, and an entry for each operator in it that has none yet."""
        rows = choosing.grouped_with_twins(self._catalog, chosen)
        inline = []
        pages: list[str] = []
        for row in rows:
            for address in row:
                self._listed.setdefault(address, request.location)
            if request.toctree is not None:
                pages += self._pages_written_by_hand(request.toctree, row)
            without_entry = {
                address: everywhere[address] for address in row if address not in self._entry_places
            }
            if not without_entry or request.summary_only:
                continue
            rendering = Rendering(without_entry, request.template, request.location)
            if request.toctree is None:
                inline.append(rendering)
                self._note_entry(without_entry, docname, request.location)
            else:
                pages.append(self._generate_page(request.toctree, rendering))
        return Listing(tuple(rows), tuple(inline), tuple(pages))

    def _generate_page(self, folder: str, rendering: Rendering) -> str:
        docname = _page_for(folder, next(iter(rendering.chosen)))
        # A page of this name that a person wrote about something else is left alone.
        while docname in self._written:
            docname += "-op"
        self._pages[docname] = rendering
        self._note_entry(rendering.chosen, docname, rendering.asked_at)
        return docname

    def _pages_written_by_hand(self, folder: str, row: Chosen) -> Iterator[str]:
        """Pages that a person wrote in place of generated ones, which the toctree still needs."""
        for address in row:
            page = _page_for(folder, address)
            place = self._entry_places.get(address)
            if place and place.docname == page and page in self._written:
                yield page

    def _comparisons(self) -> dict[Slot, ChangesRequest]:
        """The ``opchanges`` directives. One that names an unknown source is an error."""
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

    def _note_entry(self, chosen: Chosen, docname: str, location: Location) -> None:
        """Record that these operators have an entry on the page *docname*."""
        for address, overloads in chosen.items():
            place = EntryPlace(docname, page_names.anchor(*address), overloads=overloads)
            self._entry_places.setdefault(address, place)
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
