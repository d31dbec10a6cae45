"""The kind ``cwrap``: the declarations of PyTorch's first Python bindings and of early ATen.

A ``.cwrap`` file is C++ with YAML blocks between ``[[`` and ``]]``. One such file goes in, and
aten's operators come out, with the dtypes that each was compiled for. Start with ``reader``, which
turns blocks into overloads. ``blocks`` finds the blocks, ``block_arguments`` reads their arguments
and results, and ``compiled_dtypes`` works out the dtypes with the help of ``defined_if``.
"""

from __future__ import annotations

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import FileSpec

# Such a file has a line that opens a block, or one that includes another file.
KIND = Kind(__name__, FileSpec, ATEN, file_pattern=r"^\[\[ *$|^!!inc ")
