"""Writing an example of a call, and running that very text to see what it gives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.examples.example_code import ExampleCode, code_of, variable_for
from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.recording.private_scalars import is_mode, is_reference
from sphinxext_opdocs.probe.running import observation, tensors
from sphinxext_opdocs.probe.running.recipes import STAND_IN, Recipe
from sphinxext_opdocs.probe.running.trials import Trials, foreign_code

_SEEDS = (0, 1, 2)
_MARGIN = 4096
_MAX_DESCRIBED = 4


def example(trials: Trials, recipe: Recipe, opening: Sequence[str]) -> str:
    """Empty unless the text runs, and says what is so whatever its random numbers are."""
    if not _may_be_published(trials, recipe):
        return ""
    for is_exact in False, True:
        outcome = trials.run(partial(_written, trials, recipe, is_exact))
        if outcome.status == "ran":
            return "\n".join([*opening, "", outcome.message])
    return ""


def _may_be_published(trials: Trials, recipe: Recipe) -> bool:
    """A call from the user's ``samples`` function may hold a path, a pointer or a secret."""
    for name, value in recipe.items():
        for item in value if type(value) is tuple else [value]:
            is_own = item == STAND_IN or item in trials.job.hints.get(name, ())
            is_private = isinstance(item, str) and not is_own and not is_mode(name, item)
            if is_private or is_reference(name, item):
                return False
    return True


def _written(trials: Trials, recipe: Recipe, is_exact: bool) -> Outcome:
    """When it runs, the message is the text."""
    overload = trials.job.overload
    with foreign_code():
        code = code_of(trials.job, recipe, is_exact=is_exact)
        if not all(_stays_inside(code, seed) for seed in _SEEDS):
            return Outcome("hollow")
        mutated = [variable_for(a.name) for a in overload.arguments if a.mutated]
        names = ["result"] if overload.returns else [n for n in mutated if n in code.inputs]
        comments = {_comment(_run(code, seed), names) for seed in _SEEDS}
    if len(comments) > 1:
        return Outcome("hollow")
    inputs = (f"{name} = {text}" for name, text in code.inputs.items())
    call = f"result = {code.call}" if overload.returns else code.call
    return Outcome("ran", "\n".join([*inputs, call, *comments.pop()]))


def _run(code: ExampleCode, seed: int, margin: int | None = None) -> dict[str, Any]:
    """The variables after the call. Each input is followed in memory by bytes of *margin*."""
    torch.manual_seed(seed)
    variables = {name: eval(text, {"torch": torch}) for name, text in code.inputs.items()}
    inputs = list(tensors.flatten(list(variables.values())))
    margins = [] if margin is None else [_add_margin(tensor, margin) for tensor in inputs]
    variables["result"] = eval(code.call, {"torch": torch, **variables})
    variables["is margin whole"] = all((added == margin).all() for added in margins)
    return variables


def _add_margin(tensor: Any, byte: int) -> Any:
    if tensor.layout != torch.strided or tensor.is_quantized:
        return torch.empty(0)
    margin = torch.full((_MARGIN,), byte, dtype=torch.uint8)
    memory = torch.cat([tensors.as_bytes(tensor.cpu()).flatten(), margin]).to(tensor.device)
    tensor.data = memory.view(tensor.dtype)[: tensor.numel()].view(tensor.shape)
    return memory[-_MARGIN:]


def _stays_inside(code: ExampleCode, seed: int) -> bool:
    """A kernel that checks no shapes runs past its inputs, which a reader's process cannot bear."""
    one, other = _run(code, seed, margin=0), _run(code, seed, margin=0x3C)
    if not one["is margin whole"] or not other["is margin whole"]:
        return False
    return not observation.changed(
        *(observation.effect_of(list(run.values())) for run in (one, other))
    )


def _comment(variables: dict[str, Any], names: Sequence[str]) -> tuple[str, ...]:
    return tuple(line for name in names for line in _described(name, variables[name]))


def _described(name: str, value: Any) -> list[str]:
    if isinstance(value, torch.Tensor):
        shape = "nested" if value.is_nested else f"shape {tuple(value.shape)}"
        return [f"# {name}: {tensors.dtype_name(value)}, {shape}"]
    if not isinstance(value, (list, tuple)) or next(tensors.flatten(value), None) is None:
        return [f"# {name}: {'None' if value is None else type(value).__name__}"]
    lines = [line for n, item in enumerate(value) for line in _described(f"{name}[{n}]", item)]
    if len(lines) > _MAX_DESCRIBED and isinstance(value, list):
        return [*lines[: _MAX_DESCRIBED - 1], f"# and {len(lines) - _MAX_DESCRIBED + 1} more"]
    return lines
