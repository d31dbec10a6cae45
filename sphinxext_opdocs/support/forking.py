"""Running independent jobs on all cores, in copies of this process that share what it has read."""

from __future__ import annotations

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

R = TypeVar("R")

#: Each copy has to fill its own caches, which fewer jobs do not pay for.
_MIN_JOBS_PER_PROCESS = 40
_MAX_PROCESSES = 4
#: Neighbouring jobs tend to need the same files, so they go to the same copy.
_JOBS_PER_BATCH = 8
#: Results that are sent together share their equal parts.
_JOBS_PER_MESSAGE = 50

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


def results_in_lanes(jobs: Sequence[Callable[[], R]], lanes: Sequence[Hashable]) -> Iterator[R]:
    """Like ``results_of``, but one copy runs all the jobs of a lane. *lanes* has each job's."""
    by_lane: dict[Hashable, list[int]] = {}
    for index, lane in enumerate(lanes):
        by_lane.setdefault(lane, []).append(index)
    if _usable_cores() < 2 or len(by_lane) < 2 or len(jobs) < 2 * _MIN_JOBS_PER_PROCESS:
        yield from (job() for job in jobs)
        return
    context = multiprocessing.get_context("fork")
    waiting_for: dict[Connection, int] = {}
    gc.freeze()
    copies = []
    for indices in by_lane.values():
        receiver, sender = context.Pipe(duplex=False)
        copies.append(
            context.Process(target=_send_results, args=(jobs, indices, sender), daemon=True)
        )
        copies[-1].start()
        sender.close()
        waiting_for[receiver] = len(indices)
    gc.unfreeze()
    results: dict[int, R] = {}
    for wanted in range(len(jobs)):
        while wanted not in results:
            for ready in wait([one for one, count in waiting_for.items() if count]):
                assert isinstance(ready, Connection)
                batch = ready.recv()  # this raises if the copy has died
                waiting_for[ready] -= len(batch)
                results.update(batch)
        for copy in copies if wanted == len(jobs) - 1 else ():
            copy.join()
        yield results.pop(wanted)


def _send_results(
    jobs: Sequence[Callable[[], Any]], indices: list[int], sender: Connection
) -> None:
    for start in range(0, len(indices), _JOBS_PER_MESSAGE):
        sender.send({index: jobs[index]() for index in indices[start : start + _JOBS_PER_MESSAGE]})


def _usable_cores() -> int:
    """Forking is only safe on Linux, and only in a process that has one thread."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return len(os.sched_getaffinity(0))


def _run(index: int) -> Any:
    return _jobs[index]()
