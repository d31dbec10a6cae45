"""Operators that lack prose, and declarations that could not be read."""

from __future__ import annotations

from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.model import Location, Problem


def undocumented(address: str, location: Location | None, description_file: str) -> Finding:
    file = description_file or "a file in the source's 'descriptions' folder"
    remedy = f"Give it a docstring, an 'autoop' entry with a body, or {file}."
    return Finding("undocumented", address, location, f"{address} is undocumented. {remedy}")


def unreadable(source: str, problem: Problem) -> Finding:
    message = (
        f"a declaration in the source {source!r} cannot be read: {problem.message}. "
        "Correct it, so that it is shown and checked."
    )
    return Finding("source", f"{source}::", problem.location, message)
