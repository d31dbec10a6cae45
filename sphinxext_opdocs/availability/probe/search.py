"""Finding a call that works, by changing one thing at a time and following new errors."""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from sphinxext_opdocs.availability.probe import candidates, recipes
from sphinxext_opdocs.availability.probe.candidates import DEFAULT, SIDE, Clues, Slot
from sphinxext_opdocs.availability.probe.jobs import Outcome
from sphinxext_opdocs.availability.probe.recipes import Recipe
from sphinxext_opdocs.availability.probe.trials import Trials

BASE_DTYPES = (
    *("float32", "complex64", "int64", "bool", "float64", "int32", "uint8", "int8"),
    *("bfloat16", "float16", "int16", "complex128", "float8_e4m3fn", "float8_e5m2"),
)
_MAX_CALLS = 5000
_MAX_CRASHES = 10
_MAX_HANGS = 2
# After a call that may have skipped the kernel, look this much longer for a better one.
_CALLS_AFTER_HOLLOW = 150
_VISITS_PER_ERROR = 4


@dataclass(frozen=True)
class Call:
    recipe: Recipe
    dtype: str


class Search:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._frontier: list[tuple[int, int, int, Call, Outcome]] = []
        self._messages: set[tuple[str, str]] = set()
        self._visits: Counter[tuple[str, str]] = Counter()
        self._depth = 0
        #: Why the most ordinary call failed.
        self.first_error = ""

    def find(self) -> Call | None:
        hollow: Call | None = None
        limit = _MAX_CALLS
        tally = self._trials.tally
        for call in self._calls():
            if tally.total() > limit or tally["crashed"] > _MAX_CRASHES:
                break
            if not recipes.varied_names(call.recipe) and call.dtype != BASE_DTYPES[0]:
                continue
            outcome = self._trials.attempt(call.recipe, call.dtype)
            if outcome.status == "ran":
                return call
            if outcome.status == "hollow" and hollow is None:
                hollow, limit = call, tally.total() + _CALLS_AFTER_HOLLOW
            self.first_error = self.first_error or explain(outcome)
            if tally["hung"] > _MAX_HANGS:
                break
            self._remember(call, outcome)
        return hollow

    def _calls(self) -> Iterator[Call]:
        shapes = [(SIDE,) * rank for rank in (2, 1, 3, 4, 5)]
        openings = [candidates.opening_recipe(self._trials.slots, shape) for shape in shapes]
        yield Call(openings[0], BASE_DTYPES[0])
        if self._trials.tally["hung"]:
            yield Call(openings[0], "int64")
        yield from (Call(recipe, BASE_DTYPES[0]) for recipe in openings)
        while self._frontier:
            *_, self._depth, _, call, outcome = heapq.heappop(self._frontier)
            self._depth += 1
            for recipe in neighbours(self._trials.slots, call.recipe, outcome):
                yield Call(recipe, call.dtype)
            yield from (Call(call.recipe, dtype) for dtype in BASE_DTYPES)

    def _remember(self, call: Call, outcome: Outcome) -> None:
        message = (outcome.message, outcome.source)
        kind = (re.sub(r"\[[^\]]*\]|\d+", "", outcome.message), outcome.source)
        # A message that is the same for every input cannot steer, so try it from several.
        is_opening = self._depth == 0
        if (message in self._messages and not is_opening) or self._visits[
            kind
        ] >= _VISITS_PER_ERROR:
            return
        self._messages.add(message)
        rank = self._visits[kind] + 2 * (call.dtype != BASE_DTYPES[0]) + self._depth // 3
        self._visits[kind] += 1
        entry = (rank, self._depth, self._visits.total(), call, outcome)
        heapq.heappush(self._frontier, entry)


def neighbours(slots: list[Slot], recipe: Recipe, outcome: Outcome) -> Iterator[Recipe]:
    """The recipes one change away, starting with the arguments that the error names."""
    text = f"{outcome.message} {outcome.source}"
    clues = Clues.of(text)
    words = set(re.findall(r"\w+", text))
    tensors = recipes.tensor_names(recipe)
    ordered = sorted(slots, key=lambda slot: (slot.name in tensors[:1], slot.name not in words))
    for slot in ordered:
        for value in candidates.alternatives(slot, recipe, clues):
            yield changed(recipe, slot.name, value)
    yield from reshaped(recipe, clues)


def reshaped(recipe: Recipe, clues: Clues) -> Iterator[Recipe]:
    """The recipe with all tensors of one shape given another."""
    groups: dict[tuple[int, ...], list[str]] = {}
    for name, value in recipe.items():
        if spec := recipes.first_tensor(value):
            groups.setdefault(spec.shape, []).append(name)
    for shape, names in groups.items():
        for other in candidates.other_shapes(shape, clues):
            yield recipes.with_tensors(recipe, names, shape=other)


def changed(recipe: Recipe, name: str, value: object) -> Recipe:
    if value is DEFAULT:
        return {key: kept for key, kept in recipe.items() if key != name}
    return {**recipe, name: value}


def explain(outcome: Outcome) -> str:
    """A bare ``assert`` has no message, so its line stands in."""
    is_bare = outcome.source and ":" not in outcome.message
    return f"{outcome.message}: {outcome.source}" if is_bare else outcome.message
