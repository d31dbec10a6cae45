"""What each directive shows, as records. A page is read again when its records change."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from sphinxext_opdocs.catalog.lookup import Address, Chosen, Source
from sphinxext_opdocs.checks.comparing import Changes, compare
from sphinxext_opdocs.model import Location, Operator, Prose
from sphinxext_opdocs.plan.coverage import Coverage, coverage_of
from sphinxext_opdocs.plan.listed_rows import only_listed, other_operators
from sphinxext_opdocs.plan.model_report import ModelReport
from sphinxext_opdocs.plan.placement import Listing, Placement, Rendering
from sphinxext_opdocs.plan.requests import (
    ChangesRequest,
    MatrixRequest,
    Query,
    Slot,
    SupportRequest,
)
from sphinxext_opdocs.prose.prose_detection import is_prose
from sphinxext_opdocs.support.errors import OpdocsError, choose_from


@dataclass(frozen=True)
class Subject:
    """All that one entry depends on."""

    source: str
    #: The operator, then its in-place twin if that is folded in.
    operators: tuple[Operator, ...]
    version: str = ""
    detail: Literal["full", "summary"] = "full"
    #: Prose written on a page, which comes before the operator's own.
    body: Prose | None = None
    #: Where the source's description files are.
    folder: str = ""

    def proses(self) -> Iterator[Prose]:
        """Every text about the entry. One that was written on the page comes first, and wins."""
        if self.body:
            yield self.body
        for operator in self.operators:
            yield from operator.proses

    def is_abridged(self, prose: Prose) -> bool:
        """Whether the entry shows only the first paragraph of *prose*."""
        return self.detail == "summary" and not prose.written_for_docs


@dataclass(frozen=True)
class EntryContent:
    """An entry on a generated page, under a summary, or for an ``autoop``."""

    subject: Subject
    template: str
    has_anchor: bool
    asked_at: Location


@dataclass(frozen=True)
class TableContent:
    """The dtype table at the end of a Python-domain entry."""

    subject: Subject


@dataclass(frozen=True)
class SummaryContent:
    """An ``opsummary``: its table, the entries below it, and the pages of its toctree."""

    rows: tuple[Subject, ...]
    #: The operators that have no entry to link to.
    unlinked: tuple[Address, ...]
    inline: tuple[EntryContent, ...]
    pages: tuple[str, ...]


@dataclass(frozen=True)
class MatrixItem:
    operator: Operator
    #: The page and anchor of its entry.
    target: tuple[str, str] | None
    source: str


@dataclass(frozen=True)
class MatrixContent:
    """An ``opmatrix`` or an ``opsupport``."""

    items: tuple[MatrixItem, ...]
    request: MatrixRequest
    #: What the devices' files list besides the items, for an ``opsupport`` of whole sources.
    others: tuple[Operator, ...] = ()


@dataclass(frozen=True)
class CoverageContent:
    """An ``opcoverage``."""

    sources: tuple[Coverage, ...]


@dataclass(frozen=True)
class ChangesContent:
    """An ``opchanges``. ``old`` and ``new`` are the names of its sources."""

    old: str
    new: str
    changes: Changes
    #: The new source's operators that have an entry.
    linked: tuple[str, ...]


Content = (
    EntryContent
    | TableContent
    | SummaryContent
    | MatrixContent
    | CoverageContent
    | ChangesContent
    | ModelReport
)


def shown_operators(placement: Placement) -> Iterator[Address]:
    """The operators whose dtypes some page needs."""
    for listing in placement.listings.values():
        for row in listing.rows:
            yield from row
    for _, chosen in placement.matrices.values():
        yield from chosen
    yield from placement.tables.values()
    for rendering in placement.autoops.values():
        yield from rendering.chosen
    for request in placement.comparisons.values():
        for source in request.old, request.new:
            yield from placement.catalog.sources[source].addresses


def contents_of(
    placement: Placement, operators: Mapping[Address, Operator], *, is_complete: bool = True
) -> dict[Slot, Content]:
    """The content of every directive, and of every generated page.

    *operators* are those of ``shown_operators``, with their dtypes. *is_complete* is false when the
    gate runs alone, and so nothing was measured.
    """
    return dict(_Contents(placement, operators, is_complete).by_slot())


@dataclass(frozen=True)
class _Contents:
    placement: Placement
    operators: Mapping[Address, Operator]
    is_complete: bool

    def by_slot(self) -> Iterator[tuple[Slot, Content]]:
        placement = self.placement
        for docname, rendering in placement.pages.items():
            yield Slot(docname, 0), self._entry(rendering)
        for slot, rendering in placement.autoops.items():
            yield slot, self._entry(rendering)
        for slot, listing in placement.listings.items():
            yield slot, self._summary(listing)
        for slot, address in placement.tables.items():
            yield slot, TableContent(self._subject({address: None}))
        for slot, (asked, chosen) in placement.matrices.items():
            if chosen:
                yield slot, self._matrix(chosen, asked)
        for slot, chosen in placement.coverages.items():
            yield slot, CoverageContent(tuple(coverage_of(chosen, placement)))
        for slot, request in placement.comparisons.items():
            yield slot, self._changes(request)

    def _subject(self, chosen: Chosen, body: Prose | None = None) -> Subject:
        operators = (self.operators[address].narrowed(names) for address, names in chosen.items())
        source = self.placement.catalog.sources[next(iter(chosen)).source]
        folder = str(source.descriptions_folder or "")
        return Subject(source.name, tuple(operators), source.version, source.detail, body, folder)

    def _entry(self, rendering: Rendering) -> EntryContent:
        subject = self._subject(rendering.chosen, rendering.body)
        return EntryContent(subject, rendering.template, rendering.has_anchor, rendering.asked_at)

    def _summary(self, listing: Listing) -> SummaryContent:
        addresses = (address for row in listing.rows for address in row)
        return SummaryContent(
            rows=tuple(map(self._row, listing.rows)),
            unlinked=tuple(a for a in addresses if a not in self.placement.entry_places),
            inline=tuple(map(self._entry, listing.inline)),
            pages=listing.pages,
        )

    def _row(self, chosen: Chosen) -> Subject:
        """A row of a summary. Where a page describes the operator, the row quotes that page."""
        address = next(iter(chosen))
        on_pages = self.placement.prose.get(address, ())
        bodies = (prose for prose in on_pages if prose.summary and is_prose(prose, address.name))
        return self._subject(chosen, next(bodies, None))

    def _matrix(self, chosen: Chosen, request: MatrixRequest) -> MatrixContent:
        items = []
        for address, names in chosen.items():
            place = self.placement.entry_places.get(address)
            target = (place.docname, place.anchor) if place else None
            items.append(
                MatrixItem(self.operators[address].narrowed(names), target, address.source)
            )
        # Without measuring, a device may have no row yet and still be spelled right.
        if self.is_complete:
            _refuse_unknown_devices(request, items)
        if isinstance(request, SupportRequest):
            return self._support(items, request)
        return MatrixContent(tuple(items), request)

    def _support(self, items: list[MatrixItem], request: SupportRequest) -> MatrixContent:
        sources = (self.placement.catalog.sources[name] for name in {i.source: 0 for i in items})
        whole = [source for source in sources if _asks_for_all(request.query, source)]
        others = other_operators(whole, request.devices)
        if not request.only_listed:
            return MatrixContent(tuple(items), request, tuple(others))
        listed = [
            replace(item, operator=operator)
            for item in items
            if (operator := only_listed(item.operator, request.devices))
        ]
        listed += [MatrixItem(operator, None, whole[0].name) for operator in others]
        if not listed and self.is_complete:
            message = (
                "no device lists any of these operators. Drop ':only-listed:', or name others."
            )
            raise OpdocsError(message, request.location)
        return MatrixContent(tuple(listed or items), request)

    def _changes(self, request: ChangesRequest) -> ChangesContent:
        def operators_of(source: str) -> list[Operator]:
            return [self.operators[a] for a in self.placement.catalog.sources[source].addresses]

        changes = compare(operators_of(request.old), operators_of(request.new))
        linked = (
            address.name for address in self.placement.entry_places if address.source == request.new
        )
        return ChangesContent(request.old, request.new, changes, tuple(linked))


def _asks_for_all(query: Query, source: Source) -> bool:
    everything = ("*", f"{source.name}::*", f"{source.namespace}::*")
    is_filtered = query.tags or query.variant
    return not is_filtered and any(mention.text in everything for mention in query.mentions)


def _refuse_unknown_devices(request: MatrixRequest, items: list[MatrixItem]) -> None:
    known: set[str] = set()
    for item in items:
        for overload in item.operator.overloads:
            known.update(row.device for row in overload.availability)
    if unknown := set(request.devices) - known:
        device = min(unknown)
        message = f"no listed operator has a row for the device {device!r}."
        raise OpdocsError(f"{message} {choose_from(device, known)}", request.location)
