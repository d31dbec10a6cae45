"""What each directive shows: first as records that can be compared, then as rst."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

from sphinxext_opdocs.catalog.measuring import Progress
from sphinxext_opdocs.catalog.selection import Address
from sphinxext_opdocs.checks.changes import compare
from sphinxext_opdocs.errors import OpdocsError, choose_from
from sphinxext_opdocs.extension.choosing import Chosen
from sphinxext_opdocs.extension.coverage import coverage_of
from sphinxext_opdocs.extension.placement import Placement, Rendering, Slot
from sphinxext_opdocs.extension.records import ChangesRequest, TablesRequest
from sphinxext_opdocs.model import Location, Operator, Prose
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.dtype_table import evidence_lines
from sphinxext_opdocs.render.entries import Entry, Subject
from sphinxext_opdocs.render.matrix import matrix_rows
from sphinxext_opdocs.render.templates import Templates


@dataclass(frozen=True)
class Piece:
    """Rendered rst. With a subject, it is the inside of that subject's entry."""

    text: str
    subject: Subject | None = None
    is_home: bool = False
    #: Pages to put in a toctree.
    pages: tuple[str, ...] = ()


class Content(Protocol):
    """A record of all that the rendered text depends on."""

    def render(self, templates: Templates) -> Iterator[Piece]: ...


@dataclass(frozen=True)
class EntryContent:
    subject: Subject
    template: str
    is_home: bool
    asked_at: Location | None

    def render(self, templates: Templates) -> Iterator[Piece]:
        entry = Entry(self.subject, templates.markup.excerpt)
        text = templates.render(self.template, self.asked_at, entry=entry)
        yield Piece(text, self.subject, self.is_home)


@dataclass(frozen=True)
class SummaryRow:
    entry: Entry
    #: rst for each name: a link, where the operator has an entry.
    references: list[str]


@dataclass(frozen=True)
class SummaryContent:
    rows: tuple[Subject, ...]
    unlinked: tuple[Address, ...]
    inline: tuple[EntryContent, ...]
    pages: tuple[str, ...]

    def render(self, templates: Templates) -> Iterator[Piece]:
        markup = templates.markup
        unlinked = set(self.unlinked)

        def reference(address: Address) -> str:
            if address in unlinked:
                return rst.literal(address.name)
            return markup.reference(str(address), address.name)

        rows = [
            SummaryRow(
                Entry(subject, markup.excerpt),
                [reference(Address(subject.source, op.name)) for op in subject.operators],
            )
            for subject in self.rows
        ]
        yield Piece(templates.render("opdocs/summary.rst", rows=rows), pages=self.pages)
        for content in self.inline:
            yield from content.render(templates)


@dataclass(frozen=True)
class MatrixContent:
    #: Each operator, with the page and anchor of its entry.
    operators: tuple[tuple[Operator, tuple[str, str] | None], ...]

    def render(self, templates: Templates) -> Iterator[Piece]:
        pairs = [
            (row, target) for operator, target in self.operators for row in matrix_rows(operator)
        ]
        rows, targets = [row for row, _ in pairs], [target for _, target in pairs]
        evidence = evidence_lines(rows, calls=False)
        yield Piece(
            templates.render("opdocs/matrix.rst", rows=rows, targets=targets, evidence=evidence)
        )


@dataclass(frozen=True)
class ReportContent:
    template: str
    context: dict[str, Any]

    def render(self, templates: Templates) -> Iterator[Piece]:
        yield Piece(templates.render(self.template, **self.context))


class Contents:
    """The content of every directive, and of every generated page, by slot."""

    def __init__(self, placement: Placement, progress: Progress | None) -> None:
        self._placement = placement
        self._catalog = placement.catalog
        self._operators: dict[Address, Operator] = {}
        self.by_slot: dict[Slot, Content] = {}

        renderings = [*placement.autoops.values(), *placement.pages.values()]
        groups = [row for listing in placement.listings.values() for row in listing.rows]
        tables: dict[Slot, Chosen] = {
            slot: {placement.python_operators[request.name]: None}
            for slot, request in placement.requests(TablesRequest)
            if request.name in placement.python_operators
        }
        groups += [*placement.matrices.values(), *tables.values()]
        self._complete([*groups, *(rendering.chosen for rendering in renderings)], progress)

        for slot, chosen in tables.items():
            self.by_slot[slot] = EntryContent(
                self._subject(chosen), "opdocs/availability.rst", False, None
            )
        for slot, chosen in placement.coverages.items():
            context = {"sources": coverage_of(chosen, placement)}
            self.by_slot[slot] = ReportContent("opdocs/coverage.rst", context)
        for slot, request in placement.requests(ChangesRequest):
            self.by_slot[slot] = self._changes(request, progress)
        for slot, chosen in placement.matrices.items():
            if chosen:
                self.by_slot[slot] = self._matrix(chosen)
        for slot, rendering in placement.autoops.items():
            self.by_slot[slot] = self._entry(rendering)
        for docname, rendering in placement.pages.items():
            self.by_slot[docname, 0] = self._entry(rendering)
        for slot, listing in placement.listings.items():
            self.by_slot[slot] = SummaryContent(
                rows=tuple(map(self._summarised, listing.rows)),
                unlinked=tuple(a for row in listing.rows for a in row if a not in placement.homes),
                inline=tuple(map(self._entry, listing.inline)),
                pages=tuple(listing.pages),
            )

    def _complete(self, groups: Iterable[Chosen], progress: Progress | None) -> None:
        """Measure all that is shown in one go for each source, to keep the workers busy."""
        wanted: dict[str, list[str]] = {}
        for group in groups:
            for address in group:
                wanted.setdefault(address.source, []).append(address.name)
        for source, names in wanted.items():
            completed = self._catalog.source(source).completed(names, progress)
            self._operators.update({Address(source, name): op for name, op in completed.items()})

    def _subject(self, chosen: Chosen) -> Subject:
        operators = (self._operators[address].narrowed(names) for address, names in chosen.items())
        source = self._catalog.source(next(iter(chosen)).source)
        return Subject(source.name, tuple(operators), source.version, source.detail)

    def _entry(self, rendering: Rendering) -> EntryContent:
        subject = replace(self._subject(rendering.chosen), body=rendering.body)
        return EntryContent(subject, rendering.template, rendering.is_home, rendering.asked_at)

    def _summarised(self, chosen: Chosen) -> Subject:
        """A row says what the entry that it links to says."""
        written = self._placement.prose.get(next(iter(chosen)), ())
        return replace(
            self._subject(chosen),
            body=next((Prose("", p.summary) for p in written if p.summary), None),
        )

    def _matrix(self, chosen: Chosen) -> MatrixContent:
        operators = []
        for address, names in chosen.items():
            home = self._placement.homes.get(address)
            target = (home.docname, home.anchor) if home else None
            operators.append((self._operators[address].narrowed(names), target))
        return MatrixContent(tuple(operators))

    def _changes(self, request: ChangesRequest, progress: Progress | None) -> ReportContent:
        sides = []
        for name in request.old, request.new:
            if name not in self._catalog.specs:
                remedy = choose_from(name, self._catalog.specs)
                raise OpdocsError(
                    f"opchanges: there is no source {name!r}. {remedy}", request.location
                )
            source = self._catalog.source(name)
            sides.append(source.completed(source.operators, progress).values())
        linked = dict.fromkeys(a.name for a in self._placement.homes if a.source == request.new)
        context = {
            "changes": compare(*sides),
            "old": request.old,
            "new": request.new,
            "linked": linked,
        }
        return ReportContent("opdocs/changes.rst", context)
