"""Turning the compact nodes into standard ones, for every format but HTML."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinxext_opdocs.extension.nodes.compact import (
    ShortCell,
    cell_table,
    dtype_table,
    folded,
    formula,
    reasons,
    signature,
    support_table,
    text_cell,
)


class ExpandCompactNodes(SphinxPostTransform):
    default_priority = 400

    def run(self, **kwargs: Any) -> None:
        # From the inside out, since a column's width follows from what its cells become.
        for node in reversed(list(self.document.findall(nodes.Element))):
            if replacement := _expanded(node):
                node.replace_self(replacement)


def _expanded(node: nodes.Element) -> nodes.Element | None:
    if isinstance(node, reasons):
        items = (nodes.list_item("", nodes.paragraph(text=line)) for line in node["lines"])
        return nodes.bullet_list("", *items, bullet="-")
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


def _entry(cell: ShortCell | nodes.entry) -> nodes.entry:
    if not isinstance(cell, ShortCell):
        return cell
    paragraph = nodes.paragraph(text=cell.text)
    paragraph += [nodes.literal("", cell.code)] if cell.code else []
    paragraph += [nodes.Text(" ")] if cell.code and cell.mark else []
    paragraph += [nodes.emphasis("", cell.mark)] if cell.mark else []
    return nodes.entry("", paragraph)


def _table(rows: Sequence[Sequence[nodes.entry]], *classes: str) -> nodes.table:
    """The first row is the header. Without given widths, a long LaTeX table does not wrap."""
    group = nodes.tgroup(cols=len(rows[0]))
    group.extend(nodes.colspec(colwidth=_width(column)) for column in zip(*rows, strict=False))
    head, *body = (nodes.row("", *row) for row in rows)
    group += [nodes.thead("", head), nodes.tbody("", *body)]
    return nodes.table("", group, classes=[*classes, "colwidths-given"])


def _width(column: Sequence[nodes.entry]) -> int:
    texts = [cell.astext() for cell in column]
    longest_word = max(len(word) for text in texts for word in [*text.split(), ""])
    return max(longest_word, min(max(map(len, texts)), 36)) + 4
