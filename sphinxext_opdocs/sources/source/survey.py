"""Which namespaces a repository defines operators in."""

from __future__ import annotations

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.python import entry_points as python
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.sources.cpp import namespaces
from sphinxext_opdocs.sources.cpp import reader as cpp
from sphinxext_opdocs.sources.source.static_wrappers import files_with_wrappers
from sphinxext_opdocs.support.memo import Memo

#: What most projects call the extension whose name the build sets.
_USUAL_NAME = "_C"


@dataclass(frozen=True)
class SurveyedNamespace:
    operators: set[str]
    #: The files with its definitions, C++ kernels and wrappers.
    files: set[Path]


def namespaces_in(paths: list[Path]) -> dict[str, SurveyedNamespace]:
    """torch's own namespace is left out."""
    memo = Memo()
    with contextlib.redirect_stdout(io.StringIO()):  # progress, which no parent process shows
        project = CppFiles((path for path in paths if path.suffix != ".py"), {}, memo)
    in_cpp = cpp.scan(Functions(project), is_thorough=False).operators
    modules = Modules((path for path in paths if path.suffix == ".py"), memo)
    in_python = python.read(modules)[0]
    registry = namespaces.settled(in_cpp, _USUAL_NAME) + in_python
    found: dict[str, set[Path]] = {name: set() for name in sorted(registry.namespaces - {"aten"})}
    places = [(d.namespace, d.overload.location) for d in registry.definitions]
    places += [
        (k.namespace, k.function[0].location)
        for k in registry.kernels
        if isinstance(k.function, list) and k.function
    ]
    for namespace, place in places:
        if place and namespace in found:
            found[namespace].add(Path(place.file))
    surveyed = {}
    for namespace, files in found.items():
        names = {d.name for d in registry.definitions if d.namespace == namespace}
        files.update(map(Path, files_with_wrappers(modules, namespace, names)))
        surveyed[namespace] = SurveyedNamespace(names, files)
    return surveyed
