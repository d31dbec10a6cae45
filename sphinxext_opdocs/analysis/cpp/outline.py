"""One quick pass over a file: its directives, and where its statements and declarations lie.

Only the statements that matter are taken apart later, so the time is linear in the file's size.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.directives import Directives
from sphinxext_opdocs.analysis.cpp.tokens import COMMENT, DIRECTIVE, LITERAL, PARENTHESES
from sphinxext_opdocs.model import Location

#: All that the pass stops at. The text between two of these is plain code.
_LANDMARK = re.compile(rf"{DIRECTIVE}|{COMMENT}|{LITERAL}|[{{}};]", re.DOTALL | re.MULTILINE)
#: The code before a brace that holds further top-level statements.
_CONTAINER = re.compile(
    r"\b(?:namespace\b(?P<namespace>[\w:\s]*)"
    r"|extern\s*"  # extern "C", whose literal is left out
    r"|(?:class|struct)\s+(?:[A-Z_0-9]+\s+(?=\w))?(?P<class>\w+)[^()=]*)$"  # perhaps exported
)
#: Attributes, and the innermost template arguments or parameters.
_DECORATION = re.compile(
    r"\[\[[^][]*\]\]|\b(?:__attribute__|alignas)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
    r"|(?<!operator)<[^<>]*>"
)
#: ``<(sizeof(T) > 2)``, whose ``>`` closes nothing.
_COMPARISON_IN_TEMPLATE = re.compile(r"<\s*!?\((?:[^()]|\([^()]*\))*\)")
#: ``name(`` or ``Owner::name(``, or else a lone parenthesis or equals sign.
_NAME_OR_PARENTHESIS = re.compile(r"\b(?:(?P<owner>\w+)\s*::\s*)?(?P<name>\w+)\s*\(|[()=]")
#: The name that a variable, an alias or an enum ends with, before any value or base type.
_LAST_NAME = re.compile(r"\b(\w+)\s*(?:\[[^]]*\]\s*)*(?:=|$|:(?!:))")
#: A word that is not followed by ``::``. What only qualifies a name is not declared there.
_UNQUALIFYING_WORD = re.compile(r"\w+\b(?!\s*::)")
_ENUM = re.compile(r"\benum\b[^()]*$")
_USING_NAMESPACE = re.compile(r"\bnamespace\b")
_STATIC = re.compile(r"\bstatic\b")
_MACRO_CALL = re.compile(r"\s*[A-Z_][A-Z_0-9]+\s*(?:\(|$)")
#: Macros, attributes and keywords, which may have parentheses before a function's name.
_NO_FUNCTION = re.compile(
    r"[A-Z_0-9]+|__(?!i?(?:and|x?or|[lr]shift)__)\w+__|__declspec|decltype|requires|alignas|void|operator"
)
#: ``void NMS(Tensor boxes)``. Unlike a macro, it has a type before it, and parameters with names.
_FUNCTION_IN_CAPITALS = re.compile(
    r"[a-z&*]\s+(?P<name>[A-Z][A-Z_0-9]*)\s*\((?P<parameters>[^()]*)\)\s*$"
)
_TYPE_AND_NAME = re.compile(r"\w[\s&*]+\w")
_EXPLICIT_INSTANTIATION = re.compile(r"(?<![:.>])\btemplate\s+\w")
#: A Jinja statement such as ``{% if``, or an expression in mid-word such as ``{{ name }}_cuda``.
_JINJA = re.compile(r"\{%-?\s*(if|for|set|macro|include|from|import)\b|\{\{-? \w[^{}\n]* -?\}\}\w")
_BRACES = {"{": 1, "}": -1}
#: Only this much of the code before a brace is searched, which keeps the time linear.
_MAX_HEAD_PARTS = 200
_MAX_HEAD_CHARACTERS = 4000
_MAX_NESTED_TEMPLATES = 12


class Span(NamedTuple):
    """The text of a statement. It starts where the one before it ends, so it has its comment."""

    file: str
    start: int
    end: int
    #: The line of ``start``.
    line: int


class CppName(NamedTuple):
    """Where something is defined or declared."""

    name: str
    #: The namespaces and classes that it is in.
    scopes: tuple[str, ...]
    span: Span
    has_body: bool = False
    #: Whether it stands inside the braces of a class.
    is_member: bool = False
    #: Whether other files cannot link to it, as it is static or in a namespace without a name.
    is_private: bool = False


class MacroUse(NamedTuple):
    """A statement outside any function or class that starts with a macro, and may define things."""

    #: The words outside its braces. Without a semicolon, several macros make one statement.
    words: frozenset[str]
    #: Its name is empty.
    statement: CppName


class StatementEnd(NamedTuple):
    position: int
    line: int
    #: The namespaces and classes that the next statement is in.
    scopes: tuple[str, ...] = ()


@dataclass
class Outline:
    directives: Directives = field(default_factory=Directives)
    #: The file's start, and then the end of each statement outside a function.
    ends: list[StatementEnd] = field(default_factory=lambda: [StatementEnd(0, 1)])
    #: Definitions and declarations. Not GPU kernels, nor the instances of templates.
    functions: list[CppName] = field(default_factory=list)
    #: The classes, aliases, constants and enums outside any function or class.
    other_names: list[CppName] = field(default_factory=list)
    #: The names of the functions that run on the GPU, where nothing can throw.
    gpu_kernels: list[str] = field(default_factory=list)
    macro_uses: list[MacroUse] = field(default_factory=list)
    #: Whether the file is a Jinja template from which the build generates C++.
    is_template: bool = False

    def scopes_at(self, line: int) -> tuple[str, ...]:
        """Those of the first statement that reaches *line*, leaving out mere braces before it."""
        first = max(bisect_left(self.ends, line, key=lambda end: end.line) - 1, 0)
        last = bisect_right(self.ends, line, key=lambda end: end.line)
        return max((end.scopes for end in self.ends[first:last]), key=len)


def outline_of(text: str, file: str) -> Outline:
    return _Outliner(text, file).outline()


@dataclass
class _Statement:
    """The top-level statement that is being read."""

    #: The parts of its code outside braces, without comments and literals.
    head: list[str] = field(default_factory=list)
    open_parentheses: int = 0
    #: True of a function. A variable with a value in braces goes on to its semicolon.
    ends_with_brace: bool = False


class _Declared(NamedTuple):
    """What a statement declares. The name is empty unless it is a function."""

    #: The qualifier before a function's name, as in ``Owner::name``.
    owner: str = ""
    name: str = ""
    is_variable: bool = False


class _Container(NamedTuple):
    """A namespace, a class or an ``extern "C"`` block whose closing brace has not come yet."""

    name: str
    is_class: bool
    is_unnamed_namespace: bool
    start: StatementEnd


class _Outliner:
    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self._outline = Outline()
        self._line = 1
        self._containers: list[_Container] = []
        self._scopes: tuple[str, ...] = ()
        self._statement = _Statement()
        #: How many braces are open inside the statement.
        self._open_braces = 0
        #: For each ``#if`` around here, how many braces and parentheses were open at its start.
        self._brackets_at_if: list[tuple[int, int]] = []

    def outline(self) -> Outline:
        text = self._text
        position = code_start = 0
        for landmark in _LANDMARK.finditer(text):
            self._line += text.count("\n", position, landmark.start())
            position = landmark.start()
            if not self._open_braces:
                code = text[code_start:position]
                self._statement.head.append(code)
                self._statement.open_parentheses += code.count("(") - code.count(")")
            code_start = landmark.end()
            if landmark["directive"]:
                self._read_directive(landmark[0])
            elif landmark[0] in ("{", "}", ";"):
                self._read_punctuation(landmark[0], code_start)
        self._statement.head.append("" if self._open_braces else text[code_start:])
        self._note_macro_use(len(text))
        self._end_statement(len(text))
        self._outline.is_template = "{" in text and bool(_JINJA.search(text))
        return self._outline

    def _read_directive(self, directive: str) -> None:
        name = self._outline.directives.read(directive, Location(self._file, self._line))
        if name.startswith("if"):
            self._brackets_at_if.append((self._open_braces, self._statement.open_parentheses))
        elif name.startswith("el") and self._brackets_at_if:
            # Each branch may open the same bracket, which must count only once.
            self._open_braces, self._statement.open_parentheses = self._brackets_at_if[-1]
        elif name == "endif" and self._brackets_at_if:
            self._brackets_at_if.pop()

    def _read_punctuation(self, mark: str, end: int) -> None:
        """Take in a brace or a semicolon. *end* is the position behind it."""
        if self._open_braces:
            self._open_braces += _BRACES.get(mark, 0)
            if not self._open_braces and self._statement.ends_with_brace:
                self._note_names(end)
                self._end_statement(end)
        elif mark == "{":
            self._open_brace(end)
        elif mark == ";":
            self._note_names(end)
            self._end_statement(end)
        else:
            self._note_macro_use(end - 1)  # one without a semicolon, at the end of a namespace
            if self._containers:
                self._close_container(end)
            self._end_statement(end)

    def _open_brace(self, end: int) -> None:
        """A top-level brace opens a namespace or class, a function's body, or a value."""
        statement = self._statement
        if statement.open_parentheses > 0:
            self._open_braces = 1
            statement.ends_with_brace = False  # it is inside an argument
            return
        head = _undecorated(" ".join(statement.head[-_MAX_HEAD_PARTS:])[-_MAX_HEAD_CHARACTERS:])
        container = _CONTAINER.search(head)
        if container and not _ENUM.search(head):
            namespace = container["namespace"]
            name = namespace or container["class"] or ""
            is_unnamed = namespace is not None and not namespace.strip()
            start = self._outline.ends[-1]
            self._containers.append(_Container(name, bool(container["class"]), is_unnamed, start))
            self._scopes += tuple(re.findall(r"\w+", name))
            self._end_statement(end)
        else:
            self._open_braces = 1
            is_function = ")" in head or _MACRO_CALL.match(head) is not None
            statement.ends_with_brace = is_function and not _declared_by(head).is_variable

    def _close_container(self, end: int) -> None:
        container = self._containers.pop()
        self._scopes = container.start.scopes
        if container.is_class and not self._is_in_class():
            self._outline.other_names.append(self._named(container.name, container.start, end))

    def _note_names(self, end: int) -> None:
        """Add what the statement declares to the outline."""
        head = " ".join(self._statement.head)
        start = self._outline.ends[-1]
        self._note_macro_use(end)
        if _EXPLICIT_INSTANTIATION.search(head):
            return
        head = _undecorated(head)
        declared = _declared_by(head)
        if "__global__" in head:
            self._outline.gpu_kernels.append(declared.name)
        elif declared.name.isidentifier():
            function = self._named(declared.name, start, end, declared.owner, head)
            self._outline.functions.append(function)
        elif not self._is_in_class():
            for name in self._other_names(head, start, end):
                self._outline.other_names.append(self._named(name, start, end, head=head))

    def _note_macro_use(self, end: int) -> None:
        head = " ".join(self._statement.head)
        if _MACRO_CALL.match(head) and not self._is_in_class():
            statement = self._named("", self._outline.ends[-1], end)
            use = MacroUse(frozenset(_UNQUALIFYING_WORD.findall(head)), statement)
            self._outline.macro_uses.append(use)

    def _other_names(self, head: str, start: StatementEnd, end: int) -> list[str]:
        """The names of a statement that declares no function and opens no class."""
        names = [] if _USING_NAMESPACE.search(head) else _LAST_NAME.findall(head.strip())[:1]
        if _ENUM.search(head):
            code = re.sub(COMMENT, "", self._text[start.position : end], flags=re.DOTALL)
            names += re.findall(r"[{,]\s*([A-Za-z_]\w*)", code)
        return list(dict.fromkeys(names))

    def _named(
        self, name: str, start: StatementEnd, end: int, owner: str = "", head: str = ""
    ) -> CppName:
        is_hidden = any(container.is_unnamed_namespace for container in self._containers)
        return CppName(
            name,
            scopes=(*self._scopes, owner) if owner else self._scopes,
            span=Span(self._file, start.position, end, start.line),
            has_body=self._statement.ends_with_brace,
            is_member=self._is_in_class(),
            is_private=is_hidden or (bool(_STATIC.search(head)) and not self._is_in_class()),
        )

    def _is_in_class(self) -> bool:
        return bool(self._containers) and self._containers[-1].is_class

    def _end_statement(self, end: int) -> None:
        self._outline.ends.append(StatementEnd(end, self._line, self._scopes))
        self._statement = _Statement()


def _undecorated(head: str) -> str:
    """*head* without attributes and angle brackets, whose parentheses would mislead."""
    head = _COMPARISON_IN_TEMPLATE.sub("<", head)
    for _ in range(_MAX_NESTED_TEMPLATES):
        head, count = _DECORATION.subn(" ", head)
        if not count:
            break
    return head


def _declared_by(head: str) -> _Declared:
    """Whichever comes first outside parentheses decides: a ``name(``, or an equals sign."""
    depth = 0
    for match in _NAME_OR_PARENTHESIS.finditer(head):
        if depth == 0:
            if match["name"] and not _NO_FUNCTION.fullmatch(match["name"]):
                return _Declared(match["owner"] or "", match["name"])
            if match[0] == "=" and "operator" not in head:
                return _Declared(is_variable=True)
        last_character = match[0][-1]
        depth += PARENTHESES.get(last_character, 0)
    in_capitals = _FUNCTION_IN_CAPITALS.search(head[-_MAX_HEAD_CHARACTERS:])
    if in_capitals and _TYPE_AND_NAME.search(in_capitals["parameters"]):
        return _Declared(name=in_capitals["name"])
    return _Declared()
