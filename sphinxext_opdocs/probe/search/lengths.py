"""Keeping a made-up length above the indices of its call.

A kernel in C++ mostly trusts an argument such as ``dim_size``. With an index that is not below it,
the call seems to work, and writes outside its result.
"""

from __future__ import annotations

import math
import re

from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials

#: A length that sizes only a buffer inside the kernel shows in no result, so its name has to tell.
_LENGTH_NAME = re.compile(
    r"(^|_)(dim_size|num_?(nodes|segments|classes|bins|buckets|rows|cols|embeddings|experts)"
    r"|length|len|capacity)$"
)


def with_room_for_indices(trials: Trials, recipe: Recipe) -> Recipe:
    """*recipe* with each length raised above the largest index, where the operator allows that."""
    needed = _largest_index(recipe) + 1
    for name, value in list(recipe.items()):
        is_short = type(value) is int and 0 < value < needed
        if is_short and _is_length(trials, recipe, name, value, needed):
            recipe = recipe | {name: needed}
    return recipe


def is_risky_change(trials: Trials, old: Recipe, new: Recipe) -> bool:
    """Whether *new* has a length that is too short, or sets one that *old* left to the kernel."""
    needed = _largest_index(new) + 1
    for name, value in new.items():
        if type(value) is not int or value == old.get(name):
            continue
        is_doubtful = old.get(name) is None or value < needed
        if is_doubtful and _is_length(trials, new, name, needed, 2 * needed):
            return True
    return with_room_for_indices(trials, new) != new


def _is_length(trials: Trials, recipe: Recipe, name: str, smaller: int, larger: int) -> bool:
    """Whether an integer argument is a length, which is found out by calling with two numbers.

    The call has to run with both. Unless the name tells, its result has to grow with the number.
    """
    before = trials.attempt(recipe | {name: smaller})
    after = trials.attempt(recipe | {name: larger})
    if before.status != "ran" or after.status != "ran":
        return False
    if _LENGTH_NAME.search(name):
        return True
    has_same_rank = len(before.shape) == len(after.shape)
    old_count, new_count = math.prod(before.shape), math.prod(after.shape)
    is_proportional = old_count * larger == new_count * smaller
    # A result of offsets has one element more than the length.
    grows_by_as_much = new_count - old_count == larger - smaller
    return has_same_rank and (is_proportional or grows_by_as_much)


def _largest_index(recipe: Recipe) -> int:
    """The largest element of any int32 or int64 tensor, since each of those may hold indices."""
    indices = (spec for spec in recipes.all_tensors(recipe) if spec.dtype in ("int32", "int64"))
    return max(map(tensors.largest_value, indices), default=0)
