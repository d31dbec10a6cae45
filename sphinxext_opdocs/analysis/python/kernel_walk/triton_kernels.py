"""Launching a Triton kernel, and the control flow inside one.

Triton decides a branch on a ``constexpr`` while it compiles, as Python would. It compiles both
sides of any other branch, and the body of a loop even if that never runs.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    Dtype,
    DtypeOf,
    Items,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
)
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.kernel_walk import (
    checks,
    comparisons,
    invocation,
    triton_blocks,
    triton_table,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    UNBOUND,
    Block,
    Call,
    Function,
    Imported,
    Pointer,
    Table,
    TritonKernel,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk, quoted


def decorated(walk: Walk, decorator: str, function: Value, options: Call) -> Value:
    """*function* under ``triton.jit``, ``triton.autotune`` or ``triton.heuristics``."""
    if isinstance(function, Function) and decorator == "jit":
        return TritonKernel(function)
    if not isinstance(function, TritonKernel):
        return walk.paths.unknown("unknown-call", f"triton.{decorator}")
    computed = comparisons.plain(walk, options.get(0, "values"))
    if decorator == "heuristics" and isinstance(computed, Table):
        pairs = zip(computed.keys, computed.values, strict=True)
        return replace(function, heuristics=(*pairs, *function.heuristics))
    return function


def launch(walk: Walk, kernel: TritonKernel, call: Call) -> Value:
    paths = walk.paths
    if walk.device.name == "cpu":
        walk.has_failed_launch = True
        walk.fail(Imported("builtins.ValueError"))
        return None
    walk.dispatcher.has_reached_device_kernel = True
    if kernel.doubt:
        return unknown_code.call_unknown(walk, kernel, call, kernel.doubt)
    # Behind `*x.stride()`, it is not known which parameter an argument is for.
    placed = list(takewhile(lambda one: getattr(one, "is_exact", True), call.arguments))
    unplaced = [*call.arguments[len(placed) :], call.keywords.get("**")]
    if unknown_code.concerns_dtypes(walk, *unplaced):
        doubt = paths.doubt("unknown-value", call.name)
        return unknown_code.call_unknown(walk, kernel, call, doubt)

    # Other keywords are options such as `num_warps`, and autotuning fills in missing parameters.
    parameters = syntax.parameters_of(kernel.function.node)
    names = [parameter.arg for parameter in parameters]
    given = {} if call.is_incomplete else dict(kernel.function.defaults)
    given.update(zip(names, placed, strict=False))
    given.update({name: value for name, value in call.keywords.items() if name in names})
    for name, heuristic in kernel.heuristics:
        known = walk.new_mutable("dict", Table(tuple(given), tuple(given.values())))
        is_enough = all(one in given for one in _keys_read_by(heuristic) if one in names)
        given[str(name)] = walk.apply(heuristic, known) if is_enough else _not_known()
    variables = {}
    for parameter in parameters:
        is_constexpr = bool(parameter.annotation and "constexpr" in quoted(parameter.annotation))
        value = comparisons.plain(walk, given.get(parameter.arg, _not_known()))
        variables[parameter.arg] = paths.each(value, partial(_passed, walk, is_constexpr))
    invocation.invoke(walk, kernel.function, variables, is_triton=True)
    return Unknown(RUN_TIME)


def _not_known() -> Unknown:
    return Unknown(RUN_TIME, identity=(object(),))


def _keys_read_by(heuristic: Value) -> list[Value]:
    nodes = ast.walk(heuristic.node) if isinstance(heuristic, Function) else ()
    return [node.value for node in nodes if isinstance(node, ast.Constant)]


def _passed(walk: Walk, is_constexpr: bool, value: Value) -> Value:
    """What an argument of the launch is inside the kernel."""
    paths = walk.paths
    if isinstance(value, Tensor):
        if not isinstance(value.dtype, Unknown):
            walk.fail(None, paths.where(value.dtype, triton_table.REFUSED))
        return Pointer(_settled(walk, value.dtype), value.sources)
    if isinstance(value, Items):
        each = partial(_passed, walk, is_constexpr)
        return replace(value, values=tuple(paths.each(one, each) for one in value.values))
    if unknown_code.is_doubtful(value):
        if paths.subjects(value):
            walk.doubtful("triton-call", "launch", value)
        return value  # it may be a tensor or a number
    if is_constexpr:
        return value
    is_none = comparisons.is_none(walk, value) if getattr(value, "doubt", None) is None else 0
    return paths.either_way(is_none, lambda: NOTHING, lambda: triton_blocks.as_block(value))


def _settled(walk: Walk, dtype: Value) -> Value:
    """If the checks have left only one dtype, that is what the kernel was written for.

    As a constant it is no longer the subject of a doubt, since the operator is taken to work.
    """
    if isinstance(dtype, DtypeOf):
        names = walk.paths.dtypes_of(dtype.argument, walk.paths.alive)
        if len(names) == 1 and names <= triton_table.STORABLE | properties.FLOAT8:
            return Dtype(min(names))
    return dtype


def static_assert(walk: Walk, node: ast.Call) -> Value:
    """Its failure is certain only where Triton is certain to compile it."""
    if not any(frame.dynamic_blocks for frame in walk.frames):
        message = node.args[1] if len(node.args) > 1 else None
        checks.require(walk, node.args[0], message, None)
    else:
        holds = walk.condition(node.args[0])
        doubt = walk.paths.doubt("triton-call", "static_assert")
        walk.paths.may_fail(doubt, frozenset(walk.paths.dtype_variables), unless=holds)
    return NOTHING


def run_dynamically(walk: Walk, blocks: Sequence[Callable[[], None]], *, is_loop: bool) -> None:
    """Compile a loop's body, or both sides of a branch. No variable may change its dtype."""
    cells = walk.frame.scope.cells
    place = walk.paths.place
    walk.frame.dynamic_blocks += 1
    for run_block in blocks:
        before = {name: cell.value for name, cell in cells.items()}
        run_block()
        walk.paths.place = place
        for name, cell in list(cells.items()):
            if name in before and cell.value != before[name]:
                keep_dtype(walk, name, before[name], cell.value)
            elif name not in before and is_loop:
                del cells[name]
    walk.frame.dynamic_blocks -= 1


def keep_dtype(walk: Walk, name: str, old: Value, new: Value) -> None:
    walk.paths.each_of([old, new], partial(_keep_dtype, walk, name))


def _keep_dtype(walk: Walk, name: str, values: list[Value]) -> None:
    old, new = map(triton_blocks.as_block, values)
    if isinstance(old, (Block, Pointer)) and isinstance(new, (Block, Pointer)):
        if old.dtype != new.dtype or triton_table.Narrow in map(type, alternatives_of(old.dtype)):
            triton_blocks.require_same(walk, f"variable {name}", old.dtype, new.dtype)
    elif UNBOUND not in values and walk.paths.subjects(old, new):
        walk.doubtful("triton-call", f"variable {name}", old, new)
