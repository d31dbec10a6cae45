"""Gathering overloads, one declaration at a time, into a library."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace

from sphinxext_opdocs.model import Library, Location, Operator, Overload, Problem, Prose
from sphinxext_opdocs.model.fault_reporting import reporting_faults
from sphinxext_opdocs.prose.fields import joined
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_count


class Collector:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._overloads: dict[str, dict[str, list[tuple[Overload, Prose | None]]]] = {}
        self._count = 0

    def add(
        self, namespace: str, name: str, overload: Overload, prose: Prose | None = None
    ) -> None:
        self._count += 1
        check_count(self._count, overload.location)
        self._overloads.setdefault(namespace, {}).setdefault(name, []).append((overload, prose))

    def declaration(self, location: Location) -> AbstractContextManager[None]:
        return reporting_faults(location, self.report)

    def report(self, problem: Problem) -> None:
        self.problems.append(problem)

    def library(self, spec: ReaderSpec, namespace: str | None = None) -> Library:
        if namespace is None:
            namespace = self.choose_namespace(self._overloads, spec)
        operators = (_operator(*item) for item in sorted(self._overloads[namespace].items()))
        return Library(namespace, tuple(operators), problems=tuple(self.problems))

    def choose_namespace(self, namespaces: Iterable[str], spec: ReaderSpec) -> str:
        found = sorted(namespaces)
        if spec.wanted_namespace in found:
            return spec.wanted_namespace
        if len(found) == 1 and spec.may_take_only_namespace():
            return found[0]
        files = ", ".join(map(str, spec.paths[:3])) or "the source"
        if found:
            raise OpdocsError(
                f"{files} holds no operator of the namespace {spec.wanted_namespace!r}. "
                f"Set 'namespace' to one of: {', '.join(found)}."
            )
        first = self.problems[0] if self.problems else None
        cause = f" ({first.location}: {first.message})" if first else ""
        raise OpdocsError(
            f"{files} holds nothing that the kind {spec.kind!r} can read{cause}. "
            "Correct 'path' or 'kind'."
        )


def _operator(name: str, declared: list[tuple[Overload, Prose | None]]) -> Operator:
    overloads = with_distinct_names([overload for overload, _ in declared])
    parts = {o.label: prose for o, (_, prose) in zip(overloads, declared, strict=True) if prose}
    return Operator(
        name, overloads, joined(parts) if parts else None, location=overloads[0].location
    )


def with_distinct_names(overloads: list[Overload]) -> tuple[Overload, ...]:
    """Name each overload that shares its name after its own arguments, never its position."""
    shared = {name for name, n in Counter(o.name for o in overloads).items() if n > 1}
    seen: Counter[str] = Counter()
    named = []
    for overload in overloads:
        name = overload.name
        if name in shared:
            words = [f"{a.type.replace('[]', 'List')} {a.name}" for a in overload.arguments]
            name = "_".join(re.findall(r"[^\W_]+", " ".join([name, *words]))) or "void"
        seen[name] += 1
        named.append(replace(overload, name=name if seen[name] == 1 else f"{name}_{seen[name]}"))
    return tuple(named)
