"""Markdown that reads the same in GitHub's dialect and in Python-Markdown, which MkDocs uses.

Python-Markdown is the older of the two. It knows fewer backslash escapes, nests by four blanks,
has no fenced code inside a list or a quote, and joins neighbouring lists and quotes.
"""

from __future__ import annotations

import re
import string
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from sphinxext_opdocs.prose.rst import hanging_indent, one_line, printable, printable_lines
from sphinxext_opdocs.prose.safe_links import is_safe
from sphinxext_opdocs.render.markdown.tex import respelled
from sphinxext_opdocs.render.plain.style import BULLET, Item, Style, stacked
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_lists
from sphinxext_opdocs.render.views.tables import Cells

#: It shows nothing, and keeps apart two things that a parser would otherwise read as one.
_DIVIDER = "<!-- -->"
#: A sign that has to be escaped in text.
_MARKUP = re.compile(
    r"[\\`*\[\]{<>|#&~$]"
    # An underscore at the start or the end of a word. Inside a word it is no emphasis.
    r"|(?<!\w)_|_(?![^\W_])"
    # GitHub would make a link of a bare address, and show the escapes in it.
    r"|:(?=//)|(?<=www)\."
    # Python-Markdown takes "[a]:" for a link's definition, even when the bracket is escaped.
    r"|(?<=\]):"
)
#: Both dialects know a backslash before these. Any other sign needs an entity.
_TAKES_A_BACKSLASH = "\\`*_[]{>|#+-.!)"
#: A sign that would make a paragraph a list item, a rule, a display formula or a MyST block.
_BLOCK_SIGN = re.compile(r"^[-+=%:]|^!(?=!)|^\\\[")
#: A number at the start of a paragraph that would make it a list item, such as "1." or "2)".
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
#: The markers that Markdown's own lists can have.
_LIST_MARKER = re.compile(r"-|\d{1,9}\.")
#: The start of a line that belongs to a list or to indented code: a marker, or a blank.
_IN_A_LIST = re.compile(r"- |\d+\. | ")
#: The start of a list, indented code, a quote, a table, a formula, a code block, or of nothing.
_OTHER_THAN_A_PARAGRAPH = re.compile(r"- |\d+\. |[ >|]|\$\$|```|<pre>|$")
#: Python-Markdown looks for HTML before it looks for code, and rewrites these even in code.
_ALTERED_IN_CODE = re.compile(r"&#|</|<[!?]")
#: What may follow a code fence, such as ``c++``.
_LANGUAGE = re.compile(r"[\w#.+-]+", re.ASCII)
#: Everything from the first to the last character that is no blank.
_WITHOUT_OUTER_BLANKS = re.compile(r"\S(.*\S)?", re.DOTALL)
_STARTS_WITH_A_LETTER_OR_COMMAND = re.compile(r"[A-Za-z\\]")


