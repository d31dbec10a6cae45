"""The project's own classes and enums: their members, and the values of what they declare."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import library_types, templates
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    FunctionName,
    NamedType,
    Place,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Found
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Frame, Walk, constant
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.declaration_parser import declarations_in
from sphinxext_opdocs.analysis.cpp.syntax.groups import Group
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS
from sphinxext_opdocs.analysis.kernels.values import Choice, Unknown, Value, alternatives_of

#: Aliases, constants and bases may refer to each other in a circle, or count up without end.
MAX_NESTED_FRAMES = 150


def is_class(type_: Value) -> bool:
    if not isinstance(type_, NamedType) or not type_.declarations:
        return False
    return isinstance(type_.declarations[0].node, tree.Class)


def for_each_definition(
    walk: Walk, type_: NamedType, function: Callable[[tree.Class, Context], Value]
) -> Value:
    """Apply *function* to the definition of a class, which may depend on the run."""
    chosen = templates.specialisations(walk, type_.declarations, type_.arguments)
    branches = []
    for runs, found, bound in chosen:
        assert isinstance(found.node, tree.Class)
        bindings = (*found.context.bindings, *bound.items())
        context = found.context._replace(owner=type_, bindings=bindings)
        if runs == ALL_RUNS:
            return function(found.node, context)
        branches.append((runs, partial(function, found.node, context)))
    served = NO_RUNS
    for runs, _ in branches:
        served = walk.sets.either(served, runs)
    unknown = partial(walk.paths.unknown, "unknown-name", type_.name, type_)
    return walk.paths.fork([*branches, (walk.sets.complement(served), unknown)])


def members_by_name(body: Group) -> dict[str, list[tree.Declaration]]:
    by_name: dict[str, list[tree.Declaration]] = {}
    for member in body.parsed(declarations_in):
        by_name.setdefault(member.name, []).append(member)
        if isinstance(member, tree.Enum) and not member.is_scoped:
            for name, _ in member.constants:
                by_name.setdefault(name, []).append(member)
    return by_name


def static_member(walk: Walk, type_: Value, name: str, arguments: tuple[Value, ...] = ()) -> Value:
    """``type::name<arguments>``: a type, a constant or methods. None if it has no such member."""
    if not isinstance(type_, NamedType) or not type_.declarations:
        return library_types.member_of(type_, name)
    first = type_.declarations[0]
    if isinstance(first.node, tree.Enum):
        return _enum_constant(walk, first.node, first.context, name)
    if not may_have(type_, name):
        return None
    if len(walk.frames) > MAX_NESTED_FRAMES:
        return walk.paths.unknown("limit", name, type_)
    key = ("member", type_, name, arguments, walk.paths.only_dtypes(walk.paths.alive))
    if key not in walk.known:
        member = for_each_definition(walk, type_, partial(_member_in, walk, name, arguments))
        if isinstance(member, Choice):
            return member  # it may only cover the runs that are alive now
        walk.known[key] = member
    known: Value = walk.known[key]
    return known


def may_have(type_: Value, name: str) -> bool:
    """A quick test, since every name in a method is first looked for in its class."""
    return isinstance(type_, NamedType) and any(
        found.node.bases or name == type_.name or name in found.node.body.parsed(members_by_name)
        for found in type_.declarations
        if isinstance(found.node, tree.Class)
    )


def _member_in(
    walk: Walk, name: str, arguments: tuple[Value, ...], definition: tree.Class, context: Context
) -> Value:
    members = definition.body.parsed(members_by_name).get(name, [])
    members = [node for node in members if not isinstance(node, tree.Variable) or node.is_static]
    if members:
        return value_of(walk, [Found(node, context) for node in members], name, arguments)
    for base in definition.bases:
        # The class is left out, so that the base's name is not looked for among its members.
        base_type = walk.value_in(context._replace(owner=None), base, {})
        with walk.inside(Frame(context, walk.frame.unit)):
            inherited = walk.paths.each(
                base_type, lambda one: static_member(walk, one, name, arguments)
            )
        if inherited is not None:
            return inherited
    return None


def value_of(
    walk: Walk, declared: Sequence[Found], name: str, arguments: tuple[Value, ...]
) -> Value:
    """What *name* stands for, given its declarations in one namespace or class."""
    paths = walk.paths
    if fault := next((found.fault for found in declared if found.fault), None):
        return Unknown(fault, paths.subjects(*arguments))
    if len(walk.frames) > MAX_NESTED_FRAMES:
        return paths.unknown("limit", name, *arguments)
    classes = tuple(found for found in declared if isinstance(found.node, tree.Class))
    if classes:
        return NamedType(name, arguments, classes)
    first = declared[0]
    if isinstance(first.node, tree.Function):
        functions = tuple(found for found in declared if isinstance(found.node, tree.Function))
        return FunctionName(functions, (), arguments)
    if isinstance(first.node, tree.Enum):
        if first.node.name == name:
            return NamedType(name, (), (first,))
        return _enum_constant(walk, first.node, first.context, name)
    chosen = templates.specialisations(walk, declared, arguments)
    value = paths.fork(
        [(runs, partial(_constant_value, walk, found, bound)) for runs, found, bound in chosen]
    )
    alternatives = alternatives_of(value)
    if not arguments and len(alternatives) > 1 and all(type(one) is int for one in alternatives):
        # A size that differs between builds. Keeping each would multiply all that is made from it.
        return Unknown(paths.doubt("run-time"), is_integer=True)
    return value


def _constant_value(walk: Walk, found: Found, bound: templates.Bound) -> Value:
    node = found.node
    if isinstance(node, tree.Alias):
        return walk.value_in(found.context, node.target, bound)
    # Any code may have changed a global variable that is no constant.
    if not isinstance(node, tree.Variable) or not node.type.is_const:
        unknown = walk.paths.unknown("unknown-value", node.name)
        type_ = isinstance(node, tree.Variable) and walk.value_in(found.context, node.type, bound)
        # Its class still decides between overloads, as with an object that stands for an operation.
        return Record(type_, (), unknown) if is_class(type_) else unknown
    if node.value is None and node.given is None:
        return walk.paths.unknown("unknown-name", node.name)
    variables: dict[str, Place] = {
        name: constant(value) for name, value in (*found.context.bindings, *bound.items())
    }
    with walk.inside(Frame(found.context, walk.frame.unit, variables)):
        walk.run(node)
        return walk.read(variables[node.name])


def _enum_constant(walk: Walk, enum: tree.Enum, context: Context, name: str) -> Value:
    key = ("enum", enum, context)
    if key not in walk.known:
        numbers: dict[str, Value] = {}
        walk.known[key] = numbers
        number: Value = -1
        for constant_name, written in enum.constants:
            if written is None:
                number = walk.operations.calculate("+", number, 1)
            else:
                number = walk.value_in(context, written, numbers)
            numbers[constant_name] = number
    value: Value = walk.known[key].get(name)
    return value


def field_named(type_: Value, name: str) -> tree.Variable | None:
    """A field of the class itself, in any of its definitions."""
    for found in type_.declarations if isinstance(type_, NamedType) else ():
        if isinstance(found.node, tree.Class):
            for member in found.node.body.parsed(members_by_name).get(name, ()):
                if isinstance(member, tree.Variable) and not member.is_static:
                    return member
    return None


def field_at(type_: Value, position: int) -> str:
    """The name of a class's first, second or later field, or an empty one if that is unknown."""
    declarations = type_.declarations if isinstance(type_, NamedType) else ()
    if len(declarations) != 1 or not isinstance(declarations[0].node, tree.Class):
        return ""
    members = declarations[0].node.body.parsed(declarations_in)
    fields = [one.name for one in members if isinstance(one, tree.Variable) and not one.is_static]
    return fields[position] if position < len(fields) else ""
