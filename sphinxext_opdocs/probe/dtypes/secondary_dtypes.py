"""The dtypes of the tensors besides the main one: the other arguments, and the results.

An argument *follows* T if its dtype changes together with that of the main tensor. Throughout,
*ran* holds the cells whose answer is yes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sphinxext_opdocs.model import ResultDtype, dtypes
from sphinxext_opdocs.probe.dtypes.cells import Cell, Cells
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe, retyped
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search.optional_tensors import call_for_each_tensor

#: An operator that looks at a tensor at all is likely to refuse one of these.
_UNUSUAL_DTYPES = ("complex128", "bool", "float8_e5m2")


def varied(call: WorkingCall, ran: Cells) -> list[str]:
    """The arguments of the call that follow T in more than half of the other dtypes that ran."""
    cells = _in_other_dtypes(call, ran) or list(ran.values())
    names = []
    for name in call.recipe:
        times_varied = sum(name in cell.varied for cell in cells)
        if times_varied > len(cells) / 2:
            names.append(name)
    return names


def optional_followers(trials: Trials, call: WorkingCall, ran: Cells) -> list[str]:
    """The optional tensors that the call lacks, and that follow T when they are given."""
    others = _in_other_dtypes(call, ran)
    return [
        name
        for name, recipe in call_for_each_tensor(trials, call.recipe).items()
        if others
        and _follows_when_added(trials, name, recipe, call, others[0])
        and _is_looked_at(trials, name, recipe)
    ]


def _is_looked_at(trials: Trials, name: str, recipe: Recipe) -> bool:
    """Whether the call refuses some dtype for the tensor.

    A tensor that this call ignores takes any dtype, and yet may need a certain one in another call.
    """
    outcomes = (trials.attempt(retyped(recipe, [name], dtype)) for dtype in _UNUSUAL_DTYPES)
    return any(outcome.is_refusal for outcome in outcomes)


def accepted(
    trials: Trials, call: WorkingCall, ran: Cells, choices: Sequence[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each tensor that does not follow T, with the dtypes that it takes. *choices* are tried."""
    varied_names = varied(call, ran)
    others = _in_other_dtypes(call, ran)
    calls = call_for_each_tensor(trials, call.recipe) | _call_for_each_fixed_out(trials, call, ran)
    for name, recipe in calls.items():
        # If only one dtype ran, nothing has shown that any argument follows T.
        follows = bool(others) and (
            name in varied_names or _follows_when_added(trials, name, recipe, call, others[0])
        )
        if name == call.main or follows:
            continue
        known_calls = [recipe, *(cell.recipe for cell in ran.values())]
        taken = [recipes.dtype_of(known.get(name)) for known in known_calls]
        if name not in call.unchecked:
            taken += [dtype for dtype in choices if _takes(trials, recipe, name, dtype, call)]
        found = dtypes.ordered(dtype for dtype in taken if dtype)
        is_always_t = name in varied_names and found == (call.dtype,)
        if not is_always_t:
            yield name, found


def _in_other_dtypes(call: WorkingCall, ran: Cells) -> list[Cell]:
    return [cell for dtype, cell in ran.items() if dtype != call.dtype]


def _call_for_each_fixed_out(trials: Trials, call: WorkingCall, ran: Cells) -> dict[str, Recipe]:
    """For each ``out=`` argument whose result has one dtype whatever T is, a call that names it."""
    calls = {}
    for name, result in zip(trials.outs, results(ran), strict=False):
        if isinstance(result, str) and result in dtypes.MEASURED:
            calls[name] = call.recipe | {name: recipes.out_spec(result)}
    return calls


def _follows_when_added(
    trials: Trials, name: str, recipe: Recipe, call: WorkingCall, other: Cell
) -> bool:
    """Whether a tensor that *recipe* adds to *call* runs with T's dtype in the cell *other* too."""
    if call.recipe.get(name) or recipes.dtype_of(recipe[name]) != call.dtype:
        return False
    other_dtype = recipes.dtype_of(other.recipe[call.main])
    added = other.recipe | {name: recipe[name]}
    return trials.attempt(retyped(added, [name], other_dtype)).returned


def _takes(trials: Trials, recipe: Recipe, name: str, dtype: str, call: WorkingCall) -> bool:
    """Whether the call runs with the tensor in *dtype*.

    It is changed alone, and then with the others of its dtype, as indices go with their offsets.
    """
    groups = [[name]]
    own_dtype = recipes.dtype_of(recipe[name])
    if own_dtype != call.dtype:
        groups.append(recipes.names_with(recipe, own_dtype))
    for names in groups:
        specs = recipes.all_tensors({other: recipe[other] for other in names})
        if trials.hangs or not all(tensors.fits(spec, dtype) for spec in specs):
            continue
        outcome = trials.attempt(retyped(recipe, names, dtype))
        if outcome.status == "ran" and (name not in call.outputs or name in outcome.written):
            return True
    return False


def results(ran: Cells) -> tuple[ResultDtype, ...]:
    """The dtype of each result. Cells with fewer results than others have are ignored."""
    count = max((len(cell.outcome.results) for cell in ran.values()), default=0)
    complete = {
        dtype: cell.outcome.results
        for dtype, cell in ran.items()
        if len(cell.outcome.results) == count
    }
    found = []
    for position in range(count):
        by_dtype = {dtype: own[position] for dtype, own in complete.items() if own[position]}
        found.append(_summarised(by_dtype))
    return tuple(found)


def _summarised(by_dtype: dict[str, str]) -> ResultDtype:
    """Given one result's dtype for each T: "T", a fixed dtype, or else the whole table."""
    if not by_dtype:
        return "unknown"
    if all(dtype == result for dtype, result in by_dtype.items()):
        return "T"
    distinct = set(by_dtype.values())
    return distinct.pop() if len(distinct) == 1 else tuple(by_dtype.items())
