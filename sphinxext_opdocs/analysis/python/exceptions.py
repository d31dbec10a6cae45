"""Following ``try`` and ``with``, whose bodies an exception may cut off at any unknown step."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from sphinxext_opdocs.analysis.python import attributes, comparisons, syntax, variables
from sphinxext_opdocs.analysis.python.forgetting import escape
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.paths import Action, Attempt, Jump, Way
from sphinxext_opdocs.analysis.python.values import (
    UNKNOWN,
    ExternalName,
    PythonCall,
    PythonObject,
    Scope,
    StandIn,
)
from sphinxext_opdocs.model import Location

RunBlock = Callable[[Sequence[ast.stmt]], None]
#: Gives the actions that may follow when one of these exceptions has been raised.
_Handlers = Callable[[list[Any]], list[Action]]
_EXITS = (Way.RETURN, Way.BREAK, Way.CONTINUE)
#: Context managers that are known to let exceptions through, by the last part of their names.
_NOT_SUPPRESSING = ("open", "nullcontext", "no_grad", "inference_mode", "device", "catch_warnings")


def run_try(machine: Machine, node: ast.Try, scope: Scope, run: RunBlock) -> None:
    def handle(handler: ast.ExceptHandler) -> None:
        if handler.name:
            variables.bind(machine, handler.name, UNKNOWN, scope)
        run(handler.body)

    def handlers_for(exceptions: list[Any]) -> list[Action]:
        actions: list[Action] = []
        for handler in node.handlers:
            caught = machine.value(handler.type, scope)
            matches = [_is_caught(exception, caught) for exception in exceptions]
            if comparisons.any_holds(matches) is not False:
                actions.append(partial(handle, handler))
            exceptions = [one for one, match in zip(exceptions, matches, strict=True) if not match]
        return actions + [partial(_jump, Jump(Way.RAISE, one)) for one in exceptions]

    def without_finally() -> None:
        _guarded(machine, partial(run, node.body), handlers_for, partial(run, node.orelse))

    # These count as left out unless a path reaches them.
    machine.trace.skipped.update([*node.handlers, *node.orelse])
    if node.finalbody:
        _finally(machine, without_finally, partial(run, node.finalbody))
    else:
        without_finally()


def run_with(machine: Machine, items: list[ast.withitem], scope: Scope, body: Action) -> None:
    if not items:
        body()
        return
    expression = items[0].context_expr
    manager = machine.value(expression, scope)
    call = PythonCall((), {}, Location(scope.file, expression.lineno))
    if isinstance(manager, PythonObject):
        entered = machine.call(attributes.attribute(machine, manager, "__enter__"), call)
    else:
        entered = manager if isinstance(manager, StandIn) else UNKNOWN
    if items[0].optional_vars:
        machine.assign(items[0].optional_vars, entered, scope)
    inner = partial(run_with, machine, items[1:], scope, body)

    def suppressed_or_not(exceptions: list[Any]) -> list[Action]:
        return [lambda: None, *(partial(_jump, Jump(Way.RAISE, one)) for one in exceptions)]

    def leave() -> None:
        method = attributes.attribute(machine, manager, "__exit__")
        machine.call(method, call.with_arguments(UNKNOWN, UNKNOWN, UNKNOWN))

    guarded = partial(_guarded, machine, inner, suppressed_or_not, lambda: None)
    callee = expression.func if isinstance(expression, ast.Call) else expression
    if isinstance(manager, StandIn) or syntax.chain_of(callee)[-1] in _NOT_SUPPRESSING:
        inner()
    elif isinstance(manager, PythonObject):
        _finally(machine, guarded, leave)
    else:
        escape(machine, manager)
        guarded()


def _guarded(machine: Machine, body: Action, handlers_for: _Handlers, afterwards: Action) -> None:
    """Follow *body*. Then follow *afterwards* if it may end, and the handlers if it may raise."""
    ending: Jump | None = None
    with machine.paths.attempt() as attempt:
        try:
            body()
        except Jump as jump:
            ending = jump
    actions: list[Action] = []
    if ending and ending.way is Way.RAISE:
        # The state at this one exception is known, unlike that at the others.
        actions += handlers_for([ending.value])
    elif not ending or ending.way is not Way.GONE:
        actions.append(partial(_jump, ending) if ending else afterwards)
    if attempt.exceptions:
        handlers = handlers_for(attempt.exceptions)
        actions.append(partial(_after_interruption, machine, attempt, handlers))
    machine.paths.either(actions)


def _after_interruption(machine: Machine, attempt: Attempt, handlers: list[Action]) -> None:
    machine.paths.interrupt(attempt)
    machine.paths.either(handlers)


def _finally(machine: Machine, body: Action, cleanup: Action) -> None:
    """Follow *body*, then *cleanup* once for all its exits, and then take each of those exits."""
    exits: list[Jump] = []

    def until_exit() -> None:
        exits.extend(machine.paths.meet(body, *_EXITS))

    def clean_up_and_leave(jumps: list[Jump]) -> None:
        cleanup()
        machine.paths.either(partial(_go_on, jump) for jump in jumps)

    def after_exception(exceptions: list[Any]) -> list[Action]:
        return [partial(clean_up_and_leave, [Jump(Way.RAISE, one) for one in exceptions])]

    _guarded(machine, until_exit, after_exception, partial(clean_up_and_leave, exits))


def _go_on(jump: Jump) -> None:
    if jump.way is not Way.END:
        raise jump


def _jump(jump: Jump) -> NoReturn:
    raise jump


def _is_caught(exception: Any, caught: Any) -> bool | None:
    """Whether ``except caught`` catches *exception*. A bare ``except`` has None for *caught*."""
    if isinstance(caught, tuple):
        return comparisons.any_holds(_is_caught(exception, one) for one in caught)
    if caught is None or caught in (ExternalName("Exception"), ExternalName("BaseException")):
        return True
    raised, handled = _built_in_class(exception), _built_in_class(caught)
    return issubclass(raised, handled) if raised and handled else None


def _built_in_class(value: Any) -> type | None:
    found = getattr(builtins, value.dotted, None) if isinstance(value, ExternalName) else None
    return found if isinstance(found, type) else None
