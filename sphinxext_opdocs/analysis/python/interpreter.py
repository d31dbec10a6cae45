"""Following a file's statements, and the project's own functions where they may register."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.analysis.python import builtin_operations
from sphinxext_opdocs.analysis.python.evaluator import Evaluator
from sphinxext_opdocs.analysis.python.modules import Modules, name_of
from sphinxext_opdocs.analysis.python.torch_library import LibraryApi
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Either,
    FunctionNode,
    Import,
    Name,
    Object,
    PythonCall,
    PythonFunction,
    Scope,
    is_plain,
    one_of,
)
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError

_MAX_NESTED_CALLS = 12
_MAX_STEPS = 200_000
#: A function with so few statements may well build a name, so it is followed too.
_SMALL = 4
_RESULTS = "<results>"


class Interpreter(Evaluator):
    def __init__(
        self,
        modules: Modules,
        may_register: Callable[[ast.AST], bool],
        *,
        applies_decorators: bool = True,
    ) -> None:
        super().__init__(modules)
        self._may_register = may_register
        self._applies_decorators = applies_decorators
        self.api = LibraryApi(self)
        self._scopes: dict[str, Scope] = {}
        self._stack: list[FunctionNode] = []
        self._steps = 0
        #: The functions that may register, and that nothing has called so far.
        self.uncalled: dict[FunctionNode, PythonFunction] = {}
        self._called_once: set[FunctionNode] = set()

    def module(self, file: str) -> Scope:
        if file not in self._scopes:
            scope = self._scopes[file] = Scope(file, names={"__name__": name_of(file)})
            outer, self._stack, self._steps = (self._stack, self._steps), [], 0
            with self.api.reporting(Location(file)), self.api.in_use(True):
                self._block(self.modules.tree(file).body, scope)
            self._stack, self._steps = outer
        return self._scopes[file]

    def call_with_unknowns(self, function: PythonFunction, *, is_used: bool) -> None:
        self._steps = 0
        with self.api.reporting(function.location), self.api.in_use(is_used):
            self._run(function, PythonCall((), {}, function.location))

    def call(self, callee: Any, call: PythonCall) -> Any:
        match callee:
            case Either(choices=choices):
                return one_of([self.call(choice, call) for choice in choices])
            case PythonFunction(node=node):
                is_small = isinstance(node, ast.Lambda) or len(node.body) <= _SMALL
                is_worth_it = (is_small and len(self._stack) < 3) or self._may_register(node)
                return self._run(callee, call) if is_worth_it else UNKNOWN
            case Object(is_class=True):
                instance = Object(bases=(callee,))
                self.call(self.attribute(instance, "__init__"), call)
                return instance
            case Object():
                return self.call(self.attribute(callee, "__call__"), call)
            case Name(dotted=name):
                return self._call_outside(name, call)
        return callee(call) if callable(callee) else UNKNOWN

    def _call_outside(self, name: str, call: PythonCall) -> Any:
        match name, call.arguments:
            case "getattr", (owner, str(attribute), *_):
                return self.attribute(owner, attribute)
            case "setattr", (owner, str(attribute), value):
                self._set_attribute(owner, attribute, value)
            case "functools.partial", (function, *first):
                return lambda rest: self.call(
                    function,
                    PythonCall(
                        (*first, *rest.arguments), call.keywords | rest.keywords, rest.location
                    ),
                )
        known = builtin_operations.function(name)
        return known(call) if known else self.api.call(name, call)

    def _run(self, function: PythonFunction, call: PythonCall) -> Any:
        node = function.node
        if self._stack.count(node) > 1 or len(self._stack) > _MAX_NESTED_CALLS:
            return UNKNOWN
        self._called_once.add(node)
        self.uncalled.pop(node, None)
        scope = Scope(function.scope.file, function.scope, self._bound_arguments(function, call))
        scope.is_unused = not self.api.is_in_use
        self._stack.append(node)
        try:
            if isinstance(node, ast.Lambda):
                return self.value(node.body, scope)
            results = scope.names[_RESULTS] = []
            has_returned = self._block(node.body, scope)
            return one_of(results if has_returned else [*results, None])
        finally:
            self._stack.pop()

    def _bound_arguments(self, function: PythonFunction, call: PythonCall) -> dict[str, Any]:
        declared = function.node.args
        positional = [a.arg for a in (*declared.posonlyargs, *declared.args)]
        names = [*positional, *(a.arg for a in declared.kwonlyargs)]
        defaults = [None] * (len(positional) - len(declared.defaults))
        given = dict(zip(positional, call.arguments, strict=False)) | call.keywords
        bound = {
            name: given[name] if name in given else self._default(default, function, call)
            for name, default in zip(
                names, (*defaults, *declared.defaults, *declared.kw_defaults), strict=True
            )
        }
        if declared.vararg:
            bound[declared.vararg.arg] = call.arguments[len(positional) :]
        if declared.kwarg:
            bound[declared.kwarg.arg] = {k: v for k, v in call.keywords.items() if k not in names}
        return bound

    def _default(self, node: ast.expr | None, function: PythonFunction, call: PythonCall) -> Any:
        is_used = node and UNKNOWN not in call.keywords
        return self.value(node, function.scope) if is_used else UNKNOWN

    def _block(self, statements: Sequence[ast.stmt], scope: Scope) -> bool:
        """Whether it certainly leaves its block."""
        return any(self._statement(statement, scope) for statement in statements)

    def _statement(self, node: ast.stmt, scope: Scope) -> bool:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise OpdocsError(
                f"following this file takes more than {_MAX_STEPS:,} steps. Leave it out of 'path'",
                Location(scope.file, node.lineno),
                code="too-complex",
            )
        match node:
            case ast.If(test=test, body=body, orelse=orelse):
                verdict = builtin_operations.truth(self.value(test, scope))
                taken = [body] * (verdict is not False) + [orelse] * (verdict is not True)
                return self._branches(taken, scope)
            case ast.Try(body=body, handlers=handlers, orelse=orelse, finalbody=finalbody):
                leaves = self._block(body + orelse, scope)
                for handler in handlers:  # the names of the attempt are the ones to go on with
                    self._block(handler.body, replace(scope, names=dict(scope.names)))
                return self._block(finalbody, scope) or leaves
            case ast.Match(cases=cases):
                self._branches([[], *(case.body for case in cases)], scope)
            case ast.For(target=target, iter=items, body=body):
                for item in self.each(items, scope):
                    self.assign(target, item, scope)
                    self._block(body, scope)
            case ast.While(body=body):
                self._branches([body, []], scope)
            case ast.With(items=items, body=body):
                for entered in items:
                    value = self.value(entered.context_expr, scope)
                    if entered.optional_vars:
                        self.assign(entered.optional_vars, value, scope)
                return self._block(body, scope)
            case ast.Return(value=result):
                scope.names.get(_RESULTS, []).append(self.value(result, scope))
            case _:
                self._simple_statement(node, scope)
        return isinstance(node, (ast.Return, ast.Raise, ast.Continue, ast.Break))

    def _branches(self, blocks: list[list[ast.stmt]], scope: Scope) -> bool:
        before, ends = scope.names, []
        for block in blocks:
            scope.names = dict(before) if len(blocks) > 1 else before
            if not self._block(block, scope):
                ends.append(scope.names)
        scope.names = before
        for name in {name for end in ends for name in end if end[name] is not before.get(name)}:
            before[name] = one_of([end[name] for end in ends if name in end])
        return not ends

    def _simple_statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Expr(value=expression):
                self.value(expression, scope)
            case ast.Assign(targets=targets, value=expression):
                value = self.value(expression, scope)
                for target in targets:
                    self.assign(target, value, scope)
            case ast.AnnAssign(target=target, value=ast.expr() as expression):
                self.assign(target, self.value(expression, scope), scope)
            case ast.AugAssign(target=target, op=op, value=expression):
                parts = self.value(target, scope), self.value(expression, scope)
                self.assign(target, builtin_operations.combined(op, *parts), scope)
            case ast.Import(names=aliases):
                for alias in aliases:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    scope.names[alias.asname or module] = Import(module)
            case ast.ImportFrom(module=module, names=[ast.alias(name="*")], level=level):
                scope.star_imports.append(Import(module or "", level))
            case ast.ImportFrom(module=module, names=aliases, level=level):
                for alias in aliases:
                    scope.names[alias.asname or alias.name] = Import(
                        module or "", level, alias.name
                    )
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                scope.names[name] = self._defined(node, scope)
            case ast.ClassDef(name=name, bases=bases, body=body):
                self._block(body, inner := Scope(scope.file, scope))
                inherited = tuple(self.value(base, scope) for base in bases)
                scope.names[name] = Object(inner.names, inherited, is_class=True)

    def _defined(self, node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Scope) -> Any:
        value: Any = PythonFunction(node, scope)
        if node not in self._called_once and self._may_register(ast.Module(node.body, [])):
            self.uncalled[node] = value
        for decorator in reversed(node.decorator_list) if self._applies_decorators else ():
            call = PythonCall((value,), {}, Location(scope.file, decorator.lineno))
            decorated = self.call(self.value(decorator, scope), call)
            # Most decorators that cannot be followed keep the function's signature and docstring.
            value = value if decorated is UNKNOWN or decorated is None else decorated
        return value

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name(id=name):
                scope.names[name] = value
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                fits = isinstance(value, (list, tuple)) and len(value) == len(targets)
                for position, part in enumerate(targets):
                    self.assign(part, value[position] if fits else UNKNOWN, scope)
            case ast.Attribute(value=owner, attr=name):
                self._set_attribute(self.value(owner, scope), name, value)
            case ast.Subscript(value=owner, slice=index):
                entries, key = self.value(owner, scope), self.value(index, scope)
                if isinstance(entries, dict):
                    entries[key if is_plain(key) else UNKNOWN] = value

    def _set_attribute(self, owner: Any, name: str, value: Any) -> None:
        if name == "__doc__":
            self.api.attach(owner, value)
        if isinstance(owner, Object):
            owner.attributes[name] = value
