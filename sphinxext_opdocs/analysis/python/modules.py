"""Finding a project's Python files by their module names, and parsing them."""

from __future__ import annotations

import ast
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

from sphinxext_opdocs.analysis.python.generated_modules import generated_modules
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo


class Modules:
    """The Python files of a source.

    All of them are read through the memo, so a memoized result depends on each file whose text or
    tree it asked for.
    """

    def __init__(self, files: Iterable[Path], memo: Memo) -> None:
        files = list(files)
        #: The text of each file that only a build would write.
        self.generated = {module.file: module.text for module in generated_modules(files, memo)}
        self.files = [*map(str, files), *self.generated]
        self._memo = memo
        self._tree = memo.cached(self._parse)
        self._found = memo.cached(self._find)
        self._absolute_name = memo.cached(self._absolute)
        self._file_by_module_path = {_module_path(Path(file)): file for file in self.files}
        self._module_paths_by_name: dict[str, list[Path]] = {}
        for path in self._file_by_module_path:
            self._module_paths_by_name.setdefault(path.name, []).append(path)

    def text(self, file: str) -> str:
        return self.generated.get(file) or self._memo.text(file)

    def tree(self, file: str) -> ast.Module:
        """Return the syntax tree of *file*, which is parsed only once."""
        return self._tree(file)

    def _parse(self, file: str) -> ast.Module:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(self.text(file))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = getattr(error, "msg", None) or type(error).__name__
            raise OpdocsError(
                f"this Python cannot parse the file ({cause}). Correct it, or use a newer one",
                Location(file, getattr(error, "lineno", None) or 1),
                code="bad-python",
                cause=cause,
            ) from None

    def find(self, module: str) -> str | None:
        """Return the file that ``import module`` would load, if it is among the files."""
        # torch is known by its names alone, even if its own files are among those that are read.
        if module.rpartition(".")[2] not in self._module_paths_by_name or is_torch(module):
            return None
        return self._found(module)

    def _find(self, module: str) -> str | None:
        parts = tuple(module.split("."))
        for path in self._module_paths_by_name.get(parts[-1], ()):
            if path.parts[-len(parts) :] != parts:
                continue
            # If the folder above is a package too, the module's full name is longer than this.
            import_root = path.parents[len(parts) - 1]
            if not self._is_package(import_root):
                return self._file_by_module_path[path]
        return None

    def absolute(self, module: str, level: int, importer: str) -> str:
        """Return the full name of *module*, which the file *importer* imports with *level* dots."""
        if not level and module.rpartition(".")[2] not in self._module_paths_by_name:
            return module
        return self._absolute_name(module, level, importer)

    def _absolute(self, module: str, level: int, importer: str) -> str:
        if not level:
            return self._through_search_path(module, importer)
        folders = Path(importer).parents
        if level > len(folders):
            return module
        imported = folders[level - 1].joinpath(*module.split("."), "__init__.py")
        return self.module_name(str(imported))

    def _through_search_path(self, module: str, importer: str) -> str:
        """Code that extends ``sys.path`` may import a module of a package by a shorter name.

        We take that to happen if the module lies beside *importer*, or if it is the only one of
        that name and *importer* mentions ``sys.path``.
        """
        if self.find(module) or is_standard(module):
            return module
        parts = tuple(module.split("."))
        same_named = self._module_paths_by_name[parts[-1]]
        paths = [path for path in same_named if path.parts[-len(parts) :] == parts]
        beside = Path(importer).parent.joinpath(*parts)
        if beside in paths and beside != _module_path(Path(importer)):
            paths = [beside]
        elif "sys.path" not in self.text(importer):
            return module
        return self.module_name(self._file_by_module_path[paths[0]]) if len(paths) == 1 else module

    def package_of(self, file: str) -> str | None:
        """Return the ``__init__.py`` that Python runs just before *file*, if it is in the files."""
        return self._file_by_module_path.get(_module_path(Path(file)).parent)

    def module_name(self, file: str) -> str:
        """Return the dotted name that imports *file*, such as ``mylib.ops.blur``.

        The name starts at the outermost folder that has an ``__init__.py``. Folders inside that one
        are part of the name whether they have one or not.
        """
        path = _module_path(Path(file))
        packages = [folder for folder in Path(file).parents if self._is_package(folder)]
        top_level = packages[-1] if packages else path
        return ".".join(path.relative_to(top_level.parent).parts)

    def _is_package(self, folder: Path) -> bool:
        return self._memo.is_file(str(folder / "__init__.py"))


def _module_path(file: Path) -> Path:
    """Return the path of *file* without ``.py`` or ``/__init__.py``."""
    return file.parent if file.stem == "__init__" else file.with_suffix("")


def is_torch(dotted: str) -> bool:
    return dotted.partition(".")[0] == "torch"


def is_standard(dotted: str) -> bool:
    """Whether a dotted name lies in torch or in Python's standard library."""
    return is_torch(dotted) or dotted.partition(".")[0] in sys.stdlib_module_names
