"""Walking a header's helper once for all the kernels that call it in the same way.

Hundreds of kernels call the same checks, each with tensors of other names. So the call is made in
a walk of its own, with the operator's arguments renamed to "0" and "1". What happens there is the
call's *summary*, which is then translated into the caller's runs.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Argument,
    Call,
    FunctionName,
    is_constructor,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context
from sphinxext_opdocs.analysis.cpp.kernel_walk.renaming import NotShareable, Renaming, Translation
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import MAX_STEPS, Frame, Walk
from sphinxext_opdocs.analysis.cpp.name_index import is_header
from sphinxext_opdocs.analysis.kernels.paths import Check, Note, Paths, Risk
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    Choice,
    Doubt,
    Value,
)
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.memo import Memo

CallFunction = Callable[[Walk, FunctionName, Call], Value]
#: Is given the names of the dtypes, the first place and the device.
NewWalk = Callable[[list[str], Location, str], Walk]

#: A call with more tensors is unlikely to be made a second time.
_MAX_ARGUMENTS = 2
_MAX_INSTANCES = 1
#: A summary gets only some of the usual steps. What needs more is no small helper.
_STEPS_AT_START = MAX_STEPS * 5 // 6


class _Start(NamedTuple):
    """All that decides how a call goes."""

    function: FunctionName
    name: str
    scopes: tuple[str, ...]
    templates: tuple[Value, ...]
    #: The object of a method, or None, and then the arguments.
    values: tuple[Value, ...]
    #: How many of the operator's arguments are in them.
    argument_count: int
    device: str


class _Outcome(NamedTuple):
    """A summary in the terms of one caller."""

    finished: Runs
    marks: list[tuple[Note, Runs]]
    result: Value


class _Summary(NamedTuple):
    walk: Walk
    result: Value
    #: False if the call changes a variable, or depends on more than its start.
    is_usable: bool

    def translated(self, translation: Translation) -> _Outcome:
        paths = self.walk.paths
        marks = [
            (translated, translation.runs(runs))
            for mark, runs in paths.marks.items()
            if (translated := translation.mark(mark))
        ]
        return _Outcome(translation.runs(paths.alive), marks, translation.value(self.result))


class Summaries:
    def __init__(self, memo: Memo, new_walk: NewWalk, call_function: CallFunction) -> None:
        """*call_function* uses no summary itself."""
        self._new_walk = new_walk
        self._call_function = call_function
        self._summary_of = memo.cached(self._summarise)
        self._in_progress: set[_Start] = set()

    def call(self, walk: Walk, function: FunctionName, call: Call) -> Value:
        """Call one of the project's functions, through its summary if it can have one."""
        paths = walk.paths
        choices = [argument for argument in call.arguments if isinstance(argument.value, Choice)]
        if len(choices) == 1 and len(call.arguments) <= _MAX_ARGUMENTS:
            # A small helper is better called for each alternative, as those have summaries.
            return paths.each(choices[0].value, partial(self._call_with, walk, function, call))
        renaming = Renaming(paths)
        start = self._start_of(walk, function, call, renaming)
        summary = self._summary_of(start) if start else None
        if summary and summary.walk not in walk.known:
            # The steps count whether or not another kernel has made the summary already, so
            # that a row does not depend on the order of reading.
            walk.known[summary.walk] = True
            walk.steps += summary.walk.steps - _STEPS_AT_START
        if summary is None or not summary.is_usable:
            return self._call_function(walk, function, call)

        living = paths.only_dtypes(paths.alive)
        variables = [paths.dtype_variables[name] for name in renaming.names]
        possible = {variable: paths.sets.values_of(living, variable) for variable in variables}
        key = (summary.walk, *possible.values(), *renaming.names, *renaming.hidden)
        if key not in walk.known:
            walk.known[key] = summary.translated(
                Translation(summary.walk.paths, paths, renaming, possible)
            )
        outcome: _Outcome = walk.known[key]
        for mark, runs in outcome.marks:
            paths.add_mark(mark, runs)
        paths.keep(outcome.finished)
        paths.mentioned_devices |= summary.walk.paths.mentioned_devices
        paths.drives_gpu |= summary.walk.paths.drives_gpu
        walk.foreign_throws += summary.walk.foreign_throws
        if call.this and is_constructor(function.candidates[0]):
            walk.write(call.this, outcome.result)
        return paths.simplified(outcome.result)

    def _call_with(self, walk: Walk, function: FunctionName, call: Call, chosen: Value) -> Value:
        arguments = [
            one._replace(value=chosen) if isinstance(one.value, Choice) else one
            for one in call.arguments
        ]
        return self.call(walk, function, call._replace(arguments=arguments))

    def _start_of(
        self, walk: Walk, function: FunctionName, call: Call, renaming: Renaming
    ) -> _Start | None:
        context = function.candidates[0].context
        if walk.is_exhausted or not is_header(context.file):
            return None
        if _is_one_of_many_instances(walk, function):
            return None
        is_method = context.owner is not None and call.this is not None
        try:
            this = walk.read(call.this) if call.this and is_method else None
            values = tuple(map(renaming.of, [this, *call.values]))
            templates = tuple(map(renaming.of, call.templates))
            renamed = renaming.of(function)
        except NotShareable:
            return None
        if len(renaming.names) > _MAX_ARGUMENTS:
            return None
        assert isinstance(renamed, FunctionName)
        scopes = walk.frame.context.scopes if len(function.candidates) > 1 else ()
        start = _Start(
            renamed, call.name, scopes, templates, values, len(renaming.names), walk.device
        )
        return None if start in self._in_progress else start

    def _summarise(self, start: _Start) -> _Summary:
        file = start.function.candidates[0].context.file
        names = [str(position) for position in range(start.argument_count)]
        walk = self._new_walk(names, Location(file), start.device)
        paths = walk.paths
        walk.steps = _STEPS_AT_START
        self._in_progress.add(start)
        try:
            with walk.inside(Frame(Context(file, start.scopes), file)):
                this, *places = [walk.new_variable(value) for value in start.values]
                arguments = [Argument(walk.read(place), place) for place in places]
                call = Call(
                    start.name, start.templates, arguments, this if start.values[0] else None
                )
                result = self._call_function(walk, start.function, call)
        finally:
            self._in_progress.remove(start)
        _drop_conditional_checks(paths)
        is_unchanged = start.values[1:] == tuple(place.cell.value for place in places)
        if is_constructor(start.function.candidates[0]):
            result = this.cell.value
        else:
            is_unchanged &= this.cell.value == start.values[0]
        has_new_dtypes = len(paths.dtype_variables) > len(names)
        is_usable = is_unchanged and not has_new_dtypes and _stands_alone(walk, result)
        return _Summary(walk, result, is_usable)


