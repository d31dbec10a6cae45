"""Parsing Markdown, with the HTML and MyST that people mix into it.

Some texts are *casual*: C++ comments and ONNX's descriptions may use Markdown, but were often
written without a thought for it. An ordinary parser would drop the stars of ``gain*x + shift*y``
and show ``x + shift`` in italics. So in casual text, only markup that is clearly deliberate counts,
and every other character is kept.
"""

from __future__ import annotations

import re
import textwrap
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.tree import SyntaxTreeNode

#: A fenced block or a code span. Patterns match this first, in order to leave its inside alone.
_CODE = r"(?P<code>^ *```.*?^ *```|`[^`\n]+`)"
_CODE_OR_HTML = re.compile(
    rf"{_CODE}"
    r"|<!--.*?-->"
    r"|<a +href=[\"'](?P<url>[^\"']*)[\"'][^>]*>(?P<title>.*?)</a>"
    r"|<(?P<sub_or_sup>su[bp])>(?P<small_text>[^<`]+)</su[bp]>"
    r"|<(?P<tag>/?(?:br|p|d[ltd]|[uo]l|li|tt|code|pre|b|strong|i|em)) ?/?>",
    re.DOTALL | re.MULTILINE,
)
#: The other tags that the pattern knows, such as <br>, become a space.
_MARKDOWN_FOR_TAG = {
    **dict.fromkeys(["tt", "/tt", "code", "/code"], "`"),
    **dict.fromkeys(["b", "/b", "strong", "/strong"], "**"),
    **dict.fromkeys(["i", "/i", "em", "/em"], "*"),
    **dict.fromkeys(["p", "/p", "dl", "/dl", "dt", "dd", "ul", "/ul", "ol", "/ol"], "\n\n"),
    **dict.fromkeys(["pre", "/pre"], "\n```\n"),
    "li": "\n- ",
}

#: Stars around whole words, such as ``*very*``, and not those of ``a*b*c`` or ``*out = *in``.
_DELIBERATE_EMPHASIS = (
    r"(?<![^\s(])(?P<stars>\*{1,2})"  # It opens at the start of a word,
    r"[^\s*=](?:[^*=]*[^\s*])?"  # has no assignment inside,
    r"(?<! [A-Z])"  # does not end in a pointer type such as "T*",
    r"(?P=stars)(?![^\s.,;:!?)])"  # and closes at the end of a word.
)
_DELIBERATE_MARKUP = (
    r"`[^`]+`"  # A code span.
    r"|\$\$.+?\$\$|\$[^\s$](?:[^$]*[^\s$])?\$"  # A formula.
    r"|\\[*_`<>\[\]\"]"  # A character that the author has escaped.
    r"|<\w+://[^>]*>|<[\w.+-]+@[\w.-]+>"  # An address in angle brackets, unlike <at::Tensor>.
    r"|(?<![\w\])])\[[^\]]+\]\([^)\s]*[/.#][^)\s]*\)"  # A link, and not a call like table[i](x).
    rf"|{_DELIBERATE_EMPHASIS}"
)
_MARKUP_OR_SPECIAL_CHARACTER = re.compile(
    rf"(?P<deliberate>{_DELIBERATE_MARKUP})|[*_\\\[~<]", re.DOTALL
)
#: Lines of casual text that Markdown would mistake for a heading or a list.
_ACCIDENTAL_BLOCK = re.compile(
    rf"{_CODE}"
    # The place before a "#" that means "number", as in "# of rows".
    r"|^ {0,3}(?=#+ [a-z])"
    # An equation that goes on in lines that start with "+", "-" or "*".
    r"|(?P<equation>^\w[^\n]*=[^\n]*[^:.\n](?:\n *[-+*] [^\n]*)+)",
    re.DOTALL | re.MULTILINE,
)
#: A line that starts with this character reference for a space cannot be a heading.
_ENCODED_SPACE = "&#32;"


def parse(text: str, *, is_casual: bool = False) -> SyntaxTreeNode:
    """Return the syntax tree of a Markdown text. Common HTML tags count as their Markdown."""
    # Imported late, because a rebuild in which nothing has changed reads no Markdown.
    from markdown_it.tree import SyntaxTreeNode

    text = _CODE_OR_HTML.sub(_html_as_markdown, textwrap.dedent(text))
    if is_casual:
        text = _ACCIDENTAL_BLOCK.sub(_as_running_text, text)
    return SyntaxTreeNode(_parser(is_casual).parse(text))


@cache
def _parser(is_casual: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.colon_fence import colon_fence_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin
    from mdit_py_plugins.myst_blocks import myst_block_plugin
    from mdit_py_plugins.myst_role import myst_role_plugin

    # HTML is off. The tags that we know are Markdown by now, and `tensor<float>` must stay text.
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
        # "> 0 means forward" is not a quote, and "[1]: paper" does not define a link.
        parser.disable(["blockquote", "reference"])
        parser.core.ruler.before("inline", "escape_accidental_markup", _escape_accidental_markup)
    else:
        parser.use(front_matter_plugin).use(colon_fence_plugin).use(myst_block_plugin)
    return parser


def _html_as_markdown(match: re.Match[str]) -> str:
    if match["code"]:
        return match["code"]
    if match["url"]:
        return f"[{match['title']}]({match['url']})"
    if match["sub_or_sup"]:
        return f"{{{match['sub_or_sup']}}}`{match['small_text']}`"  # A MyST role.
    if match["tag"] and _is_template_argument(match):
        return match[0]
    if match["tag"]:
        return _MARKDOWN_FOR_TAG.get(match["tag"], " ")
    return ""  # A comment, or a link with no address.


def _is_template_argument(tag: re.Match[str]) -> bool:
    """Whether it is the end of something like ``Tile<i>``: it follows a word, and is not closed."""
    text, name = tag.string, tag["tag"]
    follows_word = text[tag.start() - 1 : tag.start()].isalnum()
    return follows_word and len(name) == 1 and f"</{name}>" not in text[tag.end() :]


def _as_running_text(match: re.Match[str]) -> str:
    if match["code"]:
        return match["code"]
    if match["equation"]:
        return match["equation"].replace("\n", " ")
    return _ENCODED_SPACE


def _escape_accidental_markup(state: StateCore) -> None:
    """Escape each special character that is not part of deliberate markup.

    markdown-it calls this after it has found the blocks, and before it parses their insides.
    """

    def escaped(match: re.Match[str]) -> str:
        return match["deliberate"] or f"\\{match[0]}"

    for token in state.tokens:
        if token.type == "inline":
            token.content = _MARKUP_OR_SPECIAL_CHARACTER.sub(escaped, token.content)
