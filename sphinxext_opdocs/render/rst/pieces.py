"""Running the template that each kind of content has."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from sphinxext_opdocs.catalog.lookup import Address
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.plan.directive_contents import (
    ChangesContent,
    Content,
    CoverageContent,
    EntryContent,
    MatrixContent,
    Subject,
    SummaryContent,
    TableContent,
)
from sphinxext_opdocs.plan.requests import SupportRequest
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.rst.context import Entry, SummaryRow, phrase
from sphinxext_opdocs.render.rst.environment import ENTRY_TEMPLATE, Templates
from sphinxext_opdocs.render.views import device_support
from sphinxext_opdocs.render.views.dtype_rows import matrix_rows
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.evidence import evidence_in_brief


@dataclass(frozen=True)
class Piece:
    """Rendered rst. With a subject, it is the inside of that subject's entry."""

    text: str
    subject: Subject | None = None
    has_anchor: bool = False
    #: Pages to put in a toctree.
    pages: tuple[str, ...] = ()
    #: The directive that asked for it, when that is on another page.
    asked_at: Location | None = None
    #: Where the description files are whose text it shows.
    folders: tuple[str, ...] = ()


def pieces_of(content: Content, templates: Templates) -> list[Piece]:
    match content:
        case EntryContent():
            return [_entry(content, templates)]
        case TableContent():
            entry = Entry(EntryView(content.subject), templates.helpers)
            return [Piece(templates.render("opdocs/availability.rst", entry=entry))]
        case SummaryContent():
            inline = (_entry(entry, templates) for entry in content.inline)
            return [_summary(content, templates), *inline]
        case MatrixContent(request=SupportRequest() as request):
            return [_support(content, request, templates)]
        case MatrixContent():
            return [_matrix(content, templates)]
        case CoverageContent():
            return [Piece(templates.render("opdocs/coverage.rst", sources=list(content.sources)))]
        case ChangesContent():
            return [_changes(content, templates)]


def titled_entry(view: EntryView, templates: Templates) -> str:
    """An entry that stands outside any Sphinx project."""
    body = templates.render(ENTRY_TEMPLATE, entry=Entry(view, templates.helpers))
    return f"{rst.underlined(rst.escape(view.address))}\n\n{body}"


def _entry(content: EntryContent, templates: Templates) -> Piece:
    entry = Entry(EntryView(content.subject), templates.helpers)
    text = templates.render(content.template, content.asked_at, entry=entry)
    return Piece(
        text,
        content.subject,
        content.has_anchor,
        asked_at=content.asked_at,
        folders=_folders([content.subject]),
    )


def _summary(content: SummaryContent, templates: Templates) -> Piece:
    helpers, unlinked = templates.helpers, set(content.unlinked)

    def reference(address: Address) -> str:
        if address in unlinked:
            return rst.literal(address.name)
        return helpers.reference(str(address), address.name)

    rows = [
        SummaryRow(
            Entry(EntryView(subject), helpers),
            [reference(Address(subject.source, op.name)) for op in subject.operators],
        )
        for subject in content.rows
    ]
    text = templates.render("opdocs/summary.rst", rows=rows)
    return Piece(text, pages=content.pages, folders=_folders(content.rows))


def _folders(subjects: Iterable[Subject]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(subject.folder for subject in subjects if subject.folder))


def _matrix(content: MatrixContent, templates: Templates) -> Piece:
    rows, targets = [], []
    for item in content.items:
        for row in matrix_rows(item.operator, content.request.devices, content.request.dtypes):
            rows.append(row)
            targets.append(item.target)
    evidence = list(map(phrase, evidence_in_brief(rows)))
    return Piece(
        templates.render("opdocs/matrix.rst", rows=rows, targets=targets, evidence=evidence)
    )


def _support(content: MatrixContent, request: SupportRequest, templates: Templates) -> Piece:
    operators = [item.operator for item in content.items]
    devices = list(request.devices) or device_support.devices_of(operators)
    rows = (row for operator in operators for row in matrix_rows(operator, devices))
    text = templates.render(
        "opdocs/support.rst",
        shares=[
            device_support.share_of(operators, device, request.query.tags) for device in devices
        ],
        devices=devices,
        names=[operator.name for operator in operators],
        cells=[
            [device_support.cell_of(op, d, request.columns) for d in devices] for op in operators
        ],
        targets=[item.target for item in content.items],
        evidence=list(map(phrase, evidence_in_brief(list(rows)))),
    )
    return Piece(text)


def _changes(content: ChangesContent, templates: Templates) -> Piece:
    linked = dict.fromkeys(content.linked)
    text = templates.render(
        "opdocs/changes.rst",
        changes=content.changes,
        old=content.old,
        new=content.new,
        linked=linked,
    )
    return Piece(text)
