"""The definitions and kernels that source files register, put together."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.cpp.guards import either
from sphinxext_opdocs.model import Library, Location, Overload, Problem, Prose, dotted
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.sources.common.collector import Collector, reporting_faults
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import check_count

_NAME = re.compile(r"\s*(?:(?P<namespace>\w+)::)?(?P<name>\w+)(?:\.(?P<overload>\w+))?\s*")
_BACKEND = re.compile(r"(?!Auto)\w*(CPU|CUDA|XPU|MPS|MTIA|HPU|XLA|PrivateUse1)|Composite\w+")
#: The key of a kernel that is registered without one.
CATCH_ALL = "CompositeImplicitAutograd"


@dataclass(frozen=True)
class OperatorDefinition:
    namespace: str
    name: str
    overload: Overload
    prose: Prose | None = None

    @classmethod
    def parse(cls, text: str, namespace: str, location: Location) -> OperatorDefinition:
        """*text* is a schema or only a name, and may have a namespace of its own."""
        if name_only := _NAME.fullmatch(text):
            own_namespace, name, label = name_only.groups("")
            signature = f"{dotted(name, label)}(...)"
            overload = Overload(label, signature, signature_unknown=True, location=location)
        else:
            schema = parse_schema(text)
            own_namespace, name = schema.namespace, schema.name
            overload = schema.to_overload(location)
        if not own_namespace and not namespace:
            raise OpdocsError(
                f"{name!r} is defined outside a library macro, so its namespace is unknown",
                code="no-namespace",
                subject=name,
            )
        return cls(own_namespace or namespace, name, overload)

    @property
    def full_name(self) -> str:
        return dotted(self.name, self.overload.name)


@dataclass(frozen=True)
class Kernel:
    namespace: str
    #: ``name.overload``
    full_name: str
    key: str
    #: How the reader of its language finds the function.
    function: Any = None

    @classmethod
    def parse(cls, text: str, namespace: str, key: str, function: Any) -> Kernel:
        named = _NAME.fullmatch(text.partition("(")[0])
        if not named:
            raise OpdocsError(f"{text!r} is no operator's name", code="bad-kernel", subject=text)
        name = dotted(named["name"], named["overload"]).removesuffix(".default")
        key = CATCH_ALL if key in ("", "CatchAll") else key
        return cls(named["namespace"] or namespace, name, key, function)


Completion = Callable[[list[OperatorDefinition]], Iterable[OperatorDefinition]]


@dataclass
class Registry:
    definitions: list[OperatorDefinition] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    #: Each with the namespace that it is about, if that is known.
    problems: list[tuple[str, Problem]] = field(default_factory=list)

    def define(self, definition: OperatorDefinition) -> None:
        self.definitions.append(definition)
        check_count(len(self.definitions), definition.overload.location)

    def report(self, problem: Problem, namespace: str = "") -> None:
        self.problems.append((namespace, problem))

    def declaration(self, location: Location, namespace: str = "") -> AbstractContextManager[None]:
        return reporting_faults(location, partial(self.report, namespace=namespace))

    @property
    def namespaces(self) -> set[str]:
        return {definition.namespace for definition in self.definitions}

    def __add__(self, other: Registry) -> Registry:
        return Registry(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    def renamed(self, rename: Callable[[str], str]) -> Registry:
        return Registry(
            [replace(found, namespace=rename(found.namespace)) for found in self.definitions],
            [replace(found, namespace=rename(found.namespace)) for found in self.kernels],
            [(rename(namespace), problem) for namespace, problem in self.problems],
        )

    def kernels_by_name(self, namespace: str) -> dict[str, list[Kernel]]:
        found: dict[str, list[Kernel]] = {}
        for kernel in self.kernels:
            if kernel.namespace == namespace:
                found.setdefault(kernel.full_name, []).append(kernel)
        return found

    def library(self, spec: ReaderSpec, complete: Completion = iter) -> Library:
        collector = Collector()
        collector.problems += (problem for _, problem in self.problems)
        namespace = collector.choose_namespace(self.namespaces, spec)
        kernels = self.kernels_by_name(namespace)
        for found in complete(_merged(d for d in self.definitions if d.namespace == namespace)):
            keys = {kernel.key for kernel in kernels.get(found.full_name, ())}
            backends = tuple(sorted(filter(_BACKEND.fullmatch, keys)))
            overload = replace(found.overload, backends=backends)
            collector.add(namespace, found.name, overload, found.prose)
        own = (problem for about, problem in self.problems if about in ("", namespace))
        return replace(collector.library(spec, namespace), problems=tuple(dict.fromkeys(own)))


def _merged(definitions: Iterable[OperatorDefinition]) -> list[OperatorDefinition]:
    """An overload may be defined again in another file or another branch."""
    merged: dict[str, OperatorDefinition] = {}
    unconditional: dict[object, str] = {}
    for found in definitions:
        overload, key = found.overload, found.overload.signature
        if not overload.condition:  # a fallback in Python may spell the types otherwise
            names = (found.full_name, *(argument.name for argument in overload.arguments))
            key = unconditional.setdefault(names, key)
        first = merged.setdefault(key, found)
        both = replace(
            first.overload,
            condition=either(first.overload.condition, overload.condition),
            tags=tuple(sorted({*first.overload.tags, *overload.tags})),
        )
        merged[key] = replace(first, overload=both, prose=first.prose or found.prose)
    return list(merged.values())
