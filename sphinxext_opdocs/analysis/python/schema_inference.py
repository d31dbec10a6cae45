"""Inferring a schema from a function's annotations, as ``torch.library.infer_schema`` does."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from sphinxext_opdocs.analysis.python.values import (
    ExternalName,
    LocatedString,
    PythonFunction,
    Scope,
    Subscripted,
    choices_of,
)
from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.support.errors import OpdocsError

Evaluate = Callable[[ast.AST | None, Scope], Any]

#: The schema's type for each annotation. Only the last part of a dotted name is compared, since
#: a project may import these from anywhere.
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
#: Stands in a type's spelling for a part that torch has no type for.
_NO_TYPE = "<>"
#: Joins the members of a union that torch has no type for. It contains ``_NO_TYPE``, so that such a
#: union is refused unless a further member completes it, as ``| bool`` completes ``int | float``.
_UNION_SEPARATOR = f"{_NO_TYPE}|"
#: How a schema spells None.
_NONE = "()"
#: The union of these is torch's ``Number``, which a schema calls ``Scalar``.
_NUMBER_TYPES = {"SymInt", "float", "bool"}


def infer_schema(
    function: PythonFunction, mutated: Any, tags: Sequence[str], evaluate: Evaluate
) -> LocatedString:
    """Return the schema of *function* without a name, such as ``(Tensor x, SymInt n) -> Tensor``.

    *mutated* is the value of ``mutates_args``: the names of the arguments that the function
    writes to, or ``"unknown"`` for all tensors.
    """
    node = function.node
    if isinstance(node, ast.Lambda) or not _is_valid_mutates_args(mutated):
        raise OpdocsError(
            f"the schema of {function.name} cannot be inferred. {_REMEDY}",
            code="uninferred-schema",
            subject=function.name,
        )
    annotations = _Annotations(function.scope, evaluate)
    declared = node.args
    no_defaults = [None] * (len(declared.args) - len(declared.defaults))
    defaults = (*no_defaults, *declared.defaults, *declared.kw_defaults)
    parameters = []
    mutated_tensors = []
    for position, argument in enumerate((*declared.args, *declared.kwonlyargs)):
        spelling = annotations.type_of(argument.annotation, argument.arg)
        if spelling.startswith("Tensor") and (mutated == "unknown" or argument.arg in mutated):
            with_alias = f"Tensor(a{position}!)"
            mutated_tensors.append(with_alias)
            spelling = with_alias + spelling.removeprefix("Tensor")
        default = annotations.default_of(defaults[position])
        if position == len(declared.args):
            parameters.append("*")
        parameters.append(f"{spelling} {argument.arg}{default}")

    returns_mutated = "out" in tags or "inplace" in tags
    if not returns_mutated or not mutated_tensors:
        result = annotations.type_of(node.returns, "its result")
    elif len(mutated_tensors) == 1:
        result = mutated_tensors[0]
    else:
        result = f"({', '.join(mutated_tensors)})"
    return LocatedString.at(f"({', '.join(parameters)}) -> {result}", function.location, function)


def _is_valid_mutates_args(value: Any) -> bool:
    if isinstance(value, (list, tuple, dict)):
        return all(isinstance(name, str) for name in value)
    return bool(value == "unknown")


class _Annotations:
    """Spells the annotations and defaults of one function as a schema has them."""

    def __init__(self, scope: Scope, evaluate: Evaluate) -> None:
        self._scope = scope
        self._evaluate = evaluate

    def type_of(self, node: ast.expr | None, name: str) -> str:
        """Return the schema's type for an annotation. *name* is for the error if there is none."""
        spelled = self._spell(self._evaluate(node, self._scope)) if node else _NO_TYPE
        if _NO_TYPE in spelled:
            raise OpdocsError(
                f"the type of {name} cannot be worked out. {_REMEDY}",
                code="uninferred-schema",
                subject=name,
            )
        return spelled

    def default_of(self, node: ast.expr | None) -> str:
        """Return ``=value``, or nothing if there is no default.

        A default that only running the file would give is shown as it is written.
        """
        if node is None:
            return ""
        value = self._default_value(node)
        if isinstance(value, ExternalName) and (dtype := dtypes.from_spelling(value.dotted)):
            return f"={dtype}"
        if isinstance(value, str):
            return f'="{value}"'
        if value is None or isinstance(value, (int, float)):
            return f"={value}"
        return f"={ast.unparse(node)}"

    def _default_value(self, node: ast.expr) -> Any:
        """Evaluate a default, which may also be ``torch.device("cpu")`` or ``float("inf")``."""
        value = self._evaluate(node, self._scope)
        match node:
            case ast.Call(func=callee, args=[argument]) if isinstance(value, ExternalName):
                text = self._evaluate(argument, self._scope)
                constructed_type = self._spell(self._evaluate(callee, self._scope))
                if isinstance(text, str) and constructed_type == "Device":
                    return text
                if isinstance(text, str) and constructed_type == "float":
                    return float(text)
        return value

    def _spell(self, annotation: Any) -> str:
        """Spell an evaluated annotation as a schema's type, with ``_NO_TYPE`` for what is none."""
        match choices_of(annotation)[0]:
            case None:
                return _NONE
            case str(text):  # an annotation in quotes
                try:
                    node = ast.parse(text, mode="eval").body
                except SyntaxError:
                    return _NO_TYPE
                inner = self._evaluate(node, self._scope)
                return _NO_TYPE if isinstance(inner, str) else self._spell(inner)
            case ExternalName(dotted=name):
                return _TYPES.get(name.rpartition(".")[2], _NO_TYPE)
            case Subscripted(origin=ExternalName(dotted=name), arguments=arguments):
                return _spell_generic(name.rpartition(".")[2], list(map(self._spell, arguments)))
        return _NO_TYPE


def _spell_generic(origin: str, arguments: list[str]) -> str:
    """Spell ``origin[arguments]``, whose arguments are spelled already."""
    if origin in _LISTS and len(arguments) == 1:
        return f"{arguments[0]}[]"
    if origin in ("Tuple", "tuple"):
        if len(arguments) == 1:
            return f"(({arguments[0]}))"
        return f"({', '.join(arguments)})"
    if origin == "Optional":
        return _spell_union([*arguments, _NONE])
    if origin == "Union":
        return _spell_union(arguments)
    return _NO_TYPE


def _spell_union(members: list[str]) -> str:
    """Spell a union. A member may be a union itself, since ``a | b | c`` is ``(a | b) | c``."""
    is_optional = any(member == _NONE or member.endswith("?") for member in members)
    types: set[str] = set()
    for member in members:
        types.update(member.removesuffix("?").split(_UNION_SEPARATOR))
    types.discard(_NONE)
    spelled = "Scalar" if types == _NUMBER_TYPES else _UNION_SEPARATOR.join(sorted(types))
    return f"{spelled}?" if is_optional else spelled
