"""Views as the values that templates get. Their attributes are public."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.rst.helpers import Helpers
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.evidence import refusals
from sphinxext_opdocs.render.views.forms import (
    ARGUMENT_TITLES,
    CONSTRAINT_TITLES,
    RESULT_TITLES,
    FormView,
    RowView,
)
from sphinxext_opdocs.render.views.phrases import Code, Passage, Phrase


def phrase(spans: Phrase) -> str:
    line = "".join(
        rst.literal(span.text) if isinstance(span, Code) else rst.escape_inline(rst.printable(span))
        for span in spans
    )
    return rst.as_paragraph(line.strip()) if spans and isinstance(spans[0], str) else line


def _passage(text: Passage, helpers: Helpers) -> str:
    if text.markdown:
        return helpers.markdown(text.markdown, text.file, text.rst)
    return helpers.excerpt(text.rst) if text.is_excerpt else text.rst


class Row:
    def __init__(self, view: RowView, helpers: Helpers) -> None:
        self.argument = view.argument
        self.marks = list(view.marks)
        self.required = view.required
        self.description = _passage(view.description, helpers)
        self.type_cell = rst.literal(view.argument.type)
        self.explained_type_cell = self.type_cell
        if words := view.type_in_words:
            self.explained_type_cell += f" {rst.emphasis(words)}"
        self.name_cell = rst.literal(view.argument.name)
        if view.marks:
            self.name_cell += f" {rst.emphasis(', '.join(view.marks))}"
        default = view.default
        self.default_cell = (
            rst.literal(default.text) if isinstance(default, Code) else f"*{default}*"
        )


class Form:
    def __init__(self, view: FormView, helpers: Helpers) -> None:
        self._view = view
        self._helpers = helpers
        self.overload = view.overload
        self.signatures = list(view.signatures)
        self.rows = [Row(row, helpers) for row in view.rows]
        self._result_rows = [Row(row, helpers) for row in view.result_rows]
        self.constraint_cells = [
            [rst.literal(c.name), rst.escape(", ".join(c.types)), c.description]
            for c in view.overload.constraints
        ]
        self.facts = list(map(phrase, view.facts))

    @property
    def argument_table(self) -> str:
        cells = [
            [row.name_cell, row.explained_type_cell, row.default_cell, row.description]
            for row in self.rows
        ]
        return self._helpers.table(ARGUMENT_TITLES, cells, "arguments")

    @property
    def result_table(self) -> str:
        cells = [[r.name_cell, r.explained_type_cell, r.description] for r in self._result_rows]
        return self._helpers.table(RESULT_TITLES, cells, "results")

    @property
    def constraint_table(self) -> str:
        return self._helpers.table(CONSTRAINT_TITLES, self.constraint_cells, "constraints")

    @property
    def argument_cells(self) -> list[list[str]]:
        return [[r.name_cell, r.type_cell, r.default_cell, r.description] for r in self.rows]

    @property
    def result_cells(self) -> list[list[str]]:
        return [[row.name_cell, row.type_cell, row.description] for row in self._result_rows]

    @property
    def results_in_brief(self) -> str:
        return phrase(self._view.results_in_brief)

    @property
    def results_in_words(self) -> str:
        return phrase(self._view.results_in_words)

    @property
    def description(self) -> str:
        """That of a version which is not the current one."""
        return self._helpers.apart(self.overload.prose.text) if self.overload.prose else ""

    @property
    def dtypes(self) -> list[DtypeRow]:
        return [DtypeRow(row.device, (), row) for row in self.overload.availability]


class Entry:
    def __init__(self, view: EntryView, helpers: Helpers) -> None:
        self._view = view
        self._helpers = helpers
        self.source = view.subject.source
        self.version = view.subject.version
        self.operators = view.subject.operators
        self.operator = view.operator
        self.name = view.operator.name
        self.names = [operator.name for operator in self.operators]
        self.address = view.address
        self.documented = view.is_documented
        self.calls = view.calls
        self.links = view.links
        self.examples = view.operator.examples

    @property
    def summary(self) -> str:
        return _passage(self._view.summary, self._helpers)

    @cached_property
    def description(self) -> str:
        return "\n\n".join(_passage(text, self._helpers) for text in self._view.descriptions)

    @property
    def attribution(self) -> str:
        return phrase(self._view.attribution)

    @property
    def returns_title(self) -> str:
        return phrase(self._view.returns_title)

    @cached_property
    def twin_description(self) -> str:
        text = self._view.twin_description
        if text is None:
            return ""
        label = f"{rst.literal(self.names[-1])}:"
        if text.markdown:
            return self._helpers.apart(f"{label}\n\n{_passage(text, self._helpers)}")
        return self._helpers.apart(_passage(text.led_by(label), self._helpers))

    @cached_property
    def returns(self) -> str:
        return _passage(self._view.returns, self._helpers)

    @cached_property
    def forms(self) -> list[Form]:
        return [Form(form, self._helpers) for form in self._view.forms]

    @property
    def notation(self) -> str:
        return phrase(self._view.notation)

    @property
    def example(self) -> str:
        return self._view.example

    @property
    def has_dtypes(self) -> bool:
        return self._view.has_dtypes

    @property
    def other_arguments(self) -> list[tuple[str, str]]:
        return [(rst.literal(name), text.rst) for name, text in self._view.other_arguments]

    @property
    def badges(self) -> list[str]:
        return self._view.badges

    @property
    def dtypes(self) -> list[DtypeRow]:
        return self._view.dtypes

    @property
    def evidence(self) -> list[str]:
        return list(map(phrase, self._view.evidence))

    @property
    def reasons(self) -> list[str]:
        """Plain text: each error, after the dtypes that met it."""
        return ["".join(getattr(s, "text", s) for s in line) for line in refusals(self.dtypes)]

    @property
    def dtypes_in_brief(self) -> str:
        return self._view.dtypes_in_brief


@dataclass(frozen=True)
class SummaryRow:
    entry: Entry
    #: rst for each name: a link, where the operator has an entry.
    references: list[str]
