"""The comment above a definition, as its description."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinxext_opdocs.analysis.cpp import doxygen
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.markdown_to_rst import from_markdown
from sphinxext_opdocs.prose.prose_detection import BANNER, NOTE, is_prose

_FOR_TOOLS = re.compile(r"(?i)\s*(NOLINT|clang-format|@lint)")
_RULE = r"[ \t]*[-=/*#~_]{3,}[ \t]*"
_RULE_OR_BOXED_TITLE = re.compile(rf"^{_RULE}(\n[^\n.]{{1,50}}\n{_RULE})?$", re.MULTILINE)
_DISABLED_CALL = re.compile(
    r"^[ \t]*\w+\.(?P<method>def|impl)\(\s*(?:[\w:]+\(\s*)?\"?(?:\w+::)?(?P<name>\w*).*?(\);|\Z)",
    re.DOTALL | re.MULTILINE,
)


def prose_of(comment: str, name: str, definition: Location) -> Prose | None:
    """None for a heading or disabled code: many comments are not written for readers."""
    if not comment.strip():
        return None
    start = Location(definition.file, max(definition.line - comment.count("\n") - 1, 1))
    text = _RULE_OR_BOXED_TITLE.sub("", _without_disabled_calls(comment, name))
    markdown = "\n".join(_for_readers(doxygen.to_markdown(text)))
    prose = from_markdown(markdown, start, is_casual=True)
    has_example = prose is not None and "\n\n   " in prose.text
    return prose if has_example or is_prose(prose, name) else None


def _without_disabled_calls(comment: str, name: str) -> str:
    """What stands above another operator's definition is about that one."""
    calls = _DISABLED_CALL.finditer(comment)
    ends = [call.end() for call in calls if call["method"] == "def" and call["name"] != name]
    return _DISABLED_CALL.sub("", comment[max(ends, default=0) :])


def _for_readers(text: str) -> Iterator[str]:
    in_note = follows_note = False
    for line in text.split("\n"):
        if line.strip():
            is_its_list = follows_note and line.lstrip().startswith(("- ", "* "))
            follows_note = in_note = in_note or is_its_list or bool(NOTE.match(line))
        else:
            in_note = False
        if not (in_note or _FOR_TOOLS.match(line) or BANNER.fullmatch(line)):
            yield line
