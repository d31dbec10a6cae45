"""Turning a directive's lines and filters into operators."""

from __future__ import annotations

from dataclasses import replace

from sphinxext_opdocs.catalog.selection import Address, Catalog, Lookup, is_glob
from sphinxext_opdocs.extension.records import CoverageRequest, Mention, Selection
from sphinxext_opdocs.model import Operator

#: The chosen overloads of each operator; None for all.
Chosen = dict[Address, frozenset[str] | None]


class Chooser:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        #: The lines that stood for nothing.
        self.unmatched: list[tuple[Mention, Lookup]] = []

    def select(self, selection: Selection) -> Chosen:
        """In-place twins come along, unless they are excluded."""
        named, excluded = self._look_up(selection)
        for address, overloads in list(named.items()):
            twin = self.twin(address)
            if twin and overloads is None and address not in excluded:
                named.setdefault(twin, None)
        chosen: Chosen = {}
        for address, overloads in named.items():
            operator = self._catalog.operator(address)
            every = frozenset(overload.name for overload in operator.overloads)
            dropped = (excluded[address] or every) if address in excluded else frozenset()
            kept = (overloads or every) - dropped
            if kept and _passes(operator, selection):
                chosen[address] = None if kept == every else kept
        if named and not chosen and (selection.variant or selection.tags):
            first = selection.mentions[0]
            filters = " and ".join(filter(None, [selection.variant, *selection.tags]))
            self.unmatched.append((Mention(f"{first.text} ({filters})", first.location), Lookup()))
        return chosen

    def covered(self, request: CoverageRequest) -> Chosen:
        """Here a source's name stands for all its operators, and no name for all sources."""
        mentions = [
            replace(m, text=f"{m.text}::*") if m.text in self._catalog.specs else m
            for m in request.selection.mentions
        ]
        if all(mention.text.startswith("!") for mention in mentions):
            mentions.insert(0, Mention("*", request.location))
        return self.select(replace(request.selection, mentions=tuple(mentions)))

    def folded(self, chosen: Chosen) -> list[Chosen]:
        """One group for each operator, with its in-place twin."""
        groups: dict[Address, Chosen] = {}
        for address, overloads in chosen.items():
            base = Address(address.source, address.name[:-1])
            leader = base if base in chosen and self.twin(base) == address else address
            groups.setdefault(leader, {leader: chosen[leader]})[address] = overloads
        return list(groups.values())

    def twin(self, address: Address) -> Address | None:
        twin = Address(address.source, address.name + "_")
        exists = twin.name in self._catalog.source(address.source).operators
        return twin if exists and not address.name.endswith("_") else None

    def _look_up(self, selection: Selection) -> tuple[Chosen, Chosen]:
        named: Chosen = {}
        excluded: Chosen = {}
        for mention in selection.mentions:
            excludes = mention.text.startswith("!")
            lookup = self._catalog.look_up(mention.text.removeprefix("!").strip())
            # An excluding glob that matches nothing is a precaution, not a mistake.
            if not lookup.found and not (excludes and is_glob(mention.text)):
                self.unmatched.append((mention, lookup))
            unite(excluded if excludes else named, lookup.found)
        return named, excluded


def unite(chosen: Chosen, more: Chosen) -> None:
    for address, overloads in more.items():
        known = chosen.get(address, frozenset())
        chosen[address] = None if known is None or overloads is None else known | overloads


def _passes(operator: Operator, selection: Selection) -> bool:
    # An operator that says nothing of its variants is a plain function.
    variants = {v for overload in operator.overloads for v in overload.variants} or {"function"}
    tags = {tag for overload in operator.overloads for tag in overload.tags}
    return (not selection.variant or selection.variant in variants) and tags >= set(selection.tags)
