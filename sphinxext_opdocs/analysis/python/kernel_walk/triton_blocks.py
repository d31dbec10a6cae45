"""The values inside a Triton kernel, and the functions of ``triton.language``.

Triton compiles a kernel anew for each dtype of its tensors, and that can fail: ``tl.exp`` refuses
float16, and a loop refuses a sum that grows from float32 to float64. So each value's dtype is
followed, and whatever the table does not vouch for is a doubt.
"""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.torch_table import COMMON
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    Choice,
    Dtype,
    DtypeOf,
    Items,
    Unknown,
    Value,
    alternatives_of,
    is_dtype,
)
from sphinxext_opdocs.analysis.python.kernel_walk import triton_table as table
from sphinxext_opdocs.analysis.python.kernel_walk.comparisons import plain
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import Block, Call, Method, Pointer
from sphinxext_opdocs.analysis.python.kernel_walk.triton_table import (
    INDEX,
    NARROW,
    Narrow,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

_BOOL, _FLOAT32 = Dtype("bool"), Dtype("float32")
_BIT_OPERATORS = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.LShift, ast.RShift, ast.FloorDiv)


def is_on_device(value: Value) -> bool:
    return any(isinstance(one, (Block, Pointer)) for one in alternatives_of(value))


def as_block(value: Value) -> Value:
    """A number as it is in a variable or a parameter that is not a ``constexpr``."""
    if isinstance(value, bool):
        return Block(_BOOL)
    if isinstance(value, (int, float)):
        return Block(INDEX if isinstance(value, int) else _FLOAT32)
    if isinstance(value, Unknown) and not value.subjects:
        return Block(INDEX if value.is_integer else NARROW)
    return value


def _dtype_of(walk: Walk, value: Value) -> Value:
    """The dtype of an operand, which may differ between runs."""

    def of_one(one: Value) -> Value:
        if isinstance(one, Unknown) and (one.doubt is None or one.doubt is RUN_TIME):
            one = replace(one, subjects=frozenset())
        block = as_block(one)
        if isinstance(block, Block):
            return block.dtype
        return block if isinstance(block, Unknown) else walk.doubtful("unknown-value", "", block)

    return walk.paths.each(plain(walk, value), of_one)


def _vouched(walk: Walk, dtype: Value, names: frozenset[str]) -> Runs:
    paths = walk.paths
    return paths.select(dtype, lambda one: paths.where(one, names) if is_dtype(one) else NO_RUNS)


def _require(walk: Walk, name: str, dtype: Value, takes: frozenset[str]) -> None:
    _doubt_unless(walk, name, _vouched(walk, dtype, takes), dtype)


def _doubt_unless(walk: Walk, name: str, is_safe: Runs, *dtypes: Value) -> None:
    paths = walk.paths
    if paths.reaches(walk.sets.complement(is_safe)):
        # A doubt that no argument has a part in is taken to turn out well, as for float8 results.
        # With the usual dtypes it is more likely a branch that never compiles.
        are_usual = all(
            isinstance(one, Dtype) and one.name in COMMON
            for dtype in dtypes
            for one in alternatives_of(dtype)
        )
        subjects = frozenset(paths.dtype_variables) if are_usual else paths.subjects(*dtypes)
        paths.may_fail(paths.doubt("triton-call", name), subjects, unless=is_safe)


def require_same(walk: Walk, name: str, one: Value, other: Value) -> None:
    """Triton insists on equal dtypes here. Those of two indices do not depend on the data."""
    paths = walk.paths

    def is_same(first: Value, second: Value) -> Runs:
        if not is_dtype(first) or not is_dtype(second) or Narrow in map(type, (first, second)):
            return NO_RUNS
        return walk.operations.same_dtype(first, second)

    are_indices = all(
        side == NARROW or (isinstance(side, Dtype) and side.name in table.INTEGERS)
        for side in (one, other)
    )
    if not are_indices:
        same = paths.select(one, lambda first: paths.select(other, partial(is_same, first)))
        _doubt_unless(walk, name, same, one, other)


# Operators


def binary(walk: Walk, operator: ast.operator, left: Value, right: Value) -> Value:
    """An operator on two values that are no choices. At least one is a block or a pointer."""
    if isinstance(left, Pointer) or isinstance(right, Pointer):
        pointer, offset = (left, right) if isinstance(left, Pointer) else (right, left)
        dtype = _dtype_of(walk, offset)
        _require(walk, "+", dtype, table.INTEGERS | _narrow_if_constant(dtype))
        return pointer
    if isinstance(operator, (ast.Pow, ast.MatMult)):
        return _unknown_operation(walk, "**", [left, right])
    if isinstance(operator, _BIT_OPERATORS):
        for dtype in (_dtype_of(walk, left), _dtype_of(walk, right)):
            _require(walk, "&", dtype, table.INTEGERS | _narrow_if_constant(dtype))
    dtype = _promoted(walk, "arithmetic", left, right)
    return Block(_widened(walk, dtype) if isinstance(operator, (ast.Div, ast.Mod)) else dtype)


