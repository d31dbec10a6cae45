"""The elements of a document, which Markdown and plain text each spell in their own way."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from sphinxext_opdocs.prose.rst import hanging_indent
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.phrases import Code, Phrase
from sphinxext_opdocs.render.views.tables import Cells

#: A list item's marker, such as ``-`` or ``2.``, and its written content.
Item = tuple[str, str]
BULLET = "-"


def stacked(blocks: Iterable[str]) -> str:
    """Join the blocks that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, blocks))


class Style(ABC):
    """How one format writes each element. Every method returns text in that format.

    An argument named *inner* is already written in the format, and is not escaped again.
    """

    @abstractmethod
    def text(self, text: str) -> str:
        """Write ordinary text, so that none of it is taken for markup."""

    @abstractmethod
    def code(self, text: str) -> str:
        """Write code inside a line."""

    @abstractmethod
    def math(self, latex: str) -> str:
        """Write a formula inside a line."""

    @abstractmethod
    def stress(self, inner: str, *, strong: bool = False) -> str:
        """Emphasise *inner*, in bold if *strong*."""

    @abstractmethod
    def script(self, inner: str, *, is_raised: bool) -> str:
        """Write a superscript or a subscript."""

    @abstractmethod
    def link(self, inner: str, url: str, *, is_image: bool = False) -> str:
        """Write a link with the title *inner*, or an image with *inner* as its alternative text."""

    @abstractmethod
    def paragraph(self, inner: str) -> str:
        """Make a paragraph of *inner*, so that its start is not taken for another block."""

    @abstractmethod
    def heading(self, text: str) -> str:
        """Write the title of an entry, or of a list of changes."""

    @abstractmethod
    def code_block(self, text: str, language: str = "") -> str:
        """Write lines of code."""

    @abstractmethod
    def math_block(self, latex: str) -> str:
        """Write a formula on lines of its own."""

    @abstractmethod
    def quote(self, inner: str) -> str:
        """Set blocks apart, as for a note or a quotation."""

    @abstractmethod
    def table(self, inner: Sequence[Cells]) -> str:
        """Write a table, whose first row is the header."""

    @abstractmethod
    def dtypes(self, rows: Sequence[DtypeRow]) -> str:
        """Write the dtype table of an entry."""

    @property
    def nested(self) -> Style:
        """The style for the content of a list item or a quote."""
        return self

    @property
    def in_cell(self) -> Style:
        """The style for the content of a table's cell."""
        return self

    def spans(self, inner: Iterable[str]) -> str:
        """Join the stretches of text, code and emphasis that make up a line."""
        return "".join(inner)

    def blocks(self, inner: Iterable[str]) -> str:
        """Put paragraphs, lists and other blocks one below the other, leaving out empty ones."""
        return stacked(inner)

    def phrase(self, phrase: Phrase) -> str:
        """Write a phrase of our own."""
        return self.spans(
            self.code(span.text) if isinstance(span, Code) else self.text(span) for span in phrase
        )

    def items(self, inner: Iterable[str]) -> str:
        """Write a bullet list."""
        return self.marked_items([(BULLET, item) for item in inner])

    def marked_items(self, items: Sequence[Item]) -> str:
        """Write a list whose items each bring their own marker."""
        return "\n".join(hanging_indent(f"{marker} ", inner) for marker, inner in items)

    def reference(self, title: str, target: str) -> str:
        """Write an author's cross-reference. A single entry has nothing to link it to."""
        return self.code(title)
