"""Running the body of one of the project's own functions."""

from __future__ import annotations

import ast
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.python import containers, syntax
from sphinxext_opdocs.analysis.python.classes import RUNNING
from sphinxext_opdocs.analysis.python.evaluator import YIELDED
from sphinxext_opdocs.analysis.python.forgetting import escape
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.paths import Way
from sphinxext_opdocs.analysis.python.statements import run_block
from sphinxext_opdocs.analysis.python.values import (
    MISSING,
    UNKNOWN,
    Container,
    Content,
    PythonCall,
    PythonFunction,
    Scope,
    choices_of,
    is_plain,
    one_of,
)

#: The hidden attribute of a function under ``functools.cache``.
CACHED = "<cached>"


def run_function(machine: Machine, function: PythonFunction, call: PythonCall) -> Any:
    """Interpret the body of *function*, and return what it may return."""

    def run() -> Any:
        variables = {**_bind_arguments(function, call), RUNNING: function}
        scope = Scope(function.scope.file, function.scope, slots=variables)
        scope.is_unused = machine.trace.is_unused
        return _run_body(machine, function, scope)

    if CACHED not in function.slots or not all(map(is_plain, call.values)):
        return run()
    slot = f"<result of {call.arguments} {call.keywords}>"

    def earlier_or_new(earlier: Any) -> Any:
        result = run() if earlier is MISSING else earlier
        machine.paths.write(function, slot, result)
        return result

    choices = choices_of(function.slots.get(slot, MISSING))
    return machine.paths.either(partial(earlier_or_new, choice) for choice in choices)


def _run_body(machine: Machine, function: PythonFunction, scope: Scope) -> Any:
    node = function.node
    if isinstance(node, ast.Lambda):
        return machine.value(node.body, scope)
    run = partial(machine.paths.meet, partial(run_block, machine, node.body, scope), Way.RETURN)
    if not machine.effects_of(node).yields:
        return one_of(arrival.value for arrival in run())
    # A generator is run to its end at once. In truth it takes turns with its consumer, so we do
    # not know when, or whether, it makes its changes.
    yielded = containers.new_list(Content([]), is_lazy=True)
    yielded.sources = containers.sources_of_code(machine, node, function.scope)
    yielded.sources |= containers.sources_in(scope.slots.values())
    scope.slots[YIELDED] = yielded
    mark = machine.paths.mark()
    run()
    changed = [store for store, _ in machine.paths.changes_since(mark)]
    if outside := [store for store in changed if store.serial < scope.serial]:
        escape(machine, function, yielded, *(one for one in outside if not isinstance(one, Scope)))
    return yielded


def _bind_arguments(function: PythonFunction, call: PythonCall) -> dict[str, Any]:
    """Return the value of each of the function's parameters in this call."""
    declared = function.node.args
    positional = [parameter.arg for parameter in (*declared.posonlyargs, *declared.args)]
    by_keyword = [parameter.arg for parameter in (*declared.args, *declared.kwonlyargs)]
    # Unknown further arguments may override any default.
    is_complete = UNKNOWN not in call.keywords
    bound: dict[str, Any] = dict.fromkeys(
        (one.arg for one in syntax.parameters_of(function.node)), UNKNOWN
    )
    if is_complete:
        bound.update(function.defaults)
    bound.update(zip(positional, call.arguments, strict=False))
    bound.update((name, call.keywords[name]) for name in by_keyword if name in call.keywords)
    if declared.vararg:
        rest = call.arguments[len(positional) :]
        unknown_length = containers.new_list(Content([*rest, UNKNOWN], is_exact=False))
        bound[declared.vararg.arg] = rest if is_complete else unknown_length
    if declared.kwarg:
        others = {name: value for name, value in call.keywords.items() if name not in by_keyword}
        bound[declared.kwarg.arg] = Container.of(dict, others, is_exact=is_complete)
    return bound
