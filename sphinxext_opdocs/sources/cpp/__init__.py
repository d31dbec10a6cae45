"""The kind ``cpp``."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.sources.aten.conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.spec import MANY_FILES, ReaderSpec


@dataclass(frozen=True, kw_only=True)
class CppSpec(ReaderSpec):
    paths: tuple[Path, ...] = MANY_FILES.field()


KIND = Kind(__name__, CppSpec, ATEN, sign=r"TORCH_LIBRARY\w{0,20}\(")
