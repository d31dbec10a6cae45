"""Walking the body of a function or a lambda, without doing the same work twice.

Macros and templates call one body very many times. So a body is walked with only the dtypes of its
caller's runs kept apart, and the outcome serves each later call that starts from the same values.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk import unknown_code
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Closure,
    Element,
    Place,
    Pointer,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import (
    MAX_STEPS,
    Frame,
    SideEffect,
    Walk,
    constant,
)
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.groups import assigned_names
from sphinxext_opdocs.analysis.cpp.syntax.statement_parser import statements_in
from sphinxext_opdocs.analysis.kernels import forgetting
from sphinxext_opdocs.analysis.kernels.paths import Note, Risk
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, Runs, TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import (
    Choice,
    Container,
    Doubt,
    DtypeOf,
    Items,
    Tensor,
    Unknown,
    Value,
    is_dtype,
)


class _Outcome(NamedTuple):
    finished: Runs
    result: Value
    marks: dict[Note, Runs]
    foreign_throws: int


@dataclass
class _Calls:
    """What the calls of one walk have shown."""

    outcomes: dict[Hashable, _Outcome] = field(default_factory=dict)
    in_progress: set[Hashable] = field(default_factory=set)
    #: How many of them are of one function, with the same dtypes and constants.
    depths: Counter[Hashable] = field(default_factory=Counter)
    #: These two are by a call's start without its constants. The outcome is None if they matter.
    _seen: set[Hashable] = field(default_factory=set)
    _general: dict[Hashable, _Outcome | None] = field(default_factory=dict)

    def for_other_constants(
        self,
        place: Hashable,
        start: dict[str, Hashable],
        generalise: Callable[[frozenset[str]], _Outcome | None],
    ) -> _Outcome | None:
        """From the second call that differs only in constants, an outcome that serves them all."""
        constants = frozenset(name for name, value in start.items() if isinstance(value, int))
        others = tuple(pair for pair in start.items() if pair[0] not in constants)
        key = (place, constants, others)
        if constants and key in self._seen and key not in self._general:
            self._general[key] = None  # for a call of itself from inside
            self._general[key] = generalise(constants)
        self._seen.add(key)
        return self._general.get(key)


def invoke(walk: Walk, function: tree.Function, frame: Frame, begin: Callable[[], None]) -> Value:
    """Walk *function* in a *frame* that has its variables. *begin* runs before its body."""
    paths = walk.paths
    if walk.is_exhausted:
        return _give_up(walk, function, frame)
    if _Calls not in walk.known:
        walk.known[_Calls] = _Calls()
    calls: _Calls = walk.known[_Calls]
    frame.callers_runs = paths.alive
    start = {name: _snapshot(walk, walk.stored(place)) for name, place in frame.variables.items()}
    entry = paths.each_alone(_arguments_behind(start.values()))
    place = (function.body, frame.context, entry, *walk.dispatcher.running)
    key = (place, *start.items())
    circle = (function.body, *map(_without_shapes, start.values()))
    if key in calls.in_progress or calls.depths[circle] >= walk.max_recursion:
        # It can do nothing that the same call further up does not do.
        paths.end_circle()
        return paths.unknown("unknown-call", function.name, *start.values())

    outcome = calls.outcomes.get(key)
    if outcome is None:
        generalise = partial(_generalised, walk, function, frame, begin, entry)
        outcome = calls.for_other_constants(place, start, generalise)
    if outcome is None:
        calls.in_progress.add(key)
        calls.depths[circle] += 1
        try:
            outcome = _walked(walk, function, frame, begin, entry)
        finally:
            calls.in_progress.remove(key)
            calls.depths[circle] -= 1
        if not frame.has_side_effects and not _holds_variables(outcome.result):
            calls.outcomes[key] = outcome

    for mark, runs in outcome.marks.items():
        paths.add_mark(mark, runs)
    paths.keep(outcome.finished)
    walk.foreign_throws += outcome.foreign_throws
    return paths.simplified(outcome.result)


def _without_shapes(value: Hashable) -> Hashable:
    if isinstance(value, Tensor):
        return value.dtype
    return None if isinstance(value, (Unknown, Items, Choice)) else value


def _walked(
    walk: Walk, function: tree.Function, frame: Frame, begin: Callable[[], None], entry: Runs
) -> _Outcome:
    paths = walk.paths
    outside = paths.alive, paths.marks, paths.depth, paths.place, walk.foreign_throws
    paths.alive, paths.marks, walk.foreign_throws = entry, {}, 0
    depth_without_others, paths.depth_without_others = paths.depth_without_others, paths.depth
    is_checking, paths.is_checking = paths.is_checking, False
    paths.place = function.place
    asked_before = len(paths.local_questions)
    try:
        with walk.inside(frame):
            for place in frame.variables.values():
                if place.cell.frame is frame:
                    place.cell.depth = paths.depth
            begin()
            _walk_body(walk, function)
            returns = [(runs, value) for runs, value in frame.returns if runs]
            if paths.alive:
                returns.append((paths.alive, None))
            for runs, _ in returns:
                paths.alive = walk.sets.either(paths.alive, runs)
            result = forgetting.condensed(paths, paths.merged(returns), asked_before)
            if result is not None:
                result = walk.converted(result, function.result)
        if not frame.has_side_effects and not _holds_choice(result):
            forgetting.after_call(paths, asked_before)
        return _Outcome(paths.alive, result, paths.marks, walk.foreign_throws)
    finally:
        paths.alive, paths.marks, paths.depth, paths.place, walk.foreign_throws = outside
        paths.depth_without_others, paths.is_checking = depth_without_others, is_checking


def _walk_body(walk: Walk, function: tree.Function) -> None:
    """If a statement is too much to follow, the runs that had failed before it stay failed."""
    assert function.body is not None
    paths = walk.paths
    depth = paths.depth
    before = paths.alive
    try:
        for statement in function.body.parsed(statements_in):
            before = paths.alive
            if before:
                walk.run(statement)
    except (TooManyRuns, RecursionError):
        walk.sets.allow_more_steps()
        walk.steps = MAX_STEPS + 1
        paths.alive, paths.depth = before, depth
        walk.leave_function(ALL_RUNS, _give_up(walk, function, walk.frame))


def _give_up(walk: Walk, function: tree.Function, frame: Frame) -> Unknown:
    paths = walk.paths
    unknown = Unknown(
        Doubt("limit", function.name, function.place), frozenset(paths.dtype_variables)
    )
    assert unknown.doubt is not None
    paths.may_fail(unknown.doubt, unknown.subjects)
    outer = [place for place in frame.variables.values() if place.cell.frame is not frame]
    for place in (*outer, *_assigned_by_lambdas(walk, frame.variables.values())):
        unknown_code.forget(walk, place, unknown)
    return unknown


def _assigned_by_lambdas(walk: Walk, places: Iterable[Place]) -> list[Place]:
    """The variables that the lambdas in *places* would set if they were called."""
    assigned = []
    waiting, seen = list(places), set()
    while waiting:
        value = walk.stored(waiting.pop())
        if isinstance(value, Closure) and value not in seen and value.function.body:
            seen.add(value)
            names = value.captured.keys() & assigned_names(value.function.body.items)
            assigned += [value.captured[name] for name in sorted(names)]
            waiting += value.captured.values()
    return assigned


def _generalised(
    walk: Walk,
    function: tree.Function,
    frame: Frame,
    begin: Callable[[], None],
    entry: Runs,
    constants: frozenset[str],
) -> _Outcome | None:
    """The outcome for any values of the *constants*, or None if it depends on them.

    Seven nested switches over flags call the innermost body 128 times, mostly to the same effect.
    """
    paths = walk.paths
    doubt = Doubt("limit", "", function.place)
    trial = Frame(frame.context, frame.unit, callers_runs=frame.callers_runs, is_trial=True)
    for name, place in frame.variables.items():
        if name in constants and not place.is_const and place.cell.frame is not frame:
            return None  # the body may write to it
        trial.variables[name] = constant(Unknown(doubt)) if name in constants else place
    try:
        outcome = _walked(walk, function, trial, begin, entry)
    except SideEffect:
        return None
    if any(isinstance(mark, Risk) and mark.doubt == doubt for mark in outcome.marks):
        return None
    for runs in (outcome.finished, *outcome.marks.values()):
        questions = [paths.doubts.get(variable) for variable in walk.sets.variables_in(runs)]
        if any(question and question.doubt == doubt for question in questions):
            return None
    return None if _may_vary(outcome.result) else outcome


def _may_vary(result: Value) -> bool:
    """Whether a result could have been computed from constants. A tensor's dtype would show it."""
    if isinstance(result, Tensor):
        return not is_dtype(result.dtype)
    return result is not None


