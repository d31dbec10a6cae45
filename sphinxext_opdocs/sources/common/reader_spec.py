"""The settings that a reader gets. A kind adds its own keys in a subclass."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from sphinxext_opdocs.prose.docstrings import NapoleonSettings
from sphinxext_opdocs.support.keys import PAIRS, PATHS, TEXT, TEXTS, Given, Key, ValueType, as_texts
from sphinxext_opdocs.support.memo import Memo

#: The name of a Python, C, C++, CUDA, HIP, Objective-C++ or SYCL file that is not hidden.
_SOURCE_FILE = re.compile(r"[^.].*\.(py|c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|hip|mm|sycl)")
#: A build may copy a ``.template`` file into its sources.
_SOURCE_OR_ENTRIES = re.compile(rf"{_SOURCE_FILE.pattern}|native_functions\.yaml|[^.].*\.template")
#: The name of a folder that is hidden, or that holds none of the library's own code.
_SKIPPED_FOLDER = re.compile(r"\..*|__pycache__|build|third_party|tests?")


def _wrapper_names(given: Given) -> dict[str, str]:
    """Parse the setting ``wrappers``. An operator may be given with its namespace."""
    pairs = PAIRS.parse(given)
    if not all("." in wrapper for wrapper in pairs.values()):
        raise given.should_be("a dict of dotted names, such as {'nms': 'mylib.ops.suppress'}")
    return {name.rpartition("::")[2]: wrapper for name, wrapper in pairs.items()}


@dataclass(frozen=True, kw_only=True)
class ReaderSpec:
    """The settings of one source that its reader's result depends on.

    A field that is declared with a ``Key`` is a setting that users write.
    """

    name: str
    kind: str
    paths: tuple[Path, ...] = ()
    namespace: str | None = Key(
        "namespace",
        TEXT,
        "The torch namespace, ONNX domain, or Python module or class. "
        "Leave it out for a file that has only one.",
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
        "Modules or classes whose functions wrap the operators of the same name.",
        "aten's own, for aten",
        metavar="MODULE",
    ).field(None)
    wrappers: Mapping[str, str] = Key(
        "wrappers",
        ValueType(_wrapper_names, PAIRS.argparse_options),
        "A dict from an operator's name to its wrapper's dotted name, where the two differ.",
        metavar="NAME=WRAPPER",
    ).field(factory=dict)
    #: The project's settings for Google and NumPy docstrings.
    napoleon: NapoleonSettings = field(default_factory=dict)
    #: The dotted name of the probe's samples function. The reader imports it with the library, so
    #: that its file is among those whose edits invalidate the cache.
    samples: str = ""
    #: The partial results of the last run. The reader's process fills this in when it starts.
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)

    @property
    def wanted_namespace(self) -> str:
        """The setting ``namespace``, or else the source's name."""
        return self.name if self.namespace is None else self.namespace

    def may_take_only_namespace(self) -> bool:
        """Whether to use the files' only namespace when it is not the wanted one."""
        return True

    def default_wrapper_modules(self, namespace: str) -> tuple[str, ...]:
        """Return the modules and classes to search for wrappers when ``python`` is not set."""
        return ()


def _path_texts(given: Given) -> list[str]:
    """Return the items of the setting ``path``, with ``{version}`` filled in."""
    names = as_texts(given)
    version = given.values.get("version")
    if not version and any("{version}" in name for name in names):
        raise given.error("'path' has {version}. Set 'version' too.")
    return [name.replace("{version}", str(version)) for name in names]


def _one_file(given: Given) -> tuple[Path, ...]:
    names = _path_texts(given)
    if len(names) > 1:
        raise given.should_be("one file")
    return tuple(map(given.absolute, names))


