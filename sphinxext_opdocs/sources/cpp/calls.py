"""Taking a call apart: its arguments, and the strings that they stand for."""

from __future__ import annotations

from collections.abc import Sequence

from sphinxext_opdocs.sources.cpp.tokens import Macros, Token, tokenize
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_depth

Arguments = list[list[Token]]

#: What may stand around a schema without changing its text.
_TRANSPARENT = {"TORCH_SELECTIVE_SCHEMA", "TORCH_SELECTIVE_NAME", "torch", "::", "schema", "(", ")"}
_NESTING = {"(": 1, "{": 1, "[": 1, ")": -1, "}": -1, "]": -1}
_MAX_EXPANSIONS = 3


def arguments_of(tokens: Sequence[Token], opening: int) -> Arguments:
    """The arguments of the call whose parenthesis is at *opening*."""
    arguments: Arguments = [[]]
    depth = 0
    for index in range(opening + 1, len(tokens)):
        token = tokens[index]
        if depth == 0 and token.code == ")":
            return arguments
        if depth < 0 or (depth == 0 and token.code == ";"):
            break
        if depth == 0 and token.code == ",":
            arguments.append([])
            continue
        depth += _NESTING.get(token.code, 0)
        check_depth(depth, None)
        arguments[-1].append(token)
    raise OpdocsError("the call has no closing parenthesis")


def string_of(tokens: Sequence[Token], macros: Macros, expansions: int = 0) -> str:
    """The string that adjacent literals, and macros that stand for literals, make."""
    if len({token.guards for token in tokens}) > 1:
        raise OpdocsError("an #if splits the schema, so it has no single text")
    parts = []
    for token in tokens:
        macro_body = macros.values.get(token.code)
        if token.is_string:
            parts.append(token.text)
        elif token.code == "," and parts:
            break  # the options of torch::schema
        elif macro_body and expansions < _MAX_EXPANSIONS:
            expanded = list(tokenize(macro_body, "", Macros()))
            parts.append(string_of(expanded, macros, expansions + 1))
        elif token.code not in _TRANSPARENT:
            raise OpdocsError(f"the schema is built from {token.text}, not from string literals")
    return "".join(parts)
