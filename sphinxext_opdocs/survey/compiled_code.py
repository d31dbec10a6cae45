"""The operators and bindings in a repository's C++, each with the extension that it is built in."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sphinxext_opdocs.sources.cpp.build_names import BUILD_MACRO
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.progress import Progress
from sphinxext_opdocs.survey import registrations
from sphinxext_opdocs.survey.builds import build_toml
from sphinxext_opdocs.survey.builds.extension import Extension
from sphinxext_opdocs.survey.file_choice import with_headers
from sphinxext_opdocs.survey.registrations import Namespace
from sphinxext_opdocs.survey.repository import Repository, is_compiled

#: A block of which one extension can have only one.
_OPENS_UNNAMED_EXTENSION = re.compile(
    r"^[ \t]*(PYBIND11_MODULE|NB_MODULE|\w*LIBRARY(_EXPAND)?)\(\s*[A-Z0-9]+_[A-Z0-9_]+\s*,",
    re.MULTILINE,
)


@dataclass(eq=False)
class Found:
    """A torch namespace or a module of bindings, in the files of one extension."""

    #: As the C++ code has it, so it may be a macro.
    name: str
    contents: Namespace
    is_bindings: bool
    project: Path
    #: None if no build file was found that has the files.
    extension: Extension | None


@dataclass
class CompiledCode:
    found: list[Found] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Group:
    """Files that are read together: those of one extension, or the rest of a project's."""

    project: Path
    extension: Extension | None
    files: set[Path]
    #: Whether the files may be of several extensions, so that a build macro has several values.
    is_mixed: bool = False


def survey(repository: Repository, extensions: list[Extension], progress: Progress) -> CompiledCode:
    code = CompiledCode()
    groups = list(_groups(repository, extensions, code.notes))
    steps = progress("reading extensions", [""] * len(groups), len(groups))
    for _, group in zip(steps, groups, strict=True):
        try:
            found = list(_read(group))
        except OpdocsError as error:
            code.notes.append(f"Left out {repository.listed(group.files)}: {error}")
            continue
        code.found += [
            one for one in found if not (group.is_mixed and BUILD_MACRO.search(one.name))
        ]
        if not found and (modules := group.files & repository.having("module")):
            code.notes.append(
                f"No function was read in the module of {repository.listed(modules)}."
            )
    return code


def _read(group: _Group) -> Iterator[Found]:
    # A macro that is not set could hide operators, so only those that are set are used.
    defines = group.extension.defines if group.extension else {}
    set_macros = {name: value for name, value in defines.items() if value}
    operators, modules = registrations.in_cpp(group.files, set_macros)
    for is_bindings, namespaces in (False, operators), (True, modules):
        for name, contents in sorted(namespaces.items()):
            yield Found(name, contents, is_bindings, group.project, group.extension)


def _groups(
    repository: Repository, extensions: list[Extension], notes: list[str]
) -> Iterator[_Group]:
    opening = {
        file for file in repository.having("library", "module") if _may_define(file, repository)
    }
    # A module's functions may be bound by helpers in other files.
    helpers = repository.having("binds") - opening
    unclaimed = set(opening)
    built_projects = set()
    for extension in extensions:
        files = with_headers(extension, repository)
        unclaimed -= files
        if files & opening:
            project = repository.project_of(extension.build_file)
            built_projects.add(project)
            yield _Group(project, extension, files & (opening | helpers))

    by_project = defaultdict(set)
    for file in unclaimed:
        by_project[repository.project_of(file)].add(file)
    for project, files in sorted(by_project.items()):
        is_built = project in built_projects
        if is_built and os.path.isfile(project / build_toml.FILE_NAME):
            notes.append(f"Left out what build.toml does not build: {repository.listed(files)}.")
            continue
        unnamed = {one for one in files if _OPENS_UNNAMED_EXTENSION.search(repository.text(one))}
        is_mixed = len(unnamed) > 1 or (is_built and bool(unnamed))
        if is_mixed:
            notes.append(_why_left_out(repository.listed(unnamed), is_built=is_built))
            files -= unnamed - repository.having("library")
        for module in files & repository.having("module"):
            files |= helpers.intersection(repository.under(module.parent))
        if any(map(is_compiled, files)) or (files and not is_mixed):
            yield _Group(project, None, files, is_mixed)


def _why_left_out(files: str, *, is_built: bool) -> str:
    reason = "The project has several, and no build file that was understood tells them apart"
    if is_built:
        reason = "The build for Linux with CUDA does not seem to have them"
    return (
        f"Left out the extensions that the build names in {files}. {reason}. To add one, make a "
        "source with only its files in 'path', and the name that Python imports as 'namespace'."
    )


def _may_define(file: Path, repository: Repository) -> bool:
    """False for a file that only registers kernels, which large projects have many of."""
    text = repository.text(file)
    has_only_kernels = 0 < text.count("LIBRARY") == text.count("LIBRARY_IMPL")
    return not has_only_kernels or ".def(" in text or "_MODULE" in text
