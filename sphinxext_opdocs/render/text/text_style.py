"""Plain text, for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from sphinxext_opdocs.prose.rst import one_line, printable, printable_lines
from sphinxext_opdocs.render.plain.style import Style, stacked
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_lines
from sphinxext_opdocs.render.views.tables import Cells


class PlainText(Style):
    """The style without markup. Tables are aligned with blanks, and code is indented."""

    @property
    def in_cell(self) -> Style:
        return _InCell()

    def text(self, text: str) -> str:
        return printable(text)

    def code(self, text: str) -> str:
        return one_line(text)

    def math(self, latex: str) -> str:
        return one_line(latex)

    def stress(self, inner: str, *, strong: bool = False) -> str:
        return inner

    def script(self, inner: str, *, is_raised: bool) -> str:
        sign = "^" if is_raised else "_"
        return sign + (inner if inner.isalnum() else f"({inner})")

    def link(self, inner: str, url: str, *, is_image: bool = False) -> str:
        return inner if inner == url else f"{inner} <{one_line(url)}>".lstrip()

    def paragraph(self, inner: str) -> str:
        return inner

    def heading(self, text: str) -> str:
        title = one_line(text)
        return f"{title}\n{'=' * len(title)}"

    def code_block(self, text: str, language: str = "") -> str:
        return self.quote(printable_lines(text))

    def math_block(self, latex: str) -> str:
        return self.code_block(latex)

    def quote(self, inner: str) -> str:
        return textwrap.indent(inner, "    ")

    def table(self, inner: Sequence[Cells]) -> str:
        header = _lines_of(inner[0])
        body = [line for row in inner[1:] for line in _lines_of(row)]
        widths = [max(map(len, column)) for column in zip(*header, *body, strict=True)]
        lines = list(header)
        if header:
            # The last column may be very wide, so its rule is only as long as its title.
            last_title = header[-1][-1]
            lines.append(["-" * width for width in (*widths[:-1], len(last_title))])
        lines += body
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def dtypes(self, rows: Sequence[DtypeRow]) -> str:
        return stacked(map(self._dtype_row, rows))

    def _dtype_row(self, row: DtypeRow) -> str:
        """Write the row's subject with its cells below, since a table would be too wide."""
        return "\n  ".join(map(self.text, [f"{row.subject}:", *dtype_lines(row)]))


class _InCell(PlainText):
    """The style inside a cell: each paragraph takes one line, and there are no blank lines."""

    def paragraph(self, inner: str) -> str:
        return one_line(inner)

    def blocks(self, inner: Iterable[str]) -> str:
        return "\n".join(filter(None, inner))


def _lines_of(row: Cells) -> list[Cells]:
    """Split a row into as many one-line rows as its tallest cell has lines."""
    return list(zip_longest(*(cell.splitlines() for cell in row), fillvalue=""))
