"""Python's arithmetic, logical and comparing operators."""

from __future__ import annotations

import ast
import operator as python
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    Choice,
    Dtype,
    Items,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
    is_integer,
)
from sphinxext_opdocs.analysis.python.kernel_walk import (
    builtin_functions,
    comparisons,
    containers,
    tensors,
    torch_operators,
    triton_blocks,
)
from sphinxext_opdocs.analysis.python.kernel_walk.comparisons import plain
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Block,
    Call,
    Class,
    Imported,
    Instance,
    Mutable,
    Pointer,
    Table,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk


class _Operator(NamedTuple):
    #: As ``Operations`` knows it, where ``/`` is the division of integers.
    symbol: str
    torch_name: str
    function: Callable[[Any, Any], Any]


_ARITHMETIC = {
    ast.Add: _Operator("+", "add", python.add),
    ast.Sub: _Operator("-", "sub", python.sub),
    ast.Mult: _Operator("*", "mul", python.mul),
    ast.Div: _Operator("/", "div", python.truediv),
    ast.FloorDiv: _Operator("/", "floor_divide", python.floordiv),
    ast.Mod: _Operator("%", "remainder", python.mod),
    ast.Pow: _Operator("*", "pow", python.pow),
    ast.MatMult: _Operator("*", "matmul", python.matmul),
    ast.BitAnd: _Operator("&", "bitwise_and", python.and_),
    ast.BitOr: _Operator("|", "bitwise_or", python.or_),
    ast.BitXor: _Operator("^", "bitwise_xor", python.xor),
    ast.LShift: _Operator("<<", "bitwise_left_shift", python.lshift),
    ast.RShift: _Operator(">>", "bitwise_right_shift", python.rshift),
}
_COMPARISONS = {
    ast.Eq: ("==", "eq"),
    ast.NotEq: ("!=", "ne"),
    ast.Lt: ("<", "lt"),
    ast.LtE: ("<=", "le"),
    ast.Gt: (">", "gt"),
    ast.GtE: (">=", "ge"),
}
#: A larger power, shift or repetition is not worked out.
_LARGEST_COUNT = 128


def _may_be(value: Value, *kinds: type) -> bool:
    return any(isinstance(one, kinds) for one in alternatives_of(value))


def binary(walk: Walk, operator: ast.operator, left: Value, right: Value) -> Value:
    paths = walk.paths
    kinds = (Tensor, Block, Pointer, Items, Mutable, Instance, Imported, Class, str)
    are_known = not _may_be(left, Unknown) and not _may_be(right, Unknown)
    if are_known or _may_be(left, *kinds) or _may_be(right, *kinds):
        if triton_blocks.is_on_device(left) != triton_blocks.is_on_device(right) or _may_be(
            left, Tensor
        ) != _may_be(right, Tensor):
            left, right = (_as_operand(walk, side) for side in (left, right))
        return paths.each_of([left, right], lambda two: _binary(walk, operator, *two))
    return _of_numbers(walk, operator, plain(walk, left), plain(walk, right))


def _as_operand(walk: Walk, value: Value) -> Value:
    """Beside a tensor, only the type of a number matters, so a choice of numbers need not fork."""
    numbers = alternatives_of(value)
    if isinstance(value, Choice) and all(map(is_integer, numbers)):
        return Unknown(is_integer=True)
    return value


def _binary(walk: Walk, operator: ast.operator, left: Value, right: Value) -> Value:
    name = _ARITHMETIC[type(operator)].torch_name
    if isinstance(left, (Block, Pointer)) or isinstance(right, (Block, Pointer)):
        return triton_blocks.binary(walk, operator, plain(walk, left), plain(walk, right))
    if isinstance(left, Tensor) or isinstance(right, Tensor):
        return _on_tensors(walk, name, left, right)
    if isinstance(operator, ast.BitOr) and isinstance(right, (Imported, Class)):
        return Items((left, right))  # a union of types
    if isinstance(left, Instance) or isinstance(right, Instance):
        return walk.doubtful("unknown-value", name, left, right)
    kind = next((side.kind for side in (left, right) if isinstance(side, Mutable)), None)
    contents = [plain(walk, left), plain(walk, right)]
    result = walk.paths.each_of(contents, lambda two: _of_contents(walk, operator, kind, *two))
    return walk.new_mutable(kind, result) if kind else result


def _on_tensors(walk: Walk, name: str, left: Value, right: Value) -> Value:
    # As far as dtypes go, `2 - x` is like `x - 2`.
    operands = (left, right) if isinstance(left, Tensor) else (right, left)
    is_odd = not isinstance(plain(walk, operands[1]), (Tensor, Unknown, int, float))
    if is_odd or (name == "sub" and isinstance(operands[1], bool)):
        return walk.doubtful("torch-call", name, left, right)
    return torch_operators.call_torch(walk, name, Call(name, operands, {}))


