"""Getting valid calls from operators that make them, in their forward or their backward."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.dtypes import secondary_dtypes
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.protocol import Job, Outcome
from sphinxext_opdocs.probe.recording import call_data, capture
from sphinxext_opdocs.probe.running import candidate_values, safety, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Refusal, Trials, foreign_code
from sphinxext_opdocs.probe.search import replaying
from sphinxext_opdocs.probe.search.call_search import Search

_MAX_CALLS = 1200


def calls_from_relatives(trials: Trials, journal: Journal) -> Iterator[Recipe]:
    wanted = trials.job.sibling or trials.job
    for job in trials.job.relatives:
        alike = replace(job, is_isolated=trials.job.is_isolated)
        relative = Trials(alike, journal, trials.code_files)
        for recipe in _working_calls(relative):
            outcome = relative.run(partial(_overheard, relative, recipe, wanted))
            for call in json.loads(outcome.message) if outcome.worked else ():
                yield _fitted(replaying.to_recipe(call, trials), trials)
            yield _fitted(recipe, trials)  # a variant of an operator takes the same arguments


def _working_calls(trials: Trials) -> Iterator[Recipe]:
    yield from replaying.working_calls(trials)
    if safety.side_effect(trials.job) or not all(map(candidate_values.can_build, trials.operands)):
        return
    if recipe := Search(trials, _MAX_CALLS).find():
        # With its optional tensors, a backward has more gradients to compute.
        yield from reversed(secondary_dtypes.with_optional_tensors(trials, recipe).values())
        yield recipe


def _fitted(recipe: Recipe, trials: Trials) -> Recipe:
    """Arguments that *recipe* lacks get their first guess."""
    opening = candidate_values.opening_recipe(trials.operands, (candidate_values.SIDE,) * 2)
    names = [operand.name for operand in trials.operands]
    return {name: (opening | recipe)[name] for name in names if name in opening | recipe}


def _overheard(trials: Trials, recipe: Recipe, wanted: Job) -> Outcome:
    calls: list[Any] = []
    listener = capture.Capture(lambda name, call, written: calls.append(call))
    listener.watch([wanted.qualified])
    try:
        for step in _forward, _backward:
            with contextlib.suppress(Refusal), foreign_code():
                step(trials, trials.arguments(recipe))
    finally:
        listener.stop()
    return Outcome("ran", json.dumps(sorted(calls, key=call_data.size_of)))


def _forward(trials: Trials, arguments: dict[str, Any]) -> None:
    with torch.inference_mode():  # which lets composite operators through whole
        trials.operator(**arguments)


def _backward(trials: Trials, arguments: dict[str, Any]) -> None:
    inputs = [t for t in tensors.flatten(list(arguments.values())) if t.is_floating_point()]
    # Some, such as running statistics, may not ask for a gradient.
    for count in range(len(inputs), 0, -1):
        with contextlib.suppress(RuntimeError):
            for number, tensor in enumerate(inputs):
                tensor.requires_grad_(number < count)
            result = next(
                t for t in tensors.flatten(trials.operator(**arguments)) if t.requires_grad
            )
            result.backward(torch.linspace(0.2, 1, result.numel()).view(result.shape).to(result))
            return
