"""The shared libraries and Python modules that a CMake project builds.

Conditions are not decided: every branch is run, so a target has the files of all of them. A macro
counts only if it is set whenever its target is built.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.survey.builds.cmake_syntax import (
    UNKNOWN,
    Command,
    by_keyword,
    expanded,
    parse,
)
from sphinxext_opdocs.survey.builds.extension import NAME_MACRO, Extension, macros_in_flags

FILE_NAME = "CMakeLists.txt"
_MOST_COMMANDS = 50_000
_MODULE_COMMANDS = (
    *("pybind11_add_module", "nanobind_add_module"),
    *("python_add_library", "python3_add_library"),
)
_LIBRARY_COMMANDS = ("add_library", "cuda_add_library", "hip_add_library")

Variables = dict[str, str]
#: The branches of ``if`` commands that a command is in.
Branches = tuple[int, ...]


@dataclass
class _Target:
    name: str
    is_shared: bool = False
    branches: Branches = ()
    files: set[Path] = field(default_factory=set)
    include_folders: set[Path] = field(default_factory=set)
    flags: list[str] = field(default_factory=list)
    linked: list[str] = field(default_factory=list)


class CMakeProject:
    """What the ``CMakeLists.txt`` *file* builds, with the files that it brings in."""

    def __init__(self, file: Path, root: Path) -> None:
        self.files_read: set[Path] = set()
        self._file = file
        self._root = root
        self._targets: dict[str, _Target] = {}
        #: What is set for all targets.
        self._common = _Target("")
        self._functions: dict[str, Command] = {}
        self._running: list[object] = []
        self._branches: Branches = ()
        self._count = 0
        with suppress(RecursionError):
            top = str(file.parent)
            self._subdirectory(file.parent, {"CMAKE_SOURCE_DIR": top, "PROJECT_SOURCE_DIR": top})

    def extensions(self) -> Iterator[Extension]:
        for target in self._targets.values():
            if not target.is_shared:
                continue
            parts = [self._common, *self._with_static_libraries(target)]
            defines = macros_in_flags(self._common.flags + target.flags)
            name = defines.pop(NAME_MACRO, target.name)
            yield Extension(
                name if isinstance(name, str) and UNKNOWN not in name else "",
                self._file,
                frozenset().union(*(part.files for part in parts)),
                frozenset().union(*(part.include_folders for part in parts)),
                {macro: value for macro, value in defines.items() if UNKNOWN not in str(value)},
            )

    def _with_static_libraries(self, target: _Target) -> list[_Target]:
        parts = [target]
        for part in parts:  # grows by what each links to
            for library in filter(None, map(self._targets.get, part.linked)):
                if not library.is_shared and library not in parts:
                    parts.append(library)
        return parts

    def _subdirectory(self, folder: Path, variables: Variables) -> None:
        self._include(folder / FILE_NAME, variables | {"CMAKE_CURRENT_SOURCE_DIR": str(folder)})

    def _include(self, file: Path, variables: Variables) -> None:
        if file in self._running or not file.is_relative_to(self._root) or not os.path.isfile(file):
            return
        self.files_read.add(file)
        outer = variables.get("CMAKE_CURRENT_LIST_DIR", "")
        variables["CMAKE_CURRENT_LIST_DIR"] = str(file.parent)
        self._running.append(file)
        with suppress(OpdocsError):
            self._run(parse(read_text(file, errors="replace")), variables)
        self._running.pop()
        variables["CMAKE_CURRENT_LIST_DIR"] = outer

    def _run(self, commands: list[Command], variables: Variables) -> None:
        for command in commands:
            self._count += 1
            if self._count > _MOST_COMMANDS:
                return
            if command.name in ("else", "elseif"):
                self._branches = (*self._branches[:-1], self._count)
            elif command.name == "if":
                outer, self._branches = self._branches, (*self._branches, self._count)
                self._run(command.body, variables)
                self._branches = outer
            elif arguments := expanded(command.words, variables):
                self._command(command, arguments, variables)
            elif command.name in self._functions:
                self._call(self._functions[command.name], [], variables)

    def _command(self, command: Command, arguments: list[str], variables: Variables) -> None:
        first, *rest = arguments
        match command.name:
            case "function" | "macro":
                self._functions[first.lower()] = command
            case "foreach":
                for item in _loop_items(rest, variables):
                    variables[first] = item
                    self._run(command.body, variables)
            case "add_subdirectory":
                self._subdirectory(_path(first, variables), variables)
            case "include":
                self._include(_path(first, variables), variables)
            case "project":
                variables["PROJECT_NAME"] = first
                variables["PROJECT_SOURCE_DIR"] = variables["CMAKE_CURRENT_SOURCE_DIR"]
            case "include_directories":
                self._common.include_folders.update(_existing(arguments, variables))
            case "add_definitions" | "add_compile_definitions":
                self._define(self._common, arguments)
            case name if name in _MODULE_COMMANDS + _LIBRARY_COMMANDS:
                is_shared = name in _MODULE_COMMANDS or bool({"SHARED", "MODULE"} & {*rest})
                key = first if UNKNOWN not in first else f"{first}{self._count}"
                target = self._targets.setdefault(key, _Target(first, is_shared, self._branches))
                self._change_target(target, "target_sources", rest, variables)
            case name if name in self._functions:
                self._call(self._functions[name], arguments, variables)
            case name if first in self._targets and "target" in name:
                self._change_target(self._targets[first], name, rest, variables)
            case name:
                self._set_variables(name, arguments, variables)

    def _change_target(
        self, target: _Target, command: str, arguments: list[str], variables: Variables
    ) -> None:
        match command:
            case "target_sources":
                target.files.update(filter(Path.is_file, _existing(arguments, variables)))
                prefix = "$<TARGET_OBJECTS:"
                target.linked += [one[len(prefix) : -1] for one in arguments if prefix in one]
            case "target_include_directories":
                target.include_folders.update(_existing(arguments, variables))
            case "target_link_libraries":
                target.linked += arguments
            case "target_compile_definitions":
                self._define(target, arguments)
            case "set_target_properties":
                names = by_keyword(arguments, ["OUTPUT_NAME"]).get("OUTPUT_NAME")
                if names and UNKNOWN not in names[0]:
                    target.name = names[0]

    def _define(self, target: _Target, macros: list[str]) -> None:
        if self._branches == target.branches[: len(self._branches)]:
            named = (one for one in macros if one not in ("PRIVATE", "PUBLIC", "INTERFACE"))
            target.flags += [f"-D{one.removeprefix('-D')}" for one in named]

    def _set_variables(self, command: str, arguments: list[str], variables: Variables) -> None:
        match command, arguments:
            case "set", [name, *values]:
                values = by_keyword(values, ["CACHE", "PARENT_SCOPE"])[""]
                old_values = variables.get(name, "").split(";")
                # Another branch may have set other files, and all of them are wanted.
                if self._branches and any(_existing(old_values, variables)):
                    values += filter(lambda old: os.path.isfile(_path(old, variables)), old_values)
                variables[name] = ";".join(dict.fromkeys(values))
            case "list", ["APPEND" | "PREPEND", name, *values]:
                variables[name] = ";".join([variables.get(name, ""), *values])
            case "list", ["REMOVE_ITEM", name, *values] if not self._branches:
                items = variables.get(name, "").split(";")
                variables[name] = ";".join(item for item in items if item not in values)
            case "file", ["GLOB" | "GLOB_RECURSE" as mode, name, *patterns]:
                files = (self._glob(_path(one, variables), mode) for one in patterns)
                variables[name] = ";".join(file for group in files for file in group)
            case "aux_source_directory", [folder, name]:
                variables[name] = ";".join(self._glob(_path(folder, variables) / "*.c*", "GLOB"))
            case "get_filename_component", [name, path, "NAME_WE" | "DIRECTORY" as part, *_]:
                variables[name] = Path(path).stem if part == "NAME_WE" else os.path.dirname(path)
            case "get_filename_component", [name, path, "ABSOLUTE" | "REALPATH", *_]:
                variables[name] = str(_path(path, variables))

    def _glob(self, pattern: Path, mode: str) -> list[str]:
        if not pattern.is_relative_to(self._root):
            return []
        if mode == "GLOB_RECURSE":
            pattern = pattern.parent / "**" / pattern.name
        names = glob.glob(str(pattern.relative_to(self._root)), root_dir=self._root, recursive=True)
        return [str(self._root / name) for name in sorted(names)]

    def _call(self, function: Command, arguments: list[str], outer: Variables) -> None:
        if any(function is running for running in self._running):
            return
        parameters = function.words[1:]
        variables = outer if function.name == "macro" else dict(outer)
        variables.update(zip(parameters, arguments, strict=False))
        variables["ARGN"] = ";".join(arguments[len(parameters) :])
        variables["ARGV"] = ";".join(arguments)
        self._running.append(function)
        for command in function.body:
            if command.name == "cmake_parse_arguments":
                _parse_arguments(command.words, variables)
            self._run([command], variables)
            if command.name == "set" and command.words[-1:] == ["PARENT_SCOPE"]:
                for name in expanded(command.words[:1], variables):
                    outer[name] = variables.get(name, "")
        self._running.pop()


def _parse_arguments(words: list[str], variables: Variables) -> None:
    """Do what ``cmake_parse_arguments`` does: set a variable for each keyword of a function."""
    if words[:1] == ["PARSE_ARGV"]:
        words = [*words[2:], "${ARGV}"]
    prefix = "".join(expanded(words[:1], variables))
    keywords = expanded(words[1:4], variables)
    groups = by_keyword(expanded(words[4:], variables), keywords)
    for keyword in "", *keywords:
        variables[f"{prefix}_{keyword or 'UNPARSED_ARGUMENTS'}"] = ";".join(groups.get(keyword, ()))


def _loop_items(arguments: list[str], variables: Variables) -> list[str]:
    groups = by_keyword(arguments, ["IN", "LISTS", "ITEMS"])
    lists = [f"${{{name}}}" for name in groups.get("LISTS", ())]
    return groups[""] + expanded(lists, variables) + groups.get("ITEMS", [])


def _path(name: str, variables: Variables) -> Path:
    return Path(os.path.normpath(os.path.join(variables["CMAKE_CURRENT_SOURCE_DIR"], name)))


def _existing(names: list[str], variables: Variables) -> Iterator[Path]:
    return filter(os.path.exists, (_path(name, variables) for name in names if name))
