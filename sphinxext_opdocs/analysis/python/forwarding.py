"""Tracing a wrapper's code: whether it calls an operator, and which parameter it passes where.

Nothing is run, so tracing is safe for any function. The order of statements is ignored: a local
variable stands for a parameter if all that is assigned to it comes from that one.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from sphinxext_opdocs.analysis.python.syntax import parameters_of

_MAX_DEPTH = 4
#: These give back their argument or their object, as far as a description of it goes.
_CONVERSIONS = ("list", "tuple", "int", "float", "bool", "str")
_CONVERTING_METHODS = ("contiguous", "to", "detach", "clone", "float", "long", "int", "lower")
_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Constant)


class Role(Enum):
    """What a name in the code is to the operator that is looked for."""

    OPERATOR = auto()
    #: The operator as a method, whose object is its first argument.
    METHOD = auto()
    #: Calling it does not call the operator.
    UNRELATED = auto()
    UNKNOWN = auto()


class Function(NamedTuple):
    node: ast.FunctionDef
    #: Says what a name or an attribute in its body stands for. A mapping is a constant table.
    resolve: Callable[[ast.expr], Role | Function | Mapping[object, object]]
    #: How many of its first parameters the caller does not pass, such as autograd's ``ctx``.
    bound_count: int = 0


class Origin(NamedTuple):
    """The parameter that a value comes from. It is empty for a value that the code works out."""

    parameter: str
    #: Each word that the parameter takes, with the number that the code turns it into.
    numbers: tuple[tuple[str, int], ...] = ()


#: The arguments of a call, by position or keyword. None is a value that could not be traced.
Passed = dict[int | str, Origin | None]


@dataclass
class Trace:
    #: One for each place that uses the operator. It is empty where the arguments cannot be seen.
    calls: list[Passed] = field(default_factory=list)
    #: Whether all that the function calls was followed.
    is_complete: bool = True


def trace(function: Function) -> Trace:
    return _Body(function, depth=0).trace()


class _Body:
    def __init__(self, function: Function, depth: int) -> None:
        self._function = function
        self._depth = depth
        declared = [parameter.arg for parameter in parameters_of(function.node)]
        self._parameters = declared[function.bound_count :]
        self._nodes = [node for statement in function.node.body for node in ast.walk(statement)]

    def trace(self) -> Trace:
        found = Trace()
        calls = {id(node.func): node for node in self._nodes if isinstance(node, ast.Call)}
        prefixes = {id(node.value) for node in self._nodes if isinstance(node, ast.Attribute)}
        for node in self._nodes:
            call = calls.get(id(node))
            is_name = isinstance(node, (ast.Name, ast.Attribute)) and id(node) not in prefixes
            if isinstance(node, ast.expr) and (call or is_name):
                self._follow(node, call, found)
        return found

    def _follow(self, name: ast.expr, call: ast.Call | None, found: Trace) -> None:
        """Without a *call*, the name is only handed on, as to ``functools.partial``."""
        target = self._function.resolve(name)
        if target is Role.OPERATOR:
            found.calls.append(self._passed(call.args, call.keywords) if call else {})
        elif target is Role.METHOD and call and isinstance(name, ast.Attribute):
            passed = self._passed([name.value, *call.args], call.keywords)
            if passed.get(0):  # any other object may have a method of that name too
                found.calls.append(passed)
            else:
                found.is_complete = False
        elif isinstance(target, Function) and self._depth < _MAX_DEPTH:
            callee = _Body(target, self._depth + 1)
            inner = callee.trace()
            given = callee.by_name(self._passed(call.args, call.keywords)) if call else {}
            found.calls += [_through(passed, given) for passed in inner.calls]
            found.is_complete &= inner.is_complete
        elif call and target is not Role.UNRELATED:
            found.is_complete = False

    def _passed(self, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Passed:
        if any(isinstance(argument, ast.Starred) for argument in arguments):
            return {}
        passed: Passed = dict(enumerate(map(self._origin, arguments)))
        return passed | {one.arg: self._origin(one.value) for one in keywords if one.arg}

    def by_name(self, passed: Passed) -> Passed:
        """The arguments of a call of this function, by the names of its parameters."""
        names: dict[int | str, str] = dict(enumerate(self._parameters))
        return {names.get(key, key): origin for key, origin in passed.items()}

    def _origin(self, value: ast.expr, seen: frozenset[str] = frozenset()) -> Origin | None:
        """*seen* are the variables whose assignments are being traced."""
        match value:
            case ast.Name(id=name) if name not in seen:
                return self._origin_of_variable(name, seen | {name})
            case ast.Constant(value=int(number)) if value in self._cases and type(number) is int:
                parameter, word = self._cases[value]
                return Origin(parameter, ((word, number),))
            case ast.IfExp():
                return common(self._origin(branch, seen) for branch in (value.body, value.orelse))
            case ast.Subscript(value=table, slice=key):
                return self._looked_up(table, self._origin(key, seen))
            case ast.Call(func=ast.Attribute(attr=method) as of) if method in _CONVERTING_METHODS:
                return self._origin(of.value, seen)
            case ast.Call(func=ast.Name(id=name), args=[argument]) if name in _CONVERSIONS:
                return self._origin(argument, seen)
            case ast.Call(args=[argument], keywords=[]):
                return self._translated(value.func, self._origin(argument, seen))
        return Origin("") if isinstance(value, _ARITHMETIC) else None

    def _origin_of_variable(self, name: str, seen: frozenset[str]) -> Origin | None:
        origins = [self._origin(one, seen) if one else None for one in self._assigned.get(name, [])]
        if name in self._parameters:
            # Code often fills in a default or converts a parameter, which stays the same thing.
            return common(one for one in origins if one and one.numbers) or Origin(name)
        return common(origins)

    @cached_property
    def _assigned(self) -> dict[str, list[ast.expr | None]]:
        """The values of each variable. None is one from a loop, an unpacking or the like."""
        plain = {
            id(one.targets[0]): one.value for one in self._nodes if isinstance(one, ast.Assign)
        }
        by_name: dict[str, list[ast.expr | None]] = {}
        for node in self._nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                by_name.setdefault(node.id, []).append(plain.get(id(node)))
        return by_name

    @cached_property
    def _cases(self) -> dict[ast.AST, tuple[str, str]]:
        """For the code under ``if mode == "sum":``, that parameter and that word."""
        cases: dict[ast.AST, tuple[str, str]] = {}
        for node in self._nodes:
            match node:
                case ast.If(
                    test=ast.Compare(ast.Name(id=name), [ast.Eq()], [ast.Constant(value=str(word))])
                ) if name in self._parameters:
                    for statement in node.body:
                        cases |= dict.fromkeys(ast.walk(statement), (name, word))
        return cases

    def _looked_up(self, table: ast.expr, key: Origin | None) -> Origin | None:
        """For ``MODES[mode]``."""
        if isinstance(table, ast.Dict):
            entries: object = {
                word.value: number.value
                for word, number in zip(table.keys, table.values, strict=True)
                if isinstance(word, ast.Constant) and isinstance(number, ast.Constant)
            }
        else:
            entries = self._function.resolve(table)
        if not key or not key.parameter or not isinstance(entries, Mapping):
            return None
        numbers = [(w, n) for w, n in entries.items() if isinstance(w, str) and isinstance(n, int)]
        return Origin(key.parameter, tuple((w, int(n)) for w, n in numbers)) if numbers else None

    def _translated(self, name: ast.expr, argument: Origin | None) -> Origin | None:
        """For ``number_of(mode)``, where that function turns words into numbers."""
        target = self._function.resolve(name)
        if not argument or not isinstance(target, Function) or self._depth >= _MAX_DEPTH:
            return None
        result = _Body(target, self._depth + 1).result()
        return Origin(argument.parameter, result.numbers) if result and result.numbers else None

    def result(self) -> Origin | None:
        returned = (node.value for node in self._nodes if isinstance(node, ast.Return))
        return common(self._origin(value) for value in returned if value)


def common(origins: Iterable[Origin | None]) -> Origin | None:
    """What all *origins* agree on. Beside those that turn words into numbers, no other counts."""
    every = list(origins)
    numbered = [origin for origin in every if origin and origin.numbers]
    parameters = {origin and origin.parameter for origin in numbered or every}
    parameter = parameters.pop() if len(parameters) == 1 else None
    numbers = dict(pair for origin in numbered for pair in origin.numbers)
    return None if parameter is None else Origin(parameter, tuple(numbers.items()))


def _through(inner: Passed, given: Passed) -> Passed:
    """A call inside a helper, in terms of the function that has *given* the helper its values."""

    def outer(origin: Origin | None) -> Origin | None:
        if origin is None or not origin.parameter:
            return origin
        source = given.get(origin.parameter)
        return source and Origin(source.parameter, origin.numbers or source.numbers)

    return {key: outer(origin) for key, origin in inner.items()} if given else {}
