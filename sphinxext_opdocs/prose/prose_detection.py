"""Deciding whether a text counts as a person's description of an operator.

Every text is judged here, after it has been converted to rst, so the rules are the same for
docstrings, comments and files. There are two steps. ``_ParagraphFinder`` finds the paragraphs that
a reader will see as running text. ``_says_something`` then rejects those that are only a
placeholder, a label or code. One paragraph that passes is enough.
"""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sphinxext_opdocs.model import Prose
from sphinxext_opdocs.support.files import read_text

#: The word that opens an author's reminder, such as TODO, after any punctuation or markup.
#: The rest of its paragraph belongs to the reminder. A longer word, such as "Todos", is not one.
REMINDER = re.compile(r"[\W_]*(?:(?i:to-?do|fix-?me|tbd)|XXX|HACK|WIP|TO DO)(?![^\W_])")
#: A line that divides a file into parts.
BANNER = re.compile(
    r"\s*([-=*#~/+_─])\1+ .* \1{2,}\s*"  # "---- Filters ----"
    r"|\s*[-=#~─]{3,}\s*[\w ]*"  # "---- Filters", or just "----"
)


_END_OF_SENTENCE = re.compile(r"\S \S+[.!](\s|$)|。")
_MAX_WORDS_IN_TITLE = 6


class Condition(NamedTuple):
    """An ``only`` or ``ifconfig`` directive, with the expression that it tests."""

    directive: str
    expression: str


@dataclass(frozen=True)
class ProjectContext:
    """What we need to know about a Sphinx project to tell which text reaches its pages."""

    #: Says whether the content of an ``only`` or ``ifconfig`` is shown.
    holds: Callable[[Condition], bool] = lambda _: True
    #: The source folder, where the path of ``.. include:: /part.txt`` starts.
    root: str = ""


#: For use outside a project. It takes every condition to be true.
NO_PROJECT = ProjectContext()


def is_prose(prose: Prose | None, name: str, site: ProjectContext = NO_PROJECT) -> bool:
    """Whether *prose* has a paragraph that really describes the operator *name*.

    The paragraph may be in the description, in an argument's text or in the text about the result.
    """
    if prose is None:
        return False
    folder = os.path.dirname(prose.location.file) if prose.location else ""
    finder = _ParagraphFinder(site, folder)
    argument_texts = [argument.text for argument in prose.arguments]
    for text in [prose.text, *argument_texts, prose.returns]:
        if any(_says_something(paragraph, name) for paragraph in finder.paragraphs(text)):
            return True
    return False


def is_sentence(prose: Prose | None) -> bool:
    """Whether *prose* is more than a title such as "LayerNorm forward (CUDA)"."""
    if prose is None:
        return False
    has_full_stop = bool(_END_OF_SENTENCE.search(prose.text))
    is_long = len(prose.text.split()) > _MAX_WORDS_IN_TITLE
    return bool(prose.arguments or prose.returns) or has_full_stop or is_long


# Step 1: finding the paragraphs.

#: A block is an unindented piece of rst, with all that is indented under it. The next one starts
#: after an empty line, or with the ".." of a directive or comment.
_BETWEEN_BLOCKS = re.compile(r"\n\s*\n(?=\S)|\n(?=\.\.(?: |$))")
_EMPTY_LINE = re.compile(r"\n\s*\n")
#: The first line of a directive, and its options.
_DIRECTIVE = re.compile(r"\.\. +(?P<name>[\w:.+-]+?) ?::(?P<argument>.*)(?:\n +:[\w-]+:.*)*")
_FIELD_MARKER = re.compile(r":(?P<name>[^:`]+):(?=\s|$)")
_BETWEEN_FIELDS = re.compile(r"\n(?=:[^:`]+:(?:\s|$))")
_COMMENT_OR_DOCTEST = re.compile(r"\.\.( |$)|>>>")
_LIST_MARKER = re.compile(r"^(?:[*+-]|#\.|\d+[.)]) +", re.MULTILINE)
_UNDERLINE = re.compile(r"([^\w\s])\1{2,}\s*")

