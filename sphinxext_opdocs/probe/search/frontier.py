"""The failed calls from which the search can go on, the most promising first."""

from __future__ import annotations

import heapq
from collections import Counter
from dataclasses import dataclass, field

from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.search.candidate_values import COMMON_DTYPES

_VISITS_PER_ERROR = 5
_MAX_COST_OF_VISITS = 2
_DETOUR_COST = 2


@dataclass(frozen=True, order=True)
class Step:
    """A failed call whose neighbours are to be tried. The smallest step is the most promising.

    A *detour* is a change that does not answer the error, such as another shape after an error
    about dtypes. Most detours only break something else. So each failed call gives two steps: one
    for the changes that answer its error, and a more costly one for the detours.
    """

    #: Grows with how often such an error was seen, with each detour, and with each rare dtype.
    cost: int
    #: Minus the number of changes since the first guess. A call with more has passed more checks.
    negated_depth: int
    #: Of steps that are otherwise equal, the older comes first.
    serial_number: int
    recipe: Recipe = field(compare=False)
    outcome: Outcome = field(compare=False)
    #: The detours since the first guess, this step included.
    detours: int = field(compare=False)
    is_detour: bool = field(compare=False)


class Frontier:
    """A priority queue of steps. It takes a failed call only if its error is new enough."""

    def __init__(self) -> None:
        self._heap: list[Step] = []
        self._seen_errors: set[str] = set()
        self._visits: Counter[tuple[str, str]] = Counter()
        #: The step whose neighbours are being tried. None while the first guesses are.
        self.current: Step | None = None

    def __bool__(self) -> bool:
        return bool(self._heap)

    def offer(self, recipe: Recipe, outcome: Outcome) -> None:
        """Add the steps for a call that was made as a first guess or from the current step."""
        parent = self.current
        visits = self._visits[outcome.error_kind]
        is_familiar = outcome.full_text in self._seen_errors or visits >= _VISITS_PER_ERROR
        # Every first guess is taken, because an operator may give one message for all inputs.
        if parent and is_familiar:
            return
        self._seen_errors.add(outcome.full_text)
        self._visits[outcome.error_kind] += 1

        negated_depth = parent.negated_depth - 1 if parent else 0
        earlier_detours = parent.detours if parent else 0
        base_cost = min(visits, _MAX_COST_OF_VISITS) + _rarity(recipe)
        serial_number = self._visits.total()
        for is_detour in False, True:
            detours = earlier_detours + 1 if is_detour else earlier_detours
            cost = base_cost + _DETOUR_COST * detours
            step = Step(cost, negated_depth, serial_number, recipe, outcome, detours, is_detour)
            heapq.heappush(self._heap, step)

    def pop(self) -> Step:
        self.current = heapq.heappop(self._heap)
        return self.current


def _rarity(recipe: Recipe) -> int:
    """One point for each rare dtype in the call, and one if it has a sparse tensor."""
    specs = list(recipes.all_tensors(recipe))
    points = len({spec.dtype for spec in specs}.difference(COMMON_DTYPES))
    if any(spec.layout != "strided" for spec in specs):
        points += 1
    return points
