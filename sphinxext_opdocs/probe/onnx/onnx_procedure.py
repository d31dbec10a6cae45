"""Measuring one version of one ONNX operator on one execution provider.

The row is for the type variable of the operator's data, usually ``T``. First some seeds are found
that run at all. Then each dtype that the schema allows is tried with those.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import onnxruntime

from sphinxext_opdocs.model import Answer, Availability, dtypes
from sphinxext_opdocs.model.argument_types import parse_type
from sphinxext_opdocs.model.type_variables import allowed_by_type
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.onnx import models
from sphinxext_opdocs.probe.onnx.seeds import Seed, seeds_for
from sphinxext_opdocs.probe.outcomes import MAX_MESSAGE_LENGTH, Failure
from sphinxext_opdocs.probe.protocol import Job, Measurement

_NO_KERNEL = re.compile(
    r"NOT_IMPLEMENTED.*(Could not find an implementation|(Failed to find k|K)ernel)"
)
#: The runtime does not know the dtype at all.
_UNKNOWN_TYPE = re.compile(r"MLDataType for: .* is not currently registered")
_REFUSES_TYPE = re.compile(
    r"(?i)unsupported.*type|type.*(not|un) ?(supported|implemented)|type error"
)
#: Such an error comes from passing values through Python, and says nothing about the kernel.
_ABOUT_PYTHON = re.compile(r"(?i)numpy|python|ValueError")
#: The parts of the runtime's messages that are of no use to a reader.
_CLUTTER = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : "
    r"|\S*/\S+:\d+ .*?\)( const)?( \[with.*?\])? "  # a C++ file, line and function
    r"|node\b[^ ]* ''"  # the empty name of our node
)
_GRAPH = parse_type("graph")
_MAX_SEEDS = 40
_MAX_WORKING_SEEDS = 6
#: A seed that fails as it is gets so many tries in dtypes that are likely to work.
_LIKELY_DTYPES = 2


class _Verdict(NamedTuple):
    answer: Answer
    reason: str = ""
    has_casts: bool = False


class OnnxProcedure:
    """One run of one job. After a crash a new one is made, which catches up from the journal."""

    def __init__(self, job: Job, journal: Journal) -> None:
        self._job = job
        self._journal = journal
        domain, _, name = job.qualified.partition("::")
        self._domain = "" if domain == "ai.onnx" else domain
        self._name = name.partition(".")[0]
        #: The provider's row from the runtime's kernel table.
        self._registered = next(r for r in job.overload.availability if r.device == job.device)
        allowed = allowed_by_type(job.overload)
        #: The type variable of the data, and the dtypes that the schema allows for it.
        self._variable, self._allowed = next(iter(allowed.items()))
        self._has_other_types = len(allowed) > 1
        self._provider = _provider_for(job.device)

    def measure(self) -> Measurement:
        """The measured row, or the kernel table's row if no model can tell more."""
        seeds = self._usable_seeds() if self._provider else []
        if not seeds:
            return Measurement(self._registered)
        verdicts = {dtype: self._verdict(seeds, dtype) for dtype in dtypes.ordered(self._allowed)}
        for dtype, verdict in verdicts.items():
            if verdict.answer == "no" and self._runs_in_first_opset(seeds, dtype):
                opsets = f"runs in opset {self._job.first_opset}, but not in {self._job.opset}"
                verdicts[dtype] = _Verdict("unknown", f"{opsets}: {verdict.reason}")
        return Measurement(self._row(verdicts))

    def _runs_in_first_opset(self, seeds: list[Seed], dtype: str) -> bool:
        """The runtime may expand a function only in the opset that its body was written for."""
        if not self._job.first_opset:
            return False
        job = replace(self._job, opset=self._job.first_opset, first_opset=0)
        earlier = OnnxProcedure(job, self._journal)
        return any(earlier._attempt(seed, dtype) is None for seed in seeds)

    def _row(self, verdicts: dict[str, _Verdict]) -> Availability:
        supported = tuple(dtype for dtype in verdicts if verdicts[dtype].answer == "yes")
        refused = {dtype for dtype in verdicts if verdicts[dtype].answer == "no"}
        not_allowed = set(self._registered.unsupported) - self._allowed
        status = self._registered.status
        if supported and not status:  # it runs without a kernel, so its function is expanded
            status = "decomposed"
        elif not supported and refused == self._allowed:
            status = "unsupported"
        return replace(
            self._registered,
            evidence="measured",
            supported=supported,
            unsupported=dtypes.ordered(refused | not_allowed),
            origin=f"{self._registered.origin} in opset {self._job.opset}",
            errors=tuple((dtype, one.reason) for dtype, one in verdicts.items() if one.reason),
            with_casts=tuple(dtype for dtype, one in verdicts.items() if one.has_casts),
            status=status,
        )

    def _usable_seeds(self) -> list[Seed]:
        """A few seeds that run.

        If none does and the table has no dtype either, one that only lacks a kernel will do.
        """
        likely = [d for d in ("float32", *self._registered.supported) if d in self._allowed]
        working: list[Seed] = []
        without_kernel: Seed | None = None
        seeds = _most_different_first(list(seeds_for(self._name, self._job.overload)))
        for seed in seeds[:_MAX_SEEDS]:
            for dtype in (None, *likely[:_LIKELY_DTYPES]):
                failure = self._attempt(seed, dtype)
                if failure is None:
                    working.append(seed)
                    break
                if without_kernel is None and _NO_KERNEL.search(failure.message):
                    without_kernel = seed
            if len(working) == _MAX_WORKING_SEEDS:
                break
        if not working and without_kernel and not self._registered.supported:
            return [without_kernel]
        return working

    def _verdict(self, seeds: list[Seed], dtype: str) -> _Verdict:
        """Try the seeds in *dtype* until one runs, or until an error settles the matter."""
        errors: list[str] = []
        choices = (True, False) if self._has_other_types else (True,)
        for seed, with_other_variables in product(seeds, choices):
            failure = self._attempt(seed, dtype, with_other_variables=with_other_variables)
            if failure is None:
                if missing := self._missing_part(seeds, dtype, with_other_variables):
                    return _Verdict("unknown", f"only some models run: {missing}")
                return _Verdict(
                    "yes", has_casts=self._needs_casts(seed, dtype, with_other_variables)
                )
            if self._is_conclusive(failure.message, dtype):
                return _Verdict("no", failure.message)
            errors.append(failure.message)
        return self._verdict_when_all_fail(errors, dtype)

    def _missing_part(self, seeds: list[Seed], dtype: str, with_other_variables: bool) -> str:
        """The error of a seed whose function expands to an operator that has no kernel.

        The body depends on the attributes, as ``Gelu`` needs ``Erf`` unless it is approximated.
        """
        if dtype in self._registered.supported:
            return ""
        for seed in seeds:
            failure = self._attempt(seed, dtype, with_other_variables=with_other_variables)
            message = failure.message if failure else ""
            # With other type variables, a seed's own kernel may be missing because of those.
            is_own = self._has_other_types and f" {self._name}(" in message
            if _NO_KERNEL.search(message) and not is_own:
                return message
        return ""

    def _is_conclusive(self, error: str, dtype: str) -> bool:
        table_says_no = not self._has_other_types and dtype in self._registered.unsupported
        return bool(_UNKNOWN_TYPE.search(error) or (table_says_no and _NO_KERNEL.search(error)))

    def _verdict_when_all_fail(self, errors: list[str], dtype: str) -> _Verdict:
        refusals = [error for error in errors if _is_refusal(error)]
        missing_kernels = [error for error in refusals if _NO_KERNEL.search(error)]
        # A kernel in the table may want other dtypes for the other types than our seeds have.
        may_work_otherwise = self._has_other_types and dtype in self._registered.supported
        if missing_kernels and not may_work_otherwise:
            return _Verdict("no", missing_kernels[0])
        # A body such as that of Loop keeps its own types, which may be what was refused.
        has_body = any(argument.parsed_type == _GRAPH for argument in self._job.overload.arguments)
        if refusals == errors and not self._has_other_types and not has_body:
            return _Verdict("no", errors[0])
        return _Verdict("unknown", errors[0])

    def _attempt(
        self, seed: Seed, dtype: str | None, *, with_other_variables: bool = True
    ) -> Failure | None:
        """Run the seed in *dtype*, or in its own. Return None if it runs."""
        trial = partial(self._record, seed, dtype, with_other_variables)
        failure: Failure | None = self._journal.next_result(trial)
        return failure

    def _record(self, seed: Seed, dtype: str | None, with_other_variables: bool) -> None:
        """Run one model, and append None or its failure to the journal."""
        failure = None
        try:
            models.run(self._model(seed, dtype, with_other_variables), self._provider)
        except Exception as error:  # onnx, numpy and the runtime each have their own
            text = " ".join(_CLUTTER.sub("", str(error)).split())
            failure = Failure("raised", f"{type(error).__name__}: {text}"[:MAX_MESSAGE_LENGTH])
        self._journal.append(failure)

    def _model(self, seed: Seed, dtype: str | None, with_other_variables: bool) -> models.Model:
        if dtype:
            overload, variable = self._job.overload, self._variable
            seed = models.retyped(
                seed, overload, variable, dtype, with_other_variables=with_other_variables
            )
        return models.of_one_node(seed, self._domain, self._name, self._job.opset)

    def _needs_casts(self, seed: Seed, dtype: str, with_other_variables: bool) -> bool:
        """Whether a model that runs does so with casts that the runtime has put into it."""
        if dtype != "float16" or dtype in self._registered.supported:
            return False

        def trial() -> None:
            model = self._model(seed, dtype, with_other_variables)
            self._journal.append(models.gets_casts(model, self._provider))

        return self._journal.next_result(trial) is True


def _is_refusal(error: str) -> bool:
    is_about_dtype = _NO_KERNEL.search(error) or _REFUSES_TYPE.search(error)
    return bool(is_about_dtype) and not _ABOUT_PYTHON.search(error)


def _most_different_first(seeds: list[Seed]) -> list[Seed]:
    """*seeds*, starting with one for each combination of inputs and their dtypes."""
    firsts: dict[tuple[str, ...], Seed] = {}
    repeats = []
    for seed in seeds:
        input_dtypes = tuple(str(getattr(value, "dtype", "")) for value in seed.inputs)
        if input_dtypes in firsts:
            repeats.append(seed)
        else:
            firsts[input_dtypes] = seed
    return [*firsts.values(), *repeats]


def _provider_for(device: str) -> str:
    """The name of the provider, such as ``CPUExecutionProvider``, or "" if it is not available."""
    for provider in onnxruntime.get_available_providers():
        if provider.lower().startswith(f"{device}exec"):
            return str(provider)
    return ""
