"""Calling a function that is written in the files."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import TypeVar

from sphinxext_opdocs.analysis.kernels import forgetting
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, Runs, TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import NOTHING, Choice, Items, Unknown, Value
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.kernel_walk import unknown_code
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Cell,
    Excerpt,
    Function,
    Namespace,
    Scope,
    Table,
    reachable,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import MAX_STEPS, Frame, Walk
from sphinxext_opdocs.analysis.python.values import FunctionNode

V = TypeVar("V")

_MAX_NESTED_CALLS = 60
#: How often a function may be running at once. A decorator's wrapper counts for each function.
_MAX_RECURSION = 3


def define(walk: Walk, node: FunctionNode) -> Function:
    """The function that a ``def`` or a ``lambda`` makes, before its decorators."""
    walk.frame.has_closures = True
    defaults = {name: walk.value(one) for name, one in syntax.default_nodes(node).items()}
    scope = walk.frame.scope
    namespace = scope.parent if isinstance(scope, Excerpt) else None
    owner = namespace.owner if isinstance(namespace, Namespace) else None
    return Function(node, enclosing_scope(walk), defaults, owner)


def enclosing_scope(walk: Walk) -> Scope:
    """The scope that a definition at this point sees. That is never a class's body."""
    scope = walk.frame.scope
    if isinstance(scope, Excerpt) and scope.parent:
        scope = scope.parent
    return scope.parent if isinstance(scope, Namespace) and scope.owner and scope.parent else scope


def call_function(walk: Walk, function: Function, call: Call, *, is_triton: bool = False) -> Value:
    variables = None if call.is_incomplete else parameters_for(walk, function, call)
    if variables is None or not walk.project.is_plain_function(function.node):
        return unknown_code.call_unknown(
            walk, function, call, walk.paths.doubt("unknown-value", call.name)
        )
    is_on_host = not is_triton and not walk.frame.is_triton
    if is_on_host and walk.foresight.is_left_out(walk, function, call):
        result = walk.doubtful("unknown-value", f"{function.name}()")
        unknown_code.forget(walk, result, function, *call.values)
        return result
    return invoke(walk, function, variables, is_triton=is_triton)


def parameters_for(walk: Walk, function: Function, call: Call) -> dict[str, Value] | None:
    """The value of each parameter, or None if the arguments do not fit."""
    declared = function.node.args
    positional = [one.arg for one in (*declared.posonlyargs, *declared.args)]
    by_keyword = {one.arg for one in (*declared.args, *declared.kwonlyargs)}
    given: dict[str, Value] = dict(zip(positional, call.arguments, strict=False))
    more = call.arguments[len(positional) :]
    others = {name: value for name, value in call.keywords.items() if name not in by_keyword}
    is_repeated = not by_keyword.isdisjoint(given.keys() & call.keywords.keys())
    if is_repeated or (more and not declared.vararg) or (others and not declared.kwarg):
        return None
    given.update({name: value for name, value in call.keywords.items() if name in by_keyword})
    if declared.vararg:
        given[declared.vararg.arg] = Items(more)
    if declared.kwarg:
        table = Table(tuple(others), tuple(others.values()))
        given[declared.kwarg.arg] = walk.new_mutable("dict", table)
    variables = {**function.defaults, **given}
    return variables if len(variables) == len(syntax.parameters_of(function.node)) else None


def invoke(
    walk: Walk, function: Function, variables: dict[str, Value], *, is_triton: bool = False
) -> Value:
    """Walk the body of *function*, with *variables* for its parameters."""
    paths = walk.paths
    running = sum(frame.function is function for frame in walk.frames)
    if running >= _MAX_RECURSION or len(walk.frames) > _MAX_NESTED_CALLS:
        return _give_up(walk, function, *variables.values())
    scope = Scope(function.scope.file, function.scope, walk.project.local_names(function.node))
    frame = Frame(scope, function, is_triton=is_triton)
    if not is_triton:
        frame.hopeless_statement = walk.foresight.hopeless_statement(walk, function, variables)
    scope.cells = {name: Cell(pinned(value)) for name, value in variables.items()}
    outside = paths.place, paths.is_checking
    paths.is_checking = False
    try:
        if walk.raised is None:
            return _walked_apart(walk, function, frame)
        with walk.inside(frame):  # a handler needs to know exactly which runs raise
            _run_body(walk, function)
        return _joined(walk, frame)
    finally:
        paths.place, paths.is_checking = outside


