"""The keys that every kind of source takes.

They apply after reading, so changing one does not make the reader run again. The keys that a reader
depends on are in the ``ReaderSpec`` of its kind.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from sphinxext_opdocs.model import Location
from sphinxext_opdocs.overlays.overlay_file import OVERLAY_FILES, OverlayFile
from sphinxext_opdocs.probe.probe_settings import ProbeSettings
from sphinxext_opdocs.sources.common.reader_spec import ReaderSpec
from sphinxext_opdocs.sources.kinds import KINDS
from sphinxext_opdocs.support.keys import (
    PAIRS,
    PATH,
    SWITCH,
    TEXT,
    TEXTS,
    Given,
    Key,
    ValueType,
    keys_of,
    one_of,
    section,
)

KIND = Key(
    "kind",
    one_of(*KINDS),
    "Where the operators are read from, such as `torch` or `source`.",
    "required",
)


def _history(given: Given) -> tuple[tuple[str, Path], ...]:
    pairs = PAIRS.parse(given)
    # In TOML, a key such as 1.0 that is not quoted makes a table inside a table.
    is_nested = isinstance(given.value, Mapping) and any(
        isinstance(value, Mapping) for value in given.value.values()
    )
    if is_nested or not all(pairs.values()):
        raise given.should_be("a dict such as {'1.0': 'mylib-1.0.json'}, with quoted versions")
    numbers = [list(map(int, re.findall(r"\d+", version)[:3])) for version in pairs]
    if all(re.fullmatch(r"v?[\d.]+", version) for version in pairs) and numbers != sorted(numbers):
        raise given.should_be("in the order of the releases, with the oldest first")
    return tuple((version, given.absolute(file)) for version, file in pairs.items())


@dataclass(frozen=True)
class SourceSpec:
    """All the settings of one source."""

    reader: ReaderSpec
    #: Where the source is configured.
    location: Location | None = None
    version: str = Key(
        "version",
        TEXT,
        "The library's version. It is shown with each entry, and replaces `{version}` in `path`.",
    ).field("")
    include: tuple[str, ...] = Key(
        "include", TEXTS, "Globs of the operators to keep.", '`["*"]`', metavar="GLOB"
    ).field(())
    exclude: tuple[str, ...] = Key(
        "exclude", TEXTS, "Globs of the operators to leave out.", metavar="GLOB"
    ).field(())
    private: bool = Key("private", SWITCH, "Keep names that start with `_`.", "`False`").field(
        False
    )
    descriptions: Path | None = Key(
        "descriptions",
        PATH,
        "A folder of `NAME.rst` or `NAME.md` files. They do not become pages.",
        metavar="DIR",
    ).field(None)
    detail: Literal["full", "summary"] | None = Key(
        "detail",
        one_of("full", "summary"),
        "`summary` [abridges](prose.md#abridged-texts) docstrings, and turns references that do "
        "not resolve into text. "
        "Description files and `autoop` bodies are always whole.",
        """`"summary"` for torch's own docstrings, else `"full"`""",
    ).field(None)
    probe: ProbeSettings | None = Key(
        "probe",
        section(ProbeSettings),
        "Whether to measure dtypes and autograd, or a dict of probe keys. For a source that is "
        "read from files, the installed torch's operator of the same name is measured, and fills "
        "in only what the files do not say.",
        "`True` for `torch`, and for `onnx` with a `runtime`",
    ).field(None)
    availability: tuple[OverlayFile, ...] = Key(
        "availability",
        OVERLAY_FILES,
        "Files that add dtypes or devices: snapshots, your own tables or a backend's lists.",
        metavar="FILE",
    ).field(())
    history: tuple[tuple[str, Path], ...] = Key(
        "history",
        ValueType(_history, PAIRS.argparse_options),
        "A dict from each earlier version to its snapshot, oldest first. "
        "It gives entries [their past](releases.md#history).",
        metavar="VERSION=FILE",
    ).field(())
    implementation: str = Key(
        "implementation",
        TEXT,
        "A URL or dotted Python name to link to, with `{name}` and `{snake_name}`.",
        metavar="PATTERN",
    ).field("")
    source_url: str = Key(
        "source_url",
        TEXT,
        "A link to each declaration, with `{line}`, and `{path}` from the repository's root.",
        flags=("--source-url",),
        metavar="PATTERN",
    ).field("")
    check: Literal["all", "listed", "none"] = Key(
        "check",
        one_of("all", "listed", "none"),
        "Which operators are gated: `all`, `listed` (those on a page) or `none`.",
        '`"all"`',
        flags=(),
    ).field("all")

    @property
    def name(self) -> str:
        return self.reader.name

    def keeps(self, operator: str) -> bool:
        """Whether ``private``, ``include`` and ``exclude`` let this operator through."""
        return self._is_included(operator) and not self.hides_as_private(operator)

    def hides_as_private(self, operator: str) -> bool:
        """Whether the operator is left out only because its name starts with ``_``."""
        return operator.startswith("_") and not self.private and self._is_included(operator)

    def _is_included(self, operator: str) -> bool:
        def matches(globs: tuple[str, ...]) -> bool:
            return any(fnmatchcase(operator, glob.rpartition("::")[2]) for glob in globs)

        return (not self.include or matches(self.include)) and not matches(self.exclude)


#: Every key that some kind takes.
SOURCE_KEYS = {KIND.name: KIND, **keys_of(*(kind.spec for kind in KINDS.values()), SourceSpec)}
PROBE_KEYS = keys_of(ProbeSettings)


def kinds_that_take(key: str) -> list[str]:
    """The names of the kinds of source that have *key*."""
    return [
        name for name, kind in KINDS.items() if key in {KIND.name, *keys_of(kind.spec, SourceSpec)}
    ]
