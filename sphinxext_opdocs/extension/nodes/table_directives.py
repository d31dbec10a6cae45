"""The two directives that make a ``cell_table`` node.

``op:typed-table`` is for the built-in tables, whose cells arrive as data. ``op:table`` is for the
public helper ``table``, whose cells are rst from a user's template.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from docutils import nodes

from sphinxext_opdocs.extension.nodes.cell_data import CellData
from sphinxext_opdocs.extension.nodes.compact import ShortCell, TableCell, cell_table, text_cell
from sphinxext_opdocs.extension.nodes.compact_helpers import EXCERPT
from sphinxext_opdocs.extension.nodes.directive_base import HelperDirective

#: The width of the ``* `` or ``- `` that stands before an rst cell.
_MARKER_WIDTH = 2

# The patterns below recognise simple rst from an author or from a user's template. They save
# running the block parser on each cell, which is most of the cost of a table.

_CODE_OR_EMPHASIS = re.compile(
    r"""
    (?: `` (?P<code> [^`\\]+ ) `` )?                    # ``code``
    [ ]?
    (?: \* (?P<mark> \w (?: [^*\\`] | \\[_|] )* ) \* )?  # *words*, which may escape _ and |
    """,
    re.VERBOSE,
)
_PLAIN_WORDS = re.compile(r"[A-Za-z][A-Za-z0-9 ,;]*")
_STARTS_A_PARAGRAPH = re.compile(
    r"""
      [A-Za-z`\\] \S* [^.)\s] (\s|$)    # a word that is no list marker such as "a." or "iv)"
    | :[\w:]+:`                         # a role
    """,
    re.VERBOSE,
)


class _CellTableDirective(HelperDirective):
    """Reads cells of rst from the content, in which each starts with ``* `` or ``- ``."""

    def cell_spans(self) -> Iterator[tuple[int, int]]:
        """Yield the numbers of the first line of each cell, and of the line after its last."""
        lines = self.content.data
        starts = [number for number, line in enumerate(lines) if line.startswith(("*", "-"))]
        return pairwise([*starts, len(lines)])

    def rst_cell(self, start: int, end: int, *, is_header: bool = False) -> TableCell:
        """Parse the cell that has the lines from *start* up to *end*."""
        line = self.content_offset + start + 1
        if end - start == 1:
            text = self.content.data[start][_MARKER_WIDTH:]
            simple = self._simple_cell(text, line, is_header=is_header)
            if simple is not None:
                return simple
        block = self.content[start:end]
        block.disconnect()
        block.trim_left(_MARKER_WIDTH)
        entry = nodes.entry()
        self.state.nested_parse(block, line - 1, entry)
        return entry

    def _simple_cell(self, text: str, line: int, *, is_header: bool) -> TableCell | None:
        """Return the cell for one line of rst, or None if it needs the block parser."""
        if short := _CODE_OR_EMPHASIS.fullmatch(text):
            mark = (short["mark"] or "").replace("\\", "")
            return ShortCell(code=short["code"] or "", mark=mark)
        if _PLAIN_WORDS.fullmatch(text):
            return ShortCell(text) if is_header else text_cell(text)
        if text.startswith(EXCERPT):
            return nodes.entry("", self.excerpt(text.removeprefix(EXCERPT), line))
        if _STARTS_A_PARAGRAPH.match(text) and not text.endswith("::"):
            return nodes.entry("", self.paragraph(text, line))
        return None


class TypedTableDirective(_CellTableDirective):
    """A built-in table. ``cell_data.py`` describes its content."""

    def run(self) -> list[nodes.Node]:
        table = self.from_json(self.content[0] if self.content else "")
        authored = self.cell_spans()
        rows = []
        for row in table["rows"]:
            rows.append([self._cell(data, authored) for data in row])
        return [_table_node(rows, table["kind"])]

    def _cell(self, data: CellData, authored: Iterator[tuple[int, int]]) -> TableCell:
        text = data.get("text", "")
        match data.get("kind", "short"):
            case "short":
                return ShortCell(text, data.get("code", ""), data.get("mark", ""))
            case "text":
                return text_cell(text)
            case "inline":
                return nodes.entry("", self.paragraph(text, self.lineno))
            case "excerpt":
                return nodes.entry("", self.excerpt(text, self.lineno))
            case "authored":
                return self.rst_cell(*next(authored))


class RstTableDirective(_CellTableDirective):
    """A table of rst cells. ``* `` starts a row, and ``- `` the next cell of that row.

    The first row is the header, and the argument is the kind of table.
    """

    optional_arguments = 1

    def run(self) -> list[nodes.Node]:
        rows: list[list[TableCell]] = []
        for start, end in self.cell_spans():
            if self.content.data[start].startswith("*") or not rows:
                rows.append([])
            rows[-1].append(self.rst_cell(start, end, is_header=len(rows) == 1))
        if not rows:
            return []
        kind = self.arguments[0] if self.arguments else "plain"
        return [_table_node(rows, kind)]


def _table_node(rows: Sequence[Sequence[TableCell]], kind: str) -> cell_table:
    children = []
    short_cells = []
    for row in rows:
        children += [cell for cell in row if isinstance(cell, nodes.entry)]
        short_cells.append([cell if isinstance(cell, ShortCell) else None for cell in row])
    return cell_table("", *children, rows=short_cells, classes=["op-table", f"op-{kind}"])
