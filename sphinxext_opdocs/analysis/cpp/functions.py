"""Finding the function that a name stands for, and taking its head apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, takewhile

from sphinxext_opdocs.analysis.cpp.call_arguments import arguments_of, closing_of, split
from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of
from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.outline import CppFunction
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError

_QUALIFIERS = ("const", "unsigned", "::")


@dataclass(frozen=True)
class CppParameter:
    type: list[Token]
    #: Empty where the author left it out.
    name: str

    @classmethod
    def parse(cls, tokens: Sequence[Token]) -> CppParameter:
        declared = list(takewhile(lambda token: token.text != "=", tokens))
        texts = [token.text for token in declared]
        while "[" in texts:  # an attribute, or an array's size
            start = texts.index("[")
            end = closing_of(declared, start) + 1
            del declared[start:end], texts[start:end]
        if len(texts) > 1 and texts[-1].isidentifier() and texts[-2] not in _QUALIFIERS:
            return cls(declared[:-1], texts[-1])
        return cls(declared, "")


@dataclass(frozen=True)
class Head:
    """A function or lambda, in one build."""

    template_parameters: list[str]
    result: list[Token]
    parameters: list[CppParameter]
    #: With its braces. Empty for a declaration.
    body: list[Token]

    @classmethod
    def parse(cls, tokens: list[Token], name: str = "") -> Head:
        """A lambda has no *name*."""
        texts = [token.text for token in tokens]
        calls = (n for n, pair in enumerate(pairwise(texts)) if pair == (name, "("))
        opening = next(calls, -1) + 1 if name else closing_of(tokens, 0) + 1
        if not opening or opening == len(texts):
            raise OpdocsError(
                f"the function {name} cannot be read", code="unreadable-function", subject=name
            )
        given = arguments_of(tokens, opening) if texts[opening] == "(" else []
        after = closing_of(tokens, opening) + 1 if given else opening
        brace = next((n for n in range(after, len(texts)) if texts[n] == "{"), len(texts))
        templated, result = _template_and_rest(tokens[: opening - 1] if name else [])
        if "->" in texts[after:brace]:
            result = tokens[texts.index("->", after) + 1 : brace]
        parameters = [CppParameter.parse(t) for t in given if t and t[-1].text != "void"]
        return cls(templated, result, parameters, tokens[brace:])


def _template_and_rest(tokens: list[Token]) -> tuple[list[str], list[Token]]:
    texts = [token.text for token in tokens]
    if "template" not in texts:
        return [], tokens
    start, depth = texts.index("template") + 1, 0
    for end in range(start, len(texts)):
        depth += (texts[end] == "<") - (texts[end] == ">")
        if not depth:
            names = [CppParameter.parse(part).name for part in split(tokens[start + 1 : end])]
            return names, tokens[end + 1 :]
    return [], tokens


class Functions:
    def __init__(self, project: CppFiles) -> None:
        self.project = project
        self._written_head = cache(self._parse_written_head)

    def named(self, path: Sequence[str], file: str, count: int | None = None) -> list[CppFunction]:
        """Those that ``a::b``, called in *file* with *count* arguments, may be. Nearest first."""
        found = [
            function
            for function in self.project.functions.get(path[-1], ())
            if _may_be_in(function, path[-2:-1]) and (count is None or self._takes(function, count))
        ]
        return sorted(found, key=lambda function: function.span.file != file)

    def defined(
        self, path: Sequence[str], file: str, count: int | None = None
    ) -> CppFunction | None:
        """None unless there is just one, or just one in *file*."""
        found = [function for function in self.named(path, file, count) if function.has_body]
        if len(found) > 1:
            found = [function for function in found if function.span.file == file] or found
        if len(found) > 1 and count is not None:
            found = [f for f in found if len(self.parameters(f)) == count]
        return found[0] if len(found) == 1 else None

    def declared(self, path: Sequence[str], file: str) -> CppFunction | None:
        """The one declaration of a function whose definition is not among the files."""
        found = self.named(path, file)
        return found[0] if len(found) == 1 else None

    def parameters(self, function: CppFunction) -> list[CppParameter]:
        head = self.written_head(function)
        return head.parameters if head else []

    def written_head(self, function: CppFunction) -> Head | None:
        """Without its body, and with no macro expanded."""
        self.project.memo.text(function.span.file)
        return self._written_head(function)

    def first_token(self, function: CppFunction) -> Token:
        """It has the comment above *function*."""
        return next(self.project.written(function.span), Token(""))

    def _parse_written_head(self, function: CppFunction) -> Head | None:
        tokens, depth = [], 0
        for token in self.project.written(function.span):
            depth += (token.text == "(") - (token.text == ")")
            if token.text in "{;" and not depth:
                break
            tokens.append(token)
        try:
            return Head.parse(builds_of(tokens)[0][1], function.name)
        except OpdocsError:
            return None

    def _takes(self, function: CppFunction, count: int) -> bool:
        """Defaults may stand in a declaration elsewhere, so only too many arguments tell."""
        head = self.written_head(function)
        return head is not None and count <= len(head.parameters)


def _may_be_in(function: CppFunction, qualifier: Sequence[str]) -> bool:
    """A namespace in capitals is a macro, which may stand for any."""
    return set(qualifier) <= set(function.scopes) or any(s.isupper() for s in function.scopes)


def path_of(tokens: Sequence[Token]) -> list[str]:
    """``["a", "b"]`` for ``a<int>::b<float>``."""
    path, depth = [], 0
    for token in tokens:
        depth += (token.text == "<") - (token.text == ">")
        if not depth and token.text.isidentifier():
            path.append(token.text)
    return path or [""]
