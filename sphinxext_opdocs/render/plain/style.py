"""The parts of a document that has no templates. Arguments named *inner* are already written."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from sphinxext_opdocs.prose.rst import hang
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.phrases import Code, Phrase
from sphinxext_opdocs.render.views.tables import Cells

#: A list item's marker, such as ``-`` or ``2.``, and its written content.
Item = tuple[str, str]
BULLET = "-"


def stacked(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


class Style(ABC):
    @abstractmethod
    def text(self, text: str) -> str: ...

    @abstractmethod
    def code(self, text: str) -> str: ...

    @abstractmethod
    def math(self, latex: str) -> str: ...

    @abstractmethod
    def stress(self, inner: str, *, strong: bool = False) -> str: ...

    @abstractmethod
    def script(self, inner: str, *, is_raised: bool) -> str:
        """A superscript or a subscript."""

    @abstractmethod
    def link(self, inner: str, url: str, *, is_image: bool = False) -> str: ...

    @abstractmethod
    def paragraph(self, inner: str) -> str: ...

    @abstractmethod
    def heading(self, text: str) -> str: ...

    @abstractmethod
    def code_block(self, text: str, language: str = "") -> str: ...

    @abstractmethod
    def math_block(self, latex: str) -> str: ...

    @abstractmethod
    def quote(self, inner: str) -> str: ...

    @abstractmethod
    def table(self, inner: Sequence[Cells]) -> str:
        """The first row is the header."""

    @abstractmethod
    def dtypes(self, rows: Sequence[DtypeRow]) -> str: ...

    @property
    def nested(self) -> Style:
        """The style for the content of a list item or a quote."""
        return self

    @property
    def in_cell(self) -> Style:
        """The style for the content of a table's cell."""
        return self

    def spans(self, inner: Iterable[str]) -> str:
        """Pieces of running text, side by side."""
        return "".join(inner)

    def blocks(self, inner: Iterable[str]) -> str:
        """Paragraphs, lists and their like, one below the other."""
        return stacked(inner)

    def phrase(self, spans: Phrase) -> str:
        return self.spans(self.code(s.text) if isinstance(s, Code) else self.text(s) for s in spans)

    def items(self, inner: Iterable[str]) -> str:
        return self.marked_items([(BULLET, item) for item in inner])

    def marked_items(self, items: Sequence[Item]) -> str:
        return "\n".join(hang(f"{marker} ", inner) for marker, inner in items)

    def reference(self, title: str, target: str) -> str:
        """An author's cross-reference, which leads nowhere in a single entry."""
        return self.code(title)
