"""The file of known gaps: one ``SUBTYPE SOURCE::name`` a line, with ``#`` comments."""

from __future__ import annotations

import re
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass
from typing import get_args

from sphinxext_opdocs.checks.findings import Finding, Subtype
from sphinxext_opdocs.errors import OpdocsError, choose_from
from sphinxext_opdocs.model import Location

HEADER = "# Known gaps. 'opdocs baseline' drops the lines that are mended.\n"
_SUBTYPES = [subtype for subtype in get_args(Subtype) if subtype != "baseline"]
_LINE = re.compile(r"(\S+)\s+(\S+?)(\s+\?|(?<=\w)\?)?")


@dataclass(frozen=True)
class Line:
    subtype: str
    address: str
    #: Only some builds have the operator.
    is_optional: bool
    location: Location


@dataclass(frozen=True)
class Verdict:
    new: tuple[Finding, ...]
    known: tuple[Finding, ...] = ()
    needless: tuple[Line, ...] = ()

    @property
    def findings(self) -> list[Finding]:
        remedy = "is no longer needed. Remove the line, or run 'opdocs baseline'."
        return [
            *self.new,
            *(
                Finding(
                    "baseline",
                    line.address,
                    line.location,
                    f"'{line.subtype} {line.address}' {remedy}",
                )
                for line in self.needless
            ),
        ]


def parse(text: str, file: str) -> list[Line]:
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        content = re.sub(r"(^|\s)#.*", "", raw).strip()
        if not content:
            continue
        location, parts = Location(file, number), _LINE.fullmatch(content)
        if not parts:
            raise OpdocsError(
                f"cannot read {content!r}. Write it as 'undocumented mylib::name'.", location
            )
        if parts[1] not in _SUBTYPES:
            raise OpdocsError(
                f"unknown subtype {parts[1]!r}. {choose_from(parts[1], _SUBTYPES)}", location
            )
        lines.append(Line(parts[1], parts[2], bool(parts[3]), location))
    return lines


def judge(findings: Sequence[Finding], lines: Sequence[Line], present: Container[str]) -> Verdict:
    """*present* has the address of each operator that this build has."""
    excused = {(line.subtype, line.address) for line in lines}
    found = {(finding.subtype, finding.address) for finding in findings}

    def is_for_another_build(line: Line) -> bool:
        # A name is stale in just those builds that lack the operator.
        return line.is_optional and (line.address not in present or line.subtype == "stale")

    return Verdict(
        tuple(f for f in findings if (f.subtype, f.address) not in excused),
        tuple(f for f in findings if (f.subtype, f.address) in excused),
        tuple(
            n for n in lines if (n.subtype, n.address) not in found and not is_for_another_build(n)
        ),
    )


def updated(text: str, dropped: Collection[Line], added: Collection[Finding]) -> str:
    """Every other line stays as it is, where it is."""
    numbers = {line.location.line for line in dropped}
    kept = "".join(
        line for n, line in enumerate(re.findall(".*\n|.+", text), 1) if n not in numbers
    )
    new = sorted({f"{finding.subtype} {finding.address}\n" for finding in added})
    return kept + "\n" * bool(new and kept and not kept.endswith("\n")) + "".join(new)
