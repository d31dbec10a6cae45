"""The kind ``declarations``: the ``Declarations.yaml`` that a build of PyTorch generates.

That one file goes in, and aten's operators come out, without dtypes. All of it is in ``reader``.
"""

from __future__ import annotations

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import FileSpec

KIND = Kind(__name__, FileSpec, ATEN, file_pattern=r"^[ -]{0,4}(method_of|schema_string):")
