"""The functions that a kernel calls, expanded and parsed once for each build."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from sphinxext_opdocs.sources.cpp.builds import builds_of
from sphinxext_opdocs.sources.cpp.functions import Functions, Head, path_of
from sphinxext_opdocs.sources.cpp.outline import Function
from sphinxext_opdocs.sources.cpp.tokens import Token, spelled
from sphinxext_opdocs.sources.switches.syntax import Group, group_at, nested
from sphinxext_opdocs.support.errors import OpdocsError

_TELLING = re.compile(r"^(return|goto|k[A-Z]\w+)$|[dD]type$|[sS]calar_?[tT]ype|DISPATCH")


@dataclass(frozen=True)
class Body:
    templates: list[str]
    parameters: list[str]
    block: Group
    takes_context: bool


class Bodies:
    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        self._of_function = cache(self._parse_function)

    def called(self, names: list[str], file: str, count: int) -> list[Body]:
        """Empty when the files do not tell which function that is."""
        if names[-1] == "apply" and len(names) > 1:  # a torch::autograd::Function
            names, count = [*names[:-1], "forward"], count + 1
        function = self._functions.defined(names, file, count)
        if function is None:
            return []
        self._functions.project.memo.text(function.span.file)
        return self._of_function(function)

    def registered(self, tokens: list[Token], count: int) -> list[Body]:
        """*tokens* are a function's name or a lambda."""
        if tokens and tokens[0].text == "[":
            return _parsed(tokens, "")
        return self.called(path_of(tokens), tokens[0].file, count) if tokens else []

    def _parse_function(self, function: Function) -> list[Body]:
        return _parsed(self._functions.project.tokens(function.span), function.name)


def _builds(tokens: list[Token]) -> list[tuple[tuple[str, ...], list[Token]]]:
    """Where there are too many, the branches that say nothing of dtypes are left out."""
    try:
        return builds_of(tokens)
    except OpdocsError:
        telling = {tokens[0].guards, *(t.guards for t in tokens if _TELLING.search(t.text))}
        return builds_of([token for token in tokens if token.guards in telling])


def _parsed(tokens: list[Token], name: str) -> list[Body]:
    bodies = []
    for _, text in _builds(tokens):
        head = Head.parse(text, name)
        block = group_at(nested(head.body), 0, "{")
        if block is None:
            raise OpdocsError(f"{name} has no body")
        first_type = spelled(head.parameters[0].type) if head.parameters else ""
        takes_context = "AutogradContext" in first_type or "DispatchKeySet" in first_type
        names = [parameter.name for parameter in head.parameters]
        bodies.append(Body(head.template_parameters, names, block, takes_context))
    return bodies
