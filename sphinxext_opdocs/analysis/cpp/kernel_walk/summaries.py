"""Walking a header's helper once for all the kernels that call it in the same way.

Hundreds of kernels call the same checks, each with tensors of other names. So the call is made in
a walk of its own, with the operator's arguments renamed to "0" and "1". What happens there is the
call's *summary*, which is then translated into the caller's runs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Argument,
    Call,
    Closure,
    Element,
    ElementType,
    FunctionName,
    NamedType,
    Pack,
    Pointer,
    Record,
    is_constructor,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context
from sphinxext_opdocs.analysis.cpp.kernel_walk.library_types import MAP
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import MAX_STEPS, Frame, Walk
from sphinxext_opdocs.analysis.cpp.name_index import is_header
from sphinxext_opdocs.analysis.kernels.paths import Mark, Paths, Risk
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, ANSWER_YES, NO_RUNS, Mask, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    RUN_TIME,
    Choice,
    Doubt,
    Dtype,
    DtypeOf,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
    is_integer,
)
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.memo import Memo

CallFunction = Callable[[Walk, FunctionName, Call], Value]

#: A call with more tensors is unlikely to be made a second time.
_MAX_ARGUMENTS = 2
_MAX_INSTANCES = 1
#: A summary gets only some of the usual steps. What needs more is no small helper.
_STEPS_AT_START = MAX_STEPS * 5 // 6
#: The caller's source file may declare what the header alone leaves open.
_DEPENDS_ON_CALLER = ("unknown-call", "unknown-name", "ambiguous-call", "other-device", "limit")
_HIDDEN = Doubt("unknown-name", "", Location(""))


class _NotShareable(Exception):
    """A value means something only in its own walk."""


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


class _Summary(NamedTuple):
    walk: Walk
    result: Value
    #: False if the call changes a variable, or depends on more than its start.
    is_usable: bool


class _Outcome(NamedTuple):
    """A summary in the terms of one caller."""

    finished: Runs
    marks: list[tuple[Mark | Risk, Runs]]
    result: Value


class Summaries:
    def __init__(
        self, memo: Memo, new_walk: Callable[[Paths, str], Walk], call_function: CallFunction
    ) -> None:
        """*new_walk* is given the paths and a device. *call_function* uses no summary itself."""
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
        renaming = _Renaming(paths)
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
            walk.known[key] = _Translation(summary.walk.paths, paths, renaming, possible).of(
                summary
            )
        outcome: _Outcome = walk.known[key]
        for mark, runs in outcome.marks:
            paths.add_mark(mark, runs)
        paths.keep(outcome.finished)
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
        self, walk: Walk, function: FunctionName, call: Call, renaming: _Renaming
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
        except _NotShareable:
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
        paths = Paths(names, Location(file))
        walk = self._new_walk(paths, start.device)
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
        is_unchanged = start.values[1:] == tuple(place.cell.value for place in places)
        if is_constructor(start.function.candidates[0]):
            result = this.cell.value
        else:
            is_unchanged &= this.cell.value == start.values[0]
        return _Summary(walk, result, is_unchanged and _stands_alone(paths, result))


def _is_one_of_many_instances(walk: Walk, function: FunctionName) -> bool:
    """A template that is called with ever new constants is better walked once for all of them."""
    constants = tuple(one for one in function.template_arguments if isinstance(one, int))
    if not constants:
        return False
    seen = walk.known.setdefault(("instances", function.candidates[0].node), {})
    return bool(seen.setdefault(constants, len(seen)) >= _MAX_INSTANCES)


def _stands_alone(paths: Paths, result: Value) -> bool:
    """Whether the outcome is the same whatever the placeholders stand for."""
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
            _Renaming(paths).of(value)
    except _NotShareable:
        return False
    return not any(doubt.cause in _DEPENDS_ON_CALLER for doubt in doubts)


class _Renaming:
    """Names the operator's arguments by their order of use, and hides what is not about dtypes.

    A flag, a mode or the result of an unknown call is replaced by a numbered placeholder.
    """

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self.names: dict[str, str] = {}
        #: The values that were replaced.
        self.hidden: list[Value] = []

    def name(self, old: str) -> str:
        return self.names.setdefault(old, str(len(self.names)))

    def _all(self, names: frozenset[str]) -> frozenset[str]:
        return frozenset(map(self.name, sorted(names))) if names else names

    def _each(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(map(self.of, values))

    def of(self, value: Value) -> Value:
        if type(value) is Unknown:
            return self._unknown(value)
        if not _needs_renaming(value):
            return value
        match value:
            case DtypeOf():
                return DtypeOf(self.name(value.argument))
            case Tensor():
                dtype, device = self.of(value.dtype), self.of(value.device)
                sources, shape = self._all(value.sources), value.shape and self.name(value.shape)
                return Tensor(dtype, device, sources, shape, value.is_argument, value.is_optional)
            case Element():
                return replace(
                    value,
                    subjects=self._all(value.subjects),
                    identity=None,
                    dtype=self.of(value.dtype),
                )
            case ElementType() | Pointer():
                return type(value)(dtype=self.of(value.dtype))
            case NamedType():
                return NamedType(value.name, self._each(value.arguments), value.declarations)
            case Record():
                fields = tuple((name, self.of(field)) for name, field in value.fields)
                return Record(self.of(value.type), fields, self.of(value.rest))
            case FunctionName():
                return self._function(value)
            case Options():
                return Options(self.of(value.dtype), self.of(value.device))
            case Items():
                return Items(
                    self._each(value.values), value.is_exact, MAP if value.identity == MAP else None
                )
            case Pack():
                return Pack(self._each(value.values))
            case Choice() if _is_about_numbers(value) and not self._paths.subjects(value):
                return self._placeholder(value, None)
            case Choice() | Closure() | Address():
                raise _NotShareable
        return value

    def _unknown(self, value: Unknown) -> Value:
        if value.subjects:
            return replace(value, subjects=self._all(value.subjects), identity=None)
        if value.doubt is not None and value.doubt is not RUN_TIME:
            return self._placeholder(value, _HIDDEN)
        if isinstance(value.identity, str):
            return self._placeholder(value, None)
        return replace(value, identity=None) if value.identity else value

    def _placeholder(self, value: Value, doubt: Doubt | None) -> Value:
        self.hidden.append(value)
        return Unknown(doubt, identity=f"#{len(self.hidden) - 1}", is_integer=is_integer(value))

    def _function(self, function: FunctionName) -> FunctionName:
        candidates = function.candidates
        if candidates[0].context.bindings:  # the methods of a class template
            old = candidates[0].context
            bindings = tuple((name, self.of(value)) for name, value in old.bindings)
            context = Context(old.file, old.scopes, self.of(old.owner), bindings)
            candidates = tuple(found._replace(context=context) for found in candidates)
        return FunctionName(candidates, function.qualifier, self._each(function.template_arguments))


def _needs_renaming(value: Value) -> bool:
    """The answer is kept in an object, a type or a function, since few of them do."""
    if type(value) is Unknown:
        is_hidden = value.doubt is not None and value.doubt is not RUN_TIME
        return is_hidden or bool(value.subjects) or value.identity is not None
    if not isinstance(value, (Record, NamedType, FunctionName)):
        dtype = value.dtype if isinstance(value, (ElementType, Pointer)) else value
        return not isinstance(dtype, (int, float, str, Dtype, Symbol)) and value is not None
    known = value.__dict__
    if "_needs_renaming" not in known:
        if isinstance(value, FunctionName):
            bindings = value.candidates[0].context.bindings
            parts = [*value.template_arguments, *(bound for _, bound in bindings)]
        else:
            parts = list(value.parts())
        known["_needs_renaming"] = any(map(_needs_renaming, parts))
    return bool(known["_needs_renaming"])


def _is_about_numbers(choice: Choice) -> bool:
    return all(is_constant(one) or type(one) is Unknown for one in alternatives_of(choice))


class _Restoring(_Renaming):
    """Undoes a renaming, in the result of a summary."""

    def __init__(self, paths: Paths, renaming: _Renaming) -> None:
        super().__init__(paths)
        self.names = {new: old for old, new in renaming.names.items()}
        self.hidden = renaming.hidden

    def of(self, value: Value) -> Value:
        # The runs of a choice inside an object belong to the summary's walk.
        return self._paths.unknown("run-time") if isinstance(value, Choice) else super().of(value)

    def _unknown(self, value: Unknown) -> Value:
        if isinstance(value.identity, str):
            return self.hidden[int(value.identity.removeprefix("#"))]
        doubt = self.doubt(value.doubt) if value.doubt else None
        return replace(value, doubt=doubt, subjects=self._all(value.subjects), identity=None)

    def doubt(self, doubt: Doubt) -> Doubt:
        doubts = (one.doubt for one in self.hidden if isinstance(one, Unknown) and one.doubt)
        return next(doubts, doubt) if doubt == _HIDDEN else doubt


class _Translation:
    """From the runs and values of a summary to those of a caller."""

    def __init__(
        self, source: Paths, target: Paths, renaming: _Renaming, possible: dict[int, Mask]
    ) -> None:
        """*possible* has the dtypes that the caller's arguments can have. Others are left out."""
        self._possible = possible
        self._source = source
        self._target = target
        self._back = _Restoring(target, renaming)
        self._variables = {
            variable: target.dtype_variables[self._back.name(name)]
            for name, variable in source.dtype_variables.items()
        }
        self._questions: dict[int, Runs] = {}
        self._known = {NO_RUNS: NO_RUNS, ALL_RUNS: ALL_RUNS}

    def of(self, summary: _Summary) -> _Outcome:
        marks = [(self._mark(mark), self._runs(runs)) for mark, runs in self._source.marks.items()]
        result = summary.result
        if isinstance(result, Choice):
            pairs = [(self._runs(runs), self._back.of(one)) for runs, one in result.alternatives]
            result = self._target.merged(pairs)
        else:
            result = self._back.of(result)
        return _Outcome(self._runs(self._source.alive), marks, result)

    def _mark(self, mark: Mark | Risk) -> Mark | Risk:
        name = self._back.name
        if isinstance(mark, Risk):
            return mark._replace(subjects=frozenset(map(name, mark.subjects)))
        return Mark(mark.kind, name(mark.argument), mark.place, mark.other and name(mark.other))

    def _runs(self, runs: Runs) -> Runs:
        if runs not in self._known:
            sets = self._target.sets
            variable, edges = self._source.sets.top_of(runs)
            union = NO_RUNS
            possible = self._possible.get(self._variables.get(variable, -1), -1)
            for child, values in edges:
                if child and values & possible:
                    is_certain = values & possible == possible
                    taken = ALL_RUNS if is_certain else self._where(variable, values)
                    union = sets.either(union, sets.both(taken, self._runs(child)))
            self._known[runs] = union
        return self._known[runs]

    def _where(self, variable: int, values: int) -> Runs:
        sets = self._target.sets
        if variable in self._variables:
            return sets.where(self._variables[variable], values)
        if variable not in self._questions:
            doubt, subjects = self._source.doubts[variable]
            identity = (
                ("#if", doubt.text) if doubt.cause == "build-condition" and doubt.text else None
            )
            unknown = Unknown(doubt, frozenset(map(self._back.name, subjects)), identity)
            self._questions[variable] = self._target.ask(unknown)
        holds = self._questions[variable]
        return holds if values == ANSWER_YES else sets.complement(holds)
