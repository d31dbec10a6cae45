"""Finding a call that works, by changing one thing at a time and following new errors.

The search starts with a few first guesses. A call that fails with a new error has probably passed
one more of the operator's checks, so it joins the frontier. The search then takes the most
promising call from the frontier, and tries its neighbours.
"""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Iterator

from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import MAKING_THE_INPUT, Trials
from sphinxext_opdocs.probe.search import (
    candidate_values,
    error_attribution,
    lengths,
    refinement,
    variations,
)
from sphinxext_opdocs.probe.search.candidate_values import SIDE
from sphinxext_opdocs.probe.search.frontier import Frontier, Step

MAX_CALLS = 4000
# After each of these findings, going on is less likely to help, and so the limit is lowered.
_CALLS_AFTER_NO_RESULT = 600
_CALLS_AFTER_DOUBTFUL_CALL = 1500
_CALLS_AFTER_NO_KERNEL = 400
#: The limit for an isolated job, in which each call costs a fork.
_CALLS_IN_ISOLATION = 300
_MAX_RANDOM_GUESSES = 1500
_RANDOM_GUESSES_PER_DETOUR = 20
_FIRST_RANKS = (2, 1, 3, 4, 5)
#: The dispatcher's error for an operator that has no kernel for dense tensors on the device.
_NO_DENSE_KERNEL = re.compile(
    r"(?:Could not run|The operator) '(?P<operator>.*?)' "
    r"(with arguments from the '(?!Sparse|Quant|Nested|Mkldnn)"
    r"|is not currently (implemented|supported))"
)
#: ATen's error where it leaves a kernel to other backends, and this one has not supplied it.
_NOT_OVERRIDDEN = re.compile(r"(?P<name>\w+_overrideable) not implemented")


def _operator_without_kernel(error: str) -> str:
    if not_overridden := _NOT_OVERRIDDEN.search(error):
        return f"aten::{not_overridden['name']}"
    no_kernel = _NO_DENSE_KERNEL.search(error)
    return no_kernel["operator"] if no_kernel else ""