def _narrow_if_constant(dtype: Value) -> frozenset[str]:
    """A narrow value that no tensor's dtype has a say in is what the author meant it to be."""
    return frozenset([NARROW.name] if dtype == NARROW else [])


def compared(walk: Walk, left: Value, right: Value) -> Block:
    for side in (left, right):
        _require(walk, "comparison", _dtype_of(walk, side), table.STORABLE)
    return Block(_BOOL)


def unary(walk: Walk, operator: ast.unaryop, block: Value) -> Block:
    dtype = _dtype_of(walk, block)
    takes = table.NUMBERS if isinstance(operator, (ast.USub, ast.UAdd)) else table.INTEGERS
    _require(walk, "arithmetic", dtype, takes)
    return Block(_BOOL if isinstance(operator, ast.Not) else dtype)


def _promoted(walk: Walk, name: str, left: Value, right: Value) -> Value:
    """The dtype that Triton computes in. A literal takes the dtype of a float beside it."""
    paths, sets = walk.paths, walk.sets
    one, other = _dtype_of(walk, left), _dtype_of(walk, right)
    for dtype in (one, other):
        _require(walk, name, dtype, table.STORABLE if dtype == _BOOL else table.NUMBERS)
    if one == other:
        return one
    if isinstance(left, (int, float)):
        return _with_literal(walk, other, left)
    if isinstance(right, (int, float)):
        return _with_literal(walk, one, right)
    if unknowns := [x for side in (one, other) for x in alternatives_of(side) if not is_dtype(x)]:
        doubt = getattr(unknowns[0], "doubt", None) or paths.doubt("triton-call", name)
        return Unknown(doubt, paths.subjects(one, other))
    remaining, pairs = ALL_RUNS, []
    for wide in ("float64", "float32"):
        names = frozenset([wide])
        is_wide = sets.either(paths.where(one, names), paths.where(other, names))
        pairs.append((sets.both(remaining, is_wide), Dtype(wide)))
        remaining = sets.without(remaining, is_wide)
    for half in ("float16", "bfloat16"):
        names = frozenset([half])
        are_half = sets.both(paths.where(one, names), paths.where(other, names))
        pairs.append((are_half, Dtype(half)))
        remaining = sets.without(remaining, are_half)
    narrow = Narrow(subjects=paths.subjects(one, other))
    are_integers = _is_integer(one) and _is_integer(other)
    return paths.simplified(paths.merged([*pairs, (remaining, INDEX if are_integers else narrow)]))


def _with_literal(walk: Walk, dtype: Value, literal: float) -> Value:
    is_kept = _vouched(walk, dtype, properties.FLOATING | {NARROW.name})
    if isinstance(dtype, Unknown):
        return dtype
    of_integers: Dtype = (
        INDEX if _is_integer(dtype) else Narrow(subjects=walk.paths.subjects(dtype))
    )
    if isinstance(literal, float):
        of_integers = _FLOAT32
    return walk.paths.either_way(is_kept, lambda: walk.paths.simplified(dtype), lambda: of_integers)


def _is_integer(dtype: Value) -> bool:
    return isinstance(dtype, Dtype) and dtype.name in table.INTEGERS


def _widened(walk: Walk, dtype: Value) -> Value:
    """Some operations compute in float32 or int32 if they are given less."""
    if isinstance(dtype, Unknown) or dtype == INDEX:
        return NARROW if dtype == INDEX else dtype
    is_wide = _vouched(walk, dtype, table.WIDE_FLOATS)
    narrow = Narrow(subjects=walk.paths.subjects(dtype))
    return walk.paths.either_way(is_wide, partial(walk.paths.simplified, dtype), lambda: narrow)


# Attributes and functions


def attribute(walk: Walk, value: Block | Pointer, name: str) -> Value:
    paths = walk.paths
    if name == "shape":
        return Items((Unknown(RUN_TIME, is_integer=True),), is_exact=False)
    if name in ("T", "type") or (name == "dtype" and isinstance(value, Pointer)):
        return value
    if name in ("dtype", "element_ty", "scalar"):
        unknown = paths.unknown("triton-call", name, value)
        return paths.each(value.dtype, lambda one: unknown if isinstance(one, Narrow) else one)
    return Method(value, name)


