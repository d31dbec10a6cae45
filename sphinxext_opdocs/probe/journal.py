"""The outcome of each call of one job, in a file that outlives the worker."""

from __future__ import annotations

import json
from pathlib import Path

from sphinxext_opdocs.probe.protocol import Outcome


class Journal:
    """A job makes the same calls given the same outcomes, so a new worker can catch up."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab", buffering=0)
        self._reader = path.open("rb")

    def replay(self) -> Outcome | None:
        """The next outcome that is on record, if there is one."""
        line = self._reader.readline()
        if not line:
            return None
        return Outcome._make(tuple(f) if isinstance(f, list) else f for f in json.loads(line))

    def append(self, outcome: Outcome) -> None:
        self._file.write(json.dumps(outcome).encode() + b"\n")

    def close(self) -> None:
        self._file.close()
        self._reader.close()
