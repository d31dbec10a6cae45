"""Running one call at a time, with each outcome on record."""

from __future__ import annotations

import contextlib
import linecache
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.protocol import Job, Outcome
from sphinxext_opdocs.probe.recording.private_scalars import Redactor
from sphinxext_opdocs.probe.running import devices, observation, recipes, safety, tensors
from sphinxext_opdocs.probe.running.candidate_values import Operand
from sphinxext_opdocs.probe.running.observation import Observation
from sphinxext_opdocs.probe.running.recipes import LIKE_RESULT, Recipe, TensorSpec
from sphinxext_opdocs.support import importing, processes, torch_internals

#: The source of an error that came before the call.
NO_INPUT = "making the input"
_MAX_ELEMENTS = 1 << 22
# Addresses, large numbers, paths, and the time that glog puts first.
_UNSTABLE_TEXT = re.compile(
    r"0x[0-9a-f]{6,}|-?\d{7,}|(?<![\w:/])(?:[A-Z]:)?(?:[/\\][\w.@+-]+){2,}"
    r"|\b[IWEF]\d{4,8} \d\d:[\d:.]+( +\d+\b)?"
)


class Refusal(Exception):
    """torch or the library raised. Any other exception is a fault of our own."""


@contextlib.contextmanager
def foreign_code(source: str = "") -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise Refusal(source) from error


