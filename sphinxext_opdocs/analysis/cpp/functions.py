"""Finding the function that a name stands for, and taking its signature apart."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from sphinxext_opdocs.analysis.cpp.call_arguments import arguments_of, closing_of, split_at_commas
from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of
from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.name_index import NameIndex
from sphinxext_opdocs.analysis.cpp.outline import CppName
from sphinxext_opdocs.analysis.cpp.tokens import ANGLE_BRACKETS, PARENTHESES, Token
from sphinxext_opdocs.support.errors import OpdocsError

_NAMESPACE_ALIAS = re.compile(r"namespace\s+(\w+)\s*=\s*(:{0,2}\w[\w:]*)\s*;")
#: The words of built-in types that may come in any order, as in ``long unsigned``.
NUMBER_WORDS = frozenset(["unsigned", "signed", "long", "short", "int", "char", "double"])
#: The words in a parameter that are neither its type nor its name.
QUALIFIERS = frozenset(
    ["const", "volatile", "typename", "struct", "class", "enum", "__restrict", "__restrict__"]
)


@dataclass(frozen=True)
class CppParameter:
    type: list[Token]
    #: Empty where the author left it out.
    name: str

    @classmethod
    def parse(cls, tokens: Sequence[Token]) -> CppParameter:
        """Parse one parameter, such as ``const Tensor& x = {}``. Its default is dropped."""
        declared = list(takewhile(lambda token: token.text != "=", tokens))
        texts = [token.text for token in declared]
        while "[" in texts:  # an attribute, or an array's size
            start = texts.index("[")
            end = closing_of(declared, start) + 1
            del declared[start:end], texts[start:end]
        if _ends_with_name(texts):
            return cls(declared[:-1], texts[-1])
        return cls(declared, "")


def _ends_with_name(texts: list[str]) -> bool:
    """True of ``unsigned n`` and ``class T``, but not of ``unsigned int`` or ``const Tensor``."""
    if len(texts) < 2 or not texts[-1].isidentifier() or texts[-2] == "::":
        return False
    is_part_of_type = texts[-1] in NUMBER_WORDS or texts[-1] in QUALIFIERS
    return not is_part_of_type and texts[:-1] != ["const"]


@dataclass(frozen=True)
class ParsedFunction:
    """The parts of a function or a lambda, in one build."""

    template_parameters: list[str]
    #: The return type, with any specifiers before it.
    result: list[Token]
    parameters: list[CppParameter]
    #: With its braces. Empty for a declaration.
    body: list[Token]

    @classmethod
    def parse(cls, tokens: list[Token], name: str = "") -> ParsedFunction:
        """Parse the function called *name*, or a lambda if there is no name."""
        texts = [token.text for token in tokens]
        opening = _start_of_parameters(tokens, name)
        if texts[opening] == "(":
            declared = arguments_of(tokens, opening)
            after_parameters = closing_of(tokens, opening) + 1
        else:  # a lambda may leave out its parentheses
            declared, after_parameters = [], opening
        has_body = "{" in texts[after_parameters:]
        body_start = texts.index("{", after_parameters) if has_body else len(texts)

        before_name = tokens[: opening - 1] if name else []
        template_parameters, result = split_off_template(before_name)
        if "->" in texts[after_parameters:body_start]:
            result = tokens[texts.index("->", after_parameters) + 1 : body_start]
        parameters = [
            CppParameter.parse(part) for part in declared if part and part[-1].text != "void"
        ]
        return cls(template_parameters, result, parameters, tokens[body_start:])


def _start_of_parameters(tokens: list[Token], name: str) -> int:
    """The index behind the function's name, or behind a lambda's captures."""
    if name:
        for index, (token, following) in enumerate(pairwise(tokens)):
            if token.text == name and following.text == "(":
                return index + 1
    else:
        after_captures = closing_of(tokens, 0) + 1
        if after_captures < len(tokens):
            return after_captures
    raise OpdocsError(
        f"the function {name} cannot be read", code="unreadable-function", subject=name
    )


def split_off_template(tokens: list[Token]) -> tuple[list[str], list[Token]]:
    """For ``template <class T> void``, the names ``["T"]`` and the tokens of ``void``."""
    texts = [token.text for token in tokens]
    if "template" not in texts:
        return [], tokens
    start = texts.index("template") + 1
    depth = 0
    for end in range(start, len(texts)):
        depth += ANGLE_BRACKETS.get(texts[end], 0)
        if depth == 0:
            declared = split_at_commas(tokens[start + 1 : end])
            return [CppParameter.parse(part).name for part in declared], tokens[end + 1 :]
    return [], tokens


class Functions:
    """Finds a project's functions by name and number of arguments. Types are not compared.

    In each method, *names* is a qualified name such as ``["ops", "blur"]``, *file* is where it is
    used, and *count* is the number of arguments in the call, if that is known.
    """

    def __init__(self, project: CppFiles) -> None:
        self.project = project
        self.index = NameIndex(project)
        self._signatures = project.memo.cached(self._parse_signature)
        self._namespace_aliases = project.memo.cached(self._find_namespace_aliases)

    def named(self, names: Sequence[str], file: str, count: int | None = None) -> list[CppName]:
        """All definitions and declarations that may be meant. Those in *file* come first."""
        name = names[-1]
        headers = dict.fromkeys(found.span.file for found in self.index.visible(name, file))
        candidates = [
            *self.index.functions_in(name, file),
            *self.index.shared_functions(name),
            *(found for header in headers for found in self.index.functions_in(name, header)),
        ]
        # A file without any may be included by one whose private functions it uses.
        return self._fitting(dict.fromkeys(candidates) or self.index.functions(name), names, count)

    def namespace(self, names: Sequence[str], file: str) -> list[str]:
        """*names* without an alias at the start, such as one from ``namespace a = b::c;``."""
        return [*self._namespace_aliases(file).get(names[0], names[:1]), *names[1:]]

    def _find_namespace_aliases(self, file: str) -> dict[str, list[str]]:
        return {
            alias: re.findall(r"\w+", target)
            for other in self.project.files_and_headers
            if self.index.reaches(file, other)
            for alias, target in _NAMESPACE_ALIAS.findall(self.project.memo.text(other))
        }

    def _fitting(
        self, functions: Iterable[CppName], names: Sequence[str], count: int | None
    ) -> list[CppName]:
        if len(names) > 1:
            functions = [function for function in functions if _may_be_in(function, names[-2])]
        if count is not None:
            functions = [function for function in functions if self._may_take(function, count)]
        return list(functions)

    def defined(self, names: Sequence[str], file: str, count: int | None = None) -> CppName | None:
        """The one definition that is meant, or None if there is none or it is ambiguous.

        Of several, those in *file* are preferred, and then one with exactly *count* parameters.
        """
        found = self.definitions(names, file, count)
        if len(found) > 1 and count is not None:
            found = [function for function in found if len(self.parameters(function)) == count]
        return found[0] if len(found) == 1 else None

    def definitions(self, names: Sequence[str], file: str, count: int | None) -> list[CppName]:
        """The definitions in *file* that may be meant, or else those in other files."""
        own = self._fitting(self.index.functions_in(names[-1], file), names, count)
        return _with_body(own) or _with_body(self.named(names, file, count))

    def parameters(self, function: CppName) -> list[CppParameter]:
        signature = self.signature(function)
        return signature.parameters if signature else []

    def signature(self, function: CppName) -> ParsedFunction | None:
        """The function without its body and with no macro expanded, or None if unreadable."""
        return self._signatures(function)

    def head(self, declared: CppName) -> list[Token]:
        """A declaration up to its body or semicolon, with its macros expanded."""
        expander = self.project.unit(declared.span.file).expander()
        return expander.expanded([((), self._unexpanded_head(declared))])

    def _unexpanded_head(self, declared: CppName) -> list[Token]:
        tokens = []
        depth = 0
        for token in self.project.unexpanded_tokens(declared.span):
            depth += PARENTHESES.get(token.text, 0)
            if depth == 0 and token.text in ("{", ";"):
                break
            tokens.append(token)
        return tokens

    def _parse_signature(self, function: CppName) -> ParsedFunction | None:
        try:
            first_build = builds_of(self._unexpanded_head(function))[0]
            return ParsedFunction.parse(first_build.tokens, function.name)
        except OpdocsError:
            return None

    def _may_take(self, function: CppName, count: int) -> bool:
        """Too few arguments rule nothing out, since a declaration elsewhere may have defaults."""
        signature = self.signature(function)
        return signature is not None and count <= len(signature.parameters)


def _with_body(functions: list[CppName]) -> list[CppName]:
    return [function for function in functions if function.has_body]


def _may_be_in(function: CppName, scope: str) -> bool:
    """Whether *function* is in a namespace or class of this name. A macro may stand for any."""
    return scope in function.scopes or any(own.isupper() for own in function.scopes)


def qualified_name(tokens: Sequence[Token]) -> list[str]:
    """``["a", "b"]`` for ``a<int>::b<float>``, and ``[""]`` if there is no name."""
    names = []
    depth = 0
    for token in tokens:
        depth += ANGLE_BRACKETS.get(token.text, 0)
        if depth == 0 and token.text.isidentifier():
            names.append(token.text)
    return names or [""]
