"""Settling, by trial, which tensors carry the data and which keep a dtype of their own."""

from __future__ import annotations

from itertools import combinations

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.probe.worker import recipes
from sphinxext_opdocs.probe.worker.candidates import INDEX_NAME, MASK_NAME, Clues, alternatives
from sphinxext_opdocs.probe.worker.recipes import DATA, Recipe, with_tensors
from sphinxext_opdocs.probe.worker.search import Call
from sphinxext_opdocs.probe.worker.trials import Trials

_INDEX_DTYPES = {"int64", "int32", "uint8", "bool"}
_MAX_GROUP = 3


def settle(trials: Trials, call: Call) -> Call:
    call = _fill_in_modes(trials, call)
    call = _vary_first_tensor(trials, call)
    call = _vary_needlessly_fixed(trials, call)
    call = _fix_index_dtypes(trials, call)
    return _fix_single_dtype_tensors(trials, call)


def _fill_in_modes(trials: Trials, call: Call) -> Call:
    """None for a required string tends to hand the work to a simpler overload."""
    for operand in trials.operands:
        if operand.base == "str" and call.recipe.get(operand.name, "") is None:
            words = filter(None, alternatives(operand, call.recipe, Clues()))
            worded = ({**call.recipe, operand.name: word} for word in words)
            recipe = next((r for r in worded if trials.attempt(r, call.dtype).worked), call.recipe)
            call = Call(recipe, call.dtype)
    return call


def _role(recipe: Recipe, name: str) -> str:
    spec = recipes.first_tensor(recipe[name])
    assert spec is not None
    return spec.role


def _selects(trials: Trials, call: Call, name: str) -> bool:
    """Whether a tensor is a mask, or an index: one whose values can be out of range."""
    role = _role(call.recipe, name)
    dtype = call.dtype if role == DATA else role
    if dtype == "bool" or INDEX_NAME.search(name) or MASK_NAME.search(name):
        return True
    far = with_tensors(call.recipe, [name], fill="far")
    return dtype in _INDEX_DTYPES and not trials.attempt(far, call.dtype).worked


def _vary_first_tensor(trials: Trials, call: Call) -> Call:
    """Readers take a table to be about the first tensor, unless that only selects."""
    names = recipes.tensor_names(call.recipe)
    data = recipes.data_names(call.recipe)
    if not names or names[0] in data or (data and _selects(trials, call, names[0])):
        return call
    recipe = with_tensors(call.recipe, data, role=call.dtype)
    return Call(with_tensors(recipe, names[:1], role=DATA), _role(recipe, names[0]))


def _vary_needlessly_fixed(trials: Trials, call: Call) -> Call:
    """Make a data tensor of each one that the search fixed without need."""
    recipe = call.recipe
    for name in recipes.tensor_names(recipe):
        wider = with_tensors(recipe, [name], role=DATA)
        is_hinted = INDEX_NAME.search(name) or MASK_NAME.search(name)
        if not is_hinted and trials.attempt(wider, call.dtype).worked:
            recipe = wider
    return Call(recipe, call.dtype)


def _fix_index_dtypes(trials: Trials, call: Call) -> Call:
    """``lookup(table, ids)`` ran with all integers. Keep only ``ids`` one, and vary ``table``."""
    data = recipes.data_names(call.recipe)
    if call.dtype not in _INDEX_DTYPES or trials.attempt(call.recipe, "float32").worked:
        return call
    for size in range(1, min(len(data), _MAX_GROUP + 1)):
        for pinned in combinations(reversed(data), size):
            recipe = with_tensors(call.recipe, list(pinned), role=call.dtype)
            if not trials.attempt(recipe, "float32").worked:
                continue
            if data[0] not in pinned or _selects(trials, call, data[0]):
                return Call(recipe, "float32")
    return call


def _fix_single_dtype_tensors(trials: Trials, call: Call) -> Call:
    """Fix a tensor that takes one dtype only, such as a scale, when it holds the others back."""
    others = recipes.data_names(call.recipe)[1:]
    if not others or trials.tally["hung"]:
        return call
    family = _INDEX_DTYPES if call.dtype in _INDEX_DTYPES else {call.dtype}
    outside = [dtype for dtype in reversed(dtypes.COMMON) if dtype not in family]

    def runs_in_another_dtype(recipe: Recipe) -> bool:
        return any(trials.attempt(recipe, dtype).worked for dtype in outside)

    if runs_in_another_dtype(call.recipe):
        return call
    sizes = range(1, min(len(others), _MAX_GROUP))
    groups = [list(group) for size in sizes for group in combinations(others, size)]
    for pinned in [*groups, others]:
        recipe = with_tensors(call.recipe, pinned, role=call.dtype)
        if runs_in_another_dtype(recipe):
            return Call(recipe, call.dtype)
    return call
