"""Choosing a source's files, and writing them as a short list of folders and globs."""

from __future__ import annotations

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from sphinxext_opdocs.survey.builds.extension import Extension
from sphinxext_opdocs.survey.repository import Repository, is_compiled, is_header, is_py

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*["<]([^">\n]+)')
#: From this many files of one type in a folder, a glob is shorter than their names.
_FILES_FOR_A_GLOB = 3
#: More of other projects' files than this would slow every build down.
_FEW_VENDORED_FILES = 100


def with_headers(extension: Extension, repository: Repository) -> set[Path]:
    """The extension's files, and those of the library's own headers that they lead to."""
    files = list(extension.files & repository.own)
    seen = set(files)
    include_folders = sorted(map(str, extension.include_folders))
    searched = set()
    for file in files:  # grows by each header
        folder = str(file.parent)
        for name in _INCLUDE.findall(repository.text(file)):
            if (folder, name) in searched:
                continue
            searched.add((folder, name))
            places = (os.path.join(start, name) for start in (folder, *include_folders))
            found = next(filter(os.path.isfile, places), None)
            header = Path(os.path.normpath(found or file))
            if header in repository.own and header not in seen:
                seen.add(header)
                files.append(header)
    return seen


def twins_of(files: Set[Path], repository: Repository, project: Path) -> set[Path]:
    """Other compiled files of the same names, which define the same functions in another build."""
    names = {file.name for file in files if is_compiled(file)}
    return {file for file in repository.under(project) if file.name in names} - files


def paths_for(
    wanted: Set[Path], unwanted: Set[Path], project: Path, repository: Repository
) -> list[Path]:
    """Folders, globs and files that have all the *wanted* files and no *unwanted* one.

    A folder is preferred, so that a kernel which is added to it later is found too.
    """
    unwanted = unwanted - wanted

    def cover(folder: Path, files: list[Path]) -> Iterator[Path]:
        present = repository.under(folder)
        direct = [file for file in files if file.parent == folder]
        # A project's folder also has its scripts and examples, unless the C++ lies right in it.
        is_own_folder = folder != repository.root and any(map(is_compiled, direct))
        is_too_wide = project.is_relative_to(folder) and not is_own_folder
        own = repository.own.intersection(present)
        is_branching = len({file.parts[len(folder.parts)] for file in files}) > 1
        is_filled = is_branching and 2 * len(files) > sum(
            not is_header(file) or file in wanted for file in own
        )
        vendored_count = len(repository.vendored.intersection(present))
        is_clean = unwanted.isdisjoint(present) and vendored_count <= _FEW_VENDORED_FILES
        is_all_cpp = len(files) == len(own) and all(map(is_compiled, files))
        if not is_too_wide and (direct or is_filled or is_all_cpp) and is_clean:
            yield folder
            return
        python_files = set(filter(is_py, own))
        is_spread = is_branching and len({file.parent for file in python_files}) > 1
        if not is_too_wide and is_spread and python_files.issubset(files):
            yield folder / "**/*.py"
            files = [file for file in files if file not in python_files]
        yield from _files_or_globs([one for one in files if one.parent == folder], repository)
        by_child = defaultdict(list)
        for file in files:
            if file.parent != folder:
                by_child[file.parts[len(folder.parts)]].append(file)
        for child, inner in sorted(by_child.items()):
            yield from cover(folder / child, inner)

    return list(cover(repository.root, sorted(wanted)))


def _files_or_globs(files: list[Path], repository: Repository) -> Iterable[Path]:
    """*files*, which are in one folder, with a glob for each type of which all files are there."""
    for suffix in sorted({file.suffix for file in files}):
        folder = files[0].parent
        chosen = [file for file in files if file.suffix == suffix]
        present = [
            file
            for file in repository.under(folder)
            if file.suffix == suffix and file.parent == folder
        ]
        if len(chosen) >= _FILES_FOR_A_GLOB and len(chosen) == len(present):
            yield folder / f"*{suffix}"
        else:
            yield from chosen


def may_cover(paths: Iterable[Path], files: Iterable[Path]) -> bool:
    """Whether one of *files* is among *paths*, or under the folder of one of their globs."""
    tops = {Path(str(path).partition("*")[0]) for path in paths}
    return any(file in tops or not tops.isdisjoint(file.parents) for file in files)


def as_setting(path: Path, base: Path) -> str:
    """*path* as an item of the setting ``path``, in a file that is in the folder *base*."""
    relative = Path(os.path.relpath(path, base)).as_posix()
    folder, star, pattern = relative.partition("*")
    return relative if os.path.exists(path) else glob.escape(folder) + star + pattern
