"""The kind ``declarations``."""

from __future__ import annotations

from sphinxext_opdocs.sources.aten.conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.spec import FileSpec

KIND = Kind(__name__, FileSpec, ATEN, sign=r"^[ -]{0,4}(method_of|schema_string):")
