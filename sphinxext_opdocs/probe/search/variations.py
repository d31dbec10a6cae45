"""Making recipes that differ a little from a given one. Nothing here runs a call."""

from __future__ import annotations

import math
import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product, zip_longest
from typing import Any

from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.operands import Operand
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec, Values
from sphinxext_opdocs.probe.search import candidate_values
from sphinxext_opdocs.probe.search.candidate_values import DEFAULT, SIDE, Shape
from sphinxext_opdocs.probe.search.error_clues import Clues

_MAX_ELEMENTS = 1 << 17
_MAX_RANDOM_CHANGES = 3

#: Makes a changed recipe. A random guess needs only one of hundreds, so they are made on demand.
_Change = Callable[[], Recipe]


def neighbours(
    operands: list[Operand], recipe: Recipe, failure: Outcome
) -> Iterator[tuple[Recipe, bool]]:
    """The recipes that are one change away, each with whether that change may answer *failure*.

    For example, another dtype answers an error about dtypes, and another shape does not.
    """
    clues = Clues.of(failure.full_text)
    wants_dtype = failure.blames_dtype
    wants_other_change = not wants_dtype or failure.blames_shapes

    for other in _usual_remedies(operands, recipe, failure):
        yield other, True
    for operand in _likeliest_culprit_first(operands, recipe, failure):
        old_dtype = recipes.dtype_of(recipe.get(operand.name))
        for value in candidate_values.alternatives(operand, recipe, clues):
            new_dtype = recipes.dtype_of(value)
            if old_dtype and new_dtype and new_dtype != old_dtype:
                may_answer = wants_dtype
            elif old_dtype and new_dtype and operand.type.is_tensor:
                may_answer = wants_other_change
            else:  # another option, or a tensor that is added or removed, may answer any error
                may_answer = True
            yield with_value(recipe, operand.name, value), may_answer
    for other in reshaped(recipe, clues):
        yield other, wants_other_change
    for other in in_other_dtypes(recipe):
        yield other, wants_dtype


def _likeliest_culprit_first(
    operands: list[Operand], recipe: Recipe, failure: Outcome
) -> list[Operand]:
    """Those that the error names come first. The first tensor comes last among its equals."""
    mentioned = set(re.findall(r"\w+", failure.full_text))
    first_tensor = next(iter(recipes.tensor_names(recipe)), None)
    return sorted(
        operands, key=lambda operand: (operand.name not in mentioned, operand.name == first_tensor)
    )


def _usual_remedies(operands: list[Operand], recipe: Recipe, failure: Outcome) -> Iterator[Recipe]:
    """The changes that most often help with this sort of failure."""
    if failure.lacks_dtype_case:
        yield from in_other_dtypes(recipe)
    if failure.status == "no result":
        # Offsets have one element more than there are rows, and with fewer may select nothing.
        for name, value in recipe.items():
            if isinstance(value, TensorSpec) and value.fill == "steps":
                yield recipes.with_tensors(recipe, [name], shape=(SIDE + 1,))
    if failure.status == "crashed":
        # A crash names no argument. A common cause is an axis that the tensors do not have.
        for operand in operands:
            value = recipe.get(operand.name)
            if type(value) is int and value > 1:
                yield with_value(recipe, operand.name, value - 1)


def in_same_dtypes(operands: list[Operand], recipe: Recipe) -> Iterator[Recipe]:
    """The recipes that are one change away and keep every dtype and layout.

    The arguments take turns, so that a caller which stops early has varied each of them.
    """
    by_operand = [_with_other_values(operand, recipe) for operand in operands]
    for turn in zip_longest(*by_operand):
        for other in turn:
            if other is not None and other != recipe:
                yield other


def without_an_optional_tensor(operands: list[Operand], recipe: Recipe) -> Iterator[Recipe]:
    for operand in operands:
        if operand.type.is_optional and recipes.first_tensor(recipe.get(operand.name)):
            yield with_value(recipe, operand.name, DEFAULT if operand.has_default else None)


def past_an_early_return(recipe: Recipe) -> Iterator[Recipe]:
    """The recipes in which an integer is no longer 1, and the tensors have a higher rank.

    A kernel that returns early for a window or a factor of 1 has not yet checked the rank.
    """
    names = recipes.tensor_names(recipe)
    ones = [name for name, value in recipe.items() if type(value) is int and value == 1]
    if names:
        for name, number, rank in product(ones, (2, 3), (3, 4)):
            yield recipes.with_tensors(recipe, names, shape=(SIDE,) * rank) | {name: number}


def _with_other_values(operand: Operand, recipe: Recipe) -> Iterator[Recipe]:
    current = recipe.get(operand.name)
    spec = recipes.first_tensor(current)
    if spec and spec.fill == "varied":
        yield recipes.with_tensors(recipe, [operand.name], fill="signed")
    if operand.type.base in ("ScalarType", "Layout", "Device", "MemoryFormat"):
        return
    for value in candidate_values.alternatives(operand, recipe, Clues()):
        if _keeps_dtype(operand, current, value) and not _invites_short_cut(current, value):
            yield with_value(recipe, operand.name, value)


