"""Choosing the pybind11 or nanobind module that a source asks for."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.bound_functions import has_tensor, registry_of
from sphinxext_opdocs.analysis.cpp.scan_result import ScanResult
from sphinxext_opdocs.analysis.cpp.unread_registrations import Cause, Unread
from sphinxext_opdocs.analysis.registry import OperatorDefinition, Registry
from sphinxext_opdocs.model import Problem
from sphinxext_opdocs.sources.cpp import CppSpec
from sphinxext_opdocs.sources.cpp.build_names import BUILD_MACRO, build_value

_FILES_IN_MESSAGE = 3


def module_named(spec: CppSpec, in_cpp: ScanResult, *, may_guess: bool) -> Registry:
    """The functions of the wanted module. A submodule's or a class's have dotted names.

    With *may_guess*, a module that the build names is taken to be the wanted one.
    """
    wanted = spec.wanted_namespace
    full_names = _full_names(in_cpp, wanted, may_guess=may_guess)
    opened = [at for name in full_names for at in in_cpp.modules[name]]
    # A folder may hold other extensions too. So a file that the user has named wins.
    chosen = [at for at in opened if spec.names_file(at.file)] or opened
    files = {at.file for at in chosen}
    other_files = {at.file for at in opened} - files

    def full_name(namespace: str) -> str:
        module, dot, inner = namespace.partition(".")
        return full_names.get(module, module) + dot + inner

    registry = registry_of([one for one in in_cpp.bound if one.module_file in files])
    registry.problems = [
        (about, problem)
        for about, problem in in_cpp.bindings.problems
        if problem.location.file not in other_files
    ]
    registry = _with_dotted_names(registry.renamed(full_name), wanted)
    if len(files) > 1:
        registry.report(Problem(chosen[0], _several_modules(files), "duplicate", wanted), wanted)
    return registry if wanted in registry.namespaces else Registry(problems=registry.problems)


def _full_names(in_cpp: ScanResult, wanted: str, *, may_guess: bool) -> dict[str, str]:
    """For each module that is *wanted* or holds it, the name that Python imports it by."""
    namespaces = in_cpp.bindings.namespaces | set(in_cpp.modules)
    by_own_name: dict[str, str] = {}
    by_guess: dict[str, str] = {}
    # The longest come first, since "mylib._C.image" means the submodule if there is one.
    for namespace in sorted(namespaces, key=len, reverse=True):
        module, dot, inner = namespace.partition(".")
        full_name = wanted.removesuffix(dot + inner)
        if inner and full_name == wanted:
            continue
        # The module that Python imports as ``mylib._C`` calls itself ``_C``.
        last_name = full_name.rpartition(".")[2]
        if module == last_name:
            by_own_name.setdefault(module, full_name)
        elif may_guess and build_value([module], last_name):
            by_guess.setdefault(module, full_name)
    return by_own_name or by_guess


def _with_dotted_names(registry: Registry, wanted: str) -> Registry:
    """Move what lies inside the module *wanted* to its namespace: ``blur`` of ``wanted.image``
    becomes ``image.blur``.
    """

    def prefix(namespace: str) -> str:
        inner = namespace.removeprefix(f"{wanted}.")
        return "" if inner == namespace else f"{inner}."

    definitions = []
    for found in registry.definitions:
        before = prefix(found.namespace)
        overload = replace(found.overload, signature=before + found.overload.signature)
        definitions.append(replace(found, name=before + found.name, overload=overload))
    kernels = [
        replace(kernel, full_name=prefix(kernel.namespace) + kernel.full_name)
        for kernel in registry.kernels
    ]
    moved = Registry(definitions, kernels, registry.problems)
    return moved.renamed(lambda namespace: wanted if prefix(namespace) else namespace)


def _several_modules(files: set[str]) -> str:
    names = sorted(map(os.path.basename, files))
    more = " and more" if len(names) > _FILES_IN_MESSAGE else ""
    first_names = ", ".join(names[:_FILES_IN_MESSAGE])
    return (
        f"{len(names)} files each open a module ({first_names}{more}), and their functions are "
        "listed together. Make a source for each, and name its own file in 'path'"
    )


def may_be_operator(definition: OperatorDefinition) -> bool:
    """A function that has nothing to do with tensors is only a utility."""
    return definition.overload.signature_unknown or has_tensor(definition.overload)


def unlisted_functions(in_cpp: ScanResult, listed: set[str], wanted: str) -> Iterator[Unread]:
    """The functions of each module that the build names, if any of them may be an operator.

    Such a module may well be the library that the user means. One with a name of its own is
    another namespace. *listed* are the names of the source's torch operators.
    """
    unlisted = [found for found in in_cpp.bindings.definitions if found.name not in listed]
    for module, (opened_at, *_) in in_cpp.modules.items():
        if not BUILD_MACRO.search(module):
            continue
        functions = [found for found in unlisted if found.namespace.partition(".")[0] == module]
        places = [found.overload.location or opened_at for found in functions]
        unread_places = [
            problem.location for about, problem in in_cpp.bindings.problems if about == module
        ]
        if unread_places or any(map(may_be_operator, functions)):
            message = (
                f"the functions of the pybind11 module {module} are not listed, since the files "
                "also have torch operators. Add a source whose 'namespace' is the name that Python "
                "imports the module by, such as 'mylib._C'"
            )
            # The gate drops the warning if another source lists the function that it points to.
            yield from (Unread(Cause(module, message, wanted), at) for at in places + unread_places)
