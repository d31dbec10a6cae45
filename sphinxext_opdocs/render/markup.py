"""The rst that templates ask for by name: tables, badges, signatures, references."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

from sphinxext_opdocs.model import Answer
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.dtype_table import DtypeRow
from sphinxext_opdocs.render.overloads import Signature

Cells = Sequence[str]


def without_empty_columns(header: Cells, rows: Sequence[Cells]) -> list[list[str]]:
    """The header and then the rows."""
    kept = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return [[row[column] for column in kept] for row in (header, *rows)]


def dtype_lists(rows: Sequence[DtypeRow]) -> list[list[str]]:
    """A dtype table as plain text, with lists where HTML has a column for each dtype."""
    return without_empty_columns(
        ["Device", "Operator", "Supported", "Not supported", "Unknown"],
        [
            [row.device, ", ".join(row.overloads), "", row.words, ""]
            if row.words
            else [row.device, ", ".join(row.overloads), *map(row.listed, get_args(Answer))]
            for row in rows
        ],
    )


class PlainMarkup:
    """Standard rst, which needs no extension."""

    def table(self, header: Cells, rows: Sequence[Cells], kind: str = "") -> str:
        if not rows:
            return ""
        head, *body = without_empty_columns(header, rows)
        return rst.list_table(head, body)

    def dtype_table(self, rows: Sequence[DtypeRow]) -> str:
        header, *body = dtype_lists(rows)
        return self.table(header, [[rst.escape(cell) for cell in row] for row in body])

    def dtype_matrix(self, rows: Sequence[DtypeRow], targets: Sequence[object]) -> str:
        return self.dtype_table(rows)

    def signatures(self, signatures: Sequence[Signature]) -> str:
        return "\n".join(f"| {rst.literal(signature.text)}" for signature in signatures)

    def badges(self, badges: Sequence[str]) -> str:
        return ", ".join(f"*{rst.escape_inline(rst.one_line(badge))}*" for badge in badges)

    def bar(self, documented: int, generated_only: int, absent: int) -> str:
        return ""

    def note(self, text: str) -> str:
        return text

    def excerpt(self, text: str) -> str:
        return text

    def reference(self, address: str, title: str) -> str:
        return rst.literal(title)

    def link(self, title: str, target: str) -> str:
        if "/" in target:
            return rst.link(title, target)
        return f"{rst.escape(title)}: {rst.literal(target)}"

    def graph(self, source: str) -> str:
        return ""
