"""Turning a call that was made up for measuring into one that a reader can learn from."""

from __future__ import annotations

from sphinxext_opdocs.probe.examples import axes, axis_sizes, input_use, option_values
from sphinxext_opdocs.probe.examples.experiments import Experiments
from sphinxext_opdocs.probe.running import recipes, safety
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec, Values
from sphinxext_opdocs.probe.running.trials import Trials

#: The size of an axis that is added.
_NEW_AXIS = 4


def versions_of(trials: Trials, recipe: Recipe) -> list[Recipe]:
    """The call after each step that changed it. The most instructive is first, and *recipe* last.

    All of them run, but whether one stays inside its inputs is not yet known.
    """
    if not _may_be_changed(trials, recipe):
        return [recipe]
    steps = (
        option_values.with_usual_options,
        _with_named_ranks,
        input_use.with_all_input_used,
        axis_sizes.with_distinct_sizes,
        _with_another_shape_argument,
    )
    experiments = Experiments(trials)
    versions = [recipe]
    for step in steps:
        changed = step(experiments, versions[0])
        if changed != versions[0]:
            versions.insert(0, changed)
    return versions


def _may_be_changed(trials: Trials, recipe: Recipe) -> bool:
    """Whether the call was made up. The parts of a recorded or supplied call belong together."""
    is_real = any(isinstance(spec.fill, Values) for spec in recipes.all_tensors(recipe))
    return not (is_real or trials.job.calls or safety.side_effect(trials.job))


def _with_named_ranks(experiments: Experiments, recipe: Recipe) -> Recipe:
    """*recipe* with leading axes added or removed, so that its tensors have the prose's ranks."""
    named = experiments.trials.job.ranks
    tensors = {name: value for name, value in recipe.items() if isinstance(value, TensorSpec)}
    ranks = {
        n: named[n]
        for n, spec in tensors.items()
        if named.get(n, len(spec.shape)) != len(spec.shape)
    }
    # A tensor of which the prose says nothing may have to keep the shape of one that changes.
    by_shape = {tensors[name].shape: rank for name, rank in ranks.items()}
    followers = {
        name: by_shape[spec.shape]
        for name, spec in tensors.items()
        if name not in named and spec.shape in by_shape
    }
    for chosen in ranks | followers, ranks:
        changed = recipe | {name: _with_rank(tensors[name], rank) for name, rank in chosen.items()}
        if experiments.runs(changed):
            return changed
    return recipe


def _with_another_shape_argument(experiments: Experiments, recipe: Recipe) -> Recipe:
    """*recipe* with a shape argument that is not just the input's shape, which would show nothing.

    It may be the shape's end, as for a normalisation, or the result's new shape, as for a view.
    """
    first = next(recipes.all_tensors(recipe), None)
    if first is None or len(first.shape) < 2:
        return recipe
    shape = first.shape
    for name, value in recipe.items():
        if value == shape and axes.is_shape(name, value):
            for given, wanted in (shape[1:], shape), (shape[::-1],) * 2, ((2, *shape),) * 2:
                outcome = experiments.outcome(recipe | {name: given})
                if outcome and outcome.shape == wanted:
                    return recipe | {name: given}
    return recipe


def _with_rank(spec: TensorSpec, rank: int) -> TensorSpec:
    padded = (_NEW_AXIS,) * rank + spec.shape
    return spec._replace(shape=padded[-rank:], order=())