_CONDITIONS = ("only", "ifconfig")
#: In these directives, text may start on the first line. In others that has a title or a setting.
_ADMONITIONS = (
    "attention",
    "caution",
    "danger",
    "error",
    "hint",
    "important",
    "note",
    "tip",
    "warning",
)
#: In these, the first line has a version, and text may follow it.
_VERSION_NOTES = ("deprecated", "versionadded", "versionchanged", "versionremoved")
_DIRECTIVES_WITHOUT_PROSE = re.compile(
    r"code|code-block|sourcecode|parsed-literal|literalinclude|math|doctest|test\w+|plot|ipython"
    r"|todo\w*|index|meta|raw|toctree|auto\w+|(di)?graph(viz)?|mermaid|uml|image|rubric|role"
)
#: Fields that hold a type or a page's metadata, such as ``:vartype x:`` or ``:meta private:``.
_FIELDS_WITHOUT_PROSE = re.compile(r"meta |\w*type\b|(orphan|no-?search|authors?|date|version)$")
#: This also stops a file that includes itself.
_MAX_INCLUDE_DEPTH = 5
#: It stands for an included file that we cannot find, and passes as prose.
_TEXT_OF_UNSEEN_FILE = "It is written elsewhere."


@dataclass(frozen=True)
class _ParagraphFinder:
    """Finds the running text in rst. It uses patterns, and does not run docutils."""

    site: ProjectContext
    #: The folder that relative includes start from.
    folder: str
    include_depth: int = 0

    def paragraphs(self, text: str) -> Iterator[str]:
        """Yield the paragraphs and list items of *text* that reach the page as running text."""
        in_reminder = False
        for block in _BETWEEN_BLOCKS.split(textwrap.dedent(text).strip("\n")):
            if in_reminder and _LIST_MARKER.match(block):
                continue  # A list under a TODO is a part of it.
            # A directive or a comment that starts with "todo" does not claim the list after it.
            in_reminder = bool(REMINDER.match(block)) and not block.startswith("..")
            if not in_reminder:
                yield from self._in_block(block)

    def _in_block(self, block: str) -> Iterator[str]:
        if directive := _DIRECTIVE.match(block):
            body = textwrap.dedent(block[directive.end() :])
            yield from self._in_directive(directive["name"], directive["argument"].strip(), body)
        elif _FIELD_MARKER.match(block):
            for field in _BETWEEN_FIELDS.split(block):
                yield from self._in_field(field)
        elif not _COMMENT_OR_DOCTEST.match(block):
            yield from self._in_text_block(block)

    def _in_text_block(self, block: str) -> Iterator[str]:
        """Look into a paragraph or a list, and into what is indented under it."""
        opening, *indented = _EMPTY_LINE.split(block, maxsplit=1)
        if not _is_title(opening):
            yield from _LIST_MARKER.split(opening)
        introduces_code = opening.endswith("::")
        if indented and not introduces_code:
            yield from self.paragraphs(indented[0])

    def _in_field(self, field: str) -> Iterator[str]:
        marker = _FIELD_MARKER.match(field)
        if marker and not _FIELDS_WITHOUT_PROSE.match(marker["name"].lower()):
            first_line, _, more_lines = field[marker.end() :].partition("\n")
            yield from self.paragraphs(f"{first_line.strip()}\n{textwrap.dedent(more_lines)}")

    def _in_directive(self, name: str, argument: str, body: str) -> Iterator[str]:
        if name == "include":
            yield from self._in_included_file(argument)
        elif name in _ADMONITIONS:
            yield from self.paragraphs(argument + body)
        elif name in _VERSION_NOTES:
            _version, _, first_line = argument.partition(" ")
            yield from self.paragraphs(first_line + body)
        elif name in _CONDITIONS:
            if self.site.holds(Condition(name, argument)):
                yield from self.paragraphs(body)
        elif not _DIRECTIVES_WITHOUT_PROSE.fullmatch(name):
            yield from self.paragraphs(body)

    def _in_included_file(self, name: str) -> Iterator[str]:
        folder = self.site.root if name.startswith("/") else self.folder
        path = Path(folder, name.lstrip("/"))
        if not path.is_file():
            # The path may be relative to the page, which we do not know here. If the file is really
            # missing, the build reports that.
            yield _TEXT_OF_UNSEEN_FILE
        elif self.include_depth < _MAX_INCLUDE_DEPTH:
            inner = replace(self, include_depth=self.include_depth + 1)
            yield from inner.paragraphs(read_text(path, errors="replace"))


def _is_title(text: str) -> bool:
    """Whether the second line is an underline, or the third, as it is after an overline."""
    second_and_third_line = text.split("\n")[1:3]
    return any(_UNDERLINE.fullmatch(line) for line in second_and_third_line)


# Step 2: judging a paragraph.

