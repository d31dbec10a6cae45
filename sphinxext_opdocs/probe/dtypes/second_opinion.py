"""Checking a row in which every dtype ran, because its call may have missed the kernel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from sphinxext_opdocs.probe.dtypes.cells import Cell
from sphinxext_opdocs.probe.dtypes.judge import Judge
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import refinement, variations

_MAX_GUESSES = 30


def revised(
    trials: Trials,
    call: WorkingCall,
    cells: dict[str, Cell],
    recorded: Sequence[Recipe],
    dtypes: Sequence[str],
) -> dict[str, Cell]:
    """*cells*, corrected by judging *dtypes* again with a different call.

    If that call does more work, its cells win. Otherwise a dtype that it refuses becomes unknown.
    """
    if refinement.may_skip_kernel(trials, call.recipe) and not recorded:
        doubt = Cell("unknown", "it runs, but the call may not reach the kernel")
        return {dtype: cell if dtype == call.dtype else doubt for dtype, cell in cells.items()}
    other = _different_call(trials, call.recipe, recorded)
    if other is None:
        return cells
    second_cells = Judge(trials, replace(call, recipe=other)).cells(dtypes)
    if trials.attempt(other).work > trials.attempt(call.recipe).work:
        return second_cells
    doubts = {
        dtype: Cell("unknown", f"only some calls run: {cell.reason}")
        for dtype, cell in second_cells.items()
        if cell.answer == "no"
    }
    return cells | doubts


def _different_call(trials: Trials, first: Recipe, recorded: Sequence[Recipe]) -> Recipe | None:
    near = islice(variations.in_same_dtypes(trials.operands, first), _MAX_GUESSES)
    other_values = recipes.with_tensors(first, recipes.tensor_names(first), variant=1)
    for recipe in (*recorded, variations.larger(first), *near, other_values):
        if recipe != first and trials.attempt(recipe).status == "ran":
            return recipe
    return None
