"""Binding a template's parameters: from its arguments, by deduction, and for specialisations."""

from __future__ import annotations

from collections.abc import Sequence

from sphinxext_opdocs.analysis.cpp.kernel_walk import library_types
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Closure,
    Element,
    ElementType,
    NamedType,
    Pack,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Found
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels.dtype_properties import COMPLEX, REAL_PART
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    Choice,
    Dtype,
    Items,
    Options,
    Tensor,
    Unknown,
    Value,
    is_dtype,
)

Bound = dict[str, Value]
TENSOR = NamedType("Tensor")
#: It may be any built-in type, but it is none of the project's classes.
_SOME_NUMBER = NamedType("decltype")


def type_of(walk: Walk, value: Value) -> Value:
    """The static type of a value. That of a plain number is not tracked."""
    match value:
        case Choice():
            return walk.paths.each(value, lambda alternative: type_of(walk, alternative))
        case Tensor():
            return NamedType("optional", (TENSOR,)) if value.is_optional else TENSOR
        case Element():
            return ElementType(value.dtype)
        case Pointer():
            return NamedType("*", (ElementType(value.dtype),))
        case Address():
            return NamedType("*", (type_of(walk, walk.read(value.place)),))
        case Record() if value.type is not None:
            return value.type
        case Options():
            return NamedType("TensorOptions")
        case Closure():
            return NamedType("function")
        case bool():
            return ElementType(Dtype("bool"))
        case Unknown() if value.doubt and value.doubt.cause != "run-time":
            return Unknown(value.doubt, value.subjects)
    if is_dtype(value):
        return NamedType("ScalarType")
    return NamedType("vector") if isinstance(value, Items) else _SOME_NUMBER


def given_arguments(parameters: Sequence[tree.Parameter], arguments: Sequence[Value]) -> Bound:
    """The parameters that the arguments between the angle brackets give a value."""
    bound: Bound = {}
    for position, parameter in enumerate(parameters[: len(arguments)]):
        is_pack = parameter.is_pack
        bound[parameter.name] = (
            Pack(tuple(arguments[position:])) if is_pack else arguments[position]
        )
        if is_pack:
            break
    return bound


def completed(walk: Walk, found: Found, bound: Bound) -> Bound:
    """*bound* with each other parameter of the template as its default, or as unknown."""
    for parameter in found.node.template or ():
        if parameter.name and parameter.name not in bound:
            if parameter.default:
                value = walk.value_in(found.context, parameter.default, bound)
            elif parameter.is_pack:
                value = Pack(())
            else:
                value = Unknown(walk.paths.doubt("unknown-value", parameter.name))
            bound[parameter.name] = value
    return bound


def deduce(walk: Walk, declared: tree.Type, value: Value, names: set[str], bound: Bound) -> None:
    """Bind those of *names* that a parameter of the type *declared* gets from its argument."""
    if not isinstance(declared.base, tree.Name):
        return
    patterns = declared.base.parts[-1].arguments
    if declared.base.plain in names:
        type_ = type_of(walk, value)
        if declared.is_pointer:
            is_known = isinstance(type_, NamedType) and type_.name == "*"
            type_ = type_.arguments[0] if isinstance(type_, NamedType) and is_known else type_
        earlier = bound.get(declared.base.plain, _SOME_NUMBER)
        if earlier == _SOME_NUMBER or isinstance(earlier, Unknown):
            bound[declared.base.plain] = type_
    elif patterns and isinstance(value, Items) and value.values:
        if isinstance(patterns[0], tree.Type) and len(patterns) == 1:
            deduce(walk, patterns[0], value.values[0], names, bound)
    elif patterns and isinstance(type_ := type_of(walk, value), NamedType):
        # An accessor counts as a pointer here, whose only argument is the type of its elements.
        for pattern, argument in zip(
            patterns[-len(type_.arguments) :], type_.arguments, strict=False
        ):
            name = _parameter_in(patterns[0] if type_.name == "*" else pattern)
            if name in names:
                bound.setdefault(name, argument)


