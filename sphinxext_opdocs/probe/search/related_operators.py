"""Getting valid calls of an operator from other operators that call it.

The arguments of ``max_pool2d_with_indices_backward`` are hard to guess. But a call of
``max_pool2d`` is easy to find, and running its backward makes the call that we want.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch

from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.outcomes import Failure
from sphinxext_opdocs.probe.protocol import Job
from sphinxext_opdocs.probe.recording import call_data, capture
from sphinxext_opdocs.probe.recording.call_data import CallData
from sphinxext_opdocs.probe.running import safety, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Arguments, ForeignError, Trials, foreign_code
from sphinxext_opdocs.probe.search import candidate_values, optional_tensors, refinement, replaying
from sphinxext_opdocs.probe.search.call_search import Search
from sphinxext_opdocs.probe.search.candidate_values import SIDE

# The related operators share these limits. The likeliest comes first, and may use them up.
_MAX_CALLS = 1200
_MAX_CRASHES = 12
#: Each gets at least so many calls, which is enough for an operator that is easy to call.
_MIN_CALLS = 60
#: In an isolated job each call costs a fork, so the limits on calls are divided by this.
_COST_OF_ISOLATION = 4


def find_call(trials: Trials, journal: Journal) -> Recipe | None:
    """A working call of the operator of *trials* that comes from a related one, or None."""
    for recipe in _candidates(trials, journal):
        if trials.attempt(recipe).status == "ran":
            return refinement.with_most_work(trials, recipe)
    return None


def _candidates(trials: Trials, journal: Journal) -> Iterator[Recipe]:
    wanted = trials.job.sibling or trials.job
    calls_left, crashes = _MAX_CALLS, 0
    cost = _COST_OF_ISOLATION if trials.job.is_isolated else 1
    for job in trials.job.related:
        related = Trials(
            replace(job, is_isolated=trials.job.is_isolated), journal, trials.code_files
        )
        for recipe in _working_calls(related, max(calls_left, _MIN_CALLS) // cost):
            calls = related.run(partial(_captured_calls, related, recipe, wanted))
            if not isinstance(calls, Failure):
                for call in calls:
                    yield _fitted(replaying.to_recipe(call, trials), trials)
            yield _fitted(recipe, trials)  # a variant of an operator takes the same arguments
        calls_left -= related.count * cost
        crashes += related.crashes
        if crashes > _MAX_CRASHES or related.hangs:
            return


def _working_calls(trials: Trials, max_calls: int) -> Iterator[Recipe]:
    yield from replaying.working_calls(trials)
    if safety.side_effect(trials.job) or not all(map(candidate_values.can_build, trials.operands)):
        return
    if recipe := Search(trials, max_calls).find():
        # With its optional tensors, which come last, a backward has more gradients to compute.
        yield from reversed(optional_tensors.call_for_each_tensor(trials, recipe).values())
        yield recipe


def _fitted(recipe: Recipe, trials: Trials) -> Recipe:
    """*recipe* with only the operator's own arguments. Those that it lacks get a first guess."""
    values = candidate_values.first_guess(trials.operands, (SIDE, SIDE)) | recipe
    names = (operand.name for operand in trials.operands)
    return {name: values[name] for name in names if name in values}


def _captured_calls(related: Trials, recipe: Recipe, wanted: Job) -> list[CallData]:
    """The calls of *wanted* in the related operator's forward and backward, smallest first."""
    calls: list[CallData] = []
    listener = capture.Capture(lambda name, call, written: calls.append(call))
    listener.watch([wanted.qualified])
    try:
        for run in _run_forward, _run_backward:
            with contextlib.suppress(ForeignError), foreign_code():
                run(related, related.arguments(recipe))
    finally:
        listener.stop()
    return sorted(calls, key=call_data.size_of)


def _run_forward(trials: Trials, arguments: Arguments) -> None:
    # Otherwise autograd would take a composite operator apart before the listener sees it.
    with torch.inference_mode():
        trials.operator(**arguments)


def _run_backward(trials: Trials, arguments: Arguments) -> None:
    all_inputs = tensors.flatten(list(arguments.values()))
    inputs = [tensor for tensor in all_inputs if tensor.is_floating_point()]
    # Later inputs, such as running statistics, may refuse a gradient. So ask for ever fewer.
    for count in range(len(inputs), 0, -1):
        with contextlib.suppress(RuntimeError):
            for index, tensor in enumerate(inputs):
                tensor.requires_grad_(index < count)
            results = tensors.flatten(trials.operator(**arguments))
            result = next(tensor for tensor in results if tensor.requires_grad)
            gradient = torch.linspace(0.2, 1, result.numel()).view(result.shape).to(result)
            result.backward(gradient)
            return
