"""What passes between the calling process and its workers."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from sphinxext_opdocs.model import Answer, Availability, Overload
from sphinxext_opdocs.probe.settings import ProbeSettings

SETUP_FILE = "setup.pickle"
JOB_FILE = "job.pickle"
RESULT_FILE = "result.pickle"
JOURNAL_FILE = "journal.jsonl"
ASK_FOR_SAMPLE = "Supply a call with the 'samples' probe setting."


@dataclass(frozen=True)
class Setup:
    imports: tuple[str, ...]
    libraries: tuple[Path, ...]
    #: Wrapper modules, which may register operators too.
    python: tuple[str, ...]
    settings: ProbeSettings

    @property
    def forks(self) -> bool:
        # Accelerators do not survive a fork, and system libraries on macOS may not.
        is_safe = sys.platform == "linux" and self.settings.devices == ("cpu",)
        return is_safe and not os.environ.get("OPDOCS_NO_FORK")


@dataclass(frozen=True)
class Job:
    #: ``namespace::name.overload``
    qualified: str
    device: str
    overload: Overload
    #: For an ``out=`` overload, the job of the one that returns the same results.
    sibling: Job | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.qualified, self.device


@dataclass(frozen=True)
class Measurement:
    availability: Availability
    autograd: Answer = "unknown"
    differentiable: tuple[str, ...] = ()


class Outcome(NamedTuple):
    """How one call ended. ``hollow`` ran, but in a way that may have skipped the kernel."""

    status: Literal["ran", "hollow", "raised", "crashed", "hung"]
    message: str = ""
    #: The line of Python that raised, which tells one bare ``assert`` from another.
    source: str = ""
    #: Of the first tensor that came back.
    result_dtype: str = ""

    @property
    def worked(self) -> bool:
        return self.status in ("ran", "hollow")

    @property
    def reason(self) -> str:
        """A bare ``assert`` has no message, so its line stands in."""
        is_bare = self.source and ":" not in self.message
        return f"{self.message}: {self.source}" if is_bare else self.message

    @property
    def full_text(self) -> str:
        return f"{self.message} {self.source}"

    def to_line(self) -> bytes:
        return json.dumps(self._asdict()).encode() + b"\n"


def read_journal(path: Path) -> list[Outcome]:
    """The outcomes so far. A restarted worker replays them instead of calling again."""
    return [Outcome(**json.loads(line)) for line in path.read_bytes().splitlines()]
