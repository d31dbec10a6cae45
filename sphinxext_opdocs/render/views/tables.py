"""What holds for a table in any format."""

from __future__ import annotations

from collections.abc import Sequence

Cells = Sequence[str]


def without_empty_columns(header: Cells, rows: Sequence[Cells]) -> list[list[str]]:
    """The header and then the rows."""
    kept = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return [[row[column] for column in kept] for row in (header, *rows)]
