"""Filling in dtypes and autograd: from the cache, else from the workers."""

from __future__ import annotations

import contextlib
import os
import platform
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from sphinxext_opdocs.availability.probe import pool
from sphinxext_opdocs.availability.probe.jobs import Job, Measurement, ProbeSettings, Setup
from sphinxext_opdocs.catalog.cache import CacheFile, digest
from sphinxext_opdocs.catalog.loading import Loaded
from sphinxext_opdocs.model import Availability, Operator, Overload, dotted
from sphinxext_opdocs.sources.spec import ReaderSpec

#: Passes names through while showing progress, given their number.
Progress = Callable[[Iterable[str], int], Iterable[str]]


class Measurer:
    """The measurements of one live namespace."""

    def __init__(
        self, spec: ReaderSpec, live: Loaded, settings: ProbeSettings, cache: Path, *, is_live: bool
    ) -> None:
        """Unless *is_live*, the operators to fill in come from a file."""
        self._is_live = is_live
        self._spec = spec
        self._settings = settings
        self._namespace = live.library.namespace
        self._live = {operator.name: operator for operator in live.library.operators}
        machine = (platform.node(), platform.machine(), os.environ.get("CUDA_VISIBLE_DEVICES"))
        self._file = CacheFile(
            cache / f"{digest(spec)}.measurements", live.state, settings.timeout, machine
        )
        self._known: dict[tuple[str, str], Measurement] = dict(self._file.read())

    def measure(self, operators: Sequence[Operator], progress: Progress) -> list[Operator]:
        """*operators* with whatever they lack filled in."""
        missing = {
            (job.qualified, job.device): job
            for operator in operators
            for overload in operator.overloads
            for job in self._jobs(operator, overload)
            if (job.qualified, job.device) not in self._known and not self._is_skipped(job)
        }
        if missing:
            with contextlib.closing(pool.measure(list(missing.values()), self._setup())) as results:
                for _ in progress(self._recording(results), len(missing)):
                    pass
        return [
            replace(op, overloads=tuple(self._filled(op, overload) for overload in op.overloads))
            for op in operators
        ]

    def _setup(self) -> Setup:
        # Accelerators do not survive a fork, and system libraries on macOS may not.
        fork = sys.platform == "linux" and self._settings.devices == ("cpu",)
        fork = fork and not os.environ.get("OPDOCS_NO_FORK")
        imports = self._spec.torch_imports()
        return Setup(imports, self._spec.libraries, self._spec.python or (), self._settings, fork)

    def _recording(self, results: Iterable[tuple[Job, Measurement]]) -> Iterator[str]:
        for job, measurement in results:
            key = (job.qualified, job.device)
            self._known[key] = measurement
            self._file.append((key, measurement))
            yield job.qualified

    def _jobs(self, operator: Operator, overload: Overload) -> list[Job]:
        live = self._live.get(operator.name)
        twin = live and _counterpart(overload, live)
        if not live or not twin:
            return []
        prefix = f"{self._namespace}::"
        functional = live.functional_sibling(twin)
        sibling = (prefix + dotted(live.name, functional.name), functional) if functional else None
        qualified = prefix + dotted(live.name, twin.name)
        return [Job(qualified, device, twin, sibling) for device in self._settings.devices]

    def _is_skipped(self, job: Job) -> bool:
        """Measuring an ``out=`` overload calls its sibling too."""
        called = [job.qualified, *(job.sibling[:1] if job.sibling else ())]
        qualified = [
            spelling
            for name in called
            for spelling in (name.partition(".")[0], name if "." in name else f"{name}.default")
        ]
        spellings = qualified + [name.partition("::")[2] for name in qualified]
        return any(fnmatchcase(s, glob) for glob in self._settings.skip for s in spellings)

    def _filled(self, operator: Operator, overload: Overload) -> Overload:
        for job in self._jobs(operator, overload):
            if self._is_skipped(job):
                note = "Not measured: the 'skip' probe setting names it."
                found = Measurement(Availability(job.device, "measured", note=note))
            else:
                found = self._known[job.qualified, job.device]
            if all(row.device != job.device for row in overload.availability):
                rows = (*overload.availability, found.availability)
                overload = replace(overload, availability=rows)
            if overload.autograd == "unknown" and found.autograd != "unknown":
                names = {argument.name for argument in overload.arguments}
                overload = replace(
                    overload,
                    autograd=found.autograd,
                    differentiable=tuple(name for name in found.differentiable if name in names),
                    autograd_origin=""
                    if self._is_live
                    else found.availability.origin.partition(",")[0],
                )
        return overload


def _counterpart(overload: Overload, live: Operator) -> Overload | None:
    """The live overload that a file's declaration has become, whatever it was called then."""

    def tensors(candidate: Overload) -> list[bool]:
        return ["Tensor" in a.type for a in candidate.arguments if a.required and not a.is_out]

    def writes_out(candidate: Overload) -> bool:
        return any(argument.is_out and argument.required for argument in candidate.arguments)

    def likeness(other: Overload) -> tuple[bool, ...]:
        names = [[argument.name for argument in o.arguments] for o in (overload, other)]
        return (
            names[0] == names[1],
            tensors(other) == tensors(overload),
            other.name == overload.name,
        )

    if overload in live.overloads:
        return overload
    alike = [
        other
        for other in live.overloads
        if writes_out(other) == writes_out(overload)
        and (overload.signature_unknown or sum(tensors(other)) == sum(tensors(overload)))
    ]
    return max(alike, key=likeness, default=None)
