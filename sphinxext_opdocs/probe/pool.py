"""Handing jobs to worker processes, and surviving whatever the operators do to them."""

from __future__ import annotations

import contextlib
import math
import os
import pickle
import platform
import queue
import tempfile
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from subprocess import Popen

from sphinxext_opdocs.model import Availability
from sphinxext_opdocs.probe import protocol
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.protocol import ASK_FOR_SAMPLE, Job, Measurement, Outcome, Reply, Setup
from sphinxext_opdocs.support import processes
from sphinxext_opdocs.support.errors import OpdocsError

_WORKER_MODULE = "sphinxext_opdocs.probe.worker.main"
# Starting a worker costs about as much as this many jobs.
_JOBS_PER_WORKER = 24
_MAX_WORKERS = 16
# Each holds a context in the device's memory, and they take turns on it anyway.
_MAX_WORKERS_ON_AN_ACCELERATOR = 2
_START_SECONDS = 600
_MAX_HANGS = 25
# A worker gives up on an operator long before this, unless it dies outside any call.
_MAX_DEATHS = 150
# Deaths that no single call repeats mean a damaged heap, after which no outcome is reliable.
# The latest death has not been tried afresh yet, so it does not count.
_MAX_UNEXPLAINED_DEATHS = 1
_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "TORCHDYNAMO_DISABLE": "1",  # compiling for each dtype and shape would look like a hang
}

_Replies = queue.SimpleQueue[tuple["_Worker", Popen[bytes], bytes]]


def measure(jobs: Sequence[Job], setup: Setup) -> Generator[tuple[Job, Reply], None, None]:
    """Yield each job's result as it arrives. Closing the generator stops every worker."""
    for device in dict.fromkeys(job.device for job in jobs):
        waiting = deque(job for job in jobs if job.device == device)
        yield from _on_one_device(waiting, replace(setup, device=device))


def _on_one_device(waiting: deque[Job], setup: Setup) -> Iterator[tuple[Job, Reply]]:
    replies: _Replies = queue.SimpleQueue()
    most = _MAX_WORKERS if setup.device == "cpu" else _MAX_WORKERS_ON_AN_ACCELERATOR
    count = min(_available_cores(), most, math.ceil(len(waiting) / _JOBS_PER_WORKER))
    with contextlib.ExitStack() as stack:
        workers = []
        for _ in range(count):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="opdocs-"))
            workers.append(_Worker(Path(folder), setup, replies, waiting.popleft()))
            stack.callback(workers[-1].stop)
            workers[-1].start()
        while workers:
            for worker in workers:
                worker.interrupt_if_hung()
            try:
                worker, process, line = replies.get(timeout=0.1)
            except queue.Empty:
                continue
            result = worker.handle(line) if process is worker.process else None
            if result is None:
                continue
            yield worker.job, result
            if waiting:
                worker.take(waiting.popleft())
            else:
                worker.stop()
                workers.remove(worker)


def _heap_checks() -> dict[str, str]:
    """The variables that make glibc abort when it frees a block that a kernel has written past.

    Such a call then counts as a crash, so no cell and no example rests on it.
    """
    if platform.libc_ver()[0] != "glibc":
        return {}
    # Before 2.34 the checks are part of glibc itself, and the loader ignores the missing library.
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} libc_malloc_debug.so.0"
    return {"LD_PRELOAD": preloaded.strip(), "MALLOC_CHECK_": "3"}


