"""Finding the Python functions that wrap operators, by importing them."""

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
    """Give each operator its Python wrappers, ahead of those that its reader has found.

    A wrapper is named in the setting ``wrappers``, or has the operator's name in one of the
    holders, which are the modules and classes in the setting ``python``.
    """
    holder_names = (
        spec.default_wrapper_modules(library.namespace) if spec.python is None else spec.python
    )
    holders = {name: importing.import_object(name, "python") for name in holder_names}
    operators = []
    for operator in library.operators:
        found = (*_configured(operator.name, spec), *_same_named(operator.name, holders, spec))
        by_name = {wrapper.name: wrapper for wrapper in found}
        from_reader = (wrapper for wrapper in operator.wrappers if wrapper.name not in by_name)
        operators.append(replace(operator, wrappers=(*by_name.values(), *from_reader)))
    # PyTorch's docstrings point into its own site, so only their first paragraphs stand alone.
    is_pytorch = any(map(aten_wrapper_modules.is_pytorchs, (*holder_names, library.namespace)))
    detail = "summary" if is_pytorch else library.detail
    return replace(library, operators=tuple(operators), detail=detail)


def _configured(operator: str, spec: ReaderSpec) -> Iterator[Wrapper]:
    """Yield the wrapper that the setting ``wrappers`` names for *operator*, if it names one."""
    if name := spec.wrappers.get(operator):
        member = importing.import_object(name, "wrappers")
        if not callable(member):
            raise OpdocsError(f"{name!r} is not callable. Correct the 'wrappers' setting.")
        holder = importing.import_object(name.rpartition(".")[0], "wrappers")
        yield _wrapper(name, holder, member, spec)


def _same_named(operator: str, holders: Mapping[str, Any], spec: ReaderSpec) -> Iterator[Wrapper]:
    """Yield the functions, methods and properties of *holders* that are named like *operator*."""
    for holder_name, holder in holders.items():
        name = aten_wrapper_modules.member_name(holder_name, operator)
        member = getattr(holder, name, None) if name else None
        is_property = inspect.isclass(holder) and inspect.isdatadescriptor(member)
        if is_property or (callable(member) and not inspect.isclass(member)):
            yield _wrapper(f"{holder_name}.{name}", holder, member, spec)


def _wrapper(name: str, holder: Any, member: Any, spec: ReaderSpec) -> Wrapper:
    function = callables.original_function(member)
    short_name = name.rpartition(".")[2]
    documented = callables.docstring_owner(holder, short_name, function)
    return Wrapper(
        name,
        callables.parameters_of(function, short_name),
        callables.prose_of(documented, short_name, spec.napoleon),
    )
