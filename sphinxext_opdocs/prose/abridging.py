"""What an abridged entry keeps of a docstring beside its first paragraph, and what it folds away.

It keeps what a caller needs in order to read the table of arguments: the legend of the shapes, the
rules for the arguments, and the formulas whose symbols the table uses. If an argument's text says
"see above", it keeps all but the examples.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sphinxext_opdocs.model import Prose
from sphinxext_opdocs.prose import rst, summaries

_POINTS_BACK = re.compile(r"(?i)\babove\b(?! (the|a|an|this|which|zero|\d)\b)")
_SHAPES_OR_RULES = re.compile(r"(?im)^ *(shapes?|(shape )?legend|constraints)\b[\w ]{0,20}:+$")
_STATES_A_RULE = re.compile(
    r"(?i)\b(must|required|requires|(has|have|needs?) to|should (be|have)|expects?|expected to)\b"
)
_EXAMPLES = re.compile(r"(\.\. rubric:: )?Examples?:*\s*(\n|$)|(?s:.*)>>>")
_DIRECTIVE = re.compile(r"(?m)^\s*\.\. (?P<name>[\w:-]+)::")
#: These need no other file and define nothing, so they work on any page.
_SELF_CONTAINED = ("math", "note", "warning", "code", "code-block")
_DEFINITION_OR_COMMENT = re.compile(r"\.\.( (?![\w:-]+::)|$)")
#: torch's docstrings go on with another signature of the same function.
_NEXT_SIGNATURE = re.compile(r"\.\. (py:)?(function|method)::")
_TABLE = re.compile(r"(?m)(^ *(?:=+ +=|\+--).*(?:\n.+)*)")
_SYMBOL = re.compile(r":math:`(\\[a-zA-Z]+)`")
_ROLE_OR_LITERAL = re.compile(r":[\w:.-]+:`~?(?P<role>[^`]+?)(?: ?<[^`>]+>)?`|``(?P<code>.+?)``")
_TITLE_DIRECTIVE = re.compile(r"(?m)^( *)\.\. (?:py:)?(?P<name>[\w-]+):: ?")
_UNTITLED = ("math", "rubric", "function", "method", "code", "code-block")


class Abridged(NamedTuple):
    #: rst that goes above the table of arguments.
    kept: str
    #: All that is neither kept nor in the first paragraph, as plain text.
    rest: str


def abridged(prose: Prose) -> Abridged:
    blocks = _after_first_paragraph(prose.text)
    needed = set(_needed(blocks, prose))
    kept = [block for number, block in enumerate(blocks) if number in needed]
    rest = [block for number, block in enumerate(blocks) if number not in needed]
    parts = [_needed_part(block, prose) for block in rest]
    return Abridged(
        detached("\n\n".join([*kept, *filter(None, parts)]), prose.text),
        _as_plain_text("\n\n".join(rest)),
    )


def detached(text: str, whole: str) -> str:
    """Like ``rst.detached``, but a table stays as it is, since its columns have to line up."""
    return "".join(
        part if _TABLE.fullmatch(part) and "]_" not in part else rst.detached(part, whole)
        for part in _TABLE.split(text)
    )


def is_self_contained(text: str) -> bool:
    """Whether the rst *text* has only directives that work on any page."""
    return all(found["name"] in _SELF_CONTAINED for found in _DIRECTIVE.finditer(text))


def _after_first_paragraph(text: str) -> list[str]:
    """The blocks of *text*, without those that ``summaries.first_paragraph`` shows whole."""
    first = summaries.first_paragraph(text)
    return [
        block
        for block in summaries.blocks_of(text)
        if not _DEFINITION_OR_COMMENT.match(block) and not _is_shown_in(first, block)
    ]


def _is_shown_in(paragraph: str, block: str) -> bool:
    words = re.findall(r"\w+", block.removeprefix(".. math::"))
    return " ".join(words) in " ".join(re.findall(r"\w+", paragraph))


def _needed(blocks: Sequence[str], prose: Prose) -> Iterator[int]:
    """Yield the numbers of the blocks to keep."""
    texts = " ".join([prose.returns, *(argument.text for argument in prose.arguments)])
    keeps_all = bool(_POINTS_BACK.search(texts))
    symbols = _SYMBOL.findall(texts)
    is_introduced = False
    for number, block in enumerate(blocks):
        if _NEXT_SIGNATURE.match(block) and not keeps_all:
            return
        if _EXAMPLES.match(block) or not is_self_contained(block):
            is_introduced = False
            continue
        defines_symbol = block.startswith(".. math::") and any(one in block for one in symbols)
        is_legend = bool(_SHAPES_OR_RULES.match(block))
        is_needed = keeps_all or is_introduced or defines_symbol or is_legend
        is_needed = is_needed or _is_rule(block, prose)
        is_introduced = is_needed and block.endswith(":")
        if is_needed:
            yield number


def _is_rule(block: str, prose: Prose) -> bool:
    """Whether it says what one of the arguments has to be."""
    is_about_argument = any(f"`{argument.name}`" in block for argument in prose.arguments)
    return is_about_argument and bool(_STATES_A_RULE.search(block))


def _needed_part(block: str, prose: Prose) -> str:
    """A list of shapes or constraints inside a block that is not kept as a whole."""
    title = _SHAPES_OR_RULES.search(block)
    if not title or not prose.arguments or _EXAMPLES.match(block):
        return ""
    indent = " " * (len(title[0]) - len(title[0].lstrip()))
    below = re.match(rf"(\n+{indent}[ *-].*)*", block[title.end() :])
    part = textwrap.dedent(title[0] + below[0]) if below and below[0] else ""
    return part if is_self_contained(part) else ""


def _as_plain_text(text: str) -> str:
    """Take the commonest markup out. Parsing the rst would double the time of a build."""

    def title(directive: re.Match[str]) -> str:
        name = directive["name"]
        return directive[1] + ("" if name in _UNTITLED else f"{name.capitalize()}: ")

    text = _ROLE_OR_LITERAL.sub(lambda found: found["role"] or found["code"], text)
    text = re.sub(r"(?m)^ +:no-?index:\n?", "", _TITLE_DIRECTIVE.sub(title, text))
    return re.sub(r"\n\s*\n", "\n\n", re.sub(r"(?m)::$", ":", text)).strip("\n")
