"""Measuring one overload on one device, from start to finish."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

import torch

from sphinxext_opdocs.model import Availability, dtypes
from sphinxext_opdocs.probe.dtypes import cells, device_status, main_tensor, secondary_dtypes
from sphinxext_opdocs.probe.dtypes.autograd import Arguments, differentiate
from sphinxext_opdocs.probe.dtypes.cells import Cell, Judge
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.dtypes.samples import SampleFunction, Samples
from sphinxext_opdocs.probe.examples import verification
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.numbers import confirmation
from sphinxext_opdocs.probe.numbers.comparison import Checker
from sphinxext_opdocs.probe.protocol import ASK_FOR_SAMPLE, Job, Measurement, Setup
from sphinxext_opdocs.probe.running import candidate_values, devices, recipes, safety
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import call_search, related_operators, replaying, variations
from sphinxext_opdocs.support import torch_internals

DTYPES = tuple(name for name in dtypes.MEASURED if hasattr(torch, name))
_GRADIENT_DTYPES = ("float32", "float64", "complex64", "complex128", "bfloat16", "float16")
_MAX_SECOND_GUESSES = 30
_BACKWARD = re.compile(r"backward|bwd")


class TorchProcedure:
    def __init__(
        self, job: Job, journal: Journal, setup: Setup, code_files: Collection[str]
    ) -> None:
        self._job = job
        self._journal = journal
        self._setup = setup
        self._tolerances = setup.settings.compare
        self._trials = Trials(job, journal, code_files)
        origin = devices.origin(job.device)
        self._row = Availability(job.device, "measured", origin=origin, software=devices.SOFTWARE)
        #: Calls that work, or else some that may get as far as what is missing.
        self._made: list[Recipe] = []

    def measure(self, samples: SampleFunction | None) -> Measurement:
        found = self._dtypes(samples)
        row = device_status.with_status(found.availability, self._trials, self._made)
        if row.supported and not self._job.sibling:
            example = verification.example(self._trials, self._made[0], self._setup.loading_lines)
            row = replace(row, example=example)
        return replace(found, availability=row)

    def _dtypes(self, samples: SampleFunction | None) -> Measurement:
        name, device = self._job.qualified, self._job.device
        is_dense = torch_internals.has_dense_kernel(name, device)
        layouts = [] if is_dense else torch_internals.other_layouts(name, device)
        is_sparse = any(key.startswith("Sparse") for key in layouts)
        if not (is_dense or is_sparse or torch_internals.may_run_in_autograd(name, device)):
            return self._without_kernel(name)
        sampled = self._from_samples(Samples(samples, self._trials)) if samples else None
        found = sampled or self._from_calls()
        if is_dense:
            return found
        if not found.availability.call:
            return self._without_kernel(name)
        note = f"No dense kernel for {device}; measured with sparse tensors." if is_sparse else ""
        return replace(found, availability=replace(found.availability, note=note))

    def _without_kernel(self, qualified: str) -> Measurement:
        """With a kernel for another layout, some dtypes do work, and we cannot tell which."""
        evidence = "registered" if qualified == self._job.qualified else self._row.evidence
        row = replace(self._row, no_kernel=True, evidence=evidence)
        if layouts := torch_internals.other_layouts(qualified, row.device):
            return Measurement(
                replace(row, note=f"Not measured: its kernels are for {', '.join(layouts)}.")
            )
        return Measurement(replace(row, unsupported=DTYPES))

    def _from_samples(self, samples: Samples) -> Measurement | None:
        found = samples.cells(DTYPES)
        ran = _ran(found)
        if not found:
            return None
        if not ran:
            reason = found["float32"].reason.rstrip(".")
            note = f"No supplied sample ran ({reason})."
            row = _with_cells(self._row, found, {})
            return Measurement(replace(row, note=note, advice="Correct the sample."))
        dtype = next((name for name in _GRADIENT_DTYPES if name in ran), next(iter(ran)))
        recipe = ran[dtype].recipe
        self._made = [recipe]
        # A string may be a path.
        shown = {n: recipes.Named("...") if recipes.strings_in(v) else v for n, v in recipe.items()}
        call = WorkingCall(recipe, next(iter(ran[dtype].followers), ""))
        row = self._described(call, found, self._suspects(call, found), shown)
        inputs = dict.fromkeys(recipes.tensor_names(recipe), partial(samples.arguments, dtype))
        return Measurement(row, *differentiate(self._trials, inputs))

    def _from_calls(self) -> Measurement:
        trials = self._trials
        recorded = replaying.working_calls(trials)
        if recorded:
            return self._from_call(max(recorded, key=lambda r: trials.attempt(r).work), recorded)
        if reason := _reason_not_to_call(trials):
            return Measurement(
                replace(self._row, note=f"Not called: {reason}.", advice=ASK_FOR_SAMPLE)
            )
        finder = call_search.Search(trials)
        self._made = call_search.openings(trials)
        if device_status.fallback_only_raises(trials, self._made):
            return self._without_kernel(self._job.qualified)
        # A guess at a backward's arguments may run and yet make no sense, so it comes second.
        ways = [finder.find, self._call_from_relatives][
            :: -1 if _BACKWARD.search(self._job.qualified) else 1
        ]
        if (recipe := ways[0]()) is not None or (recipe := ways[1]()) is not None:
            return self._from_call(recipe, [])
        if finder.without_kernel:
            self._made.insert(0, finder.furthest)
            return self._without_kernel(finder.without_kernel)
        row = replace(self._row, note="No working call was found.", advice=ASK_FOR_SAMPLE)
        return Measurement(replace(row, errors=(("float32", finder.first_error),)))

    def _call_from_relatives(self) -> Recipe | None:
        offered = related_operators.calls_from_relatives(self._trials, self._journal)
        recipe = next((r for r in offered if self._trials.attempt(r).status == "ran"), None)
        return recipe if recipe is None else call_search.busiest(self._trials, recipe)

    def _from_call(self, recipe: Recipe, recorded: list[Recipe]) -> Measurement:
        self._made = [recipe]
        call = main_tensor.settle(self._trials, recipe)
        if not call.data:
            made = dtypes.ordered(filter(None, self._trials.attempt(recipe).results[:1]))
            note = "No argument sets a dtype, so the table is for its result."
            return Measurement(
                replace(self._row, supported=made, call=self._text(recipe, []), note=note), "no"
            )
        found = Judge(self._trials, call, recorded).cells(DTYPES)
        if len(_ran(found)) == len(found):
            found = self._confirmed(call, found, recorded)
        suspects = self._suspects(call, found)
        if suspects and (
            unchecked := confirmation.unchecked_peers(self._trials, call, _ran(found))
        ):
            call = replace(call, unchecked=unchecked)
            found = Judge(self._trials, call, recorded).cells(DTYPES)
            suspects = self._suspects(call, found)
        row = self._described(call, found, suspects, call.recipe)
        # Another dtype may have run only with other arguments, which take another way.
        self._made += (c.recipe for c in _ran(found).values() if c.recipe.keys() != recipe.keys())
        if self._job.sibling:
            return Measurement(row, "no")  # torch refuses out= for tensors that need gradients
        return Measurement(row, *differentiate(self._trials, self._gradient_inputs(call, found)))

    def _confirmed(
        self, call: WorkingCall, found: dict[str, Cell], recorded: list[Recipe]
    ) -> dict[str, Cell]:
        """A call that takes every dtype may have missed the kernel, so another has to agree."""
        trials, first = self._trials, call.recipe
        if call_search.is_idle(trials, first) and not recorded:
            doubt = Cell("unknown", "it runs, but the call may not reach the kernel")
            return dict.fromkeys(found, doubt) | {call.dtype: found[call.dtype]}
        near = islice(variations.same_dtypes(trials.operands, first), _MAX_SECOND_GUESSES)
        other_values = recipes.with_tensors(first, recipes.tensor_names(first), variant=1)
        for recipe in *recorded, cells.larger(first), *near, other_values:
            if recipe != first and trials.attempt(recipe).status == "ran":
                second = Judge(trials, replace(call, recipe=recipe)).cells(DTYPES)
                if trials.attempt(recipe).work > trials.attempt(first).work:
                    return second
                refused = {dtype: cell for dtype, cell in second.items() if cell.answer == "no"}
                doubts = {
                    d: Cell("unknown", f"only some calls run: {c.reason}")
                    for d, c in refused.items()
                }
                return found | doubts
        return found

    def _described(
        self, call: WorkingCall, found: dict[str, Cell], suspects: dict[str, str], shown: Recipe
    ) -> Availability:
        ran = {dtype: cell for dtype, cell in _ran(found).items() if dtype not in suspects}
        varied = secondary_dtypes.followers(call, ran) if ran else [call.data]
        return replace(
            _with_cells(self._row, found, suspects),
            call=self._text(shown, varied),
            varied=tuple(varied),
            arguments=tuple(secondary_dtypes.accepted(self._trials, call, ran, DTYPES)),
            results=secondary_dtypes.results(ran),
            followers=tuple(secondary_dtypes.optional_followers(self._trials, call, ran)),
        )

    def _suspects(self, call: WorkingCall, found: dict[str, Cell]) -> dict[str, str]:
        if self._tolerances is None or not call.data:
            return {}
        checker = Checker(self._trials, _ran(found), call.dtype, dict(self._tolerances))
        return confirmation.confirmed(checker, call)

    def _text(self, recipe: Recipe, varied: list[str]) -> str:
        return f"{self._job.qualified.partition('::')[2]}({recipes.describe(recipe, varied)})"

    def _gradient_inputs(self, call: WorkingCall, found: dict[str, Cell]) -> dict[str, Arguments]:
        ran = _ran(found)
        recipe = next((ran[d].recipe for d in _GRADIENT_DTYPES if d in ran), call.recipe)
        calls = secondary_dtypes.with_optional_tensors(self._trials, recipe)
        return {name: partial(self._trials.arguments, other) for name, other in calls.items()}


def _reason_not_to_call(trials: Trials) -> str | None:
    unbuildable = (
        operand.name for operand in trials.operands if not candidate_values.can_build(operand)
    )
    reasons = (f"no value could be made for '{name}'" for name in unbuildable)
    return safety.side_effect(trials.job) or next(reasons, None)


def _ran(found: Mapping[str, Cell]) -> dict[str, Cell]:
    return {dtype: cell for dtype, cell in found.items() if cell.answer == "yes"}


def _with_cells(
    row: Availability, found: Mapping[str, Cell], suspects: Mapping[str, str]
) -> Availability:
    reasons = {dtype: suspects.get(dtype, cell.reason) for dtype, cell in found.items()}
    return replace(
        row,
        supported=dtypes.ordered(_ran(found).keys() - suspects.keys()),
        unsupported=tuple(dtype for dtype, cell in found.items() if cell.answer == "no"),
        suspect=dtypes.ordered(suspects),
        errors=tuple((dtype, reason) for dtype, reason in reasons.items() if reason),
    )
