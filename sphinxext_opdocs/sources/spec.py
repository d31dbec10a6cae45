"""A source's settings, after validation."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from sphinxext_opdocs.availability.probe.jobs import ProbeSettings
from sphinxext_opdocs.model import Location


@dataclass(frozen=True)
class ReaderSpec:
    """The settings that a reader's answer depends on. Paths are absolute."""

    name: str
    kind: str
    paths: tuple[Path, ...] = ()
    namespace: str | None = None
    imports: tuple[str, ...] | None = None
    libraries: tuple[str, ...] = ()
    python: tuple[str, ...] | None = None
    runtime: str = ""
    #: Imported with the library, so that an edit to it is seen.
    samples: str = ""

    @property
    def wanted_namespace(self) -> str:
        return self.name if self.namespace is None else self.namespace

    def torch_imports(self) -> tuple[str, ...]:
        """The modules that register the source's operators."""
        if self.imports is not None:
            return self.imports
        name = self.wanted_namespace
        return (name,) if name.isidentifier() and find_spec(name) else ()


@dataclass(frozen=True)
class SourceSpec:
    reader: ReaderSpec
    #: Where the source is configured.
    location: Location | None = None
    version: str = ""
    include: tuple[str, ...] = ("*",)
    exclude: tuple[str, ...] = ()
    private: bool = False
    descriptions: Path | None = None
    detail: Literal["full", "summary"] | None = None
    probe: ProbeSettings | None = None
    availability: tuple[Path, ...] = ()
    implementation: str = ""
    check: Literal["all", "listed", "none"] = "all"

    @property
    def name(self) -> str:
        return self.reader.name
