"""What becomes doubtful when the walk meets code that it cannot look into."""

from __future__ import annotations

import ast
from dataclasses import replace

from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    Choice,
    Doubt,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
    is_dtype,
)
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.kernel_walk import top_level
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Function,
    Instance,
    Mutable,
    Scope,
    TritonKernel,
    reachable,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk, quoted
from sphinxext_opdocs.analysis.python.syntax import scope_nodes


def call_unknown(walk: Walk, callee: Value, call: Call, doubt: Doubt) -> Unknown:
    """A function that may test, keep or change whatever it is given.

    One that gets only pointers and sizes is taken to do the kernel's work, as a launcher does.
    """
    paths = walk.paths
    given = [callee, *call.values]
    result = Unknown(doubt, paths.subjects(*given))
    # A function that gets only constants, such as a message, may be there in order to raise.
    has_only_constants = all(map(_is_known, call.values)) if call.values else call.is_statement
    was_chosen_by_dtype = isinstance(callee, Unknown) and callee.subjects
    if has_only_constants or was_chosen_by_dtype or concerns_dtypes(walk, *given):
        paths.may_fail(doubt, result.subjects)
    forget(walk, result, *given)
    return result


def concerns_dtypes(walk: Walk, *values: Value) -> bool:
    """Whether a function could tell a dtype from *values*, or run code of ours with them."""
    for value in reachable(*values):
        if isinstance(value, (Tensor, Function, TritonKernel)) or is_dtype(value):
            return True
        if isinstance(value, Unknown) and value.subjects and is_doubtful(value):
            return True
    # A number that was computed from a dtype, such as a size in bytes, does not count.
    return any(
        isinstance(value, Choice)
        and not all(type(one) in (int, Unknown) for one in alternatives_of(value))
        and walk.paths.subjects(value)
        for value in values
    )


def is_doubtful(value: Value) -> bool:
    """Whether *value* comes from code that is not understood, and so could be of any type."""
    return isinstance(value, Unknown) and bool(value.doubt and value.doubt.cause != "run-time")


def forget(walk: Walk, cause: Unknown, *values: Value) -> None:
    """Unknown code has had *values*, and may have changed all that can be reached from them."""
    unknown = Unknown(cause.doubt, cause.subjects | walk.paths.subjects(*values))
    for value in list(reachable(*values)):
        if isinstance(value, Mutable):
            walk.write(value.cell, unknown)
        elif isinstance(value, Instance):
            for cell in (*value.fields.values(), value.rest):
                walk.write(cell, unknown)
        elif isinstance(value, Function):
            declarations = [one for one in ast.walk(value.node) if isinstance(one, ast.Nonlocal)]
            for name, cell in value.captured():
                if any(name in declaration.names for declaration in declarations):
                    walk.write(cell, unknown)


def forget_dtype(walk: Walk, tensor: Tensor, cause: Unknown) -> None:
    """*tensor* has got other memory, which shows in each variable that holds it."""
    changed = replace(tensor, dtype=cause, sources=frozenset(), is_argument=False)
    for frame in walk.frames:
        for cell in list(frame.scope.cells.values()):
            if tensor in alternatives_of(cell.value):
                new = walk.paths.each(cell.value, lambda one: changed if one == tensor else one)
                walk.write(cell, new)
            elif tensor in reachable(cell.value):
                walk.write(cell, cause)


def not_understood(walk: Walk, node: ast.expr | ast.stmt) -> Unknown:
    """Code that is not followed may do anything with each variable that it mentions."""
    walk.reach(node)
    names = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
    held = []
    scope: Scope | None = walk.frame.scope
    while scope:
        held += [cell.value for name, cell in scope.cells.items() if name in names]
        scope = scope.parent
    result = walk.doubtful("unknown-value", quoted(node), *held)
    forget(walk, result, *held)
    own = list(scope_nodes([node]))
    for name in sorted({name for one in own for name in syntax.names_bound_by(one)}):
        top_level.bind(walk, name, result)
    if any(isinstance(one, ast.Return) for one in own):
        walk.maybe(result, lambda: walk.leave_function(result))
    return result


def _is_known(value: Value) -> bool:
    return all(is_constant(one) or one == NOTHING for one in alternatives_of(value))
