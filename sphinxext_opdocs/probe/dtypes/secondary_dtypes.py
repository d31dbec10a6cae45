"""The dtypes of a call's other tensors: those that do not follow T, and its results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from sphinxext_opdocs.model import ResultDtype, dtypes
from sphinxext_opdocs.probe.dtypes.cells import Cell
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.running import candidate_values, recipes, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe, retyped
from sphinxext_opdocs.probe.running.trials import Trials, out_spec

_MAX_GUESSES = 40
_UNUSUAL = ("complex128", "bool", "float8_e5m2")


def followers(call: WorkingCall, ran: Mapping[str, Cell]) -> list[str]:
    """The arguments that had T's dtype in most of the calls that ran."""
    others = [cell for dtype, cell in ran.items() if dtype != call.dtype] or ran.values()
    counts = {name: sum(name in cell.followers for cell in others) for name in call.recipe}
    return [name for name, count in counts.items() if 2 * count > len(others)]


def with_optional_tensors(trials: Trials, recipe: Recipe) -> dict[str, Recipe]:
    """For each tensor argument, a working call that has it."""
    found = {}
    for operand in (operand for operand in trials.operands if operand.base == "Tensor"):
        values = candidate_values.alternatives(operand, recipe, candidate_values.Clues())
        given = (recipe | {operand.name: v} for v in values if recipes.first_tensor(v))
        has_it = recipes.first_tensor(recipe.get(operand.name))
        for other in [recipe] if has_it else islice(given, _MAX_GUESSES):
            outcome = trials.attempt(other)
            if outcome.status == "ran":
                found[operand.name] = other
            if outcome.status not in ("raised", "hollow"):
                break
    return found


def optional_followers(trials: Trials, call: WorkingCall, ran: Mapping[str, Cell]) -> list[str]:
    """The tensors that the judged call lacks, and that change with T when they are given."""
    another = _in_another_dtype(call, ran)
    calls = with_optional_tensors(trials, call.recipe).items()
    return [
        name
        for name, recipe in calls
        if another
        and _follows(trials, name, recipe, call, another)
        and _is_looked_at(trials, name, recipe)
    ]


def _is_looked_at(trials: Trials, name: str, recipe: Recipe) -> bool:
    """A tensor that this call ignores takes any dtype, whichever it needs in another call."""
    outcomes = (trials.attempt(retyped(recipe, [name], dtype)) for dtype in _UNUSUAL)
    return any(outcome.is_refusal for outcome in outcomes)


def accepted(
    trials: Trials, call: WorkingCall, ran: Mapping[str, Cell], choices: Sequence[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each tensor that does not follow T, with the dtypes that it takes."""
    following = followers(call, ran)
    another = _in_another_dtype(call, ran)
    calls = with_optional_tensors(trials, call.recipe) | _with_outs(trials, call, ran)
    for name, recipe in calls.items():
        # With one dtype for T, nothing has shown that its peers follow it.
        is_peer = another and (name in following or _follows(trials, name, recipe, call, another))
        if name == call.data or is_peer:
            continue
        seen = (recipes.dtype_of(cell.recipe.get(name)) for cell in ran.values())
        open_to = () if name in call.unchecked else choices
        tried = (dtype for dtype in open_to if _takes(trials, recipe, name, dtype, call))
        found = dtypes.ordered(filter(None, [recipes.dtype_of(recipe[name]), *seen, *tried]))
        if name not in following or found != (call.dtype,):
            yield name, found


def _in_another_dtype(call: WorkingCall, ran: Mapping[str, Cell]) -> Cell | None:
    return next((cell for dtype, cell in ran.items() if dtype != call.dtype), None)


def _with_outs(trials: Trials, call: WorkingCall, ran: Mapping[str, Cell]) -> dict[str, Recipe]:
    pairs = zip(trials.outs, results(ran), strict=False)
    fixed = {name: dtype for name, dtype in pairs if isinstance(dtype, str) and dtype != "T"}
    return {n: call.recipe | {n: out_spec(d)} for n, d in fixed.items() if d in dtypes.MEASURED}


def _follows(trials: Trials, name: str, recipe: Recipe, call: WorkingCall, another: Cell) -> bool:
    """For an optional tensor that the judged call lacks."""
    if call.recipe.get(name) or recipes.dtype_of(recipe[name]) != call.dtype:
        return False
    dtype = recipes.dtype_of(another.recipe[call.data])
    return trials.attempt(retyped(another.recipe | {name: recipe[name]}, [name], dtype)).worked


def _takes(trials: Trials, recipe: Recipe, name: str, dtype: str, call: WorkingCall) -> bool:
    """Alone, or with the others of its dtype, as indices go with their offsets."""
    own = recipes.dtype_of(recipe[name])
    group = [name] if own == call.dtype else recipes.names_with(recipe, own)
    for names in dict.fromkeys([(name,), tuple(group)]):
        specs = (spec for other in names for spec in recipes.tensors_in(recipe[other]))
        if trials.tally["hung"] or not all(tensors.fits(spec, dtype) for spec in specs):
            continue
        outcome = trials.attempt(retyped(recipe, names, dtype))
        if outcome.status == "ran" and (name not in call.outputs or name in outcome.written):
            return True
    return False


def results(ran: Mapping[str, Cell]) -> tuple[ResultDtype, ...]:
    count = max((len(cell.outcome.results) for cell in ran.values()), default=0)
    whole = {
        d: cell.outcome.results for d, cell in ran.items() if len(cell.outcome.results) == count
    }
    return tuple(
        _result({d: found[n] for d, found in whole.items() if found[n]}) for n in range(count)
    )


def _result(by_dtype: dict[str, str]) -> ResultDtype:
    if not by_dtype:
        return "unknown"
    if all(dtype == result for dtype, result in by_dtype.items()):
        return "T"
    distinct = set(by_dtype.values())
    return distinct.pop() if len(distinct) == 1 else tuple(by_dtype.items())
