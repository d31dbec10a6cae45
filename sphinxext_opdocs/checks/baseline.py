"""The file of known gaps: one ``SUBTYPE SOURCE::name`` a line, with ``#`` comments."""

from __future__ import annotations

import re
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from sphinxext_opdocs.checks.findings import Finding, Subtype
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError, choose_from

HEADER = "# Known gaps. 'opdocs baseline' drops the lines that are mended.\n"
_SUBTYPES = [subtype for subtype in get_args(Subtype) if subtype != "baseline"]
_COMMENT = re.compile(r"(^|\s)#.*")
#: The question mark needs a blank before it only after a sign, which could be part of a glob.
_LINE = re.compile(r"(?P<subtype>\S+)\s+(?P<address>\S+?)(?P<optional>\s+\?|(?<=\w)\?)?")


@dataclass(frozen=True)
class Line:
    """A line of the baseline."""

    subtype: str
    address: str
    #: Only some builds have the operator.
    is_optional: bool
    location: Location


@dataclass(frozen=True)
class Verdict:
    """How the findings of a build compare with the baseline.

    ``new`` findings have no line, and ``known`` ones have. ``needless`` lines have no finding.
    """

    new: tuple[Finding, ...]
    known: tuple[Finding, ...] = ()
    needless: tuple[Line, ...] = ()
    #: The lines that know their findings by a former address, each with today's addresses.
    outdated: Mapping[Line, Sequence[str]] = field(default_factory=dict)

    @property
    def findings(self) -> list[Finding]:
        """What the user is warned of."""
        return [*self.new, *map(_no_longer_needed, self.needless)]


def text_of(gap: Finding | Line) -> str:
    """How the file spells a gap, which is also what tells one from another."""
    return f"{gap.subtype} {gap.address}"


def parse(text: str, file: str) -> list[Line]:
    """The lines of a baseline. *file* is its name, for messages."""
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        if content := _COMMENT.sub("", raw).strip():
            lines.append(_parse_line(content, Location(file, number)))
    return lines


def judge(findings: Sequence[Finding], lines: Sequence[Line], present: Container[str]) -> Verdict:
    """Compare the findings of a build with the lines of its baseline.

    *present* has the address of each operator that this build has.
    """
    outdated = _outdated_lines(lines, findings)
    excused, found = set(map(text_of, lines)), set(map(text_of, findings))
    for line, addresses in outdated.items():
        excused.update(f"{line.subtype} {address}" for address in addresses)
    unused = [line for line in lines if text_of(line) not in found and line not in outdated]
    return Verdict(
        new=tuple(finding for finding in findings if text_of(finding) not in excused),
        known=tuple(finding for finding in findings if text_of(finding) in excused),
        needless=tuple(line for line in unused if not _is_for_another_build(line, present)),
        outdated=outdated,
    )


def _outdated_lines(lines: Sequence[Line], findings: Sequence[Finding]) -> dict[Line, list[str]]:
    successors: dict[tuple[str, str], set[str]] = {}
    for finding in findings:
        for former in finding.former_addresses:
            successors.setdefault((finding.subtype, former), set()).add(finding.address)
    return {
        line: sorted(successors[line.subtype, line.address])
        for line in lines
        if (line.subtype, line.address) in successors
    }


def updated(text: str, verdict: Verdict, added: Collection[Finding]) -> str:
    """The baseline's *text* after ``opdocs baseline``.

    Needless lines go, outdated ones get today's addresses, and *added* findings get lines at the
    end. All else stays as it is.
    """
    # `splitlines` would also split at a form feed, and so count lines otherwise than `parse`.
    texts = dict(enumerate(re.findall(".*\n|.+", text), start=1))
    for line in verdict.needless:
        del texts[line.location.line]
    for line, addresses in verdict.outdated.items():
        old = texts[line.location.line].removesuffix("\n")
        renamed = (old.replace(line.address, address, 1) + "\n" for address in addresses)
        texts[line.location.line] = "".join(renamed)
    kept = "".join(texts.values())
    if added and kept and not kept.endswith("\n"):
        kept += "\n"
    return kept + "".join(f"{gap}\n" for gap in sorted(set(map(text_of, added))))


def _parse_line(content: str, location: Location) -> Line:
    parts = _LINE.fullmatch(content)
    if not parts:
        message = f"cannot read {content!r}. Write it as 'undocumented mylib::name'."
        raise OpdocsError(message, location)
    subtype = parts["subtype"]
    if subtype not in _SUBTYPES:
        message = f"unknown subtype {subtype!r}. {choose_from(subtype, _SUBTYPES)}"
        raise OpdocsError(message, location)
    return Line(subtype, parts["address"], bool(parts["optional"]), location)


def _is_for_another_build(line: Line, present: Container[str]) -> bool:
    """Whether a line that ends in ``?`` may be needed by a build with other operators."""
    # A name is stale in just those builds that lack the operator.
    return line.is_optional and (line.address not in present or line.subtype == "stale")


def _no_longer_needed(line: Line) -> Finding:
    message = f"'{text_of(line)}' is no longer needed. Remove the line, or run 'opdocs baseline'."
    return Finding("baseline", line.address, line.location, message)
