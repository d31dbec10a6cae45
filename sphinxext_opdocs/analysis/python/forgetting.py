"""Making unknown all that could be changed by code which the interpreter does not follow.

A value *escapes* when such code gets hold of it. An escaped container or object may hold anything
from then on. An escaped function may be called at any time, so all that it could change escapes.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.syntax import FUNCTIONS, Chain
from sphinxext_opdocs.analysis.python.values import (
    MISSING,
    UNKNOWN,
    Bound,
    Container,
    Content,
    Descriptor,
    Either,
    ExternalName,
    LazyImport,
    Method,
    PythonFunction,
    PythonObject,
    Scope,
    Store,
    is_plain,
)


def escape(machine: Machine, *values: Any) -> None:
    """Let *values* escape, with all that can be reached from them."""
    pending = list(values)
    seen: dict[int, Any] = {}
    while pending:
        value = pending.pop()
        if not is_plain(value) and id(value) not in seen:
            seen[id(value)] = value
            pending += _escape_one(machine, value)


def forget_slot(machine: Machine, store: Store, name: str) -> None:
    """Make one variable, attribute or content unknown."""
    if isinstance(store, Container):
        escape(machine, store)
    else:
        escape(machine, store.slots.get(name))
        machine.paths.write(store, name, UNKNOWN)


def forget_code(machine: Machine, code: ast.AST, scope: Scope) -> None:
    """Account for a statement or an expression that has run, or partly run, unseen."""
    for name, *attributes in machine.effects_of(code).assigned:
        if not attributes:
            forget_slot(machine, scope.owners.get(name, scope), name)
    escape(machine, *_reached_by(machine, code, scope))


def is_data(value: Any) -> bool:
    """Whether *value* is data, as opposed to code or an import, which is taken to stay in place."""
    return is_plain(value) or isinstance(value, (tuple, Container, Either))


def parts_of(value: Any) -> list[Any]:
    """Return the values directly inside a tuple or a container."""
    match value:
        case tuple():
            return list(value)
        case Either(choices=choices):
            return [part for choice in choices for part in parts_of(choice)]
        case Container(content=Content(items=dict(entries))):
            return [*entries, *entries.values()]
        case Container():
            return list(value.content.items)
    return []


def _escape_one(machine: Machine, value: Any) -> list[Any]:
    """Let *value* itself escape, and return what escapes with it."""
    match value:
        case tuple():
            return list(value)
        case Either(choices=choices):
            return list(choices)
        case Container():
            parts = parts_of(value)
            if value.content.is_exact or not parts or any(part is not UNKNOWN for part in parts):
                anything = [UNKNOWN] if value.kind is list else {UNKNOWN: UNKNOWN}
                machine.paths.write(value, "content", Content(anything, is_exact=False))
            return parts
        case Bound():
            return [value.function, *value.arguments, *value.keywords.values()]
        case Method(receiver=inner) | Descriptor(function=inner):
            return [inner]
        case LazyImport(module=module, attribute=name):
            scope = _scope_if_read(machine, module)
            return list(_expose(machine, scope, (name,), may_change=True)) if scope else []
        case Store(has_escaped=True):
            return []
        case PythonFunction():
            value.has_escaped = True
            return [*value.defaults.values(), *_reached_by(machine, value.node, value.scope)]
        case PythonObject():
            value.has_escaped = True
            return [*value.slots.values(), *value.ancestors]
        case Scope():  # from `globals()`
            value.unsteady.update(name for name, held in value.slots.items() if is_data(held))
            value.unsteady.discard("__name__")
            return [held for held in value.slots.values() if is_data(held)]
    return []


def _reached_by(machine: Machine, code: ast.AST, scope: Scope) -> Iterator[Any]:
    """Mark the variables that *code* could change, and yield the values that it could."""
    effects = machine.effects_of(code)
    for chain in effects.assigned:
        owner, (name, *attributes) = _follow_modules(machine, scope, chain)
        if attributes:
            yield from _expose(machine, owner, (name,), may_change=True)
        elif len(chain) > 1 or isinstance(code, FUNCTIONS):
            owner.unsteady.add(name)
    for chain, may_change in effects.used.items():
        yield from _expose(machine, scope, chain, may_change=may_change)


def _expose(machine: Machine, scope: Scope, chain: Chain, *, may_change: bool) -> Iterator[Any]:
    """Yield what escapes through a use of *chain*. A later value of the variable escapes too."""
    owner, (name, *attributes) = _follow_modules(machine, scope, chain)
    value = owner.slots.get(name, MISSING)
    if (
        isinstance(value, PythonObject)
        and attributes
        and is_data(value.slots.get(attributes[0], MISSING))
    ):
        value = value.slots[attributes[0]]
    elif not isinstance(value, PythonObject):
        owner.exposed[name] = may_change or owner.exposed.get(name, False)
    yield from escaping_parts(value, may_change=may_change)


def escaping_parts(value: Any, *, may_change: bool) -> list[Any]:
    """Code that only reads a container can still change the items that it takes out."""
    return [value] if may_change or not is_data(value) else parts_of(value)


def _follow_modules(machine: Machine, scope: Scope, chain: Chain) -> tuple[Scope, Chain]:
    """Return the scope that holds what *chain* starts with, after imports, and the chain there."""
    owner = scope.owner_of(chain[0])
    seen = set()
    while (owner, chain) not in seen:
        seen.add((owner, chain))
        match owner.slots.get(chain[0]):
            case LazyImport(module=module, attribute=attribute):
                parts = (*module.split("."), attribute, *chain[1:])
            case ExternalName(dotted=module) if module:
                parts = (*module.split("."), *chain[1:])
            case _:
                break
        for length in range(len(parts) - 1, 0, -1):
            if inner := _scope_if_read(machine, ".".join(parts[:length])):
                owner, chain = inner, parts[length:]
                break
        if len(seen) > len(machine.scopes):
            break
    return owner, chain


def _scope_if_read(machine: Machine, module: str) -> Scope | None:
    return machine.scopes.get(machine.modules.find(module) or "")
