"""Nodes that hold as data what would otherwise be many nodes, and tables made with them.

Every transform walks every node, so their number decides the time that a page takes. HTML writes
these directly; for other formats they are expanded into standard nodes first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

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


class dtype_table(nodes.General, nodes.Element):
    """``rows`` has ``GridRow`` items, ``columns`` the dtypes, and ``lists`` the table as text."""


class support_table(nodes.General, nodes.Element):
    """``cells`` and ``targets`` have an item for each operator, and ``lists`` the table as text."""


class reasons(nodes.General, nodes.Element):
    """``lines`` has each error behind a no, an unknown or a suspect."""


class folded(nodes.General, nodes.Element):
    """Content under a ``title``, which HTML shows when the reader asks for it."""


class short_cell(nodes.entry):
    """A cell with at most some ``code`` and an emphasised ``mark``."""


class signature(nodes.General, nodes.FixedTextElement):
    """Its text stays a child, so that the search finds it."""


class formula(nodes.Inline, nodes.FixedTextElement):
    """Borrowed mathematics, which should not make a page load a script from another host."""


def make_table(rows: Sequence[Sequence[nodes.entry]], kind: str) -> nodes.table:
    """The first row is the header."""
    group = nodes.tgroup(cols=len(rows[0]))
    group.extend(nodes.colspec(colwidth=1) for _ in rows[0])
    head, *body = (nodes.row("", *row) for row in rows)
    group += [nodes.thead("", head), nodes.tbody("", *body)]
    return nodes.table("", group, classes=["op-table", f"op-{kind or 'plain'}", "colwidths-auto"])


def text_cell(text: str) -> nodes.entry:
    return nodes.entry("", nodes.paragraph("", text))