@dataclass(frozen=True)
class Markdown(Style):
    """The Markdown style. ``Style`` says what each method is for."""

    #: Whether this is the content of a list item or a quote, where code cannot be fenced.
    is_nested: bool = field(default=False, kw_only=True)

    @property
    def nested(self) -> Style:
        return replace(self, is_nested=True)

    @property
    def in_cell(self) -> Style:
        return _InCell(self)

    def text(self, text: str) -> str:
        return _escaped(printable(text))

    def code(self, text: str) -> str:
        text = one_line(text)
        # In a table, one dialect needs a backslash before a bar, and the other shows it.
        if "|" in text or _ALTERED_IN_CODE.search(text):
            return _as_html("code", text)
        if "`" in text:
            fence = _fence(text, shortest=1)
            return f"{fence} {text} {fence}"
        return f"`{text}`" if text else ""

    def math(self, latex: str) -> str:
        formula = respelled(latex)
        return f"${formula}$" if formula else ""

    def stress(self, inner: str, *, strong: bool = False) -> str:
        stars = "**" if strong else "*"
        # Stars next to a blank make no emphasis, so blanks at either end stay outside them.
        return _WITHOUT_OUTER_BLANKS.sub(rf"{stars}\g<0>{stars}", inner)

    def script(self, inner: str, *, is_raised: bool) -> str:
        return f"<sup>{inner}</sup>" if is_raised else f"<sub>{inner}</sub>"

    def link(self, inner: str, url: str, *, is_image: bool = False) -> str:
        if not self.may_link(url, is_image=is_image):
            is_titled = inner not in ("", self.text(url))
            return f"{inner} ({self.code(url)})" if is_titled else self.code(url)
        address = quote(url, safe="%/:?#[]@!&()*+,;=").replace("&", "&amp;")
        return f"![{inner}](<{address}>)" if is_image else f"[{inner}](<{address}>)"

    def may_link(self, url: str, *, is_image: bool) -> bool:
        """Whether *url* may become a link. Any other address is shown as code."""
        return is_safe(url, is_image=is_image)

    def spans(self, inner: Iterable[str]) -> str:
        written = ""
        for span in filter(None, inner):
            if written and _would_interfere(written[-1], span[0]):
                written += _DIVIDER
            written += span
        return written

    def paragraph(self, inner: str) -> str:
        line = _BLOCK_SIGN.sub(lambda match: _entity(match[0][-1]), one_line(inner))
        return _LIST_NUMBER.sub(r"\1\\\2", line)  # "1." becomes "1\."

    def heading(self, text: str) -> str:
        return f"## {self.text(text)}"

    def code_block(self, text: str, language: str = "") -> str:
        code = printable_lines(text)
        if self.is_nested and _ALTERED_IN_CODE.search(code):
            return _as_html("pre", code)
        if self.is_nested:
            return textwrap.indent(code.strip("\n").rstrip(), "    ")
        if not _LANGUAGE.fullmatch(language):
            language = ""
        fence = _fence(code, shortest=3)
        return f"{fence}{language}\n{code}\n{fence}"

    def math_block(self, latex: str) -> str:
        formula = respelled(latex)
        # On a line of its own, a formula that starts with a sign or a number could open a list.
        if _STARTS_WITH_A_LETTER_OR_COMMAND.match(formula) and not self.is_nested:
            return f"$$\n{formula}\n$$"
        return f"$${formula}$$" if formula else ""

    def blocks(self, inner: Iterable[str]) -> str:
        written: list[str] = []
        for block in filter(None, inner):
            if written and _would_continue(written[-1], block):
                written.append(_DIVIDER)
            written.append(block)
        return stacked(written)

    def marked_items(self, items: Sequence[Item]) -> str:
        if not all(_LIST_MARKER.fullmatch(marker) for marker, _ in items):
            return self.labelled_paragraphs(items)
        written = [_list_item(marker, inner) for marker, inner in items]
        is_loose = any("\n\n" in item for item in written)
        return stacked(written) if is_loose else "\n".join(written)

    def labelled_paragraphs(self, items: Sequence[Item]) -> str:
        """Write a list whose markers Markdown would not show, such as ``(a)``, as paragraphs."""
        written = []
        for marker, inner in items:
            label = self.paragraph(self.text(marker))
            if _OTHER_THAN_A_PARAGRAPH.match(inner):
                written += [label, inner]
            else:
                written.append(f"{label} {inner}")
        return stacked(written)

    def quote(self, inner: str) -> str:
        return "\n".join(f"> {line}".rstrip() for line in inner.splitlines())

    def table(self, inner: Sequence[Cells]) -> str:
        header, *body = inner
        rule = ["---"] * len(header)
        return "\n".join(map(_table_line, [header, rule, *body]))

    def dtypes(self, rows: Sequence[DtypeRow]) -> str:
        return self.table([list(map(self.text, row)) for row in dtype_lists(rows)])


