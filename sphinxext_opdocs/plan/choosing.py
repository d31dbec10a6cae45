"""Turning a directive's lines and filters into operators."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sphinxext_opdocs.catalog.lookup import Address, Catalog, Chosen, Lookup, is_glob
from sphinxext_opdocs.model import Operator, Prose
from sphinxext_opdocs.plan.requests import CoverageRequest, Mention, Query


@dataclass(frozen=True)
class Miss:
    """A name that stood for nothing, or for too much."""

    mention: Mention
    lookup: Lookup
    #: What was written about it there.
    prose: Prose | None = None


@dataclass(frozen=True)
class Choice:
    chosen: Chosen
    misses: tuple[Miss, ...]


def choose(catalog: Catalog, query: Query) -> Choice:
    """In-place twins come along, unless they are excluded."""
    named, excluded, misses = _look_up(catalog, query)
    for address, overloads in list(named.items()):
        twin = twin_of(catalog, address)
        if twin and not query.is_exact and overloads is None and address not in excluded:
            named.setdefault(twin, None)
    chosen: Chosen = {}
    for address, overloads in named.items():
        operator = catalog.operator(address)
        every = frozenset(overload.name for overload in operator.overloads)
        kept = overloads or every
        if address in excluded:
            kept -= excluded[address] or every
        if query.is_exact and query.tags:
            kept &= {o.name for o in operator.overloads if set(o.tags) >= set(query.tags)}
        if kept and _passes(operator, query):
            chosen[address] = None if kept == every else kept
    filters = " and ".join(filter(None, [query.variant, *query.tags]))
    if named and not chosen and filters:
        first = query.mentions[0]
        misses.append(Miss(replace(first, text=f"{first.text} ({filters})"), Lookup()))
    return Choice(chosen, tuple(misses))


def coverage_query(catalog: Catalog, request: CoverageRequest) -> Query:
    """Here a source's name stands for all its operators, and no name for all that are gated."""
    mentions = [
        replace(mention, text=f"{mention.text}::*") if mention.text in catalog.sources else mention
        for mention in request.query.mentions
    ]
    if all(mention.text.startswith("!") for mention in mentions):
        gated = (name for name, source in catalog.sources.items() if source.check != "none")
        mentions[:0] = (Mention(f"{name}::*", request.location) for name in gated)
    return replace(request.query, mentions=tuple(mentions))


def twin_of(catalog: Catalog, address: Address) -> Address | None:
    """The operator that does the same in place."""
    operators = catalog.sources[address.source].operators
    suffix = operators[address.name].conventions.in_place_suffix
    twin = operators.get(address.name + suffix)
    if not suffix or address.name.endswith(suffix) or not twin or twin.stands_alone:
        return None
    return Address(address.source, twin.name)


def folded(catalog: Catalog, chosen: Chosen) -> list[Chosen]:
    """One group for each operator, followed by its in-place twin."""
    leaders = {twin_of(catalog, address): address for address in chosen}
    groups: dict[Address, Chosen] = {}
    for address, overloads in chosen.items():
        leader = leaders.get(address, address)
        groups.setdefault(leader, {leader: chosen[leader]})[address] = overloads
    return list(groups.values())


def unite(chosen: Chosen, more: Chosen) -> None:
    for address, overloads in more.items():
        known = chosen.get(address, frozenset())
        chosen[address] = None if known is None or overloads is None else known | overloads


def _look_up(catalog: Catalog, query: Query) -> tuple[Chosen, Chosen, list[Miss]]:
    named: Chosen = {}
    excluded: Chosen = {}
    misses = []
    for mention in query.mentions:
        excludes = mention.text.startswith("!")
        lookup = catalog.look_up(mention.text.removeprefix("!").strip())
        # An excluding glob that matches nothing is a precaution, not a mistake.
        if not lookup.found and not (excludes and is_glob(mention.text)):
            misses.append(Miss(mention, lookup))
        unite(excluded if excludes else named, lookup.found)
    return named, excluded, misses


def _passes(operator: Operator, query: Query) -> bool:
    # An operator that says nothing of its variants is a plain function.
    variants = {v for overload in operator.overloads for v in overload.variants} or {"function"}
    tags = {tag for overload in operator.overloads for tag in overload.tags}
    return (not query.variant or query.variant in variants) and tags >= set(query.tags)
