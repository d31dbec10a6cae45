"""The kind ``source``: a library's C++, CUDA and Python files, with no compiler and no import.

Folders of source files go in. A library comes out that has all that the kind ``cpp`` finds, and
also the operators defined in Python, the dtypes that C++ kernels declare, the prose above kernels
and the Python wrappers. This module has the settings. Start with ``reader``.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import OPERATOR_TREE
from sphinxext_opdocs.sources.cpp import CppSpec
from sphinxext_opdocs.support.keys import PATHS, Given, ValueType


def _named_files(given: Given) -> tuple[Path, ...]:
    return tuple(filter(Path.is_file, PATHS.parse(given)))


_NAMED_FILES = replace(OPERATOR_TREE, type=ValueType(_named_files, PATHS.argparse_options))


@dataclass(frozen=True, kw_only=True)
class SourceTreeSpec(CppSpec):
    """The settings of a source of this kind."""

    paths: tuple[Path, ...] = OPERATOR_TREE.field()
    #: The items of ``path`` that are single files. They tell one extension module from another.
    named_files: tuple[Path, ...] = _NAMED_FILES.field(())

    def may_take_only_namespace(self) -> bool:
        return False

    def names_file(self, file: str) -> bool:
        return Path(file) in self.named_files


KIND = Kind(
    __name__,
    SourceTreeSpec,
    ATEN,
    only_for_measuring=("import", "libraries"),
    imports_wrappers=False,
)
