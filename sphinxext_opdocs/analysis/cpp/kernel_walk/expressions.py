"""The expressions that find, read, write or capture variables. Calls and operators are apart."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    calls,
    classes,
    library_types,
    names,
    standard_library,
    templates,
    types,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    ELEMENTS,
    Address,
    Argument,
    Cell,
    Closure,
    Element,
    ElementType,
    FunctionName,
    NamedType,
    Pack,
    Place,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.operators import (
    TENSOR_OPERATORS,
    calculated,
    has_tensor,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.expression_parser import arguments_of
from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    Choice,
    Doubt,
    Items,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
)

#: The methods and fields that give an item of a list, each with its index.
_ITEMS = {"front": 0, "back": -1, "first": 0, "second": 1}


def argument(walk: Walk, node: tree.Node) -> Argument:
    if isinstance(node, tree.Name):
        place = names.place_of(walk, node)
        return Argument(walk.read(place), place) if place else Argument(names.value_of(walk, node))
    if isinstance(node, tree.Member):
        owner = argument(walk, node.owner)
        is_pointer = any(isinstance(one, Address) for one in alternatives_of(owner.value))
        return _field(walk, _dereferenced(walk, owner) if is_pointer else owner, node.name.text)
    if isinstance(node, tree.Subscript):
        return _subscript(walk, argument(walk, node.owner), walk.value(node.index))
    if isinstance(node, tree.Unary) and node.operator == "*":
        return _dereferenced(walk, argument(walk, node.operand))
    if isinstance(node, tree.Conditional):
        return _either_variable(walk, node)
    if isinstance(node, tree.Call):
        return _result_of_call(walk, node)
    return Argument(walk.value(node))


def _field(walk: Walk, owner: Argument, name: str) -> Argument:
    first = alternatives_of(owner.value)[0]
    if isinstance(first, Items) and name in _ITEMS:
        return _subscript(walk, owner, _ITEMS[name])
    if isinstance(first, Tensor) and name == "tensor":  # of a TensorArg
        return owner
    holder = owner.place or Place(Cell(owner.value), (), is_const=True)
    place = names.field_of(walk, holder, name)
    if place is None and isinstance(first, Record):
        static = classes.static_member(walk, first.type, name)
        if static is not None:
            return Argument(static)
    if place is None and not isinstance(first, (Record, Unknown)):
        return Argument(walk.paths.unknown("run-time", name, owner.value))
    place = place or Place(holder.cell, (*holder.path, name), holder.is_const)
    return Argument(walk.read(place), place)


def _is_list(value: Value) -> bool:
    alternatives = alternatives_of(value)
    return all(isinstance(one, Items) and one.identity != library_types.MAP for one in alternatives)


def _subscript(walk: Walk, owner: Argument, index: Value) -> Argument:
    if _is_list(owner.value):
        if isinstance(index, Choice):
            return Argument(walk.paths.each(index, lambda one: _subscript(walk, owner, one).value))
        step = int(index) if isinstance(index, int) else None
        place = owner.place and owner.place._replace(path=(*owner.place.path, step))
        item = walk.part(owner.value, step)
        if step is None and (subjects := walk.paths.subjects(index)):
            item = Unknown(
                walk.paths.doubt("computed-from-dtype"), subjects | walk.paths.subjects(item)
            )
        return Argument(item, place)
    return Argument(walk.paths.each(owner.value, partial(_item_of, walk, index)))


def _item_of(walk: Walk, index: Value, owner: Value) -> Value:
    if isinstance(owner, Tensor):
        if isinstance(index, Tensor):  # it must hold one integer, which the table does not ask
            return walk.torch.call("index_select", [owner, index])
        return walk.torch.call("select", [owner])
    if isinstance(owner, (Pointer, Element)):
        return Element(dtype=owner.dtype)
    if isinstance(owner, Address):
        return walk.read(owner.place)
    if isinstance(owner, Items) and owner.identity != library_types.MAP:
        return walk.part(owner, index if isinstance(index, int) else None)
    if isinstance(owner, Record):
        if pointer := dict(owner.fields).get(ELEMENTS):
            return walk.paths.each(pointer, partial(_item_of, walk, index))
        return calls.call_operator_of(walk, owner, "[]", [Argument(index)])
    if isinstance(owner, Unknown) and not walk.paths.subjects(index):
        return Unknown(owner.doubt, owner.subjects)
    return walk.paths.unknown("unknown-value", "[]", owner, index)


def _dereferenced(walk: Walk, pointer: Argument) -> Argument:
    value = pointer.value
    if isinstance(value, Address):
        return walk.pointed_to(pointer)
    if isinstance(value, Choice):
        targets = [one.place for one in alternatives_of(value) if isinstance(one, Address)]
        target = walk.paths.each(value, lambda one: _dereferenced(walk, Argument(one)).value)
        return Argument(target, _stand_in(walk, target, targets))
    if isinstance(value, Pointer):
        return Argument(Element(dtype=value.dtype))
    if isinstance(value, Tensor):  # an optional
        return Argument(replace(value, is_optional=False), pointer.place)
    return pointer if isinstance(value, Record) else Argument(value)


def _either_variable(walk: Walk, node: tree.Conditional) -> Argument:
    places: list[Place] = []

    def side(expression: tree.Node) -> Value:
        value, place = argument(walk, expression)
        places.extend([place] if place else [])
        return value

    holds = walk.condition(node.condition)
    value = walk.paths.either_way(holds, partial(side, node.if_true), partial(side, node.if_false))
    return Argument(value, _stand_in(walk, value, places))


def _stand_in(walk: Walk, value: Value, places: list[Place]) -> Place | None:
    """A place for a value that is stored in one of *places*. A write to it makes them unknown."""
    changeable = tuple(place for place in places if not place.is_const)
    if not changeable:
        return None
    place = walk.new_variable(value)
    place.cell.may_alias = changeable
    return place


def _result_of_call(walk: Walk, node: tree.Call) -> Argument:
    """The library's calls that return a reference to what they are given."""
    callee = node.callee
    given = node.given.parsed(arguments_of)
    if isinstance(callee, tree.Member):
        name = callee.name.text
        if name in ("at", "get", "front", "back") and len(given) == (name in ("at", "get")):
            owner = walk.pointed_to(argument(walk, callee.owner))
            if _is_list(owner.value):
                return _subscript(walk, owner, walk.value(given[0]) if given else _ITEMS[name])
            return Argument(calls.call_method(walk, owner, callee.name, node.given))
    elif isinstance(callee, tree.Name) and callee.qualifier == ("std",) and len(given) == 1:
        if callee.last in standard_library.RETURNS_ITS_ARGUMENT:
            return argument(walk, given[0])
        if callee.last == "get" and (index := names.template_arguments(walk, callee.parts[-1])):
            return _subscript(walk, argument(walk, given[0]), index[0])
    return Argument(calls.evaluate(walk, node))


