"""Writing a dtype table, or the matrix, as HTML."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Any

from docutils import nodes

from sphinxext_opdocs import dtypes
from sphinxext_opdocs.extension.tables import dtype_table

_MARKS = {"yes": "✓", "no": "✕", "unknown": "?"}


def visit(translator: Any, node: dtype_table) -> None:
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
