"""Deciding, once every page has been read, where each operator's entry is."""

from __future__ import annotations

import posixpath
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from sphinxext_opdocs.catalog.selection import Address, Catalog, Lookup, is_glob
from sphinxext_opdocs.extension.records import (
    AutoopRequest,
    CoverageRequest,
    MatrixRequest,
    Mention,
    PageRecord,
    PythonEntry,
    Request,
    Selection,
    SummaryRequest,
)
from sphinxext_opdocs.model import Location, Operator, Prose
from sphinxext_opdocs.render import names

#: A directive: its page, and its number on that page.
Slot = tuple[str, int]
#: The chosen overloads of each operator; None for all.
Chosen = dict[Address, frozenset[str] | None]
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
        self.unmatched: list[tuple[Mention, Lookup]] = []
        self.autoops: dict[Slot, Rendering] = {}
        self.listings: dict[Slot, Listing] = {}
        self.pages: dict[str, Rendering] = {}
        #: The operator that each Python-domain entry is for.
        self.python_operators: dict[str, Address] = {}
        self._written = written

        # Lookups come first, because they load the sources that Python entries are matched to.
        summaries = {slot: self.select(r.selection) for slot, r in self.requests(SummaryRequest)}
        self.matrices = {slot: self.select(r.selection) for slot, r in self.requests(MatrixRequest)}
        self.coverages = {slot: self._covered(r) for slot, r in self.requests(CoverageRequest)}
        self._place_autoops()
        self._place_python_entries()
        self._fold_twins_into_autoops()
        self._place_summaries(summaries)

    def requests(self, kind: type[R]) -> Iterator[tuple[Slot, R]]:
        for docname, record in self.records.items():
            for number, request in enumerate(record.requests):
                if isinstance(request, kind):
                    yield (docname, number), request

    def select(self, selection: Selection) -> Chosen:
        """The operators that a directive's lines and filters name, in-place twins included."""
        chosen: Chosen = {}
        excluded: Chosen = {}
        for mention in selection.mentions:
            lookup = self.catalog.look_up(mention.text.removeprefix("!").strip())
            if not lookup.found and not (mention.text[0] == "!" and is_glob(mention.text)):
                self.unmatched.append((mention, lookup))
            _unite(excluded if mention.text[0] == "!" else chosen, lookup.found)
        for address, overloads in list(chosen.items()):
            twin = self._twin(address)
            if twin and overloads is None and address not in excluded:
                chosen.setdefault(twin, None)
        narrowed: Chosen = {}
        for address, overloads in chosen.items():
            operator = self.catalog.operator(address)
            dropped = excluded.get(address, frozenset())
            kept = frozenset(
                overload.name
                for overload in operator.overloads
                if (overloads is None or overload.name in overloads)
                and (dropped is not None and overload.name not in dropped)
            )
            if kept and _passes(operator, selection):
                narrowed[address] = None if len(kept) == len(operator.overloads) else kept
        if chosen and not narrowed and (selection.variant or selection.tags):
            first = selection.mentions[0]
            filters = " and ".join(filter(None, [selection.variant, *selection.tags]))
            self.unmatched.append((Mention(f"{first.text} ({filters})", first.location), Lookup()))
        return narrowed

    def folded(self, chosen: Chosen) -> list[Chosen]:
        """One group for each operator, with its in-place twin."""
        groups: dict[Address, Chosen] = {}
        for address, overloads in chosen.items():
            base = Address(address.source, address.name[:-1])
            leader = base if base in chosen and self._twin(base) == address else address
            groups.setdefault(leader, {leader: chosen[leader]})[address] = overloads
        return list(groups.values())

    def is_documented(self, address: Address) -> bool:
        return address in self.prose or self.catalog.operator(address).description is not None

    def coverage(self, addresses: Iterable[Address]) -> list[Coverage]:
        sources: dict[str, Coverage] = {}
        for address in addresses:
            source = sources.setdefault(address.source, Coverage(address.source))
            if address not in self.listed:
                source.absent.append(address.name)
                continue
            names = source.documented if self.is_documented(address) else source.generated_only
            names.append(address.name)
            if address not in self.homes:
                source.unlinked.append(address.name)
        return list(sources.values())

    def _covered(self, request: CoverageRequest) -> Chosen:
        """Here a source's name stands for all its operators, and no name for all sources."""
        mentions = [
            replace(mention, text=f"{mention.text}::*")
            if mention.text in self.catalog.specs
            else mention
            for mention in request.selection.mentions
        ]
        if all(mention.text.startswith("!") for mention in mentions):
            mentions.insert(0, Mention("*", request.location))
        return self.select(replace(request.selection, mentions=tuple(mentions)))

    def _twin(self, address: Address) -> Address | None:
        twin = Address(address.source, address.name + "_")
        exists = twin.name in self.catalog.source(address.source).operators
        return twin if exists and not address.name.endswith("_") else None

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
                for name in python_names(source.library.namespace, operator):
                    for docname, entry in entries.get(name, ()):
                        if entry.anchor:
                            self.homes.setdefault(address, Home(docname, entry.anchor, True))
                        self.listed.setdefault(address, entry.location)
                        self.python_operators.setdefault(name, address)
                        if entry.prose:
                            self.prose.setdefault(address, []).append(entry.prose)

    def _fold_twins_into_autoops(self) -> None:
        for (docname, _), rendering in self.autoops.items():
            [(address, overloads)] = rendering.chosen.items()
            twin = self._twin(address)
            if twin and twin not in self.homes and overloads is None and rendering.is_home:
                rendering.chosen[twin] = None
                self._settle({twin: None}, docname, rendering.asked_at)

    def _place_summaries(self, summaries: dict[Slot, Chosen]) -> None:
        everywhere: Chosen = {}
        for chosen in summaries.values():
            _unite(everywhere, chosen)
        for slot, request in self.requests(SummaryRequest):
            listing = self.listings[slot] = Listing(self.folded(summaries[slot]))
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
        return [page for page, home in homes if home and home.docname == page in self._written]

    def _settle(self, chosen: Chosen, docname: str, location: Location) -> None:
        for address, overloads in chosen.items():
            self.homes.setdefault(address, Home(docname, names.anchor(*address), False, overloads))
            self.listed.setdefault(address, location)


def python_names(namespace: str, operator: Operator) -> list[str]:
    """The names under which a Python-domain entry is an entry for *operator*."""
    conventional = [f"torch.ops.{namespace}.{operator.name}", f"{namespace}.{operator.name}"]
    return list(dict.fromkeys([*(wrapper.name for wrapper in operator.wrappers), *conventional]))


def _page_for(folder: str, address: Address) -> str:
    return posixpath.join(folder, names.page_name(*address))


def _unite(chosen: Chosen, more: Chosen) -> None:
    for address, overloads in more.items():
        known = chosen.get(address, frozenset())
        chosen[address] = None if known is None or overloads is None else known | overloads


def _passes(operator: Operator, selection: Selection) -> bool:
    # An operator that says nothing of its variants is a plain function.
    variants = {v for overload in operator.overloads for v in overload.variants} or {"function"}
    tags = {tag for overload in operator.overloads for tag in overload.tags}
    return (not selection.variant or selection.variant in variants) and tags >= set(selection.tags)
