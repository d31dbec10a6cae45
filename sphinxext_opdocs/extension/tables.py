"""Tables: standard nodes built without a parse for each cell, and the one-node dtype table."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Any, cast

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from sphinxext_opdocs import dtypes

_MARKS = {"yes": "✓", "no": "✕", "unknown": "?"}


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


def visit_dtype_table(translator: Any, node: dtype_table) -> None:
    translator.body.append(dtype_table_html(node["grid"]))
    raise nodes.SkipNode


def dtype_table_html(grid: Sequence[Any]) -> str:
    has_overloads = any(overloads for _, overloads, *_ in grid)
    has_rare = any(rare != "unknown" for *_, rare in grid)
    head = ['<th scope="col">Device</th>']
    head += ['<th scope="col">Overloads</th>'] * has_overloads
    head += (f'<th scope="col" class="op-dtype"><span>{name}</span></th>' for name in dtypes.COMMON)
    head += ['<th scope="col">Others</th>'] * has_rare
    body = []
    for device, overloads, words, answers, rare in grid:
        cells = [f'<th scope="row">{escape(device)}</th>']
        if has_overloads:
            cells.append(f'<td class="op-names">{escape(", ".join(overloads) or "all")}</td>')
        if words:
            span = len(answers) + has_rare
            cells.append(f'<td class="op-words" colspan="{span}">{escape(words)}</td>')
        else:
            cells += map(_cell, [*answers, rare] if has_rare else answers)
        body.append(f"<tr>{''.join(cells)}</tr>\n")
    return (
        '<div class="op-scroll" tabindex="0" role="group" aria-label="Dtype availability">'
        f'<table class="op-dtypes">\n<thead><tr>{"".join(head)}</tr></thead>\n'
        f"<tbody>\n{''.join(body)}</tbody></table></div>\n"
    )


def _cell(answer: str) -> str:
    if answer not in _MARKS:
        return f'<td class="op-rare">{escape(answer)}</td>'
    mark = f'<span role="img" aria-label="{answer}">{_MARKS[answer]}</span>'
    return f'<td class="op-{answer}">{mark}</td>'
