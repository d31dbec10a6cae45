"""Turning an error in one declaration into a ``Problem``, so that the others still load."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sphinxext_opdocs.model.records import Problem
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import LimitError
from sphinxext_opdocs.support.location import Location


@contextmanager
def reporting_faults(location: Location, report: Callable[[Problem], None]) -> Iterator[None]:
    """Pass an ``OpdocsError`` from the block to *report*, and go on after the block.

    *location* is that of the declaration which the block reads. An input that is above a limit
    still ends all reading.
    """
    try:
        yield
    except LimitError as error:
        raise LimitError(error.message, error.location or location) from None
    except OpdocsError as error:
        report(Problem.of_error(error, location))
