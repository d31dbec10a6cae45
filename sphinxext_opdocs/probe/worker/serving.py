"""Taking the pool's requests, and choosing the process in which each job runs.

Where it can, the worker runs jobs in forks of itself, so that a crash needs no new start and one
operator cannot disturb another. A fork costs as much as a typical job, and replaying a long journal
costs more. So forks answer some requests themselves:

- A fork that has finished a job stays for the other overloads of the same operator.
- A fork that has replayed a journal *stands by*. It leaves the new trials to a fork of its own.
  When that one dies, it has only the results since then to replay.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NoReturn

from sphinxext_opdocs.probe import protocol
from sphinxext_opdocs.probe.journal import StandBy
from sphinxext_opdocs.support import processes

#: The exit status of a fork that has read a request which only the worker can answer.
_NEEDS_NEW_FORK = 113

#: Runs the job that is in the scratch folder.
RunJob = Callable[[StandBy | None], None]


class Server:
    """The worker's end of the pipes. Both are unbuffered, because its forks use them too."""

    def __init__(self, folder: Path, requests: BinaryIO, replies: BinaryIO) -> None:
        self._folder = folder
        self._requests = requests
        self._replies = replies

    def reply(self, text: bytes) -> None:
        self._replies.write(protocol.REPLY_PREFIX + text + b"\n")

    def serve_in_this_process(self, run_job: RunJob) -> None:
        while self._next_request():
            run_job(None)
            self.reply(protocol.DONE)

    def serve_in_forks(self, run_job: RunJob) -> None:
        request = self._next_request()
        while request:
            exit_status = processes.in_fork(lambda: self._serve_one_operator(run_job))
            if exit_status != _NEEDS_NEW_FORK:
                self.reply(b"%d" % exit_status)
                request = self._next_request()

    def _next_request(self) -> bytes:
        """Empty once the pool has closed the pipe."""
        return self._requests.readline().strip()

    def _serve_one_operator(self, run_job: RunJob) -> NoReturn:
        self._note_process_id()
        has_died_before = (self._folder / protocol.JOURNAL_FILE).stat().st_size > 0
        run_job(self._stand_by if has_died_before else None)
        while True:
            self.reply(protocol.DONE)
            self._leave_unless_asked(protocol.SAME_OPERATOR)
            run_job(None)

    def _stand_by(self) -> bool:
        """Fork. Return True in the new process, and False in this one once the new one has died."""
        child = os.fork()
        if not child:
            processes.die_cleanly()
            self._note_process_id()
            return True
        exit_status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if exit_status == _NEEDS_NEW_FORK:
            os._exit(exit_status)
        self._note_process_id()
        self.reply(b"%d" % exit_status)
        self._leave_unless_asked(protocol.RESUME)
        return False

    def _leave_unless_asked(self, expected: bytes) -> None:
        request = self._next_request()
        if request != expected:
            os._exit(_NEEDS_NEW_FORK if request else 0)

    def _note_process_id(self) -> None:
        (self._folder / protocol.PROCESS_ID_FILE).write_text(str(os.getpid()))
