"""Deciding whether a source means torch operators or an extension module, and which."""

from __future__ import annotations

from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.scan_result import ScanResult
from sphinxext_opdocs.analysis.cpp.unread_registrations import UNOPENED_MODULE, grouped
from sphinxext_opdocs.analysis.python.generated_modules import generated_modules
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.sources.cpp import CppSpec, modules
from sphinxext_opdocs.sources.cpp.build_names import with_build_name
from sphinxext_opdocs.sources.cpp.build_variants import told_apart


def registry_for(spec: CppSpec, in_cpp: ScanResult, in_python: Registry) -> Registry:
    """The operators of both languages, and the bound functions if *spec* may mean those."""
    wanted = spec.wanted_namespace
    # torch's namespaces have no dots, so "mylib._C" is a module, even if "_C" has operators too.
    is_module = "." in wanted and bool(in_cpp.modules)
    build_name = wanted.rpartition(".")[2] if is_module else wanted
    in_torch = with_build_name(in_cpp.operators, build_name)
    operators = told_apart(in_torch + _with_made_up_namespace(in_python, spec))
    if wanted in operators.namespaces and not in_cpp.modules:
        # Bindings that nothing calls are for another build, and are no torch operators anyway.
        return operators
    in_torch, operators = map(_warning_of_unopened_modules, (in_torch, operators))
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


def _with_made_up_namespace(in_python: Registry, spec: CppSpec) -> Registry:
    """What Python registers through a generated module is in the namespace that the build names."""
    made_up = {module.namespace for module in generated_modules(spec.paths, spec.memo)}
    definitions = [
        replace(found, has_guessed_namespace=found.namespace in made_up)
        for found in in_python.definitions
    ]
    marked = replace(in_python, definitions=definitions)
    if len(made_up) != 1 or spec.wanted_namespace in in_python.namespaces:
        return marked
    return marked.renamed(lambda name: spec.wanted_namespace if name in made_up else name)


def _warning_of_unopened_modules(registry: Registry) -> Registry:
    return registry.renamed(lambda namespace: "" if namespace == UNOPENED_MODULE else namespace)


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
