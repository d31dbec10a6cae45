"""The findings for operators that lack prose or a page, and for unreadable declarations."""

from __future__ import annotations

from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.checks.problem_addresses import address_of, former_addresses_of
from sphinxext_opdocs.model import Location, Problem


def undocumented(
    address: str, location: Location | None, description_file: str, *, has_text: bool = False
) -> Finding:
    """*has_text* says that something is written about the operator, but it is no prose."""
    file = description_file or "a file in the source's 'descriptions' folder"
    stubs = f"'opdocs stubs {address.partition('::')[0]}' starts such files."
    remedy = f"Give it a docstring, an 'autoop' entry with a body, or {file}. {stubs}"
    if has_text:
        remedy = (
            "What is written of it is no prose that readers see. Add a sentence on what it does."
        )
    return Finding("undocumented", address, location, f"{address} is undocumented. {remedy}")


def prose_not_shown(address: str, entry: Location) -> Finding:
    """For an operator with prose, whose only entry is a Python one that shows none."""
    message = (
        f"{address} is undocumented on this page: its entry does not show the operator's "
        "description. Use 'autoop' for it, or give the entry a text."
    )
    return Finding("undocumented", address, entry, message)


def unlisted(address: str, location: Location | None) -> Finding:
    remedy = "Name it in an 'opsummary', or leave it out with the source's 'exclude'."
    return Finding("unlisted", address, location, f"{address} is on no page. {remedy}")


def unreadable(source: str, problem: Problem) -> Finding:
    message = (
        f"a declaration in the source {source!r} cannot be read: {problem.message}. "
        "Correct it, so that it is shown and checked."
    )
    return _of_problem(source, problem, message)


def unreached(address: str, location: Location | None) -> Finding:
    """For an operator that the library's files define, and that importing it did not give."""
    remedy = "Add its module to 'import' or its library to 'libraries', or name it in 'exclude'."
    return Finding(
        "source",
        address,
        location,
        f"{address} is defined here, but no import reached it. {remedy}",
    )


def other_version(source: str, location: Location | None, installed: str, in_files: str) -> Finding:
    message = (
        f"the source {source!r} is version {installed}, but the files in 'path' are those of "
        f"{in_files}, so its declared rows may be out of date. Point 'path' at the same version."
    )
    return Finding("source", f"{source}::version", location, message)


def unlinked(source: str, declaration: Location) -> Finding:
    message = (
        f"the source {source!r} gets no links from 'source_url', because this file is in no "
        "checkout, so its {path} is unknown. Build from a checkout, or make an empty folder '.git' "
        "at the top of the tree."
    )
    return Finding("source", f"{source}::source_url", declaration, message)


def unlocated(source: str, location: Location | None) -> Finding:
    message = (
        f"the source {source!r} gets no links from 'source_url', because the files that declare "
        "its operators are not on this machine. Remove the key, or use 'implementation'."
    )
    return Finding("source", f"{source}::source_url", location, message)


def unused_part(source: str, problem: Problem) -> Finding:
    """For a part of an availability file, such as a column, that could not be used."""
    return _of_problem(source, problem, problem.message)


def _of_problem(source: str, problem: Problem, message: str) -> Finding:
    address, former = address_of(source, problem), former_addresses_of(source, problem)
    return Finding("source", address, problem.location, message, former)


def garbled(address: str, problem: Problem) -> Finding:
    """For prose that may not show as its author meant."""
    return Finding("prose", address, problem.location, f"{address}: {problem.message}")
