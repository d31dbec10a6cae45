"""Where a reference to an operator leads."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from sphinxext_opdocs.catalog.selection import Lookup, is_glob
from sphinxext_opdocs.extension.placement import Placement
from sphinxext_opdocs.render import names


@dataclass(frozen=True)
class Target:
    docname: str
    anchor: str
    is_python: bool = False
    is_overload: bool = False


class Links:
    def __init__(self, placement: Placement, external_names: Collection[str]) -> None:
        """*external_names* are the operators that intersphinx knows."""
        # A reference alone loads no source: it may well be meant for another project.
        self._catalog = placement.catalog.loaded_only()
        self._external_names = external_names
        self.targets: dict[str, Target] = {}
        for address, home in sorted(placement.homes.items()):
            self.targets[str(address)] = Target(home.docname, home.anchor, home.is_python)
            for overload in self._catalog.operator(address).overloads:
                is_shown = home.overloads is None or overload.name in home.overloads
                anchor = home.anchor
                if is_shown and not home.is_python:
                    anchor = names.anchor(*address, overload.name)
                name = f"{address}.{overload.name or 'default'}"
                self.targets[name] = Target(home.docname, anchor, home.is_python, is_overload=True)

    def look_up(self, text: str) -> Lookup:
        lookup = self._catalog.look_up(text)
        return Lookup(ambiguous=tuple(lookup.found)) if len(lookup.found) > 1 else lookup

    def exists(self, text: str) -> bool:
        return bool(self.look_up(text).found)

    def resolve(self, text: str) -> Target | None:
        if text in self.targets:
            return self.targets[text]
        for address, overloads in () if is_glob(text) else self.look_up(text).found.items():
            suffix = f".{min(overloads) or 'default'}" if overloads else ""
            return self.targets.get(f"{address}{suffix}")
        return None

    def external(self, text: str) -> str | None:
        """The name under which another project's inventory has the operator."""
        inventory, colon, rest = text.partition(":")
        if colon and not rest.startswith(":") and rest in self._external_names:
            return f"{inventory}:{rest}"
        for spelling in (text, text.removeprefix("torch.ops.").replace(".", "::", 1)):
            if spelling in self._external_names:
                return spelling
        matches = [name for name in self._external_names if name.partition("::")[2] == text]
        return matches[0] if len(matches) == 1 else None
