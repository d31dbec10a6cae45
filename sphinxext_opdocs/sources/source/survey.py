"""Which namespaces a repository defines operators in, for ``opdocs init`` to propose."""

from __future__ import annotations

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.project_scan import scan_project
from sphinxext_opdocs.analysis.python import entry_points as python
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.sources.cpp import namespaces
from sphinxext_opdocs.sources.source.static_wrappers import files_with_wrappers
from sphinxext_opdocs.support.memo import Memo

#: What most projects call the extension whose name the build sets.
_USUAL_NAME = "_C"


@dataclass(frozen=True)
class SurveyedNamespace:
    #: The names of its operators.
    operators: set[str]
    #: The files with its definitions, C++ kernels and wrappers.
    files: set[Path]


def namespaces_in(paths: list[Path]) -> dict[str, SurveyedNamespace]:
    """Each namespace that the files define an operator in, except torch's own."""
    memo = Memo()
    with contextlib.redirect_stdout(io.StringIO()):  # progress, which no parent process shows
        project = CppFiles((path for path in paths if path.suffix != ".py"), {}, memo)
    in_cpp = scan_project(Functions(project), is_thorough=False).operators
    modules = Modules((path for path in paths if path.suffix == ".py"), memo)
    in_python, _ = python.read(modules)
    registry = namespaces.with_build_name(in_cpp, _USUAL_NAME) + in_python

    surveyed = {}
    for namespace in sorted(registry.namespaces - {"aten"}):
        names = {found.name for found in registry.definitions if found.namespace == namespace}
        files = _registering_files(registry, namespace)
        files.update(files_with_wrappers(modules, namespace, names))
        surveyed[namespace] = SurveyedNamespace(names, {Path(file) for file in files})
    return surveyed


def _registering_files(registry: Registry, namespace: str) -> set[str]:
    """The files that define an operator of *namespace*, or register a C++ kernel for one."""
    files = set()
    for definition in registry.definitions:
        if definition.namespace == namespace and definition.overload.location:
            files.add(definition.overload.location.file)
    for kernel in registry.kernels:
        is_cpp = isinstance(kernel.function, list)
        if kernel.namespace == namespace and is_cpp and kernel.function:
            files.add(kernel.function[0].file)
    return files