def _of_contents(
    walk: Walk, operator: ast.operator, kind: str | None, left: Value, right: Value
) -> Value:
    if isinstance(left, Items) and isinstance(right, Items):
        if isinstance(operator, ast.Add):
            return containers.joined([left, right])
        if isinstance(operator, ast.BitOr) and kind == "set":
            return containers.as_set(containers.joined([left, right]))
    elif isinstance(left, Table) and isinstance(operator, ast.BitOr):
        return containers.updated(walk, left, right)
    elif isinstance(left, Items) or isinstance(right, Items):
        items, other = (left, right) if isinstance(left, Items) else (right, left)
        assert isinstance(items, Items)
        if isinstance(operator, ast.Mult) and isinstance(other, int) and other <= _LARGEST_COUNT:
            return containers.joined([items] * other)
        if isinstance(operator, ast.Mult) and not walk.paths.subjects(other):
            return containers.any_number_of(items.values)
        if isinstance(operator, ast.Add) and isinstance(other, Unknown):
            return containers.any_number_of([*items.values, containers.part_of(walk, other)])
    if any(isinstance(side, (Items, Table)) for side in (left, right)):
        return walk.paths.unknown("unknown-value", "", left, right)
    return _of_numbers(walk, operator, left, right)


def _of_numbers(walk: Walk, operator: ast.operator, left: Value, right: Value) -> Value:
    symbol, name, function = _ARITHMETIC[type(operator)]
    if is_constant(left) and is_constant(right):
        can_grow = (
            isinstance(operator, (ast.Pow, ast.LShift))
            or isinstance(left, str)
            or isinstance(right, str)
        )
        counts = [
            side for side in (right, left if isinstance(right, str) else 0) if isinstance(side, int)
        ]
        is_formatting = isinstance(left, str) and isinstance(operator, ast.Mod)
        if not is_formatting and (not can_grow or all(abs(n) <= _LARGEST_COUNT for n in counts)):
            return builtin_functions.computed(walk, function, [left, right])
        return builtin_functions.derived(walk, [left, right])
    for side in (left, right):
        # What is not understood may be a tensor, on which the operator can fail.
        doubt = side.doubt if isinstance(side, Unknown) and side.subjects else None
        if doubt and doubt.cause not in ("computed-from-dtype", "run-time"):
            walk.paths.may_fail(doubt, walk.paths.subjects(left, right))
    if isinstance(operator, (ast.Div, ast.Pow, ast.MatMult)):
        # `Operations` would work out the alternatives that are known as those of integers.
        result = builtin_functions.derived(walk, [left, right])
        are_sizes = all(getattr(side, "is_positive", is_constant(side)) for side in (left, right))
        return replace(result, is_positive=are_sizes and result.doubt is None and name == "div")
    return walk.operations.calculate(symbol, left, right)


def in_place(walk: Walk, operator: ast.operator, target: Value, value: Value) -> Value:
    """The new value of the target of ``+=`` or the like."""
    if not _may_be(target, Tensor, Mutable):
        return binary(walk, operator, target, value)

    def changed(one: Value) -> Value:
        if isinstance(one, Tensor):
            name = f"{_ARITHMETIC[type(operator)].torch_name}_"
            return tensors.call_on_tensor(walk, one, name, Call(name, (value,), {}))
        if not isinstance(one, Mutable):
            return binary(walk, operator, one, value)
        walk.write(one.cell, plain(walk, binary(walk, operator, one, value)))
        return one

    return walk.paths.each(target, changed)


def unary(walk: Walk, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not) and not walk.frame.is_triton:
        return walk.paths.boolean(condition(walk, node))
    operand = plain(walk, walk.value(node.operand))
    return walk.paths.each(operand, partial(_unary, walk, node.op))


def _unary(walk: Walk, operator: ast.unaryop, operand: Value) -> Value:
    if isinstance(operand, Block):
        return triton_blocks.unary(walk, operator, operand)
    if isinstance(operator, ast.Not):
        return walk.paths.boolean(walk.sets.complement(comparisons.truth(walk, operand)))
    name = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}[type(operator)]
    if isinstance(operand, Tensor):
        name = "bitwise_not" if name == "invert" else name
        return torch_operators.call_torch(walk, name, Call(name, (operand,), {}))
    result = builtin_functions.computed(walk, getattr(python, name), [operand])
    return (
        replace(result, is_integer=is_integer(operand)) if isinstance(result, Unknown) else result
    )


