"""The axes of a call's tensors, and the call with other sizes for them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sphinxext_opdocs.probe.examples.input_use import is_index
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec, Values

#: A list of integers with such a name is a shape, and may have to change with a tensor's.
_SHAPE_NAME = re.compile(r"(?<!kernel_)(?<!split_)sizes?$|shape$")
_MAX_ELEMENTS = 20_000


class Axis(NamedTuple):
    """One axis of a tensor, or one item of a shape that is passed as a list."""

    argument: str
    #: The tensor's place in a list of tensors. None if the argument is no such list.
    item: int | None
    #: The axis counted from the first, which is 0, and from the last, which is -1.
    from_left: int
    from_right: int
    size: int

    @property
    def owner(self) -> tuple[str, int | None]:
        """What the axes of one tensor have in common."""
        return self.argument, self.item


def axes_of(recipe: Recipe) -> list[Axis]:
    """The axes in the order of the arguments. Those of size 0 or 1 mean something, and stay."""
    return [
        Axis(name, item, position, position - len(shape), size)
        for name, value in recipe.items()
        for item, shape in _shapes_in(name, value)
        for position, size in enumerate(shape)
        if size > 1
    ]


def is_shape(name: str, value: Any) -> bool:
    """Whether an argument is a shape that is passed as a list."""
    is_list = type(value) is tuple and all(type(item) is int for item in value)
    return is_list and bool(_SHAPE_NAME.search(name))


def _shapes_in(name: str, value: Any) -> Iterator[tuple[int | None, tuple[int, ...]]]:
    if isinstance(value, TensorSpec):
        yield None, value.shape
    elif type(value) is tuple:
        if is_shape(name, value):
            yield None, value
        for number, item in enumerate(value):
            if isinstance(item, TensorSpec):
                yield number, item.shape


def holds_indices(recipe: Recipe, axis: Axis) -> bool:
    return is_index(_owner_in(recipe, axis))


def counts_up(recipe: Recipe, axis: Axis) -> bool:
    """Whether indices run 0, 1, 2 and so on along the axis, so that its size sets the largest."""
    spec = _owner_in(recipe, axis)
    return is_index(spec) and spec.fill == "steps" and axis.from_right == -1


def resized(recipe: Recipe, sizes: Mapping[Axis, int]) -> Recipe | None:
    """*recipe* with these sizes. None if it would be large, or if an index might not fit.

    Not every kernel checks its indices, so no index grows either.
    """
    changed = dict(recipe)
    for axis, size in sizes.items():
        owner = _owner_in(changed, axis)
        if isinstance(owner, TensorSpec):
            owner = owner._replace(shape=_with_item(owner.shape, axis.from_left, size))
        else:
            owner = _with_item(owner, axis.from_left, size)
        changed = _with_owner(changed, axis, owner)
    for axis, size in sizes.items():
        if size > axis.size and counts_up(recipe, axis):
            changed = _with_owner(changed, axis, _capped(_owner_in(changed, axis), axis.size - 1))

    if any(math.prod(spec.shape) > _MAX_ELEMENTS for spec in recipes.all_tensors(changed)):
        return None
    indices = filter(is_index, recipes.all_tensors(changed))
    largest_index = max(map(tensors.largest_value, indices), default=0)
    for axis, size in sizes.items():
        if size < axis.size and size <= largest_index and not holds_indices(recipe, axis):
            return None
    return changed


def _capped(spec: TensorSpec, largest: int) -> TensorSpec:
    """A tensor that counts up to *largest* in each row, and then repeats that."""
    row = [min(step, largest) for step in range(spec.shape[-1])]
    return spec._replace(fill=Values(row * math.prod(spec.shape[:-1])))


def _owner_in(recipe: Recipe, axis: Axis) -> Any:
    value = recipe[axis.argument]
    return value if axis.item is None else value[axis.item]


def _with_owner(recipe: Recipe, axis: Axis, owner: Any) -> Recipe:
    if axis.item is not None:
        owner = _with_item(recipe[axis.argument], axis.item, owner)
    return recipe | {axis.argument: owner}


def _with_item(items: tuple[Any, ...], position: int, item: Any) -> tuple[Any, ...]:
    return (*items[:position], item, *items[position + 1 :])
