"""The records of an operator, which are public, and the formats that describe one."""

from __future__ import annotations

from sphinxext_opdocs.model.records import (
    STATUSES,
    Amendment,
    Answer,
    Argument,
    ArgumentText,
    Availability,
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
    ResultDtype,
    Status,
    TypeConstraint,
    Wrapper,
    dotted,
)
from sphinxext_opdocs.support.location import Location

__all__ = [
    "STATUSES",
    "Amendment",
    "Answer",
    "Argument",
    "ArgumentText",
    "Availability",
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
    "ResultDtype",
    "Status",
    "TypeConstraint",
    "Wrapper",
    "dotted",
]
