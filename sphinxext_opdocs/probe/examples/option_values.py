"""Taking back what the search chose for a call's options, where the call runs without it."""

from __future__ import annotations

from collections.abc import Iterator

from sphinxext_opdocs.probe.examples.experiments import Experiments
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.operands import Operand
from sphinxext_opdocs.probe.running.recipes import STAND_IN, Recipe
from sphinxext_opdocs.probe.search import replaying


def with_usual_options(experiments: Experiments, recipe: Recipe) -> Recipe:
    """*recipe* with each default that is valid, and without strings that mean nothing."""
    trials = experiments.trials
    given = [operand for operand in trials.operands if recipe.get(operand.name) is not None]
    if trials.device != "cpu":  # the default would move the example to another device
        given = [operand for operand in given if recipe[operand.name] != recipes.DEVICE]

    # Options may only work together, so all defaults are first tried at once.
    with_defaults = _without(recipe, *(o.name for o in given if o.has_default))
    if experiments.runs(with_defaults):
        recipe = with_defaults
    for operand in given:
        if operand.name in recipe:
            choices = _more_usual(recipe, operand)
            recipe = next(filter(experiments.runs, choices), recipe)
        if isinstance(recipe.get(operand.name), str):
            recipe = _without_invented_word(experiments, recipe, operand)
    return recipe


def _more_usual(recipe: Recipe, operand: Operand) -> Iterator[Recipe]:
    if operand.has_default:
        yield _without(recipe, operand.name)
    elif operand.type.is_optional and isinstance(recipe[operand.name], str):
        yield recipe | {operand.name: None}
    elif isinstance(recipe[operand.name], float):
        # The schema has no default for an `eps`, but the operator's wrapper may.
        yield from (recipe | {operand.name: h} for h in operand.hints[:1] if isinstance(h, float))


def _without_invented_word(experiments: Experiments, recipe: Recipe, operand: Operand) -> Recipe:
    """Put a plain stand-in where any text runs, unless the word comes from the library.

    The search tries words such as "sum", and a reader would take one for a real option.
    """
    word = recipe[operand.name]
    with_stand_in = recipe | {operand.name: STAND_IN}
    if word in operand.hints or not experiments.runs(with_stand_in):
        return recipe
    return recipe if replaying.is_known(experiments.trials, word) else with_stand_in


def _without(recipe: Recipe, *names: str) -> Recipe:
    return {name: value for name, value in recipe.items() if name not in names}
