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


class Journal:
    """A sequence of pickled values, which is read from its start and appended to at its end."""

    def __init__(self, path: Path) -> None:
        # Without a buffer, a result is on file before the next trial can kill the process.
        self._writer = path.open("ab", buffering=0)
        self._reader = path.open("rb")

    def next_result(self, run_and_append: Callable[[], None]) -> Any:
        """Read the next result. If it is not on file yet, *run_and_append* is called first."""
        while not self._reader.peek(1):
            run_and_append()
        return pickle.load(self._reader)

    def append(self, result: object) -> None:
        self._writer.write(pickle.dumps(result))

    def close(self) -> None:
        self._writer.close()
        self._reader.close()
