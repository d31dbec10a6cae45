"""Nodes that hold as data what would otherwise be many nodes, and tables made with them.

Every transform walks every node, so their number decides the time that a page takes. HTML writes
these directly; for other formats they are expanded into standard nodes first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform


class dtype_table(nodes.General, nodes.Element):
    """``grid`` has the rows with a column for each dtype, and ``lists`` the same as text."""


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


class ExpandForOtherFormats(SphinxPostTransform):
    default_priority = 400

    def is_supported(self) -> bool:
        return not cast("Any", self.env.get_domain("op")).writes_html

    def run(self, **kwargs: Any) -> None:
        for node in list(self.document.findall(nodes.Element)):
            if replacement := _expanded(node):
                node.replace_self(replacement)
        for table in self.document.findall(nodes.table):
            if "op-table" in table["classes"]:
                _set_widths(table)


def _expanded(node: nodes.Element) -> nodes.Element | None:
    if isinstance(node, dtype_table):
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
