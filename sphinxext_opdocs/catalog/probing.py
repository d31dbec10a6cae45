"""Filling in dtypes and autograd: from the cache, else from the workers."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sphinxext_opdocs.catalog import cached_reading
from sphinxext_opdocs.catalog.cached_reading import Reading
from sphinxext_opdocs.catalog.measurement_cache import Measurements
from sphinxext_opdocs.model import Availability, Operator, Overload, Problem, dotted
from sphinxext_opdocs.probe import jobs, pool
from sphinxext_opdocs.probe.probe_settings import ProbeSettings
from sphinxext_opdocs.probe.protocol import Job, Measurement, Setup
from sphinxext_opdocs.probe.recording import calls_file
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.onnx import OnnxSpec
from sphinxext_opdocs.sources.torch import TorchSpec, spec_for_measuring
from sphinxext_opdocs.support.progress import Progress

#: By ``Job.key``.
_Results = dict[tuple[str, str], Measurement]


class Prober:
    """Measures the operators of one source by calling them in torch.

    For a source that is read from a file, the installed torch's operator of the same name is
    called.
    """

    def __init__(
        self, settings: ProbeSettings, spec: ReaderSpec, read: Reading, cache: Path
    ) -> None:
        self._settings = settings
        self._spec = spec_for_measuring(spec, read.library.namespace)
        self._read = read if isinstance(spec, TorchSpec) else None
        self._cache = cache

    def on(self, devices: tuple[str, ...]) -> Prober:
        """A prober like this one, for other devices."""
        other = copy(self)
        other._settings = replace(self._settings, devices=devices)
        return other

    @property
    def unfit_calls(self) -> list[tuple[str, Problem]]:
        """The recorded calls that no longer fit, each with its overload's name."""
        return self._recorded[1] if self._settings.calls else []

    def measured(self, operators: list[Operator], progress: Progress) -> list[Operator]:
        """*operators* with whatever they lack filled in."""
        planner = jobs.JobPlanner(self._live.library, self._recorded[0], self._settings.skip)
        planned = {
            (operator.name, overload.name): planner.jobs_for(
                operator, overload, self._settings.devices
            )
            for operator in operators
            for overload in operator.overloads
        }
        results = self._results([job for some in planned.values() for job in some], progress)

        def filled(operator: Operator, overload: Overload) -> Overload:
            for job in planned[operator.name, overload.name]:
                overload = jobs.with_measurement(
                    overload, results[job.key], is_live=self._read is not None
                )
            return overload

        return [
            replace(op, overloads=tuple(filled(op, o) for o in op.overloads)) for op in operators
        ]

    @cached_property
    def _live(self) -> Reading:
        """The operators that torch has, which for a live source are those of the source itself."""
        return self._read or cached_reading.read(self._spec, self._cache)

    @cached_property
    def _recorded(self) -> tuple[calls_file.Recorded, list[tuple[str, Problem]]]:
        return calls_file.read_fitting_calls(self._settings.calls, self._live.library)

    def _results(self, wanted: Sequence[Job], progress: Progress) -> _Results:
        spec, live = self._spec, self._live
        wrappers = (*(spec.python or ()), *spec.wrappers.values())
        setup = Setup(spec.registering_modules(), spec.libraries, wrappers, self._settings)
        return _measure(wanted, setup, live, self._cache, progress)


@dataclass(frozen=True)
class RuntimeProber:
    """Measures the operators of an ONNX source in onnxruntime.

    Its devices are the runtime's execution providers, so the ``devices`` setting has no effect.
    """

    settings: ProbeSettings
    read: Reading
    cache: Path
    #: The source's, or 0 for the newest.
    opset: int
    unfit_calls: tuple[tuple[str, Problem], ...] = ()

    def on(self, devices: tuple[str, ...]) -> RuntimeProber:
        return self

    def measured(self, operators: list[Operator], progress: Progress) -> list[Operator]:
        """*operators* with measured rows in place of the kernel table's, where a model ran."""

        def name_of(operator: Operator, overload: Overload) -> str:
            return f"{self.read.library.namespace}::{dotted(operator.name, overload.name)}"

        wanted = (
            self._job(name_of(operator, overload), operator, overload, row)
            for operator in operators
            for overload in operator.overloads
            for row in overload.availability
            if row.evidence == "registered"
        )
        setup = Setup((), (), (), self.settings, runtime="onnxruntime")
        results = _measure(list(wanted), setup, self.read, self.cache, progress)

        def filled(operator: Operator, overload: Overload) -> Overload:
            rows = []
            for row in overload.availability:
                found = results.get((name_of(operator, overload), row.device))
                rows.append(found.availability if found and found.availability.answered else row)
            return replace(overload, availability=tuple(rows))

        return [
            replace(op, overloads=tuple(filled(op, o) for o in op.overloads)) for op in operators
        ]

    def _job(self, name: str, operator: Operator, overload: Overload, row: Availability) -> Job:
        """A version is measured in the source's opset, or else in the last one that has it.

        What a function expands to differs between the opsets of one version.
        """
        version = int(overload.name)
        by_version = {int(one.name): one for one in operator.overloads}
        limits = [later - 1 for later in by_version if later > version]
        if self.opset >= version:
            limits.append(self.opset)
        if row.newest_opset:
            limits.append(row.newest_opset)
        opset = min(limits, default=version)
        # The runtime may be behind, and then the row is for an earlier version.
        in_opset = by_version[max((one for one in by_version if one <= opset), default=version)]
        job = Job(name, row.device, replace(in_opset, availability=(row,)), opset=opset)
        # Unless the user chose this opset, the row speaks for the whole version.
        if opset != self.opset and version < opset:
            return replace(job, first_opset=version)
        return job


def prober_for(
    settings: ProbeSettings, spec: ReaderSpec, read: Reading, cache: Path
) -> Prober | RuntimeProber:
    if isinstance(spec, OnnxSpec):
        return RuntimeProber(settings, read, cache, spec.opset)
    return Prober(settings, spec, read, cache)


def _measure(
    wanted: Sequence[Job], setup: Setup, live: Reading, folder: Path, progress: Progress
) -> _Results:
    """The measurement of each job. Only those that the cache lacks go to the workers."""
    cache = Measurements(folder, live.library.namespace, setup, live.dependencies)
    results = {}
    for job in wanted:
        if jobs.is_skipped(job, setup.settings.skip):
            results[job.key] = jobs.skipped_measurement(job)
        elif cached := cache.get(job):
            results[job.key] = cached
    missing = {job.key: job for job in wanted if job.key not in results}
    if not missing:
        return results

    def arriving() -> Generator[str, None, None]:
        """Each result is cached as it arrives, so that Ctrl-C loses none."""
        with contextlib.closing(pool.measure(list(missing.values()), setup)) as replies:
            for job, reply in replies:
                results[job.key] = reply.measurement
                cache.put(job, reply)
                yield job.qualified

    with contextlib.closing(arriving()) as names:
        for _ in progress("measuring operators", names, len(missing)):
            pass
    return results
