"""Writing the dtype tables and the support table as HTML.

The views have chosen the columns and the words. ``static/opdocs.js`` adds filters to each table
inside an ``op-matrix``, and reads the ``data-`` attributes that are written here.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from html import escape

from docutils import nodes
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.writers.html5 import HTML5Translator

from sphinxext_opdocs.extension.nodes.compact import dtype_table, support_table
from sphinxext_opdocs.render.views.device_support import SUPPORT_TITLE, SupportCell, SupportLine
from sphinxext_opdocs.render.views.dtype_grid import Grid, GridRow
from sphinxext_opdocs.render.views.dtype_rows import DTYPES_TITLE, DtypesByAnswer
from sphinxext_opdocs.render.views.evidence import REASONS_TITLE

_MARKS = {"yes": "✓", "no": "✕", "unknown": "?", "suspect": "!"}

#: The page and the anchor of an entry, or None if the operator has no entry.
_Target = Sequence[str] | None


class _ReasonList:
    """The folded list under a matrix. Rows that have the same reasons share an item.

    The page holds each reason only here. The script copies an item to below its row on request.
    """

    def __init__(self) -> None:
        #: By their reasons, the number of an item and the names of its rows.
        self._items: dict[tuple[str, ...], tuple[int, list[str]]] = {}

    def add(self, row: GridRow) -> int:
        """Take in the row's reasons, and return the number of their item."""
        number, names = self._items.setdefault(tuple(row["reasons"]), (len(self._items), []))
        operator, device = row["names"]
        names.append(f"{operator} ({device})")
        return number

    def html(self) -> str:
        if not self._items:
            return ""
        items = []
        for lines, (_, names) in self._items.items():
            inner = "".join(f"<li>{escape(line, quote=False)}</li>" for line in lines)
            items.append(f"<li><b>{escape('; '.join(names))}</b><ul>{inner}</ul></li>\n")
        return (
            f'<details class="op-folded op-reasons"><summary>{REASONS_TITLE}</summary>'
            f"<ul>\n{''.join(items)}</ul></details>"
        )


def visit_dtype_table(translator: HTML5Translator, node: dtype_table) -> None:
    grid: Grid = node["grid"]
    if node["is_matrix"]:
        reasons = _ReasonList()
        rows = [
            _matrix_row(row, target, translator.builder, reasons)
            for row, target in zip(grid["rows"], node["targets"], strict=False)
        ]
        translator.body.append(_with_filters(_grid(grid, rows) + reasons.html()))
    else:
        translator.body.append(_grid(grid, map(_entry_row, grid["rows"])))
    raise nodes.SkipNode


def visit_support_table(translator: HTML5Translator, node: support_table) -> None:
    titles, *text_rows = node["lists"]
    names = [row[0] for row in text_rows]
    rows = []
    for name, target, cells in zip(names, node["targets"], node["cells"], strict=True):
        header = _operator_header(name, target, translator.builder)
        spellings = _spellings_attribute(node["spellings"].get(name, ()))
        rows.append(f"<tr{spellings}>{header}{''.join(map(_support_cell, cells))}</tr>\n")
    table = _scrolling_table("op-support", SUPPORT_TITLE, map(_column_header, titles), rows)
    translator.body.append(_with_filters(table))
    raise nodes.SkipNode


def _support_cell(cell: SupportCell) -> str:
    return f"<td>{''.join(map(_support_line, cell))}</td>"


def _support_line(line: SupportLine) -> str:
    overloads = f"<code>{escape(line['overloads'])}</code> " if line["overloads"] else ""
    remarks = "".join(f" <small>{_with_code(remark)}</small>" for remark in line["remarks"])
    return (
        f'<div data-status="{line["status"]}"{_data_attributes(line["by_answer"])}>'
        f"{overloads}<b>{escape(line['label'])}</b> {escape(line['dtypes'])}{remarks}</div>"
    )


