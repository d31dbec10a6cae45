"""Working out what an expression is, as far as the text of the files tells."""

from __future__ import annotations

import abc
import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.analysis.python import builtin_operations
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Either,
    Import,
    LocatedString,
    Name,
    Object,
    PythonCall,
    PythonFunction,
    Scope,
    choices_of,
    is_plain,
    made_from,
    one_of,
)
from sphinxext_opdocs.model import Location


class Evaluator(abc.ABC):
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._resolving: set[tuple[str, Import]] = set()

    @abc.abstractmethod
    def call(self, callee: Any, call: PythonCall) -> Any: ...

    @abc.abstractmethod
    def module(self, file: str) -> Scope: ...

    @abc.abstractmethod
    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None: ...

    def value(self, node: ast.AST | None, scope: Scope) -> Any:
        match node:
            case None:
                return None
            case ast.Constant(value=str(text)):
                return LocatedString.at(text, Location(scope.file, node.lineno))
            case ast.Constant(value=constant):
                return constant if is_plain(constant) else UNKNOWN
            case ast.Name(id=name):
                return self.look_up(name, scope)
            case ast.Attribute(value=owner, attr=name):
                return self.attribute(self.value(owner, scope), name)
            case ast.Call():
                return self._called(node, scope)
            case ast.JoinedStr(values=pieces):
                parts = [self.value(piece, scope) for piece in pieces]
                is_known = all(map(is_plain, parts))
                return made_from("".join(map(str, parts)), parts) if is_known else UNKNOWN
            case ast.FormattedValue(value=inner, format_spec=None, conversion=-1):
                return self.value(inner, scope)
            case ast.Tuple(elts=items) | ast.Set(elts=items):
                return tuple(self._items(items, scope))
            case ast.List(elts=items):
                return list(self._items(items, scope))
            case ast.Dict(keys=keys, values=values):
                return self._entries(list(zip(keys, values, strict=True)), scope)
            case ast.Subscript(value=owner, slice=index):
                return builtin_operations.item(self.value(owner, scope), self.value(index, scope))
            case ast.Slice(lower=lower, upper=upper, step=step):
                return slice(*(self.value(part, scope) for part in (lower, upper, step)))
            case ast.Lambda():
                return PythonFunction(node, scope)
            case ast.ListComp(generators=[loop]) | ast.GeneratorExp(generators=[loop]):
                return self._comprehension(node.elt, loop, scope)
        return self._operation(node, scope)

    def look_up(self, name: str, scope: Scope) -> Any:
        while name not in scope.names and scope.parent:
            scope = scope.parent
        if name in scope.names:
            return one_of(self._followed(v, scope.file) for v in choices_of(scope.names[name]))
        for star in scope.star_imports:
            found = self._followed(replace(star, attribute=name), scope.file)
            if not isinstance(found, Name) or not found.dotted.endswith(f"{star.module}.{name}"):
                return found
        return Name(name)

    def attribute(self, owner: Any, name: str) -> Any:
        match owner:
            case Name(dotted=dotted) if dotted:
                return self._member(dotted, name)
            case Either(choices=choices):
                return one_of(self.attribute(choice, name) for choice in choices)
            case PythonFunction() if name in ("__name__", "__doc__"):
                text = owner.name if name == "__name__" else owner.docstring
                return LocatedString.at(text, owner.location, owner)
            case Object() if name in owner.attributes:
                return owner.attributes[name]
            case Object():
                inherited = (self.attribute(base, name) for base in owner.bases)
                found = next((value for value in inherited if value is not UNKNOWN), UNKNOWN)
                return found if owner.is_class else self._bound(found, owner)
        return builtin_operations.method(owner, name)

    def _bound(self, member: Any, instance: Object) -> Any:
        if not isinstance(member, PythonFunction):
            return member
        return lambda call: self.call(member, replace(call, arguments=(instance, *call.arguments)))

    def _member(self, module: str, name: str) -> Any:
        file = None if module.partition(".")[0] == "torch" else self.modules.find(module)
        scope = self.module(file) if file else Scope("")
        found = self.look_up(name, scope)
        is_missing = found is UNKNOWN and self.modules.find(f"{module}.{name}")
        return Name(f"{module}.{name}") if found == Name(name) or is_missing else found

    def _followed(self, value: Any, file: str) -> Any:
        if not isinstance(value, Import):
            return value
        module = self.modules.absolute(value.module, value.level, file)
        if not value.attribute or (file, value) in self._resolving:
            return Name(".".join(filter(None, [module, value.attribute])))
        self._resolving.add((file, value))
        try:
            return self._member(module, value.attribute)
        finally:
            self._resolving.remove((file, value))

    def _called(self, node: ast.Call, scope: Scope) -> Any:
        callee = self.value(node.func, scope)
        if isinstance(node.func, ast.Attribute) and callee is UNKNOWN:
            callee = Name(f".{node.func.attr}")  # a method of something unknown
        named = [(k.arg and ast.Constant(k.arg, lineno=k.lineno), k.value) for k in node.keywords]
        keywords = self._entries(named, scope)
        arguments = tuple(self._items(node.args, scope))
        location = Location(scope.file, node.lineno)
        return self.call(callee, PythonCall(arguments, keywords, location))

    def _items(self, nodes: list[ast.expr], scope: Scope) -> Iterator[Any]:
        for node in nodes:
            if isinstance(node, ast.Starred):
                yield from self.each(node.value, scope)
            else:
                yield self.value(node, scope)

    def each(self, node: ast.expr, scope: Scope) -> list[Any]:
        """One unknown item stands for those of an unknown collection."""
        found = self.value(node, scope)
        return list(found) if isinstance(found, (list, tuple, dict)) else [UNKNOWN]

    def _entries(self, pairs: list[tuple[Any, ast.expr]], scope: Scope) -> dict[Any, Any]:
        entries = {}
        for key_node, value_node in pairs:
            key, value = self.value(key_node, scope), self.value(value_node, scope)
            if key_node:
                entries[key if is_plain(key) else UNKNOWN] = value
            else:
                entries |= value if isinstance(value, dict) else {UNKNOWN: UNKNOWN}
        return entries

    def _comprehension(self, element: ast.expr, loop: ast.comprehension, scope: Scope) -> Any:
        inner, found = Scope(scope.file, scope), []
        for item in self.each(loop.iter, scope):
            self.assign(loop.target, item, inner)
            verdicts = [builtin_operations.truth(self.value(test, inner)) for test in loop.ifs]
            if False not in verdicts:
                value = self.value(element, inner)
                found.append(value if all(verdicts) else UNKNOWN)
        return found

    def _operation(self, node: ast.AST, scope: Scope) -> Any:
        match node:
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                return builtin_operations.combined(
                    op, self.value(left, scope), self.value(right, scope)
                )
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                number = self.value(operand, scope)
                return -number if isinstance(number, (int, float)) else UNKNOWN
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                verdict = builtin_operations.truth(self.value(operand, scope))
                return UNKNOWN if verdict is None else not verdict
            case ast.IfExp(test=test, body=body, orelse=orelse):
                verdict = builtin_operations.truth(self.value(test, scope))
                branches = [body] * (verdict is not False) + [orelse] * (verdict is not True)
                return one_of([self.value(branch, scope) for branch in branches])
            case ast.BoolOp(op=op, values=operands):
                return self._short_circuit(operands, scope, stops_at=isinstance(op, ast.Or))
        return UNKNOWN

    def _short_circuit(self, operands: list[ast.expr], scope: Scope, *, stops_at: bool) -> Any:
        possible = []
        for operand in operands:
            verdict = builtin_operations.truth(value := self.value(operand, scope))
            if verdict in (None, stops_at) or operand is operands[-1]:
                possible.append(value)
            if verdict == stops_at:
                break
        return one_of(possible)
