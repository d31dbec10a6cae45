"""Adding to a working call the optional tensors that it lacks."""

from __future__ import annotations

from itertools import islice

from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.operands import Operand
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import candidate_values
from sphinxext_opdocs.probe.search.error_clues import Clues

_MAX_GUESSES = 40


def call_for_each_tensor(trials: Trials, recipe: Recipe) -> dict[str, Recipe]:
    """For each tensor argument, a working call that has it: *recipe*, or *recipe* with it added.

    An argument for which no value works is left out.
    """
    calls = {}
    for operand in trials.operands:
        # A Dict is no tensor type, but a recorded one may hold tensors.
        if operand.type.is_tensor or recipes.first_tensor(recipe.get(operand.name)):
            call = _call_with(trials, recipe, operand)
            if call is not None:
                calls[operand.name] = call
    return calls


def _call_with(trials: Trials, recipe: Recipe, operand: Operand) -> Recipe | None:
    if recipes.first_tensor(recipe.get(operand.name)):
        return recipe if trials.attempt(recipe).status == "ran" else None
    values = candidate_values.alternatives(operand, recipe, Clues())
    for value in islice(filter(recipes.first_tensor, values), _MAX_GUESSES):
        guess = recipe | {operand.name: value}
        outcome = trials.attempt(guess)
        if outcome.status == "ran":
            return guess
        if outcome.crashed_or_hung:
            break
    return None
