"""Applying C++'s operators to numbers, tensors, pointers and objects."""

from __future__ import annotations

from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    calls,
    library_types,
    names,
    standard_library,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Argument,
    Closure,
    FunctionName,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels.operations import COMPARISONS
from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    NOTHING,
    Symbol,
    Tensor,
    Value,
    alternatives_of,
)

#: What an operator does if an operand is a tensor, by its name in the table of torch's calls.
TENSOR_OPERATORS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "div",
    "%": "remainder",
    "&": "bitwise_and",
    "|": "bitwise_or",
    "^": "bitwise_xor",
    "==": "eq",
    "!=": "ne",
    "<": "lt",
    "<=": "le",
    ">": "gt",
    ">=": "ge",
}

_NEEDS_CARE = (Tensor, Pointer, Address, Record, Closure, FunctionName)


def binary(walk: Walk, node: tree.Binary) -> Value:
    if node.operator in ("&&", "||"):
        return _logical(walk, node.operator, walk.value(node.left), partial(walk.value, node.right))
    left = walk.value(node.left)
    right = walk.value(node.right)
    return right if node.operator == "," else calculated(walk, node.operator, left, right)


def _logical(walk: Walk, operator: str, left: Value, evaluate_right: partial[Value]) -> Value:
    """The right side is only evaluated in the runs that the left has not decided."""
    paths, sets = walk.paths, walk.sets
    holds = walk.truth(left)
    goes_on = holds if operator == "&&" else sets.complement(holds)
    right_holds = NO_RUNS

    def right_side() -> None:
        nonlocal right_holds
        right_holds = walk.truth(evaluate_right())

    paths.either_way(goes_on, right_side, lambda: None)
    combine = sets.both if operator == "&&" else sets.either
    return paths.boolean(combine(holds, right_holds))


def calculated(walk: Walk, operator: str, left: Value, right: Value) -> Value:
    """``left operator right``, for any operator but the logical ones."""
    operands = (*alternatives_of(left), *alternatives_of(right))
    if any(isinstance(operand, _NEEDS_CARE) for operand in operands):
        return walk.paths.each_of([left, right], lambda two: _with_care(walk, operator, *two))
    if operator in COMPARISONS:
        return walk.paths.boolean(walk.operations.compare(operator, left, right))
    return walk.operations.calculate(operator, left, right)


def _with_care(walk: Walk, operator: str, left: Value, right: Value) -> Value:
    """An operator with an operand that is no plain number."""
    if NOTHING in (left, right) and operator in ("==", "!="):
        return walk.paths.boolean(walk.operations.compare(operator, left, right))
    if isinstance(left, Record):
        constant = library_types.member_of(left.type, "value")
        if constant is None:
            return calls.call_operator_of(walk, left, operator, [Argument(right)])
        return calculated(walk, operator, constant, right)
    if isinstance(left, Tensor) or isinstance(right, Tensor):
        if operator == "<<":  # it is printed
            return walk.paths.unknown("run-time")
        return walk.torch.call(TENSOR_OPERATORS.get(operator, operator), [left, right])
    if operator in ("==", "!=") and _is_iterator(left) and _is_iterator(right):
        if isinstance(left, Address) and isinstance(right, Address) and walk.changes is not None:
            return walk.paths.unknown("run-time")  # a loop compares its iterator with the end
        return (standard_library.NOT_FOUND in (left, right)) == (operator == "==")
    if operator in ("+", "-") and isinstance(left, (Pointer, Address)):
        return CHOSEN_BY_CALLER if isinstance(right, (Pointer, Address)) else left
    if isinstance(right, Record) and (constant := library_types.member_of(right.type, "value")):
        return calculated(walk, operator, left, constant)
    plain = [_as_plain_number(walk, operand) for operand in (left, right)]
    return calculated(walk, operator, *plain)


def _is_iterator(value: Value) -> bool:
    return isinstance(value, Address) or (isinstance(value, Symbol) and value.family == "iterator")


def _as_plain_number(walk: Walk, value: Value) -> Value:
    if isinstance(value, Pointer):
        return CHOSEN_BY_CALLER
    is_object = isinstance(value, _NEEDS_CARE)
    return walk.paths.unknown("unknown-value", "", value) if is_object else value


def has_tensor(value: Value) -> bool:
    return any(isinstance(alternative, Tensor) for alternative in alternatives_of(value))


def fold(walk: Walk, node: tree.Fold) -> Value:
    positions = names.pack_bindings(walk, node.words)
    if positions is None:
        return unknown_code.unreadable(
            walk, tree.Unreadable([*sorted(node.words)], walk.paths.place)
        )
    result: Value = node.operator == "&&"
    for index, items in enumerate(positions):
        evaluate = partial(names.with_items, walk, items, node.pattern)
        if node.operator in ("&&", "||"):
            result = _logical(walk, node.operator, result, evaluate)
        elif node.operator == "," or index == 0:
            result = evaluate()
        else:
            result = calculated(walk, node.operator, result, evaluate())
    return result
