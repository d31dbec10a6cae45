"""What a child process's answer depended on."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from sphinxext_opdocs.support import processes

_VOLATILE = ("/proc/", "/sys/", "/dev/")


@dataclass
class Dependencies:
    files: set[str] = field(default_factory=set)
    #: Packages, whose set of modules may decide what gets imported.
    folders: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    #: Top-level names whose import was tried, with or without success.
    modules: set[str] = field(default_factory=set)

    def stamps(self) -> tuple[object, ...]:
        """Quick to get, and different after any change or copy."""
        path = processes.search_path()
        specs = (PathFinder.find_spec(name, path) for name in sorted(self.modules))
        return (
            [(file, stamp_of(file)) for file in sorted(self.files)],
            [listing(folder) for folder in sorted(self.folders)],
            [(name, os.environ.get(name)) for name in sorted(self.variables)],
            [spec and spec.origin for spec in specs],
        )

    def without(self, other: Dependencies) -> Dependencies:
        return Dependencies(
            **{name: found - vars(other)[name] for name, found in vars(self).items()}
        )

    def changed_since(self, time_ns: int) -> bool:
        return any((stamp := stamp_of(file)) and stamp[0] > time_ns for file in self.files)


def stamp_of(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    # The change time moves even when a tool puts the modification time back.
    return status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns, status.st_size


def listing(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith((".", "__py")))
    except OSError:
        return []


class Recorder:
    """Watches the rest of this process's life. For the child process only."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._found = Dependencies()
        self._earlier_modules = set(sys.modules)
        sys.addaudithook(self._audit)
        sys.meta_path.insert(0, self)
        environ: Any = type(os.environ)
        read_variable = environ.__getitem__

        def recording(mapping: object, name: str) -> object:
            if mapping is os.environ and _called_by_user():
                self._found.variables.add(name)
            return read_variable(mapping, name)

        environ.__getitem__ = recording

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is None and name not in sys.stdlib_module_names:
            self._found.modules.add(name)

    def finish(self, *, with_libraries: bool = True) -> Dependencies:
        files = set(self._found.files)
        folders: set[str] = set()
        for name in sys.modules.keys() - self._earlier_modules:
            attributes = getattr(sys.modules[name], "__dict__", {})
            if isinstance(attributes.get("__file__"), str):
                files.add(attributes["__file__"])
            is_ours = name.partition(".")[0] in ("torch", "sphinxext_opdocs")
            if isinstance(attributes.get("__path__"), list) and not is_ours:
                folders.update(attributes["__path__"])
        files.update(_linked_libraries() if with_libraries else ())
        kept = {
            os.path.abspath(file)
            for file in files
            if not file.startswith((*_VOLATILE, self._scratch)) and not file.endswith(".pyc")
        }
        kept = {file for file in kept if not os.path.isdir(file)}
        return Dependencies(kept, folders, set(self._found.variables), set(self._found.modules))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (is_read or event == "ctypes.dlopen") and isinstance(arguments[0], (str, os.PathLike)):
            self._found.files.add(os.fsdecode(arguments[0]))


def _linked_libraries() -> list[str]:
    """Known on Linux only."""
    try:
        lines = Path("/proc/self/maps").read_text(errors="replace").splitlines()
    except OSError:
        return []
    return [line[line.index("/") :] for line in lines if ".so" in line and "/" in line]


def _called_by_user() -> bool:
    """Variables that torch, Python or this package reads do not decide which operators exist."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc"):
        if frame.f_code.co_name not in ("get", "getenv", "__contains__"):
            return False  # a copy of the whole environment
        frame = frame.f_back
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package not in ("torch", "sphinxext_opdocs") and package not in sys.stdlib_module_names
