"""Parsing Markdown, with the HTML and MyST that people mix into it."""

from __future__ import annotations

import re
import textwrap
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.tree import SyntaxTreeNode

_CODE = r"(?P<code>^ *```.*?^ *```|`[^`\n]+`)"
_CODE_OR_HTML = re.compile(
    rf"{_CODE}|<!--.*?-->"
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
#: In casual text, the markup that can only have been meant, and else the signs to keep.
_MEANT_OR_SIGN = re.compile(
    r"(?P<meant>`[^`]+`|\$\$.+?\$\$|\$[^\s$](?:[^$]*[^\s$])?\$|\\[*_`]|<\w+://[^>]*>"
    r"|(?<![\w\])])\[[^\]]+\]\([^)\s]*[/.#][^)\s]*\)"
    r"|(?<![^\s(])(?P<stars>\*{1,2})[^\s*=](?:[^*=]*[^\s*])?(?<! [A-Z])(?P=stars)"
    r"(?![^\s.,;:!?)]))"
    r"|[*_\\\[~]",
    re.DOTALL,
)
#: A line that only looks like a heading, or like a list because a formula goes on in it.
_FALSE_BLOCK = re.compile(
    rf"{_CODE}|^ {{0,3}}(?=#+ [a-z])"
    r"|(?P<formula>^\w[^\n]*=[^\n]*[^:.\n](?:\n *[-+*] [^\n]*)+)",
    re.DOTALL | re.MULTILINE,
)


def parse(text: str, *, is_casual: bool = False) -> SyntaxTreeNode:
    """Casual text, such as a comment, was not written as Markdown, and must lose no sign to it."""
    # Imported late: a rebuild with nothing changed has no Markdown to read.
    from markdown_it.tree import SyntaxTreeNode

    text = _CODE_OR_HTML.sub(_without_html, textwrap.dedent(text))
    if is_casual:
        text = _FALSE_BLOCK.sub(_as_running_text, text)
    return SyntaxTreeNode(_parser(is_casual).parse(text))


@cache
def _parser(is_casual: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.colon_fence import colon_fence_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin
    from mdit_py_plugins.myst_blocks import myst_block_plugin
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
    if is_casual:
        parser.disable(["blockquote", "reference"])
        parser.core.ruler.before("inline", "keep_signs", _keep_signs)
        return parser
    return parser.use(front_matter_plugin).use(colon_fence_plugin).use(myst_block_plugin)


def _without_html(match: re.Match[str]) -> str:
    if match["url"]:
        return f"[{match['title']}]({match['url']})"
    if match["script"]:
        return f"{{{match['script']}}}`{match['raised']}`"
    return _TAGS.get(match["tag"], " ") if match["tag"] else match["code"] or ""


def _as_running_text(match: re.Match[str]) -> str:
    if match["formula"]:
        return match["formula"].replace("\n", " ")
    return match["code"] or "&#32;"


def _keep_signs(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "inline":
            token.content = _MEANT_OR_SIGN.sub(lambda m: m["meant"] or f"\\{m[0]}", token.content)
