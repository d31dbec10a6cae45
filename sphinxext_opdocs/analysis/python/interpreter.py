"""The interpreter as a whole: reading modules, choosing what a call does, and keeping to limits."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.python import (
    attributes,
    calls,
    classes,
    evaluator,
    loops,
    standard_library,
    statements,
    syntax,
    torch_names,
)
from sphinxext_opdocs.analysis.python.forgetting import escape, forget_code, parts_of
from sphinxext_opdocs.analysis.python.machine import Machine, OutOfSteps
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.paths import Jump, raised
from sphinxext_opdocs.analysis.python.sites import Sites
from sphinxext_opdocs.analysis.python.torch_library import LibraryApi
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    Bound,
    Definer,
    Either,
    ExternalName,
    FunctionNode,
    Method,
    PythonCall,
    PythonFunction,
    PythonObject,
    Scope,
    choices_of,
    one_of,
)
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError

#: A step is one statement or one expression. This many are allowed for each top-level statement.
_MAX_STEPS = 200_000
#: Each new operator earns more, so that a long loop of definitions is never cut short.
_STEPS_PER_OPERATOR = 1_000
#: For one call of a function that registers nothing, if its result may go into a definition.
_STEPS_FOR_A_VALUE = 30_000
#: The same, if nothing suggests that it does.
_STEPS_IN_PASSING = 200
#: For an uncalled function that only changes a table, which otherwise just becomes unknown.
_STEPS_FOR_A_WRITER = 1_000
_MAX_NESTED_CALLS = 40
#: Decorators from these modules keep a function's name, its signature and what it does.
_KEEPING_DECORATORS = ("torch.", "typing.", "typing_extensions.", "abc.")
_CACHES = ("functools.cache", "functools.lru_cache")
#: The methods of a logger change nothing that they are given.
_LOGGING = ("debug", "info", "warning", "error")


class Interpreter(Machine):
    """Goes through files as Python would, but takes both branches of an undecided condition.

    It spends its steps on the code around *sites*. What the files register is collected in ``api``.

    An interpreter reads each module once and keeps its variables. So it must not be shared between
    two results of a ``Memo``, or the second would not depend on the files that the first has read.
    """

    def __init__(self, modules: Modules, sites: Sites, *, applies_decorators: bool = True) -> None:
        super().__init__(modules)
        self.imports_at_once = sites.has_shared_state
        self.api = LibraryApi(self, on_new_operator=partial(self.spend, -_STEPS_PER_OPERATOR))
        #: The functions that may register, and that nothing has called so far.
        self.uncalled: dict[FunctionNode, PythonFunction] = {}
        self._sites = sites
        self._applies_decorators = applies_decorators
        self._called: set[FunctionNode] = set()
        self._call_stack: list[FunctionNode] = []
        #: Whether the top-level statement that is being run bears on a registration.
        self._is_relevant = False
        #: The functions that were found to take too many steps to be run in passing.
        self._long_functions: set[FunctionNode] = set()

    def value(self, node: ast.AST | None, scope: Scope) -> Any:
        return evaluator.evaluate(self, node, scope)

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        statements.assign(self, target, value, scope)

    def for_each(self, collection: Any, visit: Callable[[Any], Any]) -> None:
        loops.for_each(self, collection, visit)

    def on_docstring(self, owner: Any, text: Any) -> None:
        self.api.attach_docstring(owner, text)

    def on_function(self, function: Any) -> None:
        is_new = function.node not in self._called and not self.trace.is_rehearsal
        if is_new and function.node in self._sites.functions:
            self.uncalled[function.node] = function

    def named(self, dotted: str) -> Any:
        """Return what a dotted name refers to, following the files' imports."""
        self.steps_left = _MAX_STEPS
        top_level, *names = dotted.split(".")
        value: Any = ExternalName(top_level)
        with contextlib.suppress(Jump, OutOfSteps, RecursionError):
            for name in names:
                value = attributes.attribute(self, value, name)
            return value
        return UNKNOWN

    def module(self, file: str) -> Scope:
        if file not in self.scopes and (package := self.modules.package_of(file)):
            self.module(package)
        if file in self.scopes:
            return self.scopes[file]
        outer = self._call_stack, self.steps_left, self._is_relevant
        self._call_stack = []
        self.unfinished.add(file)
        try:
            with self.paths.importing(), self.trace.apart():
                # The scope is stored first, so that a circular import finds it half filled.
                variables = {"__name__": self.modules.module_name(file)}
                self.scopes[file] = Scope(file, kind="module", slots=variables)
                self._run_module(self.scopes[file])
        finally:
            self.unfinished.remove(file)
            self._call_stack, self.steps_left, self._is_relevant = outer
        return self.scopes[file]

    def _run_module(self, scope: Scope) -> None:
        body: list[ast.stmt] = []
        with self.api.reporting(Location(scope.file)):
            body = self.modules.tree(scope.file).body
        for statement in body:
            run = partial(statements.run_statement, self, statement, scope)
            if not self._run_outermost(run, statement, Location(scope.file, statement.lineno)):
                if isinstance(statement, ast.Raise):
                    return
                forget_code(self, statement, scope)

    def call_with_unknowns(self, function: PythonFunction, *, is_used: bool) -> None:
        """Interpret a function that nothing has called, as something that may yet happen.

        Its required arguments are unknown. Faults in it are reported only if it *is_used*.
        """
        self._note_call(function)
        call = PythonCall((), {}, function.location)
        run = partial(self.paths.maybe, partial(self._run, function, call))
        node = function.node
        only_writes = node in self._sites.writers and node not in self._sites.around_definitions
        steps = _STEPS_FOR_A_WRITER if only_writes else _MAX_STEPS
        with self.trace.apart(is_unused=not is_used):
            if not self._run_outermost(run, node, function.location, steps):
                escape(self, function)

    def _run_outermost(
        self, run: Callable[[], Any], node: ast.AST, location: Location, steps: int = _MAX_STEPS
    ) -> bool:
        """Run code that has a limit of its own, and return whether it came to its end."""
        self.steps_left = steps
        self._is_relevant = node in self._sites.relevant
        try:
            run()
        except Jump:
            cause = "this code seems to raise an exception. If it does not, simplify it"
        except OutOfSteps:
            cause = f"following this code takes more than {_MAX_STEPS:,} steps. Simplify it"
        except RecursionError:
            cause = "this is nested too deeply to follow. Flatten it"
        else:
            return True
        if node in self._sites.around_definitions:
            with self.api.reporting(location):
                raise OpdocsError(cause, code="too-complex")
            self.trace.answered.add(node)
        return False

    def call(self, callee: Any, call: PythonCall) -> Any:
        self.spend()
        result = NotImplemented
        match callee:
            case Either(choices=choices):
                return self.paths.either(partial(self.call, choice, call) for choice in choices)
            case PythonFunction():
                return self._call_function(callee, call)
            case Bound(function=function, arguments=arguments, keywords=keywords):
                whole = PythonCall(
                    (*arguments, *call.arguments), keywords | call.keywords, call.location
                )
                return self.call(function, whole)
            case PythonObject(is_class=True):
                return classes.instantiate(self, callee, call)
            case PythonObject():
                method = attributes.attribute(self, callee, "__call__")
                result = NotImplemented if method is UNKNOWN else self.call(method, call)
            case ExternalName(dotted=name):
                result = standard_library.call_function(self, name, call)
                if result is NotImplemented:
                    result = self._call_external(name, call)
            case Method(name=name):
                result = standard_library.call_method(self, callee, call)
                if result is NotImplemented:
                    result = self._call_external(f".{name}", call)
            case None:
                raise raised("TypeError")
            case _ if callable(callee):
                self.paths.may_raise()
                return callee(call)
        return self.call_unknown(callee, call) if result is NotImplemented else result

    def _call_external(self, name: str, call: PythonCall) -> Any:
        self.paths.may_raise()
        return UNKNOWN if name.rpartition(".")[2] in _LOGGING else self.api.call(name, call)

    def call_unknown(self, callee: Any, call: PythonCall) -> Any:
        self.paths.may_raise()
        given = [*call.values, *(part for value in call.values for part in parts_of(value))]
        if any(map(self._defines_when_called, (callee, *given))):
            self.trace.hand_over(call.location)
        else:
            self.trace.lose()
        escape(self, callee, *call.values)
        return UNKNOWN

    def _defines_when_called(self, value: Any) -> bool:
        match value:
            case Bound(function=function):
                return self._defines_when_called(function)
            case ExternalName(dotted=name):
                return torch_names.library_function(name) in torch_names.DEFINING
            case PythonFunction(node=node):
                # A helper may be under a decorator that we do not know.
                is_being_decorated = self.trace.open_calls[-1:] and self.trace.open_calls[
                    -1
                ] in getattr(node, "decorator_list", ())
                return node in self._sites.helpers and not is_being_decorated
        return isinstance(value, Definer)

    def _call_function(self, function: PythonFunction, call: PythonCall) -> Any:
        node = function.node
        is_aimless = UNKNOWN in call.values and self._call_stack.count(node) > 1
        is_too_deep = is_aimless or len(self._call_stack) > _MAX_NESTED_CALLS
        if is_too_deep or isinstance(node, ast.AsyncFunctionDef):
            return self.call_unknown(function, call)
        if node in self._sites.functions:
            return self._run_with_own_steps(function, call)
        if not self._is_relevant and node in self._long_functions:
            return self.call_unknown(function, call)
        allowed = _STEPS_FOR_A_VALUE if self._is_relevant else _STEPS_IN_PASSING
        kept_back = self.steps_left - allowed
        if kept_back <= 0:
            return self._run(function, call)
        self.steps_left = allowed
        try:
            return self._run(function, call)
        except OutOfSteps:
            self._long_functions.add(node)
            return self.call_unknown(function, call)
        finally:
            self.steps_left += kept_back

    def _run_with_own_steps(self, function: PythonFunction, call: PythonCall) -> Any:
        """Run a function that registers, even if the statement around it seemed not to."""
        if self._is_relevant:
            return self._run(function, call)
        steps_left, self.steps_left, self._is_relevant = self.steps_left, _MAX_STEPS, True
        try:
            return self._run(function, call)
        except OutOfSteps:
            self.trace.hand_over(call.location)
            escape(self, function, *call.values)
            return UNKNOWN
        finally:
            # It costs its caller a little, so that a loop around it still comes to an end.
            spent = _MAX_STEPS - self.steps_left
            self.steps_left, self._is_relevant = steps_left - max(spent, 0) // 10, False

    def _run(self, function: PythonFunction, call: PythonCall) -> Any:
        self._call_stack.append(function.node)
        self._note_call(function)
        try:
            return calls.run_function(self, function, call)
        finally:
            self._call_stack.pop()

    def _note_call(self, function: PythonFunction) -> None:
        if not self.trace.is_rehearsal:
            self._called.add(function.node)
            self.uncalled.pop(function.node, None)

    def decorate(self, decorator: ast.expr, value: Any, scope: Scope) -> Any:
        if not self._applies_decorators:
            return value
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        callee = self.value(named, scope) if syntax.chain_of(named)[0] else UNKNOWN
        name = callee.dotted if isinstance(callee, ExternalName) else ""
        if name == "dataclasses.dataclass" and isinstance(value, PythonObject):
            return classes.as_record(self, value)
        if name in _CACHES and isinstance(value, PythonFunction):
            self.paths.write(value, calls.CACHED, True)
            return value
        if name.startswith(_KEEPING_DECORATORS) and not torch_names.library_function(name):
            return value
        function = self.value(decorator, scope)
        with self.trace.following(decorator):
            result = self.call(
                function, PythonCall((value,), {}, Location(scope.file, decorator.lineno))
            )
        # A decorator that we do not know may well return what it was given.
        return one_of([value, result]) if UNKNOWN in choices_of(result) else result
