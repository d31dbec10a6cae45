"""The dtypes of the tensor arguments besides the main one.

An argument *follows* T if its dtype changes together with that of the main tensor. Throughout,
*ran* holds the cells whose answer is yes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.model.rows import Mix
from sphinxext_opdocs.probe.dtypes.cells import Cell, Cells
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.numbers.misreading import MisreadingCheck, misread_in_argument
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe, retyped
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import refinement
from sphinxext_opdocs.probe.search.optional_tensors import call_for_each_tensor
from sphinxext_opdocs.probe.secondary.result_dtypes import Variants, by_t

#: An operator that looks at a tensor at all is likely to refuse one of these.
_UNUSUAL_DTYPES = ("complex128", "bool", "float8_e5m2")
_MASK_DTYPES = ("bool", "uint8")


@dataclass(frozen=True)
class SecondaryDtypes:
    """The first three fields are those of a row."""

    arguments: tuple[tuple[str, tuple[str, ...]], ...]
    followers: tuple[str, ...]
    mixes: tuple[Mix, ...]
    #: By argument, the calls that ran with it in each dtype.
    variants: dict[str, Variants]


def varied(call: WorkingCall, ran: Cells) -> list[str]:
    """The arguments of the call that follow T in more than half of the other dtypes that ran."""
    cells = _in_other_dtypes(call, ran) or list(ran.values())
    names = []
    for name in call.recipe:
        times_varied = sum(name in cell.varied for cell in cells)
        if times_varied > len(cells) / 2:
            names.append(name)
    return names


def find(trials: Trials, call: WorkingCall, ran: Cells, choices: Sequence[str]) -> SecondaryDtypes:
    """Try each tensor but the main one in the dtypes *choices*, while T stays as in *call*."""
    varied_names = varied(call, ran)
    others = _in_other_dtypes(call, ran)
    arguments, followers, mixes, variants = [], [], [], {}
    for name, recipe in _call_for_each_argument(trials, call, ran).items():
        is_added = bool(others) and _follows_when_added(trials, name, recipe, call, others[0])
        is_optional = not call.recipe.get(name) and name not in trials.outs
        is_unchecked = is_optional and not _is_looked_at(trials, name, recipe)
        if is_unchecked and _is_ignored(trials, name, recipe):
            continue
        if is_added:
            followers.append(name)
        # If only one dtype ran, nothing has shown that any argument follows T.
        follows = is_added or (bool(others) and name in varied_names)
        tried = [dtype for dtype in choices if dtype in dtypes.COMMON or not follows]
        variants[name] = _variants(trials, call, recipe, name, tried)
        if follows:
            if further := dtypes.ordered(variants[name].keys() - {call.dtype}):
                mixes.append(Mix(name, further, call.dtype))
            continue
        in_cells = (recipes.dtype_of(cell.recipe.get(name)) for cell in ran.values())
        taken = dtypes.ordered(filter(None, [*variants[name], *in_cells]))
        is_always_t = name in varied_names and taken == (call.dtype,)
        if not is_always_t:
            arguments.append((name, taken))
    return SecondaryDtypes(tuple(arguments), tuple(followers), tuple(mixes), variants)


def _in_other_dtypes(call: WorkingCall, ran: Cells) -> list[Cell]:
    return [cell for dtype, cell in ran.items() if dtype != call.dtype]


def _call_for_each_argument(trials: Trials, call: WorkingCall, ran: Cells) -> dict[str, Recipe]:
    """For each tensor but the main one, a working call that has it."""
    calls = call_for_each_tensor(trials, call.recipe)
    # Some are needed only with another T, as a scale with int8, and only there are they checked.
    for cell in reversed(list(ran.values())):
        for name in recipes.tensor_names(cell.recipe):
            if name not in trials.outs and not call.recipe.get(name):
                calls[name] = cell.recipe
    for name, result in zip(trials.outs, by_t(ran), strict=False):
        if result in dtypes.MEASURED:  # it has one dtype whatever T is
            calls[name] = call.recipe | {name: recipes.out_spec(str(result))}
    calls.pop(call.main, None)
    return calls


def _follows_when_added(
    trials: Trials, name: str, recipe: Recipe, call: WorkingCall, other: Cell
) -> bool:
    """Whether a tensor that *recipe* adds to *call* runs with T's dtype in the cell *other* too."""
    own_dtypes = {recipes.dtype_of(recipe[name]), recipes.dtype_of(recipe.get(call.main))}
    if call.recipe.get(name) or own_dtypes != {call.dtype}:
        return False
    other_dtype = recipes.dtype_of(other.recipe.get(call.main))
    added = other.recipe | {name: recipe[name]}
    return trials.attempt(retyped(added, [name], other_dtype)).returned


