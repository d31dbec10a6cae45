"""Measuring one overload on one device, from start to finish.

1. Get a working call: from the user's samples, else from a recording, else by search.
2. Find its main tensor, and judge each dtype in each mode.
3. Compare the numbers of the dtypes that ran.
4. Find the dtypes of the other tensors, and run backward.
5. Say how the device runs the overload, and write an example.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import torch

from sphinxext_opdocs.model import Availability, Decomposition, dtypes
from sphinxext_opdocs.probe.dtypes import (
    decompositions,
    device_status,
    main_tensor,
    modes,
    second_opinion,
)
from sphinxext_opdocs.probe.dtypes.autograd import MakeArguments, differentiate
from sphinxext_opdocs.probe.dtypes.cells import Cells, that_ran
from sphinxext_opdocs.probe.dtypes.judge import Judge
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.dtypes.samples import SampleFunction, Samples
from sphinxext_opdocs.probe.examples import verification
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.numbers.suspects import find_suspects, unchecked_tensors
from sphinxext_opdocs.probe.protocol import ASK_FOR_SAMPLE, Job, Measurement, Setup
from sphinxext_opdocs.probe.running import devices, recipes, safety
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import (
    call_search,
    candidate_values,
    optional_tensors,
    related_operators,
    replaying,
)
from sphinxext_opdocs.probe.secondary import argument_dtypes
from sphinxext_opdocs.probe.secondary.result_dtypes import ResultFinder
from sphinxext_opdocs.support import torch_internals

#: The dtypes of a row, as far as the installed torch has them.
DTYPES = tuple(name for name in dtypes.MEASURED if hasattr(torch, name))
#: Backward is run in the first of these that the overload supports.
_GRADIENT_DTYPES = ("float32", "float64", "complex64", "complex128", "bfloat16", "float16")
_BACKWARD_NAME = re.compile(r"backward|bwd")


class TorchProcedure:
    """One run of one job. After a crash a new one is made, which catches up from the journal."""

    def __init__(
        self, job: Job, journal: Journal, setup: Setup, code_files: Collection[str]
    ) -> None:
        self._job = job
        self._journal = journal
        self._setup = setup
        self._trials = Trials(job, journal, code_files)
        origin = devices.origin(job.device)
        self._empty_row = Availability(
            job.device, "measured", origin=origin, software=devices.SOFTWARE
        )
        #: The calls that are traced for the row's status. The first is also the example. If none
        #: works, these are guesses, which may still reach the operator whose kernel is missing.
        self._calls: list[Recipe] = []

    def measure(self, samples: SampleFunction | None) -> Measurement:
        found = self._dtypes_and_autograd(samples)
        traced = self._decompositions(found.availability)
        has_parts = any(decomposition.paths for decomposition in traced)
        row = device_status.with_status(found.availability, self._trials, self._calls, has_parts)
        if row.supported and not self._job.sibling:
            example = verification.example(self._trials, self._calls[0], self._setup.loading_lines)
            row = replace(row, example=example)
        return replace(found, availability=row, decompositions=traced)

    def _decompositions(self, row: Availability) -> tuple[Decomposition, ...]:
        """An ``out=`` overload has none, since it fares as its functional form does."""
        job = self._job
        if not row.call or job.sibling or not torch_internals.composite_key(job.qualified):
            return ()
        with_optional = optional_tensors.call_for_each_tensor(self._trials, self._calls[0])
        calls = {repr(recipe): recipe for recipe in (self._calls[0], *with_optional.values())}
        return decompositions.traced(self._trials, list(calls.values()))

    def _dtypes_and_autograd(self, samples: SampleFunction | None) -> Measurement:
        name, device = self._job.qualified, self._job.device
        if torch_internals.has_dense_kernel(name, device):
            return self._by_calling(samples)
        layouts = torch_internals.other_layouts(name, device)
        is_sparse = any(key.startswith("Sparse") for key in layouts)
        if not is_sparse and not torch_internals.may_run_in_autograd(name, device):
            return self._without_kernel(name)
        found = self._by_calling(samples)
        if not found.availability.call:
            return self._without_kernel(name)
        note = f"No dense kernel for {device}; measured with sparse tensors." if is_sparse else ""
        return replace(found, availability=replace(found.availability, note=note))

    def _without_kernel(self, qualified: str) -> Measurement:
        """The row when *qualified*, the overload or one that it calls, has no dense kernel."""
        row = replace(self._empty_row, no_kernel=True)
        if qualified == self._job.qualified:
            row = replace(row, evidence="registered")
        layouts = torch_internals.other_layouts(qualified, row.device)
        if layouts:  # some dtypes do work in those layouts, and we cannot tell which
            whose = "its" if qualified == self._job.qualified else f"it calls {qualified}, whose"
            note = f"Not measured: {whose} kernels are for {', '.join(layouts)}."
            return Measurement(replace(row, note=note))
        return Measurement(replace(row, unsupported=DTYPES))

    def _by_calling(self, sample_function: SampleFunction | None) -> Measurement:
        trials = self._trials
        if sample_function:
            samples = Samples(sample_function, trials)
            if cells := samples.cells(DTYPES):
                return self._from_samples(samples, cells)
        if recorded := replaying.working_calls(trials):
            best = max(recorded, key=lambda recipe: trials.attempt(recipe).work)
            return self._from_call(best, recorded)
        if reason := _reason_not_to_search(trials):
            note = f"Not called: {reason}."
            return Measurement(replace(self._empty_row, note=note, advice=ASK_FOR_SAMPLE))
        return self._from_search()

    def _from_samples(self, samples: Samples, cells: Cells) -> Measurement:
        ran = that_ran(cells)
        if not ran:
            reason = cells["float32"].reason.rstrip(".")
            note = f"No supplied sample ran ({reason})."
            row = _with_cells(self._empty_row, cells, suspects={})
            return Measurement(replace(row, note=note, advice="Correct the sample."))
        dtype = _gradient_dtype(ran) or next(iter(ran))
        recipe, varied = ran[dtype].recipe, ran[dtype].varied
        self._calls = [recipe]
        call = WorkingCall(recipe, main=varied[0] if varied else "")
        row = self._row(call, cells, self._suspects(call, cells), _with_strings_hidden(recipe))
        calls = dict.fromkeys(recipes.tensor_names(recipe), partial(samples.arguments, dtype))
        return Measurement(row, *differentiate(self._trials, calls))

    def _from_search(self) -> Measurement:
        trials = self._trials
        search = call_search.Search(trials)
        self._calls = call_search.first_guesses(trials)
        if device_status.fallback_only_raises(trials, self._calls):
            return self._without_kernel(self._job.qualified)

        from_related = partial(related_operators.find_call, trials, self._journal)
        finders: list[Callable[[], Recipe | None]] = [search.find, from_related]
        if _BACKWARD_NAME.search(self._job.qualified):
            # A guess at a backward's arguments may run and yet make no sense, so it comes second.
            finders.reverse()
        for find in finders:
            recipe = find()
            if recipe is not None:
                return self._from_call(recipe, recorded=[])
            # A missing kernel ends the matter. But a kernel that crashes may have reached it by
            # reading outside its memory, and the crashes have cut the search short.
            if search.operator_without_kernel and not trials.crashes:
                self._calls.insert(0, search.call_without_kernel)
                return self._without_kernel(search.operator_without_kernel)

        row = replace(self._empty_row, note="No working call was found.", advice=ASK_FOR_SAMPLE)
        return Measurement(replace(row, errors=(("float32", search.first_error),)))

    def _from_call(self, recipe: Recipe, recorded: list[Recipe]) -> Measurement:
        """Measure with a call that works. *recorded* are all recorded calls that work."""
        trials = self._trials
        self._calls = [recipe]
        call = main_tensor.identify(trials, recipe)
        if not call.main:
            return self._without_dtype_argument(recipe)

        arguments_with_modes = modes.find(trials, call, recorded)
        cells = Judge(trials, call, recorded).cells(DTYPES)
        if all(cell.answer == "yes" for cell in cells.values()):
            cells = second_opinion.revised(trials, call, cells, recorded, DTYPES)
        cells = modes.revised(trials, call, cells, arguments_with_modes)
        suspects = self._suspects(call, cells)
        unchecked = unchecked_tensors(trials, call, that_ran(cells)) if suspects else ()
        if unchecked:  # those spoiled the numbers, so judge again while they keep their dtype
            call = replace(call, unchecked=unchecked)
            cells = Judge(trials, call, recorded).cells(DTYPES)
            cells = modes.revised(trials, call, cells, arguments_with_modes)
            suspects = self._suspects(call, cells)
        row = self._row(call, cells, suspects, call.recipe, arguments_with_modes)

        # A dtype that ran only with other arguments may reach other operators, so trace it too.
        for cell in that_ran(cells).values():
            if cell.recipe.keys() != recipe.keys():
                self._calls.append(cell.recipe)
        if self._job.sibling:
            return Measurement(row, "no")  # torch refuses out= for tensors that need gradients
        return Measurement(row, *differentiate(trials, self._calls_for_backward(call, cells)))

    def _without_dtype_argument(self, recipe: Recipe) -> Measurement:
        """With no argument to vary, the row has only the dtype of the first result."""
        first_result = next(iter(self._trials.attempt(recipe).results), "")
        row = replace(
            self._empty_row,
            supported=(first_result,) if first_result else (),
            call=self._call_text(recipe, varied=[]),
            note="No argument sets a dtype, so the table is for its result.",
        )
        return Measurement(row, "no")

    def _row(
        self,
        call: WorkingCall,
        cells: Cells,
        suspects: Mapping[str, str],
        shown: Recipe,
        arguments_with_modes: Sequence[modes.ModeArgument] = (),
    ) -> Availability:
        """The row for *cells*, with the other tensors' dtypes. Pages show the call *shown*."""
        ran = {dtype: cell for dtype, cell in that_ran(cells).items() if dtype not in suspects}
        varied = argument_dtypes.varied(call, ran) if ran else [call.main]
        secondary = argument_dtypes.find(self._trials, call, ran, DTYPES)
        finder = ResultFinder(self._trials, call, ran)
        results, influences = finder.find(secondary.variants, arguments_with_modes)
        return replace(
            _with_cells(self._empty_row, cells, suspects),
            call=self._call_text(shown, varied),
            varied=tuple(varied),
            arguments=secondary.arguments,
            followers=secondary.followers,
            mixes=secondary.mixes,
            results=results,
            influences=influences,
        )

    def _suspects(self, call: WorkingCall, cells: Cells) -> dict[str, str]:
        tolerances = self._setup.settings.compare
        if tolerances is None or not call.main:
            return {}
        return find_suspects(self._trials, call, that_ran(cells), dict(tolerances))

    def _call_text(self, recipe: Recipe, varied: list[str]) -> str:
        _, _, name = self._job.qualified.partition("::")
        return f"{name}({recipes.describe(recipe, varied)})"

    def _calls_for_backward(self, call: WorkingCall, cells: Cells) -> dict[str, MakeArguments]:
        dtype = _gradient_dtype(that_ran(cells))
        recipe = cells[dtype].recipe if dtype else call.recipe
        calls = optional_tensors.call_for_each_tensor(self._trials, recipe)
        return {name: partial(self._trials.arguments, other) for name, other in calls.items()}