class Trials:
    """The calls of one overload. A restarted worker gets the earlier outcomes from the journal."""

    def __init__(self, job: Job, journal: Journal, code_files: Collection[str]) -> None:
        """*code_files* are the library's own modules and shared libraries."""
        self.job = job
        self.code_files = code_files
        self.device = job.device
        self.operator = torch_internals.overload_callable(job.qualified)
        self.tally: Counter[str] = Counter()
        self._journal = journal
        self._redactor = Redactor()
        self._seen: dict[str, Outcome] = {}
        arguments = job.overload.arguments
        self.outs = [argument.name for argument in arguments if argument.is_out and job.sibling]
        fixed = {*self.outs, *safety.outside_arguments(job)}
        #: The arguments for which values are made up.
        self.operands = [Operand.of(a, job.hints) for a in arguments if a.name not in fixed]
        self.is_factory = not any(operand.base == "Tensor" for operand in self.operands)
        self._state = [argument.name for argument in arguments[1:] if argument.mutated]
        self._positions = {argument.name: number for number, argument in enumerate(arguments)}

    def run(self, action: Callable[[], Outcome]) -> Outcome:
        while (outcome := self._journal.replay()) is None:
            (self._record_in_child if self.job.is_isolated else self._record)(action)
        self.tally[outcome.status] += 1
        return outcome

    def _record(self, action: Callable[[], Outcome]) -> None:
        outcome = self._execute(action)
        is_spoiled = outcome.status == "raised" and devices.is_spoiled(self.device)
        self._journal.append(outcome._replace(status="crashed") if is_spoiled else outcome)
        if is_spoiled:
            os._exit(0)

    def _record_in_child(self, action: Callable[[], Outcome]) -> None:
        if status := processes.in_fork(partial(self._record, action)):
            self._journal.append(Outcome.of_death(processes.describe_exit(status)))

    def attempt(self, recipe: Recipe) -> Outcome:
        key = repr(sorted(recipe.items()))
        if key not in self._seen:
            self._seen[key] = self.run(lambda: self.observe(recipe).outcome())
        return self._seen[key]

    def arguments(self, recipe: Recipe, device: str = "") -> dict[str, Any]:
        """For use inside a trial."""
        outs = {name: recipe.get(name) for name in self.outs}
        given = {name: value for name, value in recipe.items() if name not in outs}
        specs = (spec for value in given.values() for spec in recipes.tensors_in(value))
        is_too_large = any(math.prod(spec.shape) > _MAX_ELEMENTS for spec in specs)

        def built() -> dict[str, Any]:
            place = device or self.device
            return {n: tensors.build(v, place, self._positions[n]) for n, v in given.items()}

        with foreign_code(NO_INPUT):
            if is_too_large:
                raise MemoryError("the input is too large to try")
            inputs = built()
        with foreign_code():
            return inputs | (self._outs(built(), outs, device or self.device) if outs else {})

    def observe(self, recipe: Recipe, device: str = "") -> Observation:
        """Make the call. For use inside a trial."""
        inputs = {name: value for name, value in recipe.items() if name not in self.outs}

        def as_before() -> dict[str, Any]:
            return {n: tensors.build(v, "cpu", self._positions[n]) for n, v in inputs.items()}

        return self.call(self.arguments(recipe, device), as_before)

    def call(
        self, arguments: dict[str, Any], as_before: Callable[[], dict[str, Any]]
    ) -> Observation:
        """Most calls fail, so what the arguments held is asked for only afterwards."""
        declared = self.job.overload.returns
        with foreign_code():
            returned = self.operator(**arguments)
            devices.wait(self.device)
            values = returned if len(declared) > 1 else [returned]
            pairs = list(zip(declared, values, strict=False))
            results = [observation.effect_of(value) for r, value in pairs if "Tensor" in r.type]
            after = {n: observation.effect_of(v) for n, v in arguments.items() if _has_tensor(v)}
            before = {n: observation.effect_of(v) for n, v in as_before().items() if n in after}
        written = {n: after[n] for n in before if observation.changed(before[n], after[n])}
        inputs = [values for effect in before.values() for values in effect.values]
        return Observation(
            results or [after[name] for name in self.outs if name in after],
            written,
            [values for values in inputs if values is not None],
            has_other_result=len(results) < len(declared),
            is_opaque=any(values is None for effect in after.values() for values in effect.values),
            state=frozenset(self._state).intersection(before),
        )

    def _outs(self, inputs: dict[str, Any], specs: Recipe, device: str) -> dict[str, Any]:
        """Like the sibling's results, unless the recipe gives one a dtype."""
        sibling = self.job.sibling
        assert sibling is not None
        dtypes = {name: getattr(torch, recipes.dtype_of(s), None) for name, s in specs.items()}
        options = {"dtype": dtypes[self.outs[0]], "device": torch.device(device)}
        names = [argument.name for argument in sibling.overload.arguments if self.is_factory]
        # The sibling may lack a default that this overload has.
        defaults = torch_internals.default_values(self.job.qualified)
        arguments = defaults | {n: value for n, value in options.items() if n in names} | inputs
        returned = torch_internals.overload_callable(sibling.qualified)(**arguments)

        def like(result: Any, dtype: Any) -> Any:
            if isinstance(result, (list, tuple)):
                return [like(item, dtype) for item in result]
            if result is None:
                first = next(tensors.flatten(list(inputs.values())))
                return torch.empty(0, dtype=dtype or first.dtype, device=device)
            return (
                result.detach().clone() if dtype is None else torch.empty_like(result, dtype=dtype)
            )

        results = returned if len(self.outs) > 1 else [returned]
        return {n: like(result, dtypes[n]) for n, result in zip(self.outs, results, strict=False)}

    def _execute(self, action: Callable[[], Outcome]) -> Outcome:
        torch.default_generator.manual_seed(0)
        try:
            return action()
        except Refusal as refusal:
            error = refusal.__cause__ or refusal
            described = self._redactor.redact(importing.describe(error))
            message = _UNSTABLE_TEXT.sub("...", described)[:300]
            return Outcome("raised", message, str(refusal) or _failed_check(error))


def out_spec(dtype: str) -> TensorSpec:
    return TensorSpec((), dtype, LIKE_RESULT)


def _has_tensor(value: Any) -> bool:
    return any(True for _ in tensors.flatten(value))


def _failed_check(error: BaseException) -> str:
    """The line of the operator that raised, and the ``if`` that led to a ``raise``."""
    place = importing.raised_at(error)
    above = linecache.getlines(place.file)[: place.line][-2:] if place else []
    lines = [re.sub(r"\s+# .*", "", line).strip() for line in above]
    is_guarded = len(lines) > 1 and lines[-1].startswith("raise") and lines[-2].endswith(":")
    return " ".join(lines if is_guarded else lines[-1:])
