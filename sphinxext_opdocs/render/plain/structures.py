"""What docutils leaves a writer to work out: list markers, table grids and separate formulas."""

from __future__ import annotations

import re

from docutils import nodes

_ROMAN_DIGITS = (
    *(("m", 1000), ("cm", 900), ("d", 500), ("cd", 400), ("c", 100), ("xc", 90), ("l", 50)),
    *(("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1)),
)


def markers_of(numbered: nodes.enumerated_list) -> list[str]:
    """Return the marker of each item, such as ``1.`` or ``(b)``.

    Letters and Roman numerals are kept, because the text may refer to "case (b)".
    """
    start = numbered.get("start", 1)
    numbers = range(start, start + len(numbered))
    kind = numbered["enumtype"]
    if kind == "arabic":
        return [f"{number}." for number in numbers]
    if kind.endswith("alpha"):
        labels = [chr(ord("a") + number - 1) for number in numbers]
    else:
        labels = [_roman(number) for number in numbers]
    if kind.startswith("upper"):
        labels = [label.upper() for label in labels]
    return [f"{numbered['prefix']}{label}{numbered['suffix']}" for label in labels]


def _roman(number: int) -> str:
    numeral = ""
    for digit, value in _ROMAN_DIGITS:
        count, number = divmod(number, value)
        numeral += digit * count
    return numeral


def rows_of(group: nodes.tgroup) -> list[list[nodes.entry]]:
    """Return the header and then the rows of a table, all of the same width.

    Markdown has no cells that span rows or columns, so the places that such a cell covers get empty
    ones. It has no tables without a header either, so a missing header becomes an empty one.
    """
    width = group["cols"]
    rows: list[nodes.Node] = []
    for part in group.children:
        if isinstance(part, (nodes.thead, nodes.tbody)):
            rows += part.children
    grid = _cells_by_place(rows, width)

    table = []
    if not any(isinstance(part, nodes.thead) for part in group.children):
        table.append([nodes.entry() for _ in range(width)])
    for top in range(len(rows)):
        table.append([grid.get((top, column), nodes.entry()) for column in range(width)])
    return table


def _cells_by_place(rows: list[nodes.Node], width: int) -> dict[tuple[int, int], nodes.entry]:
    """Give each cell its row and column. It goes to the first place in its row that is free."""
    grid: dict[tuple[int, int], nodes.entry] = {}
    for top, row in enumerate(rows):
        for entry in row.children:
            assert isinstance(entry, nodes.entry)
            left = next(column for column in range(width) if (top, column) not in grid)
            for down in range(entry.get("morerows", 0) + 1):
                for right in range(entry.get("morecols", 0) + 1):
                    grid[top + down, left + right] = nodes.entry()
            grid[top, left] = entry
    return grid


def formulas_of(latex: str) -> list[str]:
    """Split a ``math`` block at its blank lines, except those inside an environment."""
    formulas: list[str] = []
    for part in re.split(r"\n\s*\n", latex):
        if not part.strip():
            continue
        if formulas and _has_open_environment(formulas[-1]):
            formulas[-1] += "\n" + part
        else:
            formulas.append(part.strip("\n"))
    return formulas


def _has_open_environment(latex: str) -> bool:
    return latex.count(r"\begin") > latex.count(r"\end")
