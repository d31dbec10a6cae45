"""Reading the source of a directive that docutils does not know, such as Sphinx's ``seealso``.

Markdown and text are written without Sphinx, so its directives cannot be run. Each is taken for one
of three things instead: code, a formula, or prose under a title.
"""

from __future__ import annotations

import inspect
import re
from dataclasses import dataclass

_DIRECTIVE = re.compile(
    r"""
    \s* \.\. [ ]+ (?P<name> [\w:.+-]+? ) [ ]? ::
    # The rest of that line, and the lines that follow it up to a blank line or an option.
    (?P<argument> .* (?: \n [ ]+ (?! :[\w-]+: (?:[ ]|$) ) \S.* )* )
    # Lines such as ":caption: A title".
    (?P<options> (?: \n [ ]+ :[\w-]+: (?:[ ].*)? $ )* )
    (?P<body> (?s:.*) )
    """,
    re.MULTILINE | re.VERBOSE,
)
_CAPTION = re.compile(r":caption: (.+)")
_INVISIBLE = ("currentmodule", "highlight", "index", "testcleanup", "testsetup", "todo")
_CODE = ("code", "code-block", "sourcecode", "doctest", "testcode", "testoutput")
#: Their content is no prose, and only Sphinx could run or draw it.
_FOR_SPHINX_ONLY = (
    *("raw", "plot", "ipython", "jupyter-execute", "graphviz", "digraph", "graph", "mermaid"),
    *("csv-table", "autosummary", "toctree"),
)
#: These describe an object, and their argument is its signature.
_SIGNATURES = ("function", "method", "class", "attribute", "data", "property")
_VERSION_LABELS = {
    "deprecated": "Deprecated since version",
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "version-added": "Added in version",
    "version-changed": "Changed in version",
    "version-deprecated": "Deprecated since version",
    "version-removed": "Removed in version",
}


@dataclass(frozen=True)
class CodeListing:
    """A block that is shown as code. ``caption`` is rst."""

    code: str
    language: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Formula:
    """A block of mathematics."""

    latex: str


@dataclass(frozen=True)
class TitledProse:
    """rst under a title such as "See also", and under a signature if it describes an object."""

    title: str
    rst: str
    signature: str = ""


def meaning_of(source: str) -> CodeListing | Formula | TitledProse | None:
    """Return what the directive in *source* shows, or None if it shows nothing.

    A source that is no directive at all is kept as code, so that none of the author's text is lost.
    """
    directive = _DIRECTIVE.fullmatch(source.rstrip())
    if not directive:
        return CodeListing(source)
    name = directive["name"].lower()
    name_without_domain = name.rpartition(":")[2]
    argument = inspect.cleandoc(directive["argument"])
    body = inspect.cleandoc(directive["body"])
    if name in _INVISIBLE:
        return None
    if name in _FOR_SPHINX_ONLY:
        return CodeListing(source.rstrip())
    if name in _CODE:
        return _listing(directive)
    if name == "math":
        return Formula(f"{argument}\n\n{body}")
    if name_without_domain in _SIGNATURES:
        return TitledProse(name_without_domain.capitalize(), body, signature=argument)
    # Text may start on the directive's own line and go on below it.
    content = inspect.cleandoc(directive["argument"] + directive["body"])
    if name in _VERSION_LABELS:
        return _version_note(_VERSION_LABELS[name], content)
    return TitledProse("See also" if name == "seealso" else name.capitalize(), content)


def _version_note(label: str, content: str) -> TitledProse:
    """The first word of *content* is the version, and the rest explains the change."""
    words = content.split(maxsplit=1)
    if not words:
        return TitledProse(label, "")
    explanation = words[1] if len(words) > 1 else ""
    return TitledProse(f"{label} {words[0]}", explanation)


def _listing(directive: re.Match[str]) -> CodeListing:
    """Read a ``code-block`` or its like, also if its author left out the blank line."""
    first_line, _, attached_code = directive["argument"].partition("\n")
    first_line = first_line.strip()
    code = inspect.cleandoc(f"\n{attached_code}{directive['body']}")
    if " " in first_line:  # several words are no language, so the code starts on this line
        return CodeListing(f"{first_line}\n{code}".strip())
    caption = _CAPTION.search(directive["options"])
    return CodeListing(code, language=first_line, caption=caption[1] if caption else "")
