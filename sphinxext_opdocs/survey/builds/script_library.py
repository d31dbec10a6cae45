"""The parts of Python's library that build scripts make names and lists of files with.

Only functions that change nothing are really called, and they see only the repository's files.
"""

from __future__ import annotations

import glob
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

#: No list of files and no name is longer. This stops a loop that doubles a value.
LONGEST_VALUE = 20_000


class Unknown:
    """A value that only running the script would give. Any real operation on it fails."""

    def __bool__(self) -> bool:
        raise TypeError("the value is unknown")

    def __str__(self) -> str:
        raise TypeError("the value is unknown")


UNKNOWN = Unknown()


@dataclass(frozen=True)
class Imported(Unknown):
    """Something from outside the script, of which only the dotted name is known."""

    dotted: str


#: The machine that the build is taken to run on: Linux, with CUDA.
MACHINE: dict[str, object] = {
    "os.name": "posix",
    "os.sep": "/",
    "os.path.sep": "/",
    "os.curdir": ".",
    "os.path.curdir": ".",
    "os.pardir": "..",
    "sys.platform": "linux",
    "torch.version.hip": None,
    "torch.utils.cpp_extension.CUDA_HOME": "/usr/local/cuda",
    "torch.utils.cpp_extension.ROCM_HOME": None,
    "torch.utils.cpp_extension.IS_HIP_EXTENSION": False,
    "torch.utils.cpp_extension.IS_WINDOWS": False,
}
_METHODS = {
    str: "endswith format join lower lstrip partition removeprefix removesuffix replace rpartition "
    "rsplit rstrip split splitlines startswith strip upper",
    list: "copy index",
    dict: "copy get items keys values",
    Path: "as_posix joinpath relative_to with_name with_suffix",
}
_PATH_ATTRIBUTES = ("name", "parent", "parents", "parts", "stem", "suffix")
#: Path's methods that look at the disk, each with the function that does the same.
_PATH_FUNCTIONS = {
    "exists": "os.path.exists",
    "is_dir": "os.path.isdir",
    "is_file": "os.path.isfile",
}


def is_known(value: object) -> bool:
    return not isinstance(value, Unknown)


class ScriptLibrary:
    """What a script can call that runs in *folder*, somewhere under *root*."""

    def __init__(self, folder: Path, root: Path) -> None:
        self._folder = folder
        self._root = root
        self.functions: dict[str, Callable[..., Any]] = {
            **{one.__name__: one for one in (bool, dict, int, len, list, str, tuple)},
            **{one.__name__: one for one in (any, all, enumerate, range, reversed, zip)},
            **{
                f"os.path.{name}": getattr(os.path, name)
                for name in ("basename", "dirname", "join", "normpath", "split", "splitext")
            },
            # The order of files does not matter, and a list may hold unknown items.
            "sorted": lambda items, **_: list(items),
            "set": list,
            "glob.glob": self._glob,
            "glob.iglob": self._glob,
            "itertools.chain": itertools.chain,
            "itertools.chain.from_iterable": itertools.chain.from_iterable,
            "itertools.product": itertools.product,
            "os.environ.get": _default_of_variable,
            "os.fspath": os.fspath,
            "os.getcwd": lambda: str(folder),
            "os.getenv": _default_of_variable,
            "os.listdir": lambda path: sorted(os.listdir(self.inside(path))),
            "os.path.abspath": lambda path: str(self.absolute(path)),
            "os.path.exists": lambda path: self.inside(path).exists(),
            "os.path.isdir": lambda path: self.inside(path).is_dir(),
            "os.path.isfile": lambda path: self.inside(path).is_file(),
            "os.path.realpath": lambda path: str(self.absolute(path)),
            "os.path.relpath": self._relative,
            "os.walk": lambda path: os.walk(self.inside(path)),
            "pathlib.Path": Path,
            "pathlib.Path.cwd": lambda: folder,
            "platform.system": lambda: "Linux",
            "torch.cuda.is_available": lambda: True,
        }

    def absolute(self, path: str | Path) -> Path:
        return Path(os.path.normpath(self._folder / path))

    def attribute(self, owner: object, name: str) -> object:
        if isinstance(owner, Imported):
            return imported(f"{owner.dotted}.{name}")
        for type_, methods in _METHODS.items():
            if isinstance(owner, type_) and name in methods.split():
                return getattr(owner, name)
        return self._path_attribute(owner, name) if isinstance(owner, Path) else UNKNOWN

    def _path_attribute(self, path: Path, name: str) -> object:
        if name in _PATH_ATTRIBUTES:
            return getattr(path, name)
        if name in _PATH_FUNCTIONS:
            return lambda: self.functions[_PATH_FUNCTIONS[name]](path)
        if name in ("absolute", "resolve"):
            return lambda: self.absolute(path)
        if name == "iterdir":
            return lambda: map(Path, self._glob(path / "*"))
        if name in ("glob", "rglob"):
            start = path / "**" if name == "rglob" else path
            return lambda pattern: map(Path, self._glob(start / pattern, recursive=True))
        return UNKNOWN

    def inside(self, path: str | Path) -> Path:
        """*path* made absolute. What lies outside the repository differs on the build machine."""
        absolute = self.absolute(path)
        if not absolute.is_relative_to(self._root):
            raise ValueError("the path is outside the repository")
        return absolute

    def _glob(self, pattern: str | Path, recursive: bool = False) -> list[str]:
        self.inside(pattern)
        literal_root = str(pattern).replace(str(self._root), glob.escape(str(self._root)), 1)
        return sorted(glob.glob(literal_root, root_dir=self._folder, recursive=recursive))

    def _relative(self, path: str | Path, start: str | Path = ".") -> str:
        return os.path.relpath(self.absolute(path), self.absolute(start))


def imported(dotted: str) -> object:
    return MACHINE.get(dotted, Imported(dotted))


def attempt(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call one of these functions. If it fails, as on an unknown value, the result is unknown."""
    try:
        result = function(*arguments, **keywords)
        if isinstance(result, (Iterator, range)):
            result = list(itertools.islice(result, LONGEST_VALUE + 1))
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError):
        return UNKNOWN
    is_too_long = isinstance(result, (str, list, tuple)) and len(result) > LONGEST_VALUE
    return UNKNOWN if is_too_long else result


def items_of(value: object) -> list[Any]:
    """What a loop over *value* gets. An unknown collection has one unknown item."""
    return list(value) if isinstance(value, Iterable) else [UNKNOWN]


def _default_of_variable(name: str, default: object = None) -> object:
    return default