def value_of_place(walk: Walk, node: tree.Node) -> Value:
    return argument(walk, node).value


def assignment(walk: Walk, node: tree.Assignment) -> Value:
    value = walk.value(node.value)
    target = node.target
    if isinstance(target, tree.Call) and getattr(target.callee, "last", "") == "tie":
        for position, part in enumerate(target.given.parsed(arguments_of)):
            _store(walk, part, argument(walk, part), walk.part(value, position))
        return value
    old = argument(walk, target)
    if node.operator and has_tensor(old.value):
        return walk.torch.call(f"{TENSOR_OPERATORS.get(node.operator)}_", [old.value, value])
    if node.operator:
        value = calculated(walk, node.operator, old.value, value)
    _store(walk, target, old, value)
    return old.value if node.gives_old_value else value


def _store(walk: Walk, target: tree.Node, old: Argument, value: Value) -> None:
    first = alternatives_of(old.value)[0]
    if old.place is not None:
        if isinstance(first, Tensor):
            type_ = templates.type_of(walk, first)
            value = types.as_type(walk, value, type_)
        elif isinstance(first, bool):
            value = walk.paths.boolean(walk.truth(value))
        elif isinstance(first, Element):
            value = types.as_type(walk, value, ElementType(first.dtype))
        elif NOTHING in alternatives_of(old.value):
            value = types.as_type(walk, value, NamedType("optional"))
        walk.write(old.place, value)
    elif isinstance(first, Tensor) and isinstance(target, tree.Subscript):
        is_tensor = has_tensor(value)  # `x[0] = value` writes to the elements
        walk.torch.call("copy_" if is_tensor else "fill_", [old.value, value])
    elif isinstance(target, tree.Call) and not isinstance(first, Element):
        # The call has returned a reference, perhaps to a variable that it was given.
        cause = walk.paths.unknown("unknown-value", "=", value)
        for place in unknown_code.places_named(walk, _names_in(target)):
            unknown_code.forget(walk, place, cause)
    elif isinstance(target, tree.Subscript) and not isinstance(first, Element):
        _store_in_unknown_item(walk, target, value)


