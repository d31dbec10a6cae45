"""Sets of runs, stored as decision diagrams.

A run gives each variable one of its values, so ten tensors and twenty flags make far too many runs
to list. A decision diagram asks for one variable at each node, and shares all equal parts. A set is
the number of its top node, so two sets are equal exactly if their numbers are.

The diagram libraries on PyPI have only variables with two values, or need a compiler.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping

#: A set of runs. Only the empty set is false.
Runs = int
#: Some values of one variable, with a bit for each.
Mask = int
NO_RUNS: Runs = 0
ALL_RUNS: Runs = 1

#: The values of a variable that stands for a question.
ANSWER_NO: Mask = 0b01
ANSWER_YES: Mask = 0b10
_ANY_VALUE: Mask = -1

#: Which values of a node's variable lead to which node.
_Edges = tuple[tuple[Runs, Mask], ...]
_Operation = Callable[[Runs, Runs], Runs]
_MAX_STEPS = 50_000


class TooManyRuns(Exception):
    """The diagrams have outgrown their limit."""


class RunSets:
    """The variables and the sets of one walk. A variable is a number, and high ones come first."""

    def __init__(self) -> None:
        #: For each variable, all its values.
        self._domains: dict[int, Mask] = {}
        #: For each node, the variable that it asks for, and which values lead to which node.
        self._variables = [-1, -1]
        self._edges: list[_Edges] = [(), ()]
        self._nodes: dict[object, Runs] = {}
        self._intersections: dict[tuple[Runs, Runs], Runs] = {}
        self._unions: dict[tuple[Runs, Runs], Runs] = {}
        self._overlaps: dict[tuple[Runs, Runs], bool] = {}
        self._complements = {NO_RUNS: ALL_RUNS, ALL_RUNS: NO_RUNS}
        self._values: dict[tuple[Runs, int], Mask] = {}
        self._supports = dict.fromkeys([NO_RUNS, ALL_RUNS], frozenset[int]())
        self._steps_left = _MAX_STEPS

    def limit_steps(self, count: int) -> None:
        """Raise ``TooManyRuns`` after *count* more steps."""
        self._steps_left = count

    def allow_more_steps(self) -> None:
        """Make room to wind up after ``TooManyRuns``."""
        self._steps_left = _MAX_STEPS // 5

    def add_variable(self, variable: int, value_count: int = 2) -> None:
        self._domains[variable] = (1 << value_count) - 1

    def where(self, variable: int, values: Mask) -> Runs:
        """The runs in which *variable* has one of *values*."""
        others = self._domains[variable] & ~values
        if not values or not others:
            return ALL_RUNS if values else NO_RUNS
        return self._node(variable, {ALL_RUNS: values, NO_RUNS: others})

    def where_equal(self, one: int, other: int) -> Runs:
        """The runs in which two variables with the same domain have the same value."""
        lower, upper = sorted([one, other])
        bits = [1 << index for index in range(self._domains[upper].bit_length())]
        return self._node(upper, {self.where(lower, bit): bit for bit in bits})

    def decision(self, variable: int, edges: dict[Runs, Mask]) -> Runs:
        """The runs that are in a set of *edges* while *variable* has one of that set's values."""
        edges.pop(NO_RUNS, None)
        if all(self._variables[child] < variable for child in edges):
            others = self._domains[variable] & ~sum(edges.values())
            return self._node(variable, edges | {NO_RUNS: others} if others else edges)
        union = NO_RUNS
        for child, values in edges.items():
            union = self.either(union, self.both(self.where(variable, values), child))
        return union

    def top_of(self, runs: Runs) -> tuple[int, _Edges]:
        """The variable that a set asks for first, and what remains for which of its values."""
        return self._variables[runs], self._edges[runs]

    def both(self, one: Runs, other: Runs) -> Runs:
        if other in (one, ALL_RUNS) or not one:
            return one
        if one == ALL_RUNS or not other:
            return other
        return self._combined(NO_RUNS, self._intersections, one, other)

    def either(self, one: Runs, other: Runs) -> Runs:
        if one in (other, ALL_RUNS) or not other:
            return one
        if other == ALL_RUNS or not one:
            return other
        return self._combined(ALL_RUNS, self._unions, one, other)

    def overlap(self, one: Runs, other: Runs) -> bool:
        """Whether a run is in both sets. This stops at the first, and so beats ``both``."""
        if one <= ALL_RUNS or other <= ALL_RUNS or one == other:
            return bool(one and other)
        variables = self._variables
        if (variables[one], one) < (variables[other], other):
            one, other = other, one
        key = (one, other)
        if key not in self._overlaps:
            self._count_step()
            asks_the_same = variables[one] == variables[other]
            other_edges = self._edges[other] if asks_the_same else ((other, _ANY_VALUE),)
            self._overlaps[key] = self._any_overlap(self._edges[one], other_edges)
        return self._overlaps[key]

    def _any_overlap(self, edges: _Edges, other_edges: _Edges) -> bool:
        for child, values in edges:
            for other_child, other_values in other_edges:
                if child and values & other_values and self.overlap(child, other_child):
                    return True
        return False

    def complement(self, runs: Runs) -> Runs:
        if runs not in self._complements:
            edges = {self.complement(child): values for child, values in self._edges[runs]}
            opposite = self._node(self._variables[runs], edges)
            self._complements[runs] = opposite
            self._complements[opposite] = runs
        return self._complements[runs]

    def without(self, runs: Runs, removed: Runs) -> Runs:
        return NO_RUNS if runs == removed else self.both(runs, self.complement(removed))

    def for_some(self, runs: Runs, variables: Container[int], known: dict[Runs, Runs]) -> Runs:
        """The runs that are in the set for some values of *variables*.

        *known* holds the earlier results for the same variables, and gains this one.
        """
        return self._eliminated(self.either, runs, variables, known)

    def for_all(self, runs: Runs, variables: Container[int], known: dict[Runs, Runs]) -> Runs:
        """Likewise, the runs that are in the set for all values of *variables*."""
        return self._eliminated(self.both, runs, variables, known)

    def given(
        self, runs: Runs, answers: Mapping[int, Mask], known: dict[Runs, Runs] | None = None
    ) -> Runs:
        """The set as it is if each variable in *answers* has that one value."""
        known = {} if known is None else known
        return self._answered(runs, answers, min(answers), known) if answers else runs

    def values_of(self, runs: Runs, variable: int) -> Mask:
        """The values that *variable* has in any run of the set."""
        if self._variables[runs] < variable:
            return self._domains[variable] if runs else 0
        if (runs, variable) not in self._values:
            found = 0
            for child, values in self._edges[runs]:
                if self._variables[runs] > variable:
                    found |= self.values_of(child, variable)
                elif child:
                    found |= values
            self._values[runs, variable] = found
        return self._values[runs, variable]

    def variables_in(self, runs: Runs) -> frozenset[int]:
        """The variables that decide whether a run is in the set."""
        found = self._supports.get(runs)
        if found is None:
            below = {self.variables_in(child) for child, _ in self._edges[runs]}
            found = self._supports[runs] = frozenset([self._variables[runs]]).union(*below)
        return found

    def _combined(
        self, dominant: Runs, known: dict[tuple[Runs, Runs], Runs], one: Runs, other: Runs
    ) -> Runs:
        """The intersection or the union of two different sets, neither of them empty or full.

        *dominant* is the set that leaves nothing of the other: the empty one in an intersection,
        and the full one in a union. Most time is spent here, so the plain cases make no call.
        """
        key = (one, other) if one < other else (other, one)
        result = known.get(key)
        if result is not None:
            return result
        self._count_step()
        variables = self._variables
        if variables[one] < variables[other]:
            one, other = other, one
        asks_the_same = variables[one] == variables[other]
        other_edges = self._edges[other] if asks_the_same else ((other, _ANY_VALUE),)
        edges: dict[Runs, Mask] = {}
        for child, values in self._edges[one]:
            for other_child, other_values in other_edges:
                shared = values & other_values
                if not shared:
                    continue
                if child <= ALL_RUNS:
                    target = child if child == dominant else other_child
                elif other_child <= ALL_RUNS:
                    target = other_child if other_child == dominant else child
                elif child == other_child:
                    target = child
                else:
                    target = self._combined(dominant, known, child, other_child)
                edges[target] = edges[target] | shared if target in edges else shared
        result = known[key] = self._node(variables[one], edges)
        return result

    def _count_step(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise TooManyRuns

    def _eliminated(
        self, operation: _Operation, runs: Runs, variables: Container[int], known: dict[Runs, Runs]
    ) -> Runs:
        if runs <= ALL_RUNS:
            return runs
        if runs not in known:
            edges: dict[Runs, Mask] = {}
            for child, values in self._edges[runs]:
                target = self._eliminated(operation, child, variables, known)
                edges[target] = edges.get(target, 0) | values
            if self._variables[runs] in variables:
                result, *others = edges
                for other in others:
                    result = operation(result, other)
            else:
                result = self._node(self._variables[runs], edges)
            known[runs] = result
        return known[runs]

    def _answered(
        self, runs: Runs, answers: Mapping[int, Mask], lowest: int, known: dict[Runs, Runs]
    ) -> Runs:
        variable = self._variables[runs]
        if variable < lowest:
            return runs
        if runs not in known:
            edges: dict[Runs, Mask] = {}
            for child, values in self._edges[runs]:
                if values & answers.get(variable, values):
                    target = self._answered(child, answers, lowest, known)
                    edges[target] = edges.get(target, 0) | values
            known[runs] = self._node(variable, edges)
        return known[runs]

    def _node(self, variable: int, edges: dict[Runs, Mask]) -> Runs:
        if len(edges) == 1:
            return next(iter(edges))  # all values lead to one place, so there is nothing to ask
        ordered = tuple(sorted(edges.items()))
        node = self._nodes.setdefault((variable, ordered), len(self._edges))
        if node == len(self._edges):
            self._variables.append(variable)
            self._edges.append(ordered)
        return node
