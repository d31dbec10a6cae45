"""The settings that a reader's answer depends on. A kind adds its own keys in a subclass."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sphinxext_opdocs.prose.docstrings import Napoleon
from sphinxext_opdocs.support.keys import PAIRS, PATHS, TEXT, TEXTS, Given, Key, ValueType, as_texts
from sphinxext_opdocs.support.memo import Memo

_SOURCE_FILE = re.compile(r"[^.].*\.(py|c(c|pp|xx|uh?)?|h(h|pp|xx|ip)?|mm|sycl)")
_PASSED_OVER = re.compile(r"\..*|__pycache__|build|third_party|tests?")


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
    #: What the last run has left, once the reader's process has started.
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)

    @property
    def wanted_namespace(self) -> str:
        return self.name if self.namespace is None else self.namespace

    def may_take_only_namespace(self) -> bool:
        """Whether files that lack the wanted namespace stand for the one that they have."""
        return True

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


def _matching(given: Given, files_in: Callable[[Path], Iterable[Path]]) -> tuple[Path, ...]:
    paths: list[Path] = []
    for name in _names(given):
        pattern = glob.escape(name) if given.absolute(name).exists() else name
        matches = sorted(glob.glob(pattern, root_dir=given.base, recursive=True))
        files = [file for match in matches for file in files_in(given.absolute(match))]
        if not files:
            raise given.error(f"no file matches {given.base / name}. Correct 'path'.")
        paths += files
    return tuple(dict.fromkeys(paths))


def _only_a_file(path: Path) -> list[Path]:
    return [path] if path.is_file() else []


def source_files(path: Path) -> Iterator[Path]:
    yield from _only_a_file(path)
    for folder, folders, names in os.walk(path):
        is_environment = "pyvenv.cfg" in names
        folders[:] = sorted(
            f for f in folders if not is_environment and not _PASSED_OVER.fullmatch(f)
        )
        sources = (name for name in sorted(names) if _SOURCE_FILE.fullmatch(name))
        yield from (file for name in sources for file in _only_a_file(Path(folder, name)))


ONE_FILE = Key("path", ValueType(_one_file, PATHS.argparse_options), "The file.", metavar="FILE")
MANY_FILES = Key(
    "path",
    ValueType(partial(_matching, files_in=_only_a_file), PATHS.argparse_options),
    "A list of files or globs.",
)
SOURCE_TREE = Key(
    "path",
    ValueType(partial(_matching, files_in=source_files), PATHS.argparse_options),
    "A list of folders, files or globs.",
)


@dataclass(frozen=True, kw_only=True)
class FileSpec(ReaderSpec):
    paths: tuple[Path, ...] = ONE_FILE.field()
