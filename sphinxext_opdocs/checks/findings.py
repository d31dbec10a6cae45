"""What a check reports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sphinxext_opdocs.model import Location

Subtype = Literal["undocumented", "unlisted", "stale", "signature", "baseline", "source", "prose"]
#: The manual's table of warnings is made from this.
MEANINGS: dict[Subtype, str] = {
    "undocumented": "No person's prose describes the operator. It still gets its tables.",
    "unlisted": (
        "The operator is on no page: in no `opsummary`, `autoop`, Python-domain entry or "
        "`autosummary`."
    ),
    "stale": (
        "A page, reference, description file or table row names what does not exist, a glob "
        "matches nothing, or a recorded call no longer fits its schema. A likely new name is "
        "suggested."
    ),
    "signature": (
        "The description names an argument that neither an overload nor the wrapper has, or "
        "states a default that differs from the real one."
    ),
    "baseline": "A baseline line is no longer needed.",
    "source": (
        "A declaration could not be read, an operator in the files was not registered by the "
        "imports, the files are of another version than the imported library, or a table has a "
        "column of answers with an unknown heading."
    ),
    "prose": (
        "A text may not show as it was meant: a docstring with control characters, or MyST "
        "without myst-parser."
    ),
}


@dataclass(frozen=True)
class Finding:
    """One warning of the gate. Its ``str`` is the line that Sphinx would print."""

    subtype: Subtype
    #: ``SOURCE::name``, as a baseline line would have it.
    address: str
    location: Location | None
    message: str
    #: What the baseline of an earlier release may have in place of ``address``.
    former_addresses: tuple[str, ...] = ()

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return f"{place}WARNING: {self.message} [opdocs.{self.subtype}]"


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """*findings* without repeats, in an order that does not depend on how pages were read."""
    return sorted(set(findings), key=_sort_key)


def _sort_key(finding: Finding) -> tuple[Location, str, str, str]:
    return finding.location or Location(""), finding.address, finding.subtype, finding.message
