"""Operators, subscripts, and running Python's own functions on values that are fully known."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.python import comparisons, containers
from sphinxext_opdocs.analysis.python.comparisons import NONE_TYPE, UNION, UNION_TYPE
from sphinxext_opdocs.analysis.python.forgetting import escape, parts_of
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.paths import raised
from sphinxext_opdocs.analysis.python.values import (
    MAX_STRING_LENGTH,
    UNKNOWN,
    Container,
    Content,
    Either,
    ExternalName,
    PythonCall,
    PythonObject,
    Subscripted,
    choices_of,
    is_plain,
    with_origin_of,
)

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
_MAX_BITS = 1024
#: A width in a format, so large that padding a string to it could exhaust the memory.
_HUGE_WIDTH = re.compile(r"[%:][^%{}\s]*(\d{6}|\*|\{)")


class _NotKnown(Exception):
    """A value has an unknown part."""


def computed(machine: Machine, function: Callable[..., Any], call: PythonCall) -> Any:
    """Really call *function*, which has no effects, if all its arguments are fully known."""
    if UNKNOWN in call.keywords:
        return UNKNOWN
    keywords = list(call.keywords)

    def apply(*values: Any) -> Any:
        count = len(call.arguments)
        return function(*values[:count], **dict(zip(keywords, values[count:], strict=True)))

    return _computed(machine, apply, *call.values)


def _computed(machine: Machine, function: Callable[..., Any], *operands: Any) -> Any:
    try:
        result = function(*(_real(machine, operand) for operand in operands))
    except _NotKnown:
        return UNKNOWN
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError):
        # The error may be ours, since a view is a list here. So the path goes on.
        return UNKNOWN
    return _modelled(result, list(_strings_in(operands)))


def has_huge_width(template: Any) -> bool:
    return isinstance(template, str) and bool(_HUGE_WIDTH.search(template))


def unary_operation(machine: Machine, op: ast.AST, operand: Any) -> Any:
    if isinstance(op, ast.Not):
        return comparisons.as_value(comparisons.negated(comparisons.truth(operand)))
    return _computed(machine, _OPERATORS[type(op)], operand)


def binary_operation(machine: Machine, op: ast.AST, left: Any, right: Any) -> Any:
    """Return the result of an arithmetic operator or a comparison."""
    match op:
        case ast.Eq() | ast.NotEq():
            answer = comparisons.equal(left, right)
        case ast.Is() | ast.IsNot():
            answer = comparisons.identical(left, right)
        case ast.In() | ast.NotIn():
            answer = containers.contains(machine, right, left)
        case _:
            return _arithmetic(machine, op, left, right)
    is_negated = isinstance(op, (ast.NotEq, ast.IsNot, ast.NotIn))
    return comparisons.as_value(comparisons.negated(answer) if is_negated else answer)


def operation_in_place(machine: Machine, op: ast.AST, left: Any, right: Any) -> Any:
    """Return the result of an operator such as ``+=``, which changes a container itself."""
    if isinstance(left, Either) and not all(map(is_plain, left.choices)):
        options = (partial(operation_in_place, machine, op, one, right) for one in left.choices)
        return machine.paths.either(options)
    if not isinstance(left, Container):
        return binary_operation(machine, op, left, right)
    if _joins(op, left):
        containers.extend(machine, left, right)
    else:
        result = binary_operation(machine, op, left, right)
        if isinstance(result, Container):
            machine.paths.write(left, "content", result.content)
        else:
            escape(machine, left)
    return left


def item(machine: Machine, value: Any, index: Any) -> Any:
    """Return ``value[index]``."""
    match value:
        case Either(choices=choices):
            return machine.paths.either(partial(item, machine, one, index) for one in choices)
        case Container() if value.kind is dict:
            return containers.entry(machine, value, index)
        case ExternalName(dotted="sys.modules") if isinstance(index, str):
            return ExternalName(str(index))
        case ExternalName(dotted=name) if _is_generic_type(name):
            return _generic_type(value, index if isinstance(index, tuple) else (index,))
        case Container(content=Content(items=list(items), is_exact=True)) if is_index(index):
            found = _element(items, index)
            return containers.new_list(Content(found)) if isinstance(index, slice) else found
        case str() | tuple() if is_index(index):
            found = _element(value, index)
            return with_origin_of(found, [value]) if isinstance(value, str) else found
    escape(machine, value if isinstance(value, PythonObject) else tuple(parts_of(value)))
    return UNKNOWN


def is_index(index: Any) -> bool:
    """Whether *index* is a known number, or a slice of known numbers."""
    if isinstance(index, slice):
        parts = (index.start, index.stop, index.step)
        return index.step != 0 and all(part is None or isinstance(part, int) for part in parts)
    return isinstance(index, int)


def _element(sequence: Any, index: int | slice) -> Any:
    try:
        return sequence[index]
    except IndexError:
        raise raised("IndexError") from None


def _arithmetic(machine: Machine, op: ast.AST, left: Any, right: Any) -> Any:
    if isinstance(op, ast.BitOr) and _may_be_type(left) and _may_be_type(right):
        return _union(UNION_TYPE, (left, right))
    if isinstance(left, Container) and _joins(op, left):
        joined = Container.of(left.kind, left.content.items.copy(), is_exact=left.content.is_exact)
        containers.extend(machine, joined, right)
        return joined
    are_tuples = isinstance(left, tuple) and isinstance(right, tuple)
    if isinstance(op, ast.Add) and are_tuples and len(left) + len(right) <= containers.MAX_ITEMS:
        return left + right
    parts = [*parts_of(left), *parts_of(right)]
    if type(op) not in _OPERATORS or _would_be_huge(op, left, right):
        result = UNKNOWN
    else:
        result = _computed(machine, _OPERATORS[type(op)], left, right)
    # The result may share the items, and an object's own operator may do anything.
    escape(machine, *parts, *(one for one in (left, right) if isinstance(one, PythonObject)))
    return result


def _joins(op: ast.AST, container: Container) -> bool:
    return not container.is_lazy and isinstance(
        op, ast.Add if container.kind is list else ast.BitOr
    )


def _would_be_huge(op: ast.AST, left: Any, right: Any) -> bool:
    numbers = [abs(operand) for operand in (left, right) if isinstance(operand, int)]
    if any(number.bit_length() > _MAX_BITS for number in numbers):
        return True
    if isinstance(op, (ast.Pow, ast.LShift)):
        return isinstance(right, int) and right > _MAX_BITS
    if isinstance(op, ast.Mult) and len(numbers) == 1:
        sizes = (len(one) if isinstance(one, str) else len(parts_of(one)) for one in (left, right))
        return numbers[0] * max(sizes) > MAX_STRING_LENGTH
    return isinstance(op, ast.Mod) and has_huge_width(left)


def _may_be_type(value: Any) -> bool:
    kinds = (type(None), ExternalName, Subscripted, PythonObject)
    return all(isinstance(one, kinds) and one is not UNKNOWN for one in choices_of(value))


def _is_generic_type(name: str) -> bool:
    module, _, last = name.rpartition(".")
    if module in ("typing", "typing_extensions", "collections.abc"):
        return True
    return not module and last in (
        "list",
        "tuple",
        "List",
        "Tuple",
        "Optional",
        "Sequence",
        "Union",
    )


def _generic_type(origin: ExternalName, arguments: tuple[Any, ...]) -> Any:
    name = origin.dotted.rpartition(".")[2]
    if name in ("Optional", "Union"):
        return _union(UNION, (*arguments, None) if name == "Optional" else arguments)
    return Subscripted(origin, arguments)


def _union(origin: ExternalName, members: tuple[Any, ...]) -> Any:
    """Make a union as ``typing`` does: flat, without repeats, and with None as a type."""
    flat: list[Any] = []
    for member in members:
        if comparisons.is_union(member) and member.origin == UNION:
            origin = UNION
        for one in member.arguments if comparisons.is_union(member) else [member]:
            one = NONE_TYPE if one is None else one
            if not any(comparisons.equal(one, earlier) for earlier in flat):
                flat.append(one)
    return flat[0] if len(flat) == 1 else Subscripted(origin, tuple(flat))


def _real(machine: Machine, value: Any) -> Any:
    """Return the Python object that *value* stands for."""
    if is_plain(value):
        return value
    if not isinstance(value, (tuple, Container)):
        raise _NotKnown
    machine.spend()
    if isinstance(value, tuple):
        return tuple(_real(machine, part) for part in value)
    content = containers.contents_of(machine, value, needs_order=False)
    if not content.is_exact:
        raise _NotKnown
    items = [_real(machine, part) for part in content.items]
    if value.kind is dict:
        held = [_real(machine, part) for part in value.content.items.values()]
        return dict(zip(items, held, strict=True))
    return _Unordered(items) if value.kind is set else items


class _Unordered(frozenset[Any]):
    """A set that refuses to show its order, which differs from one run of Python to the next."""

    def __iter__(self) -> Iterator[Any]:
        if len(self) > 1:
            raise _NotKnown
        return super().__iter__()

    def __repr__(self) -> str:
        raise _NotKnown


def _modelled(result: Any, origins: list[str]) -> Any:
    """Return our value for a Python object that was computed from the strings *origins*."""
    if is_plain(result):
        return with_origin_of(result, origins)
    if isinstance(result, frozenset):
        return Container.of(set, dict.fromkeys(sorted(frozenset.__iter__(result), key=repr)))
    if isinstance(result, (list, tuple, range)) and not result[containers.MAX_ITEMS :]:
        items = [_modelled(part, origins) for part in result]
        return containers.new_list(Content(items)) if isinstance(result, list) else tuple(items)
    return UNKNOWN


def _strings_in(operands: tuple[Any, ...]) -> Iterator[str]:
    """Yield the longest string of each operand, which is the operand itself or one of its items."""
    for operand in operands:
        strings = [part for part in (operand, *parts_of(operand)) if isinstance(part, str)]
        if strings:
            yield max(strings, key=len)
