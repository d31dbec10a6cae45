"""The kind ``snapshot``."""

from __future__ import annotations

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import FileSpec

# A snapshot does not say what it was made from, and other kinds' operators lose nothing by these.
KIND = Kind(__name__, FileSpec, ATEN, sign=r'"operators": ?\[')
