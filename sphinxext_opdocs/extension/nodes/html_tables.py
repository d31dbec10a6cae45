"""The tables of dtypes and of support, as HTML."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from docutils import nodes

from sphinxext_opdocs.extension.nodes.compact import GridRow, dtype_table, support_table
from sphinxext_opdocs.render.views.device_support import Part

_MARKS = {"yes": "✓", "no": "✕", "unknown": "?", "suspect": "!"}
_MEANINGS = {
    "yes": "supported",
    "no": "not supported",
    "suspect": "runs, with wrong numbers",
    "unknown": "unknown",
}


def visit_dtype_table(translator: Any, node: dtype_table) -> None:
    html = _matrix(node, translator.builder) if node["is_matrix"] else _entry(node)
    translator.body.append(html)
    raise nodes.SkipNode


def visit_support_table(translator: Any, node: support_table) -> None:
    titles, *texts = node["lists"]
    starts = (
        _row_header(t[0], link, translator.builder)
        for t, link in zip(texts, node["targets"], strict=True)
    )
    cells = ("".join(map(_support_cell, row)) for row in node["cells"])
    body = (f"<tr>{start}{rest}</tr>\n" for start, rest in zip(starts, cells, strict=True))
    table = _scrolling("op-support", "Support by device", map(_column_header, titles), body)
    translator.body.append(f'<div class="op-matrix">{table}</div>\n')
    raise nodes.SkipNode


def _support_cell(parts: Sequence[Part]) -> str:
    def of_part(part: Part) -> str:
        overloads = f"<code>{escape(part['overloads'])}</code> " if part["overloads"] else ""
        remarks = "".join(f" <small>{escape(remark)}</small>" for remark in part["remarks"])
        return (
            f'<div data-status="{part["status"]}"{_answers_as_data(part["by_answer"])}>'
            f"{overloads}<b>{escape(part['label'])}</b> {escape(part['dtypes'])}{remarks}</div>"
        )

    return f"<td>{''.join(map(of_part, parts))}</td>"


def _answers_as_data(by_answer: Mapping[str, Sequence[str]]) -> str:
    """For the filters."""
    return "".join(f' data-{key}="{escape(" ".join(names))}"' for key, names in by_answer.items())


def _entry(node: dtype_table) -> str:
    rows: Sequence[GridRow] = node["rows"]
    starts = [f'<tr><th scope="row">{escape(row["device"])}</th>' for row in rows]
    if not any(row["overloads"] for row in rows):
        return _dtypes(["Device"], starts, node)
    names = (escape(", ".join(row["overloads"]) or "all") for row in rows)
    starts = [f'{s}<td class="op-names">{n}</td>' for s, n in zip(starts, names, strict=True)]
    return _dtypes(["Device", "Overloads"], starts, node)


def _matrix(node: dtype_table, builder: Any) -> str:
    starts = [
        f"<tr{_answers_as_data(row['by_answer'])}>"
        f"{_row_header(', '.join(row['overloads']), (row['page'], row['anchor']), builder)}"
        f"<td>{escape(row['device'])}</td>"
        for row in node["rows"]
    ]
    return f'<div class="op-matrix">{_dtypes(["Operator", "Device"], starts, node)}</div>\n'


def _dtypes(titles: list[str], starts: list[str], node: dtype_table) -> str:
    """*starts* has each row up to its first answer."""
    rows: Sequence[GridRow] = node["rows"]
    columns = node["columns"]
    has_rare = any(row["rare"] != "unknown" for row in rows if not row["words"])
    texts = {
        "Status": [row["status"] for row in rows],
        "Notes": [row["remark"] * node["is_matrix"] for row in rows],
    }
    texts = {title: column for title, column in texts.items() if any(column)}
    others = ["Others" if columns else "Dtypes"] * (has_rare or not columns)
    head = [
        *map(_column_header, titles),
        *(f'<th scope="col" class="op-dtype"><span>{name}</span></th>' for name in columns),
        *(f'<th scope="col" class="op-others">{title}</th>' for title in others),
        *map(_column_header, texts),
    ]
    body = []
    used: set[str] = set()
    for number, (start, row) in enumerate(zip(starts, rows, strict=True)):
        marks = {name: mark for mark, names in row["by_answer"].items() for name in names}
        answers = [*(marks.get(name, "unknown") for name in columns), *[row["rare"]] * len(others)]
        if words := row["words"] or ("" if columns or marks else "Unknown"):
            cells = f'<td class="op-words" colspan="{len(answers)}">{escape(words)}</td>'
        else:
            cells = "".join(map(_answer, answers))
            used.update(answers)
        cells += "".join(f'<td class="op-rare">{escape(c[number])}</td>' for c in texts.values())
        body.append(f"{start}{cells}</tr>\n")
    legend = [f"{_MARKS[answer]} {words}" for answer, words in _MEANINGS.items() if answer in used]
    if used and node["lacks_columns"]:
        legend.append("common dtypes without a column are unknown")
    table = _scrolling("op-dtypes", "Dtype availability", head, body)
    return f'{table}<div class="op-legend">{" · ".join(legend)}</div>\n'


def _answer(answer: str) -> str:
    if answer not in _MARKS:
        return f'<td class="op-rare op-others">{escape(answer)}</td>'
    mark = f'<span role="img" aria-label="{answer}">{_MARKS[answer]}</span>'
    return f'<td class="op-{answer}">{mark}</td>'


def _column_header(title: str) -> str:
    return f'<th scope="col">{escape(title)}</th>'


def _row_header(name: str, target: Sequence[str] | None, builder: Any) -> str:
    label = escape(name).replace("_", "_<wbr>")
    if target and target[0]:
        # A single-page build answers with an anchor of its own.
        page = builder.get_relative_uri(builder.current_docname, target[0]).partition("#")[0]
        label = f'<a href="{escape(page)}#{escape(target[1])}">{label}</a>'
    return f'<th scope="row">{label}</th>'


def _scrolling(kind: str, label: str, head: Iterable[str], body: Iterable[str]) -> str:
    return (
        f'<div class="op-scroll" tabindex="0" role="group" aria-label="{label}">'
        f'<table class="{kind}">\n<thead><tr>{"".join(head)}</tr></thead>\n'
        f"<tbody>\n{''.join(body)}</tbody></table></div>\n"
    )
