"""A project's Python files, by the names that import them."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable
from pathlib import Path

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo


class Modules:
    def __init__(self, files: Iterable[Path], memo: Memo) -> None:
        self.files = list(map(str, files))
        self._memo = memo
        self._trees: dict[str, ast.Module] = {}
        #: By path without ``.py`` or ``/__init__.py``.
        self._by_place = {_place(Path(file)): file for file in self.files}
        self._by_last_name: dict[str, list[Path]] = {}
        for place in self._by_place:
            self._by_last_name.setdefault(place.name, []).append(place)

    def text(self, file: str) -> str:
        return self._memo.text(file)

    def tree(self, file: str) -> ast.Module:
        if file not in self._trees:
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    self._trees[file] = ast.parse(self.text(file))
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                cause = getattr(error, "msg", None) or type(error).__name__
                raise OpdocsError(
                    f"this Python cannot parse the file ({cause}). Correct it, or use a newer one",
                    Location(file, getattr(error, "lineno", None) or 1),
                    code="bad-python",
                    cause=cause,
                ) from None
        return self._trees[file]

    def find(self, module: str) -> str | None:
        parts = tuple(module.split("."))
        for place in self._by_last_name.get(parts[-1], ()):
            if place.parts[-len(parts) :] == parts and not _is_package(
                place.parents[len(parts) - 1]
            ):
                return self._by_place[place]
        return None

    def absolute(self, module: str, level: int, importer: str) -> str:
        """What ``from ..module`` means in the file *importer*."""
        if not level or level > len(Path(importer).parents):
            return module
        return name_of(
            str(Path(importer).parents[level - 1].joinpath(*module.split("."), "__init__.py"))
        )


def name_of(file: str) -> str:
    """A folder inside a package counts as one, with or without ``__init__.py``."""
    place = _place(Path(file))
    packages = [folder for folder in Path(file).parents if _is_package(folder)]
    return ".".join(place.relative_to((packages[-1] if packages else place).parent).parts)


def _place(file: Path) -> Path:
    return file.parent if file.stem == "__init__" else file.with_suffix("")


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()
