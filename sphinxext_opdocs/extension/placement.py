"""Deciding, once every page has been read, where each operator's entry is."""

from __future__ import annotations

import posixpath
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from sphinxext_opdocs.catalog.selection import Address, Catalog, Lookup
from sphinxext_opdocs.extension.choosing import Chooser, Chosen, unite
from sphinxext_opdocs.extension.records import (
    AutoopRequest,
    CoverageRequest,
    MatrixRequest,
    Mention,
    PageRecord,
    PythonEntry,
    Request,
    SummaryRequest,
)
from sphinxext_opdocs.model import Location, Operator, Prose
from sphinxext_opdocs.render import names

#: A directive: its page, and its number on that page.
Slot = tuple[str, int]
R = TypeVar("R", bound=Request)


@dataclass(frozen=True)
class Home:
    """Where links to an operator lead."""

    docname: str
    anchor: str
    is_python: bool = False
    overloads: frozenset[str] | None = None


@dataclass(frozen=True)
class Rendering:
    """An entry that we render."""

    chosen: Chosen
    template: str
    asked_at: Location
    body: Prose | None = None
    #: False for a second ``autoop`` of an operator, which gets no anchor of its own.
    is_home: bool = True


@dataclass
class Listing:
    """What one ``opsummary`` shows."""

    rows: list[Chosen] = field(default_factory=list)
    inline: list[Rendering] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)


class Placement:
    """An ``autoop`` comes first, then a Python-domain entry, then the first ``opsummary``."""

    def __init__(
        self, catalog: Catalog, records: Mapping[str, PageRecord], written: Container[str]
    ) -> None:
        self.catalog = catalog
        self.records = dict(sorted(records.items()))
        self.homes: dict[Address, Home] = {}
        #: The first mention of each operator that is on a page.
        self.listed: dict[Address, Location] = {}
        #: Prose that pages hold.
        self.prose: dict[Address, list[Prose]] = {}
        chooser = self._chooser = Chooser(catalog)
        self.unmatched = chooser.unmatched
        self.autoops: dict[Slot, Rendering] = {}
        self.listings: dict[Slot, Listing] = {}
        self.pages: dict[str, Rendering] = {}
        #: The operator that each Python-domain entry is for.
        self.python_operators: dict[str, Address] = {}
        self._written = written

        # Lookups come first, because they load the sources that Python entries are matched to.
        summaries = {slot: chooser.select(r.selection) for slot, r in self.requests(SummaryRequest)}
        self.matrices = {
            slot: chooser.select(r.selection) for slot, r in self.requests(MatrixRequest)
        }
        self.coverages = {slot: chooser.covered(r) for slot, r in self.requests(CoverageRequest)}
        self._place_autoops()
        self._place_python_entries()
        self._fold_twins_into_autoops()
        self._place_summaries(summaries)

    def requests(self, kind: type[R]) -> Iterator[tuple[Slot, R]]:
        for docname, record in self.records.items():
            for number, request in enumerate(record.requests):
                if isinstance(request, kind):
                    yield (docname, number), request

    def is_documented(self, address: Address) -> bool:
        return address in self.prose or self.catalog.operator(address).description is not None

    def _place_autoops(self) -> None:
        for slot, request in self.requests(AutoopRequest):
            lookup = self.catalog.look_up(request.name)
            if len(lookup.found) != 1:
                failed = Lookup(ambiguous=tuple(lookup.found)) if lookup.found else lookup
                self.unmatched.append((Mention(request.name, request.location), failed))
                continue
            [address] = lookup.found
            is_home = address not in self.homes
            self.autoops[slot] = Rendering(
                dict(lookup.found), request.template, request.location, request.body, is_home
            )
            self._settle(lookup.found, slot[0], request.location)
            if request.body:
                self.prose.setdefault(address, []).append(request.body)

    def _place_python_entries(self) -> None:
        entries: dict[str, list[tuple[str, PythonEntry]]] = {}
        for docname, record in self.records.items():
            for entry in record.python_entries:
                entries.setdefault(entry.name, []).append((docname, entry))
        for source in list(self.catalog.loaded.values()) if entries else ():
            for operator in source.operators.values():
                address = Address(source.name, operator.name)
                for name in _python_names(source.library.namespace, operator):
                    for docname, entry in entries.get(name, ()):
                        if entry.anchor:
                            self.homes.setdefault(
                                address, Home(docname, entry.anchor, is_python=True)
                            )
                        self.listed.setdefault(address, entry.location)
                        self.python_operators.setdefault(name, address)
                        if entry.prose:
                            self.prose.setdefault(address, []).append(entry.prose)

    def _fold_twins_into_autoops(self) -> None:
        for (docname, _), rendering in self.autoops.items():
            [(address, overloads)] = rendering.chosen.items()
            twin = self._chooser.twin(address)
            if twin and twin not in self.homes and overloads is None and rendering.is_home:
                rendering.chosen[twin] = None
                self._settle({twin: None}, docname, rendering.asked_at)

    def _place_summaries(self, summaries: dict[Slot, Chosen]) -> None:
        everywhere: Chosen = {}
        for chosen in summaries.values():
            unite(everywhere, chosen)
        for slot, request in self.requests(SummaryRequest):
            listing = self.listings[slot] = Listing(self._chooser.folded(summaries[slot]))
            for row in listing.rows:
                for address in row:
                    self.listed.setdefault(address, request.location)
                missing = {a: everywhere[a] for a in row if a not in self.homes}
                if request.toctree is not None:
                    listing.pages += self._own_pages(request.toctree, row)
                if not missing or request.summary_only:
                    continue
                rendering = Rendering(missing, request.template, request.location)
                if request.toctree is None:
                    docname = slot[0]
                    listing.inline.append(rendering)
                else:
                    docname = _page_for(request.toctree, next(iter(missing)))
                    while docname in self._written:
                        docname += "-op"
                    self.pages[docname] = rendering
                    listing.pages.append(docname)
                self._settle(missing, docname, request.location)

    def _own_pages(self, folder: str, row: Chosen) -> list[str]:
        """Pages that a person wrote in place of generated ones, which the toctree still needs."""
        homes = ((_page_for(folder, address), self.homes.get(address)) for address in row)
        return [
            page for page, home in homes if home and home.docname == page and page in self._written
        ]

    def _settle(self, chosen: Chosen, docname: str, location: Location) -> None:
        for address, overloads in chosen.items():
            self.homes.setdefault(
                address, Home(docname, names.anchor(*address), overloads=overloads)
            )
            self.listed.setdefault(address, location)


def _python_names(namespace: str, operator: Operator) -> list[str]:
    """The names under which a Python-domain entry is an entry for *operator*."""
    conventional = [f"torch.ops.{namespace}.{operator.name}", f"{namespace}.{operator.name}"]
    return list(dict.fromkeys([*(wrapper.name for wrapper in operator.wrappers), *conventional]))


def _page_for(folder: str, address: Address) -> str:
    return posixpath.join(folder, names.page_name(*address))
