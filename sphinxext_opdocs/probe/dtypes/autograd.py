"""Running backward for each input. No static sign of a derivative is sound."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.model import Answer
from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running.tensors import flatten
from sphinxext_opdocs.probe.running.trials import Trials, foreign_code

_REFUSAL = re.compile(
    r"(?i)derivative for .* is not implemented|no autograd formula|not differentiable"
    r"|(do(es)?n't|not) support (automatic differentiation|autograd|gradient)"
    r"|backwards? (is )?not (supported|implemented)"
)
_FALLBACK_WARNING = "autograd kernel was not registered"

Arguments = Callable[[], dict[str, Any]]


def differentiate(
    trials: Trials, inputs: Mapping[str, Arguments]
) -> tuple[Answer, tuple[str, ...]]:
    """*inputs* maps each tensor argument to a maker of working arguments that include it."""
    answers = {name: _answer(trials, name, make) for name, make in inputs.items()}
    differentiable = tuple(name for name, answer in answers.items() if answer == "yes")
    if differentiable:
        return "yes", differentiable
    return "unknown" if "unknown" in answers.values() else "no", ()


def _answer(trials: Trials, name: str, make: Arguments) -> Answer:
    outcome = trials.run(partial(_backward, trials.operator, name, make))
    if outcome.status == "ran":
        return "yes"
    return "no" if outcome.status == "hollow" or _REFUSAL.search(outcome.message) else "unknown"


def _backward(operator: Callable[..., Any], name: str, make: Arguments) -> Outcome:
    arguments = make()
    with foreign_code():
        return _gradient_of(operator, name, arguments)


def _gradient_of(operator: Callable[..., Any], name: str, arguments: dict[str, Any]) -> Outcome:
    """``hollow`` when no gradient reaches the argument."""
    leaves = []

    def tracked(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [tracked(item) for item in value]
        if isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex()):
            leaves.append(value.detach().requires_grad_())
            return leaves[-1].clone()  # a leaf may not be changed in place
        return value

    arguments[name] = tracked(arguments[name])
    if not leaves:
        return Outcome("hollow")
    inputs = list(flatten(list(arguments.values())))
    histories = [tensor.grad_fn for tensor in inputs]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = list(flatten(operator(**arguments)))
        mutated = [t for t, old in zip(inputs, histories, strict=True) if t.grad_fn is not old]
        # An update in place that autograd does not know of leaves the old history on its tensor.
        stale = [
            t
            for t, old in zip(inputs, histories, strict=True)
            if old and t.grad_fn is old and t._version > 0
        ]
        fresh = (t for t in results or mutated if all(t is not other for other in stale))
        outputs = [tensor for tensor in fresh if tensor.requires_grad]
        if not outputs:
            return Outcome("hollow")
        gradients = _gradients(outputs, leaves)
    if any(_FALLBACK_WARNING in str(warning.message) for warning in caught):
        # The gradient comes from tracing the kernel's own calls, which torch does not vouch for.
        return Outcome("raised", _FALLBACK_WARNING)
    return Outcome("ran" if any(gradient is not None for gradient in gradients) else "hollow")


def _gradients(outputs: list[Any], leaves: list[Any]) -> Any:
    def of(chosen: list[Any]) -> Any:
        seeds = [torch.ones_like(output) for output in chosen]
        return torch.autograd.grad(chosen, leaves, seeds, allow_unused=True, retain_graph=True)

    try:
        return of(outputs)
    except RuntimeError:
        return of(outputs[:1])  # later results are often saved state with no formula
