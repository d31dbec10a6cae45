"""Saying why a name stands for no operator, and what it may have become."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

from sphinxext_opdocs.catalog.lookup import Address, Source, by_source, is_glob
from sphinxext_opdocs.checks import stale
from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.checks.renames import NameProfile, likely_renames
from sphinxext_opdocs.model import Prose
from sphinxext_opdocs.plan.choosing import Miss
from sphinxext_opdocs.plan.placement import Placement

_MAX_CANDIDATES_SHOWN = 8


class StaleNames:
    """Makes the ``stale`` findings of a project."""

    def __init__(self, placement: Placement, old_gaps: Container[str]) -> None:
        """*old_gaps* has the addresses in the baseline, which no recent rename can explain."""
        self._placement = placement
        self._catalog = placement.catalog
        self._old_gaps = old_gaps

    def findings(self, misses: Iterable[Miss]) -> Iterator[Finding]:
        """One for each of *misses*, and for each description file that is for no operator."""
        misses = list(misses)
        in_several_sources = (miss.lookup.tried for miss in misses if len(miss.lookup.tried) > 1)
        guesses = self._guesses(in_several_sources)
        # The absent names of a source are guessed at together, so that no two get one new name.
        sources = self._catalog.sources
        absent = {name: self._unused_descriptions(source) for name, source in sources.items()}
        for miss in misses:
            tried, location = miss.lookup.tried, miss.mention.location
            if reason := self._other_reason(miss, guesses):
                name = str(tried[0]) if len(tried) == 1 else miss.mention.text
                yield stale.unusable_name(name, location, reason)
            else:
                [(source, name)] = tried
                known = self._last_known(name.partition(".")[0], miss.prose)
                absent[source].append(stale.Absent(known, location, "this page"))
        for source, items in absent.items():
            if items:
                yield from stale.missing_operators(source, items, self._candidates(source))

    def _unused_descriptions(self, source: Source) -> list[stale.Absent]:
        return [
            stale.Absent(self._last_known(name, file.prose), file.location, "this description file")
            for name, file in source.unused_descriptions.items()
        ]

    def _other_reason(self, miss: Miss, guesses: Mapping[Address, str]) -> str:
        """Why the name is of no use, unless it is simply absent from one source."""
        text, lookup = miss.mention.text, miss.lookup
        if lookup.ambiguous:
            candidates = map(str, lookup.ambiguous[:_MAX_CANDIDATES_SHOWN])
            return f"is ambiguous. Write one of: {', '.join(candidates)}."
        if is_glob(text) or " " in text:
            return "matches no operator. Correct or remove it."
        for reading in lookup.tried:
            if reason := self._known_to_its_source(reading):
                return reason
        if len(lookup.tried) == 1:
            return ""
        return self._in_no_source(text, lookup.tried, guesses)

    def _known_to_its_source(self, reading: Address) -> str:
        """The reason, if the source has the operator and lacks the overload, or leaves it out."""
        source, name = self._catalog.sources[reading.source], reading.name.partition(".")[0]
        if operator := source.operators.get(name):
            overloads = ", ".join(overload.label for overload in operator.overloads)
            return f"is no overload of {source.name}::{name}. Use one of: {overloads}."
        if name in source.left_out:
            return (
                "is left out of its source. "
                "Change 'include', 'exclude' or 'private', or remove it here."
            )
        return ""

    def _in_no_source(
        self, text: str, tried: Iterable[Address], guesses: Mapping[Address, str]
    ) -> str:
        if text.partition("::")[0] in self._catalog.unused:
            return "has no entry to link to. Name it in an 'opsummary' or 'autoop'."
        for reading in tried:
            if reading in guesses:
                return f"is in no source. Is it now {reading.source}::{guesses[reading]}?"
        sources = ", ".join((*self._catalog.sources, *self._catalog.unused))
        return f"is in no source. Write it as SOURCE::name, with one of: {sources}."

    def _guesses(self, readings: Iterable[Iterable[Address]]) -> dict[Address, str]:
        """For names that were tried in several sources: what each source may call them now."""
        guesses = {}
        for source, tried in by_source(chain.from_iterable(readings)).items():
            renames = likely_renames((NameProfile(a.name) for a in tried), self._candidates(source))
            guesses.update({Address(source, old): new for old, new in renames.items()})
        return guesses

    def _last_known(self, name: str, prose: Prose | None) -> NameProfile:
        """All that is known of an operator that has gone, for guessing its new name.

        Another source may be an earlier version that still has it. Otherwise the prose that was
        written for it may list its arguments.
        """
        arguments = tuple(argument.name for argument in prose.arguments) if prose else ()
        for source in self._catalog.sources.values():
            if name in source.operators:
                return replace(
                    NameProfile.of(source.operators[name]), described=frozenset(arguments)
                )
        signatures = frozenset([arguments] if arguments else [])
        return NameProfile(name, signatures, described=frozenset(arguments))

    def _candidates(self, source: str) -> list[NameProfile]:
        return [
            NameProfile.of(self._catalog.operator(address), has_gap=self._has_new_gap(address))
            for address in self._catalog.sources[source].addresses
        ]

    def _has_new_gap(self, address: Address) -> bool:
        """Whether the operator lacks prose or a page, and the baseline does not say so."""
        is_complete = address in self._placement.listed and self._placement.is_documented(address)
        return not is_complete and str(address) not in self._old_gaps
