"""The extensions that a ``setup.py`` declares, or that a script loads with ``cpp_extension``."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sphinxext_opdocs.survey.builds.extension import Extension, macros_in_flags
from sphinxext_opdocs.survey.builds.script_expressions import TooManyStepsError
from sphinxext_opdocs.survey.builds.script_library import items_of
from sphinxext_opdocs.survey.builds.script_statements import Script

#: Vendors and projects have their own, such as ``SyclExtension`` or ``CMakeExtension``.
_DECLARING_CALL = re.compile(r"(.*\.)?(?!Build)\w*Extension|.*cpp_extension\.load")
_FLAG_KEYWORDS = ("extra_compile_args", "extra_cflags", "extra_cuda_cflags", "define_macros")
_INCLUDE_KEYWORDS = ("include_dirs", "extra_include_paths")


def extensions_in(file: Path, root: Path) -> list[Extension]:
    """The extensions of the usual build, and those with other names that it builds on request."""
    return _Reading(file, root).extensions()


class _Reading:
    def __init__(self, file: Path, root: Path) -> None:
        self._file = file
        self._root = root
        self._script = Script(file.parent, root, self._note_call)
        self._usual: list[Extension] = []
        self._on_request: list[Extension] = []
        self._macros_ever_set: set[str] = set()

    def extensions(self) -> list[Extension]:
        # What was found up to a limit stands. The survey reports files that no extension has.
        with suppress(TooManyStepsError, RecursionError):
            self._script.run(self._file)
        branches = self._script.branches
        self._macros_ever_set.update(_macros(branches.doubtful))
        not_set = dict.fromkeys(_macros(branches.not_added).keys() - self._macros_ever_set, False)
        by_name: dict[object, Extension] = {}
        for one in self._usual:
            key = one.name or one.files
            by_name[key] = _joined(by_name[key], one) if key in by_name else one
        for one in self._on_request:
            by_name.setdefault(one.name or one.files, one)
        return [replace(one, defines={**not_set, **one.defines}) for one in by_name.values()]

    def _note_call(self, dotted: str, arguments: list[Any], keywords: dict[str, Any]) -> None:
        if not _DECLARING_CALL.fullmatch(dotted):
            return
        given = dict(zip(("name", "sources"), arguments, strict=False)) | keywords
        name = given.get("name")
        macros = _macros(item for key in _FLAG_KEYWORDS for item in _flags(given.get(key)))
        doubtful = _macros(self._script.branches.doubtful)
        extension = Extension(
            name.replace("/", ".") if isinstance(name, str) else "",
            self._file,
            self._paths(given.get("sources")),
            frozenset().union(*(self._paths(given.get(key)) for key in _INCLUDE_KEYWORDS)),
            {name: value for name, value in macros.items() if name not in doubtful},
        )
        if self._script.branches.depth_aside:
            self._on_request.append(extension)
        else:
            self._usual.append(extension)
            self._macros_ever_set.update(macros)

    def _paths(self, given: object) -> frozenset[Path]:
        """The paths that exist. A script that is not ``setup.py`` may be run from the root."""
        names = [given] if isinstance(given, (str, Path)) else items_of(given)
        paths = set()
        for name in names:
            if isinstance(name, (str, Path)):
                places = (self._script.library.absolute(one) for one in (name, self._root / name))
                with suppress(StopIteration, OSError, ValueError):
                    paths.add(next(filter(Path.exists, places)))
        return frozenset(paths)


def _joined(first: Extension, second: Extension) -> Extension:
    """One extension for two declarations, between which an unknown condition chooses."""
    return replace(
        first,
        files=first.files | second.files,
        include_folders=first.include_folders | second.include_folders,
        defines=dict(first.defines.items() & second.defines.items()),
    )


def _flags(given: object) -> Iterator[object]:
    """The items of a list, or of a dict with a list for each compiler."""
    for flags in given.values() if isinstance(given, dict) else [given]:
        yield from items_of(flags)


def _macros(items: Iterable[object]) -> dict[str, str | bool]:
    """The macros among *items*, which are flags or the pairs of ``define_macros``."""
    flags = []
    for item in items:
        match item:
            case str():
                flags.append(item)
            case (str() as name, None):
                flags.append(f"-D{name}")
            case (str() as name, str() | int() as value):
                flags.append(f"-D{name}={value}")
    return macros_in_flags(flags)
