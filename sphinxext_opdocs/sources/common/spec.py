"""The settings that a reader's answer depends on. A kind adds its own keys in a subclass."""

from __future__ import annotations

import glob
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sphinxext_opdocs.prose.docstrings import Napoleon
from sphinxext_opdocs.support.keys import PAIRS, PATHS, TEXT, TEXTS, Given, Key, ValueType, as_texts


def _wrapper_names(given: Given) -> dict[str, str]:
    pairs = PAIRS.parse(given)
    if not all("." in wrapper for wrapper in pairs.values()):
        raise given.should_be("a dict of dotted names, such as {'nms': 'mylib.ops.suppress'}")
    return {name.rpartition("::")[2]: wrapper for name, wrapper in pairs.items()}


@dataclass(frozen=True, kw_only=True)
class ReaderSpec:
    name: str
    kind: str
    paths: tuple[Path, ...] = ()
    namespace: str | None = Key(
        "namespace",
        TEXT,
        "The torch namespace, ONNX domain, or Python module or class. "
        "A file with one namespace needs none.",
        "the source's name",
    ).field(None)
    imports: tuple[str, ...] | None = Key(
        "import",
        TEXTS,
        "Modules to import first.",
        "the namespace, if importable",
        metavar="MODULE",
    ).field(None)
    libraries: tuple[Path, ...] = Key(
        "libraries",
        PATHS,
        "Shared libraries to load first.",
        flags=("--library", "--libraries"),
        metavar="FILE",
    ).field(())
    python: tuple[str, ...] | None = Key(
        "python",
        TEXTS,
        "Modules or classes with same-named wrappers.",
        "aten's own, for aten",
        metavar="MODULE",
    ).field(None)
    wrappers: Mapping[str, str] = Key(
        "wrappers",
        ValueType(_wrapper_names, PAIRS.argparse_options),
        "Operator name to the dotted name of its Python wrapper, where the names differ.",
        metavar="NAME=WRAPPER",
    ).field(factory=dict)
    napoleon: Napoleon = field(default_factory=dict)
    #: The probe's samples function. It is imported with the library, so that an edit is seen.
    samples: str = ""

    @property
    def wanted_namespace(self) -> str:
        return self.name if self.namespace is None else self.namespace

    def default_holders(self, namespace: str) -> tuple[str, ...]:
        """The modules and classes that have wrappers, when ``python`` is not set."""
        return ()


def _names(given: Given) -> list[str]:
    names, version = as_texts(given), given.values.get("version")
    if not version and any("{version}" in name for name in names):
        raise given.error("'path' has {version}. Set 'version' too.")
    return [name.replace("{version}", str(version)) for name in names]


def _one_file(given: Given) -> tuple[Path, ...]:
    names = _names(given)
    if len(names) > 1:
        raise given.should_be("one file")
    return tuple(map(given.absolute, names))


def _files_or_globs(given: Given) -> tuple[Path, ...]:
    paths: list[Path] = []
    for name in _names(given):
        pattern = glob.escape(name) if given.absolute(name).is_file() else name
        matches = sorted(glob.glob(pattern, root_dir=given.base, recursive=True))
        files = [path for path in map(given.absolute, matches) if path.is_file()]
        if not files:
            raise given.error(f"no file matches {given.base / name}. Correct 'path'.")
        paths += files
    return tuple(dict.fromkeys(paths))


ONE_FILE = Key("path", ValueType(_one_file, PATHS.argparse_options), "The file.", metavar="FILE")
MANY_FILES = Key(
    "path", ValueType(_files_or_globs, PATHS.argparse_options), "A list of files or globs."
)


@dataclass(frozen=True, kw_only=True)
class FileSpec(ReaderSpec):
    paths: tuple[Path, ...] = ONE_FILE.field()
