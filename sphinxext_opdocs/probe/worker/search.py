"""Finding a call that works, by changing one thing at a time and following new errors."""

from __future__ import annotations

import heapq
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.worker import candidates, recipes, variations
from sphinxext_opdocs.probe.worker.candidates import SIDE
from sphinxext_opdocs.probe.worker.recipes import Recipe
from sphinxext_opdocs.probe.worker.trials import Trials

BASE_DTYPES = (
    *("float32", "complex64", "int64", "bool", "float64", "int32", "uint8", "int8"),
    *("bfloat16", "float16", "int16", "complex128", "float8_e4m3fn", "float8_e5m2"),
)
_MAX_CALLS = 3500
_MAX_CRASHES = 10
_MAX_HANGS = 2
# After a call that may have skipped the kernel, look this much longer for a better one.
_CALLS_AFTER_HOLLOW = 150
_CALLS_AFTER_NO_KERNEL = 400
_MAX_LEAPS = 1500
_SHARE_OF_LEAPS_IN_DTYPE = 0.3
_VISITS_PER_ERROR = 4
_NO_BACKEND = re.compile(r"Could not run '(.*?)' with arguments from the '[A-Z]+' backend")
NO_DTYPE_KERNEL = re.compile(r"not implemented for '?[A-Z]")


@dataclass(frozen=True)
class Call:
    recipe: Recipe
    dtype: str


@dataclass(frozen=True, order=True)
class _Failure:
    """A call to go on from. The smallest is the most promising."""

    #: Grows with how often such an error was seen, and for a dtype that is not the usual one.
    staleness: int
    #: Negative, since the call with most changes has most likely passed the most checks.
    negated_depth: int
    number: int
    call: Call = field(compare=False)
    outcome: Outcome = field(compare=False)


class _Frontier:
    """The failures whose neighbours are still to be tried."""

    def __init__(self) -> None:
        self._heap: list[_Failure] = []
        self._errors: set[str] = set()
        self._visits: Counter[tuple[str, str]] = Counter()
        #: How many changes lie between an opening call and those that are being tried.
        self._depth = 0

    def __bool__(self) -> bool:
        return bool(self._heap)

    def offer(self, call: Call, outcome: Outcome) -> None:
        without_numbers = re.sub(r"\[[^\]]*\]|\d+", "", outcome.message)
        kind = (without_numbers, outcome.source)
        is_known = outcome.full_text in self._errors or self._visits[kind] >= _VISITS_PER_ERROR
        # A message that is the same for every input cannot steer, so every opening gets a turn.
        if is_known and self._depth:
            return
        staleness = min(self._visits[kind], 2) + (0 if call.dtype == BASE_DTYPES[0] else 2)
        self._errors.add(outcome.full_text)
        self._visits[kind] += 1
        failure = _Failure(staleness, -self._depth, self._visits.total(), call, outcome)
        heapq.heappush(self._heap, failure)

    def pop(self) -> _Failure:
        failure = heapq.heappop(self._heap)
        self._depth = 1 - failure.negated_depth
        return failure


class Search:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._operands = trials.operands
        self._frontier = _Frontier()
        self._call_limit = _MAX_CALLS
        self._leaps_left = _MAX_LEAPS
        self._chance = random.Random(0)
        #: Why the most ordinary call failed.
        self.first_error = ""
        #: An operator that a call got as far as, and that has no dense kernel for the device.
        self.without_kernel = ""

    def find(self) -> Call | None:
        types = {operand.base for operand in self._operands}
        is_factory = "ScalarType" in types and "Tensor" not in types
        hollow: Call | None = None
        for call in self._calls():
            if self._is_exhausted():
                break
            if is_factory and not recipes.varied_names(call.recipe):
                continue
            outcome = self._trials.attempt(call.recipe, call.dtype)
            if outcome.status == "ran":
                return call
            if outcome.status == "hollow" and hollow is None:
                hollow = call
                self._call_limit = self._trials.tally.total() + _CALLS_AFTER_HOLLOW
            self._learn_from(call, outcome)
        return hollow

    def _is_exhausted(self) -> bool:
        tally = self._trials.tally
        is_harmful = tally["crashed"] > _MAX_CRASHES or tally["hung"] > _MAX_HANGS
        return is_harmful or tally.total() > self._call_limit

    def _learn_from(self, call: Call, outcome: Outcome) -> None:
        self.first_error = self.first_error or outcome.reason
        absent = _NO_BACKEND.search(outcome.message)
        if absent and not self.without_kernel:
            self.without_kernel = absent[1]
            soon = self._trials.tally.total() + _CALLS_AFTER_NO_KERNEL
            self._call_limit = min(self._call_limit, soon)
        self._frontier.offer(call, outcome)

    def _calls(self) -> Iterator[Call]:
        """Each call is tried, and may join the frontier, before the next is asked for."""
        yield from self._openings()
        explored = []
        while self._frontier:
            explored.append(self._frontier.pop())
            yield from self._near(explored[-1])
            while not self._frontier and self._operands and self._leaps_left:
                yield self._leap(self._chance.choice(explored))

    def _openings(self) -> Iterator[Call]:
        for rank, full in product((2, 1, 3, 4, 5), (False, True)):
            recipe = candidates.opening_recipe(self._operands, (SIDE,) * rank, full=full)
            yield Call(recipe, BASE_DTYPES[0])
            if self._trials.tally["hung"]:  # another shape would only hang again
                yield from (Call(recipe, dtype) for dtype in BASE_DTYPES[1:])

    def _near(self, failure: _Failure) -> Iterator[Call]:
        call = failure.call
        in_other_dtypes = [Call(call.recipe, dtype) for dtype in BASE_DTYPES]
        if NO_DTYPE_KERNEL.search(failure.outcome.message):
            yield from in_other_dtypes
        for recipe in variations.neighbours(self._operands, call.recipe, failure.outcome):
            yield Call(recipe, call.dtype)
        yield from in_other_dtypes

    def _leap(self, failure: _Failure) -> Call:
        self._leaps_left -= 1
        call = failure.call
        recipe = variations.leap(self._operands, call.recipe, failure.outcome, self._chance)
        if self._chance.random() < _SHARE_OF_LEAPS_IN_DTYPE:
            return Call(recipe, self._chance.choice(BASE_DTYPES))
        return Call(recipe, call.dtype)
