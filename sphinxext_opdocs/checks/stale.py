"""Names that pages and files use, and that stand for no operator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.checks.renames import Known, likely_renames
from sphinxext_opdocs.model import Location


@dataclass(frozen=True)
class Absent:
    """A name that one source lacks."""

    known: Known
    location: Location | None
    #: Such as "this page".
    user: str


def missing_operators(
    source: str, absent: Sequence[Absent], present: Sequence[Known]
) -> list[Finding]:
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
    message = f"the row names {name}, which {source!r} lacks. Correct or remove it."
    return Finding("stale", f"{source}::{''.join(name.split())}", location, message)


def unusable_name(address: str, location: Location | None, reason: str) -> Finding:
    return Finding("stale", "".join(address.split()), location, f"{address} {reason}")
