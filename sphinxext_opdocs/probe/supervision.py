"""The pool's end of one worker process, which survives whatever the operators do to it."""

from __future__ import annotations

import contextlib
import os
import pickle
import platform
import queue
import signal
import threading
import time
from dataclasses import replace
from pathlib import Path
from subprocess import Popen

from sphinxext_opdocs.model import Availability
from sphinxext_opdocs.probe import protocol
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.outcomes import Failure
from sphinxext_opdocs.probe.protocol import ASK_FOR_SAMPLE, Job, Measurement, Reply, Setup
from sphinxext_opdocs.support import processes
from sphinxext_opdocs.support.errors import OpdocsError

_WORKER_MODULE = "sphinxext_opdocs.probe.worker.main"
_START_SECONDS = 600
_MAX_HANGS = 25
# An operator that has hung once tends to hang again, so its later calls get less time.
_SHARE_OF_TIMEOUT_AFTER_A_HANG = 0.2
_MIN_SECONDS_AFTER_A_HANG = 2
# A worker gives up on an operator long before this, unless it dies outside any call.
_MAX_DEATHS = 150
# A death is unexplained if the same trial does not die again in a fresh process. That points to a
# damaged heap, after which no result is reliable. One is allowed, because the latest death counts
# as unexplained until its trial has been run again.
_MAX_UNEXPLAINED_DEATHS = 1
_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "TORCHDYNAMO_DISABLE": "1",  # compiling for each dtype and shape would look like a hang
}

#: The lines that workers write, each with its worker and the process that wrote it.
Replies = queue.SimpleQueue[tuple["Worker", Popen[bytes], bytes]]
#: Stands in the queue for a line when a process has ended.
_PROCESS_ENDED = b""