def _reason_not_to_search(trials: Trials) -> str | None:
    if side_effect := safety.side_effect(trials.job):
        return side_effect
    for operand in trials.operands:
        if not candidate_values.can_build(operand):
            return f"no value could be made for '{operand.name}'"
    return None


def _gradient_dtype(ran: Cells) -> str | None:
    for dtype in _GRADIENT_DTYPES:
        if dtype in ran:
            return dtype
    return None


def _with_strings_hidden(recipe: Recipe) -> Recipe:
    """*recipe* with ``...`` for each string, because one in a user's sample may be a path."""
    hidden = [name for name, value in recipe.items() if recipes.strings_in(value)]
    return recipe | dict.fromkeys(hidden, recipes.Named("..."))


def _with_cells(row: Availability, cells: Cells, suspects: Mapping[str, str]) -> Availability:
    reasons = {dtype: suspects.get(dtype, cell.reason) for dtype, cell in cells.items()}
    return replace(
        row,
        supported=dtypes.ordered(that_ran(cells).keys() - suspects.keys()),
        unsupported=tuple(dtype for dtype, cell in cells.items() if cell.answer == "no"),
        suspect=dtypes.ordered(suspects),
        errors=tuple((dtype, reason) for dtype, reason in reasons.items() if reason),
    )
