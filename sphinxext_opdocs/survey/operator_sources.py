"""Proposing a source for each torch namespace that the code names itself.

Any number of extensions and Python files may add operators to such a namespace.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.sources.cpp.build_names import BUILD_MACRO
from sphinxext_opdocs.sources.source.static_wrappers import files_with_wrappers
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.survey.builds.extension import NAME_MACRO, Extension
from sphinxext_opdocs.survey.compiled_code import Found
from sphinxext_opdocs.survey.file_choice import paths_for, with_headers
from sphinxext_opdocs.survey.findings import Findings
from sphinxext_opdocs.survey.proposal import Proposal
from sphinxext_opdocs.survey.registrations import Namespace
from sphinxext_opdocs.survey.repository import is_py

#: A lesser namespace gets only its own files from a folder with more than this.
_LARGE_FOLDER = 500
#: Among more namespaces than this, only the public ones are proposed.
_MANY_NAMESPACES = 10


@dataclass
class _Library:
    name: str
    project: Path
    contents: Namespace = field(default_factory=Namespace)
    extensions: list[Extension] = field(default_factory=list)

    @property
    def is_internal(self) -> bool:
        has_public_operator = any(not name.startswith("_") for name in self.contents.operators)
        return not has_public_operator or bool(re.match(r"_(?!C)|test", self.name))


def proposals(findings: Findings, *, has_main_source: bool) -> Iterator[Proposal]:
    """Unless there is a main source already, each project's largest namespace is its main one."""
    libraries = _libraries(findings)
    internal = sorted(library.name for library in libraries if library.is_internal)
    if internal and len(libraries) > _MANY_NAMESPACES:
        findings.notes.append(f"Left out the namespaces that seem internal: {', '.join(internal)}.")
        libraries = [library for library in libraries if not library.is_internal]
    largest: dict[Path, _Library] = {}
    for library in libraries:
        is_largest = largest.setdefault(library.project, library) is library
        yield _proposal(library, findings, is_main=is_largest and not has_main_source)


def _libraries(findings: Findings) -> list[_Library]:
    """With the largest first. A project shares a namespace with the projects inside it."""
    libraries: list[_Library] = []
    for found in sorted(findings.found, key=lambda one: one.project):
        if found.is_bindings or found.name == "aten" or BUILD_MACRO.search(found.name):
            continue
        for library in libraries:
            if library.name == found.name and found.project.is_relative_to(library.project):
                break
        else:
            library = _Library(found.name, found.project)
            libraries.append(library)
        library.contents.add(found.contents)
        library.extensions += filter(None, [found.extension])
    return sorted(libraries, key=lambda one: (-len(one.contents.operators), one.name))


def _proposal(library: _Library, findings: Findings, *, is_main: bool) -> Proposal:
    repository = findings.repository
    called = _bindings_called_by(library, findings)
    extensions = library.extensions + [one.extension for one in called if one.extension]
    core = library.contents.files | _kernels_and_wrappers(library, findings)
    core.update(*(one.contents.files for one in called if not one.extension))
    wanted = core.union(*(with_headers(one, repository) for one in set(extensions)))
    wanted &= set(repository.files)
    unwanted = findings.files_of_others(extensions, called) - wanted

    # Whole folders are taken, since a kernel's helpers lie beside it and its macros in headers.
    for folder, is_python in _folders_around(core, library.project, findings, is_main=is_main):
        present = repository.own.intersection(repository.under(folder))
        if library.extensions and not is_python and not unwanted.isdisjoint(present):
            continue  # several extensions share the folder, and the build has told them apart
        if is_main or len(present) <= _LARGE_FOLDER:
            wanted.update(one for one in present - unwanted if is_python == is_py(one))
        else:
            unwanted |= present - wanted

    defines = findings.defines(extensions, wanted)
    # Without its name, what the build names would be taken for a part of this namespace.
    beside = [one for one in findings.separate if one.extension in extensions]
    if len({one.extension for one in beside}) == 1 and NAME_MACRO in beside[0].name:
        defines[NAME_MACRO] = findings.short_name(beside[0])
    return Proposal(
        "source",
        library.name,
        paths_for(wanted, unwanted, library.project, repository),
        [library.name, f"{library.project.name}.{library.name}"],
        frozenset(library.contents.operators),
        defines,
    )


def _bindings_called_by(library: _Library, findings: Findings) -> list[Found]:
    """The modules of bindings that the library's Python operators may be written with."""
    text = "\n".join(map(findings.repository.text, filter(is_py, library.contents.files)))
    modules = [
        one
        for one in findings.in_project(library.project)
        if one.is_bindings and one.contents.may_take_tensors
    ]
    if text and len(modules) == 1:
        extension = modules[0].extension
        if not (extension and extension.is_loaded_on_use):
            return modules
    words = set(re.findall(r"\w+", text))
    return [one for one in modules if findings.short_name(one) in words]


def _kernels_and_wrappers(library: _Library, findings: Findings) -> set[Path]:
    """The C++ files that register a kernel for the library, and the Python files that wrap one."""
    repository = findings.repository
    block = re.compile(rf"LIBRARY\w*\(\s*{re.escape(library.name)}\s*,")
    kernels = {
        file
        for file in repository.having("library")
        if file.is_relative_to(library.project) and block.search(repository.text(file))
    }
    modules = Modules(findings.packages.mentioning(library.name, library.project), Memo())
    wrappers = files_with_wrappers(modules, library.name, library.contents.operators)
    return kernels.union(map(Path, wrappers))


def _folders_around(
    files: set[Path], project: Path, findings: Findings, *, is_main: bool
) -> list[tuple[Path, bool]]:
    """The folders to take with *files*, each with whether that is for Python or for C++."""
    folders = set()
    for file in files & findings.repository.own:
        top = findings.top_folder(file, project)
        is_small = len(findings.repository.under(top)) <= _LARGE_FOLDER
        folders.add((top if is_main or is_small else file.parent, is_py(file)))
        if not is_py(file):
            folders.add((project / "include", False))
    return sorted(folders)
