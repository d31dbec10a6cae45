"""One quick pass over a file: its directives, and where its statements and functions lie.

Only the statements that matter are taken apart later, so the time is linear in the file's size.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.guards import Guards
from sphinxext_opdocs.analysis.cpp.tokens import COMMENT, DIRECTIVE, LITERAL
from sphinxext_opdocs.model import Location

_LANDMARK = re.compile(rf"{DIRECTIVE}|{COMMENT}|{LITERAL}|[{{}};]", re.DOTALL | re.MULTILINE)
_DEFINE = re.compile(r"\s*#\s*(define|undef)\s+(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
_CONTAINER = re.compile(
    r"\b(?:namespace\b([\w:\s]*)|extern\s*|(?:class|struct)\s+(?:[A-Z_0-9]+\s+)?(\w+)[^()=]*)$"
)
_NAME_OR_PARENTHESIS = re.compile(r"\b(?:(\w+)\s*::\s*)?(\w+)\s*\(|[()=]")
_TEMPLATE_DEFAULT = re.compile(r"=(?=[^()=]*>)")
_NO_FUNCTION = re.compile(r"[A-Z_0-9]+|__\w+__|__declspec|decltype|requires|alignas|void|operator")
_NEVER_CALLED_BY_NAME = re.compile(r"__global__|\btemplate\s+\w")
_JINJA = re.compile(r"\{%-?\s*(if|for|set|macro|include|from|import)\b|\{\{-? \w[^{}\n]* -?\}\}\w")


class MacroDefinition(NamedTuple):
    """A ``#define``, or an ``#undef`` when it has no body."""

    name: str
    parameters: str | None
    body: str | None
    line: int = 0
    guards: tuple[str, ...] = ()


class Span(NamedTuple):
    """A statement, from the end of the one before it."""

    file: str
    start: int
    end: int
    line: int


class CppFunction(NamedTuple):
    name: str
    #: The namespaces and classes that it is in.
    scopes: tuple[str, ...]
    span: Span
    has_body: bool


@dataclass
class Outline:
    macros: list[MacroDefinition] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    #: From each of these lines on, these conditions hold.
    regions: list[tuple[int, tuple[str, ...]]] = field(default_factory=lambda: [(0, ())])
    #: The position and line at which each statement outside a function ends.
    ends: list[tuple[int, int]] = field(default_factory=lambda: [(0, 1)])
    #: Definitions and declarations. Not GPU kernels, nor the instances of templates.
    functions: list[CppFunction] = field(default_factory=list)
    is_template: bool = False


def outline_of(text: str, file: str) -> Outline:
    return _Outliner(text, file).outline()


@dataclass
class _Statement:
    #: Its code outside braces, without comments and literals.
    head: list[str] = field(default_factory=list)
    parentheses: int = 0
    ends_with_brace: bool = False


class _Outliner:
    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self._found = Outline()
        self._guards = Guards()
        self._line = 1
        #: The open namespaces and classes.
        self._containers: list[str] = []
        self._statement = _Statement()
        #: How many braces are open inside the statement.
        self._depth = 0
        self._states_at_if: list[tuple[int, int]] = []

    def outline(self) -> Outline:
        text, position, code_start = self._text, 0, 0
        for match in _LANDMARK.finditer(text):
            self._line += text.count("\n", position, match.start())
            position = match.start()
            if not self._depth:
                code = text[code_start:position]
                self._statement.head.append(code)
                self._statement.parentheses += code.count("(") - code.count(")")
            code_start = match.end()
            if match["directive"]:
                self._follow(match[0])
            elif match[0] in "{};":
                self._punctuate(match[0], code_start)
        self._end(len(text))
        self._found.is_template = "{" in text and bool(_JINJA.search(text))
        return self._found

    def _follow(self, directive: str) -> None:
        name = self._guards.follow(directive, Location(self._file, self._line))
        guards = self._guards.conditions()
        if guards != self._found.regions[-1][1]:
            self._found.regions.append((self._line, guards))
        # Each branch may open the same bracket, which then counts once.
        if name.startswith("if"):
            self._states_at_if.append((self._depth, self._statement.parentheses))
        elif name.startswith("el") and self._states_at_if:
            self._depth, self._statement.parentheses = self._states_at_if[-1]
        elif name == "endif" and self._states_at_if:
            self._states_at_if.pop()
        elif macro := _DEFINE.match(directive):
            body = macro[4] if macro[1] == "define" else None
            self._found.macros.append(MacroDefinition(macro[2], macro[3], body, self._line, guards))
        elif include := INCLUDE.match(directive):
            self._found.includes.append(include[1])

    def _punctuate(self, mark: str, end: int) -> None:
        statement = self._statement
        if self._depth:
            self._depth += {"{": 1, "}": -1, ";": 0}[mark]
            if not self._depth and statement.ends_with_brace:
                self._end(end, is_function=True)
        elif mark == "{":
            self._open(end)
        else:
            if mark == "}" and self._containers:
                self._containers.pop()
            self._end(end, is_function=mark == ";")

    def _open(self, end: int) -> None:
        statement = self._statement
        head = "" if statement.parentheses > 0 else " ".join(statement.head[-200:])[-4000:]
        if container := _CONTAINER.search(head):
            self._containers.append(container[1] or container[2] or "")
            self._end(end)
        else:
            self._depth = 1
            statement.ends_with_brace = ")" in head and _named_function(head) != ("", "=")

    def _end(self, end: int, *, is_function: bool = False) -> None:
        start, line = self._found.ends[-1]
        head = " ".join(self._statement.head)
        is_wanted = is_function and not _NEVER_CALLED_BY_NAME.search(head)
        owner, name = _named_function(head) if is_wanted else ("", "")
        if name.isidentifier():
            scopes = tuple(re.findall(r"\w+", " ".join([*self._containers, owner])))
            span = Span(self._file, start, end, line)
            function = CppFunction(name, scopes, span, self._statement.ends_with_brace)
            self._found.functions.append(function)
        self._found.ends.append((end, self._line))
        self._statement = _Statement()


def _named_function(head: str) -> tuple[str, str]:
    """Its qualifier and name. The name is ``=`` for a variable with a value."""
    depth = 0
    for match in _NAME_OR_PARENTHESIS.finditer(_TEMPLATE_DEFAULT.sub(" ", head)):
        if not depth and match[2] and not _NO_FUNCTION.fullmatch(match[2]):
            return match[1] or "", match[2]
        if not depth and match[0] == "=" and "operator" not in head:
            return "", "="
        depth += {"(": 1, ")": -1, "=": 0}[match[0][-1]]
    return "", ""
