"""The definitions and kernels that the files register, put together."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.model import Library, Location, Overload, Prose, dotted
from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.sources.common.collecting import Collector
from sphinxext_opdocs.sources.common.spec import ReaderSpec
from sphinxext_opdocs.sources.cpp import comments
from sphinxext_opdocs.support.errors import OpdocsError

_NAME = re.compile(r"\s*(?:(?P<namespace>\w+)::)?(?P<name>\w+)(?:\.(?P<overload>\w+))?\s*")
DISPATCH_KEY = re.compile(r"(CPU|CUDA|XPU|MPS|MTIA|HPU|PrivateUse1)$|^Composite")
_NOT_A_BACKEND = re.compile(r"Autograd[A-Z]|Autocast")


class Registry:
    def __init__(self) -> None:
        self.collector = Collector()
        #: By namespace, name and signature.
        self._definitions: dict[tuple[str, str, str], tuple[Overload, Prose | None]] = {}
        #: By namespace and ``name.overload``.
        self._backends: dict[tuple[str, str], set[str]] = {}

    def define(
        self, text: str, namespace: str, location: Location, condition: str, comment: str
    ) -> None:
        """*text* is a schema or only a name, and may have a namespace of its own."""
        own_namespace, name, overload = _parse_definition(text, location)
        namespace = own_namespace or namespace
        if not namespace:
            raise OpdocsError(
                f"{name!r} is defined outside a library macro, so its namespace is unknown"
            )
        prose = comments.prose_of(comment, name, location)
        key = (namespace, name, overload.signature)
        if key in self._definitions:  # in another file, or another branch
            overload, first_prose = self._definitions[key]
            condition, prose = _either(overload.condition, condition), first_prose or prose
        self._definitions[key] = (replace(overload, condition=condition), prose)

    def implement(self, text: str, namespace: str, dispatch_key: str) -> None:
        """A kernel that cannot be made out only goes unmentioned: it defines nothing."""
        named = _NAME.fullmatch(text)
        if named and DISPATCH_KEY.search(dispatch_key) and not _NOT_A_BACKEND.match(dispatch_key):
            key = (named["namespace"] or namespace, dotted(named["name"], named["overload"]))
            self._backends.setdefault(key, set()).add(dispatch_key)

    def library(self, spec: ReaderSpec) -> Library:
        for (namespace, name, _), (overload, prose) in self._definitions.items():
            backends = sorted(self._backends.get((namespace, dotted(name, overload.name)), ()))
            self.collector.add(namespace, name, replace(overload, backends=tuple(backends)), prose)
        return self.collector.library(spec)


def _parse_definition(text: str, location: Location) -> tuple[str, str, Overload]:
    name_only = _NAME.fullmatch(text)
    if not name_only:
        schema = parse_schema(text)
        return schema.namespace, schema.name, schema.to_overload(location)
    namespace, name, overload = name_only.groups("")
    signature = f"{dotted(name, overload)}(...)"
    return namespace, name, Overload(overload, signature, signature_unknown=True, location=location)


def _either(first: str, second: str) -> str:
    """An empty condition always holds."""
    if not first or not second:
        return ""
    return first if first == second else f"{first} || {second}"
