"""Interpreting the statements of a file, and the calls of the project's own functions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.analysis.python import builtin_operations
from sphinxext_opdocs.analysis.python.evaluator import Evaluator
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.torch_library import LibraryApi
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Builtin,
    Either,
    ExternalName,
    FunctionNode,
    LazyImport,
    PythonCall,
    PythonFunction,
    PythonObject,
    Scope,
    is_plain,
    one_of,
)
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError

_MAX_NESTED_CALLS = 12
_MAX_STEPS = 200_000
#: A function with at most this many statements may well build a name or a schema, so it is
#: interpreted even if it registers nothing, as long as fewer than so many calls are open.
_SMALL_FUNCTION_STATEMENTS = 4
_SMALL_FUNCTION_DEPTH = 3
#: The hidden variable in which a call collects the values that it may return.
_RETURNED = "<results>"


class Interpreter(Evaluator):
    """Goes through files as Python would, but takes both branches of an undecided condition.

    It enters only functions that are small, or for whose syntax tree *may_register* is true. What
    the files register is collected in ``api``.

    An interpreter reads each module once and keeps its variables. So it must not be shared between
    two results of a ``Memo``, or the second would not depend on the files that the first has read.
    """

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
        self._call_stack: list[FunctionNode] = []
        self._steps = 0
        #: The functions that may register, and that nothing has called so far.
        self.uncalled: dict[FunctionNode, PythonFunction] = {}
        self._called: set[FunctionNode] = set()

    def module(self, file: str) -> Scope:
        """Return the global variables of *file*, and interpret it if this is the first time."""
        if file not in self._scopes:
            # The scope is stored first, so that a circular import finds it half filled.
            scope = Scope(file, names={"__name__": self.modules.module_name(file)})
            self._scopes[file] = scope
            importers_stack, importers_steps = self._call_stack, self._steps
            self._call_stack, self._steps = [], 0
            with self.api.reporting(Location(file)), self.api.in_use(True):
                self._block(self.modules.tree(file).body, scope)
            self._call_stack, self._steps = importers_stack, importers_steps
        return self._scopes[file]

    def call_with_unknowns(self, function: PythonFunction, *, is_used: bool) -> None:
        """Interpret a function that nothing has called, with unknown required arguments.

        Faults in it are reported only if it *is_used*.
        """
        self._steps = 0
        with self.api.reporting(function.location), self.api.in_use(is_used):
            self._run(function, PythonCall((), {}, function.location))

    def call(self, callee: Any, call: PythonCall) -> Any:
        match callee:
            case Either(choices=choices):
                return one_of([self.call(choice, call) for choice in choices])
            case PythonFunction(node=node):
                return self._run(callee, call) if self._is_worth_running(node) else UNKNOWN
            case PythonObject(is_class=True):
                instance = PythonObject(bases=(callee,))
                self.call(self.attribute(instance, "__init__"), call)
                return instance
            case PythonObject():
                return self.call(self.attribute(callee, "__call__"), call)
            case ExternalName(dotted=name):
                return self._call_external(name, call)
        return callee(call) if callable(callee) else UNKNOWN

    def _is_worth_running(self, node: FunctionNode) -> bool:
        is_small = isinstance(node, ast.Lambda) or len(node.body) <= _SMALL_FUNCTION_STATEMENTS
        if is_small and len(self._call_stack) < _SMALL_FUNCTION_DEPTH:
            return True
        return self._may_register(node)

    def _call_external(self, name: str, call: PythonCall) -> Any:
        """Call a function that the files do not define."""
        match name, call.arguments:
            case "getattr", (owner, str(attribute), *_):
                return self.attribute(owner, attribute)
            case "setattr", (owner, str(attribute), value):
                self._set_attribute(owner, attribute, value)
            case "functools.partial", (function, *fixed_arguments):
                return self._partial(function, fixed_arguments, call.keywords)
        builtin = builtin_operations.function(name)
        return builtin(call) if builtin else self.api.call(name, call)

    def _partial(self, function: Any, arguments: list[Any], keywords: dict[Any, Any]) -> Builtin:
        def call_with_rest(rest: PythonCall) -> Any:
            all_arguments = (*arguments, *rest.arguments)
            whole = PythonCall(all_arguments, keywords | rest.keywords, rest.location)
            return self.call(function, whole)

        return call_with_rest

    def _run(self, function: PythonFunction, call: PythonCall) -> Any:
        """Interpret the body of *function*, and return what it may return."""
        node = function.node
        has_recursed = self._call_stack.count(node) > 1
        if has_recursed or len(self._call_stack) > _MAX_NESTED_CALLS:
            return UNKNOWN
        self._called.add(node)
        self.uncalled.pop(node, None)
        scope = Scope(function.scope.file, function.scope, self._bind_arguments(function, call))
        scope.is_unused = not self.api.is_in_use
        self._call_stack.append(node)
        try:
            if isinstance(node, ast.Lambda):
                return self.value(node.body, scope)
            returned: list[Any] = []
            scope.names[_RETURNED] = returned
            always_returns = self._block(node.body, scope)
            return one_of(returned if always_returns else [*returned, None])
        finally:
            self._call_stack.pop()

    def _bind_arguments(self, function: PythonFunction, call: PythonCall) -> dict[str, Any]:
        """Return the value of each of the function's parameters in this call."""
        declared = function.node.args
        positional = [parameter.arg for parameter in (*declared.posonlyargs, *declared.args)]
        names = [*positional, *(parameter.arg for parameter in declared.kwonlyargs)]
        no_defaults = [None] * (len(positional) - len(declared.defaults))
        defaults = (*no_defaults, *declared.defaults, *declared.kw_defaults)
        given = dict(zip(positional, call.arguments, strict=False)) | call.keywords
        # An unknown `**options` may override any default.
        defaults_apply = UNKNOWN not in call.keywords
        bound = {}
        for name, default in zip(names, defaults, strict=True):
            if name in given:
                bound[name] = given[name]
            elif default and defaults_apply:
                bound[name] = self.value(default, function.scope)
            else:
                bound[name] = UNKNOWN
        if declared.vararg:
            bound[declared.vararg.arg] = call.arguments[len(positional) :]
        if declared.kwarg:
            bound[declared.kwarg.arg] = {
                name: value for name, value in call.keywords.items() if name not in names
            }
        return bound

    def _block(self, statements: Sequence[ast.stmt], scope: Scope) -> bool:
        """Interpret *statements* until one certainly jumps away, and return whether one did.

        The jumps are ``return``, ``raise``, ``continue`` and ``break``.
        """
        return any(self._statement(statement, scope) for statement in statements)

    def _statement(self, node: ast.stmt, scope: Scope) -> bool:
        """Interpret one statement, and return whether it certainly jumps away."""
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise OpdocsError(
                f"following this file takes more than {_MAX_STEPS:,} steps. Leave it out of 'path'",
                Location(scope.file, node.lineno),
                code="too-complex",
            )
        match node:
            case ast.If(test=test, body=body, orelse=orelse):
                holds = self.truth(test, scope)
                if holds is None:
                    return self._branches([body, orelse], scope)
                return self._branches([body if holds else orelse], scope)
            case ast.Try(body=body, handlers=handlers, orelse=orelse, finalbody=finalbody):
                jumps = self._block(body + orelse, scope)
                # A handler may register operators too. It gets a copy of the variables, because
                # we go on as if the `try` had succeeded.
                for handler in handlers:
                    self._block(handler.body, replace(scope, names=dict(scope.names)))
                return self._block(finalbody, scope) or jumps
            case ast.Match(cases=cases):
                # The empty block is for when no case matches.
                self._branches([[], *(case.body for case in cases)], scope)
            case ast.For(target=target, iter=items, body=body):
                for item in self.items_of(items, scope):
                    self.assign(target, item, scope)
                    self._block(body, scope)
            case ast.While(body=body):
                # The body is taken to run once or not at all.
                self._branches([body, []], scope)
            case ast.With(items=items, body=body):
                for entered in items:
                    value = self.value(entered.context_expr, scope)
                    if entered.optional_vars:
                        self.assign(entered.optional_vars, value, scope)
                return self._block(body, scope)
            case ast.Return(value=result):
                scope.names.get(_RETURNED, []).append(self.value(result, scope))
            case _:
                self._simple_statement(node, scope)
        return isinstance(node, (ast.Return, ast.Raise, ast.Continue, ast.Break))

    def _branches(self, blocks: list[list[ast.stmt]], scope: Scope) -> bool:
        """Interpret blocks of which one runs, and return whether all of them jump away.

        Each starts from the same variables. Afterwards, a variable may have any of the values that
        it has at the end of a block.
        """
        before = scope.names
        endings = []
        for block in blocks:
            scope.names = dict(before) if len(blocks) > 1 else before
            if not self._block(block, scope):
                endings.append(scope.names)
        scope.names = before
        changed: set[str] = set()
        for ending in endings:
            changed.update(name for name in ending if ending[name] is not before.get(name))
        for name in changed:
            before[name] = one_of([ending[name] for ending in endings if name in ending])
        return not endings

    def _simple_statement(self, node: ast.stmt, scope: Scope) -> None:
        """Interpret a statement that neither branches nor jumps."""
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
                left, right = self.value(target, scope), self.value(expression, scope)
                self.assign(target, builtin_operations.binary_operation(op, left, right), scope)
            case ast.Import(names=aliases):
                for alias in aliases:
                    # `import a.b` binds `a`, and `import a.b as c` binds `a.b`.
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    scope.names[alias.asname or module] = LazyImport(module)
            case ast.ImportFrom(module=module, names=[ast.alias(name="*")], level=level):
                scope.star_imports.append(LazyImport(module or "", level))
            case ast.ImportFrom(module=module, names=aliases, level=level):
                for alias in aliases:
                    scope.names[alias.asname or alias.name] = LazyImport(
                        module or "", level, alias.name
                    )
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                scope.names[name] = self._define_function(node, scope)
            case ast.ClassDef(name=name, bases=bases, body=body):
                inner = Scope(scope.file, scope)
                self._block(body, inner)
                inherited = tuple(self.value(base, scope) for base in bases)
                scope.names[name] = PythonObject(inner.names, inherited, is_class=True)

    def _define_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Scope) -> Any:
        """Return what a ``def`` binds to its name: the function, after its decorators."""
        value: Any = PythonFunction(node, scope)
        # Only the body counts here. The decorators run now, whether it is ever called or not.
        if node not in self._called and self._may_register(ast.Module(node.body, [])):
            self.uncalled[node] = value
        if not self._applies_decorators:
            return value
        for decorator in reversed(node.decorator_list):
            call = PythonCall((value,), {}, Location(scope.file, decorator.lineno))
            decorated = self.call(self.value(decorator, scope), call)
            # Most decorators that cannot be followed keep the function's signature and docstring.
            if decorated is not UNKNOWN and decorated is not None:
                value = decorated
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
            self.api.attach_docstring(owner, value)
        if isinstance(owner, PythonObject):
            owner.attributes[name] = value
