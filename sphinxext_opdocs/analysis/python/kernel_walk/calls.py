"""Evaluating a call's arguments, and handing the call to whoever knows the callee."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    Choice,
    Items,
    Tensor,
    Unknown,
    Value,
    is_constant,
    is_dtype,
)
from sphinxext_opdocs.analysis.python.kernel_walk import (
    builtin_functions,
    checks,
    classes,
    comparisons,
    containers,
    invocation,
    libraries,
    tensors,
    triton_blocks,
    triton_kernels,
    triton_table,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    UNBOUND,
    Block,
    Call,
    Class,
    Descriptor,
    Function,
    Imported,
    Instance,
    Method,
    Partial,
    Pointer,
    Table,
    TritonKernel,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk, quoted

#: torch's functions that raise unless their first argument is true, each with what it raises.
_CHECKS = {
    "torch._check": "RuntimeError",
    "torch._check_value": "ValueError",
    "torch._check_type": "TypeError",
    "torch._check_index": "IndexError",
    "torch._check_not_implemented": "NotImplementedError",
    "torch._assert": "AssertionError",
}


def call_expression(walk: Walk, node: ast.Call, *, is_statement: bool = False) -> Value:
    match node.func:
        case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=name):
            callee = classes.attribute_of_super(walk, name)
        case _:
            callee = walk.value(node.func)
    if isinstance(callee, Imported) and node.args and not isinstance(node.args[0], ast.Starred):
        walk.reach(node)
        if callee.dotted in _CHECKS:
            messages = [*node.args[1:], *(keyword.value for keyword in node.keywords), None]
            exception = Imported(f"builtins.{_CHECKS[callee.dotted]}")
            checks.require(walk, node.args[0], messages[0], exception)
            return NOTHING
        if callee.last == "static_assert" and walk.frame.is_triton:
            return triton_kernels.static_assert(walk, node)

    values = [
        walk.value(getattr(one, "value", one) if isinstance(one, ast.Starred) else one)
        for one in node.args
    ]
    values += [walk.value(keyword.value) for keyword in node.keywords]
    if not walk.paths.alive:
        return None
    walk.reach(node)
    # What is unpacked may have a length or keys that differ between runs.
    are_unpacked = [isinstance(one, ast.Starred) for one in node.args]
    are_unpacked += [keyword.arg is None for keyword in node.keywords]
    unpacked = [
        comparisons.plain(walk, value)
        for value, is_it in zip(values, are_unpacked, strict=True)
        if is_it
    ]

    def with_unpacked(contents: list[Value]) -> Value:
        call = _call_of(node, values, contents)
        return call_value(walk, callee, call._replace(is_statement=is_statement))

    return walk.paths.each_of(unpacked, with_unpacked)


def _call_of(node: ast.Call, values: list[Value], unpacked: list[Value]) -> Call:
    contents = iter(unpacked)
    arguments: list[Value] = []
    keywords: dict[str, Value] = {}
    is_incomplete = False
    for argument, value in zip(node.args, values, strict=False):
        items = next(contents) if isinstance(argument, ast.Starred) else Items((value,))
        is_exact = isinstance(items, Items) and items.is_exact
        arguments += items.values if isinstance(items, Items) and is_exact else [items]
        is_incomplete |= not is_exact
    for keyword, value in zip(node.keywords, values[len(node.args) :], strict=True):
        table = Table((keyword.arg,), (value,)) if keyword.arg else next(contents)
        if isinstance(table, Table):
            keywords.update(zip(map(str, table.keys), table.values, strict=True))
        else:
            keywords["**"] = Items((table, keywords.get("**")))
            is_incomplete = True
    return Call(quoted(node.func), tuple(arguments), keywords, is_incomplete=is_incomplete)


def call_value(walk: Walk, callee: Value, call: Call) -> Value:
    paths = walk.paths
    if not paths.alive:
        return None
    if isinstance(callee, Choice):
        return paths.each(callee, lambda one: call_value(walk, one, call))
    if isinstance(callee, Function):
        return invocation.call_function(walk, callee, call)
    if isinstance(callee, Imported):
        return libraries.call_imported(walk, callee, call)
    if isinstance(callee, Method):
        return _call_method(walk, callee.receiver, callee.name, call)
    if isinstance(callee, Partial):
        call = call._replace(keywords={**dict(callee.keywords), **call.keywords})
        return call_value(walk, callee.function, call.with_first(*callee.arguments))
    if isinstance(callee, TritonKernel):
        if callee.has_grid:
            return triton_kernels.launch(walk, callee, call)
        if callee.doubt:
            return _call_unknown(walk, Unknown(callee.doubt, paths.subjects(*call.values)), call)
        return invocation.call_function(walk, callee.function, call, is_triton=True)
    if isinstance(callee, Class):
        return classes.construct(walk, callee, call)
    if isinstance(callee, Descriptor) and callee.kind == "staticmethod":
        return call_value(walk, callee.function, call)
    if isinstance(callee, Descriptor) and callee.kind == "contextmanager":
        return _context_manager(walk, callee.function, call)
    type_ = callee.type if isinstance(callee, Instance) else None
    if type_ and classes.member_of(walk, type_, "__call__") != UNBOUND:
        return call_value(walk, walk.attribute(callee, "__call__"), call)
    return _call_unknown(walk, callee, call)


def _call_unknown(walk: Walk, callee: Value, call: Call) -> Value:
    paths = walk.paths
    doubt = callee.doubt if isinstance(callee, Unknown) else None
    if doubt is RUN_TIME and not unknown_code.concerns_dtypes(walk, *call.values):
        # A method of something that the machine gave, such as a logger or a version.
        result = Unknown(RUN_TIME, paths.subjects(callee, *call.values))
        unknown_code.forget(walk, paths.unknown("unknown-call", call.name), *call.values)
        return result
    if walk.frame.is_triton:
        return Block(walk.doubtful("unknown-call", call.name, callee, *call.values))
    if doubt is None or doubt is RUN_TIME or doubt.cause == "unknown-name":
        doubt = paths.doubt("unknown-call", call.name.lstrip("@"))
    return unknown_code.call_unknown(walk, callee, call, doubt)


def _context_manager(walk: Walk, function: Value, call: Call) -> Value:
    """The code around its ``yield`` is not followed. Its text shows whether it can matter."""
    result = unknown_code.call_unknown(
        walk, None, call, walk.paths.doubt("unknown-value", call.name)
    )
    nodes = list(ast.walk(function.node)) if isinstance(function, Function) else None
    if nodes is None or any(isinstance(node, ast.ExceptHandler) for node in nodes):
        return checks.MAY_CATCH
    if any(getattr(node, "attr", getattr(node, "id", "")) == "autocast" for node in nodes):
        return checks.AUTOCAST
    return result


def _call_method(walk: Walk, receiver: Value, name: str, call: Call) -> Value:
    if isinstance(receiver, Tensor):
        return tensors.call_on_tensor(walk, receiver, name, call)
    if isinstance(receiver, (Block, Pointer)):
        return triton_blocks.call_function(walk, name, call.with_first(receiver))
    if isinstance(receiver, Class):
        return classes.apply_autograd_function(walk, receiver, call)
    if is_dtype(receiver) and name in triton_table.PREDICATES:
        names = triton_table.PREDICATES[name]
        return walk.paths.boolean(walk.paths.where(receiver, names))
    if is_constant(receiver):
        return builtin_functions.call_on_text(walk, receiver, name, call)
    return containers.call_method(walk, receiver, name, call)


def decorated(
    walk: Walk, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, value: Value
) -> Value:
    for decorator in reversed(node.decorator_list):
        function = _decorator(walk, decorator)
        walk.reach(decorator)
        name = quoted(decorator.func if isinstance(decorator, ast.Call) else decorator)
        value = walk.paths.each(value, partial(_apply_decorator, walk, function, name))
    return value


def _decorator(walk: Walk, node: ast.expr) -> Value:
    """The configurations of ``triton.autotune`` can be very many, and are of no concern."""
    if isinstance(node, ast.Call) and walk.value(node.func) == Imported("triton.autotune"):
        return Imported("triton.autotune")
    return walk.value(node)


def _apply_decorator(walk: Walk, decorator: Value, name: str, value: Value) -> Value:
    result = call_value(walk, decorator, Call(f"@{name}", (value,), {}))
    if isinstance(value, TritonKernel) and isinstance(result, Unknown) and result.doubt:
        return replace(value, doubt=result.doubt)
    return result
