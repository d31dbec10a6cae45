"""Deciding whether a reader sees a person's prose about an operator. Every origin ends here."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sphinxext_opdocs.model import Prose
from sphinxext_opdocs.support.files import read_text

#: The word that opens a note to oneself. The rest of its paragraph belongs to it.
NOTE = re.compile(r"[\W_]*(?:(?i:to-?do|fix-?me|tbd)|XXX|HACK|WIP|TO DO)(?![^\W_])")
#: A short title between rules, such as ``---- Filters ----``.
BANNER = re.compile(r"\s*([-=*#~/+_─])\1+ .* \1{2,}\s*|\s*[-=#~─]{3,}\s*[\w ]*")

_BLOCK = re.compile(r"\n\s*\n(?=\S)|\n(?=\.\.(?: |$))")
_DIRECTIVE = re.compile(r"\.\. +(?P<name>[\w:.+-]+?) ?::(?P<argument>.*)(?:\n +:[\w-]+:.*)*")
_FIELD = re.compile(r":(?P<name>[^:`]+):(?=\s|$)")
_LIST_ITEM = re.compile(r"^(?:[*+-]|#\.|\d+[.)]) +", re.MULTILINE)
_RULE = re.compile(r"([^\w\s])\1{2,}\s*")

_CONDITIONS = ("only", "ifconfig")
#: Their first line is already text. In other directives it is a title or a setting.
_ADMONITIONS = (
    *("attention", "caution", "danger", "error", "hint", "important", "note", "tip", "warning"),
)
_VERSION_NOTES = ("deprecated", "versionadded", "versionchanged", "versionremoved")
_WITHOUT_PROSE = re.compile(
    r"code|code-block|sourcecode|parsed-literal|literalinclude|math|doctest|test\w+|plot|ipython"
    r"|todo\w*|index|meta|raw|toctree|auto\w+|(di)?graph(viz)?|mermaid|uml|image|rubric|role"
)
_FIELDS_WITHOUT_PROSE = re.compile(r"meta |\w*type\b|(orphan|no-?search|authors?|date|version)$")
_MAX_INCLUDES = 5

_STOCK_PHRASE = re.compile(
    r"(?i)n/?a|none|pass|stub|placeholder|undocumented|missing|coming soon|lorem ipsum.*"
    r"|((insert|add|write) )?(an? )?(docstring|description|documentation|summary)( goes)?( here)?"
    r"|no (docstring|description|documentation|docs)( yet| available| provided)?"
    r"|(not( yet)?|to be) (documented|described|written|done|added)( yet| later)?"
    r"|document(ation)? (me|this|pending|to come)|docstring for \S+"
    # What pybind11, Boost.Python and Python itself write.
    r"|overloaded function|c\+\+ signature.*|an enumeration|.*see help\(type\(self\)\).*"
)
_CALL = r"[\w.:<>]+ ?\(.*\)"
_CODE = re.compile(rf"(.* = )?{_CALL};|{_CALL} ?-+> .*|\w+\(.*\)")
_LABEL = re.compile(
    r"[A-Za-z_]\w*|(\S+ ){0,2}\S+ ?:|(\S+ ){1,3}(?i:ops|operators|kernels|functions|utils)",
    re.ASCII,
)


class Condition(NamedTuple):
    """An ``only`` or an ``ifconfig``."""

    directive: str
    expression: str


@dataclass(frozen=True)
class Site:
    """What a project adds to the question."""

    holds: Callable[[Condition], bool] = lambda _: True
    #: The folder that an include's absolute path starts from.
    root: str = ""


ANY_SITE = Site()


def is_prose(prose: Prose | None, name: str, site: Site = ANY_SITE) -> bool:
    """*name* is the operator's."""
    if prose is None:
        return False
    reader = _Reader(site, os.path.dirname(prose.location.file) if prose.location else "")
    texts = (prose.text, *(argument.text for argument in prose.arguments), prose.returns)
    paragraphs = (paragraph for text in texts for paragraph in reader.paragraphs(text))
    return any(_says_something(paragraph, name) for paragraph in paragraphs)


