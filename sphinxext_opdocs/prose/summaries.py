"""Taking the first paragraph or sentence of an rst text, so that it makes sense by itself.

A summary is shown in a table, without the rest of its text. So a heading or a signature at the
start is skipped, and a paragraph that introduces something is completed:

- "Takes one of:" above a short list becomes "Takes one of: rows; columns."
- "Sorts the rows as follows:" above something longer becomes "Sorts the rows."
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinxext_opdocs.prose.rst import literal, one_line

_EMPTY_LINE = re.compile(r"\n\s*\n")
#: A block is an unindented piece of rst, with all that is indented under it.
_BETWEEN_BLOCKS = re.compile(r"\n\s*\n(?=\S)")
_NOT_A_PARAGRAPH = re.compile(
    r"\s"  # Indented text.
    r"|\.\.( |$)"  # A directive or a comment.
    r"|>>>"  # A doctest.
    r"|:[^:`]+:(\s|$)"  # A field.
    r"|[=+-]{3}"  # A table or a rule.
    r"|::$"  # The mark before a literal block.
)
_LIST_MARKER = re.compile(r"^([*+-]|#\.|\d+\.) +")
#: The line break before a directive, doctest or list that follows a paragraph with no empty line.
_BEFORE_ATTACHED_BLOCK = re.compile(r"\n\s*(?=\.\. |>>>|[*+-] )")
#: The ways to end a paragraph with a colon: "::", " :" or an escaped one.
_FINAL_COLON = re.compile(r" ?(::|\\?:)$")

#: A paragraph that only serves as a heading.
_HEADING = re.compile(
    r"\*\*.*(\*\*:|:\*\*)"  # Bold text with a colon.
    r"|\S+( \S+)?:"  # One or two words: "Example:"
    r"|\**(When|If|For)\b[^,.]*:"  # The name of a case: "When flat is False:"
)
_SIGNATURE = re.compile(r"[\w.]+\(.*\)( -> .*)?")
#: Words at the end of a paragraph that point to what follows it.
_POINTS_AHEAD = re.compile(
    r"(?i),? (as (follows|below)|like (so|this)|(which is )?(given|defined) (by|as)"
    r"|(using|with|by) (the )?(following )?(formula|equation))$"
)

#: A longer block is not added to the paragraph that introduces it.
_MAX_INLINED_CHARACTERS = 160
#: A ``math`` directive with one line of TeX, and no ``&``, ``\\`` or ``\begin`` in it.
_SIMPLE_FORMULA = re.compile(r"\.\. math::\s+(?P<latex>(?:[^\n&`\\]|\\(?!\\|begin))+)")
#: One indented line, with or without a ``code`` directive above it.
_LINE_OF_CODE = re.compile(r"(?:\.\. code(?:-block)?::.*\n)?\s+(?P<code>.+)")
#: An equation in plain text, such as ``f(x) = x + 1``.
_EQUATION = re.compile(r"\w+(\(.*\))? = .+")

_MARKUP_OR_SENTENCE_END = re.compile(
    # Inline markup is matched so that a full stop inside it is passed over.
    r"``.+?``|`[^`]+`|\*\*.+?\*\*|\*[^*\s][^*]*\*"
    r"|(?P<end>[.!?](?= [^a-z]))"
)
#: The full stop after one of these, or after an initial, does not end a sentence.
_ABBREVIATION = re.compile(r"\b(e\.g|i\.e|et al|etc|vs|cf|w\.r\.t|a\.k\.a|resp|[A-Z])$")


def first_paragraph(text: str) -> str:
    """Return the first real paragraph of *text* on one line, completed if it introduces something.

    If *text* has no such paragraph, return its first signature, or else "".
    """
    first_signature = ""
    for paragraph, next_block in _paragraphs(text):
        if _SIGNATURE.fullmatch(paragraph):
            first_signature = first_signature or paragraph
            continue
        if not _introduces_something(paragraph):
            return paragraph
        ending = _as_end_of_sentence(next_block)
        if ending:
            return f"{paragraph} {ending}"
        if not _HEADING.fullmatch(paragraph):
            return _ended_early(paragraph)
    return first_signature


def first_sentence(text: str) -> str:
    """Return the first sentence of what ``first_paragraph`` gives."""
    paragraph = first_paragraph(text)
    for match in _MARKUP_OR_SENTENCE_END.finditer(paragraph):
        if match["end"] and not _ABBREVIATION.search(paragraph[: match.start()]):
            return paragraph[: match.end()]
    return paragraph


def blocks_of(text: str) -> list[str]:
    """Split rst at the empty lines before each unindented line."""
    return _BETWEEN_BLOCKS.split(text.strip("\n"))


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    """Yield each top-level paragraph on one line, with the block that comes right after it.

    The first item of a list counts as a paragraph.
    """
    blocks = blocks_of(text)
    following_blocks = [*blocks[1:], ""]
    for block, following in zip(blocks, following_blocks, strict=True):
        if not block.strip() or _NOT_A_PARAGRAPH.match(block):
            continue
        opening, *indented = _EMPTY_LINE.split(_LIST_MARKER.sub("", block), maxsplit=1)
        paragraph, *attached = _BEFORE_ATTACHED_BLOCK.split(opening, maxsplit=1)
        if attached:
            next_block = attached[0]
        elif indented:
            next_block = indented[0]
        else:
            next_block = following
        yield _FINAL_COLON.sub(":", one_line(paragraph)), next_block.rstrip()


def _introduces_something(paragraph: str) -> bool:
    return paragraph.endswith((":", ":**")) or bool(_POINTS_AHEAD.search(paragraph))


def _ended_early(paragraph: str) -> str:
    """Replace an ending such as "as follows:" with a full stop."""
    shortened = _POINTS_AHEAD.sub("", paragraph.removesuffix(":"))
    return shortened.removesuffix(".") + "."


def _as_end_of_sentence(block: str) -> str:
    """Return a short formula, line of code or list as inline rst. Return "" for anything else."""
    if len(block) > _MAX_INLINED_CHARACTERS:
        return ""
    if formula := _SIMPLE_FORMULA.fullmatch(block):
        return f":math:`{formula['latex'].strip()}`"
    if _EQUATION.fullmatch(block):
        return block
    lines = [line.strip() for line in block.splitlines()]
    if lines and all(_LIST_MARKER.match(line) for line in lines):
        items = [_LIST_MARKER.sub("", line).rstrip(".,;") for line in lines]
        return "; ".join(items) + "."
    if code_line := _LINE_OF_CODE.fullmatch(block):
        return literal(code_line["code"])
    return ""