def _matching(given: Given, files_in: Callable[[Path], Iterable[Path]]) -> tuple[Path, ...]:
    """Expand the globs in ``path``. *files_in* gives the files that one match stands for."""
    paths: list[Path] = []
    for name in _path_texts(given):
        # A name that exists is no pattern, even if it has brackets or stars.
        pattern = glob.escape(name) if given.absolute(name).exists() else name
        matches = sorted(glob.glob(pattern, root_dir=given.base, recursive=True))
        files = [file for match in matches for file in files_in(given.absolute(match))]
        if not files:
            raise given.error(f"no file matches {given.base / name}. Correct 'path'.")
        paths += files
    return tuple(_without_doubles(paths))


def _without_doubles(paths: Iterable[Path]) -> Iterable[Path]:
    """Only the first of the paths that links give one file."""
    # Resolving asks the system about each folder above, so it is done once for a folder's files.
    real_folder = cache(os.path.realpath)
    by_target: dict[str, Path] = {}
    for path in paths:
        folder, name = os.path.split(path)
        if os.path.islink(path):
            target = os.path.realpath(path)
        else:
            target = os.path.join(real_folder(folder), name)
        by_target.setdefault(target, path)
    return by_target.values()


def _only_a_file(path: Path) -> list[Path]:
    return [path] if path.is_file() else []


def source_files(path: Path, wanted: re.Pattern[str] = _SOURCE_FILE) -> Iterable[Path]:
    """*path* if it is a file, or else the source files under it, in a fixed order.

    Tests, build outputs, vendored code and virtual environments are skipped. Links are followed
    last, so that a file which is there in both ways goes by its own path.
    """
    if path.is_file():
        return [path]
    files: list[Path] = []
    seen_folders: set[Path] = set()
    # A link to a folder above would bring in all that lies beside the tree.
    above = set(path.resolve().parents)
    tops = [path]
    for top in tops:  # grows by each linked folder
        if top.resolve() not in above:
            tops += _walk(top, wanted, files, seen_folders)
    return _without_links_to_others(files)


def _without_links_to_others(files: list[Path]) -> list[Path]:
    """No folder is walked twice, so only a file that is a link can be another of *files*."""
    links = {file for file in files if file.is_symlink()}
    if not links:
        return files
    kept = set(_without_doubles(sorted(files, key=links.__contains__)))
    return [file for file in files if file in kept]


def _walk(
    top: Path, wanted: re.Pattern[str], files: list[Path], seen_folders: set[Path]
) -> list[Path]:
    """Add the source files under *top* to *files*, and return the links to folders there."""
    links = []
    for name_of_folder, subfolders, names in os.walk(top):
        folder = Path(name_of_folder)
        real_folder = folder.resolve()
        if real_folder in seen_folders:
            subfolders.clear()
            continue
        seen_folders.add(real_folder)
        # os.walk goes on only into the folders that are left in this list, and never into a link.
        if "pyvenv.cfg" in names:
            subfolders.clear()
        else:
            subfolders[:] = sorted(sub for sub in subfolders if not _SKIPPED_FOLDER.fullmatch(sub))
        links += [folder / sub for sub in subfolders if (folder / sub).is_symlink()]
        sources = (folder / name for name in sorted(names) if wanted.fullmatch(name))
        files += filter(Path.is_file, sources)
    return links


# The meanings that the setting `path` can have. Each kind picks one.
ONE_FILE = Key("path", ValueType(_one_file, PATHS.argparse_options), "One file.", metavar="FILE")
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
_sources_and_entries = partial(source_files, wanted=_SOURCE_OR_ENTRIES)
#: The same, but a folder's ``native_functions.yaml`` counts too.
OPERATOR_TREE = replace(
    SOURCE_TREE,
    type=ValueType(partial(_matching, files_in=_sources_and_entries), PATHS.argparse_options),
)


@dataclass(frozen=True, kw_only=True)
class FileSpec(ReaderSpec):
    """The settings of a kind that reads exactly one file."""

    paths: tuple[Path, ...] = ONE_FILE.field()
