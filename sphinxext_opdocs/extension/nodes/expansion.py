"""Turning the compact nodes into standard ones, for every format but HTML."""

from __future__ import annotations

from typing import Any

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinxext_opdocs.extension.nodes.compact import (
    dtype_table,
    folded,
    formula,
    make_table,
    reasons,
    short_cell,
    signature,
    support_table,
    text_cell,
)


class ExpandCompactNodes(SphinxPostTransform):
    default_priority = 400

    def run(self, **kwargs: Any) -> None:
        for node in list(self.document.findall(nodes.Element)):
            if replacement := _expanded(node):
                node.replace_self(replacement)
        for table in self.document.findall(nodes.table):
            if "op-table" in table["classes"]:
                _set_widths(table)


def _expanded(node: nodes.Element) -> nodes.Element | None:
    if isinstance(node, reasons):
        items = (nodes.list_item("", nodes.paragraph(text=line)) for line in node["lines"])
        return nodes.bullet_list("", *items, bullet="-")
    if isinstance(node, folded):
        return nodes.container("", nodes.rubric("", node["title"]), *node.children)
    if isinstance(node, (dtype_table, support_table)):
        return make_table([list(map(text_cell, row)) for row in node["lists"]], "dtypes")
    if isinstance(node, signature):
        return nodes.paragraph("", "", nodes.literal("", node.astext()))
    if isinstance(node, formula):
        return nodes.math("", node.astext())
    if isinstance(node, short_cell):
        code, mark = node["code"], node["mark"]
        paragraph = nodes.paragraph(text=node["text"])
        paragraph += [nodes.literal("", code)] if code else []
        paragraph += [nodes.Text(" ")] if code and mark else []
        paragraph += [nodes.emphasis("", mark)] if mark else []
        return nodes.entry("", paragraph)
    return None


def _set_widths(table: Any) -> None:
    """Without given widths, the columns of a long LaTeX table do not wrap."""
    *specs, head, body = table[0].children
    for column, spec in enumerate(specs):
        texts = [row[column].astext() for row in (*head, *body)]
        longest_word = max(len(word) for text in texts for word in [*text.split(), ""])
        spec["colwidth"] = max(longest_word, min(max(map(len, texts)), 36)) + 4
    table["classes"] = [name for name in table["classes"] if name != "colwidths-auto"]
    table["classes"].append("colwidths-given")
