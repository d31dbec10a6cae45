"""The kind ``cwrap``."""

from __future__ import annotations

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import FileSpec

KIND = Kind(__name__, FileSpec, ATEN, sign=r"^\[\[ *$|^!!inc ")
