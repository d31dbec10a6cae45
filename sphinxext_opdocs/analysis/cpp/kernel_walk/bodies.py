"""The functions that a kernel calls, expanded and parsed once for each build."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sphinxext_opdocs.analysis.cpp.conditional_texts import ConditionalText, builds_of
from sphinxext_opdocs.analysis.cpp.functions import Functions, ParsedFunction, qualified_name
from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import Group, group_at, nested
from sphinxext_opdocs.analysis.cpp.outline import CppFunction
from sphinxext_opdocs.analysis.cpp.tokens import Token, spelled
from sphinxext_opdocs.support.errors import OpdocsError

#: A token that can change which dtypes get through: a jump, a constant such as ``kHalf``, a name
#: for a dtype, or a dispatch macro.
_MATTERS_TO_DTYPES = re.compile(r"^(return|goto|k[A-Z]\w+)$|[dD]type$|[sS]calar_?[tT]ype|DISPATCH")


@dataclass(frozen=True)
class FunctionBody:
    """A function in one build, ready to be walked."""

    template_parameters: list[str]
    parameters: list[str]
    block: Group
    #: Whether torch fills in its first parameter, with an autograd context or the dispatch keys.
    takes_context: bool


class Bodies:
    """Finds the function that a call means. Each method returns one body for each build."""

    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        self._of_function = functions.project.memo.cached(self._parse_function)

    def of_call(self, names: list[str], file: str, argument_count: int) -> list[FunctionBody]:
        """The function with the qualified name *names*. Empty if it is missing or ambiguous."""
        if names[-1] == "apply" and len(names) > 1:
            # A torch::autograd::Function: `apply` calls `forward`, with a context in front.
            names = [*names[:-1], "forward"]
            argument_count += 1
        function = self._functions.defined(names, file, argument_count)
        if function is None:
            return []
        return self._of_function(function)

    def of_kernel(self, tokens: list[Token], argument_count: int) -> list[FunctionBody]:
        """The function that was registered as *tokens*, which are a name or a lambda."""
        if not tokens:
            return []
        if tokens[0].text == "[":
            return _parse_builds(tokens, name="")
        return self.of_call(qualified_name(tokens), tokens[0].file, argument_count)

    def _parse_function(self, function: CppFunction) -> list[FunctionBody]:
        return _parse_builds(self._functions.project.tokens(function.span), function.name)


def _builds(tokens: list[Token]) -> list[ConditionalText]:
    """The builds of a function. If they are too many, branches that ignore dtypes are left out."""
    try:
        return builds_of(tokens)
    except OpdocsError:
        kept_regions = {token.guards for token in tokens if _MATTERS_TO_DTYPES.search(token.text)}
        kept_regions.add(tokens[0].guards)
        return builds_of([token for token in tokens if token.guards in kept_regions])


def _parse_builds(tokens: list[Token], name: str) -> list[FunctionBody]:
    bodies = []
    for build in _builds(tokens):
        function = ParsedFunction.parse(build.tokens, name)
        block = group_at(nested(function.body), 0, "{")
        if block is None:
            raise OpdocsError(f"{name} has no body")
        first_type = spelled(function.parameters[0].type) if function.parameters else ""
        takes_context = "AutogradContext" in first_type or "DispatchKeySet" in first_type
        parameters = [parameter.name for parameter in function.parameters]
        bodies.append(FunctionBody(function.template_parameters, parameters, block, takes_context))
    return bodies
