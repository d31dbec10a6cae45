"""The tables of dtypes and of support, as HTML."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from docutils import nodes

from sphinxext_opdocs.extension.nodes.compact import GridRow, dtype_table, support_table
from sphinxext_opdocs.render.views.support import Part

_MARKS = {"yes": "✓", "no": "✕", "unknown": "?", "suspect": "!"}
_MEANINGS = {
    "yes": "supported",
    "no": "not supported",
    "suspect": "runs, with wrong numbers",
    "unknown": "unknown",
}


def visit_dtype_table(translator: Any, node: dtype_table) -> None:
    rows = node["rows"]
    translator.body.append(_matrix(rows, translator.builder) if node["is_matrix"] else _entry(rows))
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


def _entry(rows: Sequence[GridRow]) -> str:
    starts = [f'<tr><th scope="row">{escape(row["device"])}</th>' for row in rows]
    if not any(row["overloads"] for row in rows):
        return _dtypes(["Device"], starts, rows)
    names = (escape(", ".join(row["overloads"]) or "all") for row in rows)
    starts = [f'{s}<td class="op-names">{n}</td>' for s, n in zip(starts, names, strict=True)]
    return _dtypes(["Device", "Overloads"], starts, rows)


def _matrix(rows: Sequence[GridRow], builder: Any) -> str:
    starts = [
        f"<tr{_answers_as_data(row['by_answer'])}>"
        f"{_row_header(', '.join(row['overloads']), (row['page'], row['anchor']), builder)}"
        f"<td>{escape(row['device'])}</td>"
        for row in rows
    ]
    table = _dtypes(["Operator", "Device"], starts, rows, with_remarks=True)
    return f'<div class="op-matrix">{table}</div>\n'


def _dtypes(
    titles: list[str], starts: list[str], rows: Sequence[GridRow], *, with_remarks: bool = False
) -> str:
    """*starts* has each row up to its first answer."""
    has_rare = any(row["rare"] != "unknown" for row in rows)
    texts = {
        "Status": [row["status"] for row in rows],
        "Notes": [row["remark"] * with_remarks for row in rows],
    }
    texts = {title: column for title, column in texts.items() if any(column)}
    names = rows[0]["columns"] if rows else ()
    head = [
        *map(_column_header, titles),
        *(f'<th scope="col" class="op-dtype"><span>{name}</span></th>' for name in names),
        *map(_column_header, [*["Others"] * has_rare, *texts]),
    ]
    body = []
    for number, (start, row) in enumerate(zip(starts, rows, strict=True)):
        answers = [*row["answers"], row["rare"]] if has_rare else row["answers"]
        if row["words"]:
            cells = f'<td class="op-words" colspan="{len(answers)}">{escape(row["words"])}</td>'
        else:
            cells = "".join(map(_answer, answers))
        cells += "".join(f'<td class="op-rare">{escape(c[number])}</td>' for c in texts.values())
        body.append(f"{start}{cells}</tr>\n")
    used = {answer for row in rows if not row["words"] for answer in row["answers"]}
    legend = " · ".join(f"{_MARKS[a]} {words}" for a, words in _MEANINGS.items() if a in used)
    table = _scrolling("op-dtypes", "Dtype availability", head, body)
    return f'{table}<div class="op-legend">{legend}</div>\n'


def _answer(answer: str) -> str:
    if answer not in _MARKS:
        return f'<td class="op-rare">{escape(answer)}</td>'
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
