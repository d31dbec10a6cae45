"""Making rst of a text whose author went by how it looks.

rst wants an empty line wherever the indentation changes, and takes ``*`` and ``|`` for markup.
This module goes through the blocks as docutils would, and mends those that it would reject or run
together. Directives, tables, doctests and literal blocks are never changed.
"""

from __future__ import annotations

import re
import textwrap
from collections import deque
from collections.abc import Callable

Lines = deque[str]

_LIST_MARKER = re.compile(r"(?:[-*+•]|\d+[.)]|\(\d+\)|#\.) +(?=\S)")
#: A directive, a comment, a link target or a field.
_EXPLICIT_MARKUP = re.compile(r"\.\.( |$)|__ |:[^:`]+:( |$)")
#: A doctest, a table or a line block. Each goes on until an empty line.
_LAID_OUT = re.compile(r">>>|\+[-=]|=+ +=|\|( |$)")
_STROKES = re.compile(r"[v^/\\ ]*\|[v^/\\ |]*")
_WORD = re.compile(r"[(\"']?([^\W\d_][^\W\d]*(-\w+)*|`.*|.*`)[.,;:)\"']*")
#: Inline markup that is whole, or else a mark that docutils would find no use for.
_INLINE = re.compile(
    r"\\.|``.+?``|`[^`]+`"
    r"|(?<![^\s(\[\"'/:-])(?:"
    r"(?P<stars>\*\*?)[^\s*](?:[^*]*[^\s*])?(?P=stars)(?![^\s.,;:!?)\]\"'/\\-])"
    # A star that opens nothing, or the bar of an absolute value such as |x| or |i - j|.
    r"|(?P<stray>\*\*(?=\S)|\*(?=[^\s*])|\|(?=\w\||\S[^|]*?([-+*/] |[(\[^])[^|]*\|))"
    r")",
    re.DOTALL,
)
_KINDS_OF_LISTS = ("item", "definition", "explicit")
#: Deeper blocks are left as they are.
_MAX_DEPTH = 20


def mended(text: str) -> str:
    return "\n".join(_blocks(text.split("\n"), 0)).strip("\n")


def _blocks(lines: list[str], depth: int) -> list[str]:
    if depth > _MAX_DEPTH:
        return lines
    rest = deque(lines)
    result: list[str] = []
    previous_kind = ""
    is_literal_next = False
    while rest:
        if not rest[0].strip():
            result.append(rest.popleft())
            previous_kind = ""
            continue
        kind, block = _next_block(rest, depth, is_literal=is_literal_next)
        # Only the items of one list may follow each other directly.
        if previous_kind and (kind != previous_kind or kind not in _KINDS_OF_LISTS):
            result.append("")
        result += block
        previous_kind = kind
        is_literal_next = kind == "text" and block[-1].rstrip().endswith("::")
    return result


def _next_block(rest: Lines, depth: int, *, is_literal: bool) -> tuple[str, list[str]]:
    """Take one block from *rest*, and return its kind and its mended lines."""
    if rest[0].startswith(" "):
        quoted = _take_indented(rest)
        if not is_literal and _is_drawing(quoted):
            return "whole", ["::", "", *quoted]
        return "quote", quoted if is_literal else _inside(quoted, depth)
    if is_literal or _LAID_OUT.match(rest[0]):
        return "laid out", _take_while(rest, lambda line: bool(line.strip()))
    if _EXPLICIT_MARKUP.match(rest[0]):
        return "explicit", [rest.popleft(), *_take_indented(rest)]
    if marker := _LIST_MARKER.match(rest[0]):
        return "item", _list_item(rest, marker[0], depth)
    return _paragraph(rest, depth)


def _list_item(rest: Lines, marker: str, depth: int) -> list[str]:
    first = rest.popleft().removeprefix(marker)
    # A sentence may go on in the next line without being indented.
    while rest and rest[0][:1].islower() and not first.rstrip().endswith((".", ")", "`")):
        first += f" {rest.popleft()}"
    below = _take_indented(rest)
    removed = min(_indentation(below), len(marker))
    first, *others = _blocks([first, *(line[removed:] for line in below)], depth + 1)
    return [marker + first, *_indented(others, len(marker))]


def _paragraph(rest: Lines, depth: int) -> tuple[str, list[str]]:
    """A paragraph, with what is indented directly below it."""
    lines = [rest.popleft()]
    while rest and rest[0][:1].strip() and not _starts_list(rest[0], after=lines[-1]):
        lines.append(rest.popleft())
    lines = _INLINE.sub(_without_stray_mark, "\n".join(lines)).split("\n")
    if not (rest and rest[0].startswith(" ") and rest[0].strip()):
        return "text", lines
    below = _take_indented(rest)
    last = lines[-1].rstrip()
    if last.endswith("::") or (last.endswith(":") and _is_code(below)):
        return "whole", [*lines[:-1], last.rstrip(":") + "::", "", *below]
    if len(lines) == 1:
        return "definition", [*lines, *_inside(below, depth)]
    return "whole", [*lines, "", *_inside(below, depth)]


def _starts_list(line: str, after: str) -> bool:
    return after.rstrip().endswith((":", ".")) and bool(_LIST_MARKER.match(line))


def _is_code(lines: list[str]) -> bool:
    """Whether *lines* are code or a drawing, whose line breaks matter, and not sentences."""
    first = lines[0].lstrip()
    if any(markup.match(first) for markup in (_LIST_MARKER, _EXPLICIT_MARKUP, _LAID_OUT)):
        return False
    text = " ".join(lines)
    parts = text.split()
    has_markup = "`" in text or "://" in text
    return not has_markup and 3 * sum(bool(_WORD.fullmatch(part)) for part in parts) < len(parts)


def _is_drawing(lines: list[str]) -> bool:
    """Whether a line has only the strokes of a diagram, and nothing shows the block to be rst."""
    bare = [line.strip() for line in lines]
    is_rst = _LAID_OUT.match(bare[0]) or any(_EXPLICIT_MARKUP.match(line) for line in bare)
    return not is_rst and "`" not in "".join(bare) and any(map(_STROKES.fullmatch, bare))


def _without_stray_mark(match: re.Match[str]) -> str:
    return "".join(f"\\{mark}" for mark in match["stray"]) if match["stray"] else match[0]


def _inside(indented: list[str], depth: int) -> list[str]:
    width = _indentation(indented)
    return _indented(_blocks([line[width:] for line in indented], depth + 1), width)


def _take_indented(rest: Lines) -> list[str]:
    """The indented lines at the start of *rest*, with the empty lines between them."""
    lines = _take_while(rest, lambda line: not line[:1].strip())
    while lines and not lines[-1].strip():
        rest.appendleft(lines.pop())
    return lines


def _take_while(rest: Lines, is_wanted: Callable[[str], bool]) -> list[str]:
    lines = []
    while rest and is_wanted(rest[0]):
        lines.append(rest.popleft())
    return lines


def _indentation(lines: list[str]) -> int:
    return min((len(line) - len(line.lstrip(" ")) for line in lines if line.strip()), default=0)


def _indented(lines: list[str], width: int) -> list[str]:
    return [textwrap.indent(line, " " * width) for line in lines]
