"""The functions that templates call: tables, badges, signatures, references."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.rst.inline import code_cell, phrase
from sphinxext_opdocs.render.views.device_support import SupportCells, support_lists
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_lists
from sphinxext_opdocs.render.views.forms import Signature
from sphinxext_opdocs.render.views.phrases import Passage, Phrase
from sphinxext_opdocs.render.views.summary_table import SummaryRowView, summary_table
from sphinxext_opdocs.render.views.tables import (
    Cell,
    Cells,
    CodeCell,
    OperatorName,
    OperatorsCell,
    RemarkCell,
    Table,
    TextCell,
    without_empty_columns,
)

#: For each row of a matrix, the page and the anchor of its entry, or None if it has no entry.
Targets = Sequence[tuple[str, str] | None]
#: By an operator's name, the dotted names that the name filter takes for it.
Spellings = Mapping[str, Sequence[str]]


class Helpers:
    """The helpers that write standard rst, as ``opdocs show --format rst`` prints it.

    Templates get every public method as a function, and ``docs/templates.md`` lists those that
    users may rely on. A Sphinx build uses the subclass ``CompactHelpers``, which writes our own
    directives. What standard rst cannot show, such as a bar or a graph, is empty here.
    """

    def table(self, header: Cells, rows: Sequence[Cells], kind: str = "") -> str:
        """Write a table of rst cells, without its empty columns. *kind* becomes a CSS class."""
        if not rows:
            return ""
        head, *body = without_empty_columns(header, rows)
        return rst.list_table(head, body)

    def typed_table(self, table: Table) -> str:
        """Write one of the built-in tables, whose cells are records and not rst."""
        rows = [list(map(self.cell, row)) for row in table.rows]
        return self.table(table.header, rows, table.kind)

    def summary_table(self, rows: Sequence[SummaryRowView]) -> str:
        """Write the table of an ``opsummary``."""
        return self.typed_table(summary_table(rows))

    def cell(self, cell: Cell) -> str:
        """Write one cell of a built-in table."""
        match cell:
            case CodeCell():
                return code_cell(cell)
            case RemarkCell():
                return rst.emphasis(cell.remark)
            case TextCell():
                return rst.escape(cell.text)
            case OperatorsCell():
                return " / ".join(map(self.operator_name, cell.operators))
            case Passage():
                return self.passage(cell)

    def operator_name(self, operator: OperatorName) -> str:
        """Write an operator's name, as a link if it has an entry."""
        if operator.has_entry:
            return self.reference(operator.address, operator.name)
        return rst.literal(operator.name)

    def passage(self, text: Passage) -> str:
        """Write an author's text, which may be Markdown or an excerpt."""
        if text.markdown:
            return self.markdown(text.markdown, text.file, text.rst)
        if text.is_extract:
            return self.extract(text.rst)
        return self.excerpt(text.rst) if text.is_excerpt else text.rst

    def dtype_table(self, rows: Sequence[DtypeRow]) -> str:
        """Write the dtype table of one entry."""
        return self._text_table(dtype_lists(rows))

    def dtype_matrix(self, rows: Sequence[DtypeRow], targets: Targets) -> str:
        """Write the table of an ``opmatrix``."""
        return self._text_table(dtype_lists(rows, with_remarks=True))

    def support_table(
        self,
        devices: Cells,
        names: Cells,
        cells: SupportCells,
        targets: Targets,
        spellings: Spellings | None = None,
    ) -> str:
        """Write the table of an ``opsupport``. *names* are those of the operators."""
        return self._text_table(support_lists(devices, names, cells))

    def reasons(self, lines: Sequence[str]) -> str:
        """Write the errors behind a dtype table's answers. *lines* are plain text."""
        return "\n".join(f"- {rst.literal(line)}" for line in lines)

    def share_bar(self, counts: Mapping[str, int]) -> str:
        """Draw a bar with a segment for each status of a device."""
        return ""

    def folded(self, title: str, text: str) -> str:
        """Write the rst *text* as a block that HTML opens on request."""
        return f".. rubric:: {rst.escape(title)}\n\n{text}"

    def code(self, text: str) -> str:
        """Write a block of Python."""
        return ".. code-block:: python\n\n" + rst.hanging_indent("   ", text)

    def signatures(self, signatures: Sequence[Signature]) -> str:
        """Write a line for each signature."""
        return "\n".join(f"| {rst.literal(signature.text)}" for signature in signatures)

    def badges(self, badges: Sequence[str]) -> str:
        """Write a line of short facts, such as "autograd"."""
        return ", ".join(map(rst.emphasis, badges))

    def bar(self, documented: int, generated_only: int, absent: int) -> str:
        """Draw the coverage of a source as a bar."""
        return ""

    def note(self, text: str) -> str:
        """Write the rst *text* as small print."""
        return text

    def sentences(self, text: Phrase) -> str:
        """Write our own words as small print."""
        return self.note(phrase(text))

    def labelled_line(self, label: str, text: Phrase) -> str:
        """Write a line of our own words, such as "Returns: Tensor"."""
        return f"**{label}:** {phrase(text)}"

    def legend(self, meanings: Mapping[str, str]) -> str:
        """Write each term with its meaning, as small print."""
        sentences = [f"{rst.emphasis(term)}: {meaning}." for term, meaning in meanings.items()]
        return self.note(" ".join(sentences))

    def excerpt(self, text: str) -> str:
        """Write one paragraph of rst that gives no warning if what it refers to is missing."""
        return rst.standalone(text)

    def extract(self, text: str) -> str:
        """Like ``excerpt``, for any blocks of rst."""
        return text

    def remainder(self, title: str, text: str) -> str:
        """Write the plain *text* that an abridged entry leaves out, for HTML to open on request."""
        return ""

    def apart(self, text: str) -> str:
        """Write rst whose footnotes and link names must not clash with those of the entry."""
        return text

    def markdown(self, text: str, file: str, as_rst: str) -> str:
        """Write the Markdown *text* of *file*. Without MyST, its conversion *as_rst* is used."""
        return as_rst

    def reference(self, address: str, title: str) -> str:
        """Write a link to the entry of the operator at *address*."""
        return rst.literal(title)

    def python(self, name: str) -> str:
        """Write a Python name as code, with a link where that is possible."""
        return rst.literal(name)

    def link(self, title: str, target: str) -> str:
        """Write a link. *target* is a URL if it has a slash, and else a dotted Python name."""
        if "/" in target:
            return rst.link(title, target)
        return f"{rst.escape(title)}: {rst.literal(target)}"

    def graph(self, source: str) -> str:
        """Draw the graph that has this Graphviz *source*."""
        return ""

    def _text_table(self, rows: Sequence[Cells]) -> str:
        """Write a table of plain text. The first row is the header."""
        header, *body = [list(map(rst.escape, row)) for row in rows]
        return self.table(header, body)
