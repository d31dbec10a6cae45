"""Running the checks over the whole project."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from sphinxext_opdocs.catalog.selection import Address, Lookup, is_glob
from sphinxext_opdocs.catalog.source import Source
from sphinxext_opdocs.checks import baseline, gaps, stale
from sphinxext_opdocs.checks.drift import drift
from sphinxext_opdocs.checks.findings import Finding, in_order
from sphinxext_opdocs.checks.renames import Known, likely_renames
from sphinxext_opdocs.extension.links import Links
from sphinxext_opdocs.extension.placement import Placement
from sphinxext_opdocs.extension.records import AutoopRequest, Mention, PageRecord
from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.sources.descriptions import read_description


class Gate:
    def __init__(
        self,
        placement: Placement,
        links: Links,
        records: Mapping[str, PageRecord],
        known_gaps: Sequence[baseline.Line],
    ) -> None:
        """*records* are those after the second reading, with the references inside entries."""
        self._placement = placement
        self._sources = placement.catalog.loaded
        self._known_gaps = known_gaps
        references = (mention for record in records.values() for mention in record.references)
        self._unmatched = placement.unmatched + [
            (mention, lookup)
            for mention in references
            if not (lookup := links.look_up(mention.text)).found
            and not links.external(mention.text)
        ]

    def verdict(self) -> baseline.Verdict:
        findings = [f for source in self._sources.values() for f in self._of_operators(source)]
        present = {f"{s.name}::{name}" for s in self._sources.values() for name in s.operators}
        return baseline.judge(in_order([*findings, *self._stale()]), self._known_gaps, present)

    def _of_operators(self, source: Source) -> Iterator[Finding]:
        yield from source.findings()
        check, folder = source.spec.check, source.spec.descriptions
        for operator in source.operators.values():
            address = Address(source.name, operator.name)
            listed_at = self._placement.listed.get(address)
            if check == "none" or (check == "listed" and not listed_at):
                continue
            location = operator.location or listed_at or source.spec.location
            if not self._placement.is_documented(address):
                file = f"{folder.name}/{operator.name}.rst" if folder else ""
                yield gaps.undocumented(str(address), location, file)
            if not listed_at:
                yield gaps.unlisted(str(address), location)
            yield from drift(
                str(address), operator, self._placement.prose.get(address, ()), location
            )

    def _stale(self) -> Iterator[Finding]:
        absent: dict[str, list[stale.Absent]] = {name: [] for name in self._sources}
        bodies = {
            request.location: request.body for _, request in self._placement.requests(AutoopRequest)
        }
        for mention, lookup in self._unmatched:
            if reason := self._other_reason(mention, lookup):
                name = str(lookup.tried[0]) if len(lookup.tried) == 1 else mention.text
                yield stale.unusable_name(name, mention.location, reason)
            else:
                [(source, name)] = lookup.tried
                known = self._last_known(name.partition(".")[0], bodies.get(mention.location))
                absent[source].append(stale.Absent(known, mention.location, "this page"))
        for source_name, items in absent.items():
            owner = self._sources[source_name]
            for name, path in owner.description_files.items():
                if name not in owner.declared and name not in owner.operators:
                    known = self._last_known(name, read_description(path))
                    items.append(stale.Absent(known, Location(str(path)), "this description file"))
            if items:
                yield from stale.missing_operators(source_name, items, self._candidates(owner))

    def _other_reason(self, mention: Mention, lookup: Lookup) -> str:
        """Why the name is of no use, unless it is simply absent from one source."""
        if lookup.ambiguous:
            return f"is ambiguous. Write one of: {', '.join(map(str, lookup.ambiguous[:8]))}."
        if is_glob(mention.text) or " " in mention.text:
            return "matches no operator. Correct or remove it."
        for source, written in lookup.tried:
            name = written.partition(".")[0]
            if operator := self._sources[source].operators.get(name):
                overloads = ", ".join(overload.name or "default" for overload in operator.overloads)
                return f"is no overload of {source}::{name}. Use one of: {overloads}."
            if name in self._sources[source].declared:
                return (
                    "is left out of its source. "
                    "Change 'include', 'exclude' or 'private', or remove it here."
                )
        if len(lookup.tried) != 1:
            specs = self._placement.catalog.specs
            if mention.text.partition("::")[0] in specs.keys() - self._sources.keys():
                return "has no entry to link to. Name it in an 'opsummary' or 'autoop'."
            for source, name in lookup.tried:
                if guess := likely_renames([Known(name)], self._candidates(self._sources[source])):
                    return f"is in no source. Is it now {source}::{guess[name]}?"
            sources = ", ".join(specs)
            return f"is in no source. Write it as SOURCE::name, with one of: {sources}."
        return ""

    def _last_known(self, name: str, prose: Prose | None) -> Known:
        """Another source may be an earlier version; failing that, prose lists the arguments."""
        for source in self._sources.values():
            if name in source.operators:
                return Known.of(source.operators[name])
        arguments = tuple(argument.name for argument in prose.arguments) if prose else ()
        return Known(name, frozenset(filter(None, [arguments])))

    def _candidates(self, source: Source) -> list[Known]:
        old_gaps = {line.address for line in self._known_gaps}
        candidates = []
        for operator in source.operators.values():
            address = Address(source.name, operator.name)
            has_gap = address not in self._placement.listed or not self._placement.is_documented(
                address
            )
            candidates.append(
                Known.of(operator, is_orphan=has_gap and str(address) not in old_gaps)
            )
        return candidates
