"""Running independent jobs on all cores, in copies of this process that share what it has read."""

from __future__ import annotations

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

R = TypeVar("R")

#: Each copy has to fill its own caches, which fewer jobs do not pay for.
_MIN_JOBS_PER_PROCESS = 40
_MAX_PROCESSES = 4
#: Neighbouring jobs tend to need the same files, so they go to the same copy.
_JOBS_PER_BATCH = 8

#: The jobs cannot be pickled. A forked copy finds them here.
_jobs: Sequence[Callable[[], Any]] = ()


def results_of(jobs: Sequence[Callable[[], R]]) -> Iterator[R]:
    """The result of each job, in order. A job must not rely on another's side effects."""
    global _jobs
    count = min(_usable_cores(), _MAX_PROCESSES, len(jobs) // _MIN_JOBS_PER_PROCESS)
    if count < 2:
        yield from (job() for job in jobs)
        return
    _jobs = jobs
    gc.freeze()  # or each copy's collector would visit, and so duplicate, all that they share
    try:
        with ProcessPoolExecutor(count, multiprocessing.get_context("fork")) as pool:
            yield from pool.map(_run, range(len(jobs)), chunksize=_JOBS_PER_BATCH)
    finally:
        gc.unfreeze()
        _jobs = ()


def _usable_cores() -> int:
    """Forking is only safe on Linux, and only in a process that has one thread."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return len(os.sched_getaffinity(0))


def _run(index: int) -> Any:
    return _jobs[index]()
