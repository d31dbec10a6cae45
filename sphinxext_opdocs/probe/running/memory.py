"""Bounding a worker's memory, and making what a careless kernel finds there the same each time."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import platform
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

#: The bytes that calls may allocate on top of what torch and the library hold at rest.
_ALLOWANCE = 500 * 1024 * 1024
#: The column of ``/proc/self/statm`` that counts the pages of data and stack.
_DATA_PAGES_COLUMN = 5
#: The option of ``mallopt`` that makes glibc fill new blocks with the complement of a byte.
_M_PERTURB = -6
#: The symbol versions of ``mallopt``: on x86-64, and on 64-bit Arm and PowerPC.
_FIRST_GLIBC_VERSIONS = (b"GLIBC_2.2.5", b"GLIBC_2.17")
_IS_GLIBC = platform.libc_ver()[0] == "glibc"
#: A byte that gives an ordinary number other than zero in every dtype.
GARBAGE_BYTE = 0x3C


def limit() -> None:
    """Make a huge allocation fail in this process, before it exhausts the machine. Linux only."""
    if sys.platform != "linux":
        return
    import resource

    data_pages = int(Path("/proc/self/statm").read_text().split()[_DATA_PAGES_COLUMN])
    allowed = data_pages * resource.getpagesize() + _ALLOWANCE
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or allowed < soft:
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, hard))


def fill_new_with(byte: int) -> None:
    """From now on, newly allocated memory holds *byte*. Without glibc this does nothing."""
    if _IS_GLIBC:
        _mallopt()(_M_PERTURB, byte ^ 0xFF)


@functools.cache
def _mallopt() -> Callable[[int, int], int]:
    """The ``mallopt`` function of the allocator in use.

    The checking allocator that the pool preloads exports it only as a versioned symbol.
    """
    loader = ctypes.CDLL("libdl.so.2")
    loader.dlvsym.restype = ctypes.c_void_p
    for version in _FIRST_GLIBC_VERSIONS:
        if address := loader.dlvsym(None, b"mallopt", version):
            return ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int)(address)
    return ctypes.CDLL(None).mallopt


@contextlib.contextmanager
def other_garbage() -> Iterator[None]:
    """Fill new memory with another byte than zero. A result that then changes is uninitialised."""
    fill_new_with(GARBAGE_BYTE)
    try:
        yield
    finally:
        fill_new_with(0)
