"""A table as rows of plain text, whichever format it was written in."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from sphinxext_opdocs.model import Location

#: A zero-width space, an emoji's style selector and a byte order mark.
_INVISIBLE = re.compile(r"[\u200b\ufe0f\ufeff]")


@dataclass(frozen=True)
class Row:
    """One row of a table. A column past its end reads as an empty cell."""

    location: Location
    cells: list[str]

    @classmethod
    def of(cls, location: Location, cells: Iterable[str]) -> Row:
        return cls(location, [_INVISIBLE.sub("", cell).strip() for cell in cells])

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def headings(self) -> list[str]:
        """The cells as headings are compared: in lower case, and without a leading ``#``."""
        return [without_backticks(cell).lstrip("# ").lower() or cell for cell in self.cells]


@dataclass(frozen=True)
class Table:
    header: Row
    rows: list[Row]
    #: The headings of the document that it stands under, the outermost first.
    sections: tuple[str, ...] = ()
    #: Whether it is part of a page for readers, so that all its columns may be shown.
    is_published: bool = False

    def column(self, position: int) -> list[str]:
        """The cells of a column that are not empty."""
        return [row[position] for row in self.rows if row[position]]


def without_backticks(cell: str) -> str:
    """Code keeps its backticks in a remark. In a name, a dtype or a heading they mean nothing."""
    return cell.replace("`", "")
