"""Markdown, with the HTML and MyST that people mix into it, as rst."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.docstrings import assemble, split_fields

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_CODE_OR_HTML = re.compile(
    r"(?P<code>^ *```.*?^ *```|`[^`\n]+`)"
    r"|<!--.*?-->"
    r"|<a +href=[\"'](?P<url>[^\"']*)[\"'][^>]*>(?P<title>.*?)</a>"
    r"|<(?P<script>su[bp])>(?P<raised>[^<`]+)</su[bp]>"
    r"|<(?P<tag>/?(?:br|p|d[ltd]|[uo]l|li|tt|code|pre|b|strong|i|em)) ?/?>",
    re.DOTALL | re.MULTILINE,
)
_TAGS = {
    **dict.fromkeys(["tt", "/tt", "code", "/code"], "`"),
    **dict.fromkeys(["b", "/b", "strong", "/strong"], "**"),
    **dict.fromkeys(["i", "/i", "em", "/em"], "*"),
    **dict.fromkeys(["p", "/p", "dl", "/dl", "dt", "dd", "ul", "/ul", "ol", "/ol"], "\n\n"),
    **dict.fromkeys(["pre", "/pre"], "\n```\n"),
    "li": "\n- ",
}
_MYST_NAME = re.compile(r"\{([\w:-]+)\}")
_VERBATIM_DIRECTIVES = ("math", "code", "code-block", "doctest")


def from_markdown(text: str, location: Location | None, base_url: str = "") -> Prose | None:
    rest, arguments, returns = split_fields(text)
    arguments = tuple(replace(a, text=to_rst(a.text, base_url)) for a in arguments)
    return assemble(to_rst(rest, base_url), arguments, to_rst(returns, base_url), location)


def to_rst(text: str, base_url: str = "") -> str:
    """Relative links are resolved against *base_url*."""
    plain = _CODE_OR_HTML.sub(_without_html, textwrap.dedent(text))
    return _Converter(base_url).blocks(_parser()(plain).children)


@cache
def _parser() -> Callable[[str], SyntaxTreeNode]:
    # Imported late: a rebuild with nothing changed has no Markdown to read.
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.myst_role import myst_role_plugin

    # HTML is off: known tags become Markdown first, and `tensor<float>` stays text.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.use(myst_role_plugin)
    parser.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
    )
    return lambda text: SyntaxTreeNode(parser.parse(text))


def _without_html(match: re.Match[str]) -> str:
    if match["url"]:
        return f"[{match['title']}]({match['url']})"
    if match["script"]:
        return f"{{{match['script']}}}`{match['raised']}`"
    return _TAGS.get(match["tag"], " ") if match["tag"] else match["code"] or ""


def _text_of(node: SyntaxTreeNode) -> str:
    if node.children:
        return "".join(_text_of(child) for child in node.children)
    return " " if node.type.endswith("break") else node.content


class _Converter:
    def __init__(self, base_url: str) -> None:
        self.base_url = base_url

    def blocks(self, nodes: Sequence[SyntaxTreeNode]) -> str:
        return "\n\n".join(filter(None, map(self._block, nodes)))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "paragraph" | "th" | "td":
                return self._paragraph(node)
            case "heading":
                title = self._paragraph(node)
                return f".. rubric:: {title}" if title else ""
            case "fence" | "code_block":
                return self._code(node.info.strip(), node.content.strip("\n"))
            case "math_block" | "math_inline_double":
                return self._code("{math}", node.content.strip())
            case "bullet_list" | "ordered_list":
                start = int(node.attrs.get("start", 1))
                return "\n\n".join(
                    rst.hang(
                        "- " if node.type == "bullet_list" else f"{number}. ",
                        self.blocks(item.children),
                    )
                    for number, item in enumerate(node.children, start)
                )
            case "blockquote":
                # The empty comment keeps the quote out of whatever block precedes it.
                return "..\n\n" + rst.hang("   ", self.blocks(node.children))
            case "table":
                rows = [row.children for part in node.children for row in part.children]
                header, *body = ([self._block(cell) for cell in row] for row in rows)
                return rst.list_table(header, body or [[""] * len(header)])
        return ""

    def _code(self, info: str, content: str) -> str:
        directive = _MYST_NAME.match(info)
        if directive and directive[1] == "eval-rst":
            return content
        if directive:
            verbatim = directive[1] in _VERBATIM_DIRECTIVES
            body = content if verbatim else to_rst(content, self.base_url)
            return f".. {directive[1]}::{info[directive.end() :]}\n\n" + rst.hang("   ", body)
        if not content.strip():
            return ""
        # Sphinx tries a plain literal block as Python, and does not warn when that fails.
        opening = "::" if info.lower() in ("python", "py", "pycon") else ".. code:: text"
        return f"{opening}\n\n" + rst.hang("   ", content)

    def _paragraph(self, node: SyntaxTreeNode) -> str:
        """A displayed formula interrupts it."""
        parts: list[str] = []
        runs = groupby(node.children[0].children, lambda n: n.type == "math_inline_double")
        for is_formula, children in runs:
            parts += map(self._block, children) if is_formula else [self._line(children)]
        return "\n\n".join(filter(None, parts))

    def _line(self, children: Iterable[SyntaxTreeNode]) -> str:
        written = ""
        text = ""
        for child in children:
            if child.type in ("text", "softbreak", "hardbreak", "s"):
                text += _text_of(child)
                continue
            written = _join(written, _escape(text, first=not written))
            written = _join(written, self._markup(child))
            text = ""
        return _join(written, _escape(text, first=not written)).strip()

    def _markup(self, node: SyntaxTreeNode) -> str:
        # rst cannot nest inline markup, so only the outermost kind survives.
        text = _text_of(node).strip()
        if node.type == "code_inline":
            return rst.literal(text)
        if node.type == "myst_role":
            return f":{node.meta['name']}:`{text}`"
        if node.type == "math_inline":
            return f":math:`{rst.one_line(text)}`"
        if node.type in ("link", "image"):
            url = urljoin(self.base_url, str(node.attrs.get("href") or node.attrs.get("src", "")))
            return rst.link(text, url) if url else rst.escape(text)
        stars = "**" if node.type == "strong" else "*"
        return f"{stars}{rst.escape_inline(text)}{stars}" if text else ""


def _escape(text: str, *, first: bool) -> str:
    if first and text.strip():
        return rst.escape(text) + (" " if text[-1].isspace() else "")
    return rst.escape_inline(text)


def _join(left: str, right: str) -> str:
    """rst recognises inline markup only at a word boundary; an escaped space makes one."""
    touching = left and right and left[-1] != " " and not re.match(r" |[.,;)](\s|$)", right)
    return f"{left}\\ {right}" if touching else left + right
