"""Making the project's classes, and instances of them."""

from __future__ import annotations

import ast
from typing import Any

from sphinxext_opdocs.analysis.python import attributes, syntax
from sphinxext_opdocs.analysis.python.forgetting import escape
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.values import (
    MISSING,
    UNKNOWN,
    Bound,
    Descriptor,
    ExternalName,
    PythonCall,
    PythonFunction,
    PythonObject,
    Scope,
    StandIn,
    Subscripted,
    choices_of,
)
from sphinxext_opdocs.model import Location

#: The hidden variable in which a call keeps the function that it runs.
RUNNING = "<function>"
#: The hidden attribute with the names that a class body annotates.
_FIELDS = "<fields>"
_METACLASS = "<metaclass>"
#: Bases that add nothing which matters here.
_EMPTY_BASES = ("object", "abc.ABC", "typing.Generic", "typing.Protocol")


def new_class(machine: Machine, node: ast.ClassDef, body: Scope, bases: list[Any]) -> PythonObject:
    """Make a class from the variables that its *body* has set."""
    assert body.parent
    made = PythonObject(_ancestors(bases), is_class=True, slots=dict(body.slots))
    made.slots["__name__"] = node.name
    annotated = (line.target for line in node.body if isinstance(line, ast.AnnAssign))
    made.slots[_FIELDS] = tuple(one.id for one in annotated if isinstance(one, ast.Name))
    for member in body.slots.values():
        function = member.function if isinstance(member, Descriptor) else member
        if isinstance(function, PythonFunction) and not function.owner:
            function.owner = made
    keywords = {one.arg or UNKNOWN: machine.value(one.value, body.parent) for one in node.keywords}
    call = PythonCall((made,), keywords, Location(body.file, node.lineno))
    external = [base.dotted for base in made.ancestors if isinstance(base, ExternalName)]
    metaclass = keywords.get("metaclass")
    for ancestor in made.ancestors:
        if isinstance(ancestor, PythonObject):
            metaclass = metaclass or ancestor.slots.get(_METACLASS)
    if metaclass and metaclass != ExternalName("abc.ABCMeta"):
        made.slots[_METACLASS] = metaclass
        machine.call_unknown(metaclass, call)
    elif any(name.endswith(("Enum", "Flag")) for name in external):
        escape(machine, made)  # its members are not the values that were assigned
    elif "typing.NamedTuple" in external:
        as_record(machine, made)
    hook = attributes.inherited(machine, made.ancestors, "__init_subclass__", made)
    if isinstance(hook, PythonFunction):
        machine.call(hook, call)
    elif isinstance(hook, Bound):
        machine.call(hook, PythonCall((), keywords, call.location))
    return made


def as_record(machine: Machine, record: PythonObject) -> PythonObject:
    """Give a dataclass or a named tuple the ``__init__`` that sets its fields."""
    classes = [one for one in (record, *record.ancestors) if isinstance(one, PythonObject)]
    fields = list(dict.fromkeys(name for one in reversed(classes) for name in one.slots[_FIELDS]))

    def initialise(call: PythonCall) -> None:
        instance, *arguments = call.arguments
        given = dict(zip(fields, arguments, strict=False)) | call.keywords
        for name, value in given.items():
            attributes.set_attribute(machine, instance, name, value)
        if any("__post_init__" in one.slots for one in classes):
            hook = attributes.attribute(machine, instance, "__post_init__")
            machine.call(hook, call.with_arguments())

    if "__init__" not in record.slots:
        machine.paths.write(record, "__init__", Descriptor("method", initialise))
    machine.paths.write(record, "__eq__", UNKNOWN)
    return record


def instantiate(machine: Machine, cls: PythonObject, call: PythonCall) -> Any:
    ancestors = (cls, *cls.ancestors)
    classes = [ancestor for ancestor in ancestors if isinstance(ancestor, PythonObject)]
    if any("__new__" in one.slots or _METACLASS in one.slots for one in classes):
        return machine.call_unknown(cls, call)
    instance = PythonObject(ancestors)
    initialiser = attributes.inherited(machine, ancestors, "__init__", instance)
    if MISSING not in choices_of(initialiser):
        machine.call(initialiser, call)
    elif initialiser is not MISSING:
        return machine.call_unknown(cls, call)
    return instance


def super_of(machine: Machine, scope: Scope, *, has_arguments: bool) -> Any:
    """Return ``super()`` in a method: an object with the methods that the later ancestors have."""
    function = scope.slots.get(RUNNING)
    parameters = syntax.parameters_of(function.node) if function else []
    receiver = scope.slots.get(parameters[0].arg) if parameters else UNKNOWN
    if not isinstance(receiver, PythonObject):
        return UNKNOWN
    ancestors = (receiver, *receiver.ancestors)
    assert function
    later = (
        ancestors[ancestors.index(function.owner) + 1 :] if function.owner in ancestors else None
    )
    if has_arguments or later is None or not all(isinstance(one, PythonObject) for one in later):
        # A base that we cannot see may use the object, but is taken to leave the project's own
        # attributes alone. Otherwise every `torch.nn.Module` would be unknown.
        if later is None or any(isinstance(one, PythonObject) for one in later):
            escape(machine, receiver)
        return UNKNOWN
    methods: dict[str, Any] = dict.fromkeys(["__init__", "__init_subclass__"], lambda call: None)
    for ancestor in later:
        for name, member in ancestor.slots.items():
            if isinstance(member, Descriptor) and member.kind == "property":
                continue
            methods[name] = attributes.inherited(machine, later, name, receiver)
    if isinstance(methods["__init_subclass__"], PythonFunction):
        methods["__init_subclass__"] = Bound(methods["__init_subclass__"], (receiver,))
    return StandIn(methods)


def _ancestors(bases: list[Any]) -> tuple[Any, ...]:
    """Order the ancestors so that each class comes before its own bases."""
    found: list[Any] = []
    for base in bases:
        base = base.origin if isinstance(base, Subscripted) else base
        if isinstance(base, PythonObject):
            found += [base, *base.ancestors]
        elif not isinstance(base, ExternalName):
            found.append(UNKNOWN)
        elif base.dotted not in _EMPTY_BASES:
            found.append(base)
    return tuple(reversed(dict.fromkeys(reversed(found))))