class Search:
    """One search for a working call. If it finds none, its attributes say what it met."""

    def __init__(self, trials: Trials, max_calls: int = MAX_CALLS) -> None:
        self._trials = trials
        self._operands = trials.operands
        self._frontier = Frontier()
        self._call_limit = trials.count + max_calls
        if trials.job.is_isolated:
            self._stop_within(_CALLS_IN_ISOLATION)
        self._random_guesses_left = _MAX_RANDOM_GUESSES
        self._chance = random.Random(0)
        #: Why the first and most ordinary call failed.
        self.first_error = ""
        #: An operator that a call reached, and that has no dense kernel for the device.
        self.operator_without_kernel = ""
        #: The call that reached it.
        self.call_without_kernel: Recipe = {}

    def find(self) -> Recipe | None:
        """A call that runs. One that may skip the kernel is returned only if no other is found."""
        trials = self._trials
        doubtful = None
        for recipe in self._working(self._guesses(self._starting_guesses())):
            # Refining takes many calls, so of the doubtful calls only the first gets it.
            if doubtful is None or not refinement.may_skip_kernel(trials, recipe):
                recipe = refinement.in_float32_where_possible(trials, recipe)
                recipe = refinement.with_most_work(trials, recipe)
            recipe = lengths.with_room_for_indices(trials, recipe)
            if not refinement.may_skip_kernel(trials, recipe):
                return recipe
            if doubtful is None:
                doubtful = recipe
            self._stop_within(_CALLS_AFTER_DOUBTFUL_CALL)
            self._frontier.offer(recipe, trials.attempt(recipe))
        return doubtful

    def find_with_dtypes_of(self, failing: Recipe) -> Recipe | None:
        """Start from a call that fails, and find one that runs with the same dtypes."""
        wanted = {name: recipes.dtype_of(value) for name, value in failing.items()}

        def keeps_dtypes(recipe: Recipe) -> bool:
            return all(recipes.dtype_of(recipe.get(name)) == wanted[name] for name in wanted)

        guesses = filter(keeps_dtypes, self._guesses([failing]))
        return next(self._working(guesses), None)

    def _working(self, guesses: Iterable[Recipe]) -> Iterator[Recipe]:
        """Try guesses until a limit is reached. Yield those that run, and learn from the rest."""
        # Without its dtype argument, a factory's call would have no dtype to vary.
        needs_dtype = self._trials.is_factory and any(o.is_dtype for o in self._operands)
        for recipe in filter(variations.is_affordable, guesses):
            if self._is_exhausted():
                break
            if needs_dtype and not recipes.dtypes_in(recipe):
                continue
            outcome = self._trials.attempt(recipe)
            if outcome.status == "ran":
                yield recipe
            else:
                self._learn_from(recipe, outcome)

    def _is_exhausted(self) -> bool:
        trials = self._trials
        return refinement.has_crashed_or_hung_too_often(trials) or trials.count > self._call_limit

    def _learn_from(self, recipe: Recipe, outcome: Outcome) -> None:
        if not self.first_error:
            self.first_error = outcome.reason or "it runs, but leaves no result"
        if outcome.status == "no result":
            self._stop_within(_CALLS_AFTER_NO_RESULT)
        if outcome.status == "hung" and self._frontier.current is not None:
            self._stop_now()  # its neighbours would hang too
        without_kernel = _operator_without_kernel(outcome.message)
        if without_kernel and not self.operator_without_kernel:
            self.operator_without_kernel = without_kernel
            self.call_without_kernel = recipe
            self._stop_within(_CALLS_AFTER_NO_KERNEL)
        if outcome.source != MAKING_THE_INPUT:
            self._frontier.offer(recipe, outcome)

    def _stop_within(self, calls: int) -> None:
        self._call_limit = min(self._call_limit, self._trials.count + calls)

    def _stop_now(self) -> None:
        self._call_limit = 0

    def _guesses(self, starts: Iterable[Recipe]) -> Iterator[Recipe]:
        """Yield *starts*, and then the neighbours of each step of the frontier.

        The caller tries each recipe before it asks for the next, and that refills the frontier.
        """
        yield from starts
        explored = []
        while self._frontier:
            step = self._frontier.pop()
            explored.append(step)
            yield from self._neighbours(step)
            # Once only detours are left, several random changes at once are as good a guess.
            if self._frontier:
                yield from self._random_guesses(explored, _RANDOM_GUESSES_PER_DETOUR * step.detours)
            else:
                yield from self._random_guesses(explored, _MAX_RANDOM_GUESSES)

    def _starting_guesses(self) -> Iterator[Recipe]:
        """The first guesses, with other dtypes as well if they hang or crash."""
        trials = self._trials
        for recipe in first_guesses(trials):
            yield recipe
            if trials.hangs:  # another shape would only hang again
                yield from variations.in_other_dtypes(recipe)
            elif trials.count == 2 and trials.crashes == 2:
                # Both calls so far have crashed. The kernel may assume float64 without checking.
                yield recipes.retyped(recipe, recipes.names_with(recipe, "float32"), "float64")

    def _neighbours(self, step: Step) -> Iterator[Recipe]:
        start = error_attribution.corrected(self._trials, step.recipe)
        yield start
        failure = self._trials.attempt(start)
        for recipe, may_answer in variations.neighbours(self._operands, start, failure):
            is_detour = not may_answer
            if is_detour == step.is_detour:
                yield recipe

    def _random_guesses(self, explored: list[Step], count: int) -> Iterator[Recipe]:
        if not self._operands:
            return
        for _ in range(min(count, self._random_guesses_left)):
            self._random_guesses_left -= 1
            start = self._chance.choice(explored)
            yield variations.changed_at_random(
                self._operands, start.recipe, start.outcome, self._chance
            )


def first_guesses(trials: Trials) -> list[Recipe]:
    """A call for each usual rank of the tensors, without and with the optional ones."""
    outs = {}
    if trials.is_factory:  # with no tensor to read, the dtype under test is that of the outputs
        outs = dict.fromkeys(trials.outs, recipes.out_spec("float32"))
    guesses = []
    for rank in _FIRST_RANKS:
        for with_optional_tensors in False, True:
            guess = candidate_values.first_guess(
                trials.operands, (SIDE,) * rank, with_optional_tensors=with_optional_tensors
            )
            guesses.append(guess | outs)
    return guesses
