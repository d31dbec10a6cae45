"""Inferring a schema from a function's annotations, as ``torch.library.infer_schema`` does."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.comparisons import NONE_TYPE
from sphinxext_opdocs.analysis.python.signatures import Signature
from sphinxext_opdocs.analysis.python.values import (
    Either,
    ExternalName,
    LocatedString,
    Scope,
    Subscripted,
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
    signature: Signature, mutated: Any, tags: Sequence[str], evaluate: Evaluate
) -> LocatedString:
    """Return the schema of a function without a name, such as ``(Tensor x, SymInt n) -> Tensor``.

    *mutated* is the value of ``mutates_args``: the names of the arguments that the function
    writes to, or ``"unknown"`` for all tensors.
    """
    function = signature.function
    if isinstance(function.node, ast.Lambda) or not _is_valid_mutates_args(mutated):
        raise OpdocsError(
            f"the schema of {function.name} cannot be inferred. {_REMEDY}",
            code="uninferred-schema",
            subject=function.name,
        )
    annotations = _Annotations(function.scope, evaluate)
    written_defaults = syntax.default_nodes(function.node)
    parameters: list[str] = []
    mutated_tensors = []
    for position, parameter in enumerate(signature.parameters):
        spelling = annotations.type_of(parameter.annotation, parameter.name)
        if spelling.startswith("Tensor") and (mutated == "unknown" or parameter.name in mutated):
            with_alias = f"Tensor(a{position}!)"
            mutated_tensors.append(with_alias)
            spelling = with_alias + spelling.removeprefix("Tensor")
        default = annotations.default_of(parameter.default, written_defaults.get(parameter.name))
        if parameter.kind == "KEYWORD_ONLY" and "*" not in parameters:
            parameters.append("*")
        parameters.append(f"{spelling} {parameter.name}{default}")

    returns_mutated = "out" in tags or "inplace" in tags
    if not returns_mutated or not mutated_tensors:
        result = annotations.type_of(signature.result, "its result")
    elif len(mutated_tensors) == 1:
        result = mutated_tensors[0]
    else:
        result = f"({', '.join(mutated_tensors)})"
    return LocatedString.at(f"({', '.join(parameters)}) -> {result}", function.location, function)


def _is_valid_mutates_args(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(isinstance(name, str) for name in value)
    return bool(value == "unknown")


class _Annotations:
    """Spells the annotations and defaults of one function as a schema has them."""

    def __init__(self, scope: Scope, evaluate: Evaluate) -> None:
        self._scope = scope
        self._evaluate = evaluate

    def type_of(self, annotation: Any, name: str) -> str:
        """Return the schema's type for an annotation. *name* is for the error if there is none."""
        spelled = self._spell(annotation)
        if _NO_TYPE in spelled:
            raise OpdocsError(
                f"the type of {name} cannot be worked out. {_REMEDY}",
                code="uninferred-schema",
                subject=name,
            )
        return spelled

    def default_of(self, value: Any, node: ast.expr | None) -> str:
        """Return ``=value``, or nothing if there is no default.

        A default that only running the file would give is shown as it is written.
        """
        if node is None:
            return ""
        value = self._device_name(node) or value
        if isinstance(value, ExternalName) and (dtype := dtypes.from_spelling(value.dotted)):
            return f"={dtype}"
        if isinstance(value, str):
            return f'="{value}"'
        if value is None or isinstance(value, (int, float)):
            return f"={value}"
        return f"={ast.unparse(node)}"

    def _device_name(self, node: ast.expr) -> str | None:
        """Return the text in a default such as ``torch.device("cpu")``."""
        match node:
            case ast.Call(func=callee, args=[argument]) if syntax.chain_of(callee)[-1] == "device":
                text = self._evaluate(argument, self._scope)
                return text if isinstance(text, str) else None
        return None

    def _spell(self, annotation: Any) -> str:
        """Spell an evaluated annotation as a schema's type, with ``_NO_TYPE`` for what is none."""
        match annotation:
            case Either(choices=choices):
                spellings = set(map(self._spell, choices))
                return spellings.pop() if len(spellings) == 1 else _NO_TYPE
            case None | ExternalName(dotted=NONE_TYPE.dotted):
                return _NONE
            case str(text):  # an annotation in quotes
                try:
                    node = ast.parse(text, mode="eval").body
                except (SyntaxError, ValueError):
                    return _NO_TYPE
                inner = self._evaluate(node, self._scope)
                # Postponing an annotation that is in quotes gives a second pair of them.
                is_final = isinstance(inner, str) and not isinstance(node, ast.Constant)
                return _NO_TYPE if is_final else self._spell(inner)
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
    if origin in ("Union", "UnionType"):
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