#: A role's name, an escaped space, a backslash or a backtick.
_INLINE_MARKUP = re.compile(r":[\w:.-]+:(?=`)|\\ |[\\`]")
_LETTER = re.compile(r"[^\W\d_]")
_PLACEHOLDER = re.compile(
    r"(?i)n/?a|none|pass|stub|placeholder|undocumented|missing|coming soon|lorem ipsum.*"
    r"|((insert|add|write) )?(an? )?(docstring|description|documentation|summary)( goes)?( here)?"
    r"|no (docstring|description|documentation|docs)( yet| available| provided)?"
    r"|(not( yet)?|to be) (documented|described|written|done|added)( yet| later)?"
    r"|document(ation)? (me|this|pending|to come)|docstring for \S+"
    # What pybind11, Boost.Python and Python itself write.
    r"|overloaded function|c\+\+ signature.*|an enumeration|.*see help\(type\(self\)\).*"
)
#: Each paragraph of the usual licence headers has one of these phrases.
_LICENCE = re.compile(
    r"(?i)^\W*(copyright\b|©|SPDX-|all rights reserved|redistributions?\b|neither the name of)"
    r"|\blicen[sc]ed? (under|file)|\bpermission is hereby granted|\bcopyright notice"
    r"|\bunless required by applicable law|\bsoftware is provided\b|\bis free software\b"
    r"|\bwithout any warranty|\bgeneral public licen[sc]e|^https?://\S+/licen[sc]e\S*$"
)
_CALL = r"[\w.:<>]+ ?\(.*\)"
_LINE_OF_CODE = re.compile(
    rf"(.* = )?{_CALL};"  # "y = other(x);"
    rf"|{_CALL} ?-+> .*"  # "blur(x) -> Tensor"
    r"|\w+\(.*\)"  # "blur(x)"
)
#: These words add nothing to a name, as in "nms (CPU/CUDA)" or "forward function of blur".
_FILLERS = frozenset("the of for on function kernel implementation cpu cuda gpu hip rocm".split())
#: The title of several operators, such as "Quantization ops" or "Layout ops (CUDA only)".
GROUP_TITLE = re.compile(r"(\S+ ){1,3}(?i:ops|operators|kernels|functions|utils)( \([^()]*\))?")
_LABEL = re.compile(
    r"[A-Za-z_]\w*(::\w+)*"  # One word or C++ name, with no full stop.
    r"|(\S+ ){0,2}\S+ ?:"  # Up to three words and a colon: "Example:"
    rf"|{GROUP_TITLE.pattern}",
    re.ASCII,  # In a script without spaces, such as Chinese, one "word" may be a sentence.
)


def _says_something(paragraph: str, name: str) -> bool:
    """Whether *paragraph* tells a reader anything about the operator *name*."""
    plain = _INLINE_MARKUP.sub("", " ".join(paragraph.split()))
    if REMINDER.match(plain) or BANNER.fullmatch(plain) or _LINE_OF_CODE.fullmatch(plain):
        return False
    if _LICENCE.search(plain):
        return False
    line = plain.strip("*_~[]<>\"' ")
    words = line.rstrip(".!…")
    if not _LETTER.search(words) or _PLACEHOLDER.fullmatch(words) or _LABEL.fullmatch(line):
        return False
    if _is_name_as_sentence(line, name):
        return True
    return not (_is_only_the_name(words, name) or _is_padded_name(line, name))


def _is_padded_name(line: str, name: str) -> bool:
    """Whether a title has only the words of the name, in any order, and fillers."""
    if not re.fullmatch(r"[\w ()/,-]+", line, re.ASCII):
        return False
    own, of_name = (
        [word for word in re.findall(r"[a-z0-9]+", text.lower()) if word not in _FILLERS]
        for text in (line, name)
    )
    return set(own) <= set(of_name) or "".join(own) == "".join(of_name)


def _is_name_as_sentence(line: str, name: str) -> bool:
    """Whether someone has made a sentence of the name, such as "Adjust hue." of ``adjust_hue``."""
    spelled_out = name.replace("_", " ").capitalize()
    return spelled_out != name and line == f"{spelled_out}."


def _is_only_the_name(words: str, name: str) -> bool:
    """Whether *words* only repeat the name, like "mylib::box_area" or "The box area operator"."""
    name_parts = name.rpartition(".")[2].strip("_").split("_")
    # Most paragraphs are too long to be the name. That saves compiling a pattern for each operator.
    before_arguments, _, _ = words.partition("(")
    if len(before_arguments.split()) > len(["the", *name_parts, "operator"]):
        return False
    any_spelling = "[_ ]?".join(re.escape(part) for part in name_parts)
    pattern = (
        r"(the )?"
        r"(\w+(\.|::))*"  # A module or a namespace.
        rf"_*{any_spelling}_*"
        r"(\.\w+)?"  # An overload.
        r"(\(.*\))?"  # Arguments.
        r"( (op|operator|function))?"
    )
    return bool(re.fullmatch(pattern, words, re.IGNORECASE))
