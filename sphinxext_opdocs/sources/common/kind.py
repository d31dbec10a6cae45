"""What the rest of the program knows of a kind of source."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from sphinxext_opdocs.model import Conventions
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec


@dataclass(frozen=True)
class Kind:
    #: Has a module ``reader`` with ``read(spec) -> Library``, which only a child process imports.
    package: str
    spec: type[ReaderSpec]
    conventions: Conventions
    #: A pattern that files of this kind contain, for telling a user who chose another.
    sign: str = ""
    measured: Literal["by default", "on request", "with a runtime"] = "on request"
    #: Keys that its reader has no use for.
    only_for_measuring: tuple[str, ...] = ()
    #: Otherwise its reader finds the wrappers itself.
    imports_wrappers: bool = True
