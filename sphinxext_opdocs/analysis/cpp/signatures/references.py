"""Which function an argument of ``m.def`` stands for, behind its casts and wrappers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.call_arguments import (
    Arguments,
    after_template_arguments,
    arguments_of,
    closing_of,
    template_arguments_of,
)
from sphinxext_opdocs.analysis.cpp.functions import qualified_name
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.limits import MAX_DEPTH

#: The calls that keep a function's signature, with the position of the function in their arguments.
_WRAPPERS = {
    **dict.fromkeys(["wrap_pybind_function", "wrap_pybind_function_no_gil", "cpp_function"], 0),
    **dict.fromkeys(["TORCH_FN", "CppFunction", "makeFromUnboxedFunction"], 0),
    **dict.fromkeys(["static_cast", "overload_cast", "function", "move", "forward"], 0),
    "dispatch": -1,
}
#: The values of the local variables.
Variables = Mapping[str, list[Token]]


class Reference(NamedTuple):
    #: A lambda, or a name with any template arguments. Empty if the argument is not understood.
    tokens: list[Token]
    #: The types of the parameters, if a cast names them to pick one overload.
    cast: Arguments | None = None

    @property
    def is_lambda(self) -> bool:
        return bool(self.tokens) and self.tokens[0].text == "["

    @property
    def template_arguments(self) -> Arguments:
        """Those of the function itself: ``float`` for ``Ops<int>::blur<float>``."""
        return template_arguments_of(self.tokens)


def reference_in(argument: list[Token], variables: Variables) -> Reference:
    """Unwrap *argument*. Any other wrapper than those of torch may change the signature."""
    tokens = argument
    cast: Arguments | None = None
    for _ in range(MAX_DEPTH):
        if not tokens:
            break
        opening = _first_parenthesis(tokens)
        if tokens[0].text == "[":
            return Reference(tokens if tokens[-1].text == "}" else [])
        if tokens[0].text in ("&", "+"):
            tokens = tokens[1:]
        elif opening is None:
            value = variables.get(tokens[0].text) if len(tokens) == 1 else None
            if not value:
                return Reference(tokens, cast)
            tokens = value
        elif opening == 0:
            closing = closing_of(tokens, 0)
            inside, rest = tokens[1:closing], tokens[closing + 1 :]
            if rest:  # a cast in the style of C
                cast = _parameters_of_pointer(inside)
            tokens = rest or inside
        else:
            callee = tokens[:opening]
            name = qualified_name(callee)[-1]
            if name not in _WRAPPERS or closing_of(tokens, opening) != len(tokens) - 1:
                break
            types = template_arguments_of(callee)
            if name == "overload_cast":
                cast = types
            elif name == "static_cast" and types:
                cast = _parameters_of_pointer(types[0])
            tokens = arguments_of(tokens, opening)[_WRAPPERS[name]]
    return Reference([])


def _first_parenthesis(tokens: Sequence[Token]) -> int | None:
    """The index of the first ``(`` that is outside template arguments."""
    index = 0
    while index < len(tokens):
        if tokens[index].text == "(":
            return index
        index = max(after_template_arguments(tokens, index), index + 1)
    return None


def _parameters_of_pointer(type_: list[Token]) -> Arguments | None:
    """``A`` and ``B`` for ``R (*)(A, B)``. None for an alias of such a type."""
    opening = _first_parenthesis(type_)
    if opening is None:
        return None
    behind = closing_of(type_, opening) + 1
    if behind == len(type_) or type_[behind].text != "(":
        return None
    parts = arguments_of(type_, behind)
    return [part for part in parts if part and [token.text for token in part] != ["void"]]
