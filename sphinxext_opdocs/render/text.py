"""Plain text, for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import get_args

from sphinxext_opdocs.model import Mark
from sphinxext_opdocs.prose.rst import one_line, printable
from sphinxext_opdocs.render.plain.style import Style, stacked
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow
from sphinxext_opdocs.render.views.tables import Cells


class Text(Style):
    def text(self, text: str) -> str:
        return printable(text)

    def code(self, text: str) -> str:
        return one_line(text)

    def math(self, latex: str) -> str:
        return one_line(latex)

    def stress(self, inner: str, *, strong: bool = False) -> str:
        return inner

    def link(self, inner: str, url: str, *, is_image: bool = False) -> str:
        return url if inner == url else f"{inner} <{url}>"

    def paragraph(self, inner: str) -> str:
        return inner

    def heading(self, text: str) -> str:
        title = one_line(text)
        return f"{title}\n{'=' * len(title)}"

    def code_block(self, text: str, language: str = "") -> str:
        return self.quote(text)

    def math_block(self, latex: str) -> str:
        return self.quote(latex)

    def quote(self, inner: str) -> str:
        return textwrap.indent(inner, "    ")

    def table(self, inner: Sequence[Cells]) -> str:
        header, *body = ([one_line(cell) for cell in row] for row in inner)
        widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
        # The last column may be very wide, so its rule is only as long as its title.
        rule = ["-" * width for width in (*widths[:-1], len(header[-1]))]
        lines = ("  ".join(map(str.ljust, row, widths)) for row in (header, rule, *body))
        return "\n".join(line.rstrip() for line in lines)

    def dtypes(self, rows: Sequence[DtypeRow]) -> str:
        return stacked(map(self._dtype_row, rows))

    def _dtype_row(self, row: DtypeRow) -> str:
        lists = {answer: row.listed(answer) for answer in get_args(Mark)}
        answers = [f"{answer}: {names}" for answer, names in lists.items() if names]
        lines = [row.words] if row.words else answers
        return "\n  ".join(map(self.text, [f"{row.subject}:", *lines]))
