"""Turning the comment above a C++ definition into its description."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from sphinxext_opdocs.analysis.cpp import doxygen
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose import comment_sections
from sphinxext_opdocs.prose.markdown_to_rst import from_markdown
from sphinxext_opdocs.prose.prose_detection import BANNER, GROUP_TITLE, REMINDER, is_prose

_FOR_TOOLS = re.compile(r"(?i)\s*(NOLINT|clang-format|@lint|ReSharper |cppcheck-|coverity\[|IWYU )")
#: A line such as ``-----``.
_RULE = r"[ \t]*[-=/*#~_]{3,}[ \t]*"
#: One rule, or two with a short title between them.
_RULE_OR_BOXED_TITLE = re.compile(rf"^{_RULE}(\n[^\n.]{{1,50}}\n{_RULE})?$", re.MULTILINE)
_DISABLED_CALL = re.compile(
    r"^[ \t]*\w+\.(?P<method>def|impl)\("  # m.def(
    r"\s*(?:[\w:]+\(\s*)?"  # perhaps a wrapper, such as torch::schema(
    r"\"?(?:\w+::)?(?P<name>\w*)"  # "namespace::name
    r".*?(\);|\Z)",  # the rest of the call
    re.DOTALL | re.MULTILINE,
)
#: In rst, a blank line and then an indented one.
_INDENTED_BLOCK = "\n\n   "


def prose_of(
    comment: str, name: str, definition: Location, parameters: Collection[str] = ()
) -> Prose | None:
    """The description that *comment* gives of the operator *name*, which is defined below it.

    Many comments are not written for readers. A heading, a to-do note or disabled code gives None.
    """
    if not comment.strip():
        return None
    line_count = comment.count("\n") + 1
    start = Location(definition.file, max(definition.line - line_count, 1))
    text = _RULE_OR_BOXED_TITLE.sub("", _without_disabled_calls(comment, name))
    text = _without_group_title(text)
    markdown = "\n".join(_lines_for_readers(doxygen.to_markdown(text)))
    markdown = comment_sections.to_fields(markdown, parameters)
    prose = from_markdown(markdown, start, is_casual=True)
    has_example = prose is not None and _INDENTED_BLOCK in prose.text
    return prose if has_example or is_prose(prose, name) else None


def is_boxed(comment: str) -> bool:
    """Whether it starts with a rule or a banner, as the title of a part of a file does."""
    first_line = comment.strip().partition("\n")[0]
    return bool(re.fullmatch(_RULE, first_line) or BANNER.fullmatch(first_line))


def _without_group_title(comment: str) -> str:
    """The first operator of a group has the group's title above its own sentence."""
    title, _, rest = comment.strip().partition("\n")
    starts_sentence = bool(re.match(r"\s*[A-Z][a-z]* ", rest))
    return rest if starts_sentence and GROUP_TITLE.fullmatch(title.strip()) else comment


def _without_disabled_calls(comment: str, name: str) -> str:
    """Remove the ``m.def`` and ``m.impl`` calls that are commented out.

    The text above another operator's disabled definition is about that operator, so it goes too.
    """
    start = 0
    for call in _DISABLED_CALL.finditer(comment):
        if call["method"] == "def" and call["name"] != name:
            start = call.end()
    return _DISABLED_CALL.sub("", comment[start:])


def _lines_for_readers(text: str) -> Iterator[str]:
    """The lines without banners, instructions for linters and to-do notes.

    A note lasts to the end of its paragraph, and includes a list that comes next.
    """
    is_in_note = last_text_was_note = False
    for line in text.split("\n"):
        if not line.strip():
            is_in_note = False
        else:
            is_list_of_note = last_text_was_note and line.lstrip().startswith(("- ", "* "))
            if is_list_of_note or REMINDER.match(line):
                is_in_note = True
            last_text_was_note = is_in_note
        if not (is_in_note or _FOR_TOOLS.match(line) or BANNER.fullmatch(line)):
            yield line
