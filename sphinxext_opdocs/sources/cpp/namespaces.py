"""Matching the namespaces in C++ files with the one that a source asks for.

A namespace is often a macro that only the build sets, as in
``TORCH_LIBRARY(TORCH_EXTENSION_NAME, m)``. Its value is then inferred from the source's namespace.
"""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.cpp.scan_result import ScanResult
from sphinxext_opdocs.analysis.cpp.unread_registrations import Cause, Unread, grouped
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec

#: A macro that was left unexpanded: words in capitals, joined by underscores.
_BUILD_MACRO = re.compile(r"TORCH_EXTENSION_NAME|\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")


def registry_for(spec: ReaderSpec, in_cpp: ScanResult, in_python: Registry) -> Registry:
    """The operators of both languages, and the pybind11 functions if *spec* may mean those."""
    operators = with_build_name(in_cpp.operators, spec.wanted_namespace) + in_python
    bindings = _wanted_bindings(in_cpp.bindings, spec, operators.namespaces)
    if in_cpp.is_thorough and not bindings.definitions:
        operators.problems += grouped(_unlisted_bindings(in_cpp, operators, spec.wanted_namespace))
    return operators + bindings


def _unlisted_bindings(in_cpp: ScanResult, operators: Registry, wanted: str) -> list[Unread]:
    """The functions of each module that the build names, if any of them may be an operator.

    Such a module may well be the library that the user means. One with a name of its own is
    another namespace, and one whose functions have no tensors only holds utilities.
    """
    listed = {found.name for found in operators.definitions if found.namespace == wanted}
    unlisted = [found for found in in_cpp.bindings.definitions if found.name not in listed]
    unread = []
    for module, opened_at in in_cpp.modules.items():
        if not (macro := _BUILD_MACRO.search(module)):
            continue
        functions = [found for found in unlisted if found.namespace.partition(".")[0] == module]
        places = [found.overload.location or opened_at for found in functions]
        unread_places = [
            problem.location for about, problem in in_cpp.bindings.problems if about == module
        ]
        if unread_places or any(_may_have_tensor(found.overload) for found in functions):
            message = (
                f"the functions of the pybind11 module {module} are not listed, since the files "
                f"also have torch operators. Set {macro[0]} in 'defines', and list them with a "
                "source that has that name"
            )
            cause = Cause(module, message, wanted, declared_at=opened_at)
            unread += [Unread(cause, place) for place in places + unread_places]
    return unread


def _may_have_tensor(overload: Overload) -> bool:
    types = [value.type for value in (*overload.arguments, *overload.returns)]
    return overload.signature_unknown or any("tensor" in type_.lower() for type_ in types)


def with_build_name(registry: Registry, wanted: str) -> Registry:
    """Replace the build's macro in each namespace by the value that makes one of them *wanted*.

    The shortest such value wins. With the namespaces ``EXT_NAME`` and ``EXT_NAME_cache``, the
    source ``_C_cache`` makes the macro ``_C``, and so means the second.
    """
    namespaces = registry.namespaces | {kernel.namespace for kernel in registry.kernels}
    values = []
    for namespace in namespaces - {wanted}:
        pattern, has_macro = _BUILD_MACRO.subn("(.+)", namespace, count=1)
        match = re.fullmatch(pattern, wanted) if has_macro else None
        if match:
            values.append(match[1])
    value = min(values, key=len, default=wanted)

    def expanded(namespace: str) -> str:
        return namespace if namespace == wanted else _BUILD_MACRO.sub(value, namespace, count=1)

    return registry.renamed(expanded)


def _wanted_bindings(
    bindings: Registry, spec: ReaderSpec, operator_namespaces: set[str]
) -> Registry:
    """The pybind11 functions, if *spec* names their module or the files have no operators."""
    wanted = spec.wanted_namespace
    if wanted in operator_namespaces:
        return Registry()
    # A module that the build names could have any name. So it is only chosen over a library of
    # operators when the user has set 'namespace'.
    if not operator_namespaces or spec.namespace is not None:
        bindings = with_build_name(bindings, wanted)
    # The module that Python imports as ``mylib._C`` calls itself ``_C``.
    bindings = bindings.renamed(lambda module: wanted if wanted.endswith(f".{module}") else module)
    if wanted in bindings.namespaces or not operator_namespaces:
        return bindings
    return Registry()
