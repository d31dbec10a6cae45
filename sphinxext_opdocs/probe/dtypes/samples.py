"""Measuring with calls that the user's own function supplies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.dtypes.cells import LEAVES_NO_RESULT, Cell
from sphinxext_opdocs.probe.outcomes import Failure, Outcome
from sphinxext_opdocs.probe.recording import capture
from sphinxext_opdocs.probe.recording.call_data import CallData
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.tensors import dtype_name, flatten
from sphinxext_opdocs.probe.running.trials import Arguments, Trials, foreign_code
from sphinxext_opdocs.probe.search import replaying

#: (operator, device, dtype) to a list of calls, or None to leave the operator to the search.
SampleFunction = Callable[[str, str, torch.dtype], Any]
_MAX_CALLS = 20


@dataclass(frozen=True)
class _SampleCall:
    """A supplied call that was made."""

    outcome: Outcome
    #: Its arguments, in the form of a recorded call. Empty if it failed.
    data: CallData


@dataclass(frozen=True)
class _BadSample:
    """Stands for a call that could not be made, through a fault of the samples function."""

    reason: str


_Attempt = _SampleCall | _BadSample


class Samples:
    """Decides the cells of one row from the user's calls. A dtype is supported if any runs."""

    def __init__(self, function: SampleFunction, trials: Trials) -> None:
        self._function = function
        self._trials = trials
        #: For each supported dtype, the position of the call that ran among those supplied.
        self._working: dict[str, int] = {}

    def cells(self, dtypes: tuple[str, ...]) -> dict[str, Cell]:
        """The cell of each dtype, or no cells if the function has nothing for this overload."""
        attempts = {dtype: self._try_until_one_runs(dtype) for dtype in dtypes}
        if not any(attempts.values()):
            return {}
        return {dtype: self._cell(dtype, attempts[dtype]) for dtype in dtypes}

    def arguments(self, dtype: str) -> Arguments:
        """New arguments for the call that ran in *dtype*. Use this only inside a trial."""
        return self._supplied_calls(dtype)[self._working[dtype]]

    def _supplied_calls(self, dtype: str) -> list[Arguments]:
        job = self._trials.job
        names = [argument.name for argument in job.overload.arguments]
        with foreign_code():
            given = self._function(job.qualified, job.device, getattr(torch, dtype))
            is_single_call = isinstance(given, (tuple, dict))
            calls = [given] if is_single_call else list(given or ())[:_MAX_CALLS]
            return [_by_name(call, names) for call in calls]

    def _try_until_one_runs(self, dtype: str) -> list[_Attempt]:
        # The user's function can fail too, so it runs as a trial of its own.
        count = self._trials.run(lambda: len(self._supplied_calls(dtype)))
        if isinstance(count, Failure):
            return [_BadSample(f"the samples function failed: {Outcome.of(count).reason}")]
        attempts: list[_Attempt] = []
        for position in range(count):
            attempt = self._trials.run(partial(self._call, dtype, position))
            if isinstance(attempt, Failure):
                attempt = _SampleCall(Outcome.of(attempt), data={})
            attempts.append(attempt)
            if isinstance(attempt, _SampleCall) and attempt.outcome.status == "ran":
                self._working[dtype] = position
                break
        return attempts

    def _call(self, dtype: str, position: int) -> _Attempt:
        arguments = self._supplied_calls(dtype)[position]
        values = list(arguments.values())
        has_dtype_option = any(value is getattr(torch, dtype) for value in values)
        if not has_dtype_option and dtype not in map(dtype_name, flatten(values)):
            return _BadSample(f"the sample has no {dtype} argument")
        data = {name: _as_data(value) for name, value in arguments.items()}
        copies = {name: _copies_of_tensors(value) for name, value in arguments.items()}
        outcome = self._trials.call(arguments, lambda: copies).outcome()
        if not self._trials.job.overload.returns and not outcome.written:
            # The operator has nothing to show, so the user's word that the call is valid counts.
            outcome = outcome._replace(status="ran")
        return _SampleCall(outcome, data)

    def _cell(self, dtype: str, attempts: list[_Attempt]) -> Cell:
        if not attempts:
            return Cell("unknown", "the samples function gave no call")
        made = [attempt for attempt in attempts if isinstance(attempt, _SampleCall)]
        if dtype in self._working:
            recipe = replaying.to_recipe(made[-1].data, self._trials)
            varied = tuple(recipes.names_with(recipe, dtype))
            return Cell("yes", "", recipe, varied, made[-1].outcome)
        if any(call.outcome.returned for call in made):
            return Cell("unknown", LEAVES_NO_RESULT)
        first = attempts[0]
        reason = first.reason if isinstance(first, _BadSample) else first.outcome.reason
        return Cell("no" if all(map(self._refuses_dtype, attempts)) else "unknown", reason)

    def _refuses_dtype(self, attempt: _Attempt) -> bool:
        if isinstance(attempt, _BadSample) or not attempt.outcome.is_refusal:
            return False
        # A sample that fails in every dtype says more about the sample than about the operator.
        return bool(self._working) or attempt.outcome.lacks_dtype_case


def _by_name(call: object, names: list[str]) -> Arguments:
    if not isinstance(call, (tuple, dict)) or len(call) > len(names):
        raise TypeError("a call must be a tuple or a dict of the operator's arguments")
    if isinstance(call, dict):
        return dict(call)
    return dict(zip(names, call, strict=False))


def _copies_of_tensors(value: object) -> list[torch.Tensor]:
    return [tensor.clone() for tensor in flatten(value)]


def _as_data(value: Any) -> Any:
    """An argument in the form of a recorded one. What cannot be recorded gets a placeholder."""
    try:
        return capture.encoded({"value": value})["value"]
    except (TypeError, RuntimeError):
        if isinstance(value, torch.Tensor) and not value.is_nested:
            return {"dtype": dtype_name(value), "shape": list(value.shape)}
        return {"torch": "..."}
