"""The names of a repository's Python modules, and what their text says that they import."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sphinxext_opdocs.survey.repository import Repository

_FROM_IMPORT = re.compile(r"^[ \t]*from +(\.*)([\w.]*) +import +(\([^)]*|.*)", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*import +([\w.]+)", re.MULTILINE)
_COMMENT = re.compile(r"#.*")
_IMPORTED_NAME = re.compile(r"(\w+|\*)(?: +as +(\w+))?")


class PythonPackages:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        #: Without tests, examples and other projects' code.
        self.files = [file for file in sorted(repository.own) if file.suffix == ".py"]
        self._package_of_folder = cache(self._outermost_package)
        self._files_by_module = {
            (repository.project_of(file), self.module_name(file)): file for file in self.files
        }

    def package_of(self, file: Path) -> Path | None:
        """The folder of the top-level package that *file* is in."""
        return self._package_of_folder(file.parent)

    def _outermost_package(self, folder: Path) -> Path | None:
        folders = self._repository.folders_up_from(folder)
        return next((one for one in reversed(folders) if os.path.isfile(one / "__init__.py")), None)

    def module_name(self, file: Path) -> str:
        package = self.package_of(file)
        if not package:
            return file.stem
        parts = [*file.parent.parts[len(package.parts) - 1 :], file.stem]
        return ".".join(parts).removesuffix(".__init__")

    def file_of(self, module: str, importer: Path) -> Path | None:
        return self._files_by_module.get((self._repository.project_of(importer), module))

    def imports(self, file: Path) -> Iterator[tuple[str, str, str]]:
        """Each import as its module, the name that it takes from that, and the name it gives it."""
        text = self._repository.text(file)
        for module in _IMPORT.findall(text):
            yield module, "", ""
        for dots, module, names in _FROM_IMPORT.findall(text):
            if dots:
                own = self.module_name(file).split(".") + [""] * (file.stem == "__init__")
                module = ".".join(filter(None, [*own[: -len(dots)], module]))
            for name, alias in _IMPORTED_NAME.findall(_COMMENT.sub("", names)):
                yield module, name, alias or name

    def imported_files(self, file: Path) -> set[Path]:
        files = (
            self.file_of(f"{module}.{name}", file) or self.file_of(module, file)
            for module, name, _ in self.imports(file)
        )
        return set(filter(None, files))

    def importers(self, file: Path) -> list[Path]:
        """The files that import *file*, with the smallest first."""
        word = self.module_name(file).rpartition(".")[2]
        others = self.mentioning(word, self._repository.project_of(file))
        return sorted((one for one in others if file in self.imported_files(one)), key=self.size)

    def size(self, file: Path) -> int:
        return len(self._repository.text(file))

    def mentioning(self, word: str, folder: Path) -> list[Path]:
        """The Python files under *folder* that have *word*, except for tests and examples."""
        repository = self._repository
        whole_word = re.compile(rf"{re.escape(word)}\b(?<!\w{re.escape(word)})")
        return [
            file
            for file in repository.under(folder)
            if file.suffix == ".py"
            and file in repository.own
            and whole_word.search(repository.text(file))
        ]

    def import_name(self, short_name: str, project: Path) -> str:
        """The dotted name by which *project* imports a compiled module, if it always uses one."""
        names = {
            dotted
            for file in self.mentioning(short_name, project)
            for module, name, _ in self.imports(file)
            for dotted in (module, f"{module}.{name}")
            if dotted.endswith(f".{short_name}")
            and self.file_of(dotted.partition(".")[0], file)
            and not self.file_of(dotted, file)
        }
        return names.pop() if len(names) == 1 else short_name
