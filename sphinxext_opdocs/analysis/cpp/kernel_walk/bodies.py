"""The functions that a kernel calls, expanded and parsed once for each build."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from sphinxext_opdocs.analysis.cpp.conditional_texts import builds_of
from sphinxext_opdocs.analysis.cpp.functions import Functions, Head, path_of
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import Group, group_at, nested
from sphinxext_opdocs.analysis.cpp.outline import CppFunction
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.support.errors import OpdocsError

_TELLING = re.compile(r"^(return|goto|k[A-Z]\w+)$|[dD]type$|[sS]calar_?[tT]ype|DISPATCH")


@dataclass(frozen=True)
class FunctionBody:
    templates: list[str]
    parameters: list[str]
    block: Group
    takes_context: bool


class Bodies:
    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        self._of_function = cache(self._parse_function)

    def called(self, names: list[str], file: str, count: int) -> list[FunctionBody]:
        """Empty when the files do not tell which function that is."""
        if names[-1] == "apply" and len(names) > 1:  # a torch::autograd::Function
            names, count = [*names[:-1], "forward"], count + 1
        function = self._functions.defined(names, file, count)
        if function is None:
            return []
        self._functions.project.memo.text(function.span.file)
        return self._of_function(function)

    def registered(self, tokens: list[Token], count: int) -> list[FunctionBody]:
        """*tokens* are a function's name or a lambda."""
        if tokens and tokens[0].text == "[":
            return _parsed(tokens, "")
        return self.called(path_of(tokens), tokens[0].file, count) if tokens else []

    def _parse_function(self, function: CppFunction) -> list[FunctionBody]:
        return _parsed(self._functions.project.tokens(function.span), function.name)


def _builds(tokens: list[Token]) -> list[tuple[tuple[str, ...], list[Token]]]:
    """Where there are too many, the branches that say nothing of dtypes are left out."""
    try:
        return builds_of(tokens)
    except OpdocsError:
        telling = {tokens[0].guards, *(t.guards for t in tokens if _TELLING.search(t.text))}
        return builds_of([token for token in tokens if token.guards in telling])


def _parsed(tokens: list[Token], name: str) -> list[FunctionBody]:
    bodies = []
    for _, text in _builds(tokens):
        head = Head.parse(text, name)
        block = group_at(nested(head.body), 0, "{")
        if block is None:
            raise OpdocsError(f"{name} has no body")
        first_type = spelled(head.parameters[0].type) if head.parameters else ""
        takes_context = "AutogradContext" in first_type or "DispatchKeySet" in first_type
        names = [parameter.name for parameter in head.parameters]
        bodies.append(FunctionBody(head.template_parameters, names, block, takes_context))
    return bodies
