"""The kind ``cpp``."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import MANY_FILES, ReaderSpec
from sphinxext_opdocs.support.keys import PAIRS, Given, Key, ValueType

_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?")


def _macros(given: Given) -> dict[str, str | None]:
    """As for a compiler, a name without a value is 1."""
    values = given.value
    if isinstance(values, (list, tuple)) and all(isinstance(item, str) for item in values):
        values = dict(item.split("=", 1) if "=" in item else (item, True) for item in values)
    if not isinstance(values, Mapping) or not all(_MACRO_NAME.fullmatch(str(n)) for n in values):
        raise given.should_be("a dict of macros, such as {'TORCH_EXTENSION_NAME': '_C'}")
    return {name: _body(value) for name, value in values.items()}


def _body(value: object) -> str | None:
    if value is None or value is False:
        return None
    return "1" if value is True else str(value).replace("\n", " ")


DEFINES = Key(
    "defines",
    ValueType(_macros, PAIRS.argparse_options),
    "Macros that the build sets, as a dict. `False` says that one is not set.",
    flags=("--define", "--defines"),
    metavar="NAME=VALUE",
)


@dataclass(frozen=True, kw_only=True)
class CppSpec(ReaderSpec):
    paths: tuple[Path, ...] = MANY_FILES.field()
    defines: Mapping[str, str | None] = DEFINES.field(factory=dict)

    def may_take_only_namespace(self) -> bool:
        return self.namespace is None


KIND = Kind(__name__, CppSpec, ATEN, sign=r"TORCH_LIBRARY\w{0,20}\(")
