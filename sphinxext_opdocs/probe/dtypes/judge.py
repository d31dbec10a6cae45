"""Deciding yes, no or unknown for each dtype, given a call that works for one.

That one is the *first dtype*. The judge gives another dtype to the main tensor and to all arguments
that had the first dtype too. If the call runs and leaves a result, the answer is yes. If it crashes
or hangs, the answer is unknown. If it raises, the dtype need not be the reason, so the judge tries:

1. another *grouping*: some of those arguments are *kept* in the first dtype, as a scale may have to
   stay float32, or more arguments take the new one. A call that runs only because torch promotes T
   to the kept dtype does not count;
2. calls with other scalars, sizes and options;
3. the ``remedies``, in which another argument changes its dtype or is added;
4. changing the values and shapes that the error complains of.

If the error comes from a switch on dtypes that has no case for this one, then of the last two steps
only other ``out=`` tensors are tried.
If none of that helps, the answer is no. But it is unknown when the error is about shapes, or when
the same rounded values fail in the first dtype too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, combinations, islice

from sphinxext_opdocs.model import Answer
from sphinxext_opdocs.probe.dtypes.cells import LEAVES_NO_RESULT, Cell, Cells, that_ran
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.dtypes.remedies import Remedies
from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import DtypeValue, Recipe, retyped, with_tensors
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import variations
from sphinxext_opdocs.probe.search.call_search import Search
from sphinxext_opdocs.probe.search.error_clues import Clues

#: The names of the arguments that stay in the first dtype while the main tensor gets another.
_Kept = tuple[str, ...]

#: These are widely supported, so they best show which arguments have to keep their dtype.
_JUDGED_FIRST = ("float64", "bfloat16", "float16", "float32", "int32")
# These limits bound the time spent on an operator with many arguments.
_MAX_GROUPINGS = 130
_MAX_OTHER_CALLS = 14
_GUESSES_FOR_OTHER_CALLS = 4 * _MAX_OTHER_CALLS
_MAX_REPAIRS = 120
_MAX_CALLS_FOR_SHAPES = 2000
#: After a costly step has failed for so many dtypes, it is cut short for the rest.
_FULL_EFFORTS = 3


class Judge:
    """Decides the cells of one row. What it learns from one dtype, it tries first for the next."""

    def __init__(self, trials: Trials, call: WorkingCall, recorded: Sequence[Recipe] = ()) -> None:
        """*recorded* are further calls that are known to be valid."""
        self._trials = trials
        self._call = call
        self._recorded = recorded
        self._first_outcome = trials.attempt(call.recipe)
        #: Each choice of kept arguments with which some dtype ran.
        self._working_groupings: list[_Kept] = []
        self._regrouping_attempts = 0
        #: By kind of error, for how many dtypes a repair was wanted since one last worked.
        self._repair_attempts: Counter[tuple[str, str]] = Counter()
        self._remedies = Remedies(trials, self._first_outcome, self._cell)
        #: The position of the first result whose dtype changes with T.
        self._result_with_t: int | None = None

    def cells(self, dtypes: Sequence[str]) -> dict[str, Cell]:
        """The cell of each of *dtypes*, and of the first dtype."""
        in_turn = dict.fromkeys([self._call.dtype, *_JUDGED_FIRST, *dtypes])
        cells = {dtype: self._try(self._call.recipe, dtype, kept=()) for dtype in in_turn}
        self._result_with_t = self._first_changing_result(cells)
        for dtype in in_turn:
            if cells[dtype].answer != "yes":
                cells[dtype] = self._retried(dtype, cells[dtype])
        return {dtype: cells[dtype] for dtype in (*dtypes, self._call.dtype)}

    def _first_changing_result(self, cells: Cells) -> int | None:
        results = [cell.outcome.results for cell in that_ran(cells).values()]
        by_position = zip(self._first_outcome.results, *results, strict=False)
        for position, result_dtypes in enumerate(by_position):
            if len(set(result_dtypes)) > 1:
                return position
        return None

    @property
    def _usual_grouping(self) -> _Kept:
        return self._working_groupings[0] if self._working_groupings else ()

    def _try(self, recipe: Recipe, dtype: str, kept: _Kept) -> Cell:
        """Give *dtype* to the main tensor, and to the others of its dtype that are not *kept*."""
        call = replace(self._call, recipe=recipe)
        others = (name for name in call.same_dtype_arguments if name not in kept)
        varied = (call.main, *others)
        return self._cell(retyped(recipe, varied, dtype), varied)

    def _cell(self, recipe: Recipe, varied: tuple[str, ...]) -> Cell:
        """Make the call, and give the answer that it alone suggests."""
        outcome = self._trials.attempt(recipe)
        if not outcome.returned:
            answer: Answer = "no" if outcome.is_refusal else "unknown"
            return Cell(answer, outcome.reason, recipe, varied, outcome)
        if self._left_no_result(recipe, outcome):
            return Cell("unknown", LEAVES_NO_RESULT, recipe, varied, outcome)
        return Cell("yes", "", recipe, varied, outcome)

    def _left_no_result(self, recipe: Recipe, outcome: Outcome) -> bool:
        """Whether a call that returned gave only empty results, or wrote none of its outputs."""
        # With no result at all it is an update in place, which may rightly change nothing, as
        # `ceil_` does to integers.
        if outcome.status == "no result" and outcome.results:
            return True
        outputs = self._call.outputs
        if any(name in outcome.written for name in outputs):
            return False
        # A bool output may be written with the very value that it held.
        return any(recipes.dtype_of(recipe.get(name)) != "bool" for name in outputs)

    def _retried(self, dtype: str, first_try: Cell) -> Cell:
        """The final cell of a dtype whose first call gave no yes. The module lists the steps."""
        if first_try.answer == "unknown" and not first_try.outcome.returned:
            return first_try  # it crashed, hung or hit a limit
        if regrouped := self._regrouped(dtype):
            return regrouped

        kept = self._usual_grouping
        failure = self._try(self._call.recipe, dtype, kept)
        if failure.answer == "yes":
            # Regrouping has seen this call and did not take it, so it runs only by promotion.
            failure, kept = first_try, ()
        for other in self._other_calls:
            cell = self._try(other, dtype, kept)
            if cell.answer == "yes":
                # If a switch had no case for the dtype, this call must have gone around it, and a
                # made-up call may have done so by a short cut. One from the user's tests is real.
                is_trusted = other in self._recorded or not failure.outcome.lacks_dtype_case
                return cell if is_trusted else self._depending_on_change(failure, other)

        if failure.answer == "unknown":
            return failure
        if remedied := self._remedies.find(dtype, failure):
            return remedied
        if failure.outcome.lacks_dtype_case:
            return failure
        return self._repaired(failure) or self._no_if_dtype_is_to_blame(dtype, failure)

    def _regrouped(self, dtype: str) -> Cell | None:
        """Look for a call that runs when other arguments than before take *dtype*."""
        if not self._working_groupings:
            self._regrouping_attempts += 1
        for kept in self._groupings():
            for cell in self._calls_keeping(dtype, kept):
                if cell.answer == "yes" and not self._is_promoted(dtype, kept, cell):
                    return self._cell_of_grouping(dtype, kept, cell)
                if cell.outcome.crashed_or_hung:
                    return None
        for cell in self._calls_varying_more(dtype):
            if cell.answer == "yes":
                return cell
        return None

    def _groupings(self) -> Iterable[_Kept]:
        """The choices of arguments to keep: those that worked, small subsets, and each suffix."""
        names = self._call.same_dtype_arguments
        is_thorough = not self._working_groupings and self._regrouping_attempts <= _FULL_EFFORTS
        sizes = range(1, len(names)) if is_thorough else [1]
        subsets = chain.from_iterable(combinations(names, size) for size in sizes)
        tails = (tuple(names[start:]) for start in reversed(range(len(names))))
        return dict.fromkeys([*self._working_groupings, *islice(subsets, _MAX_GROUPINGS), *tails])

    def _cell_of_grouping(self, dtype: str, kept: _Kept, cell: Cell) -> Cell:
        """The cell for a call that ran with *kept*, which is then tried first for other dtypes."""
        if kept in self._working_groupings:
            return cell
        if "complex" in dtype:
            # These arguments follow T in real dtypes, so neither yes nor no is true of them all.
            return Cell("unknown", f"it runs only with a real {', '.join(kept)}")
        self._working_groupings.append(kept)
        return cell

    def _calls_keeping(self, dtype: str, kept: _Kept) -> Iterator[Cell]:
        cell = self._try(self._call.recipe, dtype, kept)
        yield cell
        if dtype == "complex128":  # the real arguments beside it have to be as precise
            yield self._cell(retyped(cell.recipe, kept, "float64"), cell.varied)

    def _calls_varying_more(self, dtype: str) -> Iterator[Cell]:
        """Calls in which an omitted dtype option, or other floats, take *dtype* as well."""
        cell = self._try(self._call.recipe, dtype, self._usual_grouping)
        options = [operand.name for operand in self._trials.operands if operand.is_dtype]
        omitted = [name for name in options if cell.recipe.get(name) is None]
        if omitted:
            given = dict.fromkeys(omitted, DtypeValue(dtype))
            yield self._cell(cell.recipe | given, (*cell.varied, *omitted))

        if "float" not in dtype or "float" not in self._call.dtype:
            return
        first_dtypes = {name: recipes.dtype_of(value) for name, value in self._call.recipe.items()}
        other_floats = [
            name for name, own in first_dtypes.items() if "float" in own and own != self._call.dtype
        ]
        groups = [[name] for name in other_floats]
        if len(other_floats) > 1:
            groups.insert(0, other_floats)
        for names in groups:
            yield self._cell(retyped(cell.recipe, names, dtype), (*cell.varied, *names))

    def _is_promoted(self, dtype: str, kept: _Kept, cell: Cell) -> bool:
        """Whether the call ran only because T was converted to the dtype of the kept arguments.

        Then the kernel never saw *dtype*.
        """
        operands = self._trials.operands
        required_options = {o.name for o in operands if o.is_dtype and not o.type.is_optional}
        if kept and required_options.issuperset(kept):  # they only ask for a result's dtype
            return False
        position = self._result_with_t
        if position is not None and position < len(cell.outcome.results):
            result = cell.outcome.results[position]
            if result == dtype:
                return False
            # A real result of a complex input proves nothing, since it may be a magnitude.
            if result == self._first_outcome.results[position] and "complex" not in dtype:
                return True
        # A kernel that wants a fixed dtype there would refuse the swap. If it runs, as both
        # add(int, float) and add(float, int) do, torch converts whichever side is narrower.
        return self._trials.attempt(retyped(self._call.recipe, kept, dtype)).returned

    @cached_property
    def _other_calls(self) -> list[Recipe]:
        """Calls in the first dtype with other scalars, sizes or options, that do as much work.

        ``_repaired`` adds to this list each call that it finds.
        """
        calls = [other for other in self._recorded if self._is_useful_recording(other)]
        recipe = self._call.recipe
        options = [o for o in self._trials.operands if not o.type.is_tensor or o.type.is_optional]
        near = islice(variations.in_same_dtypes(options, recipe), _GUESSES_FOR_OTHER_CALLS)
        fewer = variations.without_an_optional_tensor(options, recipe)
        guesses = chain([variations.larger(recipe)], fewer, near)
        calls += islice(filter(self._does_as_much, guesses), _MAX_OTHER_CALLS)
        return calls

    def _is_useful_recording(self, recipe: Recipe) -> bool:
        if not recipes.dtype_of(recipe.get(self._call.main)):
            return False
        return self._trials.attempt(recipe).has_full_work or self._does_as_much(recipe)

    def _does_as_much(self, recipe: Recipe) -> bool:
        """Whether *recipe* is another call than the working one, and does as much work."""
        if self._trials.hangs or recipe == self._call.recipe:
            return False
        return self._trials.attempt(recipe).does_as_much(self._first_outcome)

    def _depending_on_change(self, failure: Cell, other: Recipe) -> Cell:
        """An unknown cell that names what differs between the call that failed and *other*."""
        recipe = self._call.recipe
        if other == variations.larger(recipe):
            cause = "the sizes"
        else:
            changed = (name for name in recipe | other if recipe.get(name) != other.get(name))
            cause = ", ".join(changed)
        return replace(failure, answer="unknown", reason=f"it depends on {cause}: {failure.reason}")

    def _repaired(self, failure: Cell) -> Cell | None:
        """Follow the error, as the search does, but keep the dtypes."""
        error_kind = failure.outcome.error_kind
        self._repair_attempts[error_kind] += 1
        if self._repair_attempts[error_kind] > _FULL_EFFORTS:
            return None
        near = islice(self._repairs(failure), _MAX_REPAIRS)
        for recipe in chain(near, self._searched_repair(failure)):
            cell = self._cell(recipe, failure.varied)
            if cell.outcome.crashed_or_hung:
                break
            if cell.answer != "yes":
                continue
            in_first_dtype = retyped(recipe, failure.varied, self._call.dtype)
            if cell.outcome.does_as_much(self._first_outcome) or self._does_as_much(in_first_dtype):
                self._repair_attempts[error_kind] = 0
                self._other_calls.insert(0, in_first_dtype)  # the next dtype may need it too
                return cell
        return None

    def _repairs(self, failure: Cell) -> Iterator[Recipe]:
        recipe, operands = failure.recipe, self._trials.operands
        if failure.outcome.blames_dtype:
            return
        inputs = [name for name in failure.varied if name not in self._call.outputs]
        for fill in "identity", "ones", "steps":
            yield with_tensors(recipe, inputs, fill=fill)
        for other in variations.reshaped(recipe, Clues.of(failure.reason)):
            if not any(map(variations.is_tiny, recipes.all_tensors(other))):
                yield other
        yield from variations.in_same_dtypes(operands, recipe)

    def _searched_repair(self, failure: Cell) -> Iterator[Recipe]:
        """Yield the result of a whole new search, if the shapes may be what is wrong.

        The first dtype may have a fast path that takes shapes which make no sense. float64 seldom
        lacks a kernel, so any error in it that is not about dtypes counts as a sign of that.
        """
        outcome = failure.outcome
        is_float64 = recipes.dtype_of(failure.recipe[self._call.main]) == "float64"
        if outcome.blames_only_shapes or (is_float64 and not outcome.blames_dtype):
            found = Search(self._trials, _MAX_CALLS_FOR_SHAPES).find_with_dtypes_of(failure.recipe)
            if found:
                yield found

    def _no_if_dtype_is_to_blame(self, dtype: str, failure: Cell) -> Cell:
        """Keep the no, unless the shapes or the values may be the reason for the error."""
        if failure.outcome.blames_only_shapes:
            return Cell("unknown", failure.reason)
        if failure.outcome.blames_dtype:
            return failure
        same_values = with_tensors(self._call.recipe, failure.varied, exact_in=(dtype,))
        if self._trials.attempt(same_values).returned:  # in the first dtype
            return failure
        return Cell("unknown", failure.reason)
