"""Checks, ``raise``, ``try`` and ``with``."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sphinxext_opdocs.analysis.kernels import forgetting
from sphinxext_opdocs.analysis.kernels.paths import Check, Question, Risk
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import Items, Symbol, Unknown, Value, alternatives_of
from sphinxext_opdocs.analysis.python.kernel_walk import check_spelling, unknown_code
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import Class, Imported, Instance
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk, quoted
from sphinxext_opdocs.analysis.python.syntax import scope_nodes


@dataclass(frozen=True)
class Catching:
    """A context manager that swallows some exceptions. None if it is not known which."""

    classes: Value


MAY_CATCH = Catching(None)
AUTOCAST = Symbol("context manager", "autocast")
_CATCH_EVERYTHING = (Imported("builtins.Exception"), Imported("builtins.BaseException"))

#: Some runs that have raised, and the class of their exception if it is known.
_Raised = tuple[Runs, Value]


def require(
    walk: Walk, test: ast.expr, message: ast.expr | None, exception: Value, *, expected: bool = True
) -> None:
    """A check of the author's. The runs in which *test* is not as *expected* raise *exception*."""

    def passing() -> Runs:
        holds = walk.condition(test)
        return holds if expected else walk.sets.complement(holds)

    if walk.raised is None:
        if not walk.frame.is_triton:
            check_spelling.note(walk, test, message, expected=expected)
        forgetting.check(walk.paths, lambda: _without_trust_in_machine(walk, passing(), test))
    else:
        # A handler goes on with the runs that fail, so it matters which they are.
        walk.fail(exception, walk.sets.complement(passing()))


def _without_trust_in_machine(walk: Walk, holds: Runs, test: ast.expr) -> Runs:
    """A check of the machine's state is taken to pass, but not if the machine picks the dtype.

    That happens with ``FLOAT8 = e4m3fnuz if is_hip() else e4m3fn``.
    """
    paths = walk.paths
    variables = walk.sets.variables_in(holds)
    tested = frozenset(name for name, one in paths.dtype_variables.items() if one in variables)
    for variable in variables & paths.doubts.keys() if tested else ():
        if paths.doubts[variable].doubt.cause == "run-time":
            paths.doubts[variable] = Question(paths.doubt("unknown-value", quoted(test)), tested)
    return holds


def assertion(walk: Walk, node: ast.Assert) -> None:
    if not walk.frame.is_triton:  # there it is a check at run time, which is off by default
        require(walk, node.test, node.msg, Imported("builtins.AssertionError"))


def raise_statement(walk: Walk, node: ast.Raise) -> None:
    walk.fail(exception_of(walk, node))


def exception_of(walk: Walk, node: ast.Raise) -> Value:
    """The class that is raised. Only a handler cares, and none cares about the message."""
    if walk.raised is None or node.exc is None:
        return None
    return walk.value(node.exc.func if isinstance(node.exc, ast.Call) else node.exc)


def decide_risks(walk: Walk) -> None:
    """Inside ``try``, code that may fail does or does not, since a handler goes on from there."""
    paths = walk.paths
    for risk in [mark for mark in paths.marks if isinstance(mark, Risk)]:
        runs = paths.marks.pop(risk)
        if paths.reaches(runs):
            walk.fail(None, walk.sets.both(runs, paths.ask(Unknown(risk.doubt, risk.subjects))))


def try_statement(walk: Walk, node: ast.Try) -> None:
    paths, sets = walk.paths, walk.sets
    jumps = (ast.Return, ast.Break, ast.Continue)
    if any(isinstance(one, jumps) for one in scope_nodes(node.finalbody)):
        unknown_code.not_understood(walk, node)
        return
    jumped_before = _runs_that_jumped(walk)
    paths.depth += 1
    if node.handlers:
        raised = _catching(walk, partial(walk.run, node.body))
        walk.run(node.orelse)
        _handle(walk, node, raised)
    else:
        walk.run(node.body)
    if node.finalbody:
        leaving = sets.without(_runs_that_jumped(walk), jumped_before)
        paths.alive = sets.either(paths.alive, leaving)
        walk.run(node.finalbody)
        _take_back_jumps(walk, sets.without(leaving, paths.alive))
        paths.alive = sets.without(paths.alive, leaving)
    paths.depth -= 1


def _catching(walk: Walk, body: Callable[[], None]) -> list[_Raised]:
    """Run *body*, and return the runs that have raised in it."""
    paths, sets = walk.paths, walk.sets
    start, outer, marks = paths.alive, walk.raised, paths.marks
    raised: list[_Raised] = []
    walk.raised, paths.marks = raised, {}
    try:
        body()
    finally:
        new_marks = paths.marks
        walk.raised, paths.marks = outer, marks
    failed = sets.without(start, sets.either(paths.alive, _runs_that_jumped(walk)))
    for mark, runs in new_marks.items():
        # What a run had named before it failed is no evidence for the code that it goes on with.
        if not isinstance(mark, Check):  # a handler may let a call through that fails it
            marks[mark] = sets.either(marks.get(mark, NO_RUNS), sets.without(runs, failed))
    by_class: dict[Value, Runs] = {}
    for runs, exception in raised:
        if exception is not None:
            by_class[exception] = sets.either(by_class.get(exception, NO_RUNS), runs)
            failed = sets.without(failed, runs)
    return [(runs, exception) for exception, runs in {**by_class, None: failed}.items() if runs]


