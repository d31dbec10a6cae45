"""Room for code that follows the nesting of its input."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

#: One call in C++ costs some thirty frames here. Python 3.10 still has the stack for this many.
_MAX_FRAMES = 5000


@contextmanager
def deep_recursion() -> Iterator[None]:
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _MAX_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)
