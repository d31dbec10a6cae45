"""Writing the compact nodes as HTML."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

from sphinxext_opdocs import dtypes
from sphinxext_opdocs.extension.compact_nodes import dtype_table, formula, short_cell, signature

_MARKS = {"yes": "✓", "no": "✕", "unknown": "?"}


def visit_short_cell(translator: Any, node: short_cell) -> None:
    code = f"<code>{escape(node['code'])}</code>" if node["code"] else ""
    mark = f" <em>{escape(node['mark'])}</em>" if node["mark"] else ""
    is_header = isinstance(node.parent.parent, nodes.thead)
    opening, closing = ('<th scope="col">', "</th>") if is_header else ("<td>", "</td>")
    translator.body.append(f"{opening}{escape(node['text'])}{code}{mark}{closing}\n")
    vars(node.parent)["column"] += 1  # the writer counts cells this way
    raise nodes.SkipNode


def visit_signature(translator: Any, node: signature) -> None:
    """A span for each argument lets a long line break between arguments."""
    name, rest = re.fullmatch(r"([^(]*)(.*)", node.astext(), re.DOTALL).groups()  # type: ignore[union-attr]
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
    is_matrix = "targets" in node
    translator.body.append(_matrix(node, translator.builder) if is_matrix else _entry(node["grid"]))
    raise nodes.SkipNode


def _entry(grid: Sequence[Any]) -> str:
    has_overloads = any(overloads for _, overloads, *_ in grid)
    starts = [
        f'<tr><th scope="row">{escape(device)}</th>'
        + f'<td class="op-names">{escape(", ".join(overloads) or "all")}</td>' * has_overloads
        for device, overloads, *_ in grid
    ]
    return _table(["Device", "Overloads"][: 1 + has_overloads], starts, grid)


def _matrix(node: dtype_table, builder: Any) -> str:
    starts = []
    rows = zip(node["grid"], node["targets"], node["supported"], strict=True)
    for (device, names, *_), target, supported in rows:
        label = escape(", ".join(names))
        if target:
            # A single-page build answers with an anchor of its own.
            page = builder.get_relative_uri(builder.current_docname, target[0]).partition("#")[0]
            label = f'<a href="{escape(page)}#{escape(target[1])}">{label}</a>'
        starts.append(
            f'<tr data-supported="{escape(supported)}">'
            f'<th scope="row">{label}</th><td>{escape(device)}</td>'
        )
    return f'<div class="op-matrix">{_table(["Operator", "Device"], starts, node["grid"])}</div>\n'


def _table(titles: list[str], starts: list[str], grid: Sequence[Any]) -> str:
    has_rare = any(rare != "unknown" for *_, rare in grid)
    head = [f'<th scope="col">{title}</th>' for title in titles]
    head += (f'<th scope="col" class="op-dtype"><span>{name}</span></th>' for name in dtypes.COMMON)
    head += ['<th scope="col">Others</th>'] * has_rare
    body = []
    for start, (_, _, words, answers, rare) in zip(starts, grid, strict=True):
        answers = [*answers, rare] if has_rare else answers
        spanning = f'<td class="op-words" colspan="{len(answers)}">{escape(words)}</td>'
        body.append(f"{start}{spanning if words else ''.join(map(_cell, answers))}</tr>\n")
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
