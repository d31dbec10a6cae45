"""The loaded sources, and finding their operators by the names that people write."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple

from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.model import Location, Operator, Prose
from sphinxext_opdocs.overlays.overlay_file import SupportClaim


class Address(NamedTuple):
    """An operator of a source. Its ``str`` is ``SOURCE::name``."""

    source: str
    name: str

    def __str__(self) -> str:
        return f"{self.source}::{self.name}"


#: Operators, each with the names of its chosen overloads, or None for all of them.
Chosen = dict[Address, frozenset[str] | None]


@dataclass(frozen=True)
class DescriptionFile:
    """A file in a source's ``descriptions`` folder."""

    location: Location
    prose: Prose | None


@dataclass(frozen=True)
class Source:
    """What a reader found, with the settings applied. Dtypes are filled in later."""

    name: str
    namespace: str
    operators: Mapping[str, Operator]
    version: str = ""
    detail: Literal["full", "summary"] = "full"
    check: Literal["all", "listed", "none"] = "all"
    #: The line of the settings that defines it.
    location: Location | None = None
    #: Names that the reader found, and that the settings or a handler left out.
    left_out: frozenset[str] = frozenset()
    descriptions_folder: Path | None = None
    #: The description files whose name no operator has, by that name.
    unused_descriptions: Mapping[str, DescriptionFile] = field(default_factory=dict)
    #: What is wrong with its own files, whatever the pages say.
    findings: tuple[Finding, ...] = ()
    #: The rows of its availability files that are about it.
    rows: frozenset[Location] = frozenset()
    #: The rows of its backends' lists that are about none of its operators.
    other_rows: tuple[SupportClaim, ...] = ()

    @property
    def addresses(self) -> list[Address]:
        return [Address(self.name, name) for name in self.operators]


@dataclass(frozen=True)
class Lookup:
    """What a name or glob stands for."""

    found: Chosen = field(default_factory=dict)
    #: The likeliest readings of a name that was not found, as source and the rest of the name.
    tried: tuple[Address, ...] = ()
    #: The candidates, when a name could mean several operators.
    ambiguous: tuple[Address, ...] = ()


@dataclass(frozen=True)
class Catalog:
    """The loaded sources, by name."""

    sources: Mapping[str, Source]
    #: Configured, but not loaded because no page uses them.
    unused: tuple[str, ...] = ()

    def operator(self, address: Address) -> Operator:
        return self.sources[address.source].operators[address.name]

    def look_up(self, text: str) -> Lookup:
        """What a name or glob stands for, such as ``mylib::blur.out``, ``mylib.b*`` or ``blur``."""
        tried: list[Address] = []
        for readings in self._readings(text.removesuffix("()")):
            if not tried:
                tried = readings
            hits = [found for found in map(self._matches, readings) if found]
            if len(hits) > 1 and not is_glob(text):
                return Lookup(ambiguous=tuple(next(iter(found)) for found in hits))
            if hits:
                united: Chosen = {}
                for found in hits:
                    united.update(found)
                return Lookup(united)
        return Lookup(tried=tuple(tried))

    def look_up_one(self, text: str) -> Lookup:
        """Like ``look_up``, but a glob that matches several operators is ambiguous."""
        lookup = self.look_up(text)
        return Lookup(ambiguous=tuple(lookup.found)) if len(lookup.found) > 1 else lookup

    def _readings(self, text: str) -> Iterator[list[Address]]:
        """The ways to split *text* into a source and a name, in groups from the most explicit."""
        separator = "::" if "::" in text else "."
        text = text.removeprefix("torch.ops.")
        source_names = {name: name for name in self.sources}
        yield _behind_prefix(text, separator, source_names)
        if separator == "::" and text.partition("::")[0] in self.sources:
            return
        namespaces = {source.name: source.namespace for source in self.sources.values()}
        yield _behind_prefix(text, separator, namespaces)
        # Without a prefix, it may be an operator of any source.
        if separator == ".":
            yield [Address(name, text) for name in self.sources]

    def _matches(self, reading: Address) -> Chosen:
        """The operators of one source that match ``name`` or ``name.overload``, or such a glob."""
        operators = self.sources[reading.source].operators
        if reading.name in operators:
            return {reading: None}
        found: Chosen = {}
        if "." in reading.name:
            # An operator's own name may have a dot, as that of a submodule's function does.
            name, _, overload_glob = reading.name.rpartition(".")
            for match in _names_like(name, operators):
                overloads = operators[match].overloads
                if chosen := [o.name for o in overloads if fnmatchcase(o.label, overload_glob)]:
                    found[Address(reading.source, match)] = frozenset(chosen)
        for match in _names_like(reading.name, operators):
            found[Address(reading.source, match)] = None
        return found


def _names_like(name: str, operators: Mapping[str, Operator]) -> list[str]:
    if is_glob(name):
        return [candidate for candidate in operators if fnmatchcase(candidate, name)]
    return [name] if name in operators else []


def by_source(addresses: Iterable[Address]) -> dict[str, list[Address]]:
    """Group *addresses* by source, in the order given and without repeats."""
    groups: dict[str, list[Address]] = {}
    for address in dict.fromkeys(addresses):
        groups.setdefault(address.source, []).append(address)
    return groups


def is_glob(text: str) -> bool:
    return bool(re.search(r"[*?\[]", text))


def _behind_prefix(text: str, separator: str, prefixes: Mapping[str, str]) -> list[Address]:
    """For each source whose prefix *text* starts with, the rest of *text* as a name in it."""
    return [
        Address(source, text.removeprefix(prefix + separator))
        for source, prefix in prefixes.items()
        if text.startswith(prefix + separator)
    ]
