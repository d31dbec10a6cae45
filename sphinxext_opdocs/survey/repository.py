"""A repository's files, and a quick search of their text for signs of operators and kernels."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from sphinxext_opdocs.sources.common.reader_spec import source_files
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.progress import Progress

#: What a file's text suggests that it does.
Sign = Literal["library", "module", "binds", "defines", "kernel", "loads"]

_CPP_SIGNS: dict[Sign, tuple[str, ...]] = {
    "library": ("TORCH_LIBRARY", "torch::Library", "RegisterOperators"),
    "module": ("PYBIND11_MODULE", "NB_MODULE"),
    "binds": (".def(",),
}
#: What marks a kernel in Triton, CuTe, TileLang, Numba and the like. ``torch.jit.script`` does not.
KERNEL_DECORATOR = re.compile(r"@(?!torch\.|jax\.)[\w.]*(jit|\.kernel|\.prim_func)\b(?!\.)")
#: A file has one of these signs if it has one of the words, and then the pattern too.
_PYTHON_SIGNS: dict[Sign, tuple[tuple[str, ...], re.Pattern[str]]] = {
    "defines": (
        ("Library(", "custom_op", "triton_op", ".define(", "import define"),
        re.compile(r"(custom|triton)_op\b|\.define\(|import define|[\"'](DEF|FRAGMENT)[\"']"),
    ),
    "kernel": (("jit", ".kernel", "prim_func"), KERNEL_DECORATOR),
    "loads": (("cpp_extension",), re.compile(r"\bload\(")),
}
_VENDORED_FOLDER = re.compile(
    r"(third|3rd)[-_]?party|_?vendor(ed)?|extern(al)?|_?deps|submodules|node_modules|cutlass"
    r"|site-packages",
    re.IGNORECASE,
)
_SIDE_FOLDER = re.compile(
    r"(\w+_)?(tests?|testing|examples?|bench(marks?)?)|unittests?|samples?|demos?|tutorials?|docs?"
)
_TEST_FILE = re.compile(r"test_.*|.*_tests?\.\w+")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh")
_PROJECT_FILES = ("setup.py", "build.toml", "pyproject.toml")
_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)((?:.*\\\n)*.*)")


class Repository:
    def __init__(self, root: Path, progress: Progress) -> None:
        self.root = root
        #: All that a source of the kind ``source`` would read from the root.
        self.files = list(source_files(root))
        self._files_under: dict[Path, list[Path]] = defaultdict(list)
        self._python_texts: dict[Path, str] = {}
        self._signs: dict[Sign, set[Path]] = defaultdict(set)
        self._projects: dict[Path, Path] = {root: root}

        by_folder = defaultdict(list)
        for file in self.files:
            by_folder[file.parent].append(file)
        #: Other projects' code.
        self.vendored: set[Path] = set()
        side_files = {file for file in self.files if _TEST_FILE.fullmatch(file.name)}
        for folder, files in by_folder.items():
            for above in self.folders_up_from(folder):
                self._files_under[above] += files
            if self.is_vendored(folder):
                self.vendored.update(files)
            elif any(map(_SIDE_FOLDER.fullmatch, folder.relative_to(root).parts)):
                side_files.update(files)

        searched = [str(file) for file in self.files if file not in self.vendored]
        for name in progress("searching files", searched, len(searched)):
            self._search(Path(name))
        #: The library's own files. A repository with nothing but examples is about those.
        self.own = set(self.files) - self.vendored
        if self.having("library", "module", "defines", "kernel") - side_files:
            self.own -= side_files
        self._add_users_of_macros()

    def having(self, *signs: Sign) -> set[Path]:
        """The library's own files that have one of the *signs*."""
        return self.own & set().union(*(self._signs[sign] for sign in signs))

    def left_out(self, *signs: Sign) -> set[Path]:
        """The tests and examples that have one of the *signs*."""
        return set().union(*(self._signs[sign] for sign in signs)) - self.own

    def text(self, file: Path) -> str:
        """The text of *file*. One that cannot be read is left for the build to report."""
        if file in self._python_texts:
            return self._python_texts[file]
        text = ""
        with suppress(OpdocsError):
            text = read_text(file, errors="replace")
        if file.suffix == ".py":
            self._python_texts[file] = text
        return text

    def under(self, folder: Path) -> list[Path]:
        return self._files_under.get(folder, [])

    def folders_up_from(self, folder: Path) -> list[Path]:
        """*folder* and those above it, up to the root."""
        return [folder, *folder.parents[: len(folder.parts) - len(self.root.parts)]]

    def is_vendored(self, folder: Path) -> bool:
        """Whether *folder* is in another project's code, by its name or as a git submodule."""
        return any(
            _VENDORED_FOLDER.fullmatch(above.name) or os.path.exists(above / ".git")
            for above in self.folders_up_from(folder)[:-1]
        )

    def project_of(self, file: Path) -> Path:
        """The nearest folder above *file* that is installed by itself, or else the root."""
        folder = file.parent
        if folder not in self._projects:
            is_project = any(os.path.isfile(folder / name) for name in _PROJECT_FILES)
            is_project = is_project and not os.path.isfile(folder / "__init__.py")
            self._projects[folder] = folder if is_project else self.project_of(folder)
        return self._projects[folder]

    def listed(self, files: Iterable[Path]) -> str:
        """The first of *files* and the number of the others, for a message."""
        names = sorted(file.relative_to(self.root).as_posix() for file in files)
        more = f" and {len(names) - 2} more" if len(names) > 2 else ""
        return ", ".join(names[:2]) + more

    def _search(self, file: Path) -> None:
        text = self.text(file)
        if file.suffix == ".py":
            for sign, (words, pattern) in _PYTHON_SIGNS.items():
                if any(word in text for word in words) and pattern.search(text):
                    self._signs[sign].add(file)
        else:
            for sign, words in _CPP_SIGNS.items():
                if any(word in text for word in words):
                    self._signs[sign].add(file)

    def _add_users_of_macros(self) -> None:
        """A file that uses a header's macro over ``TORCH_LIBRARY`` has that sign too."""
        signs_by_macro: dict[str, Sign] = {}
        signs: tuple[Sign, ...] = ("library", "module")
        for sign in signs:
            words = _CPP_SIGNS[sign]
            for header in filter(is_header, self.having(sign)):
                for name, body in _MACRO.findall(self.text(header)):
                    if any(word in body and word not in name for word in words):
                        signs_by_macro[name] = sign
        if not signs_by_macro:
            return
        for file in self.own:
            if file.suffix != ".py":
                text = self.text(file)
                for name, sign in signs_by_macro.items():
                    if name in text:
                        self._signs[sign].add(file)


def is_py(file: Path) -> bool:
    return file.suffix == ".py"


def is_header(file: Path) -> bool:
    return file.suffix in _HEADER_SUFFIXES


def is_compiled(file: Path) -> bool:
    return file.suffix != ".py" and not is_header(file)
