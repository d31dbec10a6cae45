"""What passes between the calling process and its workers."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sphinxext_opdocs.model import Answer, Availability, Overload
from sphinxext_opdocs.probe.probe_settings import ProbeSettings
from sphinxext_opdocs.probe.recording.call_data import CallData
from sphinxext_opdocs.support.dependencies import Dependencies

SETUP_FILE = "setup.pickle"
JOB_FILE = "job.pickle"
RESULT_FILE = "result.pickle"
JOURNAL_FILE = "journal.jsonl"
#: Holds the error when a worker cannot start, or when our own code fails in it.
FAULT_FILE = "fault.pickle"

ASK_FOR_SAMPLE = "Supply a call with the 'calls' or 'samples' probe setting."

_NO_DTYPE_KERNEL = re.compile(r"not implemented for '?[A-Z]")
_ABOUT_DTYPE = re.compile(
    r"(?i)d?type\b|float|complex|bool|integ|\bu?int\d*\b|\b(half|long|double|byte|char|short)\b"
)
_ABOUT_SHAPES = re.compile(r"(?i)dim|size|shape|numel|\b\d-?d\b|rank")
_PARTICULARS = re.compile(
    r"(?i)\[[^\]]*\]|\d+|\b(\w*(float|half|complex)\w*|u?int\d*|bool|long|double|byte|char|short)\b"
)
#: These come from the limits of a worker, and so say nothing about the call.
_HIT_A_LIMIT = re.compile(r"(?i)MemoryError|out of memory|allocate|bad_alloc|PermissionError")


@dataclass(frozen=True)
class Setup:
    imports: tuple[str, ...]
    libraries: tuple[Path, ...]
    #: Wrapper modules, which may register operators too.
    python: tuple[str, ...]
    settings: ProbeSettings
    #: The one that this worker serves.
    device: str = "cpu"
    runtime: Literal["torch", "onnxruntime"] = "torch"

    @property
    def loading_lines(self) -> list[str]:
        """The Python with which a reader gets the operators. This machine's paths are left out."""
        holders = () if self.imports or self.libraries else self.python
        packages = (name.partition(".")[0] for name in holders)
        modules = dict.fromkeys(["torch", *self.imports, *packages])
        return [
            *(f"import {module}" for module in modules),
            *(f'torch.ops.load_library("path/to/{path.name}")' for path in self.libraries),
        ]

    @property
    def forks(self) -> bool:
        # Accelerators do not survive a fork, and system libraries on macOS may not.
        is_safe = sys.platform == "linux" and (self.device, self.runtime) == ("cpu", "torch")
        return is_safe and not os.environ.get("OPDOCS_NO_FORK")


@dataclass(frozen=True)
class Job:
    """Everything that a measurement depends on, besides the library's code."""

    #: ``namespace::name.overload``
    qualified: str
    device: str
    overload: Overload
    #: For an ``out=`` overload, the job of the one that returns the same results.
    sibling: Job | None = None
    #: Recorded calls, as ``calls_file`` holds them.
    calls: tuple[CallData, ...] = ()
    #: Values that the operator's wrappers name, by argument.
    hints: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    #: Operators that may call this one, in their forward or their backward.
    relatives: tuple[Job, ...] = ()
    #: The argument that is the data even if it is only written, as ``self`` in ``fill_``.
    receiver: str = ""
    #: Its calls damage the heap, so each gets a process of its own.
    is_isolated: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.qualified, self.device


@dataclass(frozen=True)
class Measurement:
    availability: Availability
    autograd: Answer = "unknown"
    differentiable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    measurement: Measurement
    #: What the library read when it was loaded. None if the worker did not live to say.
    loaded: Dependencies | None
    #: What else it read when it was called.
    called: Dependencies = field(default_factory=Dependencies)


class Outcome(NamedTuple):
    """How one call ended. ``hollow`` ran, but left nothing to show for it."""

    status: Literal["ran", "hollow", "raised", "crashed", "hung"]
    message: str = ""
    #: The line of Python that raised, which tells one bare ``assert`` from another.
    source: str = ""
    #: The dtype of each result, or of each written argument when there is none.
    results: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    #: Of two calls, the one with less may have skipped the kernel.
    work: int = 0
    #: No call could show more work.
    is_busy: bool = False
    #: The shape of the first tensor that it returned or wrote.
    shape: tuple[int, ...] = ()

    @classmethod
    def of_death(cls, ending: str) -> Outcome:
        return cls("crashed", f"the process died ({ending})")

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

    @property
    def is_refusal(self) -> bool:
        return self.status == "raised" and not _HIT_A_LIMIT.search(self.message)

    @property
    def lacks_kernel(self) -> bool:
        """The call reached a switch on dtypes, and that has no case for it."""
        return bool(_NO_DTYPE_KERNEL.search(self.message))

    @property
    def blames_dtype(self) -> bool:
        return self.lacks_kernel or bool(_ABOUT_DTYPE.search(self.reason.partition(":")[2]))

    @property
    def blames_shapes(self) -> bool:
        return bool(_ABOUT_SHAPES.search(self.full_text))

    @property
    def blames_only_shapes(self) -> bool:
        return self.blames_shapes and not self.blames_dtype

    @property
    def kind(self) -> tuple[str, str]:
        """The same for errors that differ only in sizes and dtypes."""
        return _without_particulars(self.message), self.source


@functools.cache
def _without_particulars(message: str) -> str:
    return _PARTICULARS.sub("", message)
