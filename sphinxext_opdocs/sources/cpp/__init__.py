"""The kind ``cpp``: the operators that C++ and CUDA files register, read without a compiler.

A list of files and the build's macros go in. A library with schemas, dispatch keys and the
comments above the definitions comes out. It has no dtypes: the kind ``source`` adds those.
This module has the settings. Start with ``reader``; the C++ itself is read in ``analysis.cpp``.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import MANY_FILES, ReaderSpec
from sphinxext_opdocs.support.keys import PAIRS, Given, Key, ValueType

#: ``NAME``, or ``NAME(a, b)`` for a macro with parameters.
_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?")


def _macros(given: Given) -> dict[str, str | None]:
    """Each macro's body by its name, from a dict or from a list such as ``["A=2", "B"]``."""
    values = given.value
    if isinstance(values, (list, tuple)) and all(isinstance(item, str) for item in values):
        values = dict(_name_and_value(item) for item in values)
    is_valid = isinstance(values, Mapping) and all(
        _MACRO_NAME.fullmatch(str(name)) for name in values
    )
    if not is_valid:
        raise given.should_be("a dict of macros, such as {'TORCH_EXTENSION_NAME': '_C'}")
    return {name: _body(value) for name, value in values.items()}


def _name_and_value(item: str) -> tuple[str, str]:
    """Split ``NAME=VALUE``. As for a compiler, a name without a value is 1."""
    name, equals_sign, value = item.partition("=")
    return name, value if equals_sign else "1"


def _body(value: object) -> str | None:
    """The text that a macro with this setting expands to, or None if it is not defined."""
    if value is None or value is False:
        return None
    if value is True:
        return "1"
    return str(value).replace("\n", " ")


DEFINES = Key(
    "defines",
    ValueType(_macros, PAIRS.argparse_options),
    "Macros that the build sets, as a dict. `False` says that one is not set.",
    flags=("--define", "--defines"),
    metavar="NAME=VALUE",
)


@dataclass(frozen=True, kw_only=True)
class CppSpec(ReaderSpec):
    """The settings of a source of this kind."""

    paths: tuple[Path, ...] = MANY_FILES.field()
    defines: Mapping[str, str | None] = DEFINES.field(factory=dict)

    def may_take_only_namespace(self) -> bool:
        return self.namespace is None

    def names_file(self, file: str) -> bool:
        """Whether ``path`` picks out *file* from the folders around it."""
        return False


KIND = Kind(__name__, CppSpec, ATEN, file_pattern=r"TORCH_LIBRARY\w{0,20}\(")
