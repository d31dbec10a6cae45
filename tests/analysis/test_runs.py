"""Decision diagrams, against plain sets of all runs."""

import itertools
import random

import pytest

from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, RunSets

VALUE_COUNTS = {0: 3, 1: 2, 5: 3, 7: 2}
ALL = frozenset(itertools.product(*map(range, VALUE_COUNTS.values())))
POSITIONS = {variable: position for position, variable in enumerate(VALUE_COUNTS)}


def members(sets, runs):
    def holds(run):
        answers = {variable: 1 << run[position] for variable, position in POSITIONS.items()}
        return sets.given(runs, answers) == ALL_RUNS

    return frozenset(filter(holds, ALL))


def variants(run, variable):
    position = POSITIONS[variable]
    return [(*run[:position], v, *run[position + 1 :]) for v in range(VALUE_COUNTS[variable])]


@pytest.mark.parametrize("seed", range(5))
def test_operations_agree_with_those_on_sets(seed):
    choose = random.Random(seed).choice
    sets = RunSets()
    for variable, count in VALUE_COUNTS.items():
        sets.add_variable(variable, count)
    known = {frozenset(run for run in ALL if run[0] == run[2]): sets.where_equal(0, 5)}
    for variable, position in POSITIONS.items():
        known[frozenset(run for run in ALL if run[position] == 1)] = sets.where(variable, 0b10)
    for _ in range(40):
        one, other, variable = choose(list(known)), choose(list(known)), choose(list(POSITIONS))
        results = {
            one & other: sets.both(known[one], known[other]),
            one | other: sets.either(known[one], known[other]),
            ALL - one: sets.complement(known[one]),
            frozenset(r for r in ALL if one.intersection(variants(r, variable))): sets.for_some(known[one], [variable], {}),
            frozenset(r for r in ALL if one.issuperset(variants(r, variable))): sets.for_all(known[one], [variable], {}),
        }  # fmt: skip
        for plain, runs in results.items():
            assert members(sets, runs) == plain
            assert known.setdefault(plain, runs) == runs, "equal sets have one number"
        assert sets.overlap(known[one], known[other]) == bool(one & other)
        values = {run[POSITIONS[variable]] for run in one}
        assert sets.values_of(known[one], variable) == sum(1 << value for value in values)