def call_function(walk: Walk, name: str, call: Call) -> Value:
    """A function of ``triton.language``, or the method of that name."""
    first = plain(walk, call.get(0, next(iter(call.keywords), "")))
    if isinstance(first, Choice):
        rest = call._replace(arguments=call.arguments[1:])
        return walk.paths.each(first, lambda one: call_function(walk, name, rest.with_first(one)))
    if name in table.INDICES:
        return Block(INDEX)
    if name in table.REARRANGING or name in table.WITHOUT_EFFECT:
        return first if name in table.REARRANGING else NOTHING
    if name in ("load", "store", "atomic_add", "make_block_ptr"):
        return _access(walk, name, first, call)
    if name in ("to", "cast") and call.keywords.keys() <= {"dtype"} and len(call.values) == 2:
        return _converted(walk, first, call.values[1])
    if name in ("zeros", "full"):
        dtype = call.get(1 if name == "zeros" else 2, "dtype")
        _require(walk, name, dtype, table.STORABLE)
        return Block(dtype)
    if name == "where" and len(call.values) == 3:
        _require(walk, name, _dtype_of(walk, first), table.STORABLE)
        return Block(_promoted(walk, name, *call.values[1:]))
    if name in table.PROMOTING and len(call.arguments) == 2:
        dtype = _promoted(walk, name, *call.arguments)
        return Block(dtype if dtype == INDEX else _widened(walk, dtype))
    if name in table.ON_FLOATS and len(call.values) == 3:
        _require(walk, name, _dtype_of(walk, first), table.WIDE_FLOATS)
        total = Block(_promoted(walk, name, *call.values[:2]))
        return Block(_promoted(walk, name, total, call.values[2]))
    if name == "dot" and len(call.arguments) > 1 and "out_dtype" not in call.keywords:
        return _dot(walk, call)
    return _of_one_block(walk, name, first, call)


def _of_one_block(walk: Walk, name: str, block: Value, call: Call) -> Value:
    is_reduction = name in table.REDUCTIONS and call.keywords.keys() <= {"axis", "keep_dims"}
    is_plain = len(call.values) == 1 and (name in table.MATH or name in ("abs", "zeros_like"))
    if not is_plain and not (is_reduction and len(call.arguments) < 3) and name != "argmax":
        return _unknown_operation(walk, name, call.values)
    dtype = _dtype_of(walk, block)
    if dtype == _BOOL and is_reduction:
        return Block(INDEX)
    _require(walk, name, dtype, table.WIDE_FLOATS if name in table.MATH else table.NUMBERS)
    if name == "argmax":
        return Block(INDEX)
    return Block(_widened(walk, dtype) if is_reduction and dtype != INDEX else dtype)


def _unknown_operation(walk: Walk, name: str, values: list[Value]) -> Block:
    return Block(walk.doubtful("triton-call", name, *values))


def _access(walk: Walk, name: str, pointer: Value, call: Call) -> Value:
    if not isinstance(pointer, Pointer):
        return _unknown_operation(walk, name, call.values)
    if name == "make_block_ptr":
        return replace(pointer, is_block=True)
    takes = table.FOR_ATOMIC_ADD if name == "atomic_add" else table.STORABLE
    _require(walk, name, pointer.dtype, takes)
    mask = call.get(1 if name == "load" else 2, "mask")
    if isinstance(mask, Block) and not isinstance(mask.dtype, Dtype):
        _require(walk, name, mask.dtype, properties.BOOL)
    if name != "load":
        stored = _dtype_of(walk, call.get(1, "value" if name == "store" else "val"))
        _require(walk, name, stored, table.STORABLE)
        if pointer.is_block:
            require_same(walk, name, stored, pointer.dtype)
    return Block(pointer.dtype, pointer.sources)


def _converted(walk: Walk, value: Value, target: Value) -> Value:
    """A conversion to a dtype that the kernel spells out shows what the kernel was written for.

    That is the dtypes of the same kind. Integers would run too, but be cut off when stored.
    """
    paths = walk.paths
    target = plain(walk, target)
    if isinstance(value, Pointer) or not all(
        is_dtype(one) or isinstance(one, Unknown) for one in alternatives_of(target)
    ):
        return _unknown_operation(walk, "to", [value, target])
    source = _dtype_of(walk, value)
    _require(walk, "to", source, table.STORABLE)
    _require(walk, "to", target, table.STORABLE)
    sources = value.sources if isinstance(value, Block) else frozenset()
    for kind in (properties.FLOATING, properties.INTEGRAL):
        is_spelled = paths.select(target, partial(_is_constant_among, kind))
        for argument in sorted(sources):
            is_of_kind = paths.where(DtypeOf(argument), kind)
            paths.mark("converted", argument, walk.sets.both(is_spelled, is_of_kind))
    return Block(target, sources)


def _is_constant_among(names: frozenset[str], dtype: Value) -> Runs:
    return ALL_RUNS if isinstance(dtype, Dtype) and dtype.name in names else NO_RUNS


def _dot(walk: Walk, call: Call) -> Block:
    one, other = (_dtype_of(walk, side) for side in call.arguments[:2])
    _require(walk, "dot", one, table.FOR_DOT)
    require_same(walk, "dot", one, other)
    if (total := call.get(2, "acc", NOTHING)) != NOTHING:
        _require(walk, "dot", _dtype_of(walk, total), frozenset([_FLOAT32.name]))
    return Block(_FLOAT32)
