"""Names that pages and files use, and that stand for no operator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.checks.renames import NameProfile, likely_renames
from sphinxext_opdocs.model import Location


@dataclass(frozen=True)
class Absent:
    """A name that one source lacks."""

    known: NameProfile
    location: Location | None
    #: What uses the name, as the message calls it, such as "this page".
    user: str


def missing_operators(
    source: str, absent: Sequence[Absent], present: Sequence[NameProfile]
) -> list[Finding]:
    """A finding for each absent name, with a guess at its new name among the *present* ones."""
    renames = likely_renames(dict.fromkeys(item.known for item in absent), present)
    findings = []
    for item in absent:
        address = f"{source}::{item.known.name}"
        new_name = renames.get(item.known.name)
        guess = f" Is it now {source}::{new_name}?" if new_name else ""
        message = f"{address} does not exist, but {item.user} names it.{guess} Rename or remove it."
        findings.append(Finding("stale", address, item.location, message))
    return findings


def unmatched_row(source: str, name: str, location: Location) -> Finding:
    """For a row of an availability file that names no operator of *source*."""
    message = (
        f"the row names {name}, which {source!r} lacks. Correct or remove it, "
        "or write its namespace before it."
    )
    return Finding("stale", _without_blanks(f"{source}::{name}"), location, message)


def unusable_name(address: str, location: Location | None, reason: str) -> Finding:
    """For a name that is of no use for another *reason*, which continues the sentence."""
    return Finding("stale", _without_blanks(address), location, f"{address} {reason}")


def _without_blanks(address: str) -> str:
    """A blank would end the address in a line of the baseline."""
    return "".join(address.split())
