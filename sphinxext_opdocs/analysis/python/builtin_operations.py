"""The few operations on plain values that names and schemas are built with."""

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
    Name,
    PythonCall,
    Subscripted,
    is_plain,
    made_from,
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
    **{f.__name__: f for f in (str, len, list, tuple, dict, zip, enumerate, sorted)},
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


def method(value: Any, name: str) -> Builtin | Name:
    if not any(isinstance(value, kind) and name in names for kind, names in _METHODS.items()):
        return UNKNOWN
    return lambda call: _applied(getattr(value, name), call, value)


def function(name: str) -> Builtin | None:
    return (lambda call: _applied(_FUNCTIONS[name], call)) if name in _FUNCTIONS else None


def combined(op: ast.AST, left: Any, right: Any) -> Any:
    if isinstance(op, ast.BitOr):
        return Subscripted(Name("typing.Union"), (left, right))
    if isinstance(op, (ast.Is, ast.IsNot)) and right is None and not isinstance(left, Name):
        return _OPERATORS[type(op)](left, right) if truth(left) is not None else UNKNOWN
    is_joining = isinstance(op, ast.Add) and isinstance(left, _CONTAINERS)
    if type(op) in _OPERATORS and (is_joining or _is_known([left, right])):
        return _guarded(lambda: _OPERATORS[type(op)](left, right), [left, right])
    return UNKNOWN


def item(value: Any, index: Any) -> Any:
    if isinstance(value, (str, *_CONTAINERS)):
        return _guarded(lambda: value[index], [value])
    return Subscripted(value, index if isinstance(index, tuple) else (index,))


def truth(value: Any) -> bool | None:
    return bool(value) if is_plain(value) or isinstance(value, _CONTAINERS) else None


def _applied(action: Callable[..., Any], call: PythonCall, receiver: Any = None) -> Any:
    given = [*call.arguments, *call.keywords.values()]
    if (isinstance(receiver, str) or action is str) and not _is_known(given):
        return UNKNOWN
    return _guarded(lambda: action(*call.arguments, **call.keywords), [receiver, *given])


def _guarded(action: Callable[[], Any], parts: list[Any]) -> Any:
    try:
        result = action()
        if hasattr(result, "__iter__") and not isinstance(result, (str, *_CONTAINERS)):
            result = list(result)
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, MemoryError):
        return UNKNOWN
    is_too_long = isinstance(result, _CONTAINERS) and len(result) > _MAX_ITEMS
    return UNKNOWN if is_too_long else made_from(result, parts)


def _is_known(value: Any) -> bool:
    return all(map(_is_known, value)) if isinstance(value, (list, tuple)) else is_plain(value)