def _is_one_of_many_instances(walk: Walk, function: FunctionName) -> bool:
    """A template that is called with ever new constants is better walked once for all of them."""
    constants = tuple(one for one in function.template_arguments if isinstance(one, int))
    if not constants:
        return False
    seen = walk.known.setdefault(("instances", function.candidates[0].node), {})
    return bool(seen.setdefault(constants, len(seen)) >= _MAX_INSTANCES)


def _drop_conditional_checks(paths: Paths) -> None:
    """A check that a placeholder decides would keep the summary from being shared."""
    dtype_variables = set(paths.dtype_variables.values())
    paths.marks = {
        mark: runs
        for mark, runs in paths.marks.items()
        if not isinstance(mark, Check) or paths.sets.variables_in(runs) <= dtype_variables
    }


def _stands_alone(walk: Walk, result: Value) -> bool:
    """Whether the outcome is the same whatever the placeholders stand for."""
    paths = walk.paths
    all_runs = [paths.alive, *paths.marks.values()]
    alternatives = result.alternatives if isinstance(result, Choice) else ((ALL_RUNS, result),)
    all_runs += [runs for runs, _ in alternatives]
    questions = {one for runs in all_runs for one in paths.sets.variables_in(runs)}
    questions -= set(paths.dtype_variables.values())
    if not questions <= paths.doubts.keys():
        return False
    doubts = [paths.doubts[question].doubt for question in questions]
    doubts += [mark.doubt for mark in paths.marks if isinstance(mark, Risk)]
    try:
        for _, value in alternatives:
            Renaming(paths).of(value)
    except NotShareable:
        return False
    return not any(_caller_may_know(walk, doubt) for doubt in doubts)


def _caller_may_know(walk: Walk, doubt: Doubt) -> bool:
    """Whether a doubt of the summary may be none, or another, in the caller's own walk.

    The caller's source file may declare what the header leaves open, and only the caller's walk
    knows which kernel the dispatcher calls next.
    """
    if doubt.cause in ("unknown-call", "unknown-name"):
        return not doubt.text or walk.declarations.is_declared(doubt.text.rpartition("::")[2])
    return doubt.cause in ("other-device", "no-definition", "limit")