class Worker:
    """Our end of one worker process.

    The worker appends the result of each trial to a journal. So a journal that stops growing means
    a hang, and after a death the trial to blame is the first one that the journal lacks. We append
    a failure for that trial, and let the worker run the job again.
    """

    def __init__(self, folder: Path, setup: Setup, replies: Replies, job: Job) -> None:
        self.process: Popen[bytes] | None = None
        self._folder = folder
        self._journal = folder / protocol.JOURNAL_FILE
        self._result = folder / protocol.RESULT_FILE
        self._fault = folder / protocol.FAULT_FILE
        self._timeout = setup.settings.timeout
        self._forks = setup.forks
        self._replies = replies
        self._ready = False
        self._last_request = protocol.NEW_JOB
        #: The journal's size when the current run of the job began.
        self._size_at_resume = 0
        #: The journal's size when we last saw it grow, and the time of that.
        self._last_size = 0
        self._last_growth = 0.0
        #: We have killed a fork that hung, and the worker has yet to report its death.
        self._is_interrupting = False
        (folder / protocol.SETUP_FILE).write_bytes(pickle.dumps(setup))
        self._hangs = 0
        self._begin(job, protocol.NEW_JOB)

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
        self._is_interrupting = False

    def take(self, job: Job) -> None:
        """Go on to the next job. After a crash or a hang, that gets a fresh fork in any case."""
        was_harmless = not (self._deaths or self._hangs or self._is_isolated)
        may_share = self._forks and was_harmless and job.family == self.job.family
        self._hangs = 0
        self._begin(job, protocol.SAME_OPERATOR if may_share else protocol.NEW_JOB)

    def _begin(self, job: Job, request: bytes, *, is_isolated: bool = False) -> None:
        """Begin *job* with an empty journal, at once or as soon as the process is ready."""
        self.job = job
        self._is_isolated = is_isolated
        self._deaths = 0
        self._unexplained_deaths = 0
        self._has_faulted = False
        self._journal.write_bytes(b"")
        self._result.unlink(missing_ok=True)
        (self._folder / protocol.JOB_FILE).write_bytes(
            pickle.dumps(replace(job, is_isolated=is_isolated))
        )
        if self._ready:
            self._send(request)

    def handle(self, line: bytes) -> Reply | None:
        """Act on one line from the process. Return the job's result if the job is finished."""
        if line.startswith(protocol.READY):
            self._ready = True
            self._send(protocol.NEW_JOB)
            return None
        if self._fault.exists():
            self._raise_fault_unless_first()
            return None
        if not self._ready:
            raise self._start_failure()
        if self._is_interrupting:
            self._recover_from_hang(line)
            return None
        if line.startswith(protocol.DONE):
            result: Reply = pickle.loads(self._result.read_bytes())
            return result
        return self._recover_from_death(line)

    def _recover_from_death(self, line: bytes) -> Reply | None:
        """Run the job again after the worker, or the fork that ran the job, has died."""
        assert self.process is not None
        only_fork_died = line != _PROCESS_ENDED
        if only_fork_died and self._last_request == protocol.SAME_OPERATOR:
            self._begin(self.job, protocol.NEW_JOB)  # an earlier job may have damaged the fork
            return None
        self._record_death(int(line) if only_fork_died else self.process.wait())
        if not only_fork_died:
            self.stop()
            self.start()
        if self._unexplained_deaths > _MAX_UNEXPLAINED_DEATHS or self._deaths > _MAX_DEATHS:
            return self._isolate_or_give_up()
        if only_fork_died:
            self._send(protocol.RESUME)
        return None

    def _record_death(self, exit_status: int) -> None:
        """Blame the unfinished trial, but only if it was the first that its process ran.

        Otherwise an earlier trial may have damaged the process. The unfinished one is then left
        out of the journal, so that it is the first to run in the next process.
        """
        self._deaths += 1
        was_first_trial = self._journal_size() == self._size_at_resume
        if was_first_trial:
            self._append_failure(Failure.of_death(processes.describe_exit(exit_status)))
            self._unexplained_deaths = max(self._unexplained_deaths - 1, 0)
        elif exit_status != 0:
            # With status 0, the worker has recorded a trial that broke its device, and has left.
            self._unexplained_deaths += 1

    def _isolate_or_give_up(self) -> Reply | None:
        """Start the job again with a process for each trial. If that cannot help, end it."""
        if self._forks and not self._is_isolated:
            self._begin(self.job, protocol.NEW_JOB, is_isolated=True)
            return None
        note = "Not measured: the calls that were tried corrupt memory."
        row = Availability(self.job.device, "measured", note=note, advice=ASK_FOR_SAMPLE)
        return Reply(Measurement(row), None)

    def interrupt_if_hung(self) -> None:
        """End the process that runs the job, if the current trial has taken too long."""
        if not self._ready:
            if time.monotonic() - self._started > _START_SECONDS:
                raise self._start_failure(f"it had not started after {_START_SECONDS} s.")
            return
        size = self._journal_size()
        if size != self._last_size:
            self._note_growth(size)
        elif time.monotonic() - self._last_growth > self._seconds_for_a_trial:
            if self._forks and not self._is_interrupting:
                self._kill_fork()
            else:
                self._restart_after_hang()

    @property
    def _seconds_for_a_trial(self) -> float:
        if not self._hangs:
            return self._timeout
        shorter = max(self._timeout * _SHARE_OF_TIMEOUT_AFTER_A_HANG, _MIN_SECONDS_AFTER_A_HANG)
        return min(self._timeout, shorter)

    def _kill_fork(self) -> None:
        self._is_interrupting = True
        self._note_growth(self._last_size)  # The worker gets as long again to report the death.
        with contextlib.suppress(OSError, ValueError):
            os.kill(int((self._folder / protocol.PROCESS_ID_FILE).read_text()), signal.SIGKILL)

    def _recover_from_hang(self, line: bytes) -> None:
        """Act on a line that came after we killed the fork."""
        if line == _PROCESS_ENDED:
            self._restart_after_hang()
        elif not line.startswith(protocol.DONE):  # If it just finished, its death is still to come.
            self._is_interrupting = False
            self._record_hang()
            self._send(protocol.RESUME)

    def _restart_after_hang(self) -> None:
        self.stop()
        self._record_hang()
        self.start()

    def _record_hang(self) -> None:
        if self._journal_size() == self._last_size:  # or else the trial answered at the last moment
            message = f"no answer within {self._seconds_for_a_trial:g} s"
            self._append_failure(Failure("hung", message))
        self._hangs += 1
        if self._hangs > _MAX_HANGS:
            raise OpdocsError(
                f"{self.job.qualified} keeps taking too long. Raise the 'timeout' probe setting, "
                "or name it in 'skip'."
            )

    def _journal_size(self) -> int:
        return self._journal.stat().st_size

    def _note_growth(self, size: int) -> None:
        self._last_size = size
        self._last_growth = time.monotonic()

    def _send(self, request: bytes) -> None:
        """Tell the process to run the job, which first replays what the journal has."""
        assert self.process is not None and self.process.stdin is not None
        self._last_request = request
        self._size_at_resume = self._journal_size()
        self._note_growth(self._size_at_resume)
        with contextlib.suppress(OSError):  # `_listen` reports a dead process
            self.process.stdin.write(request + b"\n")
            self.process.stdin.flush()

    def _append_failure(self, failure: Failure) -> None:
        with contextlib.closing(Journal(self._journal)) as journal:
            journal.append(failure)

    def _raise_fault_unless_first(self) -> None:
        """Raise the error that our own code met in the worker, but give each job a second try.

        A kernel that has damaged the process can make any code fail. A real bug of ours fails
        again in a new process.
        """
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
        """Pass the lines of *process* to the queue until it ends. This runs in its own thread."""
        assert process.stdout is not None
        with process.stdout:
            for line in process.stdout:
                if line.startswith(protocol.REPLY_PREFIX):
                    self._replies.put((self, process, line.removeprefix(protocol.REPLY_PREFIX)))
        self._replies.put((self, process, _PROCESS_ENDED))

    def _start_failure(self, cause: str = "") -> OpdocsError:
        cause = cause or processes.last_line(self._folder / "log")
        return OpdocsError(
            f"a measuring process could not run: {cause} Fix that, or set 'probe': False."
        )


def _heap_checks() -> dict[str, str]:
    """The variables that make glibc abort when it frees a block that a kernel has written past.

    Such a call then counts as a crash, so no cell and no example rests on it.
    """
    if platform.libc_ver()[0] != "glibc":
        return {}
    # Before 2.34 the checks are part of glibc itself, and the loader ignores the missing library.
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} libc_malloc_debug.so.0"
    return {"LD_PRELOAD": preloaded.strip(), "MALLOC_CHECK_": "3"}
