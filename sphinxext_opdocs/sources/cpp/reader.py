"""What C++ and CUDA files register, read without a compiler."""

from __future__ import annotations

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.project_scan import scan_project
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources.common.registered_operators import library_of
from sphinxext_opdocs.sources.cpp import CppSpec, namespaces


def read(spec: CppSpec) -> Library:
    project = CppFiles(spec.paths, spec.defines, spec.memo)
    in_cpp = scan_project(Functions(project), is_thorough=False)
    registry = namespaces.registry_for(spec, in_cpp, in_python=Registry())
    return library_of(registry, spec, names_torch_ops=False)
