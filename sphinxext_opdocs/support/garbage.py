"""Keeping Python's collector from walking all operators again after every few pages."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator

#: About the objects of twenty pages. A doctree is then garbage by the time that it is first seen.
_OBJECTS_PER_COLLECTION = 100_000
_PARTIAL_COLLECTIONS_PER_FULL_ONE = 100


@contextlib.contextmanager
def rare_full_collections() -> Iterator[None]:
    """A full collection visits every record of the library, to free a few old doctrees.

    The thresholds belong to the whole process, so they are put back however the block ends.
    """
    young, middle, old = gc.get_threshold()
    rarer = young and max(young, _OBJECTS_PER_COLLECTION)  # 0 means that the collector is off
    gc.set_threshold(rarer, middle, max(old, _PARTIAL_COLLECTIONS_PER_FULL_ONE))
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)
