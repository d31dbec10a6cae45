"""One reader for each kind of source. Readers run in a child process."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from sphinxext_opdocs.model import Library
from sphinxext_opdocs.sources.spec import ReaderSpec


@dataclass(frozen=True)
class Kind:
    #: The module of this package that has ``read(spec) -> Library``.
    module: str
    path: Literal["none", "optional", "one", "many"]


KINDS = {
    "torch": Kind("torch_registry", path="none"),
    "native_functions": Kind("native_functions", path="optional"),
    "snapshot": Kind("snapshot", path="one"),
}


def read(spec: ReaderSpec) -> Library:
    library: Library = import_module(f"{__name__}.{KINDS[spec.kind].module}").read(spec)
    return library
