"""What passes between the calling process and its workers.

Each worker has a scratch folder, and the records here travel as pickled files in it. The pipes
carry only short lines. The worker writes ``opdocs ready`` once. Then the pool writes a request
for each run of a job. The worker answers ``opdocs done``, or else ``opdocs`` and the exit status of
the fork that died in that run.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sphinxext_opdocs.model import Answer, Availability, Decomposition, Overload
from sphinxext_opdocs.model.records import family_of
from sphinxext_opdocs.probe.probe_settings import ProbeSettings
from sphinxext_opdocs.probe.recording.call_data import CallData
from sphinxext_opdocs.support.dependencies import Dependencies

SETUP_FILE = "setup.pickle"
JOB_FILE = "job.pickle"
RESULT_FILE = "result.pickle"
JOURNAL_FILE = "journal.pickle"
#: Holds the error when a worker cannot start, or when our own code fails in it.
FAULT_FILE = "fault.pickle"
#: Names the fork that is running the job, so that the pool can end it when it hangs.
PROCESS_ID_FILE = "process-id"

#: The request for a job that needs a fresh fork.
NEW_JOB = b"new"
#: The request for a job that may run in the fork of the one before.
SAME_OPERATOR = b"same"
#: The request to go on with a job after a death.
RESUME = b"resume"

#: Starts each line that a worker writes to the pool.
REPLY_PREFIX = b"opdocs "
READY = b"ready"
DONE = b"done"

ASK_FOR_SAMPLE = "Supply a call with the 'calls' or 'samples' probe setting."


@dataclass(frozen=True)
class Setup:
    """What a worker loads when it starts, and the settings that hold for all its jobs."""

    #: The modules that register the operators.
    imports: tuple[str, ...]
    #: The shared libraries that register the operators.
    libraries: tuple[Path, ...]
    #: Wrapper modules, which may register operators too.
    python: tuple[str, ...]
    settings: ProbeSettings
    #: The device that this worker serves.
    device: str = "cpu"
    runtime: Literal["torch", "onnxruntime"] = "torch"

    @property
    def loading_lines(self) -> list[str]:
        """The first lines of an example, which load the operators. They have no local paths."""
        modules = ["torch", *self.imports]
        if not self.imports and not self.libraries:
            modules += [wrapper.partition(".")[0] for wrapper in self.python]
        lines = [f"import {module}" for module in dict.fromkeys(modules)]
        lines += [f'torch.ops.load_library("path/to/{path.name}")' for path in self.libraries]
        return lines

    @property
    def forks(self) -> bool:
        """Whether jobs run in forks of the worker, so that a crash needs no new start."""
        # Accelerators do not survive a fork, and system libraries on macOS may not.
        is_safe = sys.platform == "linux" and self.device == "cpu" and self.runtime == "torch"
        return is_safe and not os.environ.get("OPDOCS_NO_FORK")


@dataclass(frozen=True)
class Job:
    """One overload to measure on one device.

    It holds all that the measurement depends on besides the library's code, so it is also the key
    of the measurement in the cache.
    """

    #: ``namespace::name.overload``
    qualified: str
    device: str
    overload: Overload
    #: For an ``out=`` overload, the job of the one that returns the same results.
    sibling: Job | None = None
    #: Recorded calls, as ``calls_file`` holds them.
    calls: tuple[CallData, ...] = ()
    #: Values from the defaults and annotations of the operator's wrappers, by argument.
    hints: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    #: Operators with similar names, which may call this one in their forward or their backward.
    related: tuple[Job, ...] = ()
    #: The argument that is the main tensor even if it is only written, as ``self`` in ``fill_``.
    receiver: str = ""
    #: Its calls damage the heap, so each gets a process of its own.
    is_isolated: bool = False
    #: By argument, the rank that the operator's prose gives a tensor. The example uses it.
    ranks: Mapping[str, int] = field(default_factory=dict)
    #: For ONNX, the opset of the models that are run.
    opset: int = 0
    #: For ONNX, an earlier opset in which a no must hold too, or 0.
    first_opset: int = 0

    @property
    def key(self) -> tuple[str, str]:
        return self.qualified, self.device

    @property
    def family(self) -> str:
        return family_of(self.qualified)


@dataclass(frozen=True)
class Measurement:
    """What a job found out: a row of dtypes, which arguments get a gradient, and what is called."""

    availability: Availability
    autograd: Answer = "unknown"
    differentiable: tuple[str, ...] = ()
    decompositions: tuple[Decomposition, ...] = ()


@dataclass(frozen=True)
class Reply:
    """A measurement, with what the cache needs to tell when it is out of date."""

    measurement: Measurement
    #: What the library read when it was loaded. None if the worker died, and then it is not cached.
    loaded: Dependencies | None
    #: What else the library read when it was called.
    called: Dependencies = field(default_factory=Dependencies)
