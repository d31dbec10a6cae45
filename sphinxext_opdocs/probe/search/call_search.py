"""Finding a call that works, by changing one thing at a time and following new errors."""

from __future__ import annotations

import heapq
import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, product

from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running import candidate_values, recipes
from sphinxext_opdocs.probe.running.candidate_values import SIDE
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import NO_INPUT, Trials, out_spec
from sphinxext_opdocs.probe.search import error_attribution, lengths, variations

MAX_CALLS = 4000
_MAX_CRASHES = 12
_MAX_HANGS = 2
_MAX_ELEMENTS = 1 << 17
_CALLS_AFTER_HOLLOW = 600
_CALLS_AFTER_IDLE = 1500
_CALLS_AFTER_NO_KERNEL = 400
_CALLS_FOR_MORE_WORK = 150
#: Each costs a fork.
_CALLS_IN_ISOLATION = 300
_MAX_LEAPS = 1500
_LEAPS_PER_STEP = 20
_VISITS_PER_ERROR = 5
_DETOUR_COST = 2
_MANY_TENSORS = 3
_NO_BACKEND = re.compile(
    r"(?:Could not run|The operator) '(.*?)' "
    r"(with arguments from the '(?!Sparse|Quant|Nested|Mkldnn)"
    r"|is not currently (implemented|supported))"
)


@dataclass(frozen=True, order=True)
class _Step:
    """A failure to go on from. The smallest is the most promising."""

    #: Grows with how often such an error was seen, and with each detour on the way to it.
    cost: int
    #: Negative, since the call with most changes has most likely passed the most checks.
    negated_depth: int
    number: int
    recipe: Recipe = field(compare=False)
    outcome: Outcome = field(compare=False)
    #: How many changes did not answer the error before them. Most such only break something else.
    detours: int = field(compare=False)
    is_detour: bool = field(compare=False)


class _Frontier:
    """The failures whose neighbours are still to be tried."""

    def __init__(self) -> None:
        self._heap: list[_Step] = []
        self._errors: set[str] = set()
        self._visits: Counter[tuple[str, str]] = Counter()
        #: The step whose neighbours are being tried. None for the opening calls.
        self._current: _Step | None = None

    def __bool__(self) -> bool:
        return bool(self._heap)

    @property
    def is_entered(self) -> bool:
        return self._current is not None

    def offer(self, recipe: Recipe, outcome: Outcome) -> None:
        parent, visits = self._current, self._visits[outcome.kind]
        # A message that is the same for every input cannot steer, so every opening gets a turn.
        if parent and (outcome.full_text in self._errors or visits >= _VISITS_PER_ERROR):
            return
        self._errors.add(outcome.full_text)
        self._visits[outcome.kind] += 1
        depth = parent.negated_depth - 1 if parent else 0
        for is_detour in False, True:
            detours = is_detour + (parent.detours if parent else 0)
            cost = min(visits, 2) + _DETOUR_COST * detours + variations.oddness(recipe)
            step = _Step(cost, depth, self._visits.total(), recipe, outcome, detours, is_detour)
            heapq.heappush(self._heap, step)

    def pop(self) -> _Step:
        self._current = heapq.heappop(self._heap)
        return self._current