def _with_code(remark: str) -> str:
    """A vendor's remark is plain text, in which backticks mark code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(remark))


def _grid(grid: Grid, rows: Iterable[str]) -> str:
    """Return the table with its legend. *rows* are already HTML."""
    head = [_column_header(title) for title in grid["name_titles"]]
    for dtype in grid["dtypes"]:
        head.append(f'<th scope="col" class="op-dtype"><span>{dtype}</span></th>')
    if grid["others_title"]:
        head.append(f'<th scope="col" class="op-others">{grid["others_title"]}</th>')
    head += map(_column_header, grid["remark_titles"])

    legend = [f"{_MARKS[answer]} {meaning}" for answer, meaning in grid["legend"].items()]
    legend += map(escape, grid["legend_notes"])
    table = _scrolling_table("op-dtypes", DTYPES_TITLE, head, rows)
    return f'{table}<div class="op-legend">{" · ".join(legend)}</div>\n'


def _entry_row(row: GridRow) -> str:
    device, *overloads = row["names"]
    names = "".join(f'<td class="op-names">{escape(name)}</td>' for name in overloads)
    return f'<tr><th scope="row">{escape(device)}</th>{names}{_answers_and_remarks(row)}</tr>\n'


def _matrix_row(
    row: GridRow, target: _Target, builder: StandaloneHTMLBuilder, reasons: _ReasonList
) -> str:
    operator, device = row["names"]
    attributes = _data_attributes(row["by_answer"]) + _spellings_attribute(row["spellings"])
    if row["reasons"]:
        attributes += f' data-reasons="{reasons.add(row)}"'
    return (
        f"<tr{attributes}>{_operator_header(operator, target, builder)}"
        f"<td>{escape(device)}</td>{_answers_and_remarks(row)}</tr>\n"
    )


def _answers_and_remarks(row: GridRow) -> str:
    if row["words"]:
        width = len(row["answers"])
        answers = f'<td class="op-words" colspan="{width}">{escape(row["words"])}</td>'
    else:
        answers = "".join(map(_answer_cell, row["answers"]))
    remarks = "".join(f'<td class="op-rare">{escape(remark)}</td>' for remark in row["remarks"])
    return answers + remarks


def _answer_cell(answer: str) -> str:
    if answer not in _MARKS:  # the cell of the rare dtypes may list them
        return f'<td class="op-rare op-others">{escape(answer)}</td>'
    mark = f'<span role="img" aria-label="{answer}">{_MARKS[answer]}</span>'
    return f'<td class="op-{answer}">{mark}</td>'


def _data_attributes(by_answer: DtypesByAnswer) -> str:
    """Return attributes such as ``data-yes="int8 float32"``, which the filters read."""
    return "".join(f' data-{key}="{escape(" ".join(names))}"' for key, names in by_answer.items())


def _spellings_attribute(spellings: Sequence[str]) -> str:
    return f' data-spellings="{escape(" ".join(spellings))}"'


def _column_header(title: str) -> str:
    return f'<th scope="col">{escape(title)}</th>'


def with_breaks(name: str) -> str:
    """Let a long name break after an underscore, or before a capital that starts a word."""
    return re.sub(r"(?<=_)|(?<=[a-z])(?=[A-Z][a-z])", "<wbr>", name)


def _operator_header(name: str, target: _Target, builder: StandaloneHTMLBuilder) -> str:
    """Return the first cell of an operator's row."""
    label = with_breaks(escape(name))
    if target and target[0]:
        docname, anchor = target
        # A single-page build answers with an anchor of its own, which ours has to replace.
        page = builder.get_relative_uri(builder.current_docname, docname).partition("#")[0]
        label = f'<a href="{escape(page)}#{escape(anchor)}">{label}</a>'
    return f'<th scope="row">{label}</th>'


def _scrolling_table(css_class: str, label: str, head: Iterable[str], rows: Iterable[str]) -> str:
    """Return a table in a box that scrolls sideways, also from the keyboard."""
    return (
        f'<div class="op-scroll" tabindex="0" role="group" aria-label="{label}">'
        f'<table class="{css_class}">\n<thead><tr>{"".join(head)}</tr></thead>\n'
        f"<tbody>\n{''.join(rows)}</tbody></table></div>\n"
    )


def _with_filters(table: str) -> str:
    return f'<div class="op-matrix">{table}</div>\n'
