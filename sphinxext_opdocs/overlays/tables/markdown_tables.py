"""The tables of a Markdown page, as GitHub shows them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from sphinxext_opdocs.model import Location, Problem
from sphinxext_opdocs.overlays.tables.cells import as_one_line
from sphinxext_opdocs.overlays.tables.table import Row, Table

#: What stands for the HTML that people put in cells. Other tags, such as ``<float>``, are text.
_TEXT_FOR_HTML = (
    (re.compile(r"<(br|/?p|/?li|/?[uo]l|/?div)\b[^>]*>", re.IGNORECASE), "\n"),
    (re.compile(r"</?(code|tt)>", re.IGNORECASE), "`"),
    (re.compile(r"<sup>", re.IGNORECASE), "["),
    (re.compile(r"</sup>", re.IGNORECASE), "]"),
    (re.compile(r"<!--.*|</?(a|b|i|u|em|strong|span|font|sub|center)\b[^>]*>", re.IGNORECASE), ""),
)
#: GitHub's names for the emojis that serve as answers.
_EMOJIS = {":heavy_check_mark:": "✔", ":white_check_mark:": "✅", ":x:": "❌"}
_STRAY_ROW = re.compile(r"^ *\|.*\||<table\b", re.MULTILINE | re.IGNORECASE)


def read(text: str, file: str) -> tuple[list[Table], list[Problem]]:
    """Return the tables, and a problem for each place that looks like a table and is none."""
    tree = SyntaxTreeNode(MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text))
    tables, problems = [], []
    sections: dict[str, str] = {}
    for block in _blocks(tree):
        if block.type == "heading":
            sections = {tag: title for tag, title in sections.items() if tag < block.tag}
            sections[block.tag] = _text_of(block)
        elif block.type == "table":
            header, *rows = _rows(block, file)
            tables.append(Table(header, rows, tuple(sections.values()), is_published=True))
        elif _STRAY_ROW.search(block.children[0].content if block.children else block.content):
            message = (
                "these rows are not read, because they are in no Markdown table. Put them directly "
                "below a header and its line of dashes."
            )
            problems.append(Problem(_location(block, file), message, "unread-table"))
    return tables, problems


def _blocks(parent: SyntaxTreeNode) -> Iterator[SyntaxTreeNode]:
    """The headings, tables and texts, also those inside lists and quotes."""
    for node in parent.children:
        if node.type in ("heading", "table", "paragraph", "html_block"):
            yield node
        else:
            yield from _blocks(node)


def _rows(table: SyntaxTreeNode, file: str) -> Iterator[Row]:
    for head_or_body in table.children:
        for row in head_or_body.children:
            yield Row.of(_location(row, file), map(_text_of, row.children))


def _location(node: SyntaxTreeNode, file: str) -> Location:
    return Location(file, node.map[0] + 1 if node.map else 1)


def _text_of(node: SyntaxTreeNode) -> str:
    text = as_one_line("".join(map(_inline_text, node.children)))
    for name, emoji in _EMOJIS.items():
        text = text.replace(name, emoji)
    return text


def _inline_text(node: SyntaxTreeNode) -> str:
    if node.type == "text":
        return node.content
    if node.type == "code_inline":
        return f"`{node.content}`"
    if node.type == "html_inline":
        texts = (text for pattern, text in _TEXT_FOR_HTML if pattern.match(node.content))
        return next(texts, node.content)
    inner = "".join(map(_inline_text, node.children))
    if node.type == "link":
        url = str(node.attrs["href"])
        return f"{inner} <{url}>" if url.startswith("http") and url != inner else inner
    # Underscores are part of names such as `__and__`, and a name that is struck out is no name.
    if node.markup.startswith(("_", "~")):
        return f"{node.markup}{inner}{node.markup}"
    return inner
