"""The records that describe an operator, and the formats in which they are written.

Every reader produces these records, and everything after it consumes them. The names that this
module exports are public, because handlers in a ``conf.py`` build and change records.

Start with ``records``, and ``rows`` for the dtypes. ``schema`` parses a torch schema into them, and
``snapshot_format`` reads and writes them as JSON.
"""

from __future__ import annotations

from sphinxext_opdocs.model.records import (
    Argument,
    ArgumentText,
    Choice,
    Conventions,
    Decomposition,
    Deprecation,
    Example,
    Library,
    Link,
    Operator,
    Overload,
    Passing,
    Problem,
    Prose,
    TypeConstraint,
    Wrapper,
    dotted,
)
from sphinxext_opdocs.model.rows import (
    STATUSES,
    Amendment,
    Answer,
    ArgumentState,
    Availability,
    Condition,
    Evidence,
    Mark,
    Requirement,
    ResultDtype,
    Status,
    UnknownCause,
    UnknownReason,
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
    "Choice",
    "Condition",
    "Conventions",
    "Decomposition",
    "Deprecation",
    "Evidence",
    "Example",
    "Library",
    "Link",
    "Location",
    "Mark",
    "Operator",
    "Overload",
    "Passing",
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
