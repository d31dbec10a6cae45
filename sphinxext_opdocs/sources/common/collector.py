"""Gathering overloads, one declaration at a time, into a library."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager

from sphinxext_opdocs.analysis.registry import with_distinct_names
from sphinxext_opdocs.model import Library, Location, Operator, Overload, Problem, Prose
from sphinxext_opdocs.model.fault_reporting import reporting_faults
from sphinxext_opdocs.prose.fields import merge_prose
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_count


class Collector:
    """The overloads and the problems that a reader has found so far.

    A reader wraps each declaration in ``with collector.declaration(location)`` and calls ``add``
    inside it. At the end, ``library`` groups the overloads into operators.
    """

    _FILES_IN_MESSAGE = 3
    _PROBLEMS_IN_MESSAGE = 3

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        #: By namespace, then by the operator's name.
        self._overloads: dict[str, dict[str, list[tuple[Overload, Prose | None]]]] = {}
        self._count = 0

    def add(
        self, namespace: str, name: str, overload: Overload, prose: Prose | None = None
    ) -> None:
        """Add one overload of the operator *name*, with the prose that was written about it."""
        self._count += 1
        check_count(self._count, overload.location)
        self._overloads.setdefault(namespace, {}).setdefault(name, []).append((overload, prose))

    def declaration(self, location: Location) -> AbstractContextManager[None]:
        """Return a context in which a fault becomes a problem and costs only that declaration."""
        return reporting_faults(location, self.report)

    def report(self, problem: Problem) -> None:
        self.problems.append(problem)

    def library(self, spec: ReaderSpec, namespace: str | None = None) -> Library:
        """Return the operators of *namespace*, or by default of the one that *spec* asks for."""
        if namespace is None:
            namespace = self.choose_namespace(self._overloads, spec)
        by_name = self._overloads[namespace]
        operators = (_operator(name, by_name[name]) for name in sorted(by_name))
        return Library(namespace, tuple(operators), problems=tuple(self.problems))

    def choose_namespace(self, namespaces: Iterable[str], spec: ReaderSpec) -> str:
        """Return which of *namespaces* the source is about, or raise an error if it is none."""
        found = sorted(namespaces)
        if spec.wanted_namespace in found:
            return spec.wanted_namespace
        if len(found) == 1 and spec.may_take_only_namespace():
            return found[0]
        files = ", ".join(map(str, spec.paths[: self._FILES_IN_MESSAGE])) or "the source"
        if found:
            choice = f"'namespace' to one of: {', '.join(found)}."
            remedy = f"Set {choice}"
            if self.problems:
                remedy = (
                    f"It may be in code that was not read{self._causes()}. Otherwise set {choice}"
                )
            raise OpdocsError(
                f"{files} holds no operator of the namespace {spec.wanted_namespace!r}. {remedy}"
            )
        raise OpdocsError(
            f"{files} holds nothing that the kind {spec.kind!r} can read{self._causes()}. "
            "Correct 'path' or 'kind'."
        )

    def _causes(self) -> str:
        """The first problems in parentheses. No warning shows them, since the reading fails."""
        problems = list(dict.fromkeys(self.problems))
        texts = [f"{one.location}: {one.message}" for one in problems[: self._PROBLEMS_IN_MESSAGE]]
        if len(problems) > len(texts):
            texts.append(f"and {len(problems) - len(texts):,} more")
        return f" ({'; '.join(texts)})" if texts else ""


def _operator(name: str, declared: list[tuple[Overload, Prose | None]]) -> Operator:
    """Make an operator from its overloads, and join their prose into one text."""
    overloads = with_distinct_names([overload for overload, _ in declared])
    prose_by_label = {
        overload.label: prose
        for overload, (_, prose) in zip(overloads, declared, strict=True)
        if prose
    }
    whole_prose = merge_prose(prose_by_label) if prose_by_label else None
    return Operator(name, overloads, whole_prose, location=overloads[0].location)
