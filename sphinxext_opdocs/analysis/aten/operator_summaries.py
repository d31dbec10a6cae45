"""What the walk of an overload has shown, in a form that stands in for its code in other walks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.aten import promotion, relations
from sphinxext_opdocs.analysis.aten.aten_walk import AtenWalk
from sphinxext_opdocs.analysis.aten.closed_verdict import ClosedVerdict
from sphinxext_opdocs.analysis.aten.entries import Entry
from sphinxext_opdocs.analysis.aten.relations import Binding, Import, Relations
from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, EVERY_DTYPE, category_of
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs, RunSets
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    NOTHING,
    UNDEFINED_TENSOR,
    Choice,
    Doubt,
    Dtype,
    DtypeOf,
    Items,
    Subjects,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
    is_dtype,
)
from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.model.dtypes import COMMON

#: The positions of a summary's sets. ``_SURE`` has the runs that finish whatever is in doubt, and
#: ``_NAMED`` those in which the code has named the dtype.
_FINISHED, _SURE, _NAMED = range(3)
_CATEGORY_COUNT = 4


class _Variable(NamedTuple):
    """What a variable of a summary stands for."""

    #: ``dtype`` and ``given`` are an argument's. ``below`` compares one with a constant, as
    #: ``Operations`` does. ``build`` is a condition, and ``result`` the dtype of a result.
    kind: str
    name: str
    detail: Any = None


class Summary(NamedTuple):
    sets: Relations
    variables: Mapping[int, _Variable]
    #: The dtype of each result, which is None for one that has none.
    results: tuple[Value, ...]
    #: Why the runs that finish are not all sure.
    doubt: Doubt | None
    promoted_together: tuple[Subjects, ...]
    #: ``ClosedPaths`` explains these two.
    reached: frozenset[str] = frozenset()
    missing_operators: frozenset[str] = frozenset()


def result_dtypes(walk: AtenWalk, entry: Entry, result: Value) -> tuple[Value, ...]:
    """One constant or variable for each result of the schema. An unknown one stays unknown."""
    returns = entry.overload.returns
    values = [result]
    if len(returns) != 1:
        values = [walk.part(result, index) for index in range(len(returns))]
    dtypes: list[Value] = []
    for declared, value in zip(returns, values, strict=True):
        if declared.parsed_type.is_tensor:
            dtypes.append(_one_dtype(walk, _dtype_in(walk, value)))
        else:
            is_scalar_type = declared.parsed_type.base == "ScalarType"
            dtypes.append(_one_dtype(walk, value) if is_scalar_type else None)
    return tuple(dtypes)


def _one_dtype(walk: AtenWalk, dtype: Value) -> Value:
    paths = walk.paths
    alternatives = alternatives_of(paths.simplified(dtype))
    if not any(map(is_dtype, alternatives)):
        doubt = alternatives[0].doubt if isinstance(alternatives[0], Unknown) else None
        return Unknown(doubt or paths.doubt("unknown-value"))
    single = paths.single(dtype)
    if isinstance(single, DtypeOf) and single.argument in paths.origins:
        inputs = [DtypeOf(name) for name in sorted(paths.origins[single.argument])]
        return relations.simplest(paths, single, inputs)
    return single


def _dtype_in(walk: AtenWalk, value: Value, position: int | None = None) -> Value:
    """The dtype of a tensor, or the common one of a list. *position* picks one of a list."""
    if isinstance(value, Choice):
        return walk.paths.each(value, lambda one: _dtype_in(walk, one, position))
    if not isinstance(value, Items):
        return value if is_dtype(value) else walk.one_tensor(value).dtype
    if position is not None and value.is_exact and position < len(value.values):
        return _dtype_in(walk, value.values[position])
    common: Value = Dtype(ABSENT)
    for item in value.values:
        common = promotion.promoted(walk.paths, common, _dtype_in(walk, item))
    return common


def summary_of(
    walk: AtenWalk, entry: Entry, verdict: ClosedVerdict, results: tuple[Value, ...]
) -> Summary:
    paths, sets = walk.paths, walk.sets
    variables = dict(_variables_of(walk, entry, results))
    # A shortcut may call `fill_`, and that names all dtypes without telling any from the others.
    modes = [one for one, meaning in variables.items() if meaning.kind in ("given", "below")]
    has_modes = not sets.variables_in(paths.alive).isdisjoint(modes)
    is_selective = has_modes or not verdict.possible.issuperset(COMMON)
    all_sets = [paths.alive, verdict.sure_runs, verdict.named_runs if is_selective else NO_RUNS]
    others = {one for runs in all_sets for one in sets.variables_in(runs)} - variables.keys()
    known: dict[Runs, Runs] = {}
    kept = [sets.for_some(runs, others, known) for runs in all_sets]
    doubt = verdict.first_doubt() if kept[_FINISHED] != kept[_SURE] else None
    if unexamined := _unexamined_runs(walk, kept[_FINISHED]):
        kept[_FINISHED] = sets.either(kept[_FINISHED], unexamined)
        doubt = doubt or paths.doubt("limit", entry.name)
    names = {argument.name for argument in entry.overload.arguments}
    together = tuple(sorted({group & names for group in paths.promoted_together}, key=sorted))
    relation = Relations(sets, kept)
    used = {one: meaning for one, meaning in variables.items() if one in relation.variables}
    reached, missing = frozenset(paths.reached), frozenset(paths.missing_operators)
    return Summary(relation, used, results, doubt, together, reached, missing)


def _unexamined_runs(walk: AtenWalk, finished: Runs) -> Runs:
    """The calls that the walk has dropped, and that may finish. Their results can be anything."""
    paths, sets = walk.paths, walk.sets
    computed = {paths.dtype_variables[name] for name in paths.origins}
    dropped = paths.unexamined
    if paths.has_dropped_outputs:
        outputs = {paths.dtype_variables[name] for name in paths.outputs}
        dropped = sets.for_some(finished, computed | outputs, {})
        for name in paths.outputs:
            dropped = sets.both(dropped, _may_be_cast_to(walk, finished, name))
    return sets.without(dropped, sets.for_some(finished, computed, {})) if dropped else NO_RUNS


def _may_be_cast_to(walk: AtenWalk, finished: Runs, output: str) -> Runs:
    """The runs in which *output* is of no lower category than one with which the call finishes."""
    paths, sets = walk.paths, walk.sets
    variables = {paths.dtype_variables[name] for name in (*paths.origins, *paths.outputs)}
    runs = NO_RUNS
    for category in range(_CATEGORY_COUNT):
        own = frozenset(one for one in EVERY_DTYPE if category_of(one) == category)
        higher = frozenset(one for one in EVERY_DTYPE if category_of(one) >= category)
        with_own = sets.for_some(
            sets.both(finished, paths.where(DtypeOf(output), own)), variables, {}
        )
        runs = sets.either(runs, sets.both(with_own, paths.where(DtypeOf(output), higher)))
    return runs


def _variables_of(
    walk: AtenWalk, entry: Entry, results: tuple[Value, ...]
) -> Iterator[tuple[int, _Variable]]:
    paths = walk.paths
    names = {argument.name for argument in entry.overload.arguments}
    for name, variable in paths.dtype_variables.items():
        argument, _, position = name.removesuffix("]").partition("[")
        if argument in names:
            yield variable, _Variable("dtype", argument, int(position) if position else None)
        elif DtypeOf(name) in results:
            yield variable, _Variable("result", name, paths.origins[name])
    for variable, identity in paths.identities.items():
        match identity:
            case ("#if", str(text)):
                yield variable, _Variable("build", text, paths.doubts[variable].doubt)
            case ("is given", str(name)) if name in names:
                yield variable, _Variable("given", name)
            case (str(name), tuple(bound)) if name in names and variable not in paths.doubts:
                yield variable, _Variable("below", name, bound)


def unknown_summary(entry: Entry, doubt: Doubt) -> Summary:
    """Any call may finish, and none is sure to."""
    results = tuple(Unknown(doubt) for _ in entry.overload.returns)
    return Summary(Relations(RunSets(), [ALL_RUNS, NO_RUNS, NO_RUNS]), {}, results, doubt, ())


def apply(walk: AtenWalk, entry: Entry, summary: Summary, values: list[Value]) -> Value:
    """Do to the living runs what the overload's code would, and return its result."""
    return _Application(walk, entry, summary, values).result()


