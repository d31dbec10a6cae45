"""Importing the user's code, which happens in child processes only."""

from __future__ import annotations

import importlib
import os
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.location import Location

_STANDARD_LIBRARY = os.path.dirname(os.__file__)


def require(package: str) -> Any:
    """Import one of the optional dependencies."""
    try:
        return importlib.import_module(package)
    except Exception as error:
        absent = isinstance(error, ModuleNotFoundError) and error.name == package
        cause = "is not installed" if absent else f"cannot be imported ({describe(error)})"
        raise OpdocsError(
            f"{package} {cause}. Run 'pip install {package}' for {sys.executable}, "
            "or build from a snapshot made with 'opdocs snapshot'."
        ) from None


def import_object(name: str, key: str) -> Any:
    """The module, class or function that the setting *key* names."""
    # Bytecode would litter the user's tree, and hide a second edit made within a second.
    sys.dont_write_bytecode = True
    try:
        parts = name.replace(":", ".").split(".")
        found = importlib.import_module(parts[0])
        for count, part in enumerate(parts[1:], 2):
            found = _member(found, part, ".".join(parts[:count]), prefer_module=key == "import")
        return found
    except (Exception, SystemExit) as error:
        raise OpdocsError(
            f"cannot import {name!r}: {describe(error)}. Make it importable (install it, or add "
            f"its folder to sys.path in conf.py), or correct the {key!r} setting.",
            raised_at(error),
        ) from None


def _member(parent: Any, part: str, dotted: str, *, prefer_module: bool) -> Any:
    """The attribute or submodule *part* of *parent*, whose full name is *dotted*.

    A package may have a function with the name of one of its modules. *prefer_module* says which is
    meant.
    """
    is_package = hasattr(parent, "__path__")
    if is_package and (prefer_module or not hasattr(parent, part)):
        return importlib.import_module(dotted)
    return getattr(parent, part)


def load_torch_library(imports: Iterable[str], libraries: Iterable[Path]) -> list[Any]:
    """Register the user's operators, and return the imported modules."""
    torch = require("torch")
    for library in libraries:
        try:
            torch.ops.load_library(str(library))
        except OSError as error:
            raise OpdocsError(
                f"cannot load {library}: {error.__cause__ or error}. Build the library against "
                "the installed torch, or correct the 'libraries' setting."
            ) from None
    return [import_object(name, "import") for name in imports]


def describe(error: BaseException) -> str:
    """The type of *error* and the first line of its message, without a full stop."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0].rstrip('.')}" if lines else type(error).__name__


def raised_at(error: BaseException) -> Location | None:
    """The innermost line of the user's own code behind *error*."""
    if isinstance(error, SyntaxError) and error.filename:
        return Location(error.filename, error.lineno or 1)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        file = frame.f_code.co_filename
        is_standard = package in sys.stdlib_module_names and file.startswith(_STANDARD_LIBRARY)
        is_users = not is_standard and package not in ("torch", "sphinxext_opdocs")
        if is_users and os.path.isfile(file):
            return Location(file, line)
    return None
