"""An entry, part by part."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sphinxext_opdocs.model import Link
from sphinxext_opdocs.prose.rst import standalone
from sphinxext_opdocs.render.plain.passages import restyled
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.evidence import refusals
from sphinxext_opdocs.render.views.forms import (
    ARGUMENT_TITLES,
    CONSTRAINT_TITLES,
    RESULT_TITLES,
    FormView,
    RowView,
)
from sphinxext_opdocs.render.views.phrases import Passage, Phrase, code_list, joined
from sphinxext_opdocs.render.views.tables import Cells, without_empty_columns


def entry_text(view: EntryView, style: Style, *, for_author: bool = False) -> str:
    advice = dict.fromkeys(row.availability.advice for row in view.dtypes if for_author)
    parts = _Layout(style, view.prose.text if view.prose else "").entry(view)
    return style.blocks([*parts, *(style.paragraph(style.text(line)) for line in advice)]) + "\n"


class _Layout:
    def __init__(self, style: Style, description: str) -> None:
        self._style = style
        #: It may define the links and substitutions that the arguments' texts use.
        self._description = description

    def entry(self, view: EntryView) -> Iterator[str]:
        style = self._style
        yield style.heading(view.address)
        yield style.blocks(map(self._passage, view.descriptions)) or "No description yet."
        yield self._paragraph(view.attribution)
        yield self._paragraph((", ".join(view.badges),))
        if view.calls:
            yield self._paragraph(("Python: ", *code_list(view.calls)))
        yield style.paragraph(" · ".join(map(self._link, view.links)))
        for form in view.forms:
            if not form.overload.superseded:
                yield from self._form(form)
        yield self._paragraph(view.notation)
        if view.returns:
            yield style.stress(style.phrase((*view.returns_title, ":")), strong=True)
            yield self._passage(view.returns)
        rows = [[style.code(name), self._cell(text)] for name, text in view.other_arguments]
        yield self._table(["Also described", "Description"], rows)
        yield style.dtypes(view.dtypes) if view.dtypes else "Dtypes: unknown."
        yield from map(self._paragraph, view.evidence)
        yield style.items(map(self._paragraph, refusals(view.dtypes)))
        if view.example:
            yield style.stress("A call that runs:", strong=True)
            yield style.code_block(view.example, "python")
        for example in view.operator.examples:
            yield style.stress(style.text(f"Example: {example.title}"), strong=True)
            yield style.code_block(example.code, "python")

    def _form(self, form: FormView) -> Iterator[str]:
        style = self._style
        yield from (style.code(signature.text) for signature in form.signatures)
        arguments = [self._cells(row, style.phrase((row.default,))) for row in form.rows]
        yield self._table(ARGUMENT_TITLES, arguments)
        if results := [self._cells(row) for row in form.result_rows]:
            yield self._table(RESULT_TITLES, results)
        elif form.overload.returns:
            yield self._paragraph(("Returns: ", *form.results_in_words))
        constraints = [
            [style.code(c.name), style.text(", ".join(c.types)), self._cell(Passage(c.description))]
            for c in form.overload.constraints
        ]
        yield self._table(CONSTRAINT_TITLES, constraints)
        yield self._paragraph(joined(form.facts, " "))

    def _cells(self, row: RowView, *middle: str) -> list[str]:
        style = self._style
        name = f"{style.code(row.argument.name)} {style.text(', '.join(row.marks))}".strip()
        words = row.type_in_words and style.text(f" ({row.type_in_words})")
        return [
            name,
            style.code(row.argument.type) + words,
            *middle,
            self._cell(row.description),
        ]

    def _passage(self, text: Passage) -> str:
        return restyled(_rst_of(text), self._style, self._description)

    def _cell(self, text: Passage) -> str:
        return restyled(_rst_of(text), self._style.in_cell, self._description)

    def _link(self, link: Link) -> str:
        title = self._style.text(link.title)
        if "/" in link.target:
            return self._style.link(title, link.target)
        return f"{title}: {self._style.code(link.target)}"

    def _paragraph(self, phrase: Phrase) -> str:
        return self._style.paragraph(self._style.phrase(phrase))

    def _table(self, header: Cells, rows: Sequence[Cells]) -> str:
        return self._style.table(without_empty_columns(header, rows)) if rows else ""


def _rst_of(text: Passage) -> str:
    return standalone(text.rst) if text.is_excerpt else text.rst
