"""Keeping an operator that is called with made-up arguments from destroying the user's files.

Python tells an audit hook of each file operation before it happens. Compiled code that opens a
file by itself is not seen, so operators that take a path are not called in the first place.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

#: For each audit event, the positions of the paths whose contents it would destroy.
_DESTRUCTIVE_EVENTS = {
    "open": (0,),
    "os.remove": (0,),
    "os.rename": (0, 1),
    "os.truncate": (0,),
    "shutil.rmtree": (0,),
}
#: Compilers keep their products here, and rewrite them when a kernel is first called.
_CACHE_FOLDERS = (".cache", "cache", ".triton", "__pycache__")
_CACHE_VARIABLES = ("TORCH_EXTENSIONS_DIR", "TRITON_CACHE_DIR", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME")


class FileGuard:
    """From now on, a file that is there already cannot be overwritten, moved or deleted."""

    def __init__(self, scratch: Path) -> None:
        caches = [Path(os.environ[name]) for name in _CACHE_VARIABLES if os.environ.get(name)]
        self._free_folders = [folder.resolve() for folder in (scratch, *caches)]
        #: What did not exist when an operator first touched it, and so is the operator's own.
        self._made: set[Path] = set()
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _DESTRUCTIVE_EVENTS or (event == "open" and not _overwrites(arguments[2])):
            return
        for position in _DESTRUCTIVE_EVENTS[event]:
            name = arguments[position]
            if not isinstance(name, int) and self._is_protected(Path(os.fsdecode(name)).resolve()):
                raise PermissionError("measuring may not overwrite or delete a file of the user's")

    def _is_protected(self, path: Path) -> bool:
        is_free = any(map(path.is_relative_to, self._free_folders))
        if is_free or not set(_CACHE_FOLDERS).isdisjoint(path.parts):
            return False
        if not path.exists():
            self._made.add(path)
        # A device such as /dev/null is neither a file nor a folder.
        return path not in self._made and (path.is_file() or path.is_dir())


def _overwrites(flags: int) -> bool:
    """Appending to a log loses nothing."""
    return bool(flags & (os.O_WRONLY | os.O_RDWR)) and not flags & (os.O_APPEND | os.O_EXCL)
