"""Keeping Python's collector from walking all operators again after every few pages."""

from __future__ import annotations

import gc

_PARTIAL_COLLECTIONS_PER_FULL_ONE = 100


def make_full_collections_rare() -> None:
    """Each visits every record of the library, to free the few doctrees that grew old.

    This lasts for the process: going back would set off the collection that was put off.
    """
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, max(old, _PARTIAL_COLLECTIONS_PER_FULL_ONE))
