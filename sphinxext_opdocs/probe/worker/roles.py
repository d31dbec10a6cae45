"""Finding by trial which tensor of a working call is its main data, whose dtype is called T."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.worker import recipes, tensors
from sphinxext_opdocs.probe.worker.candidates import INDEX_NAME
from sphinxext_opdocs.probe.worker.effects import effect_of
from sphinxext_opdocs.probe.worker.recipes import Recipe, with_tensors
from sphinxext_opdocs.probe.worker.trials import Trials


@dataclass(frozen=True)
class Call:
    recipe: Recipe
    #: The argument whose dtype is T. Empty when none has a dtype.
    data: str
    #: The tensors that are written and not read.
    outputs: tuple[str, ...] = ()
    #: The tensors that run in other dtypes only because the kernel does not look.
    unchecked: tuple[str, ...] = ()

    @property
    def dtype(self) -> str:
        return recipes.dtype_of(self.recipe.get(self.data))

    @property
    def peers(self) -> list[str]:
        """The other arguments that have T's dtype, and so may have to change with it."""
        alike = recipes.names_with(self.recipe, self.dtype)
        return [name for name in alike if name not in (self.data, *self.unchecked)]


def settle(trials: Trials, recipe: Recipe) -> Call:
    """T is the first tensor that is read and does not only select."""
    in_order = (argument.name for argument in trials.job.overload.arguments)
    typed = [name for name in in_order if recipes.dtype_of(recipe.get(name))]
    written = [name for name in trials.attempt(recipe).written if name not in trials.outs]
    outputs = [n for n in written if n != trials.job.receiver and _is_output(trials, recipe, n)]
    marked = with_tensors(recipe, outputs, fill="unwritten")
    recipe = marked if set(outputs) <= set(trials.attempt(marked).written) else recipe

    read = [
        n for n in typed if recipes.first_tensor(recipe[n]) and n not in (*outputs, *trials.outs)
    ]
    required = {operand.name for operand in trials.operands if not operand.optional}
    rivals = [name for name in read if name in required] or read
    data = (name for name in rivals if len(rivals) == 1 or not _selects(trials, recipe, name))
    return Call(recipe, next(data, next(iter(read or typed), "")), tuple(outputs))


def _selects(trials: Trials, recipe: Recipe, name: str) -> bool:
    """Whether a tensor is a mask, or an index: wide integers, which can be out of range."""
    dtype = recipes.dtype_of(recipe[name])
    if name == trials.job.receiver or not tensors.is_integral(dtype):
        return False
    if INDEX_NAME.search(name):
        return True

    def runs_in(other: str) -> bool:
        return trials.attempt(recipes.retyped(recipe, [name], other)).worked

    if dtype not in ("int32", "int64"):
        return dtype == "bool" and not runs_in("float32")
    has_floats = any("float" in recipes.dtype_of(value) for value in recipe.values())
    if has_floats and runs_in("int64") and not runs_in("float32") and not runs_in("int8"):
        return True
    return not trials.attempt(with_tensors(recipe, [name], fill="far")).worked


def _is_output(trials: Trials, recipe: Recipe, name: str) -> bool:
    return trials.run(partial(_ignores_old_contents, trials, recipe, name)).status == "ran"


def _ignores_old_contents(trials: Trials, recipe: Recipe, name: str) -> Outcome:
    """Each element is either left alone, or ends the same whatever it held."""
    runs = []
    for fill in "ones", "twos":
        filled = with_tensors(recipe, [name], fill=fill)
        before = effect_of(trials.arguments(filled)[name])
        after = trials.observe(filled).written.get(name, before)
        runs.append((before.values[0], after.values[0]))
    (old_one, one), (old_other, other) = runs
    if one is None or other is None:
        return Outcome("hollow")
    if one.shape != old_one.shape or other.shape != one.shape:  # it was resized
        return Outcome("ran" if tensors.are_same(one, other) else "hollow")
    old_one, one, old_other, other = map(tensors.as_bytes, (old_one, one, old_other, other))
    is_left = ((one == old_one) & (other == old_other)).all(1)
    return Outcome("ran" if (is_left | (one == other).all(1)).all() else "hollow")
