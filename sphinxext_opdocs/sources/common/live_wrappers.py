"""Finding the Python callables that stand for operators."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sphinxext_opdocs.model import Library, Wrapper
from sphinxext_opdocs.sources.common import aten_wrapper_modules, callables
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.support import importing
from sphinxext_opdocs.support.errors import OpdocsError


def with_wrappers(library: Library, spec: ReaderSpec) -> Library:
    """Attach the callables that ``wrappers`` names, and the same-named ones of ``python``."""
    holder_names = spec.default_holders(library.namespace) if spec.python is None else spec.python
    found = {name: importing.import_object(name, "python") for name in holder_names}
    operators = []
    for operator in library.operators:
        every = (*_named(operator.name, spec), *_same_named(operator.name, found, spec))
        wrappers = {wrapper.name: wrapper for wrapper in every}
        known = (wrapper for wrapper in operator.wrappers if wrapper.name not in wrappers)
        operators.append(replace(operator, wrappers=(*wrappers.values(), *known)))
    # PyTorch's docstrings point into its own site, so only their first paragraphs stand alone.
    is_pytorch = any(map(aten_wrapper_modules.is_pytorchs, (*holder_names, library.namespace)))
    detail = "summary" if is_pytorch else library.detail
    return replace(library, operators=tuple(operators), detail=detail)


def _named(operator: str, spec: ReaderSpec) -> Iterator[Wrapper]:
    if name := spec.wrappers.get(operator):
        member = importing.import_object(name, "wrappers")
        if not callable(member):
            raise OpdocsError(f"{name!r} is not callable. Correct the 'wrappers' setting.")
        holder_name = name.rpartition(".")[0]
        yield _wrap(name, importing.import_object(holder_name, "wrappers"), member, spec)


def _same_named(operator: str, found: Mapping[str, Any], spec: ReaderSpec) -> Iterator[Wrapper]:
    for holder_name, holder in found.items():
        name = aten_wrapper_modules.member_name(holder_name, operator)
        member = getattr(holder, name, None) if name else None
        is_property = inspect.isclass(holder) and inspect.isdatadescriptor(member)
        if is_property or (callable(member) and not inspect.isclass(member)):
            yield _wrap(f"{holder_name}.{name}", holder, member, spec)


def _wrap(name: str, holder: Any, member: Any, spec: ReaderSpec) -> Wrapper:
    member, short_name = callables.authored(member), name.rpartition(".")[2]
    documenting = callables.documenting(holder, short_name, member)
    return Wrapper(
        name,
        callables.parameters_of(member, short_name),
        callables.prose_of(documenting, short_name, spec.napoleon),
    )
