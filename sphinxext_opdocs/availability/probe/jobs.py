"""What passes between the calling process and its workers."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from sphinxext_opdocs.model import Answer, Availability, Overload

SETUP_FILE = "setup.pickle"
JOB_FILE = "job.pickle"
RESULT_FILE = "result.pickle"
JOURNAL_FILE = "journal.jsonl"
ASK_FOR_SAMPLE = "Supply a call with the 'samples' probe setting."


@dataclass(frozen=True)
class ProbeSettings:
    devices: tuple[str, ...] = ("cpu",)
    samples: str = ""
    skip: tuple[str, ...] = ()
    timeout: float = 10.0


@dataclass(frozen=True)
class Setup:
    imports: tuple[str, ...]
    libraries: tuple[str, ...]
    #: Wrapper modules, which may register operators too.
    python: tuple[str, ...]
    settings: ProbeSettings
    fork: bool


@dataclass(frozen=True)
class Job:
    #: ``namespace::name.overload``
    qualified: str
    device: str
    overload: Overload
    #: For an ``out=`` overload, the one that returns the same results, and its qualified name.
    sibling: tuple[str, Overload] | None = None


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

    def to_line(self) -> bytes:
        return json.dumps(self).encode() + b"\n"


def read_journal(path: Path) -> list[Outcome]:
    """The outcomes so far. A restarted worker replays them instead of calling again."""
    return [Outcome(*json.loads(line)) for line in path.read_bytes().splitlines()]