class Search:
    def __init__(self, trials: Trials, max_calls: int = MAX_CALLS) -> None:
        self._trials = trials
        self._operands = trials.operands
        self._frontier = _Frontier()
        self._call_limit = trials.tally.total() + max_calls
        if trials.job.is_isolated:
            self._stop_within(_CALLS_IN_ISOLATION)
        self._leaps_left = _MAX_LEAPS
        self._chance = random.Random(0)
        #: Why the most ordinary call failed.
        self.first_error = ""
        #: An operator that a call got as far as, and that has no dense kernel for the device.
        self.without_kernel = ""
        self.furthest: Recipe = {}

    def find(self) -> Recipe | None:
        trials, first = self._trials, None
        for recipe in self._working(self._recipes(self._openings())):
            if first is None or not is_idle(trials, recipe):
                recipe = busiest(trials, _plainest(trials, recipe))
            recipe = lengths.with_room_for_indices(trials, recipe)
            if not is_idle(trials, recipe):
                return recipe
            first = first or recipe
            self._stop_within(_CALLS_AFTER_IDLE)
            self._frontier.offer(recipe, trials.attempt(recipe))
        return first

    def find_with_dtypes_of(self, failing: Recipe) -> Recipe | None:
        def keeps_dtypes(recipe: Recipe) -> bool:
            dtypes = ((name, recipes.dtype_of(value)) for name, value in failing.items())
            return all(recipes.dtype_of(recipe.get(name)) == dtype for name, dtype in dtypes)

        return next(self._working(filter(keeps_dtypes, self._recipes([failing]))), None)

    def _working(self, guesses: Iterable[Recipe]) -> Iterator[Recipe]:
        has_dtype_option = any(operand.base == "ScalarType" for operand in self._operands)
        needs_dtype = self._trials.is_factory and has_dtype_option
        for recipe in filter(_is_small, guesses):
            if self._is_exhausted():
                break
            if needs_dtype and not any(map(recipes.dtype_of, recipe.values())):
                continue
            outcome = self._trials.attempt(recipe)
            if outcome.status == "ran":
                yield recipe
            else:
                self._learn_from(recipe, outcome)

    def _is_exhausted(self) -> bool:
        return _is_harmful(self._trials) or self._trials.tally.total() > self._call_limit

    def _learn_from(self, recipe: Recipe, outcome: Outcome) -> None:
        self.first_error = self.first_error or outcome.reason or "it runs, but leaves no result"
        if outcome.status == "hollow":
            self._stop_within(_CALLS_AFTER_HOLLOW)
        if outcome.status == "hung" and self._frontier.is_entered:  # its neighbours would too
            self._stop_within(-1)
        if (absent := _NO_BACKEND.search(outcome.message)) and not self.without_kernel:
            self.without_kernel, self.furthest = absent[1], recipe
            self._stop_within(_CALLS_AFTER_NO_KERNEL)
        if outcome.source != NO_INPUT:
            self._frontier.offer(recipe, outcome)

    def _stop_within(self, calls: int) -> None:
        self._call_limit = min(self._call_limit, self._trials.tally.total() + calls)

    def _recipes(self, openings: Iterable[Recipe]) -> Iterator[Recipe]:
        """Each is tried, and may join the frontier, before the next is asked for."""
        yield from openings
        explored = []
        while self._frontier:
            explored.append(self._frontier.pop())
            yield from self._near(explored[-1])
            # Once only detours are left, several changes at once are as good a guess.
            for _ in range(
                _LEAPS_PER_STEP * explored[-1].detours if self._frontier else _MAX_LEAPS
            ):
                if not self._operands or not self._leaps_left:
                    break
                self._leaps_left -= 1
                start = self._chance.choice(explored)
                yield variations.leap(self._operands, start.recipe, start.outcome, self._chance)

    def _openings(self) -> Iterator[Recipe]:
        trials = self._trials
        for recipe in openings(trials):
            yield recipe
            if trials.tally["hung"]:  # another shape would only hang again
                yield from variations.in_other_dtypes(recipe)
            elif trials.tally["crashed"] == trials.tally.total() == 2:
                yield recipes.retyped(recipe, recipes.names_with(recipe, "float32"), "float64")

    def _near(self, step: _Step) -> Iterator[Recipe]:
        start = error_attribution.answered(self._trials, step.recipe)
        yield start
        near = variations.neighbours(self._operands, start, self._trials.attempt(start))
        yield from (recipe for recipe, answers in near if answers != step.is_detour)


def openings(trials: Trials) -> list[Recipe]:
    # With no tensor to read, the dtype under test is that of the outputs.
    outs = dict.fromkeys(trials.outs if trials.is_factory else (), out_spec("float32"))
    return [
        candidate_values.opening_recipe(trials.operands, (SIDE,) * rank, full=full) | outs
        for rank, full in product((2, 1, 3, 4, 5), (False, True))
    ]


def is_idle(trials: Trials, recipe: Recipe) -> bool:
    """A constant or a copy is all that comes of many tensors, as with a switch that is off."""
    outcome = trials.attempt(recipe)
    inputs = [name for name in recipes.tensor_names(recipe) if name not in trials.outs]
    return len(inputs) >= _MANY_TENSORS and outcome.work <= len(outcome.results)


def _plainest(trials: Trials, recipe: Recipe) -> Recipe:
    """With float32 wherever the search left another dtype without need."""
    data = [
        name
        for name in recipes.tensor_names(recipe)
        if not candidate_values.INDEX_NAME.search(name)
    ]
    groups = (
        [n for n in data if n in recipes.names_with(recipe, d)] for d in candidate_values.DTYPES[1:]
    )
    for names in [*filter(None, groups), *([name] for name in data)]:
        plainer = recipes.retyped(recipe, names, "float32")
        if trials.attempt(plainer).status == "ran":
            recipe = plainer
    return recipe


def busiest(trials: Trials, recipe: Recipe) -> Recipe:
    """A call near *recipe* with more to show, where a constant or a copy may be a short cut."""
    if any(result.aliased for result in trials.job.overload.returns):
        return recipe
    for _ in range(3):
        outcome = trials.attempt(recipe)
        near = () if outcome.is_busy else variations.same_dtypes(trials.operands, recipe)
        for other in islice(filter(_is_small, near), _CALLS_FOR_MORE_WORK):
            if _is_harmful(trials):
                return recipe
            is_busier = trials.attempt(other).work > outcome.work
            if is_busier and not lengths.is_risky_change(trials, recipe, other):
                recipe = other
                break
        else:
            break
    return recipe


def _is_harmful(trials: Trials) -> bool:
    return trials.tally["crashed"] > _MAX_CRASHES or trials.tally["hung"] > _MAX_HANGS


def _is_small(recipe: Recipe) -> bool:
    specs = (spec for value in recipe.values() for spec in recipes.tensors_in(value))
    return all(math.prod(spec.shape) <= _MAX_ELEMENTS for spec in specs)
