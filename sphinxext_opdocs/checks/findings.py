"""What a check reports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sphinxext_opdocs.model import Location

Subtype = Literal["undocumented", "unlisted", "stale", "signature", "baseline", "source", "prose"]


@dataclass(frozen=True)
class Finding:
    subtype: Subtype
    #: ``SOURCE::name``, as a baseline line would have it.
    address: str
    location: Location | None
    message: str

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return f"{place}WARNING: {self.message} [opdocs.{self.subtype}]"


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Without repeats, and in an order that does not depend on how pages were read."""
    return sorted(
        set(findings), key=lambda f: (f.location or Location(""), f.address, f.subtype, f.message)
    )
