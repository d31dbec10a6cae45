"""Turning the compact nodes into standard ones, for every format but HTML."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinxext_opdocs.extension.nodes.compact import (
    ShortCell,
    TableCell,
    badge_class,
    cell_table,
    dtype_table,
    folded,
    formula,
    reasons,
    remainder,
    signature,
    support_table,
    text_cell,
    text_line,
)

#: A column is as wide as its longest cell up to this many characters. Longer cells wrap.
_WRAP_AT = 36
_CELL_PADDING = 4


class ExpandCompactNodes(SphinxPostTransform):
    """Replaces the compact nodes of a page, just before a builder other than HTML writes it."""

    default_priority = 400

    def run(self, **kwargs: Any) -> None:
        # From the inside out, since a column's width follows from what its cells become.
        for node in reversed(list(self.document.findall(nodes.Element))):
            if isinstance(node, remainder):
                node.parent.remove(node)
            elif replacement := _expanded(node):
                node.replace_self(replacement)


def _expanded(node: nodes.Element) -> nodes.Element | None:
    """Return the standard node that shows the same as *node*, or None if it is no compact one."""
    if isinstance(node, reasons):
        items = (nodes.list_item("", nodes.paragraph(text=line)) for line in node["lines"])
        return nodes.bullet_list("", *items, bullet="-")
    if isinstance(node, text_line):
        return nodes.paragraph("", "", *(_span(kind, text) for kind, text in node["spans"]))
    if isinstance(node, folded):
        return nodes.container("", nodes.rubric("", node["title"]), *node.children)
    if isinstance(node, (dtype_table, support_table)):
        return _table([list(map(text_cell, row)) for row in node["lists"]], "op-table", "op-dtypes")
    if isinstance(node, cell_table):
        return _table([list(map(_entry, row)) for row in node.rows()])
    if isinstance(node, signature):
        return nodes.paragraph("", "", nodes.literal("", node.astext()))
    if isinstance(node, formula):
        return nodes.math("", node.astext())
    return None


def _span(kind: str, text: str) -> nodes.Node:
    if kind == "code":
        return nodes.literal("", text)
    if kind == "badge":
        return nodes.inline("", text, classes=[badge_class(text)])
    return nodes.strong("", text) if kind == "strong" else nodes.Text(text)


def _entry(cell: TableCell) -> nodes.entry:
    if not isinstance(cell, ShortCell):
        return cell
    paragraph = nodes.paragraph(text=cell.text)
    if cell.code:
        paragraph += nodes.literal("", cell.code)
    if cell.code and cell.mark:
        paragraph += nodes.Text(" ")
    if cell.mark:
        paragraph += nodes.emphasis("", cell.mark)
    return nodes.entry("", paragraph)


def _table(rows: Sequence[Sequence[nodes.entry]], *classes: str) -> nodes.table:
    """Return a standard table, whose first row is the header.

    Each column is given a width, because the cells of a long LaTeX table do not wrap without one.
    """
    group = nodes.tgroup(cols=len(rows[0]))
    group.extend(nodes.colspec(colwidth=_width(column)) for column in zip(*rows, strict=False))
    head, *body = (nodes.row("", *row) for row in rows)
    group += [nodes.thead("", head), nodes.tbody("", *body)]
    return nodes.table("", group, classes=[*classes, "colwidths-given"])


def _width(column: Sequence[nodes.entry]) -> int:
    """Return the column's width in characters. Its longest word always fits."""
    texts = [cell.astext() for cell in column]
    longest_cell = max(map(len, texts))
    longest_word = max((len(word) for text in texts for word in text.split()), default=0)
    return max(longest_word, min(longest_cell, _WRAP_AT)) + _CELL_PADDING
