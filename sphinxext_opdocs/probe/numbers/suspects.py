"""Finding the dtypes that give wrong numbers, and making sure that the dtype is at fault."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from sphinxext_opdocs.probe.dtypes.cells import Cells
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.numbers.comparison import Comparison
from sphinxext_opdocs.probe.numbers.misreading import LastBranchCheck, MisreadingCheck
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials


def find_suspects(
    trials: Trials, call: WorkingCall, ran: Cells, tolerances: Mapping[str, float]
) -> dict[str, str]:
    """Each suspect dtype among those that *ran*, with the reason. *tolerances* are the user's."""
    comparison = Comparison(trials, ran, call.dtype, tolerances)
    if not comparison.differing:
        return {}
    check = MisreadingCheck.of(trials, ran, call.main)
    suspects = comparison.suspects()

    # A kernel that takes all memory for one dtype may misread the dtype that we trusted as well.
    assumed = check.assumed_dtype(call.dtype) if suspects else None
    misread = check.dtypes_read_as(assumed or call.dtype) if suspects else []
    if misread and assumed is None:  # the input is packed bits, for which any dtype will do
        return {}
    if not misread:
        assumed, misread = _read_in_last_branch(comparison)
    if assumed and misread:
        reasons = dict.fromkeys(misread, f"it runs, but is read as {assumed}")
        return replace(comparison, trusted=assumed).suspects() | reasons
    if not suspects:
        return {}

    # If the main tensor only lends its dtype, the numbers come from another. Its dtype is trusted.
    other_dtypes = [d for d in recipes.dtypes_in(call.recipe) if d in suspects]
    if other_dtypes and check.ignores_values(call.dtype):
        return replace(comparison, trusted=other_dtypes[0]).suspects()

    # A flag that the search switched on may promise something of the inputs that is not so.
    plain = _with_flags_off(call.recipe)
    if trials.job.calls or plain == call.recipe or not trials.attempt(plain).returned:
        return suspects
    plain_cells = {
        dtype: replace(cell, recipe=_with_flags_off(cell.recipe)) for dtype, cell in ran.items()
    }
    return replace(comparison, ran=plain_cells).suspects()


def _read_in_last_branch(comparison: Comparison) -> tuple[str | None, list[str]]:
    """The dtype that a kernel assumes for those without a branch of their own, and those dtypes."""
    check = LastBranchCheck(comparison.trials, comparison.ran)
    for dtype, assumed in check.candidates():
        # An operator that only moves bytes passes the check too, but then the numbers are right.
        if comparison.differs(dtype, assumed):
            return assumed, check.dtypes_read_as(assumed)
    return None, []


def unchecked_tensors(trials: Trials, call: WorkingCall, ran: Cells) -> tuple[str, ...]:
    """The other tensors, such as scales, that the kernel always reads as the working call's dtype.

    Changing them along with T gives wrong numbers, for which T is not to blame.
    """
    other_widths = {dtype: cell for dtype, cell in ran.items() if dtype in ("float16", "float64")}
    tensor_names = recipes.tensor_names(call.recipe)
    return tuple(
        name
        for name in call.same_dtype_arguments
        if name in tensor_names
        and MisreadingCheck.of(trials, other_widths, name).dtypes_read_as(call.dtype)
    )


def _with_flags_off(recipe: Recipe) -> Recipe:
    return {name: False if value is True else value for name, value in recipe.items()}
