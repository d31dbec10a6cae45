"""Proposing a source for each torch namespace and each module of bindings."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.sources.source.static_wrappers import files_with_wrappers
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.survey.builds import build_toml
from sphinxext_opdocs.survey.builds.extension import NAME_MACRO, Extension
from sphinxext_opdocs.survey.compiled_code import BUILD_MACRO, Found
from sphinxext_opdocs.survey.file_choice import may_cover, paths_for, twins_of, with_headers
from sphinxext_opdocs.survey.proposal import Proposal
from sphinxext_opdocs.survey.python_packages import PythonPackages
from sphinxext_opdocs.survey.registrations import Namespace
from sphinxext_opdocs.survey.repository import Repository, is_compiled, is_py

#: What most projects call the extension whose name the build sets.
_USUAL_NAME = "_C"
#: A lesser namespace gets only its own files from a folder with more than this.
_LARGE_FOLDER = 500
#: Among more namespaces than this, only the public ones are proposed.
_MANY_NAMESPACES = 10
_CONDITION = re.compile(r"#[ \t]*(?:el)?if(?:.*\\\n)*.*")


@dataclass
class _Library:
    """A namespace that the code names itself, which any number of extensions may add to."""

    name: str
    project: Path
    contents: Namespace = field(default_factory=Namespace)
    extensions: list[Extension] = field(default_factory=list)

    @property
    def is_internal(self) -> bool:
        has_public_operator = any(not name.startswith("_") for name in self.contents.operators)
        return not has_public_operator or bool(re.match(r"_(?!C)|test", self.name))


class CompiledSources:
    """Makes proposals for all that was *found*, and adds to *notes* what it guessed or left out."""

    def __init__(
        self, found: list[Found], repository: Repository, packages: PythonPackages, notes: list[str]
    ) -> None:
        self._found = found
        self._repository = repository
        self._packages = packages
        self._notes = notes
        #: What belongs to one extension alone: bindings, and a namespace that the build names.
        self._separate = [one for one in found if one.is_bindings or BUILD_MACRO.search(one.name)]

    def proposals(self, *, has_main_source: bool) -> Iterator[Proposal]:
        libraries = self._libraries()
        if len(libraries) > _MANY_NAMESPACES:
            internal = [library for library in libraries if library.is_internal]
            libraries = [library for library in libraries if not library.is_internal]
            if internal:
                names = ", ".join(sorted(library.name for library in internal))
                self._notes.append(f"Left out the namespaces that seem internal: {names}.")
        largest: dict[Path, _Library] = {}
        for library in libraries:
            is_main = largest.setdefault(library.project, library) is library
            yield self._for_library(library, is_main=is_main and not has_main_source)
        for found in self._separate:
            if reason := self._reason_to_leave_out(found):
                files = self._repository.listed(found.contents.files)
                self._notes.append(f"Left out the module of bindings in {files}: {reason}.")
            else:
                yield self._for_extension(found)

    def _libraries(self) -> list[_Library]:
        """With the largest first. A project shares a namespace with the projects inside it."""
        libraries: list[_Library] = []
        for found in sorted(self._found, key=lambda one: one.project):
            if found.is_bindings or found.name == "aten" or BUILD_MACRO.search(found.name):
                continue
            same_named = (one for one in libraries if one.name == found.name)
            library = next(
                (one for one in same_named if found.project.is_relative_to(one.project)), None
            )
            if library is None:
                libraries.append(library := _Library(found.name, found.project))
            library.contents.add(found.contents)
            library.extensions += filter(None, [found.extension])
        return sorted(libraries, key=lambda one: (-len(one.contents.operators), one.name))

    def _for_library(self, library: _Library, *, is_main: bool) -> Proposal:
        repository, project = self._repository, library.project
        called = self._bindings_called_by(library)
        extensions = library.extensions + [one.extension for one in called if one.extension]
        registering = library.contents.files | self._kernel_files(library)
        registering |= self._wrappers(library.name, library.contents, project)
        registering.update(*(one.contents.files for one in called if not one.extension))
        wanted = registering.union(*(with_headers(one, repository) for one in set(extensions)))
        wanted &= set(repository.files)
        unwanted = self._files_of_others(extensions, called) - wanted

        # Whole folders are taken, since a kernel's helpers lie beside it and its macros in headers.
        for folder, is_python in self._folders_around(registering, project, is_main=is_main):
            present = repository.own.intersection(repository.under(folder))
            if library.extensions and not is_python and not unwanted.isdisjoint(present):
                continue  # several extensions share the folder, and the build has told them apart
            if is_main or len(present) <= _LARGE_FOLDER:
                wanted.update(one for one in present - unwanted if is_python == is_py(one))
            else:
                unwanted |= present - wanted

        defines = self._defines(extensions, wanted)
        unnamed = [one for one in self._separate if one.extension in extensions]
        if len({one.extension for one in unnamed}) == 1 and NAME_MACRO in unnamed[0].name:
            defines[NAME_MACRO] = self._extension_name(unnamed[0]).rpartition(".")[2]
        return Proposal(
            "source",
            library.name,
            paths_for(wanted, unwanted, project, repository),
            [library.name, f"{project.name}.{library.name}"],
            frozenset(library.contents.operators),
            defines,
        )

    def _for_extension(self, found: Found) -> Proposal:
        repository, project, extension = self._repository, found.project, found.extension
        namespace, module = self._namespace_of(found), self._extension_name(found)
        if extension:
            wanted = with_headers(extension, repository) | found.contents.files
            unwanted = twins_of(wanted, repository, project)
            unwanted |= self._files_of_others([extension], [found])
        else:
            folders = self._folders_around(found.contents.files, project, is_main=True)
            near = {one for folder, _ in folders for one in repository.under(folder)}
            unwanted = self._files_of_others([], [found]) - found.contents.files
            wanted = {one for one in near & repository.own if not is_py(one)} - unwanted
            wanted |= found.contents.files
        own_files = found.contents.files | (extension.files if extension else set())
        unwanted |= set(filter(is_compiled, repository.having("module"))) - own_files
        if BUILD_MACRO.search(found.name) and not (extension and extension.name):
            self._notes.append(
                f"No build file that was understood names the extension in "
                f"{repository.listed(found.contents.files)}. Correct the guess {namespace!r}."
            )
        is_on_hub = extension is not None and extension.build_file.name == build_toml.FILE_NAME
        word = "ops" if is_on_hub else namespace.rpartition(".")[2]
        wanted |= self._wrappers(word, found.contents, project)
        wanted &= set(repository.files)

        paths = paths_for(wanted - (unwanted - own_files), unwanted, project, repository)
        defines = self._defines(filter(None, [extension]), wanted)
        macro = BUILD_MACRO.search(found.name)
        if (
            macro
            and found.is_bindings
            and may_cover(paths, repository.having("library", "defines"))
        ):
            # Beside torch operators, the reader does not guess what the module is called.
            defines[macro[0]] = module.rpartition(".")[2]

        package = module.partition(".")[0]
        names = [package] if "." in module else []
        names += [project.name] if namespace.startswith("_") and not names else []
        names += [namespace if found.is_bindings or "." not in module else f"{package}.{namespace}"]
        return Proposal(
            "source",
            namespace,
            paths,
            [*names, f"{project.name}.{names[-1]}"],
            frozenset(found.contents.operators),
            defines,
        )

    def _extension_name(self, found: Found) -> str:
        """The name by which Python imports the extension that has *found*."""
        extension = found.extension
        name = found.name.partition(".")[0]  # the rest is a submodule
        if BUILD_MACRO.search(name):
            if extension and extension.name:
                return extension.name
            name = _USUAL_NAME
        elif extension and extension.short_name == name:
            return extension.name
        return self._packages.import_name(name, found.project)

    def _namespace_of(self, found: Found) -> str:
        module = self._extension_name(found)
        if found.is_bindings:
            return ".".join([module, *found.name.split(".")[1:]])
        return BUILD_MACRO.sub(module.rpartition(".")[2], found.name, count=1)

    def _reason_to_leave_out(self, found: Found) -> str:
        if not found.is_bindings:
            return ""
        operators = {
            name
            for other in self._found
            if not other.is_bindings and other.project == found.project
            for name in other.contents.operators
        }
        functions = found.contents.operators
        if 2 * len(functions & operators) > len(functions):
            return "most of its functions are torch operators too"
        namespace = self._namespace_of(found)
        if any(
            not other.is_bindings
            and other.project == found.project
            and namespace in (other.name, BUILD_MACRO.sub(namespace, other.name))
            and "." not in namespace
            for other in self._found
        ):
            return "torch operators have the same name, and a source of that name lists those"
        if not found.contents.may_take_tensors and any(
            other.contents.may_take_tensors for other in self._found
        ):
            return "none of its functions takes a tensor"
        return ""

    def _bindings_called_by(self, library: _Library) -> list[Found]:
        """The modules of bindings that the library's Python operators may be written with."""
        texts = [
            self._repository.text(one) for one in library.contents.files if one.suffix == ".py"
        ]
        modules = [
            one
            for one in self._found
            if one.is_bindings and one.project == library.project and one.contents.may_take_tensors
        ]
        if not texts or len(modules) == 1:
            return modules if texts else []
        words = set(re.findall(r"\w+", "\n".join(texts)))
        return [one for one in modules if self._extension_name(one).rpartition(".")[2] in words]

    def _kernel_files(self, library: _Library) -> set[Path]:
        """The C++ files that register a kernel for one of the library's operators."""
        block = re.compile(rf"LIBRARY\w*\(\s*{re.escape(library.name)}\s*,")
        return {
            file
            for file in self._repository.having("library")
            if file.is_relative_to(library.project) and block.search(self._repository.text(file))
        }

    def _wrappers(self, holder: str, contents: Namespace, project: Path) -> set[Path]:
        """The Python files that mention *holder*, and seem to wrap one of the operators."""
        modules = Modules(self._packages.mentioning(holder, project), Memo())
        return set(map(Path, files_with_wrappers(modules, holder, contents.operators)))

    def _files_of_others(self, extensions: list[Extension], own: list[Found]) -> set[Path]:
        """The C++ files of the separate extensions, other than the given ones."""
        files: set[Path] = set()
        for other in self._separate:
            if other.is_bindings and not other.contents.may_take_tensors:
                continue  # utilities, which confuse no reader
            if other.extension and other.extension not in extensions:
                files.update(filter(is_compiled, other.extension.files))
            elif not other.extension and all(other is not one for one in own):
                files |= other.contents.files
        return files

    def _folders_around(
        self, files: set[Path], project: Path, *, is_main: bool
    ) -> set[tuple[Path, bool]]:
        """The folders to take with *files*, each with whether that is for Python or for C++."""
        folders = set()
        for file in files & self._repository.own:
            top = self._top_folder(file, project)
            is_small = len(self._repository.under(top)) <= _LARGE_FOLDER
            folders.add((top if is_main or is_small else file.parent, is_py(file)))
            if not is_py(file):
                folders.add((project / "include", False))
        return folders

    def _top_folder(self, file: Path, project: Path) -> Path:
        """The Python package that *file* is in, or else the folder just below the project's."""
        if is_py(file):
            return self._packages.package_of(file) or (
                file if file.parent == project else file.parent
            )
        start = project if file.is_relative_to(project) else self._repository.root
        return start / file.relative_to(start).parts[0]

    def _defines(self, extensions: Iterable[Extension], files: set[Path]) -> dict[str, str | bool]:
        """The macros of *extensions* that an ``#if`` in *files* asks about."""
        values = defaultdict(set)
        for extension in extensions:
            for name, value in extension.defines.items():
                values[name].add(value)
        if not values:
            return {}
        asked: set[str] = set()
        around_definitions: set[str] = set()
        registering = self._repository.having("library", "module", "binds")
        for file in files:
            if file.suffix != ".py":
                conditions = " ".join(_CONDITION.findall(self._repository.text(file)))
                words = values.keys() & re.findall(r"\w+", conditions)
                asked |= words
                around_definitions |= words if file in registering else set()
        defines = {}
        for name in asked:
            # Of a CPU and a CUDA extension from the same files, the fuller one is described.
            set_values = values[name] - {False}
            if len(set_values) == 1:
                defines[name] = set_values.pop()
            elif not set_values and name not in around_definitions:
                defines[name] = False
        return defines
