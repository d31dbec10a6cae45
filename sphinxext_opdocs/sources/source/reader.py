"""A library's C++, CUDA and Python files together, with no compiler and no import."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_language import CppLanguage
from sphinxext_opdocs.analysis.cpp.project_scan import scan_project
from sphinxext_opdocs.analysis.kernels.dispatcher import Language
from sphinxext_opdocs.analysis.kernels.kernel_choice import is_for_autograd
from sphinxext_opdocs.analysis.kernels.overload_rows import OverloadRows
from sphinxext_opdocs.analysis.python import entry_points as python
from sphinxext_opdocs.analysis.python.kernel_walk.language import PythonLanguage
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.registry import OperatorDefinition
from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources.common.registered_operators import library_of
from sphinxext_opdocs.sources.cpp import namespaces
from sphinxext_opdocs.sources.source import SourceTreeSpec
from sphinxext_opdocs.sources.source.kernel_prose import ProseFinder
from sphinxext_opdocs.sources.source.native_entries import NativeEntries
from sphinxext_opdocs.sources.source.static_wrappers import with_wrappers
from sphinxext_opdocs.support.progress import announced

#: Syntax trees stay alive, and at the usual rates the collector would walk them again and again.
_COLLECTOR_THRESHOLDS = (100_000, 1000, 1000)


def read(spec: SourceTreeSpec) -> Library:
    """Find the definitions in both languages, then add each one's dtypes, prose and wrappers."""
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    spec = replace(spec, paths=tuple(path for path in spec.paths if _is_code(spec, path)))
    python_files = [path for path in spec.paths if path.suffix == ".py"]
    cpp_files = [path for path in spec.paths if path.suffix not in (".py", ".yaml")]
    entries = NativeEntries(spec)

    modules = Modules(python_files, spec.memo)
    in_python, docstrings = spec.memo.get(("python", *modules.files), lambda: python.read(modules))
    if entries:
        functions = Functions(entries.cpp_files(cpp_files))
        only = entries.registering_files(functions.project)
        in_cpp = scan_project(functions, is_thorough=False, only=only)
    else:
        functions = Functions(CppFiles(cpp_files, spec.defines, spec.memo))
        in_cpp = scan_project(functions, is_thorough=True)
    registry = namespaces.registry_for(spec, in_cpp, in_python)

    namespace = spec.wanted_namespace
    kernels_by_name = registry.kernels_by_name(namespace)
    prose_finder = ProseFinder(functions, docstrings, spec.napoleon)
    root = os.path.commonpath([path.parent for path in spec.paths])
    in_python_kernels = PythonLanguage(modules, spec.memo, registry, in_cpp.bindings)
    languages: list[Language] = [CppLanguage(functions), in_python_kernels]
    all_kernels = registry.kernels + in_python_kernels.bound_kernels
    rows = OverloadRows(spec.memo, all_kernels, root, languages)

    def completed(definitions: list[OperatorDefinition]) -> Iterator[OperatorDefinition]:
        all_rows = rows.of_all(definitions)
        for definition in announced("following kernels", definitions):
            kernels = kernels_by_name.get(definition.full_name, [])
            has_autograd = any(is_for_autograd(kernel) for kernel in kernels)
            overload = replace(
                definition.overload,
                autograd="yes" if has_autograd else "unknown",
                availability=next(all_rows),
            )
            prose = prose_finder.best_prose(definition, kernels)
            yield replace(definition, overload=overload, prose=prose)

    for problem in entries.problems:
        registry.report(problem)
    registry.definitions = [
        one
        for one in registry.definitions
        if one.namespace != namespace or one.full_name not in entries
    ]
    from_entries = entries.definitions(functions, registry.kernels, root) if entries else []
    library = library_of(registry, spec, completed, finished=from_entries)
    if entries and namespace == "aten":
        library = replace(library, version=entries.version())
    return with_wrappers(library, modules, spec)


def _is_code(spec: SourceTreeSpec, path: Path) -> bool:
    """A template can be for any kind of file. It is taken for C++ if it registers operators."""
    is_template = path.suffix == ".template" and path not in spec.named_files
    return not is_template or "TORCH_LIBRARY" in spec.memo.text(str(path))
