"""One configured source: what its reader found, with the settings applied."""

from __future__ import annotations

import contextlib
import linecache
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from sphinxext_opdocs.availability.overlays import Overlays
from sphinxext_opdocs.catalog import loading
from sphinxext_opdocs.catalog.measuring import Measurer, Progress
from sphinxext_opdocs.checks import gaps
from sphinxext_opdocs.checks.findings import Finding
from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.model import Link, Operator
from sphinxext_opdocs.sources.descriptions import description_files, read_description
from sphinxext_opdocs.sources.spec import SourceSpec

#: Given the source's name and an operator, returns its replacement, or None to drop it.
Hook = Callable[[str, Operator], Operator | None]


class Source:
    def __init__(self, spec: SourceSpec, cache: Path, hook: Hook | None = None) -> None:
        self.spec = spec
        self.name = spec.name
        self._cache = cache
        self._completed: dict[str, Operator] = {}
        with self._naming_errors():
            self._loaded = loading.load(spec.reader, cache)
            self.library = self._loaded.library
            #: Every name that the reader found, kept or not.
            self.declared = frozenset(operator.name for operator in self.library.operators)
            self.description_files = (
                description_files(spec.descriptions) if spec.descriptions else {}
            )
            kept = (self._described(op) for op in self.library.operators if self.keeps(op.name))
            hooked = (hook(self.name, operator) if hook else operator for operator in kept)
            self.operators = {operator.name: operator for operator in hooked if operator}
            if not self.operators:
                raise OpdocsError(
                    f"all {len(self.declared)} of its operators are left out. Change 'include' or "
                    "'exclude', or set 'private': True for names that start with '_'."
                )
            self._overlays = Overlays(spec.availability, self.name, self.library)
        self.version = spec.version or self.library.version
        self.detail = spec.detail or self.library.detail

    def keeps(self, name: str) -> bool:
        def matches(globs: Iterable[str]) -> bool:
            return any(fnmatchcase(name, glob.rpartition("::")[2]) for glob in globs)

        is_visible = self.spec.private or not name.startswith("_")
        return is_visible and matches(self.spec.include) and not matches(self.spec.exclude)

    def completed(self, names: Iterable[str], progress: Progress | None) -> dict[str, Operator]:
        """The named operators with their availability. Without *progress*, nothing is measured."""
        wanted = list(dict.fromkeys(names))
        operators = [self.operators[name] for name in wanted if name not in self._completed]
        with self._naming_errors():
            if operators and progress and self.spec.probe:
                operators = self._measurer.measure(operators, progress)
        self._completed.update((op.name, self._overlays.applied_to(op)) for op in operators)
        return {name: self._completed[name] for name in wanted}

    def findings(self) -> list[Finding]:
        """What is wrong with the source's own files, whatever the pages say."""
        found = [
            gaps.unreadable(self.name, p, linecache.getline(p.location.file, p.location.line))
            for p in self.library.problems
        ]
        for row in self._overlays.unmatched:
            message = f"the row names {row.name}, which {self.name!r} lacks. Correct or remove it."
            found.append(
                Finding("stale", f"{self.name}::{''.join(row.name.split())}", row.location, message)
            )
        return found

    @cached_property
    def _measurer(self) -> Measurer:
        assert self.spec.probe is not None
        reader, live = self.spec.reader, self._loaded
        is_live = reader.kind == "torch"
        if not is_live:
            package = self.library.namespace.partition(".")[0]
            namespace = "aten" if package == "torch" else package
            reader = replace(reader, kind="torch", paths=(), namespace=namespace, python=())
            live = loading.load(reader, self._cache)
        return Measurer(reader, live, self.spec.probe, self._cache, is_live=is_live)

    def _described(self, operator: Operator) -> Operator:
        if file := self.description_files.get(operator.name):
            operator = replace(operator, prose=read_description(file) or operator.prose)
        if pattern := self.spec.implementation:
            target = pattern.replace("{name}", operator.name)
            target = target.replace("{snake_name}", snake_case(operator.name))
            operator = replace(operator, links=(*operator.links, Link("Implementation", target)))
        return operator

    @contextlib.contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except OpdocsError as error:
            location = error.location or self.spec.location
            raise OpdocsError(f"source {self.name!r}: {error.message}", location) from None


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
