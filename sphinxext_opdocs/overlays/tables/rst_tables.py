"""The tables of an rst page: simple tables, grid tables, ``list-table`` and ``csv-table``.

Only the tables are parsed. Parsing the page would run its directives and roles, which need the
project that it belongs to.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from docutils.parsers.rst import tableparser
from docutils.statemachine import StringList

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.tables.table import Row, Table
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text

_SIMPLE_BORDER = re.compile(r"=+( +=+)+")
_GRID_BORDER = re.compile(r"\+-[-+]+-\+")
_TABLE_DIRECTIVE = re.compile(r"\.\. (?P<kind>list|flat|csv)-table::.*")
_UNDERLINE = re.compile(r"([^\w\s])\1{2,}")
_OPTION = re.compile(r":(?P<name>[\w-]+):(\s+(?P<value>.*))?")
#: The start of a row or a cell of a ``list-table``: ``* - text`` or ``- text``.
_BULLETS = re.compile(r"(?P<row>[*+-] +(?=[*+-]( |$))|\*$)?(?P<cell>[*+-]( +|$))?")
_INLINE_MARKUP = re.compile(
    r"``(?P<code>.+?)``"
    r"|`(?P<link>[^`]+)`__?"
    r"|(:[\w:-]+:)?`[~!]?(?P<role>[^`<]+?)( ?<[^`]*>)?`"
    r"|\*\*(?P<strong>.+?)\*\*"
    r"|\\(?P<escaped>.)"
)


def read(text: str, path: Path) -> list[Table]:
    lines = [line.rstrip() for line in text.expandtabs().split("\n")]
    tables = []
    sections: dict[str, str] = {}
    start = 0
    while start < len(lines):
        end, rows = _table_at(lines, start, path)
        if rows:
            tables.append(Table(rows[0], rows[1:], tuple(sections.values()), is_published=True))
        elif start and lines[start - 1] and _UNDERLINE.fullmatch(lines[start]):
            sections = _with_section(sections, lines[start][0], lines[start - 1].strip())
        start = end
    return tables


def _with_section(sections: dict[str, str], underline: str, title: str) -> dict[str, str]:
    """*sections* has the open sections by their underline. A new one closes those inside it."""
    underlines = list(sections)
    outer = underlines[: underlines.index(underline)] if underline in sections else underlines
    return {**{one: sections[one] for one in outer}, underline: title}


def _table_at(lines: list[str], start: int, path: Path) -> tuple[int, list[Row]]:
    """The rows of the table that starts at a line, if one does, and the line after it."""
    first = lines[start].strip()
    place = Location(str(path), start + 1)
    if _SIMPLE_BORDER.fullmatch(first):
        end = _end_of_simple_table(lines, start)
        return end, list(_drawn_rows(tableparser.SimpleTableParser(), lines[start:end], place))
    if _GRID_BORDER.fullmatch(first):
        end = start
        while end < len(lines) and lines[end].lstrip().startswith(("+", "|")):
            end += 1
        return end, list(_drawn_rows(tableparser.GridTableParser(), lines[start:end], place))
    if directive := _TABLE_DIRECTIVE.fullmatch(first):
        end = start + 1
        while end < len(lines) and (not lines[end] or _indent(lines[end]) > _indent(lines[start])):
            end += 1
        read_rows = _csv_rows if directive["kind"] == "csv" else _listed_rows
        return end, list(read_rows(lines[start + 1 : end], Location(place.file, start + 2)))
    return start + 1, []


def _end_of_simple_table(lines: list[str], start: int) -> int:
    """It ends with its third border, or with an earlier one that an empty line follows."""
    borders = 1
    for number in range(start + 1, len(lines)):
        if _SIMPLE_BORDER.fullmatch(lines[number].strip()):
            borders += 1
            if borders == 3 or not any(lines[number + 1 : number + 2]):
                return number + 1
    return len(lines)


def _drawn_rows(
    parser: tableparser.TableParser, lines: list[str], place: Location
) -> Iterator[Row]:
    """The rows of a simple table or a grid table. A cell counts in each row that it spans."""
    block = StringList([line[_indent(lines[0]) :] for line in lines])
    block.pad_double_width(parser.double_width_pad_char)
    try:
        _, head, body = parser.parse(block)
    except (tableparser.TableMarkupError, IndexError, AssertionError) as error:
        line = place.line + getattr(error, "offset", 0)
        message = "the table is malformed. Line up its cells with its borders."
        raise OpdocsError(message, Location(place.file, line)) from None
    spanning: dict[tuple[int, int], str] = {}
    for number, cells in enumerate([*head, *body]):
        offset = 0
        for column, cell in enumerate(cells):
            if cell is not None:
                more_rows, _, offset, cell_lines = cell
                text = _plain(" ".join(cell_lines).replace(parser.double_width_pad_char, ""))
                spanning.update(((number + n, column), text) for n in range(more_rows + 1))
        texts = (spanning.get((number, column), "") for column in range(len(cells)))
        yield Row.of(Location(place.file, place.line + offset), texts)


def _listed_rows(lines: list[str], place: Location) -> Iterator[Row]:
    """The rows of a ``list-table``. A bullet that stands further right is part of its cell."""
    rows: list[tuple[int, list[str]]] = []
    row_indent = cell_indent = 0
    for number, line in enumerate(lines, place.line):
        text = line.strip()
        bullets = _BULLETS.match(text)
        assert bullets is not None  # each part of the pattern is optional
        if bullets["row"] and (not rows or _indent(line) <= row_indent):
            row_indent = _indent(line)
            cell_indent = row_indent + max(len(bullets["row"]), 2)
            rows.append((number, [text[bullets.end() :]] if bullets["cell"] else []))
        elif rows and bullets[0] and _indent(line) <= cell_indent:
            rows[-1][1].append(text[1:])
        elif rows and rows[-1][1]:
            rows[-1][1][-1] += f" {text}"
    for number, cells in rows:
        yield Row.of(Location(place.file, number), map(_plain, cells))


def _csv_rows(lines: list[str], place: Location) -> Iterator[Row]:
    """The rows of a ``csv-table``, from its options and its content or its file."""
    lines = [line.strip() for line in lines]
    options = {}
    while lines and (option := _OPTION.fullmatch(lines[0])):
        options[option["name"]] = option["value"] or ""
        lines, place = lines[1:], Location(place.file, place.line + 1)
    if "header" in options:
        yield from _rows_of_csv([options["header"]], place, ",")
    if "file" in options:
        path = Path(place.file).parent / options["file"]
        lines, place = read_text(path).split("\n"), Location(str(path), 1)
    delimiter = {"tab": "\t", "space": " "}.get(options.get("delim", ""), options.get("delim", ""))
    yield from _rows_of_csv(lines, place, delimiter[:1] or ",")


def _rows_of_csv(lines: list[str], place: Location, delimiter: str) -> Iterator[Row]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if any(cells):
                yield Row.of(Location(place.file, place.line + start), map(_plain, cells))
            start = reader.line_num
    except csv.Error as error:
        location = Location(place.file, place.line + start)
        raise OpdocsError(f"this is not CSV ({error}). Check its quotes.", location) from None


def _plain(text: str) -> str:
    """A cell on one line and without its markup, but for one backtick around code."""

    def content(markup: re.Match[str]) -> str:
        if code := markup["code"] or markup["role"]:
            return f"`{code}`"
        return _plain(markup["strong"]) if markup["strong"] else markup["link"] or markup["escaped"]

    return " ".join(_INLINE_MARKUP.sub(content, text).split())


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
