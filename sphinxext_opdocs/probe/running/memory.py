"""Bounding a worker's memory, and making what a careless kernel finds there the same each time."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import platform
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

# On top of what torch and the library hold at rest.
_ALLOWANCE = 500 * 1024 * 1024
_M_PERTURB = -6
#: Of x86-64, and of 64-bit Arm and PowerPC.
_FIRST_GLIBC_VERSIONS = (b"GLIBC_2.2.5", b"GLIBC_2.17")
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
        _mallopt()(_M_PERTURB, byte ^ 0xFF)


@functools.cache
def _mallopt() -> Callable[[int, int], int]:
    """That of the allocator in use. The checking one has it only under a version's name."""
    loader = ctypes.CDLL("libdl.so.2")
    loader.dlvsym.restype = ctypes.c_void_p
    for version in _FIRST_GLIBC_VERSIONS:
        if address := loader.dlvsym(None, b"mallopt", version):
            return ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int)(address)
    return ctypes.CDLL(None).mallopt


@contextlib.contextmanager
def other_garbage() -> Iterator[None]:
    """A result that changes under this was never written."""
    fill_new_with(0x3C)
    try:
        yield
    finally:
        fill_new_with(0)
