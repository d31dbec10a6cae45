"""Finding out which arguments get a gradient, by running backward for each.

The dispatcher cannot tell, because an autograd kernel may exist only to raise an error.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.model import Answer
from sphinxext_opdocs.probe.outcomes import Failure
from sphinxext_opdocs.probe.running.tensors import flatten
from sphinxext_opdocs.probe.running.trials import Arguments, Trials, foreign_code

#: The errors that mean no. After any other, the answer is unknown.
_NO_DERIVATIVE = re.compile(
    r"(?i)derivative for .* is not implemented|no autograd formula|not differentiable"
    r"|(do(es)?n't|not) support (automatic differentiation|autograd|gradient)"
    r"|backwards? (is )?not (supported|implemented)"
)
_FALLBACK_WARNING = "autograd kernel was not registered"

#: Builds new arguments for a working call. It is called inside a trial.
MakeArguments = Callable[[], Arguments]


def differentiate(
    trials: Trials, calls: Mapping[str, MakeArguments]
) -> tuple[Answer, tuple[str, ...]]:
    """Whether the overload is differentiable, and in which arguments.

    *calls* has, for each tensor argument, a working call that includes it.
    """
    answers = {name: _answer(trials, name, make) for name, make in calls.items()}
    differentiable = tuple(name for name, answer in answers.items() if answer == "yes")
    if differentiable:
        return "yes", differentiable
    if "unknown" in answers.values():
        return "unknown", ()
    return "no", ()


def _answer(trials: Trials, name: str, make: MakeArguments) -> Answer:
    result: Answer | Failure = trials.run(partial(_run_backward, trials.operator, name, make))
    if isinstance(result, Failure):
        return "no" if _NO_DERIVATIVE.search(result.message) else "unknown"
    return result


def _run_backward(operator: Callable[..., Any], name: str, make: MakeArguments) -> Answer:
    """Whether a gradient reaches the argument *name*."""
    arguments = make()
    leaves: list[torch.Tensor] = []
    with foreign_code():
        arguments[name] = _tracked(arguments[name], leaves)
        if not leaves:
            return "no"
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            outputs = _differentiable_outputs(operator, arguments)
            if not outputs:
                return "no"
            gradients = _gradients(outputs, leaves)
    if any(_FALLBACK_WARNING in str(warning.message) for warning in caught):
        # The gradient comes from tracing the kernel's own calls, which torch does not vouch for.
        return "unknown"
    return "yes" if any(gradient is not None for gradient in gradients) else "no"


def _tracked(value: Any, leaves: list[torch.Tensor]) -> Any:
    """*value* with each float or complex tensor computed from a new leaf, which joins *leaves*."""
    if isinstance(value, (list, tuple)):
        return [_tracked(item, leaves) for item in value]
    if isinstance(value, dict):
        return {key: _tracked(item, leaves) for key, item in value.items()}
    if isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex()):
        leaf = value.detach().requires_grad_()
        leaves.append(leaf)
        return leaf.clone()  # a leaf itself may not be changed in place
    return value


def _differentiable_outputs(
    operator: Callable[..., Any], arguments: Arguments
) -> list[torch.Tensor]:
    """Make the call. Return its results, or else its updated inputs, if they need a gradient."""
    inputs = list(flatten(list(arguments.values())))
    old_histories = [tensor.grad_fn for tensor in inputs]
    results = list(flatten(operator(**arguments)))

    updated = []
    # An update in place that autograd does not know of leaves the old history on its tensor, and
    # a gradient through that history would be wrong.
    ids_with_stale_history = set()
    for tensor, old_history in zip(inputs, old_histories, strict=True):
        if tensor.grad_fn is not old_history:
            updated.append(tensor)
        elif old_history and tensor._version > 0:
            ids_with_stale_history.add(id(tensor))
    outputs = results or updated
    return [t for t in outputs if t.requires_grad and id(t) not in ids_with_stale_history]


def _gradients(outputs: list[torch.Tensor], leaves: list[torch.Tensor]) -> Any:
    def through(chosen: list[torch.Tensor]) -> Any:
        ones = [torch.ones_like(output) for output in chosen]
        return torch.autograd.grad(chosen, leaves, ones, allow_unused=True, retain_graph=True)

    try:
        return through(outputs)
    except RuntimeError:
        return through([outputs[0]])  # later results are often saved state with no formula
