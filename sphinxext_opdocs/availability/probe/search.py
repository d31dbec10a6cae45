"""Finding a call that works, by changing one thing at a time and following new errors."""

from __future__ import annotations

import heapq
import random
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
_MAX_CALLS = 3500
_MAX_CRASHES = 10
_MAX_HANGS = 2
# After a call that may have skipped the kernel, look this much longer for a better one.
_CALLS_AFTER_HOLLOW = 150
_CALLS_AFTER_NO_KERNEL = 400
_MAX_LEAPS = 1500
_VISITS_PER_ERROR = 4
_NO_BACKEND = re.compile(r"Could not run '(.*?)' with arguments from the '[A-Z]+' backend")
NO_DTYPE_KERNEL = re.compile(r"not implemented for '?[A-Z]")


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
        self._leaps_left = _MAX_LEAPS
        #: Why the most ordinary call failed.
        self.first_error = ""
        #: An operator that a call got as far as, and that has no dense kernel for the device.
        self.without_kernel = ""
        self._random = random.Random(0)
        bases = {slot.base for slot in trials.slots}
        self._is_factory = "ScalarType" in bases and "Tensor" not in bases

    def find(self) -> Call | None:
        hollow: Call | None = None
        limit = _MAX_CALLS
        tally = self._trials.tally
        for call in self._calls():
            if (
                tally.total() > limit
                or tally["crashed"] > _MAX_CRASHES
                or tally["hung"] > _MAX_HANGS
            ):
                break
            if self._is_factory and not recipes.varied_names(call.recipe):
                continue
            outcome = self._trials.attempt(call.recipe, call.dtype)
            if outcome.status == "ran":
                return call
            if outcome.status == "hollow" and hollow is None:
                hollow, limit = call, tally.total() + _CALLS_AFTER_HOLLOW
            self.first_error = self.first_error or explain(outcome)
            if (absent := _NO_BACKEND.search(outcome.message)) and not self.without_kernel:
                self.without_kernel = absent[1]
                limit = min(limit, tally.total() + _CALLS_AFTER_NO_KERNEL)
            self._remember(call, outcome)
        return hollow

    def _calls(self) -> Iterator[Call]:
        slots = self._trials.slots
        shapes = [(SIDE,) * rank for rank in (2, 1, 3, 4, 5)]
        for shape in shapes:
            for full in (False, True):
                recipe = candidates.opening_recipe(slots, shape, full=full)
                yield Call(recipe, BASE_DTYPES[0])
                if self._trials.tally["hung"]:  # another shape would only hang again
                    yield from (Call(recipe, dtype) for dtype in BASE_DTYPES[1:])
        explored = []
        while self._frontier:
            _, negated_depth, _, call, outcome = heapq.heappop(self._frontier)
            self._depth = 1 - negated_depth
            explored.append((call, outcome))
            if NO_DTYPE_KERNEL.search(outcome.message):
                yield from (Call(call.recipe, dtype) for dtype in BASE_DTYPES)
            yield from (
                Call(recipe, call.dtype) for recipe in neighbours(slots, call.recipe, outcome)
            )
            yield from (Call(call.recipe, dtype) for dtype in BASE_DTYPES)
            if not self._frontier:
                yield from self._leaps(explored)

    def _leaps(self, explored: list[tuple[Call, Outcome]]) -> Iterator[Call]:
        """Several changes at once, for one check that asks for several things."""
        slots = self._trials.slots
        while slots and self._leaps_left:
            self._leaps_left -= 1
            call, outcome = self._random.choice(explored)
            recipe, clues = call.recipe, Clues.of(f"{outcome.message} {outcome.source}")
            for _ in range(self._random.randint(1, 3)):
                slot = self._random.choice([*slots, None])
                if slot:
                    values = list(candidates.alternatives(slot, recipe, clues))
                    recipe = changed(recipe, slot.name, self._random.choice(values))
                else:
                    recipe = self._random.choice([recipe, *reshaped(recipe, clues)])
            is_dtype_suspect = self._random.random() < 0.3
            yield Call(recipe, self._random.choice(BASE_DTYPES) if is_dtype_suspect else call.dtype)
            if self._frontier:
                return

    def _remember(self, call: Call, outcome: Outcome) -> None:
        message = (outcome.message, outcome.source)
        kind = (re.sub(r"\[[^\]]*\]|\d+", "", outcome.message), outcome.source)
        is_known = message in self._messages or self._visits[kind] >= _VISITS_PER_ERROR
        # A message that is the same for every input cannot steer, so every opening gets a turn.
        if is_known and self._depth:
            return
        self._messages.add(message)
        rank = min(self._visits[kind], 2) + 2 * (call.dtype != BASE_DTYPES[0])
        self._visits[kind] += 1
        # Among errors that are equally new, the deepest has most likely passed the most checks.
        entry = (rank, -self._depth, self._visits.total(), call, outcome)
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
    for size in (*clues.numbers, 2 * SIDE, 4 * SIDE, 8 * SIDE) if len(groups) > 1 else ():
        scaled = dict(recipe)
        for shape, names in groups.items():
            other = tuple(size if side == SIDE else side for side in shape)
            scaled = recipes.with_tensors(scaled, names, shape=other)
        yield scaled


def changed(recipe: Recipe, name: str, value: object) -> Recipe:
    if value is DEFAULT:
        return {key: kept for key, kept in recipe.items() if key != name}
    return {**recipe, name: value}


def explain(outcome: Outcome) -> str:
    """A bare ``assert`` has no message, so its line stands in."""
    is_bare = outcome.source and ":" not in outcome.message
    return f"{outcome.message}: {outcome.source}" if is_bare else outcome.message
