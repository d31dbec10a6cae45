"""Calls that go on through the dispatcher: of operators, and of bound C++ functions."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    UNDEFINED_TENSOR,
    Items,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
)
from sphinxext_opdocs.analysis.python.kernel_walk import (
    comparisons,
    dtype_values,
    torch_operators,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import Call, Imported, Member
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.python.modules import is_standard
from sphinxext_opdocs.model import Argument, Overload, dotted

OPERATORS = "torch.ops."
#: A module's name that was left as a macro, because only the build sets it.
_SET_BY_BUILD = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
#: How a compiled module tends to be named if it is in no package.
_LIKE_AN_EXTENSION = re.compile(r"(?i)^_|_C$|cuda|(^|_)(ext|cpp|ops|kernels?)(_|$)")


def binding_namespace(module: str) -> str:
    """Where the dispatcher has a bound module's kernels. A namespace may have the same name."""
    return f"bound {module}"


def call_operator(walk: Walk, operator: Imported, call: Call) -> Value:
    """``torch.ops.namespace.name(...)``, with or without an overload's name."""
    namespace, _, rest = operator.dotted.removeprefix(OPERATORS).partition(".")
    name, _, overload_name = rest.partition(".")
    if namespace == "aten":
        return torch_operators.call_torch(walk, name, call)
    candidates = [
        (f"{namespace}::{dotted(name, overload.name)}", overload)
        for overload in walk.project.overloads_of(f"{namespace}::{name}")
        if overload_name in ("", overload.label)
    ]
    return _call_any(walk, candidates, call, f"{namespace}::{name}", is_bound=False)


def bindings_for(walk: Walk, function: Imported) -> list[tuple[str, Overload]]:
    """The overloads of the bound function that a name such as ``mylib._C.blur`` means."""
    module, _, name = function.dotted.rpartition(".")
    definitions = [] if is_standard(module) else walk.project.bindings_named(name)
    found = [one for one in definitions if f".{module}".endswith(f".{one.namespace}")]
    if definitions and not found and not walk.project.file_of(module):
        package, has_package, _ = module.partition(".")
        is_own = walk.project.has_package(package) if has_package else False
        if is_own or (not has_package and _LIKE_AN_EXTENSION.search(module)):
            found = [one for one in definitions if _SET_BY_BUILD.search(one.namespace)]
    return [(f"{binding_namespace(one.namespace)}::{one.full_name}", one.overload) for one in found]


def call_binding(walk: Walk, candidates: list[tuple[str, Overload]], call: Call) -> Value:
    return _call_any(walk, candidates, call, call.name, is_bound=True)


def _call_any(
    walk: Walk, candidates: Sequence[tuple[str, Overload]], call: Call, text: str, *, is_bound: bool
) -> Value:
    paths = walk.paths
    options = {}
    for name, overload in candidates:
        values = None if call.is_incomplete else _in_order(walk, overload, call)
        if values is not None:
            options[name] = partial(_dispatch, walk, name, overload, values, is_bound)
    if not options:
        doubt = paths.doubt("unknown-value" if candidates else "no-definition", text)
        return unknown_code.call_unknown(walk, None, call, doubt)
    ambiguity = paths.unknown("ambiguous-call", text, *call.values)
    return paths.one_of(list(options.values()), ambiguity)


def _in_order(walk: Walk, overload: Overload, call: Call) -> list[Value] | None:
    """A value for each of the overload's arguments, or None if the call does not fit it."""
    if overload.signature_unknown:
        return None if call.keywords else list(call.arguments)
    positional = [one.name for one in overload.arguments if not one.keyword_only]
    given = {**dict(zip(positional, call.arguments, strict=False)), **call.keywords}
    names = {argument.name for argument in overload.arguments}
    if len(given) != len(call.values) or not given.keys() <= names:
        return None
    if any(one.required and one.name not in given for one in overload.arguments):
        return None
    values = [
        given[one.name] if one.name in given else _default(walk, one) for one in overload.arguments
    ]
    for argument, value in zip(overload.arguments, values, strict=True):
        if argument.parsed_type.is_tensor and is_constant(value):
            return None
    return values


def _default(walk: Walk, argument: Argument) -> Value:
    text = argument.default or "None"
    if argument.parsed_type.base == "ScalarType" and text != "None":
        named = dtype_values.dtype_named(f"torch.{text.removeprefix('torch.')}")
        return named or walk.paths.unknown("unknown-value", text)
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return walk.paths.unknown("unknown-value", text)
    if isinstance(value, list) and all(map(is_constant, value)):
        return Items(tuple(value))
    return NOTHING if value is None else value if is_constant(value) else Unknown()


def _dispatch(
    walk: Walk, name: str, overload: Overload, values: list[Value], is_bound: bool
) -> Value:
    paths = walk.paths
    arguments: Sequence[Argument | None] = overload.arguments or [None] * len(values)
    passed = [
        paths.each(comparisons.plain(walk, value), partial(_passed, walk, argument, is_bound))
        for argument, value in zip(arguments, values, strict=True)
    ]
    place = paths.place
    result = walk.dispatcher.call(name, passed) if paths.alive else None
    paths.place = place
    return paths.each(result, lambda one: NOTHING if one is None else one)


def _passed(walk: Walk, argument: Argument | None, is_bound: bool, value: Value) -> Value:
    """*value* as the kernel gets it."""
    if isinstance(value, Member):
        return walk.paths.unknown("unknown-value", value.label)
    if isinstance(value, Items):
        return replace(value, values=tuple(comparisons.plain(walk, one) for one in value.values))
    parsed = argument.parsed_type if argument else None
    if not parsed or not parsed.is_tensor or parsed.is_list:
        return value
    if (
        is_bound
        and not parsed.is_optional
        and not any(
            isinstance(one, Unknown) for one in alternatives_of(getattr(value, "dtype", value))
        )
    ):
        walk.fail(Imported("builtins.TypeError"), comparisons.is_none(walk, value))
    tensor = UNDEFINED_TENSOR if value == NOTHING else value
    return replace(tensor, is_optional=parsed.is_optional) if isinstance(tensor, Tensor) else tensor
