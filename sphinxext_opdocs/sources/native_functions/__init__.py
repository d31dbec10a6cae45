"""The kind ``native_functions``."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.sources.common import aten_wrapper_modules
from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import ONE_FILE, ReaderSpec


@dataclass(frozen=True, kw_only=True)
class NativeSpec(ReaderSpec):
    #: Empty for the file of the installed torch.
    paths: tuple[Path, ...] = ONE_FILE.field(())

    def default_holders(self, namespace: str) -> tuple[str, ...]:
        return () if self.paths else aten_wrapper_modules.of_namespace(namespace)


KIND = Kind(__name__, NativeSpec, ATEN, sign=r"^- (func|op):")
