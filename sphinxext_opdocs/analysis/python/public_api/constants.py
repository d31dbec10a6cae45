"""The values of strings, numbers, lists and dicts that a module spells out, such as ``__all__``."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sphinxext_opdocs.analysis.python.public_api.scopes import Binding, Scope
from sphinxext_opdocs.analysis.python.public_api.targets import (
    Class,
    Function,
    Module,
    Names,
    docstring_of,
    outside_names,
)

#: A few lines that double a list would otherwise fill the memory.
_MAX_LENGTH = 1_000_000
_PURE_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"builtins.{one.__name__}": one for one in (list, tuple, sorted, dict)},
    # The order of a set changes from run to run.
    "builtins.set": lambda items=(): sorted(set(items)),
    "textwrap.dedent": textwrap.dedent,
    "inspect.cleandoc": inspect.cleandoc,
}
_PURE_METHODS = ("format", "join", "replace", "split", "strip", "lstrip", "rstrip", "keys", "copy")


class NotConstant(Exception):
    """The value depends on something that is not followed."""


class Constants:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._known: dict[Binding, tuple[Any, list[Binding]]] = {}

    def value(self, node: ast.expr, at: Binding) -> Any:
        """Return the value of *node* just before *at*, or raise ``NotConstant``."""
        try:
            return _checked(self._value(node, at))
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
            raise NotConstant from None

    def variable(self, scope: Scope, name: str, at: Binding | None = None) -> Any:
        """Return the value of a variable, or raise ``NotConstant``."""
        value, unread = self.as_far_as_known(scope, name, at)
        if unread:
            raise NotConstant
        return value

    def as_far_as_known(
        self, scope: Scope, name: str, at: Binding | None = None
    ) -> tuple[Any, list[Binding]]:
        """Return the value of a variable without the statements that are not followed, and those.

        A list gets the items of every branch, because the docs are for every machine.
        """
        bindings = list(scope.earlier(name, at))
        if not bindings:
            if scope.outer and name not in scope.arguments:
                return self.as_far_as_known(scope.outer.scope, name, scope.outer)
            raise NotConstant
        value: Any = None
        unread: list[Binding] = []
        for binding in reversed(bindings):
            if binding not in self._known:
                self._known[binding] = value, [binding]  # stays if it is not followed
                with suppress(NotConstant, TypeError, ValueError, AttributeError):
                    self._known[binding] = _checked(self._after(binding, value)), []
            value, failed = self._known[binding]
            starts_anew = binding.how in ("assigned", "imported") and not binding.branches
            unread = failed if starts_anew else [*unread, *failed]
        return value, unread

    def _after(self, binding: Binding, before: Any) -> Any:
        if binding.how == "declared":
            return before
        if binding.how == "changed":
            return self._changed(binding, before)
        if binding.attribute:
            new = self._in_module(binding.module, binding.attribute)
        elif binding.value:
            new = self.value(binding.value, binding)
        else:
            raise NotConstant
        if not binding.branches or (before is None and _is_sequence(new)):
            return new
        if not _is_sequence(new):
            raise NotConstant
        return _either(before, new)

    def _changed(self, binding: Binding, before: Any) -> Any:
        if binding.branches and not _is_sequence(before):
            raise NotConstant
        match binding.statement:
            case ast.AugAssign(op=ast.Add(), value=added):
                return _sum(before, self.value(added, binding))
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=method), args=[*_, last])):
                argument = self.value(last, binding)
                if method in ("append", "insert", "add"):
                    return [*before, argument]
                if method == "extend":
                    return [*before, *argument]
                if method == "update":
                    return {**before, **argument}
                if method == "remove":
                    return [item for item in before if item != argument or binding.branches]
        raise NotConstant

    def _in_module(self, module: str, name: str) -> Any:
        scope = self._names.module_scope(module)
        if scope is None:
            raise NotConstant
        return self.variable(scope, name)

    def _value(self, node: ast.expr, at: Binding) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id="__name__"):
                return at.scope.module
            case ast.Name(id="__package__"):
                return at.scope.package
            case ast.Name(id=name):
                return self.variable(at.scope, name, at)
            case ast.List(elts=items) | ast.Set(elts=items):
                return self._items(items, at)
            case ast.Tuple(elts=items):
                return tuple(self._items(items, at))
            case ast.Dict(keys=keys, values=values):
                merged: dict[Any, Any] = {}
                for key, item in zip(keys, values, strict=True):
                    entry = self.value(item, at)
                    merged.update({self.value(key, at): entry} if key else entry)
                return merged
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return _sum(self.value(left, at), self.value(right, at))
            case ast.IfExp(body=first, orelse=second):
                return _either(self.value(first, at), self.value(second, at))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -self.value(operand, at)
            case ast.JoinedStr(values=parts):
                return "".join(str(self.value(part, at)) for part in parts)
            case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
                return self.value(inner, at)
            case ast.Subscript(value=container, slice=index):
                return self.value(container, at)[self.value(index, at)]
            case ast.Attribute(value=owner, attr=name):
                return self._attribute(owner, name, at)
            case ast.Call():
                return self._call(node, at)
        raise NotConstant

    def _items(self, nodes: list[ast.expr], at: Binding) -> list[Any]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += self.value(node.value, at)
            else:
                items.append(self.value(node, at))
        return items

    def _attribute(self, owner: ast.expr, name: str, at: Binding) -> Any:
        for target in self._names.values(owner, at)[:1]:
            if isinstance(target, Module):
                return self._in_module(target.name, name)
            if name == "__name__" and isinstance(target, (Function, Class)):
                return target.at.name
            docstring = docstring_of(target) if name == "__doc__" else None
            if docstring and docstring.text is not None:
                return docstring.text
        raise NotConstant

    def _call(self, call: ast.Call, at: Binding) -> Any:
        if isinstance(call.func, ast.Attribute) and call.func.attr in _PURE_METHODS:
            function = getattr(self.value(call.func.value, at), call.func.attr)
        else:
            named = outside_names(self._names, call.func, at)
            function = _PURE_FUNCTIONS.get(named[0]) if named else None
        if function is None:
            raise NotConstant
        keywords: dict[str, Any] = {}
        for keyword in call.keywords:
            value = self.value(keyword.value, at)
            keywords.update({keyword.arg: value} if keyword.arg else value)
        return function(*self._items(call.args, at), **keywords)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, (list, tuple))


def _either(first: Any, second: Any) -> list[Any]:
    """Return the items of two lists between which a condition chooses."""
    if not all(isinstance(one, (list, tuple, dict)) for one in (first, second)):
        raise NotConstant
    return [*first, *(item for item in second if item not in first)]


def _sum(left: Any, right: Any) -> Any:
    if _is_sequence(left):
        return type(left)([*left, *right])
    return left + right


def _checked(value: Any) -> Any:
    if isinstance(value, (str, list, tuple)) and len(value) > _MAX_LENGTH:
        raise NotConstant
    return value
