"""Which of a repository's extensions has each C++ file that registers something."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.survey.builds import build_toml, cmake, setup_script
from sphinxext_opdocs.survey.builds.extension import Extension
from sphinxext_opdocs.survey.python_packages import PythonPackages
from sphinxext_opdocs.survey.repository import Repository, is_compiled


def extensions_of(repository: Repository, packages: PythonPackages) -> list[Extension]:
    """The extensions that have a file which may register something.

    A project may build the same files in two ways, such as ``setup.py`` for Python and CMake for
    C++ programs. The first way in ``_declared`` counts.
    """
    unclaimed = set(filter(is_compiled, repository.having("library", "module")))
    if not unclaimed:
        return []
    extensions = []
    for declared in _declared(repository, packages, unclaimed):
        useful = [extension for extension in declared if extension.files & unclaimed]
        unclaimed.difference_update(*(extension.files for extension in useful))
        extensions += useful
    return extensions


def _declared(
    repository: Repository, packages: PythonPackages, unclaimed: set[Path]
) -> Iterator[list[Extension]]:
    """The extensions of each build file, for as long as files are *unclaimed*."""
    folders = sorted({one for file in unclaimed for one in repository.folders_up_from(file.parent)})
    for folder in folders:
        yield build_toml.extensions_in(folder / build_toml.FILE_NAME)

    # A setup.py that runs CMake names the extension, and gives it no files.
    names_without_files = defaultdict(list)
    setup_scripts = [file for file in packages.files if file.name == "setup.py"]
    setup_scripts.sort(key=lambda file: len(file.parts))
    for script in dict.fromkeys([*setup_scripts, *sorted(repository.having("loads"))]):
        if unclaimed:
            declared = setup_script.extensions_in(script, repository.root)
            for extension in declared:
                if extension.name and not extension.files:
                    names_without_files[extension.short_name].append(extension.name)
            yield declared

    def with_import_name(extension: Extension) -> Extension:
        names = names_without_files[extension.name]
        if len(names) == 1 or not extension.name:
            return replace(extension, name="".join(names))
        project = repository.project_of(extension.build_file)
        return replace(extension, name=packages.import_name(extension.name, project))

    files_read: set[Path] = set()
    for folder in folders:
        file = folder / cmake.FILE_NAME
        is_needed = file not in files_read and not unclaimed.isdisjoint(repository.under(folder))
        if is_needed and os.path.isfile(file):
            project = cmake.CMakeProject(file, repository.root)
            files_read |= project.files_read
            yield [with_import_name(one) for one in project.extensions() if one.files & unclaimed]
