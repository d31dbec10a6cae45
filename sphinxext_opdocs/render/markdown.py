"""Markdown, with GitHub's tables and dollar signs around formulas."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import quote

from sphinxext_opdocs.prose.rst import one_line, printable
from sphinxext_opdocs.render.plain.style import Style
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_lists
from sphinxext_opdocs.render.views.tables import Cells

_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$]|(?<!\w)_|_(?![^\W_])")
#: Before the sign that would turn a line into a list item, a rule or a title's underline.
_BLOCK_SIGN = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))", re.MULTILINE)


class Markdown(Style):
    def text(self, text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", printable(text))

    def code(self, text: str) -> str:
        text = one_line(text)
        if "`" in text:
            return f"{_fence(text, 1)} {text} {_fence(text, 1)}"
        return f"`{text}`" if text else ""

    def math(self, latex: str) -> str:
        return f"${one_line(latex)}$"

    def stress(self, inner: str, *, strong: bool = False) -> str:
        return f"**{inner}**" if strong else f"*{inner}*"

    def link(self, inner: str, url: str, *, is_image: bool = False) -> str:
        written = f"[{inner}](<{quote(url, safe='%/:?#[]@!$&()*+,;=')}>)"
        return f"!{written}" if is_image else written

    def paragraph(self, inner: str) -> str:
        return _BLOCK_SIGN.sub(r"\1\\", inner)

    def heading(self, text: str) -> str:
        return f"## {self.text(text)}"

    def code_block(self, text: str, language: str = "") -> str:
        return f"{_fence(text, 3)}{language}\n{text}\n{_fence(text, 3)}"

    def math_block(self, latex: str) -> str:
        lines = filter(str.strip, latex.split("\n"))  # a blank one would end the formula
        return "\n".join(["$$", *lines, "$$"])

    def quote(self, inner: str) -> str:
        return "\n".join(f"> {line}".rstrip() for line in inner.split("\n"))

    def table(self, inner: Sequence[Cells]) -> str:
        header, *body = ([_as_cell(cell) for cell in row] for row in inner)
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))

    def dtypes(self, rows: Sequence[DtypeRow]) -> str:
        return self.table([[self.text(cell) for cell in row] for row in dtype_lists(rows)])


def _fence(text: str, shortest: int) -> str:
    longest_inside = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_inside + 1)


def _as_cell(inner: str) -> str:
    # In a table a bar ends the cell even inside code.
    return re.sub(r"(?<!\\)\|", r"\\|", one_line(inner))
