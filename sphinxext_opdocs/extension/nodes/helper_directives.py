"""The directives that the template helpers write. Pages do not use them."""

from __future__ import annotations

import json
import re
from typing import Any

from docutils import nodes
from docutils.parsers.rst import Directive
from sphinx.util.docutils import SphinxDirective

from sphinxext_opdocs.extension.internals import local_names, myst, warnings
from sphinxext_opdocs.extension.nodes import excerpts
from sphinxext_opdocs.extension.nodes.compact import (
    ShortCell,
    cell_table,
    dtype_table,
    folded,
    reasons,
    signature,
    support_table,
    text_cell,
)
from sphinxext_opdocs.extension.nodes.compact_helpers import EXCERPT

_SHORT_CELL = re.compile(r"(?:``(?P<code>[^`\\]+)``)? ?(?:\*(?P<mark>\w(?:[^*\\`]|\\[_|])*)\*)?")
_PLAIN_CELL = re.compile(r"[A-Za-z][A-Za-z0-9 ,;]*")
_PARAGRAPH = re.compile(r"[A-Za-z`\\]\S*[^.)\s](\s|$)|:[\w:]+:`")


class _LineDirective(SphinxDirective):
    has_content = True

    def data(self) -> Any:
        try:
            return json.loads(" ".join(self.content))
        except ValueError:
            raise self.error(f"{self.name!r} is written by a template helper. Use that.") from None

    def parsed_content(self) -> list[nodes.Node]:
        holder = nodes.Element()
        holder.document = self.state.document
        self.state.nested_parse(self.content, self.content_offset, holder)
        return holder.children

    def paragraph(self, text: str, line: int, *classes: str) -> nodes.paragraph:
        children, messages = self.state.inline_text(text, line)
        paragraph = nodes.paragraph("", "", *children, *messages, classes=list(classes))
        source, paragraph.line = self.state.reporter.get_source_and_line(line)
        paragraph.source = str(source)
        return paragraph

    def excerpt(self, text: str, line: int) -> nodes.paragraph:
        with warnings.silenced(self.state.document.reporter):
            paragraph = self.paragraph(re.sub(r":attr:`(\w+)`", r"``\1``", text), line)
        excerpts.soften(paragraph, self.state.document)
        return paragraph


class Note(_LineDirective):
    def run(self) -> list[nodes.Node]:
        return [self.paragraph("\n".join(self.content), self.lineno, "op-note")]


class Excerpt(_LineDirective):
    def run(self) -> list[nodes.Node]:
        return [self.excerpt(" ".join(self.content), self.lineno)]


class Badges(_LineDirective):
    def run(self) -> list[nodes.Node]:
        paragraph = nodes.paragraph(classes=["op-badges"])
        for number, badge in enumerate(self.data()):
            if number:
                paragraph += nodes.Text(" · ")
            paragraph += nodes.inline("", badge, classes=[f"op-badge-{nodes.make_id(badge)}"])
        return [paragraph]


class Signatures(_LineDirective):
    def run(self) -> list[nodes.Node]:
        return [
            signature("", item["text"], operator=item["operator"], overload=item["overload"])
            for item in self.data()
        ]


class Bar(_LineDirective):
    """Decoration only: the counts stand beside it as text."""

    def run(self) -> list[nodes.Node]:
        parts = "".join(
            f'<span class="op-{nodes.make_id(kind)}" style="flex-grow: {int(count)}"></span>'
            for kind, count in self.data().items()
        )
        html = f'<div class="op-coverage" aria-hidden="true">{parts}</div>'
        return [nodes.raw("", html, format="html")]


def _searchable(table: nodes.Element, column: int) -> nodes.Element:
    """The search finds a child's text, which no writer shows."""
    table += nodes.Text(" ".join(dict.fromkeys(row[column] for row in table["lists"][1:])))
    return table


class Dtypes(_LineDirective):
    def run(self) -> list[nodes.Node]:
        table = dtype_table(**self.data())
        return [_searchable(table, column=1) if table["is_matrix"] else table]


class Support(_LineDirective):
    def run(self) -> list[nodes.Node]:
        return [_searchable(support_table(**self.data()), column=0)]


class Reasons(_LineDirective):
    def run(self) -> list[nodes.Node]:
        return [reasons(lines=self.data())]


class Folded(_LineDirective):
    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        return [folded("", *self.parsed_content(), title=self.arguments[0])]


class Table(_LineDirective):
    """``* `` starts a row and ``- `` another cell."""

    optional_arguments = 1

    def run(self) -> list[nodes.Node]:
        starts = [n for n, line in enumerate(self.content.data) if line[:1] in ("*", "-")]
        rows: list[list[ShortCell | nodes.entry]] = []
        for start, end in zip(starts, [*starts[1:], len(self.content)], strict=False):
            if self.content.data[start][0] == "*" or not rows:
                rows.append([])
            rows[-1].append(self._cell(start, end, is_header=len(rows) == 1))
        if not rows:
            return []
        children = (cell for row in rows for cell in row if isinstance(cell, nodes.entry))
        data = [[cell if isinstance(cell, ShortCell) else None for cell in row] for row in rows]
        classes = ["op-table", f"op-{''.join(self.arguments) or 'plain'}"]
        return [cell_table("", *children, rows=data, classes=classes)]

    def _cell(self, start: int, end: int, *, is_header: bool) -> ShortCell | nodes.entry:
        text = self.content.data[start][2:]
        line = self.content_offset + start + 1
        if end - start == 1:
            if short := _SHORT_CELL.fullmatch(text):
                mark = (short["mark"] or "").replace("\\", "")
                return ShortCell(code=short["code"] or "", mark=mark)
            if _PLAIN_CELL.fullmatch(text):
                return ShortCell(text) if is_header else text_cell(text)
            if text.startswith(EXCERPT):
                return nodes.entry("", self.excerpt(text.removeprefix(EXCERPT), line))
            if _PARAGRAPH.match(text) and not text.endswith("::"):
                return nodes.entry("", self.paragraph(text, line))
        block = self.content[start:end]
        block.disconnect()
        block.trim_left(2)
        entry = nodes.entry()
        self.state.nested_parse(block, line - 1, entry)
        return entry


class body_placeholder(nodes.General, nodes.Element):
    """Stands for the body of an ``autoop`` that the page's own parser has to read."""


class PageBody(_LineDirective):
    def run(self) -> list[nodes.Node]:
        return [body_placeholder()]


class MystText(_LineDirective):
    def run(self) -> list[nodes.Node]:
        data = self.data()
        return myst.parse(data["text"], data["file"], self.state.document)


class Apart(_LineDirective):
    """Another author's text, whose footnotes and link names are its own."""

    def run(self) -> list[nodes.Node]:
        return local_names.parsed_apart(self.state.document, self.parsed_content)


DIRECTIVES: dict[str, type[Directive]] = {
    "apart": Apart,
    "badges": Badges,
    "bar": Bar,
    "body": PageBody,
    "dtypes": Dtypes,
    "excerpt": Excerpt,
    "folded": Folded,
    "markdown": MystText,
    "note": Note,
    "reasons": Reasons,
    "signatures": Signatures,
    "support": Support,
    "table": Table,
}
