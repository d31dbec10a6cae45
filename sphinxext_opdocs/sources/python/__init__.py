"""The kind ``python``."""

from __future__ import annotations

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec

# Such modules are mostly torch's own, or written in its manner.
KIND = Kind(__name__, ReaderSpec, ATEN, only_for_measuring=("libraries",))
