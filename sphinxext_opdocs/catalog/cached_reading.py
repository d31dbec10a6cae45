"""Running a source's reader in a child process, unless the cache has its result."""

from __future__ import annotations

import gc
import os
import sys
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sphinxext_opdocs.catalog import child_process
from sphinxext_opdocs.catalog.cache import CacheFile, digest
from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources import kinds
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.dependencies import Dependencies, Recorder
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.support.progress import Progress

_Reply = tuple[Library, Dependencies]


@dataclass(frozen=True)
class Reading:
    """The operators of a source, and all that reading them depended on."""

    library: Library
    dependencies: Dependencies


def read(spec: ReaderSpec, cache: Path, progress: Progress | None = None) -> Reading:
    """The cached reading if nothing that it depended on has changed, and otherwise a new one."""
    file = CacheFile(cache / f"{digest(spec)}.operators", sys.prefix)
    cached: list[tuple[str, Reading]] = file.read()
    for state, reading in cached:
        if digest(reading.dependencies.stamps()) == state:
            return reading
    started = time.time_ns()
    # The name leaves out most of the settings, so partial results survive when a file is added.
    parts = CacheFile(cache / f"{digest(spec.name, spec.paths[:1])}.parts")
    library, dependencies = _read_in_child(spec, parts, progress)
    reading = Reading(library, dependencies)
    # A file that was edited meanwhile may have been read before the edit.
    if not dependencies.changed_since(started):
        file.replace((digest(dependencies.stamps()), reading))
    return reading


def _read_in_child(spec: ReaderSpec, parts: CacheFile, progress: Progress | None) -> _Reply:
    try:
        return child_process.call(partial(_run_reader, spec, parts), progress)
    except child_process.ChildCrashed as crash:
        modules = ", ".join(spec.imports or (spec.wanted_namespace,))
        raise OpdocsError(
            f"the process that loads it {crash}. Check that 'python -c \"import {modules}\"' works "
            "here, or build from a snapshot made with 'opdocs snapshot'."
        ) from None


def _run_reader(spec: ReaderSpec, parts: CacheFile) -> _Reply:
    """In the child. It uses the partial results of the last run in *parts*, and stores its own."""
    spec = replace(spec, memo=Memo(*parts.read()))
    gc.freeze()  # those results stay to the end, so the collector need not visit them
    recorder = Recorder(scratch=os.environ["TMPDIR"])
    reply = kinds.read(spec), recorder.finish()
    if spec.memo.results:
        parts.replace(spec.memo.results)
    return reply
