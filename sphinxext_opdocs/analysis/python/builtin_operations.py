"""The few built-in functions, methods and operators that names and schemas are built with.

These are really run on the values, so the tables list only ones that have no outside effect.
"""

from __future__ import annotations

import ast
import inspect
import operator
import textwrap
from collections.abc import Callable
from typing import Any

from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Builtin,
    ExternalName,
    PythonCall,
    Subscripted,
    is_plain,
    with_origin_of,
)

_METHODS = {
    str: (
        *("format", "join", "lower", "upper", "strip", "lstrip", "rstrip", "replace", "split"),
        *("rsplit", "partition", "startswith", "endswith", "removeprefix", "removesuffix"),
    ),
    dict: ("items", "keys", "values", "get", "update"),
    list: ("append", "extend"),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        builtin.__name__: builtin
        for builtin in (str, len, list, tuple, dict, zip, enumerate, sorted)
    },
    # A set is kept as a tuple, so that a loop over it always has the same order.
    "set": tuple,
    "frozenset": tuple,
    "textwrap.dedent": textwrap.dedent,
    "inspect.cleandoc": inspect.cleandoc,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Sub: operator.sub,
    ast.Div: operator.truediv,
}
_CONTAINERS = (list, tuple, dict)
_MAX_ITEMS = 10_000


def method(value: Any, name: str) -> Builtin | ExternalName:
    """Return the method *name* of a string, dict or list, or ``UNKNOWN`` if it is not supported."""
    for type_, names in _METHODS.items():
        if isinstance(value, type_) and name in names:
            return lambda call: _apply(getattr(value, name), call, value)
    return UNKNOWN


def function(name: str) -> Builtin | None:
    """Return the standard function *name*, or None if it is not supported."""
    if name not in _FUNCTIONS:
        return None
    return lambda call: _apply(_FUNCTIONS[name], call)


def binary_operation(op: ast.AST, left: Any, right: Any) -> Any:
    """Return the result of an arithmetic operator or a comparison. ``|`` makes a union type."""
    if isinstance(op, ast.BitOr):
        return Subscripted(ExternalName("typing.Union"), (left, right))
    operation = _OPERATORS.get(type(op))
    if operation is None:
        return UNKNOWN
    if isinstance(op, (ast.Is, ast.IsNot)) and right is None:
        # A container is not None, whatever its items are.
        is_decided = is_plain(left) or isinstance(left, _CONTAINERS)
        return operation(left, right) if is_decided else UNKNOWN
    joins_containers = isinstance(op, ast.Add) and isinstance(left, _CONTAINERS)
    if joins_containers or _is_fully_known([left, right]):
        return _result_or_unknown(lambda: operation(left, right), [left, right])
    return UNKNOWN


def item(value: Any, index: Any) -> Any:
    """Return ``value[index]``. Anything but a string or container is taken for a generic type."""
    if isinstance(value, (str, *_CONTAINERS)):
        return _result_or_unknown(lambda: value[index], [value])
    return Subscripted(value, index if isinstance(index, tuple) else (index,))


def truth(value: Any) -> bool | None:
    """Return ``bool(value)``, or None if that is not known."""
    return bool(value) if is_plain(value) or isinstance(value, _CONTAINERS) else None


def _apply(action: Callable[..., Any], call: PythonCall, receiver: Any = None) -> Any:
    """Call a real function, or a real method of *receiver*."""
    given = [*call.arguments, *call.keywords.values()]
    # A container may hold unknown items, but a string would get the repr of our placeholder.
    works_on_text = isinstance(receiver, str) or action is str
    if works_on_text and not _is_fully_known(given):
        return UNKNOWN
    return _result_or_unknown(lambda: action(*call.arguments, **call.keywords), [receiver, *given])


def _result_or_unknown(action: Callable[[], Any], operands: list[Any]) -> Any:
    """Run *action*. The result is ``UNKNOWN`` if it fails or is too large."""
    try:
        result = action()
        if hasattr(result, "__iter__") and not isinstance(result, (str, *_CONTAINERS)):
            result = list(result)  # such as that of `zip` or `dict.items`
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, MemoryError):
        return UNKNOWN
    if isinstance(result, _CONTAINERS) and len(result) > _MAX_ITEMS:
        return UNKNOWN
    return with_origin_of(result, operands)


def _is_fully_known(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(_is_fully_known, value))
    return is_plain(value)
