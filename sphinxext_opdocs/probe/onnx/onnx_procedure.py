"""Measuring one version of one ONNX operator on one provider."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import onnxruntime

from sphinxext_opdocs.model import Answer, dtypes
from sphinxext_opdocs.model.type_variables import allowed_by_type
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.onnx import models
from sphinxext_opdocs.probe.onnx.seeds import Seed, seeds_for
from sphinxext_opdocs.probe.protocol import Job, Measurement, Outcome

_NO_KERNEL = re.compile(
    r"NOT_IMPLEMENTED.*(Could not find an implementation|(Failed to find k|K)ernel)"
)
_UNKNOWN_TYPE = re.compile(r"MLDataType for: .* is not currently registered")
_REFUSES_TYPE = re.compile(
    r"(?i)unsupported.*type|type.*(not|un) ?(supported|implemented)|type error"
)
_ABOUT_PYTHON = re.compile(r"(?i)numpy|python|ValueError")
_PLACE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : |\S*/\S+:\d+ .*?\)( const)?( \[with.*?\])? |node\b[^ ]* ''"
)
_MAX_SEEDS = 40
_MAX_WORKING = 6


class OnnxProcedure:
    def __init__(self, job: Job, journal: Journal) -> None:
        """The job's overload has the provider's row from the kernel table."""
        self._job = job
        self._journal = journal
        domain, _, name = job.qualified.partition("::")
        self._domain, self._name = "" if domain == "ai.onnx" else domain, name.partition(".")[0]
        self._registered = next(r for r in job.overload.availability if r.device == job.device)
        self._variable, self._allowed = next(iter(allowed_by_type(job.overload).items()))
        wanted = int(job.overload.name)
        known = _versions().get((self._domain, self._name), ())
        first = max((version for version in known if version <= wanted), default=wanted)
        # What the runtime puts around a node, such as a cast, may lack a kernel in one opset.
        later = [version - 1 for version in known if version > first]
        last = min(later, default=first if self._domain else max(first, models.A_RECENT_OPSET))
        self._opsets = sorted({first, last}, reverse=True)
        available = onnxruntime.get_available_providers()
        self._provider = next(
            (p for p in available if p.lower().startswith(f"{job.device}exec")), ""
        )

    def measure(self) -> Measurement:
        """The kernel table's row, where no model runs."""
        row = self._registered
        if not self._provider:
            return Measurement(row)
        working, without_kernel = self._seeds()
        seeds = working or ([] if row.supported else without_kernel[:1])
        if not seeds:
            return Measurement(row)
        cells = {dtype: self._cell(seeds, dtype) for dtype in dtypes.ordered(self._allowed)}
        supported = [dtype for dtype, (answer, _) in cells.items() if answer == "yes"]
        refused = {dtype for dtype, (answer, _) in cells.items() if answer == "no"}
        outside = set(row.unsupported) - self._allowed
        measured = replace(
            row,
            evidence="measured",
            supported=tuple(supported),
            unsupported=dtypes.ordered(refused | outside),
            errors=tuple((dtype, reason) for dtype, (_, reason) in cells.items() if reason),
            status=(row.status or "decomposed")
            if supported
            else "unsupported"
            if refused == self._allowed
            else row.status,
        )
        return Measurement(measured)

    def _seeds(self) -> tuple[list[Seed], list[Seed]]:
        """Those that run, and those that are valid and find no kernel."""
        # One of each combination of inputs and their dtypes comes first.
        firsts: dict[object, Seed] = {}
        seeds = list(seeds_for(self._name, self._job.overload))
        for seed in seeds:
            firsts.setdefault(tuple(str(getattr(v, "dtype", "")) for v in seed.inputs), seed)
        in_order = {id(seed): seed for seed in (*firsts.values(), *seeds)}.values()
        likely = [d for d in ("float32", *self._registered.supported) if d in self._allowed][:2]
        working: list[Seed] = []
        without_kernel: list[Seed] = []
        for seed in list(in_order)[:_MAX_SEEDS]:
            for dtype in ("", *likely):
                outcome = self._attempt(seed, dtype)
                if outcome.worked:
                    working.append(seed)
                    break
                without_kernel += [seed] * bool(_NO_KERNEL.search(outcome.message))
            if len(working) == _MAX_WORKING:
                break
        return working, without_kernel

    def _cell(self, seeds: list[Seed], dtype: str) -> tuple[Answer, str]:
        messages: list[str] = []
        has_other_types = len(allowed_by_type(self._job.overload)) > 1
        for seed, with_peers in product(seeds, (True, False)[: 1 + has_other_types]):
            outcome = self._attempt(seed, dtype, with_peers=with_peers)
            if outcome.worked:
                # A function may expand to less when an option is left out.
                is_partial = not has_other_types and any(map(_NO_KERNEL.search, messages))
                return (
                    ("unknown", f"only some models run: {messages[0]}")
                    if is_partial
                    else ("yes", "")
                )
            messages.append(outcome.message)
            is_settled = (
                not has_other_types
                and dtype in self._registered.unsupported
                and _NO_KERNEL.search(outcome.message)
            )
            if is_settled or _UNKNOWN_TYPE.search(outcome.message):
                return "no", outcome.message
        refusals = [m for m in messages if _NO_KERNEL.search(m) or _REFUSES_TYPE.search(m)]
        refusals = [message for message in refusals if not _ABOUT_PYTHON.search(message)]
        is_registered = has_other_types and dtype in self._registered.supported
        if any(map(_NO_KERNEL.search, refusals)) and not is_registered:
            return "no", next(filter(_NO_KERNEL.search, refusals))
        # A kernel is registered for it, perhaps with other dtypes beside it, or for other values.
        # A body has types of its own, which stay as they were.
        has_body = any(argument.type == "graph" for argument in self._job.overload.arguments)
        is_refused = len(refusals) == len(messages) and not has_other_types
        return ("no" if is_refused and not has_body else "unknown"), messages[0]

    def _attempt(self, seed: Seed, dtype: str, *, with_peers: bool = True) -> Outcome:
        for opset in self._opsets:
            while (outcome := self._journal.replay()) is None:
                self._journal.append(self._run(seed, dtype, with_peers, opset))
            if outcome.worked:
                break
        assert outcome is not None
        return outcome

    def _run(self, seed: Seed, dtype: str, with_peers: bool, opset: int) -> Outcome:
        try:
            if dtype:
                seed = models.retyped(
                    seed, self._job.overload, self._variable, dtype, with_peers=with_peers
                )
            models.run(seed, self._domain, self._name, opset, self._provider)
        except Exception as error:  # onnx, numpy and the runtime each have their own
            message = " ".join(_PLACE.sub("", str(error)).split())
            return Outcome("raised", f"{type(error).__name__}: {message}"[:300])
        return Outcome("ran")


@cache
def _versions() -> dict[tuple[str, str], list[int]]:
    state: Any = onnxruntime.capi._pybind_state
    found: dict[tuple[str, str], list[int]] = {}
    for schema in state.get_all_operator_schema():
        found.setdefault((schema.domain, schema.name), []).append(schema.since_version)
    return found