class _Application:
    def __init__(self, walk: AtenWalk, entry: Entry, summary: Summary, values: list[Value]) -> None:
        self._walk = walk
        self._paths = walk.paths
        self._entry = entry
        self._summary = summary
        declared = entry.overload.arguments
        self._arguments = {argument.name: argument for argument in declared}
        self._values = dict(zip(self._arguments, _with_numbers_promoted(walk, values), strict=True))
        #: By the names that the summary has for them.
        self._dtypes: dict[str, Value] = {}

    def result(self) -> Value:
        paths, summary = self._paths, self._summary
        for group in summary.promoted_together:
            paths.note_promotion(paths.subjects(*(self._values[name] for name in group)))
        bindings = {one: self._binding(meaning) for one, meaning in summary.variables.items()}
        tensors = [self._values[name] for name, one in self._arguments.items() if _has_dtype(one)]
        subjects = paths.subjects(*tensors)
        imported = Import(summary.sets, paths, bindings)
        before = paths.alive
        paths.keep(imported.runs(_FINISHED))
        if not paths.alive:
            return None
        imported = self._with_simpler_results(imported, bindings, before)
        if summary.doubt:
            paths.may_fail(summary.doubt, subjects, unless=imported.runs(_SURE))
        if named := imported.runs(_NAMED):
            for name in sorted(subjects):
                paths.mark("switch", name, named)
        returns = zip(self._entry.overload.returns, summary.results, strict=True)
        results = [self._returned(declared, dtype, subjects) for declared, dtype in returns]
        return results[0] if len(results) == 1 else Items(tuple(results))

    def _with_simpler_results(
        self, imported: Import, bindings: dict[int, Binding], before: Runs
    ) -> Import:
        """Drop the variable of a result that equals a constant or an argument in this call."""
        paths = self._paths
        variables = self._summary.variables
        inputs = [bindings[one] for one, meaning in variables.items() if meaning.kind == "dtype"]
        simpler: dict[int, Binding] = {}
        for variable, meaning in variables.items():
            computed = bindings[variable]
            if meaning.kind == "result" and isinstance(computed, DtypeOf):
                self._dtypes[meaning.name] = relations.simplest(paths, computed, inputs)
                if self._dtypes[meaning.name] != computed:
                    simpler[variable] = None
        if not simpler:
            return imported
        paths.alive = before
        imported = Import(self._summary.sets, paths, bindings | simpler)
        paths.keep(imported.runs(_FINISHED))
        return imported

    def _binding(self, variable: _Variable) -> Binding:
        paths = self._paths
        if variable.kind == "dtype":
            return self._paths.single(self._dtype_of(variable.name, variable.detail))
        if variable.kind == "result":
            origins = [self._values[name] for name in variable.detail if name in self._values]
            return paths.computed_dtype(paths.subjects(*origins))
        if variable.kind == "build":
            return paths.ask(Unknown(variable.detail, identity=("#if", variable.name)))
        value = self._values[variable.name]
        if not all(map(_can_be_asked_about, alternatives_of(value))):
            return None
        if variable.kind == "given":
            return self._walk.operations.is_given(value)
        constant, counts_itself = variable.detail

        def is_below(one: Value) -> Runs:
            if one == NOTHING:
                return NO_RUNS
            return self._walk.operations.compare("<=" if counts_itself else "<", one, constant)

        return paths.select(value, is_below)

    def _dtype_of(self, name: str, position: int | None = None) -> Value:
        if position is not None:
            return _dtype_in(self._walk, self._values[name], position)
        if name not in self._dtypes:
            value = self._values[name]
            if _has_dtype(self._arguments[name]):
                self._dtypes[name] = self._paths.single(_dtype_in(self._walk, value))
            else:
                self._dtypes[name] = promotion.kind_of_number(self._paths, value)
        return self._dtypes[name]

    def _returned(self, declared: Argument, dtype: Value, subjects: Subjects) -> Value:
        if dtype is None:
            is_integer = declared.parsed_type.is_integer or declared.parsed_type.base == "bool"
            return replace(CHOSEN_BY_CALLER, is_integer=is_integer)
        if isinstance(dtype, Unknown):
            dtype = replace(dtype, subjects=subjects)
        elif isinstance(dtype, DtypeOf) and dtype.argument not in self._dtypes:
            name = dtype.argument.partition("[")[0]
            is_free = name not in self._values
            dtype = self._paths.unknown("unknown-value") if is_free else self._dtype_of(name)
        elif isinstance(dtype, DtypeOf):
            dtype = self._dtypes[dtype.argument]
        if not declared.parsed_type.is_tensor:
            return dtype
        tensor = Tensor(dtype, device_of_call(self._walk, self._entry, list(self._values.values())))
        return Items((tensor,), is_exact=False) if declared.parsed_type.is_list else tensor