def _keeps_dtype(operand: Operand, old: object, new: object) -> bool:
    if operand.type.base == "Scalar":
        # A fraction in place of a whole number would promote a tensor of integers.
        return _has_decimal_point(old) or not _has_decimal_point(new)
    old_tensor, new_tensor = recipes.first_tensor(old), recipes.first_tensor(new)
    return not old_tensor or not new_tensor or old_tensor.dtype == new_tensor.dtype


def _has_decimal_point(value: object) -> bool:
    return "." in str(value)


def _invites_short_cut(old: object, new: object) -> bool:
    """Whether *new* is an empty list, or a tensor that has become tiny."""
    old_tensor, new_tensor = recipes.first_tensor(old), recipes.first_tensor(new)
    if not new_tensor:
        return new == ()
    keeps_shape = old_tensor is not None and old_tensor.shape == new_tensor.shape
    return not keeps_shape and is_tiny(new_tensor)


def in_other_dtypes(recipe: Recipe) -> Iterator[Recipe]:
    """The recipes in which all arguments of one dtype have another."""
    return (change() for change in _changes_of_dtypes(recipe))


def reshaped(recipe: Recipe, clues: Clues) -> Iterator[Recipe]:
    """The recipes in which all tensors of one shape have another, then those with other sides."""
    return (change() for change in _changes_of_shapes(recipe, clues))


def _changes_of_dtypes(recipe: Recipe) -> Iterator[_Change]:
    for old in recipes.dtypes_in(recipe):
        names = recipes.names_with(recipe, old)
        for new in candidate_values.DTYPES:
            yield partial(recipes.retyped, recipe, names, new)


def _changes_of_shapes(recipe: Recipe, clues: Clues) -> Iterator[_Change]:
    names_by_shape: dict[Shape, list[str]] = {}
    for name, value in recipe.items():
        if spec := recipes.first_tensor(value):
            names_by_shape.setdefault(spec.shape, []).append(name)
    for shape, names in names_by_shape.items():
        for other in candidate_values.other_shapes(shape, clues):
            yield partial(recipes.with_tensors, recipe, names, shape=other)
    for side in (*clues.numbers, 2 * SIDE, 4 * SIDE, 8 * SIDE):
        yield partial(_with_side, recipe, side)


def larger(recipe: Recipe) -> Recipe:
    """The same call with larger tensors, because some kernels are chosen by size."""
    rank = max((len(spec.shape) for spec in recipes.all_tensors(recipe)), default=0)
    factor = 8 if rank <= 2 else 2
    return _with_side(recipe, factor * SIDE)


def _with_side(recipe: Recipe, side: int) -> Recipe:
    """*recipe* with *side* wherever a shape or an integer argument has the usual ``SIDE``."""
    replacements = {SIDE: side, SIDE + 1: side + 1}

    def scaled(value: Any) -> Any:
        if isinstance(value, TensorSpec):
            is_recorded = isinstance(value.fill, Values)  # its elements fit only its own shape
            return value if is_recorded else value._replace(shape=scaled(value.shape))
        if type(value) is tuple:
            return tuple(map(scaled, value))
        if type(value) is int:
            return replacements.get(value, value)
        return value

    return {name: scaled(value) for name, value in recipe.items()}


def changed_at_random(
    operands: list[Operand], recipe: Recipe, failure: Outcome, chance: random.Random
) -> Recipe:
    """Make a few changes at once, to pass a check that asks for several things."""
    clues = Clues.of(failure.full_text)
    for _ in range(chance.randint(1, _MAX_RANDOM_CHANGES)):
        operand = chance.choice([*operands, None])
        if operand is None:  # change several tensors together
            changes = [*_changes_of_shapes(recipe, clues), *_changes_of_dtypes(recipe)]
            recipe = chance.choice([recipe.copy, *changes])()
        else:
            values = list(candidate_values.alternatives(operand, recipe, clues))
            recipe = with_value(recipe, operand.name, chance.choice(values))
    return recipe


def with_value(recipe: Recipe, name: str, value: object) -> Recipe:
    """*recipe* with another value for one argument. ``DEFAULT`` leaves the argument out."""
    if value is DEFAULT:
        return {other: kept for other, kept in recipe.items() if other != name}
    return {**recipe, name: value}


def is_tiny(spec: TensorSpec) -> bool:
    """Whether the tensor has no dimension or a side below 2. Kernels take short cuts for those."""
    return min(spec.shape, default=0) <= 1


def is_affordable(recipe: Recipe) -> bool:
    """Whether all tensors are small enough for a search that makes thousands of calls."""
    return all(math.prod(spec.shape) <= _MAX_ELEMENTS for spec in recipes.all_tensors(recipe))
