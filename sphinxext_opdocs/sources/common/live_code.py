"""An imported function as ``analysis.python.forwarding`` traces it: its code, and its names."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
import sys
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from types import FunctionType
from typing import Any

from sphinxext_opdocs.analysis.python.forwarding import Function, Role
from sphinxext_opdocs.sources.common import callables
from sphinxext_opdocs.support import torch_internals

_ABSENT = object()
#: These cannot call an operator of another library, unless they are handed one.
_FOUNDATIONS = frozenset(["torch", "numpy", *sys.stdlib_module_names])
_PLAIN_TYPES = (str, list, dict, set, tuple)


def function_of(member: Any, operator: str) -> Function | None:
    """*member*, for tracing calls of an *operator* like ``mylib::blur``. None without source."""
    function = inspect.unwrap(callables.original_function(member))
    if not isinstance(function, FunctionType):
        return None
    code = function.__code__
    node = _definitions_in(code.co_filename).get((code.co_name, code.co_firstlineno))
    return Function(node, partial(_role_of, function, operator)) if node else None


def may_be_a_kernel(member: Any, function: Function) -> bool:
    """Whether it is decorated, or its module hands it to something such as ``Library.impl``."""
    location = callables.location_of(callables.original_function(member))
    is_handed_on = location is not None and function.node.name in _arguments_in(location.file)
    return is_handed_on or bool(function.node.decorator_list)


@cache
def _nodes_in(file: str) -> list[ast.AST]:
    with suppress(SyntaxError, ValueError):
        return list(ast.walk(ast.parse("".join(linecache.getlines(file)))))
    return []


@cache
def _definitions_in(file: str) -> dict[tuple[str, int], ast.FunctionDef]:
    """By their names and first lines. Python counts the decorators as part of a function."""
    return {
        (node.name, min([node.lineno, *(one.lineno for one in node.decorator_list)])): node
        for node in _nodes_in(file)
        if isinstance(node, ast.FunctionDef)
    }


@cache
def _arguments_in(file: str) -> set[str]:
    calls = (node for node in _nodes_in(file) if isinstance(node, ast.Call))
    values = (one for call in calls for one in (*call.args, *(k.value for k in call.keywords)))
    return {value.id for value in values if isinstance(value, ast.Name)}


def _role_of(
    function: FunctionType, operator: str, name: ast.expr
) -> Role | Function | Mapping[object, object]:
    value = _value_of(function, name)
    if value is _ABSENT:
        return (
            _role_of_method(name.attr, operator)
            if isinstance(name, ast.Attribute)
            else Role.UNKNOWN
        )
    if isinstance(value, dict):
        return value
    if behind := torch_internals.operator_behind(value):
        return Role.OPERATOR if behind == operator else Role.UNRELATED
    if forward := _forward_behind(value, operator):
        return forward
    package = str(getattr(value, "__module__", None) or "torch").partition(".")[0]
    if operator.startswith("aten::") and package == "torch":
        # torch's compiled functions are generated from its operators. Any may be built on another.
        is_generated = inspect.isbuiltin(value) and f"aten::{value.__name__}" == operator
        return Role.OPERATOR if is_generated else function_of(value, operator) or Role.UNKNOWN
    if package in _FOUNDATIONS and not isinstance(value, partial):
        return Role.UNRELATED
    return function_of(value, operator) or Role.UNKNOWN


def _role_of_method(name: str, operator: str) -> Role:
    """For a method of an object that only run time knows."""
    if operator.startswith("aten::"):
        return Role.METHOD if operator == f"aten::{name}" else Role.UNKNOWN
    tensor = getattr(sys.modules.get("torch"), "Tensor", None)
    is_usual = any(hasattr(kind, name) for kind in (tensor, *_PLAIN_TYPES))
    return Role.UNRELATED if is_usual else Role.UNKNOWN


def _forward_behind(value: Any, operator: str) -> Function | Role | None:
    """For ``Blur.apply``, the ``forward`` of that autograd function."""
    owner = value.__self__ if inspect.ismethod(value) or inspect.isbuiltin(value) else None
    if not inspect.isclass(owner) or not hasattr(owner, "forward") or value.__name__ != "apply":
        return None
    forward = function_of(owner.forward, operator)
    has_context = "setup_context" not in vars(owner)
    return forward._replace(bound_count=int(has_context)) if forward else Role.UNKNOWN


def _value_of(function: FunctionType, name: ast.expr) -> Any:
    """What a dotted name in *function* stands for, unless it starts with a local variable."""
    try:
        if isinstance(name, ast.Attribute):
            owner = _value_of(function, name.value)
            return owner if owner is _ABSENT else getattr(owner, name.attr)
        if not isinstance(name, ast.Name):
            return _ABSENT
        code = function.__code__
        if name.id in code.co_freevars and function.__closure__:
            return function.__closure__[code.co_freevars.index(name.id)].cell_contents
        if name.id in (*code.co_varnames, *code.co_cellvars):
            return _ABSENT
        return ChainMap(function.__globals__, vars(builtins))[name.id]
    except Exception:  # an attribute may be any library's lazy import, which fails in its own way
        return _ABSENT
