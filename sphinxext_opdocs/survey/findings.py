"""All the operators and bindings that were found, and the questions that proposals ask of them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.sources.cpp.build_names import BUILD_MACRO
from sphinxext_opdocs.survey.builds.extension import Extension
from sphinxext_opdocs.survey.compiled_code import Found
from sphinxext_opdocs.survey.python_packages import PythonPackages
from sphinxext_opdocs.survey.repository import Repository, is_compiled, is_py

#: What most projects call the extension whose name the build sets.
_USUAL_NAME = "_C"
_CONDITION = re.compile(r"#[ \t]*(?:el)?if(?:.*\\\n)*.*")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Findings:
    found: list[Found]
    repository: Repository
    packages: PythonPackages
    #: What was guessed or left out. Whoever makes proposals adds to it.
    notes: list[str]

    @property
    def separate(self) -> list[Found]:
        """What belongs to one extension alone: bindings, and a namespace that the build names."""
        return [one for one in self.found if one.is_bindings or BUILD_MACRO.search(one.name)]

    def in_project(self, project: Path) -> list[Found]:
        return [one for one in self.found if one.project == project]

    def extension_name(self, found: Found) -> str:
        """The name by which Python imports the extension that has *found*."""
        extension, name = found.extension, found.name
        if BUILD_MACRO.search(name):
            if extension and extension.name:
                return extension.name
            name = _USUAL_NAME
        elif extension and extension.short_name == name:
            return extension.name
        return self.packages.import_name(name, found.project)

    def short_name(self, found: Found) -> str:
        return self.extension_name(found).rpartition(".")[2]

    def files_of_others(self, extensions: list[Extension], own: list[Found]) -> set[Path]:
        """The C++ files of the separate extensions, other than the given ones."""
        files: set[Path] = set()
        for other in self.separate:
            if other.is_bindings and not other.contents.may_take_tensors:
                continue  # utilities, which confuse no reader
            if other.extension and other.extension not in extensions:
                files.update(filter(is_compiled, other.extension.files))
            elif not other.extension and other not in own:
                files |= other.contents.files
        return files

    def top_folder(self, file: Path, project: Path) -> Path:
        """The Python package that *file* is in, or else the folder just below the project's."""
        if is_py(file):
            loose = file if file.parent == project else file.parent
            return self.packages.package_of(file) or loose
        start = project if file.is_relative_to(project) else self.repository.root
        return start / file.relative_to(start).parts[0]

    def defines(self, extensions: Iterable[Extension], files: set[Path]) -> dict[str, str | bool]:
        """The macros of *extensions* that an ``#if`` or a registration in *files* may depend on."""
        values = defaultdict(set)
        for extension in extensions:
            for name, value in extension.defines.items():
                values[name].add(value)
        in_conditions: set[str] = set()
        near_registrations: set[str] = set()
        registering = self.repository.having("library", "module", "binds")
        for file in files if values else ():
            text = "" if is_py(file) else self.repository.text(file)
            in_conditions |= values.keys() & _WORD.findall(" ".join(_CONDITION.findall(text)))
            if file in registering:
                near_registrations |= values.keys() & _WORD.findall(text)
        defines = {}
        for name in in_conditions | near_registrations:
            # Of a CPU and a CUDA extension from the same files, the fuller one is described.
            set_values = values[name] - {False}
            if len(set_values) == 1:
                defines[name] = set_values.pop()
            # Saying that a macro is not set must not hide the operators of another build.
            elif not set_values and name not in near_registrations:
                defines[name] = False
        return defines
