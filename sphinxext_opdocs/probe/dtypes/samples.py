"""Measuring with calls that the user's own function supplies."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.dtypes.cells import Cell
from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.recording import capture
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.tensors import dtype_name, flatten
from sphinxext_opdocs.probe.running.trials import Trials, foreign_code
from sphinxext_opdocs.probe.search import replaying

#: (operator, device, dtype) to a list of calls, or None to leave the operator to the search.
SampleFunction = Callable[[str, str, Any], Any]
_MAX_CALLS = 20


class Samples:
    def __init__(self, function: SampleFunction, trials: Trials) -> None:
        self._function = function
        self._trials = trials
        #: For each supported dtype, the number of the call that ran.
        self._working: dict[str, int] = {}

    def cells(self, dtypes: tuple[str, ...]) -> dict[str, Cell]:
        """Empty when the function has nothing for this overload."""
        outcomes = {dtype: self._try(dtype) for dtype in dtypes}
        if not any(outcomes.values()):
            return {}
        return {dtype: self._cell(dtype, found) for dtype, found in outcomes.items()}

    def arguments(self, dtype: str) -> dict[str, Any]:
        """Those of the call that ran. For use inside a trial."""
        return self._calls(dtype)[self._working[dtype]]

    def _calls(self, dtype: str) -> list[dict[str, Any]]:
        job = self._trials.job
        names = [argument.name for argument in job.overload.arguments]
        with foreign_code():
            given = self._function(job.qualified, job.device, getattr(torch, dtype))
            calls = [given] if isinstance(given, (tuple, dict)) else list(given or ())[:_MAX_CALLS]
            if not all(isinstance(c, (tuple, dict)) and len(c) <= len(names) for c in calls):
                raise TypeError("a call must be a tuple or a dict of the operator's arguments")
        return [dict(c if isinstance(c, dict) else zip(names, c, strict=False)) for c in calls]

    def _try(self, dtype: str) -> list[Outcome]:
        # The user's function can fail too, so it runs as a trial of its own.
        counted = self._trials.run(lambda: Outcome("ran", str(len(self._calls(dtype)))))
        if not counted.worked:
            return [Outcome("crashed", f"the samples function failed: {counted.reason}")]
        outcomes = []
        for number in range(int(counted.message)):
            outcomes.append(self._trials.run(partial(self._call, dtype, number)))
            if outcomes[-1].status == "ran":
                self._working[dtype] = number
                break
        return outcomes

    def _call(self, dtype: str, number: int) -> Outcome:
        """When it runs, the message is the call as data."""
        arguments = self._calls(dtype)[number]
        values = list(arguments.values())
        has_dtype = any(value is getattr(torch, dtype) for value in values)
        if not has_dtype and dtype not in map(dtype_name, flatten(values)):
            return Outcome("crashed", f"the sample has no {dtype} argument")
        written_down = json.dumps({name: _as_data(value) for name, value in arguments.items()})
        before = {name: [t.clone() for t in flatten(value)] for name, value in arguments.items()}
        outcome = self._trials.call(arguments, lambda: before).outcome()
        # The user vouches for a call of an operator that has nothing to show.
        has_effects = self._trials.job.overload.returns or outcome.written
        return outcome._replace(
            status=outcome.status if has_effects else "ran", message=written_down
        )

    def _cell(self, dtype: str, outcomes: list[Outcome]) -> Cell:
        if dtype in self._working:
            recipe = replaying.to_recipe(json.loads(outcomes[-1].message), self._trials)
            return Cell("yes", "", recipe, tuple(recipes.names_with(recipe, dtype)), outcomes[-1])
        if not outcomes:
            return Cell("unknown", "the samples function gave no call")
        if any(outcome.worked for outcome in outcomes):
            return Cell("unknown", "it runs, but leaves no result")
        # A sample that fails for every dtype says more about the sample than the operator.
        is_refusal = all(o.is_refusal and (self._working or o.lacks_kernel) for o in outcomes)
        return Cell("no" if is_refusal else "unknown", outcomes[0].reason)


def _as_data(value: Any) -> Any:
    try:
        return capture.encoded({"value": value})["value"]
    except (TypeError, RuntimeError):
        is_tensor = isinstance(value, torch.Tensor) and not value.is_nested
        return (
            {"dtype": dtype_name(value), "shape": list(value.shape)}
            if is_tensor
            else {"torch": "..."}
        )
