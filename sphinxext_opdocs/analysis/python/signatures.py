"""The parameters, annotations and defaults of a function, as ``inspect.signature`` gives them."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.comparisons import EMPTY, PARAMETER_KINDS
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Container,
    ExternalName,
    FunctionNode,
    PythonFunction,
    Scope,
    StandIn,
)

#: The hidden variable of a module that has ``from __future__ import annotations``.
POSTPONED = "_<postponed annotations>"
#: The hidden attribute in which the object for a signature keeps that signature.
_ITSELF = "<signature>"
#: The attributes whose assignment changes a function's signature in ways that we do not follow.
_OVERRIDES = ("__defaults__", "__kwdefaults__", "__code__")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    annotation: Any
    default: Any


@dataclass(frozen=True)
class Signature:
    #: The function that has it, which is the innermost of those joined by ``functools.wraps``.
    function: PythonFunction
    parameters: tuple[Parameter, ...]
    result: Any


def new_function(machine: Machine, node: FunctionNode, scope: Scope) -> PythonFunction:
    """Make the function that a ``def`` or a ``lambda`` gives, before any decorator."""
    defaults = {
        name: machine.value(default, scope) for name, default in syntax.default_nodes(node).items()
    }
    enclosing = scope
    while enclosing.kind == "class" and enclosing.parent:
        enclosing = enclosing.parent
    function = PythonFunction(node, enclosing, defaults)
    if POSTPONED not in scope.module.slots:
        # Evaluating annotations would read every module that they name, and few are ever needed.
        written = _annotation_nodes(node).values()
        names = {part.id for part in syntax.own_nodes(*written) if isinstance(part, ast.Name)}
        owners = ((name, scope.owner_of(name)) for name in names)
        held = {name: owner.slots[name] for name, owner in owners if name in owner.slots}
        function.annotation_scope = Scope(scope.file, scope, slots=held)
    machine.on_function(function)
    return function


def annotations_of(machine: Machine, function: PythonFunction) -> Any:
    """Return ``function.__annotations__``."""
    if "__annotations__" not in function.slots:
        scope = function.annotation_scope
        entries = {
            name: machine.value(node, scope) if scope else ast.unparse(node)
            for name, node in _annotation_nodes(function.node).items()
        }
        # It has been there since the function was defined, so it is no change to be undone.
        function.slots["__annotations__"] = Container.of(dict, entries)
    return function.slots["__annotations__"]


def signature_of(machine: Machine, function: Any) -> Signature | None:
    """Return the signature of *function*, or None if it is not known."""
    while isinstance(function, PythonFunction):
        machine.spend()
        if any(name in function.slots for name in _OVERRIDES):
            return None
        if assigned := function.slots.get("__signature__"):
            return assigned.attributes.get(_ITSELF) if isinstance(assigned, StandIn) else None
        if "__wrapped__" not in function.slots:
            break
        function = function.slots["__wrapped__"]
    else:
        return None
    annotations = annotations_of(machine, function)
    if not isinstance(annotations, Container) or annotations.kind is not dict:
        return None
    entries = annotations.content.items
    absent = EMPTY if annotations.content.is_exact else UNKNOWN
    declared = function.node.args
    groups: tuple[Sequence[ast.arg | None], ...] = (
        declared.posonlyargs,
        declared.args,
        [declared.vararg],
        declared.kwonlyargs,
        [declared.kwarg],
    )
    parameters = tuple(
        Parameter(
            one.arg, kind, entries.get(one.arg, absent), function.defaults.get(one.arg, EMPTY)
        )
        for kind, group in zip(PARAMETER_KINDS, groups, strict=True)
        for one in group
        if one
    )
    return Signature(function, parameters, entries.get("return", absent))


def unquoted(machine: Machine, signature: Signature) -> Signature:
    """Evaluate the annotations that are strings, as ``eval_str=True`` does."""

    def evaluated(annotation: Any) -> Any:
        if not isinstance(annotation, str):
            return annotation
        try:
            node = ast.parse(annotation, mode="eval").body
        except (SyntaxError, ValueError):
            return UNKNOWN
        return machine.value(node, signature.function.scope.module)

    parameters = (
        replace(one, annotation=evaluated(one.annotation)) for one in signature.parameters
    )
    return Signature(signature.function, tuple(parameters), evaluated(signature.result))


def as_object(signature: Signature) -> StandIn:
    """Return the object that the interpreted code gets from ``inspect.signature``."""
    constants = {
        name: ExternalName(f"inspect.Parameter.{name}") for name in (*PARAMETER_KINDS, "empty")
    }
    parameters = {
        parameter.name: StandIn({**vars(parameter), **constants, "kind": constants[parameter.kind]})
        for parameter in signature.parameters
    }
    attributes = {"return_annotation": signature.result, "empty": EMPTY, _ITSELF: signature}
    return StandIn({**attributes, "parameters": Container.of(dict, parameters)})


def _annotation_nodes(node: FunctionNode) -> dict[str, ast.expr]:
    written = {parameter.arg: parameter.annotation for parameter in syntax.parameters_of(node)}
    written["return"] = getattr(node, "returns", None)
    return {name: annotation for name, annotation in written.items() if annotation}
