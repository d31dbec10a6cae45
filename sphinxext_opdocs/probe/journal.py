"""The results of one job's trials, in a file that outlives the worker.

A job makes the same trials in the same order as long as it gets the same results. So after a
crash, a new worker starts the job again, reads the results that are on file in place of running
those trials, and goes on from the end of the file. The pool appends a ``Failure`` for the trial
that crashed or hung, so that one is not run again either.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

#: Forks. It returns True in the new process, and False in the old one once the new one has died.
StandBy = Callable[[], bool]


class Journal:
    """A sequence of pickled values, which is read from its start and appended to at its end."""

    def __init__(self, path: Path, stand_by: StandBy | None = None) -> None:
        """With *stand_by*, this process only replays, and leaves the new trials to its forks."""
        self._path = path
        self._stand_by = stand_by
        # Without a buffer, a result is on file before the next trial can kill the process.
        self._writer = path.open("ab", buffering=0)
        self._reader = path.open("rb")

    def next_result(self, run_and_append: Callable[[], None]) -> Any:
        """Read the next result. If it is not on file yet, *run_and_append* is called first."""
        while not self._reader.peek(1):
            if self._stand_by:
                self._leave_trials_to_fork(self._stand_by)
            else:
                run_and_append()
        return pickle.load(self._reader)

    def _leave_trials_to_fork(self, stand_by: StandBy) -> None:
        position = self._reader.tell()
        if stand_by():
            self._stand_by = None
            return
        # The fork shared the open file, and has moved its position.
        self._reader.close()
        self._reader = self._path.open("rb")
        self._reader.seek(position)

    def append(self, result: object) -> None:
        self._writer.write(pickle.dumps(result))

    def close(self) -> None:
        self._writer.close()
        self._reader.close()
