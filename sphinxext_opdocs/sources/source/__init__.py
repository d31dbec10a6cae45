"""The kind ``source``: a library's C++, CUDA and Python files, with no compiler and no import.

Folders of source files go in. A library comes out that has all that the kind ``cpp`` finds, and
also the operators defined in Python, the dtypes that C++ kernels declare, the prose above kernels
and the Python wrappers. This module has the settings. Start with ``reader``.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import SOURCE_TREE
from sphinxext_opdocs.sources.cpp import CppSpec


@dataclass(frozen=True, kw_only=True)
class SourceTreeSpec(CppSpec):
    """The settings of a source of this kind."""

    paths: tuple[Path, ...] = SOURCE_TREE.field()

    def may_take_only_namespace(self) -> bool:
        return False


KIND = Kind(
    __name__,
    SourceTreeSpec,
    ATEN,
    only_for_measuring=("import", "libraries"),
    imports_wrappers=False,
)
