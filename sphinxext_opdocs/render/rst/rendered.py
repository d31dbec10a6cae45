"""From the contents of a directive to rst: each kind of content has its own template."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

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
from sphinxext_opdocs.plan.model_report import ModelReport
from sphinxext_opdocs.plan.requests import SupportRequest
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.rst import model_table
from sphinxext_opdocs.render.rst.context import Entry, SummaryRow
from sphinxext_opdocs.render.rst.environment import ENTRY_TEMPLATE, Templates
from sphinxext_opdocs.render.rst.inline import phrase
from sphinxext_opdocs.render.views import device_support
from sphinxext_opdocs.render.views.dtype_rows import matrix_rows, spellings_of
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.evidence import evidence_in_brief
from sphinxext_opdocs.render.views.matrix_reasons import reason_lines
from sphinxext_opdocs.render.views.summary_table import summary_row


@dataclass(frozen=True)
class RenderedRst:
    """The output of one template, with what the extension has to know to make nodes of it."""

    text: str
    #: If the text is the inside of an entry, what that entry is about.
    subject: Subject | None = None
    #: Whether this entry is the one that links to the operator lead to.
    has_anchor: bool = False
    #: The generated pages that a summary puts in a toctree.
    pages: tuple[str, ...] = ()
    #: The directive that asked for an entry. For a generated page, it is on another page.
    asked_at: Location | None = None
    #: The folders of the description files that it shows. Their relative paths start there.
    folders: tuple[str, ...] = ()


def render_content(content: Content, templates: Templates) -> list[RenderedRst]:
    """Render what one directive shows. A summary may be followed by its operators' entries."""
    match content:
        case EntryContent():
            return [_entry(content, templates)]
        case TableContent():
            entry = Entry(EntryView(content.subject), templates.helpers)
            return [RenderedRst(templates.render("opdocs/availability.rst", entry=entry))]
        case SummaryContent():
            inline = (_entry(entry, templates) for entry in content.inline)
            return [_summary(content, templates), *inline]
        case MatrixContent(request=SupportRequest() as request):
            return [_support(content, request, templates)]
        case MatrixContent():
            return [_matrix(content, templates)]
        case ModelReport():
            return [
                RenderedRst(templates.render("opdocs/model.rst", **model_table.variables(content)))
            ]
        case CoverageContent():
            return [
                RenderedRst(templates.render("opdocs/coverage.rst", sources=list(content.sources)))
            ]
        case ChangesContent():
            return [_changes(content, templates)]


def titled_entry(view: EntryView, templates: Templates) -> str:
    """Render an entry with a title of its own, for use outside any Sphinx project."""
    body = templates.render(ENTRY_TEMPLATE, entry=Entry(view, templates.helpers))
    return f"{rst.underlined(rst.escape(view.address))}\n\n{body}"


def _entry(content: EntryContent, templates: Templates) -> RenderedRst:
    entry = Entry(EntryView(content.subject), templates.helpers)
    text = templates.render(content.template, content.asked_at, entry=entry)
    return RenderedRst(
        text,
        content.subject,
        content.has_anchor,
        asked_at=content.asked_at,
        folders=_folders([content.subject]),
    )


def _summary(content: SummaryContent, templates: Templates) -> RenderedRst:
    unlinked = set(content.unlinked)
    views = [summary_row(EntryView(subject), unlinked) for subject in content.rows]
    rows = [SummaryRow(view, templates.helpers) for view in views]
    text = templates.render("opdocs/summary.rst", rows=rows)
    return RenderedRst(text, pages=content.pages, folders=_folders(content.rows))


def _folders(subjects: Iterable[Subject]) -> tuple[str, ...]:
    """Return the distinct folders that have the description files of *subjects*."""
    return tuple(dict.fromkeys(subject.folder for subject in subjects if subject.folder))


def _matrix(content: MatrixContent, templates: Templates) -> RenderedRst:
    rows, targets = [], []
    request = content.request
    for item in content.items:
        spellings = spellings_of(item.operator, item.source)
        for row in matrix_rows(item.operator, request.devices, request.dtypes, spellings):
            rows.append(row)
            targets.append(item.target)
    text = templates.render(
        "opdocs/matrix.rst",
        rows=rows,
        targets=targets,
        reason_lines=reason_lines(rows),
        evidence=list(map(phrase, evidence_in_brief(rows))),
    )
    return RenderedRst(text)


def _support(content: MatrixContent, request: SupportRequest, templates: Templates) -> RenderedRst:
    operators = [item.operator for item in content.items]
    devices = list(request.devices) or device_support.devices_of(operators)
    words = ("listed", *request.query.tags) if request.only_listed else request.query.tags
    shares = [device_support.share_of(operators, device, words) for device in devices]
    if request.only_listed:  # a full bar would only say that what is listed is listed
        shares = [share for share in shares if share.counts["native"] < share.total]
    cells = []
    dtype_rows = []
    spellings: dict[str, list[str]] = {}
    for item in content.items:  # two sources may have an operator of the same name
        spellings.setdefault(item.operator.name, []).extend(
            spellings_of(item.operator, item.source)
        )
    for operator in operators:
        cells.append([device_support.cell_of(operator, name, request.columns) for name in devices])
        dtype_rows += matrix_rows(operator, devices)
    text = templates.render(
        "opdocs/support.rst",
        shares=shares,
        devices=devices,
        names=[operator.name for operator in operators],
        cells=cells,
        targets=[item.target for item in content.items],
        spellings=spellings,
        also_listed=device_support.also_listed(content.others),
        evidence=list(map(phrase, evidence_in_brief(dtype_rows))),
    )
    return RenderedRst(text)


def _changes(content: ChangesContent, templates: Templates) -> RenderedRst:
    linked = dict.fromkeys(content.linked)  # it keeps the order, and is fast to search
    text = templates.render(
        "opdocs/changes.rst",
        changes=content.changes,
        old=content.old,
        new=content.new,
        linked=linked,
    )
    return RenderedRst(text)
