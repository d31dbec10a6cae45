"""Improving a call that runs: giving it ordinary dtypes, and making it do more work."""

from __future__ import annotations

from itertools import chain, islice

from sphinxext_opdocs.model.argument_names import is_named_like_an_index
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import candidate_values, lengths, variations

_MAX_CRASHES = 12
_MAX_CRASHES_IN_ONE_STEP = 2
_MAX_HANGS = 2
_MAX_IMPROVEMENTS = 3
_CALLS_PER_IMPROVEMENT = 150
_CALLS_PAST_AN_EARLY_RETURN = 16
_MANY_TENSORS = 3


def may_skip_kernel(trials: Trials, recipe: Recipe) -> bool:
    """Whether a call takes many tensors, and yet gives only constants or copies.

    That is typical of an operator that returns early because some switch is off.
    """
    outcome = trials.attempt(recipe)
    inputs = [name for name in recipes.tensor_names(recipe) if name not in trials.outs]
    return len(inputs) >= _MANY_TENSORS and outcome.work <= len(outcome.results)


def in_float32_where_possible(trials: Trials, recipe: Recipe) -> Recipe:
    """Undo the changes of dtype that the search made on its way, and that were not needed.

    The tensors of one dtype are first changed together, and then each alone.
    """
    names = [name for name in recipes.tensor_names(recipe) if not is_named_like_an_index(name)]
    groups = []
    for dtype in candidate_values.DTYPES:
        group = [name for name in names if recipes.dtype_of(recipe[name]) == dtype]
        if group and dtype != "float32":
            groups.append(group)
    groups += [[name] for name in names]

    for group in groups:
        in_float32 = recipes.retyped(recipe, group, "float32")
        if trials.attempt(in_float32).status == "ran":
            recipe = in_float32
    return recipe


def with_most_work(trials: Trials, recipe: Recipe) -> Recipe:
    """A call near *recipe* that does more work, or else *recipe* itself."""
    returns_view = any(result.aliased for result in trials.job.overload.returns)
    if returns_view:
        return recipe
    for _ in range(_MAX_IMPROVEMENTS):
        better = _neighbour_with_more_work(trials, recipe)
        if better is None:
            break
        recipe = better
    return recipe


def _neighbour_with_more_work(trials: Trials, recipe: Recipe) -> Recipe | None:
    outcome = trials.attempt(recipe)
    if outcome.has_full_work:
        return None
    near = filter(variations.is_affordable, variations.in_same_dtypes(trials.operands, recipe))
    further = islice(variations.past_an_early_return(recipe), _CALLS_PAST_AN_EARLY_RETURN)
    for other in chain(islice(near, _CALLS_PER_IMPROVEMENT), further):
        if has_crashed_or_hung_too_often(trials):
            return None
        tried = trials.attempt(other)
        does_more = tried.work > outcome.work and not tried.has_shrunk_from(outcome)
        if does_more and not lengths.is_risky_change(trials, recipe, other):
            return other
    return None


def has_crashed_often(trials: Trials, since: int) -> bool:
    """Whether a step should stop that began when there had been *since* crashes."""
    return trials.crashes - since > _MAX_CRASHES_IN_ONE_STEP


def has_crashed_or_hung_too_often(trials: Trials) -> bool:
    """Whether guessing should stop. Each crash costs a process, and each hang the whole timeout."""
    return trials.crashes > _MAX_CRASHES or trials.hangs > _MAX_HANGS
