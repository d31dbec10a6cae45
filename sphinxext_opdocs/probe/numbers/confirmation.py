"""Finding out whether numbers that differ are the dtype's fault, and of which argument."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from sphinxext_opdocs.probe.dtypes.cells import Cell
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.numbers.comparison import Checker
from sphinxext_opdocs.probe.numbers.misreading import Misreading
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials


def confirmed(checker: Checker, call: WorkingCall) -> dict[str, str]:
    """Each suspect dtype, with the reason."""
    trials, ran = checker.trials, checker.cells
    if not (suspects := checker.suspects()):
        return {}
    # The dtype that was trusted may be misread as well.
    misreading = Misreading(trials, ran, call.data)
    native = misreading.native(call.dtype)
    if misread := misreading.taken_for(native or call.dtype):
        if native is None:
            return {}
        reasons = dict.fromkeys(misread, f"it runs, but is read as {native}")
        return replace(checker, trusted=native).suspects() | reasons

    # An option that the search switched on may ask more of the inputs than they hold.
    plain = _switched_off(call.recipe)
    if trials.job.calls or plain == call.recipe or not trials.attempt(plain).worked:
        return suspects
    again = {d: replace(cell, recipe=_switched_off(cell.recipe)) for d, cell in ran.items()}
    return replace(checker, cells=again).suspects()


def unchecked_peers(trials: Trials, call: WorkingCall, ran: Mapping[str, Cell]) -> tuple[str, ...]:
    """Tensors beside T, such as scales, that the kernel reads as the first call's dtype."""
    other_widths = {dtype: cell for dtype, cell in ran.items() if dtype in ("float16", "float64")}
    peers = (name for name in call.peers if name in recipes.tensor_names(call.recipe))
    return tuple(
        name for name in peers if Misreading(trials, other_widths, name).taken_for(call.dtype)
    )


def _switched_off(recipe: Recipe) -> Recipe:
    return {name: False if value is True else value for name, value in recipe.items()}
