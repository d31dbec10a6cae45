"""Code that only some builds have, because it stands under ``#if``."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from sphinxext_opdocs.analysis.cpp.guards import negated
from sphinxext_opdocs.analysis.cpp.syntax.groups import Guards
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import Doubt, Unknown, Value
from sphinxext_opdocs.model import Location

#: The guards around a definition, and the function that goes through it.
Variant = tuple[Guards, Callable[[], Value]]


def runs_of(paths: Paths, guards: Guards, place: Location) -> Runs:
    """The runs of the builds in which all the *guards* hold."""
    runs = ALL_RUNS
    for guard in guards:
        # Of a condition and its negation, the shorter one is the question.
        asked = min(guard, negated(guard), key=len)
        holds = paths.ask(Unknown(Doubt("build-condition", asked, place), identity=("#if", asked)))
        runs = paths.sets.both(runs, holds if asked == guard else paths.sets.complement(holds))
    return runs


def one_of(paths: Paths, variants: Sequence[Variant], unknown: Unknown) -> Value:
    """Go through the variant that each build has. *unknown* decides if it may have several."""
    guards = variants[0][0]
    opposites = set(map(negated, guards))
    deciding = next((one for own, _ in variants for one in own if one in opposites), None)
    if deciding is None:
        return paths.one_of([go_through for _, go_through in variants], unknown)

    def without(guard: str) -> Callable[[], Value]:
        return partial(one_of, paths, [one for one in variants if guard not in one[0]], unknown)

    holds = runs_of(paths, (deciding,), paths.place)
    return paths.either_way(holds, without(negated(deciding)), without(deciding))
