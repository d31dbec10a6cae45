"""The few further calls that are made for the sake of one example."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from sphinxext_opdocs.probe.outcomes import Failure, Outcome
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials

Result = TypeVar("Result")

_MAX_TRIALS = 60


class Experiments:
    """Makes trials until there have been enough, or until one has crashed or hung."""

    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self._last_trial = trials.count + _MAX_TRIALS
        self._accidents = trials.crashes + trials.hangs

    @property
    def are_over(self) -> bool:
        trials = self.trials
        return trials.count >= self._last_trial or trials.crashes + trials.hangs > self._accidents

    def outcome(self, recipe: Recipe) -> Outcome | None:
        """How the call ended, if it left a result."""
        if self.are_over:
            return None
        outcome = self.trials.attempt(recipe)
        return outcome if outcome.status == "ran" else None

    def runs(self, recipe: Recipe) -> bool:
        return self.outcome(recipe) is not None

    def run(self, action: Callable[[], Result]) -> Result | None:
        """The value of any other trial, or None if it failed."""
        if self.are_over:
            return None
        result = self.trials.run(action)
        return None if isinstance(result, Failure) else result
