"""A library's C++, CUDA and Python files together, with no compiler and no import."""

from __future__ import annotations

import gc
import os
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_rows import Rows
from sphinxext_opdocs.analysis.python import entry_points as python
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.registry import OperatorDefinition
from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources.cpp import reader as cpp
from sphinxext_opdocs.sources.source import SourceTreeSpec
from sphinxext_opdocs.sources.source.kernel_prose import Texts
from sphinxext_opdocs.sources.source.static_wrappers import with_wrappers
from sphinxext_opdocs.support.progress import announced

#: Syntax trees stay alive, and at the usual rate the collector would walk them again and again.
_ALLOCATIONS_PER_COLLECTION = 100_000


def read(spec: SourceTreeSpec) -> Library:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    modules = Modules((path for path in spec.paths if path.suffix == ".py"), spec.memo)
    in_python, docstrings = spec.memo.get(("python", *modules.files), lambda: python.read(modules))
    others = (path for path in spec.paths if path.suffix != ".py")
    functions = Functions(CppFiles(others, spec.defines, spec.memo))
    in_cpp = cpp.scan(functions, is_thorough=True)
    registry = cpp.registered(in_cpp, in_python, spec)

    namespace = spec.wanted_namespace
    kernels = registry.kernels_by_name(namespace)
    texts = Texts(functions, docstrings, spec.napoleon)
    root = os.path.commonpath([path.parent for path in spec.paths])
    rows = Rows(functions, namespace, kernels, root)

    def completed(definition: OperatorDefinition) -> OperatorDefinition:
        own = kernels.get(definition.full_name, [])
        has_autograd = any(kernel.key.startswith("Autograd") for kernel in own)
        overload = replace(
            definition.overload,
            autograd="yes" if has_autograd else "unknown",
            availability=rows.of(definition.full_name, definition.overload),
        )
        return texts.described(replace(definition, overload=overload), own)

    library = registry.library(
        spec, lambda all_: map(completed, announced("following kernels", all_))
    )
    return with_wrappers(library, modules, spec)
