"""Evaluating types, and making a value of a type from other values."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    classes,
    library_types,
    names,
    templates,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Argument,
    Call,
    Element,
    ElementType,
    FunctionName,
    Modelled,
    NamedType,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Found
from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import CPP_TYPES
from sphinxext_opdocs.analysis.cpp.kernel_walk.library_types import (
    LIST_TYPES,
    MAP,
    MAP_TYPES,
    TENSOR_TYPES,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Frame, Walk, constant
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.declaration_parser import declarations_in
from sphinxext_opdocs.analysis.kernels.dtype_properties import INTEGRAL, SIGNED, size_of
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    UNDEFINED_TENSOR,
    Choice,
    Dtype,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_dtype,
)

_NO_OPTIONAL_TENSOR = replace(UNDEFINED_TENSOR, is_optional=True)
_INTEGER_TYPES = frozenset(name for name, dtype in CPP_TYPES.items() if dtype in INTEGRAL)
#: A variable of such a type holds whatever it is given.
_TRANSPARENT_TYPES = frozenset(["ScalarType", "Dtype", "TypeMeta", "Scalar", "SymInt", "function"])
_TEXT_TYPES = frozenset(["string", "string_view", "char"])
#: Only vectors are ever made from a length.
_MADE_FROM_LENGTH = ("vector", "SmallVector", "variable_list", "tensor_list")


def evaluate(walk: Walk, type_: tree.Type) -> Value:
    base = type_.base
    value = names.value_of(walk, base, is_type=True) if isinstance(base, tree.Name) else None
    if isinstance(base, tree.Decltype):
        value = decltype(walk, base)
    return NamedType("*", (value,)) if type_.is_pointer else value


def decltype(walk: Walk, node: tree.Decltype) -> Value:
    return names.member_chain(walk, type_of_expression(walk, node.operand), node.members)


def type_of_expression(walk: Walk, expression: tree.Node) -> Value:
    """The operand of ``decltype`` or ``sizeof`` never runs, so no run fails in it."""
    paths = walk.paths
    alive, marks = paths.alive, dict(paths.marks)
    value = walk.value(expression)
    if paths.alive != alive:
        value = paths.unknown("unknown-value", "decltype", value)
    paths.alive, paths.marks = alive, marks
    return templates.type_of(walk, value)


def converted(walk: Walk, value: Value, type_: tree.Type | None) -> Value:
    """*value* as it is in a variable or a parameter of the type."""
    if type_ is None or type_.name == "auto":
        return value
    if isinstance(value, Unknown) and type_.name in _INTEGER_TYPES and not type_.is_pointer:
        return _as_integer(value)  # the usual case, which needs no look at the type
    if isinstance(value, Tensor) and not value.is_optional and type_.name == "Tensor":
        return value
    if isinstance(value, (Pointer, Address)) and type_.is_pointer:
        return value
    return as_type(walk, value, evaluate(walk, type_))


def as_type(walk: Walk, value: Value, type_: Value) -> Value:
    """An implicit conversion. If nothing about it matters to dtypes, it changes nothing."""
    if isinstance(type_, ElementType):
        return _as_number(walk, value, type_.dtype)
    if not isinstance(type_, NamedType):
        return value
    if isinstance(value, Choice):
        return walk.paths.each(value, lambda alternative: as_type(walk, alternative, type_))
    is_empty_list = value == Items(())
    if type_.name in TENSOR_TYPES:
        if isinstance(value, Items):  # `{}`, or `{tensor, "name", 1}` for a TensorArg
            return value.values[0] if value.values else UNDEFINED_TENSOR
        return replace(value, is_optional=False) if isinstance(value, Tensor) else value
    if type_.name == "optional":
        if isinstance(value, Tensor):
            return replace(value, is_optional=True)
        holds_tensor = type_.arguments == (templates.TENSOR,)
        if is_empty_list or value == NOTHING:
            return _NO_OPTIONAL_TENSOR if holds_tensor else NOTHING
        if value == 0:  # as an optional it is true, but as a number it is not
            return walk.paths.unknown("unknown-value", "optional")
    elif type_.name == "dim3":
        return construct(walk, type_, [])
    elif type_.name == "TensorOptions":
        return _options(walk, [] if is_empty_list else [value])
    elif type_.name == "*" and isinstance(type_.arguments[0], ElementType):
        return Pointer(type_.arguments[0].dtype) if isinstance(value, (Unknown, Pointer)) else value
    elif type_.name in LIST_TYPES and isinstance(value, Tensor):
        return Items((value,))
    elif type_.name in LIST_TYPES and isinstance(value, Items) and len(value.values) == 1:
        # `{list}` copies the list, unless it makes a list of lists.
        item_type = type_.arguments[0] if type_.arguments else templates.TENSOR
        is_flat = not isinstance(item_type, NamedType) or item_type.name not in LIST_TYPES
        return value.values[0] if is_flat and isinstance(value.values[0], Items) else value
    elif type_.name in MAP_TYPES and isinstance(value, Items):
        return replace(value, identity=MAP)
    elif classes.is_class(type_) and isinstance(value, Record) and value.type is None:
        made = construct(walk, type_, [])  # `{.field = value}` leaves the rest as they would be
        fields = dict(made.fields) if isinstance(made, Record) else {}
        return Record(type_, tuple((fields | dict(value.fields)).items()), value.rest)
    elif classes.is_class(type_) and not isinstance(value, (Record, Unknown, Address, Pointer)):
        given = value.values if isinstance(value, Items) else [value]
        return construct(walk, type_, [Argument(one) for one in given])
    elif isinstance(value, Items) and not library_types.knows(type_.name):
        return walk.paths.unknown("unknown-value", type_.name, value)
    return value


def _as_number(walk: Walk, value: Value, dtype: Value) -> Value:
    if isinstance(value, Record):  # an integral_constant
        constant_value = classes.static_member(walk, value.type, "value")
        return value if constant_value is None else constant_value
    if value == Items(()):
        value = 0
    if dtype == Dtype("bool"):
        is_plain = isinstance(value, (bool, Unknown))
        return value if is_plain else walk.paths.boolean(walk.operations.truth(value))
    if isinstance(value, Choice):
        return walk.paths.each(value, lambda alternative: _as_number(walk, alternative, dtype))
    if is_dtype(value):
        return walk.paths.unknown("computed-from-dtype", "", value)
    if isinstance(dtype, Dtype):
        if isinstance(value, (int, float)):
            return _wrapped(int(value), dtype.name) if dtype.name in INTEGRAL else float(value)
        if isinstance(value, Element):
            return Element(dtype=dtype, is_integer=dtype.name in INTEGRAL)
        if isinstance(value, Unknown) and value.is_integer != (dtype.name in INTEGRAL):
            return replace(value, is_integer=dtype.name in INTEGRAL)
        return value
    # Of a number in a kernel's own type, only the type matters, unless the dtype shows in it.
    if isinstance(value, (int, float)) and value not in (0, 1):
        return Element(RUN_TIME, walk.paths.subjects(dtype), dtype=dtype)  # it may be rounded
    return value if walk.paths.subjects(value) else Element(dtype=dtype)


def _wrapped(number: int, dtype: str) -> int:
    """What is left of a number in an integer type that may be too small for it."""
    count = 1 << 8 * (size_of(dtype) or 0)
    lowest = -count // 2 if dtype in SIGNED else 0
    return (number - lowest) % count + lowest


def _as_integer(value: Unknown) -> Unknown:
    if value.is_integer and type(value) is Unknown:
        return value
    return Unknown(value.doubt, value.subjects, value.identity, value.is_positive, is_integer=True)


def cast(walk: Walk, value: Value, type_: Value) -> Value:
    """An explicit conversion, which also makes a number of a known type."""
    if isinstance(type_, Choice):
        return walk.paths.each(type_, lambda alternative: cast(walk, value, alternative))
    if isinstance(type_, NamedType) and type_.name in ("ScalarType", "Dtype"):
        return value if is_dtype(value) else walk.paths.unknown("unknown-value", "", value)
    converted_value = as_type(walk, value, type_)
    is_float = isinstance(converted_value, float) and isinstance(type_, ElementType)
    return (
        Element(dtype=type_.dtype)
        if is_float and isinstance(type_, ElementType)
        else converted_value
    )


def construct(walk: Walk, type_: Value, arguments: list[Argument], *, braces: bool = True) -> Value:
    """``Type(arguments)``, or a variable that is declared with those arguments or with none."""
    paths = walk.paths
    values = [argument.value for argument in arguments]
    if isinstance(type_, Choice):
        return paths.each(type_, lambda one: construct(walk, one, arguments, braces=braces))
    if isinstance(type_, ElementType):
        return cast(walk, values[0], type_) if len(values) == 1 else Element(dtype=type_.dtype)
    if isinstance(type_, Modelled):
        return type_.run(walk, Call(type_.name, (), arguments))
    if not isinstance(type_, NamedType):
        doubt = type_.doubt if isinstance(type_, Unknown) else None
        call = Call(doubt.text if doubt else "", (), arguments)
        if not arguments:
            return Unknown(doubt or paths.doubt("unknown-value"))
        return unknown_code.call_unknown(walk, call, doubt or paths.doubt("unknown-value"))
    if classes.is_class(type_):
        is_copy = len(values) == 1 and templates.type_of(walk, values[0]) == type_
        if is_copy:
            return values[0]
        return classes.for_each_definition(walk, type_, partial(_new_object, walk, arguments))
    return _library_object(walk, type_, arguments, braces=braces)


def _library_object(walk: Walk, type_: NamedType, given: list[Argument], *, braces: bool) -> Value:
    values = [argument.value for argument in given]
    name = type_.name
    if name in TENSOR_TYPES or name == "optional":
        return as_type(walk, values[0] if values else Items(()), type_)
    if name == "TensorOptions":
        return _options(walk, values)
    if name in MAP_TYPES:
        return Items(tuple(values), identity=MAP)
    if name in LIST_TYPES:
        return _new_list(walk, type_, values, braces=braces)
    if name == "integral_constant" and is_dtype(type_.arguments[-1]):
        return type_.arguments[-1]  # `CppTypeToScalarType<T>()`
    if name in ("integral_constant", "type_identity"):
        return Record(type_, (), walk.paths.unknown("unknown-value"))
    is_enum = bool(type_.declarations)
    if values and (is_enum or name in _TRANSPARENT_TYPES or name in ("Device", "*")):
        return cast(walk, values[0], type_)
    if name in _TEXT_TYPES and len(values) == 1 and isinstance(values[0], (str, Choice)):
        return values[0]
    if not values or name == "dim3":  # any dtype's grid and block are taken to fit the GPU
        return walk.paths.unknown("run-time", name)
    return walk.call(Symbol("library", name), Call(name, type_.arguments, given))


def _new_list(walk: Walk, type_: NamedType, values: list[Value], *, braces: bool) -> Value:
    if len(values) == 1 and isinstance(values[0], Items) and type_.name not in ("tuple", "pair"):
        return values[0]
    if len(values) == 2 and isinstance(values[0], Address) and isinstance(values[1], Address):
        return Items((walk.read(values[0].place),), is_exact=False)  # from `begin()` to `end()`
    if braces or not values or type_.name not in _MADE_FROM_LENGTH:
        is_fixed = type_.name in ("array", "tuple", "pair") and not values
        return walk.paths.unknown("run-time") if is_fixed else Items(tuple(values))
    holds_tensors = type_.arguments[:1] in ((), (templates.TENSOR,))
    default = UNDEFINED_TENSOR if holds_tensors else walk.paths.unknown("run-time")
    if len(values) == 1 and isinstance(values[0], Unknown) and values[0].subjects:
        return values[0]
    return Items((values[1] if len(values) > 1 else default,), is_exact=False)


def _options(walk: Walk, values: list[Value]) -> Value:
    def of(given: list[Value]) -> Value:
        first = given[0] if given else Options()
        if isinstance(first, Options):
            return first
        return Options(device=first) if isinstance(first, Symbol) else Options(dtype=first)

    return walk.paths.each_of(values[:1], of)


def _new_object(
    walk: Walk, arguments: list[Argument], definition: tree.Class, context: Context
) -> Value:
    """Give the fields their defaults, and then run a constructor or fill them in order."""
    # An object only keeps a string for its messages, and calls are only alike if their values are.
    text = Argument(walk.paths.unknown("run-time"))
    arguments = [text if isinstance(one.value, str) else one for one in arguments]
    members = definition.body.parsed(declarations_in)
    fields = [node for node in members if isinstance(node, tree.Variable) and not node.is_static]
    constructors = tuple(
        Found(node, context)
        for node in members
        if isinstance(node, tree.Function) and node.name == definition.name
    )
    if any(
        isinstance(node, tree.Function) and node.name[0] == "~" and node.may_throw
        for node in members
    ):
        doubt = walk.paths.doubt("unknown-call", f"~{definition.name}")
        walk.paths.may_fail(doubt, walk.paths.subjects(*(one.value for one in arguments)))
    rest = walk.paths.unknown("unknown-value" if definition.bases else "run-time", definition.name)
    key = ("fields", definition, context)
    if key not in walk.known or walk.paths.subjects(context.owner):
        walk.known[key] = _default_fields(walk, definition, fields, context)
    values = dict(walk.known[key])
    if not constructors:
        if definition.bases and arguments:
            doubt = walk.paths.doubt("unknown-call", definition.name)
            return unknown_code.call_unknown(walk, Call(definition.name, (), arguments), doubt)
        for field, argument in zip(fields, arguments, strict=False):
            is_alias = field.type.is_reference and not field.type.is_const and argument.place
            values[field.name] = (
                Address(argument.place)
                if is_alias and argument.place
                else (_field_value(walk, context, field, argument.value))
            )
        return Record(context.owner, tuple(values.items()), rest)
    this = walk.new_variable(Record(context.owner, tuple(values.items()), rest))
    walk.call(FunctionName(constructors), Call(definition.name, (), arguments, this))
    return walk.read(this)


def _field_value(walk: Walk, context: Context, field: tree.Variable, value: Value) -> Value:
    variables = {name: constant(bound) for name, bound in context.bindings}
    with walk.inside(Frame(context, walk.frame.unit, variables)):
        return converted(walk, value, field.type)


def _default_fields(
    walk: Walk, definition: tree.Class, fields: list[tree.Variable], context: Context
) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for base in definition.bases:
        base_type = walk.value_in(context._replace(owner=None), base, {})
        if classes.is_class(base_type) and len(walk.frames) < classes.MAX_NESTED_FRAMES:
            with walk.inside(Frame(context, walk.frame.unit)):
                inherited = _inherited_fields(walk, base_type)
            values.update(inherited.fields if isinstance(inherited, Record) else ())
    variables = {name: constant(bound) for name, bound in context.bindings}
    with walk.inside(Frame(context, walk.frame.unit, variables)):
        for field in fields:
            # A field without a value is left out if it is a number, as there may be hundreds.
            is_plain = field.type.is_pointer or field.type.name in CPP_TYPES
            is_plain |= field.type.is_reference or field.type.is_const
            if field.value or field.given or not is_plain:
                walk.run(field)
                values[field.name] = walk.read(variables[field.name])
    return values


def _inherited_fields(walk: Walk, base: Value) -> Value:
    def defaults(definition: tree.Class, context: Context) -> Value:
        members = definition.body.parsed(declarations_in)
        fields = [one for one in members if isinstance(one, tree.Variable) and not one.is_static]
        return Record(base, tuple(_default_fields(walk, definition, fields, context).items()), None)

    assert isinstance(base, NamedType)
    return classes.for_each_definition(walk, base, defaults)
