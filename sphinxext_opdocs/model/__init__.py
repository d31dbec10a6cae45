"""The records that describe an operator, and the formats in which they are written.

Every reader produces these records, and everything after it consumes them. The names that this
module exports are public, because handlers in a ``conf.py`` build and change records.

Start with ``records``. ``schema`` parses a torch schema into them, and ``snapshot_format`` reads
and writes them as JSON.
"""

from __future__ import annotations

from sphinxext_opdocs.model.records import (
    STATUSES,
    Amendment,
    Answer,
    Argument,
    ArgumentState,
    ArgumentText,
    Availability,
    Condition,
    Conventions,
    Evidence,
    Example,
    Library,
    Link,
    Mark,
    Operator,
    Overload,
    Problem,
    Prose,
    Requirement,
    ResultDtype,
    Status,
    TypeConstraint,
    UnknownCause,
    UnknownReason,
    Wrapper,
    dotted,
)
from sphinxext_opdocs.support.location import Location

__all__ = [
    "STATUSES",
    "Amendment",
    "Answer",
    "Argument",
    "ArgumentState",
    "ArgumentText",
    "Availability",
    "Condition",
    "Conventions",
    "Evidence",
    "Example",
    "Library",
    "Link",
    "Location",
    "Mark",
    "Operator",
    "Overload",
    "Problem",
    "Prose",
    "Requirement",
    "ResultDtype",
    "Status",
    "TypeConstraint",
    "UnknownCause",
    "UnknownReason",
    "Wrapper",
    "dotted",
]
