"""The recipes that are near a given one."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator

from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.worker import candidates, recipes
from sphinxext_opdocs.probe.worker.candidates import DEFAULT, SIDE, Clues, Operand
from sphinxext_opdocs.probe.worker.recipes import Recipe


def neighbours(operands: list[Operand], recipe: Recipe, failure: Outcome) -> Iterator[Recipe]:
    """The recipes one change away, starting with the arguments that the error names."""
    clues = Clues.of(failure.full_text)
    mentioned = set(re.findall(r"\w+", failure.full_text))
    first_tensor = recipes.tensor_names(recipe)[:1]

    def turn(operand: Operand) -> tuple[bool, bool]:
        return operand.name in first_tensor, operand.name not in mentioned

    for operand in sorted(operands, key=turn):
        for value in candidates.alternatives(operand, recipe, clues):
            yield _changed(recipe, operand.name, value)
    yield from reshaped(recipe, clues)


def leap(
    operands: list[Operand], recipe: Recipe, failure: Outcome, chance: random.Random
) -> Recipe:
    """Up to three changes at once, for one check that asks for several things."""
    clues = Clues.of(failure.full_text)
    for _ in range(chance.randint(1, 3)):
        if operand := chance.choice([*operands, None]):
            values = list(candidates.alternatives(operand, recipe, clues))
            recipe = _changed(recipe, operand.name, chance.choice(values))
        else:
            recipe = chance.choice([recipe, *reshaped(recipe, clues)])
    return recipe


def reshaped(recipe: Recipe, clues: Clues) -> Iterator[Recipe]:
    """The recipe with all tensors of one shape given another, then with all sides scaled."""
    by_shape: dict[tuple[int, ...], list[str]] = {}
    for name, value in recipe.items():
        if spec := recipes.first_tensor(value):
            by_shape.setdefault(spec.shape, []).append(name)
    for shape, names in by_shape.items():
        for other in candidates.other_shapes(shape, clues):
            yield recipes.with_tensors(recipe, names, shape=other)
    if len(by_shape) < 2:
        return
    for size in (*clues.numbers, 2 * SIDE, 4 * SIDE, 8 * SIDE):
        scaled = recipe
        for shape, names in by_shape.items():
            other = tuple(size if side == SIDE else side for side in shape)
            scaled = recipes.with_tensors(scaled, names, shape=other)
        yield scaled


def _changed(recipe: Recipe, name: str, value: object) -> Recipe:
    if value is DEFAULT:
        return {key: kept for key, kept in recipe.items() if key != name}
    return {**recipe, name: value}
