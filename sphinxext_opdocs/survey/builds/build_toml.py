"""The extension of a ``build.toml``, the file of Hugging Face's kernel-builder."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinxext_opdocs.analysis.python.generated_modules import BUILD_FILE
from sphinxext_opdocs.catalog import pyproject
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.survey.builds.extension import Extension

FILE_NAME = BUILD_FILE
_BACKENDS = ("cpu", "cuda", "metal", "rocm", "xpu")


def extensions_in(file: Path) -> list[Extension]:
    """The one extension of *file*, with the files of all its backends. None for another format."""
    try:
        tables = pyproject.parse(read_text(file))
        name = tables["general"]["name"].replace("-", "_")
        kernels = list(tables.get("kernel", {}).values())
        parts = [tables.get("torch", {}), *kernels]
        files = frozenset(_paths(file.parent, parts, "src"))
        include_folders = frozenset(_paths(file.parent, parts, "include"))
        backends = {kernel.get("backend", "cuda") for kernel in kernels}
    except (OpdocsError, ValueError, LookupError, TypeError, AttributeError, OSError):
        return []
    # Each backend is compiled by itself, with a macro such as CUDA_KERNEL. Where there are
    # several, their macros stay undecided, so that the kernels of all of them are read.
    defines = {
        f"{backend.upper()}_KERNEL": backend in backends
        for backend in _BACKENDS
        if backend not in backends or len(backends) == 1
    }
    return [Extension(name, file, files, include_folders, defines)]


def _paths(folder: Path, parts: list[Any], key: str) -> Iterator[Path]:
    for part in parts:
        yield from filter(Path.exists, (folder / name for name in part.get(key, ())))
