"""Giving the axes of a call different sizes, wherever the operator allows that.

In ``mm`` of two 4 by 4 matrices, all four axes start as one *group*, because they have one size.
If the call still runs when only some axes of a group grow, those become a group of their own. That
leaves the rows, the columns, and the two inner axes. Each new group then gets a new size.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, count, groupby

from sphinxext_opdocs.probe.examples import axes, input_use
from sphinxext_opdocs.probe.examples.axes import Axis
from sphinxext_opdocs.probe.examples.experiments import Experiments
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec

#: Axes that have one size.
Group = tuple[Axis, ...]

#: An axis grows by this much in a test. An even size stays even, as a window or a pair may need.
_GROWTH = 2
#: So many tests may fail, which leaves trials for choosing the sizes.
_MAX_FAILURES = 24


def with_distinct_sizes(experiments: Experiments, recipe: Recipe) -> Recipe:
    grouping = _Grouping(experiments, recipe)
    grouping.split_all()
    best: tuple[tuple[int, int], Recipe] | None = None
    for candidate in grouping.candidates():
        if outcome := experiments.outcome(candidate):
            repeats = len(outcome.shape) - len(set(outcome.shape)) if grouping.has_choice else 0
            flaws = len(grouping.newly_unused(candidate)), repeats
            if best is None or flaws < best[0]:
                best = flaws, candidate
            if not any(flaws):
                break
    return best[1] if best else recipe


class _Grouping:
    """Finds out which axes of one call must keep the same size."""

    def __init__(self, experiments: Experiments, recipe: Recipe) -> None:
        self._experiments = experiments
        self._recipe = recipe
        #: For each part that was tested, whether it can grow alone.
        self._tested: dict[Group, bool] = {}
        self._unused_before: list[str] | None = None
        by_size = sorted(axes.axes_of(recipe), key=lambda axis: axis.size)
        #: The groups that keep their size. It may be the only one that the operator takes.
        self._kept = [tuple(group) for _, group in groupby(by_size, key=lambda axis: axis.size)]
        #: The groups that were seen to take another size.
        self._free: list[Group] = []

    @property
    def has_choice(self) -> bool:
        """Whether another order of the sizes could make the result's shape clearer."""
        return len(self._free) > 2

    def split_all(self) -> None:
        for subsets_of in _aligned, self._single, _pairs:
            for groups in self._kept, self._free:
                number = 0
                while number < len(groups):
                    part = next(filter(self._can_grow, subsets_of(groups[number])), None)
                    if part:
                        groups[number] = tuple(a for a in groups[number] if a not in part)
                        self._free.append(part)
                    else:
                        number += 1
        # Offsets have to be fewer than what they point into, so they too get a size in their turn.
        for group in list(self._kept):
            if any(axes.counts_up(self._recipe, axis) for axis in group) and self._can_grow(group):
                self._kept.remove(group)
                self._free.append(group)

    def _single(self, group: Group) -> Iterator[Group]:
        """Each axis alone, of a group in which several tensors meet."""
        if "pointwise" in self._experiments.trials.job.overload.tags:
            return
        for axis in group:
            # The tensors of a list are mostly alike, and are parted only if nothing else helps.
            if len(group) > 1 and (axis.item is None or _has_repeats(group)):
                yield (axis,)

    def _can_grow(self, part: Group) -> bool:
        """Whether the call runs with *part* larger, and uses what was added."""
        if part not in self._tested:
            if list(self._tested.values()).count(False) >= _MAX_FAILURES:
                return False
            grown = self._with_larger(part)
            self._tested[part] = bool(
                grown and self._experiments.runs(grown) and not self._is_mismatch(part, grown)
            )
        return self._tested[part]

    def _with_larger(self, part: Group) -> Recipe | None:
        return axes.resized(self._recipe, {axis: axis.size + _GROWTH for axis in part})

    def _is_mismatch(self, part: Group, grown: Recipe) -> bool:
        """Whether the tensors no longer fit together, which a kernel need not check.

        It then skips the end of the larger tensor, or reads past the end of the smaller.
        """
        growing = {axis.argument for axis in part}
        if growing.issuperset(recipes.tensor_names(grown)):
            return False
        checked = [name for name in _used_whole(grown) if name in growing]
        is_skipped = bool(input_use.partly_unused(self._experiments, grown, checked))
        return is_skipped or input_use.may_read_past_an_input(self._experiments, grown)

    def newly_unused(self, changed: Recipe) -> list[str]:
        """The tensors of which *changed* ignores the end, although the first call did not."""
        names = _used_whole(changed)
        unused = input_use.partly_unused(self._experiments, changed, names)
        if unused and self._unused_before is None:
            self._unused_before = input_use.partly_unused(self._experiments, self._recipe, names)
        return [name for name in unused if name not in (self._unused_before or ())]

    def candidates(self) -> Iterator[Recipe]:
        """The call with a size of its own for each free group, the smallest calls first."""
        if not self._free:
            return
        taken = {group[0].size for group in self._kept}
        taken.update(value for value in self._recipe.values() if type(value) is int)
        largest = max(group[0].size for group in self._free)
        has_indices = any(map(input_use.is_index, recipes.all_tensors(self._recipe)))
        smallest = 3 if has_indices or len(self._free) == 1 else 2
        orders = self._orders()
        for start, step in (smallest, 1), (2, 2), (largest + 1, 1), (largest + _GROWTH, _GROWTH):
            for groups in orders:
                sizes = (size for size in count(start, step) if size not in taken)
                chosen = {
                    a: size for group, size in zip(groups, sizes, strict=False) for a in group
                }
                if candidate := axes.resized(self._recipe, chosen):
                    yield candidate
        if candidate := self._with_larger(self._free[0]):
            yield candidate

    def _orders(self) -> list[list[Group]]:
        """The free groups in the orders in which they may get growing sizes.

        They go as the arguments do, or else with the first tensor's last, to make it the largest.
        """
        places = {axis: number for number, axis in enumerate(axes.axes_of(self._recipe))}
        first_owner = next(iter(places)).owner
        as_written = sorted(self._free, key=lambda group: places[group[0]])
        data_last = sorted(as_written, key=lambda group: group[0].owner == first_owner)
        orders = [sorted(groups, key=self._urgency) for groups in (as_written, data_last)]
        return orders[:1] if orders[0] == orders[1] else orders

    def _urgency(self, group: Group) -> tuple[int, int]:
        """A key that sorts first the groups which have to be small."""
        names = list(self._recipe)
        for axis in group:
            if axes.counts_up(self._recipe, axis):  # offsets mostly follow what they point into
                return 0, -names.index(axis.argument)
        if any(axes.holds_indices(self._recipe, axis) for axis in group):
            return 1, 0
        # An axis that is left when its partner grew may have to stay below it, as a filter's does.
        is_bounded = len(group) == 1 and not self._can_grow(group)
        return (2, 0) if is_bounded else (3, 0)


def _used_whole(recipe: Recipe) -> list[str]:
    """The tensors that a call should use to their end. Indices choose only a part of a table."""
    names = [name for name, value in recipe.items() if isinstance(value, TensorSpec)]
    data = [name for name in names if not input_use.is_index(recipe[name])]
    if data and any(map(input_use.is_index, recipes.all_tensors(recipe))):
        names.remove("self" if "self" in data else data[0])
    return names


def _has_repeats(group: Group) -> bool:
    """Whether a tensor has several axes in the group."""
    return len({axis.owner for axis in group}) < len(group)


def _aligned(group: Group) -> Iterator[Group]:
    """The axes that have the same place in their tensors, counted from either end."""
    if _has_repeats(group):
        for place in sorted({axis.from_right for axis in group}):
            yield tuple(axis for axis in group if axis.from_right == place)
        for place in sorted({axis.from_left for axis in group}):
            yield tuple(axis for axis in group if axis.from_left == place)


def _pairs(group: Group) -> Iterator[Group]:
    """Each two axes of different tensors."""
    if _has_repeats(group):
        yield from (pair for pair in combinations(group, 2) if pair[0].owner != pair[1].owner)
