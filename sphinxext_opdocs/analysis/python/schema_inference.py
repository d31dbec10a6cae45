"""The schema that torch infers from a function's annotations."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from sphinxext_opdocs.analysis.python.values import (
    LocatedString,
    Name,
    PythonFunction,
    Scope,
    Subscripted,
    choices_of,
)
from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.support.errors import OpdocsError

Evaluate = Callable[[ast.AST | None, Scope], Any]

#: By the last part of the name, since a project may import them from anywhere.
_TYPES = {
    "Tensor": "Tensor",
    "int": "SymInt",
    "float": "float",
    "bool": "bool",
    "str": "str",
    "Number": "Scalar",
    "dtype": "ScalarType",
    "device": "Device",
    "GroupName": "str",
}
_LISTS = ("List", "list", "Sequence")
_REMEDY = "Pass the schema as a string"


def inferred(
    function: PythonFunction, mutated: Any, tags: Sequence[str], evaluate: Evaluate
) -> LocatedString:
    """From its opening parenthesis on."""
    node = function.node
    if isinstance(node, ast.Lambda) or not _is_list_of_names(mutated):
        raise OpdocsError(
            f"the schema of {function.name} cannot be inferred. {_REMEDY}",
            code="uninferred-schema",
            subject=function.name,
        )
    reader = _Annotations(function.scope, evaluate)
    declared = node.args
    missing = [None] * (len(declared.args) - len(declared.defaults))
    defaults = (*missing, *declared.defaults, *declared.kw_defaults)
    parts, aliases = [], []
    for position, argument in enumerate((*declared.args, *declared.kwonlyargs)):
        type_ = reader.type_of(argument.annotation, argument.arg)
        if type_.startswith("Tensor") and (mutated == "unknown" or argument.arg in mutated):
            aliases.append(f"Tensor(a{position}!)")
            type_ = aliases[-1] + type_.removeprefix("Tensor")
        default = reader.default_of(defaults[position])
        parts += ["*"] * (position == len(declared.args))
        parts.append(f"{type_} {argument.arg}{default}")
    if aliases and ("out" in tags or "inplace" in tags):
        result = aliases[0] if len(aliases) == 1 else f"({', '.join(aliases)})"
    else:
        result = reader.type_of(node.returns, "its result")
    return LocatedString.at(f"({', '.join(parts)}) -> {result}", function.location, function)


def _is_list_of_names(value: Any) -> bool:
    is_list = isinstance(value, (list, tuple, dict)) and all(isinstance(n, str) for n in value)
    return is_list or value == "unknown"


class _Annotations:
    def __init__(self, scope: Scope, evaluate: Evaluate) -> None:
        self._scope = scope
        self._evaluate = evaluate

    def type_of(self, node: ast.expr | None, name: str) -> str:
        spelled = self._spelled(self._evaluate(node, self._scope)) if node else "<>"
        if "<>" in spelled:
            raise OpdocsError(
                f"the type of {name} cannot be worked out. {_REMEDY}",
                code="uninferred-schema",
                subject=name,
            )
        return spelled

    def default_of(self, node: ast.expr | None) -> str:
        """One that only running the file gives is shown as it is written."""
        if node is None:
            return ""
        value = self._evaluate(node, self._scope)
        match node:
            case ast.Call(func=callee, args=[text]) if isinstance(value, Name):
                given = self._evaluate(text, self._scope)
                kind = self._spelled(self._evaluate(callee, self._scope))
                if isinstance(given, str) and kind in ("Device", "float"):
                    value = given if kind == "Device" else float(given)
        if isinstance(value, Name) and (dtype := dtypes.from_spelling(value.dotted)):
            return f"={dtype}"
        if value is None or isinstance(value, (str, int, float)):
            return f'="{value}"' if isinstance(value, str) else f"={value}"
        return f"={ast.unparse(node)}"

    def _spelled(self, value: Any) -> str:
        """With ``<>`` for each part that torch has no type for."""
        match choices_of(value)[0]:
            case None:
                return "()"
            case str(text):
                try:
                    node = ast.parse(text, mode="eval").body
                except SyntaxError:
                    return "<>"
                inner = self._evaluate(node, self._scope)
                return "<>" if isinstance(inner, str) else self._spelled(inner)
            case Name(dotted=name):
                return _TYPES.get(name.rpartition(".")[2], "<>")
            case Subscripted(origin=Name(dotted=name), arguments=arguments):
                return _composed(name.rpartition(".")[2], list(map(self._spelled, arguments)))
        return "<>"


def _composed(origin: str, parts: list[str]) -> str:
    if origin in _LISTS and len(parts) == 1:
        return f"{parts[0]}[]"
    if origin in ("Tuple", "tuple"):
        return f"({', '.join(parts)})" if len(parts) != 1 else f"(({parts[0]}))"
    if origin not in ("Optional", "Union"):
        return "<>"
    is_optional = origin == "Optional" or any(p == "()" or p.endswith("?") for p in parts)
    kinds = {kind for part in parts for kind in part.removesuffix("?").split("<>|")} - {"()"}
    if len(kinds) > 1:
        # `int | float | bool` is torch's Number, and its first half is marked as unfinished.
        is_number = kinds == {"SymInt", "float", "bool"}
        kinds = {"Scalar" if is_number else "<>|".join(sorted(kinds))}
    return "".join(kinds) + "?" * is_optional