def _snapshot(walk: Walk, value: Value, seen: tuple[Value, ...] = ()) -> Hashable:
    """*value* together with what the variables hold that can be reached through it."""
    if not _holds_variables(value) or value in seen:
        return value
    seen = (*seen, value)

    def of_place(place: Place) -> Hashable:
        return _snapshot(walk, walk.stored(place), seen)

    if isinstance(value, Closure):
        return (value.function.body, *map(of_place, value.captured.values()))
    if isinstance(value, Address):
        return (value.place, of_place(value.place))
    return (value, *(_snapshot(walk, part, seen) for part in _parts_of(value)))


def _holds_variables(value: Value) -> bool:
    if isinstance(value, (Container, Choice)):
        return any(map(_holds_variables, _parts_of(value)))
    return isinstance(value, (Closure, Address))


def _holds_choice(value: Value) -> bool:
    return isinstance(value, (Choice, Closure)) or any(map(_holds_choice, _parts_of(value)))


def _parts_of(value: Value) -> list[Value]:
    if isinstance(value, Choice):
        return [alternative for _, alternative in value.alternatives]
    return list(value.parts()) if isinstance(value, Container) else []


def _arguments_behind(values: Iterable[Value]) -> set[str]:
    """The arguments whose dtype is somewhere in *values*, which may be snapshots."""
    found = set()
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, DtypeOf):
            found.add(value.argument)
        elif isinstance(value, (Pointer, Element)):
            waiting.append(value.dtype)
        elif isinstance(value, (Container, Choice)):
            waiting += _parts_of(value)
        elif type(value) is tuple:
            waiting += value
    return found
