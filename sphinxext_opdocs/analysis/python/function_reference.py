"""Naming a Python kernel in a way that can be stored, and found again by ``kernel_walk``."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.python.values import ExternalName, PythonFunction

#: A function under more wrappers than this is not followed into them.
_MAX_WRAPPERS = 8


class FunctionReference(NamedTuple):
    """A ``def`` or a ``lambda`` as it is written, without its decorators."""

    file: str
    line: int
    column: int
    #: The constants and functions that it has taken from the functions around it, by name. This
    #: is how a decorator's wrapper leads to the function that it wraps.
    captured: tuple[tuple[str, Hashable], ...] = ()


class PublicReference(NamedTuple):
    """A ``def`` as its callers get it: with its decorators, or through its class's ``apply``."""

    file: str
    line: int
    #: The name of its class, if it has one.
    owner: str
    #: The parameters that the operator's arguments are for, in order.
    parameters: tuple[str, ...]
    #: Those of them that could be anything, since nothing says what they are.
    untyped: tuple[str, ...] = ()


class ImportedReference(NamedTuple):
    """A function outside the files, such as a bound C++ function. Empty if it is not known."""

    dotted: str


def reference_to(value: Any, depth: int = 0) -> FunctionReference | ImportedReference:
    """Return the reference for a value of the interpreter that is registered as a kernel."""
    if not isinstance(value, PythonFunction) or depth > _MAX_WRAPPERS:
        return ImportedReference(value.dotted if isinstance(value, ExternalName) else "")
    captured: dict[str, Hashable] = {}
    names = {node.id for node in ast.walk(value.node) if isinstance(node, ast.Name)}
    for name in sorted(names):
        owner = value.scope.owner_of(name)
        held = owner.slots.get(name, value)
        if owner.kind == "module" or held is value:
            continue
        if isinstance(held, (PythonFunction, ExternalName)):
            captured[name] = reference_to(held, depth + 1)
        elif isinstance(held, str):
            captured[name] = str(held)
        elif held is None or isinstance(held, (int, float)):
            captured[name] = held
    node = value.node
    return FunctionReference(
        value.scope.file, node.lineno, node.col_offset, tuple(captured.items())
    )
