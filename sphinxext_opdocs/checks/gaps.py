"""Operators that lack prose or a page, and declarations that could not be read."""

from __future__ import annotations

import zlib
from pathlib import PurePath

from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.model import Location, Problem


def undocumented(address: str, location: Location | None, description_file: str) -> Finding:
    file = description_file or "a file in the source's 'descriptions' folder"
    remedy = f"Give it a docstring, an 'autoop' entry with a body, or {file}."
    return Finding("undocumented", address, location, f"{address} is undocumented. {remedy}")


def unlisted(address: str, location: Location | None) -> Finding:
    remedy = "Name it in an 'opsummary', or leave it out with the source's 'exclude'."
    return Finding("unlisted", address, location, f"{address} is on no page. {remedy}")


def unreadable(source: str, problem: Problem, line_text: str) -> Finding:
    """It has no name, so a baseline knows it by its file and the text of its line."""
    code = zlib.crc32(f"{line_text.strip()}{problem.message}".encode("utf-8", "replace"))
    file = "".join(PurePath(problem.location.file).name.split())
    message = (
        f"a declaration in the source {source!r} cannot be read: {problem.message}. "
        "Correct it, so that it is shown and checked."
    )
    return Finding("source", f"{source}::{file}@{code:08x}", problem.location, message)
