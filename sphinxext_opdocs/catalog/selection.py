"""Finding operators by the names that people write."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from sphinxext_opdocs.catalog.source import Hook, Source
from sphinxext_opdocs.model import Operator, Overload
from sphinxext_opdocs.sources.spec import SourceSpec


class Address(NamedTuple):
    source: str
    name: str

    def __str__(self) -> str:
        return f"{self.source}::{self.name}"


@dataclass(frozen=True)
class Lookup:
    """What a name or glob stands for."""

    #: Each operator, with the names of the chosen overloads; None for all of them.
    found: dict[Address, frozenset[str] | None] = field(default_factory=dict)
    #: The likeliest readings of a name that was not found, as source and the rest of the name.
    tried: tuple[Address, ...] = ()
    #: The candidates, when a bare name is in several sources.
    ambiguous: tuple[Address, ...] = ()


class Catalog:
    """All sources, each loaded on first use."""

    def __init__(
        self, specs: Mapping[str, SourceSpec], cache: Path, hook: Hook | None = None
    ) -> None:
        self.specs = specs
        self.loaded: dict[str, Source] = {}
        self._cache = cache
        self._hook = hook

    def source(self, name: str) -> Source:
        if name not in self.loaded:
            self.loaded[name] = Source(self.specs[name], self._cache, self._hook)
        return self.loaded[name]

    def loaded_only(self) -> Catalog:
        catalog = Catalog({name: self.specs[name] for name in self.loaded}, self._cache)
        catalog.loaded = self.loaded
        return catalog

    def operator(self, address: Address) -> Operator:
        return self.source(address.source).operators[address.name]

    def look_up(self, text: str) -> Lookup:
        tried: list[Address] = []
        for readings in self._readings(text.removesuffix("()")):
            tried = tried or readings
            hits = [found for reading in readings if (found := self._matches(reading))]
            if len(hits) > 1 and not is_glob(text):
                return Lookup(ambiguous=tuple(next(iter(found)) for found in hits))
            if hits:
                return Lookup({key: value for found in hits for key, value in found.items()})
        return Lookup(tried=tuple(tried))

    def _readings(self, text: str) -> Iterator[list[Address]]:
        """The ways to split *text* into source and name, the most explicit first."""
        separator = "::" if "::" in text else "."
        text = text.removeprefix("torch.ops.")
        yield list(_behind_prefix(text, separator, {name: name for name in self.specs}))
        if separator == "::" and text.partition("::")[0] in self.specs:
            return
        namespaces = {name: self.source(name).library.namespace for name in self.specs}
        yield list(_behind_prefix(text, separator, namespaces))
        if separator == ".":
            yield [Address(name, text) for name in self.specs]

    def _matches(self, reading: Address) -> dict[Address, frozenset[str] | None]:
        operators = self.source(reading.source).operators
        if reading.name in operators:
            return {reading: None}
        name, dot, overload = reading.name.partition(".")
        names: Iterable[str] = [name] if name in operators else []
        if is_glob(name):
            names = (candidate for candidate in operators if fnmatchcase(candidate, name))
        found: dict[Address, frozenset[str] | None] = {}
        for match in names:
            chosen = frozenset(o.name for o in operators[match].overloads if _is(o, overload))
            if chosen or not dot:
                found[Address(reading.source, match)] = chosen if dot else None
        return found


def is_glob(text: str) -> bool:
    return bool(re.search(r"[*?\[]", text))


def _behind_prefix(text: str, separator: str, prefixes: Mapping[str, str]) -> Iterator[Address]:
    for source, prefix in prefixes.items():
        if text.startswith(prefix + separator):
            yield Address(source, text[len(prefix + separator) :])


def _is(overload: Overload, pattern: str) -> bool:
    return fnmatchcase(overload.name or "default", pattern)