def _available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Worker:
    """Our end of one worker process.

    The worker answers ``ready`` once, and an exit status for each job. It appends the outcome of
    each call to a journal, so a journal that stops growing is a hang, and after a death the
    call to blame is the first one that the journal lacks.
    """

    def __init__(self, folder: Path, setup: Setup, replies: _Replies, job: Job) -> None:
        self.process: Popen[bytes] | None = None
        self._folder = folder
        self._journal = folder / protocol.JOURNAL_FILE
        self._result = folder / protocol.RESULT_FILE
        self._fault = folder / protocol.FAULT_FILE
        self._timeout = setup.settings.timeout
        self._forks = setup.forks
        self._replies = replies
        self._ready = False
        self._size_at_resume = 0
        #: The journal's size, and when it last changed.
        self._progress = (0, 0.0)
        (folder / protocol.SETUP_FILE).write_bytes(pickle.dumps(setup))
        self.take(job)

    def start(self) -> None:
        with (self._folder / "log").open("wb") as log:
            self.process = processes.start(
                _WORKER_MODULE, self._folder, log, piped=True, **_ENVIRONMENT, **_heap_checks()
            )
        self._started = time.monotonic()
        threading.Thread(target=self._listen, args=(self.process,), daemon=True).start()

    def stop(self) -> None:
        if self.process and self.process.stdin:
            processes.stop(self.process)
            with contextlib.suppress(OSError):
                self.process.stdin.close()
        self.process = None
        self._ready = False

    def take(self, job: Job, *, is_isolated: bool = False) -> None:
        self.job, self._is_isolated = job, is_isolated
        self._deaths = self._unexplained_deaths = self._hangs = 0
        self._has_faulted = False
        self._journal.write_bytes(b"")
        self._result.unlink(missing_ok=True)
        (self._folder / protocol.JOB_FILE).write_bytes(
            pickle.dumps(replace(job, is_isolated=is_isolated))
        )
        if self._ready:
            self._resume()

    def handle(self, line: bytes) -> Reply | None:
        """Act on one reply, which is empty when the process has ended."""
        if line.startswith(b"ready"):
            self._ready = True
            self._resume()
            return None
        if self._fault.exists():
            self._raise_fault_unless_first()
            return None
        if not self._ready:
            raise self._start_failure()
        if line and self._result.exists():
            result: Reply = pickle.loads(self._result.read_bytes())
            return result
        assert self.process is not None
        ending = processes.describe_exit(int(line) if line else self.process.wait())
        # After other calls in the same process, one of those may be to blame, so try it afresh.
        if (
            ending == processes.describe_exit(0)
            and self._journal.stat().st_size > self._size_at_resume
        ):
            pass  # the worker blamed a call itself, and left a device that this spoiled
        elif self._journal.stat().st_size == self._size_at_resume:
            self._blame(Outcome.of_death(ending))
            self._unexplained_deaths = max(self._unexplained_deaths - 1, 0)
        else:
            self._unexplained_deaths += 1
        self._deaths += 1
        if not line:
            self.stop()
            self.start()
        if self._unexplained_deaths > _MAX_UNEXPLAINED_DEATHS or self._deaths > _MAX_DEATHS:
            return self._isolate()
        if line:
            self._resume()
        return None

    def _isolate(self) -> Reply | None:
        """Start the job again with a process for each call, or else give it up."""
        if self._forks and not self._is_isolated:
            self.take(self.job, is_isolated=True)
            return None
        note = "Not measured: the calls that were tried corrupt memory."
        row = Availability(self.job.device, "measured", note=note, advice=ASK_FOR_SAMPLE)
        return Reply(Measurement(row), None)

    def interrupt_if_hung(self) -> None:
        if not self._ready:
            if time.monotonic() - self._started > _START_SECONDS:
                raise self._start_failure(f"it had not started after {_START_SECONDS} s.")
            return
        size = self._journal.stat().st_size
        if size != self._progress[0]:
            self._progress = (size, time.monotonic())
        elif time.monotonic() - self._progress[1] > self._timeout:
            self.stop()
            self._hangs += 1
            if self._hangs > _MAX_HANGS:
                raise OpdocsError(
                    f"{self.job.qualified} keeps taking more than {self._timeout:g} s. Raise the "
                    "'timeout' probe setting, or name it in 'skip'."
                )
            self._blame(Outcome("hung", f"no answer within {self._timeout:g} s"))
            self.start()

    def _resume(self) -> None:
        assert self.process is not None and self.process.stdin is not None
        self._size_at_resume = self._journal.stat().st_size
        self._progress = (self._size_at_resume, time.monotonic())
        with contextlib.suppress(OSError):  # the listener reports a dead process
            self.process.stdin.write(b"go\n")
            self.process.stdin.flush()

    def _blame(self, outcome: Outcome) -> None:
        with contextlib.closing(Journal(self._journal)) as journal:
            journal.append(outcome)

    def _raise_fault_unless_first(self) -> None:
        """A kernel that damaged the process can make any code fail, but not again in a new one."""
        error: OpdocsError = pickle.loads(self._fault.read_bytes())
        if not self._ready:
            raise error
        if self._has_faulted:
            raise OpdocsError(f"measuring {self.job.qualified}: {error.message}", error.location)
        self._has_faulted = True
        self.stop()
        self._fault.unlink()
        self.start()

    def _listen(self, process: Popen[bytes]) -> None:
        assert process.stdout is not None
        with process.stdout:
            for line in process.stdout:
                if line.startswith(b"opdocs "):
                    self._replies.put((self, process, line.removeprefix(b"opdocs ")))
        self._replies.put((self, process, b""))

    def _start_failure(self, cause: str = "") -> OpdocsError:
        cause = cause or processes.last_line(self._folder / "log")
        return OpdocsError(
            f"a measuring process could not run: {cause} Fix that, or set 'probe': False."
        )
