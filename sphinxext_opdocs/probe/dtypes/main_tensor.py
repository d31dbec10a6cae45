"""Finding by trial which tensor of a working call is its main tensor, whose dtype is called T."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

import torch

from sphinxext_opdocs.model.argument_names import is_named_like_an_index
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.observation import ObservedValue
from sphinxext_opdocs.probe.running.recipes import Recipe, with_tensors
from sphinxext_opdocs.probe.running.trials import Trials


@dataclass(frozen=True)
class WorkingCall:
    """A call that runs, with the roles of its arguments."""

    recipe: Recipe
    #: The argument whose dtype is T. It may be a ``ScalarType``. Empty when none has a dtype.
    main: str
    #: The tensors that are written and not read.
    outputs: tuple[str, ...] = ()
    #: The tensors that run in other dtypes only because the kernel does not check theirs.
    unchecked: tuple[str, ...] = ()

    @property
    def dtype(self) -> str:
        return recipes.dtype_of(self.recipe.get(self.main))

    @property
    def same_dtype_arguments(self) -> list[str]:
        """The other arguments that have the main tensor's dtype, and may have to change with it."""
        names = recipes.names_with(self.recipe, self.dtype)
        return [name for name in names if name != self.main and name not in self.unchecked]


class _Write(Enum):
    """How a call changes a tensor argument."""

    #: Every element ends the same, whatever it held.
    OVERWRITES_ALL = auto()
    #: Some elements are overwritten and the others are left alone, as by ``masked_fill_``.
    OVERWRITES_SOME = auto()
    #: The new elements depend on the old ones, as with ``add_``, or they cannot be read.
    UPDATES = auto()


def identify(trials: Trials, recipe: Recipe) -> WorkingCall:
    """Find the outputs and the main tensor of a call that runs.

    The main tensor is the first one that is read and is no index or mask. Failing that, it is the
    one that the call overwrites in part, then any that is read, then any argument with a dtype.
    """
    outputs, edited = _outputs(trials, recipe)
    marked = _with_outputs_marked(trials, recipe, outputs)

    names = (argument.name for argument in trials.job.overload.arguments)
    with_dtype = [name for name in names if recipes.dtype_of(recipe.get(name))]
    not_read = {*outputs, *trials.outs}
    read = [n for n in with_dtype if recipes.first_tensor(recipe[n]) and n not in not_read]

    candidates = _candidates(trials, recipe, read, edited)
    for name in candidates:
        if len(candidates) == 1 or not _is_index_or_mask(trials, marked, name):
            return WorkingCall(marked, name, tuple(outputs))
    fallbacks = edited + read + with_dtype
    return WorkingCall(marked, fallbacks[0] if fallbacks else "", tuple(outputs))


def _outputs(trials: Trials, recipe: Recipe) -> tuple[list[str], list[str]]:
    """The arguments that are written and not read, and those of them that are written in part."""
    outputs, edited = [], []
    for name in trials.attempt(recipe).written:
        if name in trials.outs or name == trials.job.receiver:
            continue
        write = trials.run(partial(_how_written, trials, recipe, name))
        if write in (_Write.OVERWRITES_ALL, _Write.OVERWRITES_SOME):
            outputs.append(name)
        if write is _Write.OVERWRITES_SOME:
            edited.append(name)
    return outputs, edited


def _with_outputs_marked(trials: Trials, recipe: Recipe, outputs: list[str]) -> Recipe:
    """Fill the outputs so that a write shows in every dtype, if the call still writes them then."""
    marked = with_tensors(recipe, outputs, fill="unwritten")
    written = trials.attempt(marked).written
    return marked if all(name in written for name in outputs) else recipe


def _candidates(trials: Trials, recipe: Recipe, read: list[str], edited: list[str]) -> list[str]:
    """The tensors among *read* that may be the main one. Required ones rule out optional ones."""
    required = {operand.name for operand in trials.operands if not operand.type.is_optional}
    candidates = [name for name in read if name in required] or read
    if not edited:
        return candidates
    edited_dtype = recipes.dtype_of(recipe[edited[0]])

    def says_where_to_edit(name: str) -> bool:
        dtype = recipes.dtype_of(recipe[name])
        return tensors.is_integral(dtype) and dtype != edited_dtype

    return [name for name in candidates if not says_where_to_edit(name)]


def _is_index_or_mask(trials: Trials, recipe: Recipe, name: str) -> bool:
    """Whether a tensor only selects from the data. Its name tells, or else the dtypes it takes."""
    dtype = recipes.dtype_of(recipe[name])
    written = trials.attempt(recipe).written
    if name == trials.job.receiver or name in written or not tensors.is_integral(dtype):
        return False
    if is_named_like_an_index(name):
        return True

    def runs_in(other: str) -> bool:
        return trials.attempt(recipes.retyped(recipe, [name], other)).returned

    if dtype == "bool":
        return not runs_in("float32")
    if dtype not in ("int32", "int64"):
        return False
    has_floats = any("float" in other for other in recipes.dtypes_in(recipe))
    if has_floats and runs_in("int64") and not runs_in("float32") and not runs_in("int8"):
        return True
    # Only an index can be out of range.
    return not trials.attempt(with_tensors(recipe, [name], fill="far")).returned


def _how_written(trials: Trials, recipe: Recipe, name: str) -> _Write:
    """Call with the tensor full of ones and then of twos, and compare what it holds afterwards."""
    ones, after_ones = _before_and_after(trials, recipe, name, fill="ones")
    twos, after_twos = _before_and_after(trials, recipe, name, fill="twos")
    if ones is None or twos is None or after_ones is None or after_twos is None:
        return _Write.UPDATES
    was_resized = after_ones.shape != ones.shape or after_twos.shape != after_ones.shape
    if was_resized:
        return _Write.OVERWRITES_ALL if tensors.are_same(after_ones, after_twos) else _Write.UPDATES

    is_left_alone = _equal_elements(after_ones, ones) & _equal_elements(after_twos, twos)
    is_overwritten = _equal_elements(after_ones, after_twos)
    if not (is_left_alone | is_overwritten).all():
        return _Write.UPDATES
    return _Write.OVERWRITES_SOME if is_left_alone.any() else _Write.OVERWRITES_ALL


def _before_and_after(
    trials: Trials, recipe: Recipe, name: str, fill: str
) -> tuple[torch.Tensor | None, torch.Tensor | None]:
    filled = with_tensors(recipe, [name], fill=fill)
    before = ObservedValue.of(trials.arguments(filled)[name])
    after = trials.observe(filled).written.get(name, before)
    return before.contents[0], after.contents[0]


def _equal_elements(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """A flat mask of the elements that have the same bytes in both tensors."""
    return (tensors.as_bytes(first) == tensors.as_bytes(second)).all(dim=1)