@dataclass(frozen=True)
class _InCell(Markdown):
    """The style inside a table's cell, which can hold no blocks.

    Blocks are written as lines, and the table joins those with ``<br>``.
    """

    #: The style around the table, which decides about links.
    page: Markdown

    def may_link(self, url: str, *, is_image: bool) -> bool:
        return self.page.may_link(url, is_image=is_image)

    def reference(self, title: str, target: str) -> str:
        return self.page.reference(title, target)

    def math(self, latex: str) -> str:
        # A bar would end the cell, so the rule between an array's columns is a dashed one here.
        return super().math(latex).replace("|", ":")

    def paragraph(self, inner: str) -> str:
        return one_line(inner)

    def code_block(self, text: str, language: str = "") -> str:
        # The lines of a <pre> would not wrap, and one long line would widen the whole table.
        return self.blocks(map(self._line_of_code, printable_lines(text).splitlines()))

    def _line_of_code(self, line: str) -> str:
        indentation = len(line) - len(line.lstrip())
        return "&ensp;" * indentation + self.code(line)

    def math_block(self, latex: str) -> str:
        return self.math(rf"\displaystyle {latex}")

    def blocks(self, inner: Iterable[str]) -> str:
        return "\n".join(filter(None, inner))

    def marked_items(self, items: Sequence[Item]) -> str:
        lines = []
        for marker, inner in items:
            first, _, rest = inner.partition("\n")
            label = "•" if marker == BULLET else self.text(marker)
            lines += [f"{label} {first}", self.quote(rest)]
        return self.blocks(lines)

    def quote(self, inner: str) -> str:
        return textwrap.indent(inner, "&emsp;")

    def table(self, inner: Sequence[Cells]) -> str:
        return self.blocks(r" \| ".join(row) for row in inner if any(row))


def _table_line(row: Cells) -> str:
    cells = [cell.replace("\n", " <br> ") for cell in row]
    return f"| {' | '.join(cells)} |"


def _entity(sign: str) -> str:
    return f"&#{ord(sign)};"


def _escaped(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        sign = match[0]
        return f"\\{sign}" if sign in _TAKES_A_BACKSLASH else _entity(sign)

    return _MARKUP.sub(escape, text)


def _as_html(tag: str, code: str) -> str:
    """Write *code* as an HTML element on one line.

    Its signs become entities, which mean the same whether or not a parser reads them as Markdown.
    """
    escaped = re.sub(rf"{_MARKUP.pattern}|\n", lambda match: _entity(match[0]), code)
    return f"<{tag}>{escaped}</{tag}>"


def _would_interfere(left: str, right: str) -> bool:
    """Whether the last character of one span and the first of the next would change the markup."""
    if left + right in ("``", "$$", "**", "!["):
        return True
    for sign, neighbour in (left, right), (right, left):
        # Stars make emphasis reliably only beside a blank or punctuation.
        if sign == "*" and neighbour not in string.whitespace + string.punctuation:
            return True
        # Beside a digit, a dollar sign may be taken for money.
        if sign == "$" and neighbour.isdigit():
            return True
    return False


def _would_continue(above: str, below: str) -> bool:
    """Whether *below* would become part of the list, indented code or quote that ends *above*."""
    last_line = above.rpartition("\n")[2]
    if last_line.startswith(">"):
        return below.startswith(">")
    return bool(_IN_A_LIST.match(last_line) and _IN_A_LIST.match(below))


def _list_item(marker: str, inner: str) -> str:
    if _OTHER_THAN_A_PARAGRAPH.match(inner):
        # The dialects disagree about any block but a paragraph on the marker's own line.
        inner = stacked([_DIVIDER, inner])
    has_several_blocks = "\n\n" in inner
    if has_several_blocks:  # Python-Markdown needs the later ones indented by four blanks
        return hanging_indent(f"{marker} ".ljust(4), inner)
    return hanging_indent(f"{marker} ", inner)


def _fence(text: str, shortest: int) -> str:
    """Return a run of backticks that is longer than any in *text*, and at least *shortest* long."""
    longest_inside = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_inside + 1)
