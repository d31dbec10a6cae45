"""What docutils leaves to a writer: a list's markers, a table's grid, a block's formulas."""

from __future__ import annotations

import re
from typing import Any

from docutils import nodes

_ROMAN_DIGITS = (
    *(("m", 1000), ("cm", 900), ("d", 500), ("cd", 400), ("c", 100), ("xc", 90), ("l", 50)),
    *(("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1)),
)


def markers_of(numbered: nodes.enumerated_list) -> list[str]:
    """Letters and Roman numerals are kept, because the text may refer to "case (b)"."""
    start = numbered.get("start", 1)
    numbers = range(start, start + len(numbered))
    kind = numbered["enumtype"]
    if kind == "arabic":
        return [f"{number}." for number in numbers]
    if kind.endswith("alpha"):
        labels = [chr(ord("a") + number - 1) for number in numbers]
    else:
        labels = [_roman(number) for number in numbers]
    cased = (label.upper() if kind.startswith("upper") else label for label in labels)
    return [f"{numbered['prefix']}{label}{numbered['suffix']}" for label in cased]


def _roman(number: int) -> str:
    numeral = ""
    for digit, value in _ROMAN_DIGITS:
        count, number = divmod(number, value)
        numeral += digit * count
    return numeral


def rows_of(group: Any) -> list[list[nodes.entry]]:
    """The header and then the rows, with an empty cell wherever another cell spans the place."""
    width = group["cols"]
    parts = [part for part in group if part.tagname in ("thead", "tbody")]
    rows = [row for part in parts for row in part]
    grid: dict[tuple[int, int], nodes.entry] = {}
    for top, row in enumerate(rows):
        for entry in row:
            left = next(column for column in range(width) if (top, column) not in grid)
            for down in range(entry.get("morerows", 0) + 1):
                for right in range(entry.get("morecols", 0) + 1):
                    grid[top + down, left + right] = nodes.entry()
            grid[top, left] = entry
    first = 0 if isinstance(parts[0], nodes.thead) else -1  # row -1 is an empty header
    return [
        [grid.get((top, column), nodes.entry()) for column in range(width)]
        for top in range(first, len(rows))
    ]


def formulas_of(latex: str) -> list[str]:
    """A blank line starts another formula, unless an environment is still open."""
    formulas: list[str] = []
    for part in filter(str.strip, re.split(r"\n\s*\n", latex)):
        if formulas and formulas[-1].count(r"\begin") > formulas[-1].count(r"\end"):
            formulas[-1] += "\n" + part
        else:
            formulas.append(part.strip("\n"))
    return formulas
