"""Whether a call uses all of its input and no more, and making it use the rest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import torch

from sphinxext_opdocs.probe.examples.experiments import Experiments
from sphinxext_opdocs.probe.examples.margins import add_margin
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.memory import GARBAGE_BYTE
from sphinxext_opdocs.probe.running.observation import ObservedValue
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec
from sphinxext_opdocs.probe.running.trials import Arguments, ForeignError, Trials, foreign_code

#: One of these makes an element the largest of a made-up tensor, and the other the smallest.
_EXTREMES = (9, -9)


def with_all_input_used(experiments: Experiments, recipe: Recipe) -> Recipe:
    """*recipe* with indices that the kernel reads to their end, as far as that can be had."""
    if len(recipes.tensor_names(recipe)) < 2:
        return recipe
    indices = [name for name, value in recipe.items() if is_index(value)]
    # A kernel that wants a vector of indices may take a matrix, and read only as much as a row.
    for name in indices:
        shape = recipe[name].shape
        if len(shape) > 1 and name not in experiments.trials.job.ranks:
            as_vector = recipes.with_tensors(recipe, [name], shape=shape[-1:])
            recipe = as_vector if experiments.runs(as_vector) else recipe

    # A flag may say that the last of some offsets ends the input.
    flags = [name for name, value in recipe.items() if value is True]
    unused = set(partly_unused(experiments, recipe, indices if flags else []))
    for name in flags if unused else ():
        turned_off = recipe | {name: False}
        if (
            experiments.runs(turned_off)
            and set(partly_unused(experiments, turned_off, indices)) < unused
        ):
            return turned_off
    return recipe


def is_index(value: object) -> bool:
    """Whether a value is a tensor that may hold indices, offsets or lengths."""
    return isinstance(value, TensorSpec) and value.dtype in ("int32", "int64")


def partly_unused(experiments: Experiments, recipe: Recipe, names: list[str]) -> list[str]:
    """Those of the named tensors whose last element has no effect. All, if that is not known."""
    has_mask = "bool" in recipes.dtypes_in(recipe)  # it is meant to leave elements out
    names = [name for name in names if _changes_of(recipe[name])]
    if has_mask or not names:
        return []
    found = experiments.run(partial(_without_effect, experiments.trials, recipe, names))
    return names if found is None else found


def may_read_past_an_input(experiments: Experiments, recipe: Recipe) -> bool:
    """Whether the results depend on what follows a tensor of floats in memory."""
    return experiments.run(partial(_depends_on_margins, experiments.trials, recipe)) is not False


def _depends_on_margins(trials: Trials, recipe: Recipe) -> bool:
    usual = _outputs(trials, trials.arguments(recipe))  # zeros follow these tensors
    arguments = trials.arguments(recipe)
    with foreign_code():
        for tensor in tensors.flatten(arguments):
            if tensor.is_floating_point():
                add_margin(tensor, GARBAGE_BYTE)
    return _outputs(trials, arguments).differs_from(usual)


def _without_effect(trials: Trials, recipe: Recipe, names: list[str]) -> list[str]:
    usual = _outputs(trials, trials.arguments(recipe))

    def has_effect(name: str, change: Callable[[torch.Tensor], None]) -> bool:
        arguments = trials.arguments(recipe)
        with foreign_code():
            change(arguments[name])
        try:
            return _outputs(trials, arguments).differs_from(usual)
        except ForeignError:  # an element that is refused has been read
            return True

    return [n for n in names if not any(has_effect(n, change) for change in _changes_of(recipe[n]))]


def _changes_of(spec: TensorSpec) -> list[Callable[[torch.Tensor], None]]:
    """The ways to change the end of a tensor without harm. There is none for a constant index."""
    if spec.layout != "strided" or not spec.shape or 0 in spec.shape:
        return []
    if not tensors.is_integral(spec.dtype):
        return [partial(_set_last, value) for value in _EXTREMES]
    return [_repeat_earlier_value] if spec.fill == "steps" and spec.shape[-1] > 1 else []


def _set_last(value: int, tensor: torch.Tensor) -> None:
    tensor[(-1,) * tensor.dim()] = value


def _repeat_earlier_value(tensor: torch.Tensor) -> None:
    """Give the last element the value before it, so an index stays valid and offsets in order."""
    last_row = tensor[(-1,) * (tensor.dim() - 1)]
    last_row[-1] = last_row[-2]


def _outputs(trials: Trials, arguments: Arguments) -> ObservedValue:
    """Make the call. Return its results and the arguments that it may write."""
    written = [a.name for a in trials.job.overload.arguments if a.mutated and a.name in arguments]
    with foreign_code():
        torch.default_generator.manual_seed(0)
        return ObservedValue.of([trials.operator(**arguments), *map(arguments.get, written)])
