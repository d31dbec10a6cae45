"""The gate: running every check over the whole project, and comparing with the baseline."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.catalog.lookup import Address, Catalog, Source
from sphinxext_opdocs.checks import baseline, gaps
from sphinxext_opdocs.checks.drift import drift
from sphinxext_opdocs.checks.findings import Finding, in_order
from sphinxext_opdocs.model import Location, Wrapper
from sphinxext_opdocs.plan.choosing import Miss
from sphinxext_opdocs.plan.link_targets import LinkResolver, links_of
from sphinxext_opdocs.plan.place_entries import place
from sphinxext_opdocs.plan.placement import Placement
from sphinxext_opdocs.plan.requests import Mention, PageRecord, Query, SummaryRequest
from sphinxext_opdocs.plan.stale_names import StaleNames


@dataclass(frozen=True)
class GateResult:
    """What ``opdocs check`` and ``opdocs baseline`` need to know of a project."""

    #: The file with the settings.
    conf: Path
    catalog: Catalog
    verdict: baseline.Verdict
    baseline_file: Path | None
    #: The subtypes that the project suppresses.
    silent: frozenset[str] = frozenset()

    def shown(self, findings: Iterable[Finding]) -> list[Finding]:
        """*findings* without those that the project suppresses."""
        return [finding for finding in findings if finding.subtype not in self.silent]


def verdict_without_pages(
    catalog: Catalog, known_gaps: Sequence[baseline.Line]
) -> baseline.Verdict:
    """The verdict for a project without Sphinx. Every operator counts as being on a page."""
    nowhere = Location("")
    everything = Query(tuple(Mention(f"{name}::*", nowhere) for name in catalog.sources))
    page = PageRecord([SummaryRequest(nowhere, everything, None, "", summary_only=False)])
    placement = place(catalog, {"index": page}, ())
    return verdict(placement, links_of(placement, ()), (), known_gaps)


def verdict(
    placement: Placement,
    links: LinkResolver,
    references: Iterable[Mention],
    known_gaps: Sequence[baseline.Line],
) -> baseline.Verdict:
    """Every finding of the project, sorted into new ones and those in the baseline.

    *references* are all uses of the ``op`` role, also those inside entries.
    """
    sources = placement.catalog.sources.values()
    misses = [*placement.misses, *_dangling(references, links)]
    in_baseline = {line.address for line in known_gaps}
    findings = list(StaleNames(placement, in_baseline).findings(misses))
    # Several sources may share an availability file. A row is stale only if none of them uses it.
    used_rows = {row for source in sources for row in source.rows}
    bound = {source.name: set(_places_of_bound_functions(source)) for source in sources}
    for source in sources:
        # A source of torch operators warns of a module beside them, which another source may list.
        settled = used_rows.union(
            *(places for name, places in bound.items() if name != source.name)
        )
        findings += (found for found in source.findings if found.location not in settled)
        for address in source.addresses:
            findings += _of_operator(placement, source, address)
    present = {str(address) for source in sources for address in source.addresses}
    return baseline.judge(in_order(findings), known_gaps, present)


def _places_of_bound_functions(source: Source) -> Iterator[Location]:
    """Where the functions of an extension module are bound. Python calls them by their own name."""
    for operator in source.operators.values():
        if Wrapper(f"{source.namespace}.{operator.name}") in operator.wrappers:
            yield from (overload.location for overload in operator.overloads if overload.location)


def _dangling(references: Iterable[Mention], links: LinkResolver) -> Iterator[Miss]:
    """The references that match no operator, here or in another project's inventory."""
    for mention in references:
        lookup = links.catalog.look_up_one(mention.text)
        if not lookup.found and not links.external(mention.text):
            yield Miss(mention, lookup)


def _of_operator(placement: Placement, source: Source, address: Address) -> Iterator[Finding]:
    """The findings about one operator, if its source's ``check`` setting gates it."""
    listed_at = placement.listed.get(address)
    if source.check == "none" or (source.check == "listed" and not listed_at):
        return
    operator = source.operators[address.name]
    location = operator.location or listed_at or source.location
    on_pages = placement.prose.get(address, ())
    if address in placement.with_hidden_prose:
        yield gaps.prose_not_shown(str(address), placement.listed[address])
    elif not placement.is_documented(address):
        folder = source.descriptions_folder
        file = f"{folder.name}/{address.name}.rst" if folder else ""
        yield gaps.undocumented(
            str(address), location, file, has_text=bool(on_pages or operator.proses)
        )
    for prose in operator.proses:
        yield from (gaps.garbled(str(address), fault) for fault in prose.faults)
    if not listed_at:
        yield gaps.unlisted(str(address), location)
    yield from drift(str(address), operator, on_pages, location)
