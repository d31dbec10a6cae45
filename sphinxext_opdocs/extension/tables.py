"""Tables: standard nodes built without a parse for each cell, and the one-node dtype table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform


class dtype_table(nodes.General, nodes.Element):
    """Holds its rows as data, because 13 cells a row as nodes would dominate the build."""


def make_table(rows: Sequence[Sequence[list[nodes.Node]]], kind: str) -> nodes.table:
    """The first row is the header."""
    group = nodes.tgroup(cols=len(rows[0]))
    group.extend(nodes.colspec(colwidth=1) for _ in rows[0])
    head, *body = (nodes.row("", *(nodes.entry("", *cell) for cell in row)) for row in rows)
    group += [nodes.thead("", head), nodes.tbody("", *body)]
    return nodes.table("", group, classes=["op-table", f"op-{kind or 'plain'}", "colwidths-auto"])


class FitTablesToPaper(SphinxPostTransform):
    """Outside HTML: expand dtype tables, and give columns the widths that make them wrap."""

    default_priority = 400

    def is_supported(self) -> bool:
        return not cast("Any", self.env.get_domain("op")).writes_html

    def run(self, **kwargs: Any) -> None:
        for node in list(self.document.findall(dtype_table)):
            rows = [[[nodes.paragraph(text=text)] for text in row] for row in node["lists"]]
            node.replace_self(make_table(rows, "dtypes"))  # type: ignore[arg-type]
        for table in self.document.findall(nodes.table):
            if "op-table" in table["classes"]:
                _set_widths(table)


def _set_widths(table: Any) -> None:
    *specs, head, body = table[0].children
    for column, spec in enumerate(specs):
        texts = [row[column].astext() for row in (*head, *body)]
        longest_word = max(len(word) for text in texts for word in [*text.split(), ""])
        spec["colwidth"] = max(longest_word, min(max(map(len, texts)), 36)) + 4
    table["classes"] = [name for name in table["classes"] if name != "colwidths-auto"]
    table["classes"].append("colwidths-given")
