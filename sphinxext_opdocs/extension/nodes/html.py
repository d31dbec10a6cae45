"""Writing the compact nodes as HTML."""

from __future__ import annotations

import re
from html import escape
from typing import Any

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

from sphinxext_opdocs.extension.internals import writers
from sphinxext_opdocs.extension.nodes.compact import (
    dtype_table,
    folded,
    formula,
    reasons,
    short_cell,
    signature,
    support_table,
)
from sphinxext_opdocs.extension.nodes.html_tables import visit_dtype_table, visit_support_table


def visit_short_cell(translator: Any, node: short_cell) -> None:
    code = f"<code>{escape(node['code'])}</code>" if node["code"] else ""
    mark = f" <em>{escape(node['mark'])}</em>" if node["mark"] else ""
    is_header = isinstance(node.parent.parent, nodes.thead)
    opening, closing = ('<th scope="col">', "</th>") if is_header else ("<td>", "</td>")
    translator.body.append(f"{opening}{escape(node['text'])}{code}{mark}{closing}\n")
    writers.count_cell(node)
    raise nodes.SkipNode


def visit_signature(translator: Any, node: signature) -> None:
    """A span for each argument lets a long line break between arguments."""
    name = node.astext().partition("(")[0]
    rest = node.astext().removeprefix(name)
    parts = " ".join(
        f"<span>{escape(part)}</span>" for part in re.split(r"(?<=,) | (?=-> [^*])", rest)
    )
    opening = translator.starttag(node, "p", "", CLASS="op-signature")
    translator.body.append(f"{opening}<code><b>{escape(name)}</b>{parts}</code></p>\n")
    raise nodes.SkipNode


def visit_formula(translator: Any, node: formula) -> None:
    try:
        translator.body.append(tex2mathml(node.astext()).replace("\\_", "_"))
    except Exception:  # the converter knows only part of LaTeX, and fails in several ways
        translator.body.append(f"<code>{escape(node.astext())}</code>")
    raise nodes.SkipNode


def visit_reasons(translator: Any, node: reasons) -> None:
    items = "".join(f"<li>{escape(line)}</li>" for line in node["lines"])
    summary = "<summary>Reasons</summary>"
    translator.body.append(
        f'<details class="op-folded op-reasons">{summary}<ul>{items}</ul></details>\n'
    )
    raise nodes.SkipNode


def visit_folded(translator: Any, node: folded) -> None:
    translator.body.append(f'<details class="op-folded"><summary>{escape(node["title"])}</summary>')
    for child in node.children:
        child.walkabout(translator)
    translator.body.append("</details>\n")
    raise nodes.SkipNode


VISITORS: dict[type[nodes.Element], Any] = {
    dtype_table: visit_dtype_table,
    folded: visit_folded,
    reasons: visit_reasons,
    support_table: visit_support_table,
    formula: visit_formula,
    short_cell: visit_short_cell,
    signature: visit_signature,
}