def _handle(walk: Walk, node: ast.Try, raised: list[_Raised]) -> None:
    paths, sets = walk.paths, walk.sets
    ended = paths.alive
    for handler in node.handlers:
        paths.alive = _union(walk, [runs for runs, _ in raised])
        caught_class = walk.value(handler.type) if handler.type else _CATCH_EVERYTHING[0]
        caught = [
            sets.both(runs, _catches(walk, caught_class, exception, handler.type or handler))
            for runs, exception in raised
        ]
        paths.alive = _union(walk, caught)
        raised = [(sets.without(runs, paths.alive), exception) for runs, exception in raised]
        if handler.name and paths.alive:
            error = paths.unknown("unknown-value", handler.name)
            walk.assign(ast.Name(handler.name, ast.Store()), error)
        walk.run(handler.body)
        ended = sets.either(ended, paths.alive)
    if walk.raised is not None:
        walk.raised += raised
    paths.alive = ended


def _catches(walk: Walk, caught: Value, exception: Value, code: ast.AST) -> Runs:
    classes = caught.values if isinstance(caught, Items) else (caught,)
    answers = [_is_subclass(exception, one) for one in classes]
    if any(answers) or None not in answers:
        return ALL_RUNS if any(answers) else NO_RUNS
    doubt = walk.paths.doubt("unknown-value", f"the catching of {quoted(code)}")
    return walk.paths.ask(Unknown(doubt, frozenset(walk.paths.dtype_variables)))


def _is_subclass(exception: Value, base: Value) -> bool | None:
    """None if it is not known."""
    if base in _CATCH_EVERYTHING or (exception == base and isinstance(base, (Class, Imported))):
        return True
    if isinstance(exception, Class):
        answers = [_is_subclass(parent, base) for parent in exception.bases]
        return any(answers) or (None if None in answers else False)
    own, other = _builtin_class(exception), _builtin_class(base)
    if own and (other or isinstance(base, Class)):
        return bool(other and issubclass(own, other))
    return None


def _builtin_class(value: Value) -> type | None:
    is_builtin = isinstance(value, Imported) and value.dotted.startswith("builtins.")
    found = getattr(builtins, value.last, None) if isinstance(value, Imported) else None
    return found if is_builtin and isinstance(found, type) else None


def with_statement(walk: Walk, node: ast.With) -> None:
    """Another library's context manager is taken to let exceptions through."""
    paths = walk.paths
    managers: list[Value] = []
    for item in node.items:
        manager = walk.value(item.context_expr)
        managers += alternatives_of(manager)
        if any(isinstance(one, Instance) for one in alternatives_of(manager)):
            unknown_code.forget(walk, walk.doubtful("unknown-value", "with", manager), manager)
            managers.append(MAY_CATCH)
        if item.optional_vars:
            walk.assign(item.optional_vars, paths.unknown("unknown-value", "with", manager))
    was_autocasting = walk.is_autocasting
    walk.is_autocasting |= AUTOCAST in managers
    catching = [one.classes for one in managers if isinstance(one, Catching)]
    if catching:
        paths.depth += 1
        raised = _catching(walk, partial(walk.run, node.body))
        paths.depth -= 1
        classes = catching[0] if len(managers) == 1 else None
        for runs, exception in raised:
            swallowed = walk.sets.both(runs, _catches(walk, classes, exception, node.items[0]))
            paths.alive = walk.sets.either(paths.alive, swallowed)
            if walk.raised is not None:
                walk.raised.append((walk.sets.without(runs, swallowed), exception))
    else:
        walk.run(node.body)
    walk.is_autocasting = was_autocasting


def _runs_that_jumped(walk: Walk) -> Runs:
    waiting = [runs for loop in walk.frame.loops for runs in (loop.broken, loop.continued)]
    return _union(walk, [*waiting, *(runs for runs, _ in walk.frame.returns)])


def _take_back_jumps(walk: Walk, failed: Runs) -> None:
    frame, sets = walk.frame, walk.sets
    frame.returns = [(sets.without(runs, failed), value) for runs, value in frame.returns]
    for loop in frame.loops:
        loop.broken = sets.without(loop.broken, failed)
        loop.continued = sets.without(loop.continued, failed)


def _union(walk: Walk, parts: list[Runs]) -> Runs:
    union = NO_RUNS
    for runs in parts:
        union = walk.sets.either(union, runs)
    return union