@dataclass(frozen=True)
class _Reader:
    site: Site
    folder: str
    includes: int = 0

    def paragraphs(self, text: str) -> Iterator[str]:
        """The running text of *text* that reaches the page."""
        follows_note = False
        for block in _BLOCK.split(textwrap.dedent(text).strip("\n")):
            continues_note = follows_note and bool(_LIST_ITEM.match(block))
            follows_note = continues_note or bool(NOTE.match(block) and block[:2] != "..")
            if not follows_note:
                yield from self._in_block(block)

    def _in_block(self, block: str) -> Iterator[str]:
        if directive := _DIRECTIVE.match(block):
            argument, body = directive["argument"].strip(), block[directive.end() :]
            yield from self._in_directive(directive["name"], argument, textwrap.dedent(body))
        elif _FIELD.match(block):
            for field in re.split(r"\n(?=:[^:`]+:(?:\s|$))", block):
                yield from self._in_field(field)
        elif not re.match(r"\.\.( |$)|>>>", block):
            first, *rest = re.split(r"\n\s*\n", block, maxsplit=1)
            if not any(map(_RULE.fullmatch, first.split("\n")[1:3])):  # no title
                yield from _LIST_ITEM.split(first)
            if rest and not first.endswith("::"):
                yield from self.paragraphs(rest[0])

    def _in_field(self, field: str) -> Iterator[str]:
        marker = _FIELD.match(field)
        if marker and not _FIELDS_WITHOUT_PROSE.match(marker["name"].lower()):
            first, _, rest = field[marker.end() :].partition("\n")
            yield from self.paragraphs(f"{first.strip()}\n{textwrap.dedent(rest)}")

    def _in_directive(self, name: str, argument: str, body: str) -> Iterator[str]:
        if name == "include":
            yield from self._in_file(argument)
        elif name in _ADMONITIONS:
            yield from self.paragraphs(argument + body)
        elif name in _VERSION_NOTES:
            yield from self.paragraphs(argument.partition(" ")[2] + body)
        elif name in _CONDITIONS and not self.site.holds(Condition(name, argument)):
            return
        elif not _WITHOUT_PROSE.fullmatch(name):
            yield from self.paragraphs(body)

    def _in_file(self, name: str) -> Iterator[str]:
        folder = self.site.root if name.startswith("/") else self.folder
        path = Path(folder, name.lstrip("/"))
        if not path.is_file():
            # It may be relative to the page. If not, the build says that it is missing.
            yield "It is written elsewhere."
        elif self.includes < _MAX_INCLUDES:
            inner = _Reader(self.site, self.folder, self.includes + 1)
            yield from inner.paragraphs(read_text(path, errors="replace"))


def _says_something(paragraph: str, name: str) -> bool:
    unmarked = re.sub(r":[\w:.-]+:(?=`)|\\ |[\\`]", "", " ".join(paragraph.split()))
    if NOTE.match(unmarked) or BANNER.fullmatch(unmarked) or _CODE.fullmatch(unmarked):
        return False
    line = unmarked.strip("*_~[]<>\"' ")
    words = line.rstrip(".!…")
    # A name that starts with a verb makes a sentence: "Adjust hue."
    is_sentence = line == f"{name.replace('_', ' ').capitalize()}." != f"{name}."
    return not (
        not re.search(r"[^\W\d_]", words)
        or _STOCK_PHRASE.fullmatch(words)
        or _LABEL.fullmatch(line)
        or (_is_own_name(words, name) and not is_sentence)
    )


def _is_own_name(words: str, name: str) -> bool:
    parts = name.strip("_").split("_")
    if len(words.partition("(")[0].split()) > len(["the", *parts, "operator"]):
        return False  # without compiling a pattern for each operator
    spelled = "[_ ]?".join(map(re.escape, parts))
    pattern = rf"(the )?(\w+(\.|::))*_*{spelled}_*(\.\w+)?(\(.*\))?( (op|operator|function))?"
    return bool(re.fullmatch(pattern, words, re.IGNORECASE))
