"""The values of a build script's expressions. What is not understood is unknown."""

from __future__ import annotations

import ast
import operator
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterator
from typing import Any

from sphinxext_opdocs.survey.builds.script_branches import Branches
from sphinxext_opdocs.survey.builds.script_library import (
    LONGEST_VALUE,
    UNKNOWN,
    Imported,
    ScriptLibrary,
    attempt,
    is_known,
    items_of,
)

Scope = ChainMap[str, Any]

_MOST_STEPS = 100_000
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_CHANGING_METHODS = ("append", "extend", "insert", "pop", "remove", "setdefault", "update")


class TooManyStepsError(Exception):
    """The script does far more than a build needs to list its files."""


class Expressions(ABC):
    """The half of the evaluator that needs no statements."""

    def __init__(self, library: ScriptLibrary) -> None:
        self.library = library
        self.branches = Branches()
        self._steps = 0

    @abstractmethod
    def call(self, function: object, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        """The result of a call."""

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooManyStepsError

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.count_step()
        match node:
            case ast.Constant(value=constant):
                return constant
            case ast.Name(id=name):
                return scope.get(name, Imported(name))
            case ast.Attribute():
                return self._attribute(self.value(node.value, scope), node.attr)
            case ast.List() | ast.Set():
                return self._items(node.elts, scope)
            case ast.Tuple():
                return tuple(self._items(node.elts, scope))
            case ast.Dict():
                return self._dict(node, scope)
            case ast.JoinedStr():
                return attempt("".join, [self.value(part, scope) for part in node.values])
            case ast.FormattedValue():
                return attempt(str, self.value(node.value, scope))
            case ast.BinOp():
                left, right = self.value(node.left, scope), self.value(node.right, scope)
                return self.operation(node.op, left, right)
            case ast.Compare(ops=[comparison], comparators=[other]):
                left, right = self.value(node.left, scope), self.value(other, scope)
                return self.operation(comparison, left, right)
            case ast.UnaryOp(op=ast.Not()):
                return attempt(operator.not_, self.value(node.operand, scope))
            case ast.UnaryOp(op=ast.USub()):
                return attempt(operator.neg, self.value(node.operand, scope))
            case ast.BoolOp():
                return self._and_or(node, scope)
            case ast.IfExp():
                return self._choice(node, scope)
            case ast.Subscript():
                owner, index = self.value(node.value, scope), self.value(node.slice, scope)
                return attempt(operator.getitem, owner, index)
            case ast.Slice():
                bounds = (node.lower, node.upper, node.step)
                return slice(*(bound and self.value(bound, scope) for bound in bounds))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                turns = self._turns(node.generators, scope.new_child())
                return [self.value(node.elt, inner) for inner in turns]
            case ast.Call():
                return self._call(node, scope)
        return UNKNOWN

    def truth(self, node: ast.expr, scope: Scope) -> bool | None:
        """Whether a condition holds, or None if that is unknown."""
        value = self.value(node, scope)
        return bool(value) if is_known(value) else None

    def operation(self, symbol: ast.AST, left: Any, right: Any) -> Any:
        if isinstance(symbol, ast.Add) and (isinstance(left, list) or isinstance(right, list)):
            # The known files of a list are worth keeping beside the unknown ones.
            return attempt(operator.add, items_of(left), items_of(right))
        if type(symbol) in _OPERATORS and is_known(left) and is_known(right):
            return attempt(_OPERATORS[type(symbol)], left, right)
        return UNKNOWN

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name(id=name):
                self.bind(name, value, scope)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                items = items_of(value)
                if len(items) != len(targets):
                    items = [UNKNOWN] * len(targets)
                for inner, item in zip(targets, items, strict=True):
                    self.assign(inner, item, scope)
            case ast.Subscript():
                owner = self.value(target.value, scope)
                if isinstance(owner, (list, dict)):
                    self.branches.will_change(owner)
                    attempt(operator.setitem, owner, self.value(target.slice, scope), value)

    def bind(self, name: str, value: Any, scope: Scope) -> None:
        variables = scope.maps[0]
        assert isinstance(variables, dict)
        self.branches.will_change(variables)
        variables[name] = value

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, ChainMap):  # a module of the repository, or a SimpleNamespace
            return owner.get(name, UNKNOWN)
        if isinstance(owner, (list, dict)) and name in _CHANGING_METHODS:
            return lambda *arguments: self.change(owner, name, *arguments)
        return self.library.attribute(owner, name)

    def change(self, container: list[Any] | dict[Any, Any], method: str, *arguments: Any) -> Any:
        """Call a method that changes *container*."""
        if len(container) > LONGEST_VALUE:
            return UNKNOWN
        self.branches.will_change(container)
        if method == "extend":
            arguments = tuple(map(items_of, arguments))
        return getattr(container, method)(*arguments)

    def _items(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += items_of(self.value(node.value, scope))[:LONGEST_VALUE]
            else:
                items.append(self.value(node, scope))
        return items

    def _dict(self, node: ast.Dict, scope: Scope) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for key, item in zip(node.keys, node.values, strict=True):
            value = self.value(item, scope)
            attempt(result.update, [(self.value(key, scope), value)] if key else value)
        return result

    def _and_or(self, node: ast.BoolOp, scope: Scope) -> Any:
        has_unknown = False
        for operand in node.values:
            value = self.value(operand, scope)
            if not is_known(value):
                has_unknown = True
            elif bool(value) == isinstance(node.op, ast.Or):
                return value
        return UNKNOWN if has_unknown else value

    def _choice(self, node: ast.IfExp, scope: Scope) -> Any:
        holds = self.truth(node.test, scope)
        if holds is None:
            first, second = self.value(node.body, scope), self.value(node.orelse, scope)
            merged = self.branches.merged(first, second)
            if isinstance(merged, str):
                self.branches.doubtful.append(merged)
            return merged
        taken, other = (node.body, node.orelse) if holds else (node.orelse, node.body)
        self.branches.run_aside(lambda: self.value(other, scope))
        return self.value(taken, scope)

    def _turns(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        """Yield *scope* once for each turn of a comprehension, with its variables set."""
        if not loops:
            yield scope
            return
        for item in items_of(self.value(loops[0].iter, scope)):
            self.count_step()
            self.assign(loops[0].target, item, scope)
            if all(self.truth(test, scope) is not False for test in loops[0].ifs):
                yield from self._turns(loops[1:], scope)

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        function = self.value(node.func, scope)
        arguments = self._items(node.args, scope)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            attempt(keywords.update, {keyword.arg: value} if keyword.arg else value)
        return self.call(function, arguments, keywords)
