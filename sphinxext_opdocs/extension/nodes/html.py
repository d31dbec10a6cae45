"""Writing the compact nodes as HTML."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

from sphinxext_opdocs.extension.internals import writers
from sphinxext_opdocs.extension.nodes.compact import (
    GridRow,
    dtype_table,
    formula,
    short_cell,
    signature,
)
from sphinxext_opdocs.model import dtypes

_MARKS = {"yes": "✓", "no": "✕", "unknown": "?", "suspect": "!"}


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


def visit_dtype_table(translator: Any, node: dtype_table) -> None:
    rows = node["rows"]
    translator.body.append(_matrix(rows, translator.builder) if node["is_matrix"] else _entry(rows))
    raise nodes.SkipNode


def _entry(rows: Sequence[GridRow]) -> str:
    starts = [f'<tr><th scope="row">{escape(row["device"])}</th>' for row in rows]
    if not any(row["overloads"] for row in rows):
        return _table(["Device"], starts, rows)
    names = (escape(", ".join(row["overloads"]) or "all") for row in rows)
    starts = [f'{s}<td class="op-names">{n}</td>' for s, n in zip(starts, names, strict=True)]
    return _table(["Device", "Overloads"], starts, rows)


def _matrix(rows: Sequence[GridRow], builder: Any) -> str:
    starts = []
    for row in rows:
        label = escape(", ".join(row["overloads"]))
        if row["page"]:
            # A single-page build answers with an anchor of its own.
            page = builder.get_relative_uri(builder.current_docname, row["page"]).partition("#")[0]
            label = f'<a href="{escape(page)}#{escape(row["anchor"])}">{label}</a>'
        starts.append(
            f'<tr data-supported="{escape(" ".join(row["supported"]))}">'
            f'<th scope="row">{label}</th><td>{escape(row["device"])}</td>'
        )
    return f'<div class="op-matrix">{_table(["Operator", "Device"], starts, rows)}</div>\n'


def _table(titles: list[str], starts: list[str], rows: Sequence[GridRow]) -> str:
    """*starts* has each row up to its first answer."""
    has_rare = any(row["rare"] != "unknown" for row in rows)
    head = [f'<th scope="col">{title}</th>' for title in titles]
    head += (f'<th scope="col" class="op-dtype"><span>{name}</span></th>' for name in dtypes.COMMON)
    if has_rare:
        head.append('<th scope="col">Others</th>')
    body = []
    for start, row in zip(starts, rows, strict=True):
        answers = [*row["answers"], row["rare"]] if has_rare else row["answers"]
        if row["words"]:
            cells = f'<td class="op-words" colspan="{len(answers)}">{escape(row["words"])}</td>'
        else:
            cells = "".join(map(_cell, answers))
        body.append(f"{start}{cells}</tr>\n")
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


VISITORS: dict[type[nodes.Element], Any] = {
    dtype_table: visit_dtype_table,
    formula: visit_formula,
    short_cell: visit_short_cell,
    signature: visit_signature,
}
