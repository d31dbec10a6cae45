"""Filling in dtypes and autograd: from the cache, else from the workers."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.catalog import reading
from sphinxext_opdocs.catalog.cache import CacheFile, digest
from sphinxext_opdocs.catalog.reading import Reading
from sphinxext_opdocs.catalog.spec import SourceSpec
from sphinxext_opdocs.model import Operator, Overload
from sphinxext_opdocs.probe import jobs, pool
from sphinxext_opdocs.probe.protocol import Job, Measurement, Setup
from sphinxext_opdocs.sources.torch import live_counterpart

#: Passes names through while showing progress, given their number.
Progress = Callable[[Iterable[str], int], Iterable[str]]
_Results = dict[tuple[str, str], Measurement]


def measured(
    operators: list[Operator], spec: SourceSpec, read: Reading, cache: Path, progress: Progress
) -> list[Operator]:
    """*operators* with whatever they lack filled in, if their source asks for that."""
    settings = spec.probe
    if settings is None:
        return operators
    live_spec = live_counterpart(spec.reader, read.library.namespace)
    is_live = live_spec is spec.reader
    live = read if is_live else reading.read(live_spec, cache)
    callable_operators = {operator.name: operator for operator in live.library.operators}
    planned = {
        (operator.name, overload.name): jobs.jobs_for(
            overload, live.library.namespace, callable_operators[operator.name], settings.devices
        )
        for operator in operators
        if operator.name in callable_operators
        for overload in operator.overloads
    }

    imports = live_spec.registering_modules()
    setup = Setup(imports, live_spec.libraries, live_spec.python or (), settings)
    path = cache / f"{digest(live_spec)}.measurements"
    file = CacheFile(path, live.state, jobs.cache_key(settings))
    results = _results([job for some in planned.values() for job in some], setup, file, progress)

    def filled(operator: Operator, overload: Overload) -> Overload:
        for job in planned.get((operator.name, overload.name), ()):
            overload = jobs.filled(overload, results[job.key], is_live=is_live)
        return overload

    return [replace(op, overloads=tuple(filled(op, o) for o in op.overloads)) for op in operators]


def _results(wanted: Sequence[Job], setup: Setup, file: CacheFile, progress: Progress) -> _Results:
    results: _Results = dict(file.read())
    skip = setup.settings.skip
    results.update((job.key, jobs.skipped(job)) for job in wanted if jobs.is_skipped(job, skip))
    missing = list({job.key: job for job in wanted if job.key not in results}.values())

    def recording(arriving: Iterable[tuple[Job, Measurement]]) -> Iterator[str]:
        for job, measurement in arriving:
            results[job.key] = measurement
            file.append((job.key, measurement))
            yield job.qualified

    if missing:
        with contextlib.closing(pool.measure(missing, setup)) as arriving:
            for _ in progress(recording(arriving), len(missing)):
                pass
    return results
