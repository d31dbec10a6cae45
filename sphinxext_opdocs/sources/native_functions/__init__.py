"""The kind ``native_functions``: PyTorch's ``native_functions.yaml``, and files like it.

One YAML file goes in, or none for that of the installed torch, and its operators come out with
their variants, tags and dispatch keys. Files from 2017 to today are read, and so are ExecuTorch's
dialect and the lists that backends keep of their operators.

Start with ``reader``. ``function_entries`` works out what a ``func`` entry means in its file, and
``autogen`` derives the overloads that torchgen would generate.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.sources.common import aten_wrapper_modules
from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import ONE_FILE, ReaderSpec


@dataclass(frozen=True, kw_only=True)
class NativeSpec(ReaderSpec):
    """The settings of the kind ``native_functions``."""

    #: Empty to read the file that the installed torch ships.
    paths: tuple[Path, ...] = ONE_FILE.field(())

    def default_wrapper_modules(self, namespace: str) -> tuple[str, ...]:
        return () if self.paths else aten_wrapper_modules.of_namespace(namespace)


KIND = Kind(__name__, NativeSpec, ATEN, file_pattern=r"^- (func|op):")
