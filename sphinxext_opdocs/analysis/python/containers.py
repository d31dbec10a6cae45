"""Lists, dicts and sets, whose content may be known exactly, partly or not at all."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

from sphinxext_opdocs.analysis.python.comparisons import any_holds, equal
from sphinxext_opdocs.analysis.python.forgetting import escape
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.paths import Slot, raised
from sphinxext_opdocs.analysis.python.values import (
    MISSING,
    UNKNOWN,
    Container,
    Content,
    Either,
    ExternalName,
    PythonCall,
    PythonFunction,
    PythonObject,
    Scope,
    is_plain,
    one_of,
)

MAX_ITEMS = 100_000
#: Handling this many items at once costs as much as one step of the interpreter.
_ITEMS_PER_STEP = 20


def contents_of(machine: Machine, value: Any, *, needs_order: bool = True) -> Content:
    """Return the list of what iterating over *value* gives. This uses up an iterator."""
    match value:
        case tuple() | str():
            content = Content(list(value))
        case Either(choices=choices):
            alternatives = [
                contents_of(machine, choice) for choice in choices if choice is not None
            ]
            by_identity = {id(item): item for each in alternatives for item in each.items}
            content = Content(list(by_identity.values()), is_exact=False)
        case Container():
            if value.is_lazy and value.valid_at not in (None, machine.paths.changes):
                escape(machine, value)  # what it was worked out from may have changed since
            items = list(value.content.items)
            lacks_order = needs_order and value.kind is set and len(items) > 1
            content = Content(items, value.content.is_exact and not lacks_order)
            if value.is_lazy:
                machine.paths.write(value, "content", Content([UNKNOWN], is_exact=False))
        case _:
            escape(machine, value)
            machine.paths.may_raise()
            content = Content([UNKNOWN], is_exact=False)
    machine.spend(len(content.items) // _ITEMS_PER_STEP)
    return content


def new_list(content: Content, *, is_lazy: bool = False) -> Container:
    return Container(list, is_lazy, slots={"content": content})


def sources_in(values: Iterable[Any]) -> set[Slot]:
    """Return the slots that an iterator over *values* would read."""
    slots: set[Slot] = set()
    for value in values:
        if isinstance(value, Container):
            slots |= value.sources if value.is_lazy else {(value, "content")}
        elif isinstance(value, PythonObject):
            slots.update((value, name) for name in value.slots)
            slots |= sources_in(one for one in value.slots.values() if isinstance(one, Container))
    return slots


def sources_of_code(machine: Machine, code: ast.AST, scope: Scope) -> set[Slot]:
    """Return the slots that a generator with this code would read."""
    names = {chain[0] for chain in machine.effects_of(code).used}
    variables: set[Slot] = {(scope.owner_of(name), name) for name in names}
    return variables | sources_in(owner.slots.get(name) for owner, name in variables)


def new_set(machine: Machine, content: Content) -> Container:
    made = Container.of(set, {}, is_exact=content.is_exact)
    for item in content.items:
        set_entry(machine, made, item, None)
    return made


def new_tuple(machine: Machine, content: Content) -> Any:
    """A tuple of unknown length is kept as a list that is not exact."""
    return tuple(content.items) if content.is_exact else new_list(content)


def is_key(value: Any) -> bool:
    """Whether *value* is known well enough to be the key of a dict."""
    if isinstance(value, tuple):
        return len(value) < _ITEMS_PER_STEP and all(
            is_key(v) and not isinstance(v, tuple) for v in value
        )
    if isinstance(value, PythonObject):
        return equal(value, value) is True
    return is_plain(value) or (
        isinstance(value, (ExternalName, PythonFunction)) and value is not UNKNOWN
    )


def contains(machine: Machine, collection: Any, item: Any) -> bool | None:
    """Return ``item in collection``."""
    if isinstance(collection, str):
        return item in collection if isinstance(item, str) else None
    if isinstance(collection, Container) and collection.kind is not list:
        content = collection.content
        if is_key(item) and item in content.items:
            return True if content.is_exact else None
        if is_plain(item) and set(map(type, content.items)).isdisjoint([ExternalName]):
            return False
    content = contents_of(machine, collection, needs_order=False)
    machine.spend(len(content.items) // _ITEMS_PER_STEP)
    is_found = any_holds(equal(item, other) for other in content.items)
    return None if is_found and not content.is_exact else is_found


def entry(machine: Machine, table: Container, key: Any, default: Any = MISSING) -> Any:
    """Return the value of *key* in a dict. Without a default, an absent key raises."""
    entries = table.content.items
    is_present = contains(machine, table, key)
    if is_key(key) and key in entries:
        found = [entries[key]]
    else:
        found = [
            value
            for other, value in entries.items()
            if is_present is not False and equal(key, other) is not False
        ]
        # Which value an unknown key selects is unknown, even if the table has only one.
        found += [UNKNOWN] if found and not is_present else []
    if not is_present and default is not MISSING:
        found.append(default)
    elif is_present is False:
        raise raised("KeyError")
    elif not is_present:
        machine.paths.may_raise()
    return one_of(found)


def set_entry(machine: Machine, table: Container, key: Any, value: Any) -> None:
    """Set a key of a dict, or add an item to a set."""
    entries = machine.paths.items_to_change(table)
    if is_key(key):
        entries[key] = value
        return
    escape(machine, key)
    machine.spend(len(entries) // _ITEMS_PER_STEP)
    for other in entries:
        entries[other] = one_of([entries[other], value])
    entries.setdefault(UNKNOWN, value)
    _make_inexact(machine, table)


def extend(machine: Machine, container: Container, source: Any) -> None:
    """Add the items of *source* to a list or a set, or its entries to a dict."""
    is_mapping = container.kind is dict and isinstance(source, Container) and source.kind is dict
    if is_mapping:
        content = Content(list(source.content.items.items()), source.content.is_exact)
    else:
        content = contents_of(machine, source, needs_order=container.kind is not set)
    if container.kind is list:
        machine.paths.items_to_change(container).extend(content.items)
    elif container.kind is set:
        for item in content.items:
            set_entry(machine, container, item, None)
    else:
        for pair in content.items:
            key, value = unpacked(machine, pair, 2)
            if not content.is_exact and is_key(key) and key in container.content.items:
                value = one_of([container.content.items[key], value])
            set_entry(machine, container, key, value)
    if len(container.content.items) > MAX_ITEMS:
        escape(machine, container)
    elif not content.is_exact:
        _make_inexact(machine, container)


def unpacked(machine: Machine, value: Any, count: int) -> list[Any]:
    """Return the *count* items of *value*, as ``a, b = value`` takes them."""
    if isinstance(value, Either):
        rows = [unpacked(machine, choice, count) for choice in value.choices]
        return [one_of(column) for column in zip(*rows, strict=True)]
    content = contents_of(machine, value)
    if content.is_exact and len(content.items) == count:
        return list(content.items)
    escape(machine, *content.items)
    machine.paths.may_raise()
    return [UNKNOWN] * count


def call_method(machine: Machine, container: Container, name: str, call: PythonCall) -> Any:
    """Call a method of *container*. Return ``NotImplemented`` for one that we cannot follow."""
    if container.is_lazy or UNKNOWN in call.keywords:
        return NotImplemented
    content = container.content
    match name, call.arguments:
        case "copy", ():
            return Container.of(container.kind, content.items.copy(), is_exact=content.is_exact)
        case "clear", () if content.is_exact:
            machine.paths.items_to_change(container).clear()
            return None
        case "extend" | "update", sources:
            for source in sources:
                extend(machine, container, source)
            for key, value in call.keywords.items():
                set_entry(machine, container, key, value)
            return None
    if call.keywords:
        return NotImplemented
    if container.kind is list:
        return _list_method(machine, container, name, call.arguments)
    return _table_method(machine, container, name, call.arguments)


def change_list(machine: Machine, container: Container, method: str, *arguments: Any) -> Any:
    """Call a real method that changes an exact list."""
    try:
        return getattr(machine.paths.items_to_change(container), method)(*arguments)
    except (IndexError, ValueError, TypeError, OverflowError) as error:
        raise raised(type(error).__name__) from None


def _list_method(machine: Machine, container: Container, name: str, given: tuple[Any, ...]) -> Any:
    if name == "append":
        return change_list(machine, container, name, *given)
    if not container.content.is_exact:
        return NotImplemented
    match name, given:
        case ("insert", (int(), _)) | ("pop", () | (int(),)) | ("reverse", ()):
            return change_list(machine, container, name, *given)
        case "remove" | "index" | "count", (item,):
            machine.spend(len(container.content.items) // _ITEMS_PER_STEP)
            matches = [equal(item, other) for other in container.content.items]
            if None in matches:
                return NotImplemented
            if name == "count":
                return matches.count(True)
            if True not in matches:
                raise raised("ValueError")
            if name == "index":
                return matches.index(True)
            return change_list(machine, container, "__delitem__", matches.index(True))
    return NotImplemented


def _table_method(machine: Machine, table: Container, name: str, given: tuple[Any, ...]) -> Any:
    """Call a method of a dict or of a set."""
    content = table.content
    match name, given:
        case "items" | "keys" | "values", ():
            view: Iterable[Any] = getattr(content.items, name)()
            return new_list(Content(list(view), content.is_exact), is_lazy=True)
        case "add", (item,):
            return set_entry(machine, table, item, None)
        case "get", (key, *default):
            return entry(machine, table, key, default[0] if default else None)
        case "setdefault", (key, *default):
            value = entry(machine, table, key, default[0] if default else None)
            set_entry(machine, table, key, value)
            return value
        case "pop" | "remove" | "discard", (key, *default) if is_plain(key):
            absent = None if name == "discard" else MISSING
            value = entry(machine, table, key, default[0] if default else absent)
            machine.paths.items_to_change(table).pop(key, None)
            return value
        case "popitem", () if content.is_exact and content.items:
            return machine.paths.items_to_change(table).popitem()
    return NotImplemented


def _make_inexact(machine: Machine, container: Container) -> None:
    if container.content.is_exact:
        items = container.content.items.copy()
        machine.paths.write(container, "content", Content(items, is_exact=False))
