"""Bounding a worker's memory, and making what a careless kernel finds there the same each time."""

from __future__ import annotations

import contextlib
import ctypes
import platform
import sys
from collections.abc import Iterator
from pathlib import Path

# On top of what torch and the library hold at rest.
_ALLOWANCE = 500 * 1024 * 1024
_M_PERTURB = -6
_IS_GLIBC = platform.libc_ver()[0] == "glibc"


def limit() -> None:
    if sys.platform != "linux":
        return
    import resource

    data_pages = int(Path("/proc/self/statm").read_text().split()[5])
    allowed = data_pages * resource.getpagesize() + _ALLOWANCE
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or allowed < soft:
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, hard))


def fill_new_with(byte: int) -> None:
    """Only glibc offers this."""
    if _IS_GLIBC:
        ctypes.CDLL(None).mallopt(_M_PERTURB, byte ^ 0xFF)


@contextlib.contextmanager
def other_garbage() -> Iterator[None]:
    """A result that changes under this was never written."""
    fill_new_with(0x3C)
    try:
        yield
    finally:
        fill_new_with(0)
