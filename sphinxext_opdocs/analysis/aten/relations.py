"""Sets of runs that are kept apart from any walk, and can be brought into one.

Type promotion is such a set over two dtypes and their result. So is an operator's summary.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

from sphinxext_opdocs.analysis.aten.closed_paths import ClosedPaths
from sphinxext_opdocs.analysis.kernels.dtype_properties import DOMAIN
from sphinxext_opdocs.analysis.kernels.paths import mask_of, names_in
from sphinxext_opdocs.analysis.kernels.runs import (
    ALL_RUNS,
    ANSWER_NO,
    ANSWER_YES,
    NO_RUNS,
    Mask,
    Runs,
    RunSets,
)
from sphinxext_opdocs.analysis.kernels.values import Dtype, DtypeOf

#: What a walk has in place of a variable: a dtype, or the runs in which a question is answered yes.
#: None leaves the answer to the operator's caller.
Binding = Dtype | DtypeOf | Runs | None
#: The variable that a node asks for, and which of its values lead to which node.
_Node = tuple[int, tuple[tuple[int, Mask], ...]]

_NO_LIMIT = 1 << 60
_RECENT_DTYPES = 4


class Relations:
    """Some sets over the same variables. Each is known by its position in *roots*."""

    def __init__(self, sets: RunSets, roots: Sequence[Runs]) -> None:
        self._nodes: list[_Node] = []
        numbers = {NO_RUNS: NO_RUNS, ALL_RUNS: ALL_RUNS}

        def number_of(runs: Runs) -> int:
            if runs not in numbers:
                variable, edges = sets.top_of(runs)
                self._nodes.append((variable, tuple((number_of(to), on) for to, on in edges)))
                numbers[runs] = len(numbers)
            return numbers[runs]

        self._roots = list(map(number_of, roots))
        self.variables = frozenset(variable for variable, _ in self._nodes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "live"}

    @cached_property
    def live(self) -> _LiveSets:
        return _LiveSets(self._nodes, self._roots)


class _LiveSets:
    """The sets in a form that can be computed with. What is computed serves all later walks."""

    def __init__(self, nodes: list[_Node], roots: list[int]) -> None:
        self.sets = RunSets()
        self.sets.limit_steps(_NO_LIMIT)
        made = [NO_RUNS, ALL_RUNS]
        for variable, edges in nodes:
            self.sets.add_variable(variable, sum(values for _, values in edges).bit_length())
            made.append(self.sets.decision(variable, {made[to]: on for to, on in edges}))
        self.roots = [made[root] for root in roots]
        self._splits: dict[tuple[Runs, tuple[int, ...]], dict[Runs, Mask]] = {}
        self._answered: dict[tuple[tuple[int, ...], Mask], dict[Runs, Runs]] = {}
        self._eliminated: dict[frozenset[int], dict[Runs, Runs]] = {}

    def given(self, runs: Runs, variables: tuple[int, ...], value: Mask) -> Runs:
        known = self._answered.setdefault((variables, value), {})
        return self.sets.given(runs, dict.fromkeys(variables, value), known)

    def for_some(self, runs: Runs, variables: frozenset[int]) -> Runs:
        return self.sets.for_some(runs, variables, self._eliminated.setdefault(variables, {}))

    def split(self, runs: Runs, variables: tuple[int, ...]) -> dict[Runs, Mask]:
        """What remains of a set for which dtype, if all of *variables* have that dtype."""
        if (runs, variables) not in self._splits:
            top, edges = self.sets.top_of(runs)
            remains = dict(edges) if variables == (top,) else {}
            for bit in () if remains else range(len(DOMAIN)):
                rest = self.given(runs, variables, 1 << bit)
                remains[rest] = remains.get(rest, 0) | 1 << bit
            self._splits[runs, variables] = remains
        return self._splits[runs, variables]


def of_function(function: Callable[..., str | bool | None], count: int) -> Relations:
    """The set of *count* dtypes and of the function's result for them, which is variable 0.

    The others are 1 and so on. A result of True only keeps the dtypes, and None leaves them out.
    """
    sets = RunSets()
    for variable in range(count + 1):
        sets.add_variable(variable, len(DOMAIN))
    layer: dict[tuple[str, ...], Runs] = {}
    for dtypes in product(DOMAIN, repeat=count):
        result = function(*dtypes)
        is_dtype = isinstance(result, str)
        layer[dtypes] = (
            sets.where(0, mask_of(frozenset([result]))) if is_dtype else int(bool(result))
        )
    for variable in range(1, count + 1):
        edges: dict[tuple[str, ...], dict[Runs, Mask]] = {}
        for (first, *rest), runs in layer.items():
            own = edges.setdefault(tuple(rest), {})
            own[runs] = own.get(runs, 0) | mask_of(frozenset([first]))
        layer = {rest: sets.decision(variable, own) for rest, own in edges.items()}
    return Relations(sets, [layer[()]])


class Import:
    """Brings the sets of some relations into a walk. A set only holds for the living runs."""

    def __init__(
        self, relations: Relations, paths: ClosedPaths, bindings: Mapping[int, Binding]
    ) -> None:
        self._live = relations.live
        self._paths = paths
        self._constants: list[tuple[int, Mask]] = []
        self._questions: list[tuple[int, Runs]] = []
        by_target: dict[int, tuple[int, ...]] = {}
        self._free = relations.variables - {one for one, to in bindings.items() if to is not None}
        for variable in sorted(relations.variables - self._free):
            bound = bindings[variable]
            if isinstance(bound, DtypeOf):
                target = paths.dtype_variables[bound.argument]
                by_target[target] = (*by_target.get(target, ()), variable)
            elif isinstance(bound, Dtype):
                self._constants.append((variable, mask_of(frozenset([bound.name]))))
            elif bound in (NO_RUNS, ALL_RUNS):
                self._constants.append((variable, ANSWER_YES if bound else ANSWER_NO))
            elif bound is not None:
                self._questions.append((variable, bound))
        living = paths.only_dtypes(paths.alive)
        #: Each variable of the walk, with those that it stands for and its living values.
        self._dtypes = [
            (target, by_target[target], paths.sets.values_of(living, target))
            for target in sorted(by_target, reverse=True)
        ]
        self._known: dict[tuple[Runs, int], Runs] = {}

    def runs(self, position: int = 0) -> Runs:
        runs = self._live.roots[position]
        for variable, value in self._constants:
            runs = self._live.given(runs, (variable,), value)
        return self._from_step(self._live.for_some(runs, self._free) if self._free else runs, 0)

    def _from_step(self, runs: Runs, step: int) -> Runs:
        """The steps take the questions first, and then the dtypes in the order of the walk."""
        if runs <= ALL_RUNS:
            return runs
        if (runs, step) not in self._known:
            is_question = step < len(self._questions)
            import_step = self._with_question if is_question else self._with_dtype
            self._known[runs, step] = import_step(runs, step)
        return self._known[runs, step]

    def _with_question(self, runs: Runs, step: int) -> Runs:
        sets = self._paths.sets
        variable, holds = self._questions[step]
        if_yes, if_no = (
            self._from_step(self._live.given(runs, (variable,), answer), step + 1)
            for answer in (ANSWER_YES, ANSWER_NO)
        )
        if if_yes == if_no:
            return if_yes
        return sets.either(sets.both(holds, if_yes), sets.without(if_no, holds))

    def _with_dtype(self, runs: Runs, step: int) -> Runs:
        target, variables, living = self._dtypes[step - len(self._questions)]
        edges: dict[Runs, Mask] = {}
        for rest, values in self._live.split(runs, variables).items():
            if values & living:
                child = self._from_step(rest, step + 1)
                edges[child] = edges.get(child, 0) | values & living
        if len(edges) == 1 and living in edges.values():
            return next(iter(edges))
        return self._paths.sets.decision(target, edges)


def simplest(paths: ClosedPaths, computed: DtypeOf, inputs: Sequence[Binding]) -> Dtype | DtypeOf:
    """A constant, an input or a recently computed dtype, if it equals this in all living runs."""
    sets = paths.sets
    living = paths.only_dtypes(paths.alive)
    variable = paths.dtype_variables[computed.argument]
    values = sets.values_of(living, variable)
    if len(names_in(values)) == 1:
        return Dtype(min(names_in(values)))
    in_use = sets.variables_in(living)
    earlier = [name for name in paths.origins if variable < paths.dtype_variables[name] in in_use]
    for other in dict.fromkeys([*inputs, *map(DtypeOf, earlier[-_RECENT_DTYPES:])]):
        if isinstance(other, DtypeOf):
            other_variable = paths.dtype_variables[other.argument]
            if sets.values_of(living, other_variable) == values:
                differs = sets.complement(sets.where_equal(variable, other_variable))
                if not sets.overlap(living, differs):
                    return other
    return computed


def applied(paths: ClosedPaths, function: Relations, *dtypes: Dtype | DtypeOf) -> Dtype | DtypeOf:
    """The result of a relation from ``of_function``. The runs for which it has none fail."""
    result = paths.computed_dtype(paths.subjects(*dtypes))
    relation = Import(function, paths, dict(enumerate([result, *dtypes]))).runs()
    before = paths.alive
    paths.keep(relation)
    simple = simplest(paths, result, dtypes)
    if simple != result:
        variable = paths.dtype_variables[result.argument]
        paths.alive = paths.sets.both(before, paths.sets.for_some(relation, {variable}, {}))
    return simple
