"""Handing jobs to worker processes."""

from __future__ import annotations

import contextlib
import math
import os
import queue
import tempfile
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.probe.protocol import Job, Reply, Setup
from sphinxext_opdocs.probe.supervision import Replies, Worker

# Starting a worker costs about as much as this many jobs.
_JOBS_PER_WORKER = 24
_MAX_WORKERS = 16
# Each worker holds a context in the device's memory, and they take turns on the device anyway.
_MAX_WORKERS_ON_AN_ACCELERATOR = 2
_POLL_SECONDS = 0.1


def measure(jobs: Sequence[Job], setup: Setup) -> Generator[tuple[Job, Reply], None, None]:
    """Yield each job's result as it arrives. Closing the generator stops every worker."""
    for device in dict.fromkeys(job.device for job in jobs):
        on_device = [job for job in jobs if job.device == device]
        yield from _on_one_device(on_device, replace(setup, device=device))


def _on_one_device(jobs: Sequence[Job], setup: Setup) -> Iterator[tuple[Job, Reply]]:
    """One worker takes all jobs of an operator, because those can share a fork."""
    waiting = _by_family(jobs)
    replies: Replies = queue.SimpleQueue()
    with contextlib.ExitStack() as stack:
        # Each worker, with the jobs of its operator that it has yet to begin.
        workers: dict[Worker, deque[Job]] = {}
        for _ in range(min(_worker_count(len(jobs), setup.device), len(waiting))):
            family = waiting.popleft()
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="opdocs-"))
            worker = Worker(Path(folder), setup, replies, family.popleft())
            workers[worker] = family
            stack.callback(worker.stop)
            worker.start()
        while workers:
            for worker in workers:
                worker.interrupt_if_hung()
            try:
                worker, process, line = replies.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if process is not worker.process:  # that process has been stopped since
                continue
            result = worker.handle(line)
            if result is None:
                continue
            yield worker.job, result
            if waiting and not workers[worker]:
                workers[worker] = waiting.popleft()
            if workers[worker]:
                worker.take(workers[worker].popleft())
            else:
                worker.stop()
                del workers[worker]


def _by_family(jobs: Sequence[Job]) -> deque[deque[Job]]:
    families: dict[str, deque[Job]] = {}
    for job in jobs:
        families.setdefault(job.family, deque()).append(job)
    return deque(families.values())


def _worker_count(job_count: int, device: str) -> int:
    limit = _MAX_WORKERS if device == "cpu" else _MAX_WORKERS_ON_AN_ACCELERATOR
    return min(_available_cores(), limit, math.ceil(job_count / _JOBS_PER_WORKER))


def _available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
