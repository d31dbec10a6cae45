"""Telling by content whether what a measurement depended on is still the same.

Measuring is slow, so its cache should survive a fresh checkout or a reinstall. A copy of a file in
another folder therefore counts as the same, and so does Python code with other comments or
docstrings.
"""

from __future__ import annotations

import ast
import hashlib
import os
import sysconfig
from collections.abc import Iterator
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Literal, NamedTuple

from sphinxext_opdocs.catalog.cache import CacheFile, digest
from sphinxext_opdocs.support import dependencies, processes
from sphinxext_opdocs.support.dependencies import Dependencies

_SYSTEM = ("/usr/lib", "/lib", "/etc/", "/usr/share/", sysconfig.get_path("stdlib"))
_OURS = str(Path(__file__).parents[1]) + os.sep
_CHUNK = 1 << 20


class Need(NamedTuple):
    """One thing that a measurement depended on."""

    kind: Literal["file", "folder", "variable", "module"]
    #: A path is relative to the folder of the search path that has it, if one does.
    name: str


class Contents:
    """The present state of files, folders, variables and modules. Each is looked at once."""

    def __init__(self, cache: Path, libraries: tuple[Path, ...]) -> None:
        self._search_path = processes.search_path()
        self._roots = [*self._search_path, *(str(library.parent) for library in libraries)]
        self._file = CacheFile(cache / "files.digests")
        self._states: dict[Need, object] = {}

    def of(self, found: Dependencies) -> dict[Need, object]:
        """The state of each dependency in *found*, to be stored beside a measurement."""
        return {need: self.state(need) for need in self._needs(found)}

    def hold(self, states: dict[Need, object]) -> bool:
        """Whether all of these stored states are still the present ones."""
        return all(self.state(need) == state for need, state in states.items())

    def state(self, need: Need) -> object:
        if need not in self._states:
            self._states[need] = self._state(need)
        return self._states[need]

    def outside(self, found: Dependencies) -> list[str]:
        """The Python files outside the search path, which an import hook must have found.

        Only their place tells which checkout is meant, so it becomes part of the cache's key.
        """
        names = (need.name for need in self._needs(found) if need.kind == "file")
        return sorted(name for name in names if name.endswith(".py") and os.path.isabs(name))

    def _needs(self, found: Dependencies) -> Iterator[Need]:
        own = filter(_is_the_librarys, found.files)
        yield from (Need("file", self._portable(file)) for file in sorted(own))
        folders = filter(_is_the_librarys, found.folders)
        yield from (Need("folder", self._portable(folder)) for folder in sorted(folders))
        yield from (Need("variable", name) for name in sorted(found.variables))
        yield from (Need("module", name) for name in sorted(found.modules))

    def _state(self, need: Need) -> object:
        if need.kind == "variable":
            # It may be a token, and the cache lies in a folder that is often published.
            return digest(os.environ.get(need.name))
        if need.kind == "module":
            return PathFinder.find_spec(need.name, self._search_path) is not None
        path = self._located(need.name)
        if need.kind == "folder":
            return [name for name in dependencies.listing(path) if name.endswith((".py", ".so"))]
        return self._digest(path)

    def _portable(self, path: str) -> str:
        """The shortest name under which the search path leads to *path*, or else *path* itself."""
        prefixes = (root + os.sep for root in self._roots)
        names = [path.removeprefix(prefix) for prefix in prefixes if path.startswith(prefix)]
        for name in sorted(names, key=len):
            if self._located(name) == path:
                return name
        return path

    def _located(self, name: str) -> str:
        """The path that a portable *name* stands for on this machine. Empty if there is none."""
        for root in self._roots:
            path = os.path.join(root, name)
            if os.path.exists(path):
                return path
        return name if os.path.isabs(name) else ""

    @cached_property
    def _known(self) -> dict[object, str]:
        """Digests from earlier runs, by the path and the stamp of their file."""
        return dict(self._file.read())

    def _digest(self, path: str) -> str:
        key = (path, dependencies.stamp_of(path))
        if key not in self._known:
            self._known[key] = _digest_of(path)
            self._file.append((key, self._known[key]))
        return self._known[key]


def _is_the_librarys(path: str) -> bool:
    """Whether a file belongs to the user's library, or to a package that it uses.

    The files of the system and of the interpreter differ between machines to no effect.
    """
    is_installed = "site-packages" in path or "dist-packages" in path
    is_record = ".dist-info" in path or ".egg-info" in path or path.endswith(".pth")
    is_system = path.startswith(_SYSTEM) and not is_installed
    return not (path.startswith(_OURS) or is_record or is_system)


def _digest_of(path: str) -> str:
    hashed = hashlib.sha1(usedforsecurity=False)
    try:
        with open(path, "rb") as stream:
            if path.endswith(".py"):
                hashed.update(_code_of(stream.read()))
            while chunk := stream.read(_CHUNK):
                hashed.update(chunk)
    except OSError:
        return ""
    return hashed.hexdigest()


def _code_of(source: bytes) -> bytes:
    """What is left of a Python file without its comments, docstrings and layout."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return source
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_documentation(statement)]
    return ast.dump(tree).encode()


def _is_documentation(statement: ast.AST) -> bool:
    """Whether it is a string on its own, or an assignment to ``__doc__``."""
    if isinstance(statement, ast.Assign):
        return all(getattr(target, "attr", "") == "__doc__" for target in statement.targets)
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
