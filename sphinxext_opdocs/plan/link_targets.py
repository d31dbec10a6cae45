"""Where a reference to an operator leads."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from sphinxext_opdocs.catalog.lookup import Catalog, is_glob
from sphinxext_opdocs.plan import page_names
from sphinxext_opdocs.plan.placement import Placement


@dataclass(frozen=True)
class Target:
    """The page and anchor of an entry, or of one overload in it."""

    docname: str
    anchor: str
    is_python: bool = False
    is_overload: bool = False


@dataclass(frozen=True)
class LinkResolver:
    """Resolves what authors write in the ``op`` role."""

    catalog: Catalog
    #: By ``SOURCE::name`` and ``SOURCE::name.overload``.
    targets: Mapping[str, Target]
    #: The operators that other projects' inventories have.
    external_names: Collection[str]

    def exists(self, text: str) -> bool:
        """Whether *text* names one operator of this project, with or without an entry."""
        return bool(self.catalog.look_up_one(text).found)

    def resolve(self, text: str) -> Target | None:
        """Where *text* leads in this project. None if it names no operator that has an entry."""
        if text in self.targets:
            return self.targets[text]
        found = self.catalog.look_up_one(text).found
        if not found or is_glob(text):
            return None
        [(address, overloads)] = found.items()
        if not overloads:
            return self.targets.get(str(address))
        label = min(overloads) or "default"
        return self.targets.get(f"{address}.{label}")

    def external(self, text: str) -> str | None:
        """The name under which another project's inventory has the operator, if one does."""
        # As in intersphinx, `other:mylib::blur` names the inventory before a single colon.
        _, colon, rest = text.partition(":")
        names_inventory = colon and not rest.startswith(":")
        if names_inventory and rest in self.external_names:
            return text
        for spelling in (text, text.removeprefix("torch.ops.").replace(".", "::", 1)):
            if spelling in self.external_names:
                return spelling
        # A bare name will do if only one source has it.
        matches = [name for name in self.external_names if name.partition("::")[2] == text]
        return matches[0] if len(matches) == 1 else None


def links_of(placement: Placement, external_names: Collection[str] = ()) -> LinkResolver:
    return LinkResolver(placement.catalog, dict(_targets(placement)), external_names)


def _targets(placement: Placement) -> Iterator[tuple[str, Target]]:
    """Each entry and each overload. An overload that is not shown leads to the entry's top."""
    for address, place in sorted(placement.entry_places.items()):
        yield str(address), Target(place.docname, place.anchor, place.is_python)
        for overload in placement.catalog.operator(address).overloads:
            is_shown = place.overloads is None or overload.name in place.overloads
            has_anchor = is_shown and not place.is_python
            anchor = page_names.anchor(*address, overload.name) if has_anchor else place.anchor
            target = Target(place.docname, anchor, place.is_python, is_overload=True)
            yield f"{address}.{overload.label}", target
