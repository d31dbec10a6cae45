"""Where a reference to an operator leads."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from sphinxext_opdocs.catalog.lookup import Catalog, is_glob
from sphinxext_opdocs.plan import page_names
from sphinxext_opdocs.plan.placement import Placement


@dataclass(frozen=True)
class Target:
    docname: str
    anchor: str
    is_python: bool = False
    is_overload: bool = False


@dataclass(frozen=True)
class Links:
    catalog: Catalog
    #: By ``SOURCE::name`` and ``SOURCE::name.overload``.
    targets: Mapping[str, Target]
    #: The operators that other projects' inventories have.
    external_names: Collection[str]

    def exists(self, text: str) -> bool:
        return bool(self.catalog.look_up_one(text).found)

    def resolve(self, text: str) -> Target | None:
        if text in self.targets:
            return self.targets[text]
        found = self.catalog.look_up_one(text).found
        if not found or is_glob(text):
            return None
        [(address, overloads)] = found.items()
        suffix = f".{min(overloads) or 'default'}" if overloads else ""
        return self.targets.get(f"{address}{suffix}")

    def external(self, text: str) -> str | None:
        """The name under which another project's inventory has the operator."""
        _, colon, rest = text.partition(":")
        names_inventory = colon and not rest.startswith(":")
        if names_inventory and rest in self.external_names:
            return text
        for spelling in (text, text.removeprefix("torch.ops.").replace(".", "::", 1)):
            if spelling in self.external_names:
                return spelling
        matches = [name for name in self.external_names if name.partition("::")[2] == text]
        return matches[0] if len(matches) == 1 else None


def links_of(placement: Placement, external_names: Collection[str] = ()) -> Links:
    return Links(placement.catalog, dict(_targets(placement)), external_names)


def _targets(placement: Placement) -> Iterator[tuple[str, Target]]:
    for address, home in sorted(placement.entry_places.items()):
        yield str(address), Target(home.docname, home.anchor, home.is_python)
        for overload in placement.catalog.operator(address).overloads:
            is_shown = home.overloads is None or overload.name in home.overloads
            has_anchor = is_shown and not home.is_python
            anchor = page_names.anchor(*address, overload.name) if has_anchor else home.anchor
            target = Target(home.docname, anchor, home.is_python, is_overload=True)
            yield f"{address}.{overload.label}", target
