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
    """Once this is made, the process cannot overwrite, move or delete a file that exists already.

    The scratch folder and the caches of compilers are exempt.
    """

    def __init__(self, scratch: Path) -> None:
        caches = [Path(os.environ[name]) for name in _CACHE_VARIABLES if os.environ.get(name)]
        self._exempt_folders = [folder.resolve() for folder in (scratch, *caches)]
        #: What did not exist when an operator first touched it, and so is the operator's own.
        self._made: set[Path] = set()
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _DESTRUCTIVE_EVENTS:
            return
        if event == "open":
            _path, _mode, flags = arguments
            if not _overwrites(flags):
                return
        for position in _DESTRUCTIVE_EVENTS[event]:
            name = arguments[position]
            is_descriptor = isinstance(name, int)
            if not is_descriptor and self._is_protected(Path(os.fsdecode(name)).resolve()):
                raise PermissionError("measuring may not overwrite or delete a file of the user's")

    def _is_protected(self, path: Path) -> bool:
        is_exempt = any(path.is_relative_to(folder) for folder in self._exempt_folders)
        if is_exempt or any(part in _CACHE_FOLDERS for part in path.parts):
            return False
        if not path.exists():
            self._made.add(path)
        # A device such as /dev/null is neither a file nor a folder.
        return path not in self._made and (path.is_file() or path.is_dir())


def _overwrites(flags: int) -> bool:
    """Whether opening a file with *flags* can destroy its contents. Appending cannot."""
    return bool(flags & (os.O_WRONLY | os.O_RDWR)) and not flags & (os.O_APPEND | os.O_EXCL)
