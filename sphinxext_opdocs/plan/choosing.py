"""Turning a directive's lines and filters into operators."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sphinxext_opdocs.catalog.lookup import Address, Catalog, Chosen, Lookup, is_glob
from sphinxext_opdocs.model import Operator, Prose
from sphinxext_opdocs.plan.requests import CoverageRequest, Mention, Query


@dataclass(frozen=True)
class Miss:
    """A name on a page that matches no operator, or several where one is needed."""

    mention: Mention
    lookup: Lookup
    #: The body of the ``autoop`` that has the name. Its arguments help to guess a new name.
    prose: Prose | None = None


@dataclass(frozen=True)
class Choice:
    """What a query came to."""

    chosen: Chosen
    misses: tuple[Miss, ...]


def choose(catalog: Catalog, query: Query) -> Choice:
    """The operators and overloads that a directive asks for, and its names that matched nothing."""
    named, excluded, misses = _look_up(catalog, query)
    if not query.is_exact:
        _add_twins(catalog, named, excluded)
    chosen: Chosen = {}
    for address, overloads in named.items():
        operator = catalog.operator(address)
        every = frozenset(overload.name for overload in operator.overloads)
        kept = overloads or every
        if address in excluded:
            kept -= excluded[address] or every
        if query.is_exact and query.tags:
            kept &= _overloads_tagged(operator, query.tags)
        if kept and _passes_filters(operator, query):
            chosen[address] = None if kept == every else kept

    filters = " and ".join(word for word in (query.variant, *query.tags) if word)
    if named and filters and not chosen:
        # The filters are named too, because the names alone do match.
        first = query.mentions[0]
        misses.append(Miss(replace(first, text=f"{first.text} ({filters})"), Lookup()))
    return Choice(chosen, tuple(misses))


def _add_twins(catalog: Catalog, named: Chosen, excluded: Chosen) -> None:
    """An operator that is asked for as a whole brings its in-place twin along."""
    for address, overloads in list(named.items()):
        twin = twin_of(catalog, address)
        if twin and overloads is None and address not in excluded:
            named.setdefault(twin, None)


def _overloads_tagged(operator: Operator, tags: tuple[str, ...]) -> set[str]:
    return {overload.name for overload in operator.overloads if set(overload.tags) >= set(tags)}


def coverage_query(catalog: Catalog, request: CoverageRequest) -> Query:
    """The query of an ``opcoverage`` directive, whose lines may also be names of sources.

    A directive that only excludes, or that has no lines, starts from every gated source.
    """
    mentions = []
    if all(mention.text.startswith("!") for mention in request.query.mentions):
        for name, source in catalog.sources.items():
            if source.check != "none":
                mentions.append(Mention(f"{name}::*", request.location))
    for mention in request.query.mentions:
        is_source = mention.text in catalog.sources
        mentions.append(replace(mention, text=f"{mention.text}::*") if is_source else mention)
    return replace(request.query, mentions=tuple(mentions))


def twin_of(catalog: Catalog, address: Address) -> Address | None:
    """The operator that does the same in place, such as ``add_`` for ``add``, if there is one."""
    operators = catalog.sources[address.source].operators
    suffix = operators[address.name].conventions.in_place_suffix
    if not suffix or address.name.endswith(suffix):
        return None
    twin = operators.get(address.name + suffix)
    if twin is None or twin.stands_alone:
        return None
    return Address(address.source, twin.name)


def grouped_with_twins(catalog: Catalog, chosen: Chosen) -> list[Chosen]:
    """One group for each entry: an operator, followed by its in-place twin if that is chosen."""
    operator_of_twin = {twin_of(catalog, address): address for address in chosen}
    groups: dict[Address, Chosen] = {}
    for address, overloads in chosen.items():
        first = operator_of_twin.get(address, address)
        if first not in groups:
            groups[first] = {first: chosen[first]}
        groups[first][address] = overloads
    return list(groups.values())


def unite(chosen: Chosen, more: Chosen) -> None:
    """Add the operators and overloads of *more* to *chosen*."""
    for address, overloads in more.items():
        known = chosen.get(address, frozenset())
        if known is None or overloads is None:
            chosen[address] = None
        else:
            chosen[address] = known | overloads


def _look_up(catalog: Catalog, query: Query) -> tuple[Chosen, Chosen, list[Miss]]:
    """The operators that the lines name, those that ``!`` lines exclude, and the misses."""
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


def _passes_filters(operator: Operator, query: Query) -> bool:
    """Whether the operator has the directive's ``:variant:`` and all its ``:tag:`` words."""
    variants: set[str] = set()
    tags: set[str] = set()
    for overload in operator.overloads:
        variants.update(overload.variants)
        tags.update(overload.tags)
    # An operator that says nothing of its variants is a plain function.
    has_variant = not query.variant or query.variant in (variants or {"function"})
    return has_variant and tags >= set(query.tags)
