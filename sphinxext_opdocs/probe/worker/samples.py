"""Measuring with calls that the user's own function supplies."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.protocol import Job, Outcome
from sphinxext_opdocs.probe.worker import cells, search
from sphinxext_opdocs.probe.worker.cells import Cell
from sphinxext_opdocs.probe.worker.trials import Trials, dtype_name, flatten

#: (operator, device, dtype) to a list of calls, or None to leave the operator to the search.
SampleFunction = Callable[[str, str, Any], Any]
_MAX_CALLS = 20


class Samples:
    def __init__(self, function: SampleFunction, job: Job, trials: Trials) -> None:
        self._function = function
        self._job = job
        self._trials = trials
        #: For each supported dtype, the number of the call that ran.
        self._working: dict[str, int] = {}

    def judge(self, dtypes: tuple[str, ...]) -> dict[str, Cell]:
        """Empty when the function has nothing for this overload."""
        outcomes = {dtype: self._try(dtype) for dtype in dtypes}
        if not any(outcomes.values()):
            return {}
        return {dtype: self._cell(dtype, found) for dtype, found in outcomes.items()}

    def arguments(self, dtype: str) -> dict[str, Any]:
        return self._calls(dtype)[self._working[dtype]]

    def describe(self, dtype: str) -> tuple[str, tuple[str, ...]]:
        """The arguments of the call that ran, and the names of those that have its dtype."""

        def shown(value: Any) -> str:
            if isinstance(value, torch.Tensor):
                name = "T" if dtype_name(value) == dtype else dtype_name(value)
                return f"{name}{list(value.shape)}"
            if isinstance(value, (list, tuple)):
                return f"[{', '.join(map(shown, value))}]"
            # A string may be a path, and an object's repr has an address.
            return repr(value) if isinstance(value, (int, float, type(None))) else "..."

        arguments = self.arguments(dtype)
        varied = (
            name
            for name, value in arguments.items()
            if value is getattr(torch, dtype) or dtype in map(dtype_name, flatten(value))
        )
        return ", ".join(f"{n}={shown(v)}" for n, v in arguments.items()), tuple(varied)

    def _calls(self, dtype: str) -> list[dict[str, Any]]:
        given = self._function(self._job.qualified, self._job.device, getattr(torch, dtype))
        names = [argument.name for argument in self._job.overload.arguments]
        is_one_call = isinstance(given, (tuple, dict))
        calls = []
        for call in [given] if is_one_call else given or ():
            if not isinstance(call, (tuple, dict)) or len(call) > len(names):
                raise TypeError("a call must be a tuple or a dict of the operator's arguments")
            calls.append(dict(call if isinstance(call, dict) else zip(names, call, strict=False)))
        return calls[:_MAX_CALLS]

    def _try(self, dtype: str) -> list[Outcome]:
        # The user's function can fail too, so it runs as a trial of its own.
        counted = self._trials.run(lambda: Outcome("ran", str(len(self._calls(dtype)))))
        if not counted.worked:
            return [Outcome("crashed", f"the samples function failed: {counted.reason}")]
        outcomes = []
        for number in range(int(counted.message)):
            outcomes.append(self._trials.run(partial(self._call, dtype, number)))
            if outcomes[-1].worked:
                self._working[dtype] = number
                break
        return outcomes

    def _call(self, dtype: str, number: int) -> Outcome:
        arguments = self._calls(dtype)[number]
        values = list(arguments.values())
        has_dtype = any(value is getattr(torch, dtype) for value in values)
        if not has_dtype and dtype not in map(dtype_name, flatten(values)):
            return Outcome("crashed", f"the sample has no {dtype} argument")
        self._trials.operator(**arguments)
        return Outcome("ran")

    def _cell(self, dtype: str, outcomes: list[Outcome]) -> Cell:
        if dtype in self._working:
            return Cell("yes")
        if not outcomes:
            return Cell("unknown", "the samples function gave no call")
        # A sample that fails for every dtype says more about the sample than the operator.
        is_refusal = all(
            not cells.is_inconclusive(o)
            and (self._working or search.NO_DTYPE_KERNEL.search(o.message))
            for o in outcomes
        )
        return Cell("no" if is_refusal else "unknown", outcomes[0].reason)