# Logic


def condition(walk: Walk, node: ast.expr) -> Runs:
    """The runs in which *node* is true. This spares the values of ``and``, ``or`` and ``not``."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return walk.sets.complement(condition(walk, node.operand))
    if not isinstance(node, ast.BoolOp):
        return comparisons.truth(walk, walk.value(node))
    tests = [partial(condition, walk, operand) for operand in node.values]
    return _until_decided(walk, tests, deciding=isinstance(node.op, ast.Or))


def _until_decided(walk: Walk, tests: Sequence[Callable[[], Runs]], *, deciding: bool) -> Runs:
    """Each run makes the tests until one gives *deciding*. Return those whose last gave True."""
    paths, sets = walk.paths, walk.sets
    depth, undecided, waiting = paths.depth, ALL_RUNS, NO_RUNS
    for test in tests:
        if not paths.alive:
            break
        holds = test()
        goes_on = sets.complement(holds) if deciding else holds
        waiting = sets.either(waiting, sets.without(paths.alive, goes_on))
        undecided = sets.both(undecided, goes_on)
        paths.keep(goes_on)
        paths.depth = depth + 1 if waiting else depth
    paths.alive, paths.depth = sets.either(paths.alive, waiting), depth
    return sets.complement(undecided) if deciding else undecided


def boolean_operation(walk: Walk, node: ast.BoolOp, start: int = 0) -> Value:
    """``a and b`` or ``a or b``, whose value is one of its operands."""
    value = walk.value(node.values[start])
    if start == len(node.values) - 1 or not walk.paths.alive:
        return value
    rest = partial(boolean_operation, walk, node, start + 1)
    if triton_blocks.is_on_device(value):
        rest()
        return Block(Dtype("bool"))
    holds = comparisons.truth(walk, value)
    is_or = isinstance(node.op, ast.Or)
    decided = partial(walk.paths.each, value, partial(_decided, is_or))
    return walk.paths.either_way(holds, *((decided, rest) if is_or else (rest, decided)))


def _decided(is_true: bool, value: Value) -> Value:
    """*value* in a form whose next test agrees with the one that has just been made."""
    is_mask = isinstance(value, Tensor) and value.dtype == Dtype("bool")
    if is_mask or not isinstance(value, Unknown):
        return is_true if is_mask else value
    if isinstance(value.identity, str) or value.doubt:
        return value
    return replace(value, is_positive=True) if is_true else False


def comparison(walk: Walk, node: ast.Compare) -> Value:
    left = walk.value(node.left)
    if len(node.ops) == 1:
        return _compared(walk, node.ops[0], left, walk.value(node.comparators[0]))
    operands = [left]

    def test(operator: ast.cmpop, comparator: ast.expr) -> Runs:
        operands.append(walk.value(comparator))
        return comparisons.truth(walk, _compared(walk, operator, *operands[-2:]))

    tests = [partial(test, *pair) for pair in zip(node.ops, node.comparators, strict=True)]
    return walk.paths.boolean(_until_decided(walk, tests, deciding=False))


def _compared(walk: Walk, operator: ast.cmpop, left: Value, right: Value) -> Value:
    paths = walk.paths
    if not paths.alive:
        return None
    if type(operator) in _COMPARISONS and (
        _may_be(left, Tensor, Block) or _may_be(right, Tensor, Block)
    ):
        return paths.each_of([left, right], lambda two: _compared_elements(walk, operator, *two))
    if isinstance(operator, (ast.In, ast.NotIn)):
        holds = comparisons.contains(walk, right, left)
    elif isinstance(operator, (ast.Is, ast.IsNot)):
        holds = comparisons.identical(walk, left, right)
    elif isinstance(operator, (ast.Eq, ast.NotEq)):
        holds = comparisons.equal(walk, left, right)
    else:
        holds = comparisons.ordered(walk, _COMPARISONS[type(operator)][0], left, right)
    is_negated = isinstance(operator, (ast.NotIn, ast.IsNot, ast.NotEq))
    return paths.boolean(walk.sets.complement(holds) if is_negated else holds)


def _compared_elements(walk: Walk, operator: ast.cmpop, left: Value, right: Value) -> Value:
    symbol, name = _COMPARISONS[type(operator)]
    if NOTHING in (left, right) and symbol in ("==", "!="):
        return _compared(walk, ast.Is() if symbol == "==" else ast.IsNot(), left, right)
    if isinstance(left, Block) or isinstance(right, Block):
        return triton_blocks.compared(walk, left, right)
    if isinstance(left, Tensor) or isinstance(right, Tensor):
        return _on_tensors(walk, name, left, right)
    return _compared(walk, operator, left, right)
