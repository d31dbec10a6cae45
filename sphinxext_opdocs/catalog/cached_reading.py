"""Running a source's reader in a child process, unless the cache has its result."""

from __future__ import annotations

import pickle
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.catalog import reader_process
from sphinxext_opdocs.catalog.cache import CacheFile, digest, unpickled
from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support import processes
from sphinxext_opdocs.support.dependencies import Dependencies
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.progress import Progress, wait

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
    """*parts* has the partial results of the last run. The child uses them, and stores its own."""
    with tempfile.TemporaryDirectory(prefix="opdocs-") as name:
        folder = Path(name)
        (folder / reader_process.REQUEST_FILE).write_bytes(pickle.dumps((spec, parts)))
        with (folder / "log").open("wb") as log:
            process = processes.start(reader_process.__name__, folder, log)
        try:
            status = wait(process, folder / "log", progress)
        finally:
            processes.stop(process)
        if status or not (folder / reader_process.REPLY_FILE).exists():
            raise _crash_error(spec, status, folder / "log")
        reply: OpdocsError | _Reply = unpickled((folder / reader_process.REPLY_FILE).read_bytes())
    if isinstance(reply, OpdocsError):
        raise reply
    return reply


def _crash_error(spec: ReaderSpec, status: int, log: Path) -> OpdocsError:
    cause = f"the process that loads it crashed ({processes.describe_exit(status)})"
    if output := processes.last_line(log):
        cause += f" after printing {output!r}"
    modules = ", ".join(spec.imports or (spec.wanted_namespace,))
    return OpdocsError(
        f"{cause}. Check that 'python -c \"import {modules}\"' works here, "
        "or build from a snapshot made with 'opdocs snapshot'."
    )
