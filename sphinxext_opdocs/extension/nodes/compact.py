"""Nodes that hold as data what would otherwise be many nodes.

Every transform walks every node, so their number decides the time that a page takes. HTML writes
these directly; for other formats they are expanded into standard nodes first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

from docutils import nodes


class GridRow(TypedDict):
    """A row of a dtype table, as the plain data that a directive and a node can hold."""

    device: str
    overloads: Sequence[str]
    #: What stands in place of the answers, if anything.
    words: str
    status: str
    remark: str
    rare: str
    #: Also the dtypes that have no column.
    by_answer: dict[str, Sequence[str]]
    #: The entry that a matrix links to. The page is empty when there is none.
    page: str
    anchor: str


class ShortCell(NamedTuple):
    """A cell with nothing to resolve, translate or search for."""

    text: str = ""
    code: str = ""
    #: Emphasised words after the code.
    mark: str = ""


class dtype_table(nodes.General, nodes.Element):
    """``rows`` has ``GridRow`` items, ``columns`` the dtypes, and ``lists`` the table as text."""


class support_table(nodes.General, nodes.Element):
    """``cells`` and ``targets`` have an item for each operator, and ``lists`` the table as text."""


class reasons(nodes.General, nodes.Element):
    """``lines`` has each error behind a no, an unknown or a suspect."""


class folded(nodes.General, nodes.Element):
    """Content under a ``title``, which HTML shows when the reader asks for it."""


class cell_table(nodes.General, nodes.Element):
    """``rows`` starts with the header. A cell that is no ``ShortCell`` is None, and a child."""

    def rows(self) -> Iterator[list[ShortCell | nodes.entry]]:
        children: Iterator[Any] = iter(self.children)
        for row in self["rows"]:
            yield [cell or next(children) for cell in row]


class signature(nodes.General, nodes.FixedTextElement):
    """Its text stays a child, so that the search finds it."""


class formula(nodes.Inline, nodes.FixedTextElement):
    """Borrowed mathematics, which should not make a page load a script from another host."""


def text_cell(text: str) -> nodes.entry:
    return nodes.entry("", nodes.paragraph("", text))
