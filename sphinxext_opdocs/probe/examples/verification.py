"""Writing an example of a call, and running that very text to see what it gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from types import CodeType
from typing import Any

import torch

from sphinxext_opdocs.probe.examples import teaching
from sphinxext_opdocs.probe.examples.example_code import ExampleCode, code_of, variable_for
from sphinxext_opdocs.probe.examples.margins import add_margin
from sphinxext_opdocs.probe.recording import privacy
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.memory import GARBAGE_BYTE
from sphinxext_opdocs.probe.running.observation import ObservedValue
from sphinxext_opdocs.probe.running.recipes import DictValue, Recipe
from sphinxext_opdocs.probe.running.trials import Trials, foreign_code

_SEEDS = (0, 1, 2)
_MAX_COMMENTS_FOR_A_LIST = 4


@dataclass(frozen=True)
class _Run:
    """What is left after an example has run."""

    #: The inputs and ``result``.
    variables: dict[str, Any]
    wrote_past_an_input: bool


def example(trials: Trials, recipe: Recipe, loading_lines: Sequence[str]) -> str:
    """The text of an example, or "" if no text runs and has comments that are always true.

    Random inputs are shorter to write, so they are tried before exact ones.
    """
    if not _may_be_published(trials, recipe):
        return ""
    for version, is_exact in product(teaching.versions_of(trials, recipe), (False, True)):
        text = trials.run(partial(_verified_text, trials, version, is_exact))
        if isinstance(text, str):
            return "\n".join([*loading_lines, "", text])
    return ""


def _may_be_published(trials: Trials, recipe: Recipe) -> bool:
    """Whether the call is free of paths, pointers and secrets, which a user's sample may hold."""
    for argument, value in recipe.items():
        for name, item in _named_items(argument, value):
            is_public = recipes.is_stand_in(item) or item in trials.job.hints.get(name, ())
            withheld = privacy.withheld_as(name, item)
            if withheld == privacy.WITHHELD_REFERENCE or (withheld and not is_public):
                return False
    return True


def _named_items(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each item of an argument with that *name*. A value of a dict also comes with its key."""
    if isinstance(value, DictValue):
        for key, item in zip(value.keys, value.values, strict=True):
            yield from _named_items(name, (key, item))
            yield from _named_items(str(key), item)
    elif type(value) is tuple:
        for item in value:
            yield from _named_items(name, item)
    else:
        yield name, value


def _verified_text(trials: Trials, recipe: Recipe, is_exact: bool) -> str | None:
    """The example, or None if it reaches past its inputs or its comments depend on chance."""
    overload = trials.job.overload
    # torch trusts the indices of a sparse tensor, and using a wrong one would reach outside memory.
    with foreign_code(), torch.sparse.check_sparse_tensor_invariants():
        code = code_of(trials.job, recipe, is_exact=is_exact)
        if not all(_stays_inside_inputs(code, seed) for seed in _SEEDS):
            return None
        if overload.returns:
            call, described = f"result = {code.call}", ["result"]
        else:
            mutated = [variable_for(a.name) for a in overload.arguments if a.mutated]
            call, described = code.call, [name for name in mutated if name in code.inputs]
        comments, *with_other_seeds = [_comments(_run(code, seed), described) for seed in _SEEDS]
    if any(other != comments for other in with_other_seeds):
        return None
    assignments = [f"{name} = {text}" for name, text in code.inputs.items()]
    return "\n".join([*assignments, call, *comments])


def _run(code: ExampleCode, seed: int, margin_byte: int | None = None) -> _Run:
    """Run the example. With *margin_byte*, each input is followed in memory by such bytes."""
    if code.device == "cpu":  # seeding every kind of device takes longer than most calls
        torch.default_generator.manual_seed(seed)
    else:
        torch.manual_seed(seed)
    variables = {
        name: eval(_compiled(text), {"torch": torch}) for name, text in code.inputs.items()
    }
    margins = []
    if margin_byte is not None:
        inputs = tensors.flatten(list(variables.values()))
        margins = [add_margin(tensor, margin_byte) for tensor in inputs]
    variables["result"] = eval(_compiled(code.call), {"torch": torch, **variables})
    return _Run(variables, any((margin != margin_byte).any() for margin in margins))


@lru_cache(maxsize=64)
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<example>", "eval")


def _stays_inside_inputs(code: ExampleCode, seed: int) -> bool:
    """Whether the call neither writes nor reads past the end of its inputs.

    A kernel that checks no shapes may do so. Our own tensors are padded, but a reader's are not.
    """
    with_zeros = _run(code, seed, margin_byte=0)
    with_garbage = _run(code, seed, margin_byte=GARBAGE_BYTE)
    if with_zeros.wrote_past_an_input or with_garbage.wrote_past_an_input:
        return False
    first = ObservedValue.of(list(with_zeros.variables.values()))
    second = ObservedValue.of(list(with_garbage.variables.values()))
    return not first.differs_from(second)


def _comments(run: _Run, names: Sequence[str]) -> list[str]:
    lines = []
    for name in names:
        lines += _comments_on(name, run.variables[name])
    return lines


def _comments_on(name: str, value: Any) -> list[str]:
    """Lines such as ``# result[0]: float32, shape (4, 4)``."""
    if isinstance(value, torch.Tensor):
        shape = "nested" if value.is_nested else f"shape {tuple(value.shape)}"
        return [f"# {name}: {tensors.dtype_name(value)}, {shape}"]
    if value is None:
        return [f"# {name}: None"]
    if not tensors.has_tensor(value):
        return [f"# {name}: {type(value).__name__}"]
    lines = []
    for index, item in value.items() if isinstance(value, dict) else enumerate(value):
        lines += _comments_on(f"{name}[{index!r}]", item)
    if isinstance(value, list) and len(lines) > _MAX_COMMENTS_FOR_A_LIST:
        shown = lines[: _MAX_COMMENTS_FOR_A_LIST - 1]
        return [*shown, f"# and {len(lines) - len(shown)} more"]
    return lines
