"""The values that templates get: each wraps a view, and gives its texts as rst.

Users' templates depend on these attributes. ``docs/templates.md`` describes them.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.rst.helpers import Helpers
from sphinxext_opdocs.render.rst.inline import phrase
from sphinxext_opdocs.render.rst.part_writer import write_part, write_parts
from sphinxext_opdocs.render.views import entry_layout
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.evidence import reasons_of
from sphinxext_opdocs.render.views.forms import FormView, RowView
from sphinxext_opdocs.render.views.phrases import as_text
from sphinxext_opdocs.render.views.summary_table import SummaryRowView


class Row:
    """An argument or a result, with its cells as rst."""

    def __init__(self, view: RowView, helpers: Helpers) -> None:
        self.argument = view.argument
        self.marks = list(view.marks)
        self.required = view.required
        self.description = helpers.passage(view.description)
        self.name_cell = helpers.cell(view.name_cell)
        self.type_cell = rst.literal(view.argument.type)
        self.explained_type_cell = helpers.cell(view.type_cell)
        self.default_cell = helpers.cell(view.default_cell)


class Form:
    """The ``form`` of ``operator.rst``: overloads that share a table of arguments."""

    #: The names of its sections, in their order.
    sections = tuple(entry_layout.FORM_SECTIONS)

    def __init__(self, view: FormView, helpers: Helpers) -> None:
        self._view = view
        self._helpers = helpers
        self.overload = view.overload
        self.signatures = list(view.signatures)

    def section(self, name: str) -> str:
        """Return the rst of one of ``sections``."""
        return write_parts(entry_layout.FORM_SECTIONS[name](self._view), self._helpers)

    @cached_property
    def rows(self) -> list[Row]:
        return [Row(row, self._helpers) for row in self._view.rows]

    @cached_property
    def facts(self) -> list[str]:
        return [phrase(fact) for fact in self._view.facts]

    @property
    def argument_table(self) -> str:
        return self._helpers.typed_table(self._view.argument_table)

    @property
    def result_table(self) -> str:
        return self._helpers.typed_table(self._view.result_table)

    @property
    def constraint_table(self) -> str:
        return self._helpers.typed_table(self._view.constraint_table)

    @property
    def argument_cells(self) -> list[list[str]]:
        """The rows of ``argument_table``, with the types as declared and without dtypes."""
        return [
            [row.name_cell, row.type_cell, row.default_cell, row.description] for row in self.rows
        ]

    @property
    def result_cells(self) -> list[list[str]]:
        """The rows of ``result_table``, with the types as declared and without dtypes."""
        rows = [Row(row, self._helpers) for row in self._view.result_rows]
        return [[row.name_cell, row.type_cell, row.description] for row in rows]

    @cached_property
    def constraint_cells(self) -> list[list[str]]:
        return [list(map(self._helpers.cell, row)) for row in self._view.constraint_table.rows]

    @property
    def results_in_brief(self) -> str:
        return phrase(self._view.results_in_brief)

    @property
    def results_in_words(self) -> str:
        return phrase(self._view.results_in_words)

    @property
    def description(self) -> str:
        """The description of an earlier version of the operator. Empty for the current one."""
        prose = entry_layout.earlier_prose(self._view)
        return write_part(prose, self._helpers) if prose else ""

    @property
    def dtypes(self) -> list[DtypeRow]:
        return self._view.dtypes


class Entry:
    """The ``entry`` of ``operator.rst``. ``EntryView`` explains the attributes of the same name."""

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
    def sections(self) -> list[str]:
        """The names of its sections, in their order."""
        return entry_layout.section_names(self._view)

    def section(self, name: str) -> str:
        """Return the rst of one of ``sections``."""
        return write_parts(entry_layout.ENTRY_SECTIONS[name](self._view), self._helpers)

    @property
    def after_forms(self) -> str:
        """The rst that ends the section ``overloads``, below the last form."""
        return write_parts(entry_layout.after_forms(self._view), self._helpers)

    @property
    def summary(self) -> str:
        return self._helpers.passage(self._view.summary)

    @cached_property
    def description(self) -> str:
        return "\n\n".join(map(self._helpers.passage, self._view.descriptions))

    @property
    def attribution(self) -> str:
        return phrase(self._view.attribution)

    @property
    def returns_title(self) -> str:
        return phrase(self._view.returns_title)

    @cached_property
    def twin_description(self) -> str:
        prose = entry_layout.twin_prose(self._view)
        return write_part(prose, self._helpers) if prose else ""

    @cached_property
    def returns(self) -> str:
        return self._helpers.passage(self._view.returns)

    @cached_property
    def forms(self) -> list[Form]:
        return [Form(form, self._helpers) for form in self._view.forms]

    @property
    def current_forms(self) -> list[Form]:
        """Those of ``forms`` that are not earlier versions."""
        return [form for form in self.forms if not form.overload.superseded]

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
        return [phrase(sentence) for sentence in self._view.evidence]

    @property
    def reasons(self) -> list[str]:
        """A line of plain text for each error, which starts with the dtypes that raised it."""
        return [as_text(line) for line in reasons_of(self.dtypes)]

    @property
    def dtypes_in_brief(self) -> str:
        return self._view.dtypes_in_brief


@dataclass(frozen=True)
class SummaryRow:
    """One of the ``rows`` of ``summary.rst``."""

    #: What the built-in template makes its table from.
    view: SummaryRowView
    helpers: Helpers

    @cached_property
    def entry(self) -> Entry:
        return Entry(self.view.entry, self.helpers)

    @cached_property
    def references(self) -> list[str]:
        """The rst of each name: a link if the operator has an entry, and else a literal."""
        return [self.helpers.operator_name(name) for name in self.view.names]
