"""Deciding whether a source means torch operators or an extension module, and which."""

from __future__ import annotations

from sphinxext_opdocs.analysis.cpp.scan_result import ScanResult
from sphinxext_opdocs.analysis.cpp.unread_registrations import grouped
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.sources.cpp import CppSpec, modules
from sphinxext_opdocs.sources.cpp.build_names import with_build_name


def registry_for(spec: CppSpec, in_cpp: ScanResult, in_python: Registry) -> Registry:
    """The operators of both languages, and the bound functions if *spec* may mean those."""
    wanted = spec.wanted_namespace
    # torch's namespaces have no dots, so "mylib._C" is a module, even if "_C" has operators too.
    is_module = "." in wanted and bool(in_cpp.modules)
    build_name = wanted.rpartition(".")[2] if is_module else wanted
    in_torch = with_build_name(in_cpp.operators, build_name)
    operators = in_torch + in_python
    if wanted in operators.namespaces:
        return operators + _beside_operators(spec, in_cpp, operators)

    # A module that the build names could have any name. So it is only chosen over a library of
    # operators if the settings point to it.
    is_named = any(spec.names_file(at.file) for found in in_cpp.modules.values() for at in found)
    may_guess = is_module or is_named or spec.namespace is not None or not operators.namespaces
    module = modules.module_named(spec, in_cpp, may_guess=may_guess)
    if module.definitions:
        # Python code binds no functions, so its problems are about other sources.
        return Registry(operators.definitions, operators.kernels, in_torch.problems) + module
    if not operators.namespaces:
        return operators + with_build_name(in_cpp.bindings, wanted)
    return operators + _unlisted(in_cpp, set(), wanted)


def _beside_operators(spec: CppSpec, in_cpp: ScanResult, operators: Registry) -> Registry:
    """What a module adds to the torch operators of the wanted namespace."""
    wanted = spec.wanted_namespace
    listed = {found.name for found in operators.definitions if found.namespace == wanted}
    module = modules.module_named(spec, in_cpp, may_guess=False)
    further = [found for found in module.definitions if found.name not in listed]
    if not any(map(modules.may_be_operator, further)):
        return _unlisted(in_cpp, listed, wanted)
    names = {found.full_name for found in further}
    kernels = [kernel for kernel in module.kernels if kernel.full_name in names]
    return Registry(further, kernels, module.problems)


def _unlisted(in_cpp: ScanResult, listed: set[str], wanted: str) -> Registry:
    if not in_cpp.is_thorough:
        return Registry()
    return Registry(problems=list(grouped(modules.unlisted_functions(in_cpp, listed, wanted))))
