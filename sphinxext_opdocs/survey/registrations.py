"""What a few chosen files register, according to the same readers that a build uses.

A source is proposed only for what they find, so that it cannot turn out to be empty.
"""

from __future__ import annotations

import contextlib
import io
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.project_scan import scan_project
from sphinxext_opdocs.analysis.python import entry_points
from sphinxext_opdocs.analysis.python.generated_modules import generated_modules
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.public_api.layout import Layout
from sphinxext_opdocs.analysis.python.public_api.members import Members
from sphinxext_opdocs.analysis.python.public_api.resolver import Resolver
from sphinxext_opdocs.analysis.python.public_api.scopes import Scope
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Problem
from sphinxext_opdocs.sources.cpp.modules import may_be_operator
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.support.recursion import deep_recursion
from sphinxext_opdocs.survey.builds.extension import Defines
from sphinxext_opdocs.survey.python_packages import PythonPackages

#: Among more files than this, those that give no operator get no second look.
_FEW_FILES = 10
#: How many of the files that import a helper are read, to see it given an operator.
_SAMPLE_OF_USERS = 5
_MOST_IMPORTED_FILES = 30


@dataclass
class Namespace:
    """A torch namespace, or a module of bindings."""

    operators: set[str] = field(default_factory=set)
    #: The files that define them.
    files: set[Path] = field(default_factory=set)
    may_take_tensors: bool = False

    def add(self, other: Namespace) -> None:
        self.operators |= other.operators
        self.files |= other.files
        self.may_take_tensors |= other.may_take_tensors


Namespaces = dict[str, Namespace]


def in_cpp(files: Iterable[Path], defines: Defines) -> tuple[Namespaces, Namespaces]:
    """The torch namespaces and the modules of bindings in *files*."""
    macros = {name: "1" if value is True else value or None for name, value in defines.items()}
    with contextlib.redirect_stdout(io.StringIO()):  # progress, which no parent process shows
        project = CppFiles(sorted(files), macros, Memo())
    result = scan_project(Functions(project), is_thorough=False)
    return _namespaces(result.operators), _namespaces(result.bindings)


def in_python(files: set[Path], packages: PythonPackages) -> tuple[Namespaces, list[Problem]]:
    """The torch namespaces that *files* define operators in, and the definitions left unread.

    A file that gives none may lack a constant from another file, or be a helper that others call.
    """
    namespaces, unread = _read_python(files)
    silent = files.difference(*(namespace.files for namespace in namespaces.values()))
    if not silent or (namespaces and len(files) > _FEW_FILES):
        return namespaces, unread
    imported = {one for file in silent for one in packages.imported_files(file)}
    users = {one for file in silent for one in packages.importers(file)[:_SAMPLE_OF_USERS]}
    smallest = sorted(sorted(imported), key=packages.size)[:_MOST_IMPORTED_FILES]
    return _read_python(files | users | set(smallest))


def has_public_callable(module: str, files: Iterable[Path]) -> bool:
    """Whether a source of the kind ``python`` would find anything in *module*."""
    memo = Memo()
    modules = Modules(sorted(files), memo)
    try:
        with deep_recursion():
            members = Members(Resolver(modules, Layout(modules, memo, module)))
            holder = members.holder(module)
            found = members.of_module(holder, module) if isinstance(holder, Scope) else ()
            return any(not member.name.startswith("_") for member in found)
    except OpdocsError:
        return False


def _read_python(files: set[Path]) -> tuple[Namespaces, list[Problem]]:
    memo = Memo()
    registry, _ = entry_points.read(Modules(sorted(files), memo))
    # Nobody can call these by name. They are listed with their extension, or through their package.
    made_up = {module.namespace for module in generated_modules(files, memo)}
    registry.definitions = [one for one in registry.definitions if one.namespace not in made_up]
    unread = [problem for _, problem in registry.problems if problem.code == "unread-registration"]
    return _namespaces(registry), unread


def _namespaces(registry: Registry) -> Namespaces:
    namespaces: Namespaces = defaultdict(Namespace)
    for definition in registry.definitions:
        # The functions of a submodule or a class are listed with their module.
        namespace = namespaces[definition.namespace.partition(".")[0]]
        overload = definition.overload
        namespace.operators.add(definition.name)
        if overload.location:
            namespace.files.add(Path(overload.location.file))
        namespace.may_take_tensors |= may_be_operator(definition)
    return dict(namespaces)
