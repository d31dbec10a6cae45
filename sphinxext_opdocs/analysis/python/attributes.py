"""Reading and setting the attributes of modules, functions, classes and instances."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.python import signatures, variables
from sphinxext_opdocs.analysis.python.forgetting import escape, is_data
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.paths import raised
from sphinxext_opdocs.analysis.python.values import (
    MISSING,
    UNKNOWN,
    Bound,
    Container,
    Descriptor,
    Either,
    ExternalName,
    LocatedString,
    Method,
    PythonCall,
    PythonFunction,
    PythonObject,
    Scope,
    StandIn,
    choices_of,
    one_of,
)
from sphinxext_opdocs.model import Location

_NAMED_TYPES = ("bool", "float", "int", "list", "str", "tuple", "torch.Tensor")
_NAMESPACE = re.compile(r"torch\.ops\.\w+")


def attribute(machine: Machine, owner: Any, name: str) -> Any:
    """Return the value of ``owner.name``."""
    if isinstance(owner, Either):
        return machine.paths.either(partial(attribute, machine, one, name) for one in owner.choices)
    found = [
        one for one in choices_of(attribute_if_set(machine, owner, name)) if one is not MISSING
    ]
    if not found:
        raise raised("AttributeError")
    return one_of(found)


def attribute_if_set(machine: Machine, owner: Any, name: str) -> Any:
    """Return ``owner.name``. ``MISSING`` is among the choices if there may be no such attribute."""
    match owner:
        case Either(choices=choices):
            return one_of([attribute_if_set(machine, choice, name) for choice in choices])
        case ExternalName(dotted=dotted) if name == "__name__" and dotted in _NAMED_TYPES:
            return dotted.rpartition(".")[2]
        case ExternalName(dotted=dotted) if name == "__name__" and _NAMESPACE.fullmatch(dotted):
            return dotted
        case ExternalName(dotted=dotted) if dotted:
            return variables.module_member(machine, dotted, name)
        case StandIn():
            return owner.attributes.get(name, UNKNOWN)
        case PythonFunction():
            return _of_function(machine, owner, name)
        case PythonObject():
            return _of_object(machine, owner, name)
        case Container() | Scope() | tuple() | str():
            return (
                Method(owner, name)
                if not name.startswith("__") or name.endswith("item__")
                else UNKNOWN
            )
        case None if not hasattr(None, name):
            return MISSING
    escape(machine, owner)
    return UNKNOWN


def set_attribute(machine: Machine, owner: Any, name: Any, value: Any) -> None:
    """Set ``owner.name``, or delete it if *value* is ``MISSING``."""
    if isinstance(owner, Either):
        machine.paths.either(
            partial(set_attribute, machine, one, name, value) for one in owner.choices
        )
        return
    if name == "__doc__":
        machine.on_docstring(owner, value)
    if isinstance(owner, ExternalName) and (file := machine.modules.find(owner.dotted)):
        owner = machine.module(file)
    is_store = isinstance(owner, (Scope, PythonFunction, PythonObject))
    if is_store and isinstance(name, str) and not _intercepts(owner, name):
        machine.paths.write(owner, name, value)
    else:
        escape(machine, owner, value)


def inherited(
    machine: Machine, ancestors: tuple[Any, ...], name: str, receiver: PythonObject
) -> Any:
    """Return the first *name* among *ancestors*, bound to *receiver* as Python would."""
    found: list[Any] = []
    for ancestor in ancestors:
        if not isinstance(ancestor, PythonObject):
            return one_of([*found, Method(receiver, name)])
        choices = choices_of(_own_attribute(machine, ancestor, name))
        found += [_bound(machine, one, receiver) for one in choices if one is not MISSING]
        if MISSING not in choices:
            return one_of(found)
    return one_of([*found, MISSING])


def _of_function(machine: Machine, function: PythonFunction, name: str) -> Any:
    if name == "__annotations__":
        return signatures.annotations_of(machine, function)
    if name == "__name__":
        original: Any = LocatedString.at(function.name, function.location, function)
    elif name == "__doc__":
        text = function.docstring
        original = LocatedString.at(text, function.location, function) if text else None
    elif name == "__module__":
        original = function.scope.module.slots.get("__name__", UNKNOWN)
    else:
        is_absent = not function.has_escaped and not hasattr(_of_function, name)
        original = MISSING if is_absent else UNKNOWN
    choices = choices_of(function.slots.get(name, MISSING))
    return one_of(original if choice is MISSING else choice for choice in choices)


def _of_object(machine: Machine, owner: PythonObject, name: str) -> Any:
    if name == "__class__" and not owner.is_class:
        return owner.ancestors[0]
    if name == "__dict__":
        escape(machine, owner)
        return UNKNOWN
    if owner.is_class:
        found = inherited(machine, (owner, *owner.ancestors), name, owner)
    else:
        found = _own_attribute(machine, owner, name)
        if MISSING in choices_of(found):
            own = [choice for choice in choices_of(found) if choice is not MISSING]
            found = one_of([*own, inherited(machine, owner.ancestors, name, owner)])
    if owner.has_escaped and is_data(found) and name != "__name__":
        return UNKNOWN
    if MISSING in choices_of(found) and not name.startswith("__"):
        if owner.has_escaped or _has_method(owner, "__getattr__"):
            escape(machine, owner)
            return UNKNOWN
    elif found is MISSING and name not in ("__init__", "__init_subclass__", "__new__"):
        return UNKNOWN
    return found


def _own_attribute(machine: Machine, owner: PythonObject, name: str) -> Any:
    value = owner.slots.get(name, MISSING)
    if owner.has_escaped and is_data(value) and name != "__name__":
        escape(machine, value)
        return UNKNOWN
    return value


def _bound(machine: Machine, member: Any, receiver: PythonObject) -> Any:
    """Return what a member of a class gives when it is read through *receiver*."""
    match member:
        case Descriptor(kind="staticmethod"):
            return member.function
        case Descriptor(kind="classmethod"):
            return Bound(
                member.function, (receiver if receiver.is_class else receiver.ancestors[0],)
            )
        case Descriptor(kind="method"):
            return Bound(member.function, (receiver,))
        case Descriptor() if not receiver.is_class:
            function = member.function
            location = function.location if isinstance(function, PythonFunction) else Location("")
            return machine.call(function, PythonCall((receiver,), {}, location))
        case PythonFunction() if not receiver.is_class:
            return Bound(member, (receiver,))
        case PythonObject(is_class=False) if _has_method(member, "__get__"):
            escape(machine, member, receiver)
            return UNKNOWN
        case ExternalName() if member is UNKNOWN:
            return Method(receiver, "")  # if it is called, it may be a method
    return member


def _intercepts(owner: Any, name: str) -> bool:
    """Whether a class has code of its own that runs when the attribute *name* is set."""
    if not isinstance(owner, PythonObject) or owner.is_class:
        return False
    classes = [ancestor for ancestor in owner.ancestors if isinstance(ancestor, PythonObject)]
    has_setter = any(
        isinstance(member, Descriptor) or member is UNKNOWN
        for ancestor in classes
        for member in choices_of(ancestor.slots.get(name))
    )
    return has_setter or _has_method(owner, "__setattr__")


def _has_method(instance: PythonObject, name: str) -> bool:
    return any(isinstance(one, PythonObject) and name in one.slots for one in instance.ancestors)