def pinned(value: V) -> V | Unknown:
    """*value* as it is in a variable, so that two tests of it agree."""
    if isinstance(value, Unknown) and value.identity is None and value.doubt is None:
        return replace(value, identity=(object(),))
    return value


def _walked_apart(walk: Walk, function: Function, frame: Frame) -> Value:
    """Keep only the dtypes of the caller's runs apart, which keeps the sets small."""
    paths = walk.paths
    outside = paths.alive, paths.marks, paths.depth_without_others
    frame.callers_runs = paths.alive
    paths.alive, paths.marks = paths.only_dtypes(paths.alive), {}
    paths.depth_without_others = paths.depth
    try:
        result = _walked_and_tidied(walk, function, frame)
        finished, marks = paths.alive, paths.marks
    finally:
        paths.alive, paths.marks, paths.depth_without_others = outside
    for mark, runs in marks.items():
        paths.add_mark(mark, runs)
    paths.keep(finished)
    return paths.simplified(result)


def _walked_and_tidied(walk: Walk, function: Function, frame: Frame) -> Value:
    """Afterwards, drop the questions that only mattered inside the call."""
    paths = walk.paths
    start, asked_before = paths.alive, len(paths.local_questions)
    with walk.inside(frame):
        _run_body(walk, function)
    finishing = [paths.alive, *(runs for runs, _ in frame.returns)]
    try:
        result = _joined(walk, frame)
        if walk.steps <= MAX_STEPS and not frame.has_side_effects:
            result = forgetting.condensed(paths, result, asked_before)
            if not _depends_on(walk, result, paths.local_questions[asked_before:]):
                forgetting.after_call(paths, asked_before)
    except TooManyRuns:
        return _keep_only_noes(walk, function, start, finishing)
    return result


def _depends_on(walk: Walk, value: Value, questions: list[int]) -> bool:
    choices = [one for one in reachable(value) if isinstance(one, Choice)] if questions else []
    return any(
        not walk.sets.variables_in(runs).isdisjoint(questions)
        for choice in choices
        for runs, _ in choice.alternatives
    )


def _joined(walk: Walk, frame: Frame) -> Value:
    """The result of a finished call. The runs that have returned are alive again."""
    paths = walk.paths
    returns = [(runs, value) for runs, value in [*frame.returns, (paths.alive, NOTHING)] if runs]
    for runs, _ in returns:
        paths.alive = walk.sets.either(paths.alive, runs)
    return paths.merged(returns)


def _run_body(walk: Walk, function: Function) -> None:
    """If a statement is too much to follow, the runs that had failed before it stay failed."""
    paths, node = walk.paths, function.node
    state = paths.depth, paths.marks, walk.raised, walk.changes
    start = before = paths.alive
    try:
        if isinstance(node, ast.Lambda):
            walk.leave_function(walk.value(node.body))
            return
        for statement in node.body:
            before = paths.alive
            walk.run([statement])
    except (TooManyRuns, RecursionError):
        paths.depth, paths.marks, walk.raised, walk.changes = state
        returned, walk.frame.returns = [runs for runs, _ in walk.frame.returns], []
        walk.leave_function(_keep_only_noes(walk, function, start, [before, *returned]))


def _keep_only_noes(walk: Walk, function: Function, start: Runs, finishing: list[Runs]) -> Unknown:
    """End the walk. Of the sets that have grown too large, only each argument's dtypes stay."""
    paths, sets = walk.paths, walk.sets
    sets.allow_more_steps()
    walk.steps = MAX_STEPS + 1
    paths.alive = start
    for variable in paths.dtype_variables.values():
        possible = reduce(or_, (sets.values_of(runs, variable) for runs in finishing))
        paths.keep(sets.where(variable, possible))
    paths.marks = {mark: runs for mark, runs in paths.marks.items() if runs == ALL_RUNS}
    return _give_up(walk, function)


def _give_up(walk: Walk, function: Function, *given: Value) -> Unknown:
    paths = walk.paths
    doubt = paths.doubt("limit", function.name)
    unknown = Unknown(doubt, frozenset(paths.dtype_variables))
    paths.may_fail(doubt, unknown.subjects)
    if walk.steps <= MAX_STEPS:
        unknown_code.forget(walk, unknown, function, *given)
    return unknown