def _is_looked_at(trials: Trials, name: str, recipe: Recipe) -> bool:
    """Whether the call refuses some dtype for the tensor.

    A tensor that this call ignores takes any dtype, and yet may need a certain one in another call.
    """
    outcomes = (trials.attempt(retyped(recipe, [name], dtype)) for dtype in _UNUSUAL_DTYPES)
    return any(outcome.is_refusal for outcome in outcomes)


def _is_ignored(trials: Trials, name: str, recipe: Recipe) -> bool:
    dtype = recipes.dtype_of(recipe[name])
    return MisreadingCheck(trials, {dtype: recipe}, name).ignores_values(dtype)


def _variants(
    trials: Trials, call: WorkingCall, recipe: Recipe, name: str, choices: Sequence[str]
) -> Variants:
    """For each dtype that the tensor takes, a call that shows it."""
    own_dtype = recipes.dtype_of(recipe[name])
    found = {own_dtype: recipe}
    if name in call.unchecked:
        return found
    crashes = trials.crashes
    for dtype in choices:
        if trials.hangs or refinement.has_crashed_often(trials, since=crashes):
            break
        if dtype != own_dtype and (variant := _variant(trials, call, recipe, name, dtype)):
            found[dtype] = variant
    if name in (*trials.outs, *call.outputs):
        return found
    misread = misread_in_argument(trials, name, found, own_dtype)
    return {dtype: variant for dtype, variant in found.items() if dtype not in misread}


def _variant(
    trials: Trials, call: WorkingCall, recipe: Recipe, name: str, dtype: str
) -> Recipe | None:
    """A call that runs with the tensor in *dtype*.

    It is changed alone, and with the others of its dtype, as indices go with their offsets.
    """

    def runs(other: Recipe) -> bool:
        outcome = trials.attempt(other)
        return outcome.status == "ran" and (name not in call.outputs or name in outcome.written)

    def runs_with(names: Sequence[str]) -> bool:
        return _fit(recipe, names, dtype) and runs(retyped(recipe, names, dtype))

    own_dtype = recipes.dtype_of(recipe[name])
    is_t = own_dtype == recipes.dtype_of(recipe.get(call.main))
    group = [name] if is_t else recipes.names_with(recipe, own_dtype)
    if runs_with([name]):
        # If each runs alone and not all do together, torch only converts one to the others' dtype.
        is_converted = (
            len(group) > 1
            and _fit(recipe, group, dtype)
            and all(runs_with([other]) for other in group)
            and trials.attempt(retyped(recipe, group, dtype)).is_refusal
        )
        return None if is_converted else retyped(recipe, [name], dtype)
    if runs_with(group):
        return retyped(recipe, group, dtype)
    return next(filter(runs, _as_mask(trials, call, recipe, name, dtype)), None)


def _fit(recipe: Recipe, names: Sequence[str], dtype: str) -> bool:
    specs = recipes.all_tensors({name: recipe[name] for name in names})
    return all(tensors.fits(spec, dtype) for spec in specs)


def _as_mask(
    trials: Trials, call: WorkingCall, recipe: Recipe, name: str, dtype: str
) -> Iterator[Recipe]:
    """Calls with a mask in place of indices. A mask needs the shape of what it selects from."""
    data = recipes.first_tensor(recipe.get(call.main))
    is_index = recipes.dtype_of(recipe[name]) in ("int32", "int64")
    if not data or not is_index or dtype not in _MASK_DTYPES or not _fit(recipe, [name], dtype):
        return
    if not trials.attempt(retyped(recipe, [name], dtype)).blames_only_shapes:
        return
    for shape in data.shape[:1], data.shape:
        mask = recipes.TensorSpec(shape, dtype, fill="ones")
        yield recipe | {name: (mask,) if type(recipe[name]) is tuple else mask}
