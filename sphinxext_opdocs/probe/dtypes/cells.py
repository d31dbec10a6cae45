"""Deciding yes, no or unknown for each dtype, given a call that works for one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, combinations, islice

from sphinxext_opdocs.model import Answer
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.candidate_values import SIDE, Clues
from sphinxext_opdocs.probe.running.recipes import DtypeValue, Recipe, retyped, with_tensors
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import variations
from sphinxext_opdocs.probe.search.call_search import Search

#: In these, the arguments that must keep their own dtype show first.
_TELLING = ("float64", "bfloat16", "float16", "float32", "int32")
_MAX_GROUPINGS = 130
_MAX_OTHER_CALLS = 14
_MAX_REPAIRS = 120
_MAX_CALLS_FOR_SHAPES = 2000
#: After so many dtypes have met one kind of error to no avail, the rest try less.
_FULL_EFFORTS = 3


@dataclass(frozen=True)
class Cell:
    answer: Answer
    reason: str = ""
    #: For a yes: the call that ran, its arguments that had the dtype as T, and how it ended.
    recipe: Recipe = field(default_factory=dict)
    followers: tuple[str, ...] = ()
    outcome: Outcome = Outcome("raised")


class Judge:
    def __init__(self, trials: Trials, call: WorkingCall, recorded: Sequence[Recipe] = ()) -> None:
        """*recorded* are further calls that are known to be valid."""
        self._trials = trials
        self._call = call
        self._recorded = recorded
        self._base = trials.attempt(call.recipe)
        #: The sets of peers that kept their dtype in a call that ran.
        self._pins: list[tuple[str, ...]] = []
        self._efforts: Counter[object] = Counter()

    def cells(self, dtypes: Sequence[str]) -> dict[str, Cell]:
        in_turn = dict.fromkeys([self._call.dtype, *_TELLING, *dtypes])
        together = {dtype: self._try(self._call.recipe, dtype, ()) for dtype in in_turn}
        ran = (cell.outcome.results for cell in together.values() if cell.answer == "yes")
        by_result = enumerate(zip(self._base.results, *ran, strict=False))
        #: The first result whose dtype changes with T.
        self._following = next((n for n, seen in by_result if len(set(seen)) > 1), None)
        found = {d: c if c.answer == "yes" else self._retried(d, c) for d, c in together.items()}
        return {dtype: found[dtype] for dtype in dict.fromkeys([*dtypes, self._call.dtype])}

    def _try(self, recipe: Recipe, dtype: str, pinned: Sequence[str]) -> Cell:
        call = replace(self._call, recipe=recipe)
        followers = (call.data, *(name for name in call.peers if name not in pinned))
        return self._cell(retyped(recipe, followers, dtype), followers)

    def _cell(self, recipe: Recipe, followers: tuple[str, ...]) -> Cell:
        outcome = self._trials.attempt(recipe)
        # An update in place may well change nothing, as ceil does to integers.
        is_idle_update = outcome.status == "hollow" and not outcome.results
        is_untouched = not set(self._call.outputs) & set(outcome.written) and any(
            recipes.dtype_of(recipe.get(name)) != "bool" for name in self._call.outputs
        )
        if not outcome.worked:
            return Cell(
                "no" if outcome.is_refusal else "unknown",
                outcome.reason,
                recipe,
                followers,
                outcome,
            )
        if is_untouched or (outcome.status == "hollow" and not is_idle_update):
            return Cell("unknown", "it runs, but leaves no result", recipe, followers, outcome)
        return Cell("yes", "", recipe, followers, outcome)

    def _retried(self, dtype: str, together: Cell) -> Cell:
        """The dtype is the reason only if no other grouping, scalar, size or option helps."""
        if together.answer == "unknown" and not together.outcome.worked:
            return together
        if regrouped := self._regrouped(dtype, together.outcome):
            return regrouped
        pinned = self._pins[0] if self._pins else ()
        failure = self._try(self._call.recipe, dtype, pinned)
        if failure.answer == "yes":  # by promotion
            failure, pinned = together, ()
        for other in self._other_calls:
            if (cell := self._try(other, dtype, pinned)).answer == "yes":
                # An option or a size that leads past a switch on dtypes has chosen another kernel.
                is_same_kernel = other in self._recorded or not failure.outcome.lacks_kernel
                return cell if is_same_kernel else self._depends(failure, other)
        if failure.answer == "unknown" or failure.outcome.lacks_kernel:
            return failure
        return self._repaired(dtype, failure) or self._blamed(dtype, failure)

    def _regrouped(self, dtype: str, failure: Outcome) -> Cell | None:
        peers = self._call.peers
        self._efforts["groupings"] += not self._pins
        is_thorough = not self._pins and self._efforts["groupings"] <= _FULL_EFFORTS
        sizes = range(1, len(peers) if is_thorough else 2)
        subsets = chain.from_iterable(combinations(peers, size) for size in sizes)
        tails = (tuple(peers[start:]) for start in reversed(range(len(peers))))
        for pinned in dict.fromkeys([*self._pins, *islice(subsets, _MAX_GROUPINGS), *tails]):
            for cell in self._with_pinned(dtype, pinned):
                if cell.answer == "yes" and not self._is_promoted(dtype, pinned, cell):
                    if "complex" in dtype and pinned not in self._pins:
                        # It is true of one argument and false of another.
                        return Cell("unknown", f"it runs only with a real {', '.join(pinned)}")
                    self._pins += [pinned] * (pinned not in self._pins)
                    return cell
                if cell.outcome.status in ("crashed", "hung"):
                    return None
        return next((c for c in self._with_more_followers(dtype) if c.answer == "yes"), None)

    def _with_pinned(self, dtype: str, pinned: tuple[str, ...]) -> Iterator[Cell]:
        cell = self._try(self._call.recipe, dtype, pinned)
        yield cell
        if dtype == "complex128":  # its real companions are wide too
            yield self._cell(retyped(cell.recipe, pinned, "float64"), cell.followers)

    def _with_more_followers(self, dtype: str) -> Iterator[Cell]:
        """Arguments that had another dtype, or none, may have to take this one."""
        cell = self._try(self._call.recipe, dtype, self._pins[0] if self._pins else ())
        options = [o.name for o in self._trials.operands if o.base == "ScalarType"]
        if omitted := [name for name in options if cell.recipe.get(name) is None]:
            given = dict.fromkeys(omitted, DtypeValue(dtype))
            yield self._cell(cell.recipe | given, (*cell.followers, *omitted))
        floats = [n for n, value in self._call.recipe.items() if "float" in recipes.dtype_of(value)]
        others = [
            name
            for name in floats
            if name not in recipes.names_with(self._call.recipe, self._call.dtype)
        ]
        if "float" in dtype and "float" in self._call.dtype:
            for names in dict.fromkeys(filter(None, [tuple(others), *((n,) for n in others)])):
                yield self._cell(retyped(cell.recipe, names, dtype), (*cell.followers, *names))

    def _is_promoted(self, dtype: str, pinned: tuple[str, ...], cell: Cell) -> bool:
        """T was converted to its peers' dtype, so the kernel never saw it."""
        options = {
            o.name for o in self._trials.operands if o.base == "ScalarType" and not o.optional
        }
        if pinned and options.issuperset(pinned):  # they only ask for a result's dtype
            return False
        if self._following is not None and self._following < len(cell.outcome.results):
            result = cell.outcome.results[self._following]
            may_be_magnitude = "complex" in dtype and result != dtype
            if result in (self._base.results[self._following], dtype) and not may_be_magnitude:
                return result != dtype
        # If the peers may have the dtype as well, though not at once, each adapts to the other.
        return self._trials.attempt(retyped(self._call.recipe, pinned, dtype)).worked

    @cached_property
    def _other_calls(self) -> list[Recipe]:
        """They differ in scalars, sizes or options, and do as much work in the first dtype."""
        recipe, trials = self._call.recipe, self._trials
        plain = [o for o in trials.operands if o.base != "Tensor" or o.optional]
        near = islice(variations.same_dtypes(plain, recipe), 4 * _MAX_OTHER_CALLS)
        recorded = (
            other
            for other in self._recorded
            if recipes.dtype_of(other.get(self._call.data))
            and (trials.attempt(other).is_busy or self._does_as_much(other))
        )
        valid = filter(self._does_as_much, chain([larger(recipe)], near))
        return [*recorded, *islice(valid, _MAX_OTHER_CALLS)]

    def _does_as_much(self, recipe: Recipe) -> bool:
        if self._trials.tally["hung"] or recipe == self._call.recipe:
            return False
        outcome = self._trials.attempt(recipe)
        return outcome.status == "ran" and outcome.work >= self._base.work

    def _depends(self, failure: Cell, other: Recipe) -> Cell:
        recipe = self._call.recipe
        names = [name for name in recipe | other if recipe.get(name) != other.get(name)]
        cause = "the sizes" if other == larger(recipe) else ", ".join(names)
        return Cell("unknown", f"it depends on {cause}: {failure.reason}")

    def _repaired(self, dtype: str, failure: Cell) -> Cell | None:
        """Follow the error, as the search does, but keep the dtypes."""
        self._efforts[failure.outcome.kind] += 1
        if self._efforts[failure.outcome.kind] > _FULL_EFFORTS:
            return None
        near = islice(self._repairs(dtype, failure), _MAX_REPAIRS)
        for recipe in chain(near, self._reshaped(failure)):
            cell = self._cell(recipe, failure.followers)
            if cell.outcome.status in ("crashed", "hung"):
                break
            in_first_dtype = retyped(recipe, failure.followers, self._call.dtype)
            if cell.answer == "yes" and (
                cell.outcome.work >= self._base.work or self._does_as_much(in_first_dtype)
            ):
                self._efforts[failure.outcome.kind] = 0
                self._other_calls.insert(0, in_first_dtype)
                return cell
        return None

    def _repairs(self, dtype: str, failure: Cell) -> Iterator[Recipe]:
        recipe, operands = failure.recipe, self._trials.operands
        scalars = [o.name for o in operands if o.base == "Scalar" and not o.is_list]
        if dtype == "bool" and scalars:  # a whole number suits every dtype but this one
            yield recipe | {name: True for name in scalars if name in recipe}
            yield recipe | dict.fromkeys(scalars, True)
        if failure.outcome.blames_dtype:
            return
        data = [name for name in failure.followers if name not in self._call.outputs]
        yield from (with_tensors(recipe, data, fill=fill) for fill in ("identity", "ones", "steps"))
        yield from filter(_is_not_tiny, variations.reshaped(recipe, Clues.of(failure.reason)))
        yield from variations.same_dtypes(operands, recipe)

    def _reshaped(self, failure: Cell) -> Iterator[Recipe]:
        """The first dtype may have a fast path that takes shapes which make no sense."""
        is_wider = recipes.dtype_of(failure.recipe[self._call.data]) == "float64"
        if failure.outcome.blames_only_shapes or (is_wider and not failure.outcome.blames_dtype):
            search = Search(self._trials, _MAX_CALLS_FOR_SHAPES)
            yield from filter(None, [search.find_with_dtypes_of(failure.recipe)])

    def _blamed(self, dtype: str, failure: Cell) -> Cell:
        """Unless the shapes are at fault, or the same values fail in a dtype that is supported."""
        if failure.outcome.blames_only_shapes:
            return Cell("unknown", failure.reason)
        rounded = with_tensors(self._call.recipe, failure.followers, exact_in=(dtype,))
        if failure.outcome.blames_dtype or self._trials.attempt(rounded).worked:
            return failure
        return Cell("unknown", failure.reason)


def larger(recipe: Recipe) -> Recipe:
    """Some kernels are chosen by size."""
    ranks = [len(spec.shape) for value in recipe.values() for spec in recipes.tensors_in(value)]
    return variations.enlarged(recipe, SIDE * (8 if max(ranks, default=0) <= 2 else 2))


def _is_not_tiny(recipe: Recipe) -> bool:
    shapes = (spec.shape for value in recipe.values() for spec in recipes.tensors_in(value))
    return all(shape and min(shape) > 1 for shape in shapes)
