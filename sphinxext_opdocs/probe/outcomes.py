"""How a trial failed, how a call of an operator ended, and what its error message blames."""

from __future__ import annotations

import functools
import math
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

#: The most characters of an error message that are kept.
MAX_MESSAGE_LENGTH = 300

#: What torch's dispatch macros say, as in ``"add" not implemented for 'Half'``.
_NO_DTYPE_KERNEL = re.compile(r"not implemented for '?[A-Z]")
_ABOUT_DTYPE = re.compile(
    r"(?i)d?type\b|float|complex|bool|integ|\bu?int\d*\b|\b(half|long|double|byte|char|short)\b"
)
_ABOUT_SHAPES = re.compile(r"(?i)dim|size|shape|numel|\b\d-?d\b|rank")
_SIZES_AND_DTYPES = re.compile(
    r"(?i)\[[^\]]*\]"  # a shape
    r"|\d+"
    r"|\b(\w*(float|half|complex)\w*|u?int\d*|bool|long|double|byte|char|short)\b"
)
#: These errors come from the limits that we put on a worker, and so say nothing about the call.
_HIT_A_LIMIT = re.compile(r"(?i)MemoryError|out of memory|allocate|bad_alloc|PermissionError")


@dataclass(frozen=True)
class Failure:
    """The result of a trial that did not return a value."""

    status: Literal["raised", "crashed", "hung"]
    message: str
    #: The line of Python that raised, which tells one bare ``assert`` from another.
    source: str = ""

    @classmethod
    def of_death(cls, ending: str) -> Failure:
        """*ending* is the process's signal or exit status, in words."""
        return cls("crashed", f"the process died ({ending})")


class Outcome(NamedTuple):
    """How one call of an operator ended.

    The status is ``ran`` if the call returned and left a result. It is ``no result`` if the call
    returned only empty tensors or changed nothing. The other statuses are those of a ``Failure``.
    """

    status: Literal["ran", "no result", "raised", "crashed", "hung"]
    #: The error, if the call failed.
    message: str = ""
    #: The line of Python that raised.
    source: str = ""
    #: The dtype of each result, or of each written argument when there is no result.
    results: tuple[str, ...] = ()
    #: The arguments whose contents the call changed.
    written: tuple[str, ...] = ()
    #: Of two calls, the one with less work may have skipped the kernel.
    work: int = 0
    #: Every result has the highest score, so there is no need to look for a call with more work.
    has_full_work: bool = False
    #: The shape of the first tensor that the call returned or wrote.
    shape: tuple[int, ...] = ()

    @classmethod
    def of(cls, result: Outcome | Failure) -> Outcome:
        """The outcome of a trial that made a call, whether or not the trial failed."""
        if isinstance(result, Failure):
            return cls(result.status, result.message, result.source)
        return result

    @property
    def returned(self) -> bool:
        """Whether the call ended without an error, with or without a result."""
        return self.status in ("ran", "no result")

    def does_as_much(self, other: Outcome) -> bool:
        """Whether this call ran, and shows as much work as *other* does."""
        return self.status == "ran" and self.work >= other.work and not self.has_shrunk_from(other)

    def has_shrunk_from(self, other: Outcome) -> bool:
        """Whether the result has come down to one element, for which kernels take short cuts."""
        return bool(self.shape) and math.prod(self.shape) == 1 < math.prod(other.shape)

    @property
    def crashed_or_hung(self) -> bool:
        return self.status in ("crashed", "hung")

    @property
    def reason(self) -> str:
        """The error as readers see it. A bare ``assert`` has no text, so its line is added."""
        is_bare = self.source and ":" not in self.message
        return f"{self.message}: {self.source}" if is_bare else self.message

    @property
    def full_text(self) -> str:
        return f"{self.message} {self.source}"

    @property
    def is_refusal(self) -> bool:
        """Whether the operator rejected its arguments, as opposed to crashing or lacking memory."""
        return self.status == "raised" and not _HIT_A_LIMIT.search(self.message)

    @property
    def lacks_dtype_case(self) -> bool:
        """Whether the call reached a switch on dtypes that has no case for its dtype."""
        return bool(_NO_DTYPE_KERNEL.search(self.message))

    @property
    def blames_dtype(self) -> bool:
        # The name of the exception is left out, or every TypeError would count.
        _, _, text = self.reason.partition(":")
        return self.lacks_dtype_case or bool(_ABOUT_DTYPE.search(text))

    @property
    def blames_shapes(self) -> bool:
        return bool(_ABOUT_SHAPES.search(self.full_text))

    @property
    def blames_only_shapes(self) -> bool:
        return self.blames_shapes and not self.blames_dtype

    @property
    def general_message(self) -> str:
        """The message without its sizes and dtypes."""
        return _without_sizes_and_dtypes(self.message)

    @property
    def error_kind(self) -> tuple[str, str]:
        """A key that is the same for errors which differ only in sizes and dtypes."""
        return self.general_message, self.source


@functools.cache
def _without_sizes_and_dtypes(message: str) -> str:
    return _SIZES_AND_DTYPES.sub("", message)