def device_of_call(walk: AtenWalk, entry: Entry, values: list[Value]) -> Value:
    """The device whose kernel a call comes to. For a factory, its options decide."""
    tensors = []
    for argument, value in zip(entry.overload.arguments, values, strict=True):
        for one in alternatives_of(value):
            if argument.parsed_type.base == "Device" and one != NOTHING:
                return walk.device_of([Tensor(None, one)])
            items = one.values if isinstance(one, Items) else (one,)
            tensors += [item for item in items if isinstance(item, Tensor)]
    return walk.device_of(tensors)


def _has_dtype(argument: Argument) -> bool:
    return argument.parsed_type.base in ("Tensor", "ScalarType")


def _can_be_asked_about(value: Value) -> bool:
    """Whether the answer is known or ties in with other questions. If not, any will do."""
    has_name = isinstance(value, Unknown) and isinstance(value.identity, str)
    return has_name or is_constant(value) or value == NOTHING


def _with_numbers_promoted(walk: AtenWalk, values: list[Value]) -> list[Value]:
    """A summary is for ordinary tensors. A wrapped number gets the dtype that it ends up in."""
    tensors = [value for value in values if isinstance(value, Tensor)]
    if not any(tensor.is_number for tensor in tensors):
        return values
    others = [one for one in map(walk.one_tensor, filter(_is_data, values)) if not one.is_number]

    def promoted(number: Tensor) -> Tensor:
        beside = others[0] if others else UNDEFINED_TENSOR
        return Tensor(promotion.result_type(walk.paths, [beside, number]), beside.device)

    return [promoted(one) if isinstance(one, Tensor) and one.is_number else one for one in values]


def _is_data(value: Value) -> bool:
    """True of a tensor that is no mask."""
    tensor = alternatives_of(value)[0]
    return isinstance(tensor, Tensor) and tensor.dtype not in (Dtype("bool"), Dtype(ABSENT))