def _parameter_in(pattern: tree.Node) -> str:
    is_bare = isinstance(pattern, tree.Type) and not pattern.is_pointer
    if is_bare and isinstance(pattern, tree.Type) and isinstance(pattern.base, tree.Name):
        return pattern.base.plain
    return ""


def specialisations(
    walk: Walk, declared: Sequence[Found], arguments: Sequence[Value]
) -> list[tuple[Runs, Found, Bound]]:
    """For a template of a class or a variable, which declaration serves which runs."""
    primaries = [found for found in declared if found.node.specialised_for is None]
    bound: Bound = {}
    if primaries:
        parameters = primaries[0].node.template or []
        bound = completed(walk, primaries[0], given_arguments(parameters, arguments))
        defaults = [bound.get(parameter.name) for parameter in parameters[len(arguments) :]]
        arguments = [*arguments, *(value for value in defaults if not isinstance(value, Pack))]

    remaining = ALL_RUNS
    chosen = []
    special = [found for found in declared if found.node.specialised_for is not None]
    # One with fewer parameters of its own is the more special.
    for found in sorted(special, key=lambda found: len(found.node.template or ())):
        own: Bound = {}
        fits = matches(walk, found, found.node.specialised_for or (), arguments, own)
        if runs := walk.sets.both(remaining, fits):
            chosen.append((runs, found, own))
            remaining = walk.sets.without(remaining, fits)
    # Several primaries come from different builds.
    for found in primaries[:-1]:
        doubt = walk.paths.doubt("ambiguous-call", found.node.name)
        is_this = walk.paths.ask(Unknown(doubt, identity=found.node))
        chosen.append((walk.sets.both(remaining, is_this), found, bound))
        remaining = walk.sets.without(remaining, is_this)
    return [*chosen, *((remaining, found, bound) for found in primaries[-1:])]


def matches(
    walk: Walk, found: Found, patterns: Sequence[tree.Node], values: Sequence[Value], bound: Bound
) -> Runs:
    """The runs in which *values* fit the patterns of a specialisation. It binds its parameters."""
    names = {parameter.name for parameter in found.node.template or ()}
    fits = ALL_RUNS
    for pattern, value in zip(patterns, values, strict=False):
        if fits:
            fits = walk.sets.both(fits, _matches(walk, found, pattern, value, names, bound))
    return fits


def _matches(
    walk: Walk, found: Found, pattern: tree.Node, value: Value, names: set[str], bound: Bound
) -> Runs:
    name = _parameter_in(pattern)
    if name in names and name not in bound:
        bound[name] = value
        return ALL_RUNS
    if isinstance(pattern, tree.Type) and isinstance(pattern.base, tree.Name):
        inner = pattern.base.parts[-1].arguments or ()
        if pattern.name in ("enable_if_t", "enable_if") and inner:
            return walk.operations.truth(walk.value_in(found.context, inner[0], bound))
        is_open = any(_parameter_in(part) in names - bound.keys() for part in inner)
        if is_open or (pattern.is_pointer and pattern.name in names):
            return _matches_shape(walk, found, pattern, inner, value, bound)
    return library_types.same_type(walk, walk.value_in(found.context, pattern, bound), value)


def _matches_shape(
    walk: Walk,
    found: Found,
    pattern: tree.Type,
    inner: Sequence[tree.Node],
    value: Value,
    bound: Bound,
) -> Runs:
    """A pattern such as ``Wrapper<T>`` or ``T*``, whose parts are still to be bound."""
    if pattern.is_pointer:
        name, inner = "*", [tree.Type(pattern.base)]
    else:
        name = pattern.name
    if isinstance(value, NamedType):
        return (
            matches(walk, found, inner, value.arguments, bound) if value.name == name else NO_RUNS
        )
    if isinstance(value, ElementType):
        if name != "complex":
            return NO_RUNS
        real = library_types.mapped_dtype(walk, value.dtype, REAL_PART.get)
        fits = matches(walk, found, inner, [ElementType(real)], bound)
        return walk.sets.both(walk.paths.where(value.dtype, COMPLEX), fits)
    unknown = walk.paths.unknown("unknown-value", name, value)
    for parameter in found.node.template or ():
        bound.setdefault(parameter.name, unknown)
    return walk.paths.ask(unknown)