def _store_in_unknown_item(walk: Walk, target: tree.Subscript, value: Value) -> None:
    """After ``table[key] = value``, all of the table depends on what the value depends on."""
    place = names.place_of(walk, target.owner) if isinstance(target.owner, tree.Name) else None
    if place is None:
        return
    table = walk.read(place)
    may_hold_it = isinstance(table, (Unknown, Items, Choice))
    if may_hold_it and (walk.paths.subjects(value, table) or has_tensor(value)):
        walk.write(place, walk.paths.unknown("unknown-value", "[]", table, value))


def _names_in(call: tree.Call) -> set[str]:
    words = set(call.given.words)
    owner = call.callee
    while isinstance(owner, tree.Member):
        owner = owner.owner
    return words | {owner.plain} if isinstance(owner, tree.Name) else words


def unary(walk: Walk, node: tree.Unary) -> Value:
    paths, operator = walk.paths, node.operator
    if operator == "!":
        return paths.boolean(walk.sets.complement(walk.condition(node.operand)))
    if operator == "*":
        return argument(walk, node).value
    if operator == "&":
        value, place = argument(walk, node.operand)
        if isinstance(value, Element):
            return Pointer(value.dtype)
        if place is None and isinstance(node.operand, tree.Name) and isinstance(value, Unknown):
            return paths.unknown("run-time")  # a function, which is of no use until it is called
        return Address(place) if place and not isinstance(value, FunctionName) else value
    if operator == "throw":
        walk.foreign_throws += 1
        paths.keep(NO_RUNS)
        return None
    if operator.startswith("sizeof"):
        return _size_of(walk, node.operand)
    value = walk.value(node.operand)
    if operator in ("-", "~") and has_tensor(value):
        return walk.torch.call("neg" if operator == "-" else "bitwise_not", [value])
    if operator == "new":
        return Address(walk.new_variable(value))
    if operator in ("-", "~"):
        return calculated(walk, "-", 0 if operator == "-" else -1, value)
    return value


def _size_of(walk: Walk, operand: tree.Node) -> Value:
    is_type = isinstance(operand, tree.Type)
    value = walk.value(operand) if is_type else types.type_of_expression(walk, operand)
    if isinstance(value, Pack):
        return len(value.values)
    if not isinstance(alternatives_of(value)[0], (ElementType, NamedType, Unknown)):
        value = templates.type_of(walk, value)  # a lone name, which was that of a variable
    return library_types.size_of(walk, value)


def cast(walk: Walk, node: tree.Cast) -> Value:
    value = walk.value(node.operand)
    if node.type.name == "void" and not node.type.is_pointer:
        return None
    return types.cast(walk, value, walk.value(node.type))


def braces(walk: Walk, node: tree.Braces) -> Value:
    given = node.given.parsed(arguments_of)
    if node.given.items[:1] == ["."]:  # `{.field = value}`
        designated = [one for one in given if isinstance(one, tree.Assignment)]
        fields = [
            (one.target.last, walk.value(one.value))
            for one in designated
            if isinstance(one.target, tree.Name)
        ]
        return Record(None, tuple(fields), walk.paths.unknown("unknown-value"))
    return Items(tuple(one.value for one in calls.evaluated_arguments(walk, node.given)))


def closure(walk: Walk, node: tree.Lambda) -> Closure:
    """A variable that is captured by value is copied now. One by reference is read when it runs."""
    frame = walk.frame
    assert node.function.body is not None
    used = frame.variables.keys() & (node.function.body.words | {"this"})
    for parameter in node.function.parameters:  # such as `scalar_t` in `(scalar_t* data)`
        if parameter.type and parameter.type.name in frame.variables:
            used.add(parameter.type.name)
    by_reference = dict.fromkeys(used, node.captures_by_reference) | {"this": True}
    captured = {}
    for capture in node.captures:
        by_reference[capture.name] = capture.is_reference or capture.name == "this"
        if capture.value is not None:
            value, place = argument(walk, capture.value)
            is_alias = capture.is_reference and place is not None
            captured[capture.name] = place if place and is_alias else walk.new_variable(value)
    for name in sorted(used - captured.keys()):
        place = frame.variables[name]
        is_shared = by_reference[name] or (place.is_const and not place.cell.frame)
        captured[name] = place if is_shared else walk.new_variable(walk.read(place))
    return Closure(node.function, frame.context, captured)


def build_constant(walk: Walk, node: tree.BuildConstant) -> Value:
    """A size that the build sets is like one that the machine does. A flag may switch code off."""
    doubt = Doubt("build-condition", "", node.place) if node.is_flag else RUN_TIME
    return Unknown(doubt, is_integer=True)
