"""The opening of a text, cut so that it makes sense without the rest."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinxext_opdocs.prose.rst import literal, one_line

_NOT_A_PARAGRAPH = re.compile(r"\s|\.\.( |$)|>>>|:[^:`]+:(\s|$)|[=+-]{3}|::$")
_LIST_MARKER = re.compile(r"^([*+-]|#\.|\d+\.) +")
_END_OF_LEAD = re.compile(r"\n\s*(?=\.\. |>>>|[*+-] )")
_COLON = re.compile(r" ?(::|\\?:)$")
_HEADING = re.compile(r"\*\*.*(\*\*:|:\*\*)|\S+( \S+)?:|\**(When|If|For)\b[^,.]*:")
_SIGNATURE = re.compile(r"[\w.]+\(.*\)( -> .*)?")
_LEAD_IN = re.compile(
    r"(?i),? (as (follows|below)|like (so|this)|(which is )?(given|defined) (by|as)"
    r"|(using|with|by) (the )?(following )?(formula|equation))$"
)
_FORMULA = re.compile(r"\.\. math::\s+(?P<latex>(?:[^\n&`\\]|\\(?!\\|begin))+)")
_CODE_LINE = re.compile(r"(?:\.\. code(?:-block)?::.*\n)?\s+(?P<code>.+)")
_EQUATION = re.compile(r"\w+(\(.*\))? = .+")
_MAX_SEQUEL = 160
_SENTENCE_END = re.compile(r"``.+?``|`[^`]+`|\*\*.+?\*\*|\*[^*\s][^*]*\*|(?P<end>[.!?](?= [^a-z]))")
_ABBREVIATION = re.compile(r"\b(e\.g|i\.e|et al|etc|vs|cf|w\.r\.t|a\.k\.a|resp|[A-Z])$")


def first_paragraph(text: str) -> str:
    """The first plain paragraph, on one line. One that leads up to something is finished."""
    code_only = ""
    for paragraph, sequel in _paragraphs(text):
        if _SIGNATURE.fullmatch(paragraph):
            code_only = code_only or paragraph
        elif not paragraph.endswith((":", ":**")) and not _LEAD_IN.search(paragraph):
            return paragraph
        elif inline := _inline(sequel):
            return f"{paragraph} {inline}"
        elif not _HEADING.fullmatch(paragraph):
            return _LEAD_IN.sub("", paragraph.removesuffix(":")).removesuffix(".") + "."
    return code_only


def first_sentence(text: str) -> str:
    paragraph = first_paragraph(text)
    for match in _SENTENCE_END.finditer(paragraph):
        if match["end"] and not _ABBREVIATION.search(paragraph[: match.start()]):
            return paragraph[: match.end()]
    return paragraph


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    """Each with what follows it."""
    blocks = re.split(r"\n\s*\n(?=\S)", text.strip("\n"))
    for block, following in zip(blocks, [*blocks[1:], ""], strict=True):
        if block.strip() and not _NOT_A_PARAGRAPH.match(block):
            first, *indented = re.split(r"\n\s*\n", _LIST_MARKER.sub("", block), maxsplit=1)
            lead, *attached = _END_OF_LEAD.split(first, maxsplit=1)
            yield _COLON.sub(":", one_line(lead)), (*attached, *indented, following)[0].rstrip()


def _inline(block: str) -> str:
    """A short formula, line of code or list, as the end of a sentence. Otherwise nothing."""
    if len(block) > _MAX_SEQUEL:
        return ""
    if formula := _FORMULA.fullmatch(block):
        return f":math:`{formula['latex'].strip()}`"
    if _EQUATION.fullmatch(block):
        return block
    items = [line.strip() for line in block.splitlines()]
    if items and all(map(_LIST_MARKER.match, items)):
        return "; ".join(_LIST_MARKER.sub("", item).rstrip(".,;") for item in items) + "."
    code = _CODE_LINE.fullmatch(block)
    return literal(code["code"]) if code else ""
