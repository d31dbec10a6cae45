"""Finding by trial which tensor of a working call is its main data, whose dtype is called T."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import chain

from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.candidate_values import INDEX_NAME
from sphinxext_opdocs.probe.running.observation import effect_of
from sphinxext_opdocs.probe.running.recipes import Recipe, with_tensors
from sphinxext_opdocs.probe.running.trials import Trials

_IN_PART = "in part"


@dataclass(frozen=True)
class WorkingCall:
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


def settle(trials: Trials, recipe: Recipe) -> WorkingCall:
    """T is the first tensor that is read and does not only select, or else the one it edits."""
    in_order = (argument.name for argument in trials.job.overload.arguments)
    typed = [name for name in in_order if recipes.dtype_of(recipe.get(name))]
    written = [
        n for n in trials.attempt(recipe).written if n not in (*trials.outs, trials.job.receiver)
    ]
    writes = {name: trials.run(partial(_how_written, trials, recipe, name)) for name in written}
    outputs = [name for name, outcome in writes.items() if outcome.status == "ran"]
    edited = [name for name in outputs if writes[name].message == _IN_PART]
    marked = with_tensors(recipe, outputs, fill="unwritten")
    marked = marked if set(outputs) <= set(trials.attempt(marked).written) else recipe

    read = [
        n for n in typed if recipes.first_tensor(recipe[n]) and n not in (*outputs, *trials.outs)
    ]
    required = {operand.name for operand in trials.operands if not operand.optional}
    rivals = [name for name in read if name in required] or read
    if edited:  # integers of another dtype say where to edit
        dtype = recipes.dtype_of(recipe[edited[0]])
        given = {name: recipes.dtype_of(recipe[name]) for name in rivals}
        rivals = [n for n in rivals if given[n] == dtype or not tensors.is_integral(given[n])]
    data = (name for name in rivals if len(rivals) == 1 or not _selects(trials, marked, name))
    return WorkingCall(marked, next(chain(data, edited, read, typed), ""), tuple(outputs))


def _selects(trials: Trials, recipe: Recipe, name: str) -> bool:
    """Whether a tensor is a mask, or an index: wide integers, which can be out of range."""
    dtype = recipes.dtype_of(recipe[name])
    is_subject = name in (trials.job.receiver, *trials.attempt(recipe).written)
    if is_subject or not tensors.is_integral(dtype):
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


def _how_written(trials: Trials, recipe: Recipe, name: str) -> Outcome:
    """It runs for an output: each element is left alone, or ends the same whatever it held."""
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
    is_output = (is_left | (one == other).all(1)).all()
    return Outcome("ran" if is_output else "hollow", _IN_PART if is_left.any() else "")
