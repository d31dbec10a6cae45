"""Writing the compact nodes as HTML.

Each visitor writes its node whole, and then raises ``SkipNode`` so that docutils does not go on to
the children.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from html import escape
from typing import Any, cast

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx.writers.html5 import HTML5Translator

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
    text_line,
)
from sphinxext_opdocs.extension.nodes.html_tables import (
    visit_dtype_table,
    visit_support_table,
    with_breaks,
)
from sphinxext_opdocs.render.views.evidence import REASONS_TITLE

#: Sphinx puts each word of a literal in such a span.
_WORD_OF_CODE = re.compile(r'(?<=<span class="pre">)[^<]+')
#: A blank where a signature may break: after a comma, or before the arrow of the results. The
#: arrow in an alias annotation, as in ``Tensor(a -> *)``, is no such place.
_SIGNATURE_BREAK = re.compile(r"(?<=,) | (?=-> [^*])")


def visit_cell_table(translator: HTML5Translator, node: cell_table) -> None:
    header, *rows = node.rows()
    # The translator writes the table's own tags, because a theme adds its classes there.
    as_table = cast("nodes.table", node)
    translator.body.append('<div class="op-scroll">')
    translator.visit_table(as_table)
    translator.body.append("<thead>")
    _write_row(translator, header, "th", ' scope="col"')
    translator.body.append("</thead>\n<tbody>")
    start_of_rows = len(translator.body)
    for row in rows:
        _write_row(translator, row, "td")
    if "op-summary" in node["classes"]:
        written = translator.body[start_of_rows:]
        translator.body[start_of_rows:] = map(_with_breaks_in_code, written)
    translator.body.append("</tbody>")
    translator.depart_table(as_table)
    translator.body.append("</div>\n")
    raise nodes.SkipNode


def _write_row(
    translator: HTML5Translator, cells: Iterable[TableCell], tag: str, attributes: str = ""
) -> None:
    translator.body.append("<tr>")
    for cell in cells:
        if isinstance(cell, ShortCell):
            code = f"<code>{escape(cell.code)}</code>" if cell.code else ""
            mark = f" <em>{escape(cell.mark)}</em>" if cell.mark else ""
            translator.body.append(f"<{tag}{attributes}>{escape(cell.text)}{code}{mark}")
        else:
            translator.body.append(translator.starttag(cell, tag, ""))
            _write_children(translator, cell)
        translator.body.append(f"</{tag}>\n")
    translator.body.append("</tr>\n")


def _with_breaks_in_code(html: str) -> str:
    """Let a name that is too long for its column break between its words."""
    return _WORD_OF_CODE.sub(lambda word: with_breaks(word[0]), html)


def _write_children(translator: HTML5Translator, node: nodes.Element) -> None:
    for child in node.children:
        child.walkabout(translator)


def visit_signature(translator: HTML5Translator, node: signature) -> None:
    """Write each argument in a span of its own, so that a long line breaks only between them."""
    name = node.astext().partition("(")[0]
    rest = node.astext().removeprefix(name)
    spans = " ".join(f"<span>{escape(part)}</span>" for part in _SIGNATURE_BREAK.split(rest))
    opening = translator.starttag(node, "p", "", CLASS="op-signature")
    translator.body.append(f"{opening}<code><b>{escape(name)}</b>{spans}</code></p>\n")
    raise nodes.SkipNode


def visit_formula(translator: HTML5Translator, node: formula) -> None:
    """Write the formula as MathML, or as code if docutils cannot convert it."""
    try:
        translator.body.append(tex2mathml(node.astext()).replace("\\_", "_"))
    except Exception:  # the converter knows only part of LaTeX, and fails in several ways
        translator.body.append(f"<code>{escape(node.astext())}</code>")
    raise nodes.SkipNode


def visit_text_line(translator: HTML5Translator, node: text_line) -> None:
    spans = (_span_html(kind, text) for kind, text in node["spans"])
    translator.body.append(f"{translator.starttag(node, 'p', '')}{''.join(spans)}</p>\n")
    raise nodes.SkipNode


def _span_html(kind: str, text: str) -> str:
    if kind == "code":
        return f'<code class="docutils literal notranslate">{escape(text)}</code>'
    if kind == "badge":
        return f'<span class="{badge_class(text)}">{escape(text)}</span>'
    return f"<strong>{escape(text)}</strong>" if kind == "strong" else escape(text)


def visit_reasons(translator: HTML5Translator, node: reasons) -> None:
    items = "".join(f"<li>{escape(line)}</li>" for line in node["lines"])
    summary = f"<summary>{REASONS_TITLE}</summary>"
    translator.body.append(
        f'<details class="op-folded op-reasons">{summary}<ul>{items}</ul></details>\n'
    )
    raise nodes.SkipNode


def visit_remainder(translator: HTML5Translator, node: remainder) -> None:
    summary = f"<summary>{escape(node['title'])}</summary>"
    text = f'<pre class="op-remainder">{escape(node["text"])}</pre>'
    translator.body.append(f'<details class="op-folded">{summary}{text}</details>\n')
    raise nodes.SkipNode


def visit_folded(translator: HTML5Translator, node: folded) -> None:
    translator.body.append(f'<details class="op-folded"><summary>{escape(node["title"])}</summary>')
    _write_children(translator, node)
    translator.body.append("</details>\n")
    raise nodes.SkipNode


VISITORS: dict[type[nodes.Element], Callable[[HTML5Translator, Any], None]] = {
    dtype_table: visit_dtype_table,
    folded: visit_folded,
    reasons: visit_reasons,
    remainder: visit_remainder,
    support_table: visit_support_table,
    text_line: visit_text_line,
    formula: visit_formula,
    cell_table: visit_cell_table,
    signature: visit_signature,
}
