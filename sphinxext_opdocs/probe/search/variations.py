"""The recipes that are near a given one."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running import candidate_values, recipes
from sphinxext_opdocs.probe.running.candidate_values import DEFAULT, SIDE, Clues, Operand
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec, Values


def neighbours(
    operands: list[Operand], recipe: Recipe, failure: Outcome
) -> Iterator[tuple[Recipe, bool]]:
    """The recipes one change away, each with whether the error may have asked for that change."""
    text = failure.full_text
    clues = Clues.of(text)
    wants_dtype = failure.blames_dtype
    wants_other = not wants_dtype or failure.blames_shapes
    mentioned = set(re.findall(r"\w+", text))
    first_tensor = recipes.tensor_names(recipe)[:1]

    def turn(operand: Operand) -> tuple[bool, bool]:
        return operand.name not in mentioned, operand.name in first_tensor

    if failure.lacks_kernel:
        yield from ((other, True) for other in in_other_dtypes(recipe))
    if failure.status == "hollow":
        yield from ((other, True) for other in _with_an_end(recipe))
    if failure.status == "crashed":
        yield from ((other, True) for other in _with_one_lesser_integer(operands, recipe))
    for operand in sorted(operands, key=turn):
        old = recipes.dtype_of(recipe.get(operand.name))
        for value in candidate_values.alternatives(operand, recipe, clues):
            is_retyped = bool(old) and recipes.dtype_of(value) not in (old, "")
            is_option = operand.base != "Tensor" or not old or not recipes.dtype_of(value)
            answers = wants_dtype if is_retyped else wants_other or is_option
            yield changed(recipe, operand.name, value), answers
    yield from ((other, wants_other) for other in reshaped(recipe, clues))
    yield from ((other, wants_dtype) for other in in_other_dtypes(recipe))


def _with_one_lesser_integer(operands: list[Operand], recipe: Recipe) -> Iterator[Recipe]:
    """A crash names no argument. A common cause is an axis that the tensors do not have."""
    for operand in operands:
        value = recipe.get(operand.name)
        if type(value) is int and value > 1:
            yield changed(recipe, operand.name, value - 1)


def _with_an_end(recipe: Recipe) -> Iterator[Recipe]:
    """Offsets have one element more than there are rows, and with fewer may select nothing."""
    for name, value in recipe.items():
        if isinstance(value, TensorSpec) and value.fill == "steps":
            yield recipes.with_tensors(recipe, [name], shape=(SIDE + 1,))


def oddness(recipe: Recipe) -> int:
    """How many things it has that few operators want."""
    specs = [spec for value in recipe.values() for spec in recipes.tensors_in(value)]
    rare = {spec.dtype for spec in specs} - set(candidate_values.DTYPES[:7])
    return len(rare) + any(spec.layout != "strided" for spec in specs)


def same_dtypes(operands: list[Operand], recipe: Recipe) -> Iterator[Recipe]:
    """The neighbours that keep every dtype and layout. Each argument gets its turn early."""
    chains = [_other_values(operand, recipe) for operand in operands]
    in_turn = (other for row in zip_longest(*chains) for other in row if other is not None)
    return (other for other in in_turn if other != recipe)


def _other_values(operand: Operand, recipe: Recipe) -> Iterator[Recipe]:
    current = recipe.get(operand.name)
    spec = recipes.first_tensor(current)
    if spec and spec.fill == "varied":
        yield recipes.with_tensors(recipe, [operand.name], fill="signed")
    if operand.base in ("ScalarType", "Layout", "Device", "MemoryFormat"):
        return
    for value in candidate_values.alternatives(operand, recipe, Clues()):
        other = recipes.first_tensor(value)
        is_promoting = operand.base == "Scalar" and "." in str(value) and "." not in str(current)
        keeps_dtype = not is_promoting and (not other or not spec or other.dtype == spec.dtype)
        is_reshaped = other and (not spec or other.shape != spec.shape)
        is_tiny = (
            other and is_reshaped and min(other.shape, default=0) <= 1
        )  # these take short cuts
        if keeps_dtype and not is_tiny and value != ():
            yield changed(recipe, operand.name, value)


def in_other_dtypes(recipe: Recipe) -> Iterator[Recipe]:
    """With all arguments of one dtype given another."""
    for old in filter(None, dict.fromkeys(map(recipes.dtype_of, recipe.values()))):
        names = recipes.names_with(recipe, old)
        yield from (recipes.retyped(recipe, names, new) for new in candidate_values.DTYPES)


def enlarged(recipe: Recipe, size: int) -> Recipe:
    """With *size* for each side of the usual length, also where a number names one."""

    def scaled(value: Any) -> Any:
        if isinstance(value, TensorSpec):
            return (
                value
                if isinstance(value.fill, Values)
                else value._replace(shape=scaled(value.shape))
            )
        if type(value) is tuple:
            return tuple(map(scaled, value))
        return {SIDE: size, SIDE + 1: size + 1}.get(value, value) if type(value) is int else value

    return {name: scaled(value) for name, value in recipe.items()}


def leap(
    operands: list[Operand], recipe: Recipe, failure: Outcome, chance: random.Random
) -> Recipe:
    """Up to three changes at once, for one check that asks for several things."""
    clues = Clues.of(failure.full_text)
    for _ in range(chance.randint(1, 3)):
        if operand := chance.choice([*operands, None]):
            values = list(candidate_values.alternatives(operand, recipe, clues))
            recipe = changed(recipe, operand.name, chance.choice(values))
        else:
            recipe = chance.choice([recipe, *reshaped(recipe, clues), *in_other_dtypes(recipe)])
    return recipe


def reshaped(recipe: Recipe, clues: Clues) -> Iterator[Recipe]:
    """The recipe with all tensors of one shape given another, then with all sides scaled."""
    by_shape: dict[tuple[int, ...], list[str]] = {}
    for name, value in recipe.items():
        if spec := recipes.first_tensor(value):
            by_shape.setdefault(spec.shape, []).append(name)
    for shape, names in by_shape.items():
        for other in candidate_values.other_shapes(shape, clues):
            yield recipes.with_tensors(recipe, names, shape=other)
    yield from (enlarged(recipe, size) for size in (*clues.numbers, 2 * SIDE, 4 * SIDE, 8 * SIDE))


def changed(recipe: Recipe, name: str, value: object) -> Recipe:
    if value is DEFAULT:
        return {key: kept for key, kept in recipe.items() if key != name}
    return {**recipe, name: value}
