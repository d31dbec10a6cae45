"""The kind ``python``: the public callables of a module or class.

A dotted name goes in, and each function, method or class in it comes out as an operator. This
module has the settings, and ``reader`` picks one of two ways.

- ``imported`` imports the module. ``signatures`` picks the best signature for each member, from
  ``inspect``, the docstring, or the source text that ``def_statements`` finds.
- ``from_files`` finds the members in ``path`` with ``analysis.python.public_api``.
  ``written_operators`` then joins what ``written_signatures``, ``written_prose`` and
  ``compiled_functions`` say of each, and ``kernel_rows`` adds the dtypes.

Both make their records with ``operators``.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.sources.common.aten_conventions import ATEN
from sphinxext_opdocs.sources.common.kind import Kind
from sphinxext_opdocs.sources.common.reader_spec import SOURCE_TREE, ReaderSpec
from sphinxext_opdocs.sources.cpp import DEFINES
from sphinxext_opdocs.support.keys import TEXTS, Given, Key, SettingError, ValueType, as_texts

#: A decorator as it may be copied from the code, such as ``@triton.autotune(...)``.
_DECORATOR = re.compile(r"@?(?P<name>\w+(\.\w+)*)(\(.*\))?")


def _decorator_names(given: Given) -> tuple[str, ...]:
    names = []
    for text in as_texts(given):
        decorator = _DECORATOR.fullmatch(text)
        if not decorator:
            raise given.should_be("a list of dotted names, such as ['triton.jit']")
        names.append(decorator["name"])
    return tuple(names)


@dataclass(frozen=True, kw_only=True)
class PythonSpec(ReaderSpec):
    """The settings of a source of this kind."""

    paths: tuple[Path, ...] = SOURCE_TREE.field(())
    defines: Mapping[str, str | None] = DEFINES.field(factory=dict)
    decorators: tuple[str, ...] = Key(
        "decorators",
        ValueType(_decorator_names, TEXTS.argparse_options),
        "Only functions with one of these decorators are operators, also those in submodules. "
        "It needs `path`.",
        flags=("--decorator", "--decorators"),
        metavar="NAME",
    ).field(())

    def __post_init__(self) -> None:
        """Refuse the keys that only the other way of reading would use."""
        for key, value in ("decorators", self.decorators), ("defines", self.defines):
            if value and not self.paths:
                raise SettingError(key, f"{key!r} needs the source files. Set 'path'.")
        needs_import = {"import": self.imports, "python": self.python, "wrappers": self.wrappers}
        for key, setting in needs_import.items():
            if setting and self.paths:
                message = f"with 'path' nothing is imported, so {key!r} has no use. Remove one."
                raise SettingError(key, message)


# It has ATen's conventions, since such modules are mostly torch's own or written in its style.
KIND = Kind(__name__, PythonSpec, ATEN, only_for_measuring=("libraries",))
