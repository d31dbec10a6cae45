"""Making sense of the source of a directive that docutils does not know, such as ``seealso``."""

from __future__ import annotations

import inspect
import re
from dataclasses import dataclass

_DIRECTIVE = re.compile(
    r"\s*\.\. +(?P<name>[\w:.+-]+?) ?::(?P<argument>.*(?:\n +(?!:[\w-]+:(?: |$))\S.*)*)"
    r"(?P<options>(?:\n +:[\w-]+:(?: .*)?$)*)(?P<body>(?s:.*))",
    re.MULTILINE,
)
_CAPTION = re.compile(r":caption: (.+)")
_UNSEEN = ("currentmodule", "highlight", "index", "testcleanup", "testsetup", "todo")
_CODE = ("code", "code-block", "sourcecode", "doctest", "testcode", "testoutput")
#: Their content is no prose, and only Sphinx could run or draw it.
_FOR_SPHINX_ONLY = (
    *("raw", "plot", "ipython", "jupyter-execute", "graphviz", "digraph", "graph", "mermaid"),
    *("csv-table", "autosummary", "toctree"),
)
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
class Listing:
    code: str
    language: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Formula:
    latex: str


@dataclass(frozen=True)
class Titled:
    title: str
    rst: str
    signature: str = ""


def meaning_of(source: str) -> Listing | Formula | Titled | None:
    """None if it shows nothing. A source that is no directive is kept as a listing."""
    directive = _DIRECTIVE.fullmatch(source.rstrip())
    if not directive:
        return Listing(source)
    name = directive["name"].lower()
    argument = inspect.cleandoc(directive["argument"])
    body = inspect.cleandoc(directive["body"])
    if name in _UNSEEN:
        return None
    if name in _FOR_SPHINX_ONLY:
        return Listing(source.rstrip())
    if name in _CODE:
        return _listing(directive)
    if name == "math":
        return Formula(f"{argument}\n\n{body}")
    if (kind := name.rpartition(":")[2]) in _SIGNATURES:
        return Titled(kind.capitalize(), body, signature=argument)
    # Text may start on the directive's own line and go on below it.
    content = inspect.cleandoc(directive["argument"] + directive["body"])
    if label := _VERSION_LABELS.get(name):
        version, *explanation = content.split(maxsplit=1) or [""]
        return Titled(f"{label} {version}".strip(), "".join(explanation))
    return Titled("See also" if name == "seealso" else name.capitalize(), content)


def _listing(directive: re.Match[str]) -> Listing:
    """The code may follow without the blank line that rst asks for."""
    language, _, attached = directive["argument"].partition("\n")
    code = inspect.cleandoc(f"\n{attached}{directive['body']}")
    caption = _CAPTION.search(directive["options"])
    if " " in language.strip():
        return Listing(f"{language.strip()}\n{code}".strip())
    return Listing(code, language.strip(), caption[1] if caption else "")
