"""The ``Args:`` and ``Returns:`` sections of a C++ comment, as Markdown with ``:param:`` fields.

No tool checks such a comment, so its lines are often indented unevenly. napoleon would then take
the rest of a sentence for another argument. Here only ``name:`` starts one.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sphinxext_opdocs.prose import rst

_HEADING = re.compile(
    r"(?i)(?P<indent> *)(?:(?P<arguments>args|arguments|param(?:eter)?s|inputs?) ?:\s*"
    r"|(?P<outputs>outputs?) ?:\s*"
    r"|returns?(?P<words>(?: [^:.]{1,40})?(?=:\s*$))? ?:(?!:)(?P<rest>.*))"
)
#: ``radius: text``, ``x, y (Tensor): text`` or ``- `radius` - text``.
_ENTRY = re.compile(
    r"(?P<indent> *)(?:[-*] +)?`*(?P<names>[A-Za-z_]\w*(?:, ?\w+)*)`*(?P<type> ?\([^:]*\))?"
    r"(?: *:(?!:)| +--? )(?P<text>.*)"
)
#: An entry may be indented this much further than the first, by a slip of the author.
_SLIP = 1


class _Entry(NamedTuple):
    #: Empty for the text that comes before the first name.
    names: str
    type: str
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def is_heading(line: str) -> bool:
    return bool(_HEADING.fullmatch(line))


def has_sections(comment: str) -> bool:
    return any(map(is_heading, comment.expandtabs(4).split("\n")))


def to_fields(comment: str, parameters: Collection[str] = ()) -> str:
    """Rewrite the sections. The names of the *parameters* help where the indentation misleads."""
    if not has_sections(comment) or "```" in comment:
        return comment
    lines = textwrap.dedent(comment.expandtabs(4)).split("\n")
    parts = []
    index = 0
    while index < len(lines):
        heading = _HEADING.fullmatch(lines[index])
        if heading is None:
            parts.append(lines[index])
            index += 1
            continue
        end = _end_of_section(lines, index)
        entries = _entries(lines[index + 1 : end], parameters)
        parts += ["", *_fields(heading, entries, parameters), ""]
        index = end
    return "\n".join(parts)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _end_of_section(lines: list[str], heading: int) -> int:
    """A section lasts to the next heading, or to a paragraph that is no further in than its own."""
    margin = _indent(lines[heading])
    for index in range(heading + 1, len(lines)):
        line = lines[index]
        is_outside = bool(line.strip()) and _indent(line) <= margin
        starts_paragraph = not lines[index - 1].strip() and index > heading + 2
        follows_indented = _indent(lines[index - 1]) > margin and line.strip()[:1].isupper()
        if is_heading(line) and _indent(line) <= margin + _SLIP:
            return index
        if is_outside and (starts_paragraph or follows_indented):
            return index
    return len(lines)


def _entries(lines: list[str], parameters: Collection[str]) -> list[_Entry]:
    entries = [_Entry("", "", [])]
    margin = None
    for line in lines:
        entry = _ENTRY.fullmatch(line)
        if entry and margin is None:
            margin = _indent(line)
        is_new = entry and margin is not None and _indent(line) <= margin + _SLIP
        is_unseen = entry and all(entry["names"] != earlier.names for earlier in entries)
        if entry and (is_new or (is_unseen and entry["names"] in parameters)):
            entries.append(_Entry(entry["names"], entry["type"] or "", [entry["text"].strip()]))
        else:
            entries[-1].lines.append(line.strip())
    return entries


def _fields(
    heading: re.Match[str], entries: list[_Entry], parameters: Collection[str]
) -> Iterator[str]:
    introduction, *named = entries
    if heading["arguments"]:
        if introduction.text:
            yield f"{heading[0].strip()} {introduction.text}\n"
        yield from map(_argument_field, named)
        return
    if heading["outputs"]:  # these may be tensors that the caller passes in
        yield from (_argument_field(entry) for entry in named if entry.names in parameters)
        named = [entry for entry in named if entry.names not in parameters]
    words = (heading["words"] or "").strip()
    opening = [words and f"{words}:", (heading["rest"] or "").strip(), introduction.text]
    items = [f"`{entry.names}`{entry.type}: {entry.text}" for entry in named]
    if len(items) > 1:
        items = [rst.hanging_indent("- ", item) for item in items]
    paragraphs = ["\n".join(filter(None, opening)), *items]
    if text := "\n\n".join(filter(None, paragraphs)):
        yield rst.hanging_indent(":returns: ", text)


def _argument_field(entry: _Entry) -> str:
    return rst.hanging_indent(f":param {entry.names}: ", f"{entry.type} {entry.text}".strip())
