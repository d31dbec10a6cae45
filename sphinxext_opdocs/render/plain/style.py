"""The parts of a document that has no templates. Arguments named *inner* are already written."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from sphinxext_opdocs.prose.rst import hang
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.phrases import Code, Phrase
from sphinxext_opdocs.render.views.tables import Cells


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

    def phrase(self, spans: Phrase) -> str:
        return "".join(self.code(s.text) if isinstance(s, Code) else self.text(s) for s in spans)

    def items(self, inner: Iterable[str]) -> str:
        return "\n".join(self.item("-", item) for item in inner)

    def item(self, marker: str, inner: str) -> str:
        return hang(f"{marker} ", inner)

    def reference(self, title: str, target: str) -> str:
        """An author's cross-reference, which leads nowhere in a single entry."""
        return self.code(title)
