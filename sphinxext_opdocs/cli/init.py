"""``opdocs init``: finding the operators in a repository, and proposing settings for them."""

from __future__ import annotations

import argparse
import os
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

from sphinxext_opdocs.catalog import pyproject
from sphinxext_opdocs.cli.terminal_progress import show_progress
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.survey import docs_folder, settings_file
from sphinxext_opdocs.survey.proposal import Proposal, named
from sphinxext_opdocs.survey.proposals import survey
from sphinxext_opdocs.survey.repository import Repository

HELP = "print the settings and the page that would document a repository"
_FEW_FILES = 100
#: Notes are printed as comments, so that all of the output can be pasted.
_NOTE = textwrap.TextWrapper(100, "# ", "#   ", break_long_words=False, break_on_hyphens=False)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="REPOSITORY", nargs="?", default=".", type=Path)
    parser.add_argument("--write", action="store_true", help="add them to the repository's files")


def run(options: argparse.Namespace) -> int:
    root: Path = options.root.resolve()
    if not root.is_dir():
        raise OpdocsError(f"there is no folder {root}. Name the repository's folder.")
    progress = _StepProgress()
    repository = Repository(root, progress)
    result = survey(repository, progress)
    for note in result.notes:
        print(_NOTE.fill(note))
    if not result.proposals:
        raise OpdocsError(
            "found no torch operator, pybind11 or nanobind module, or package of kernels in "
            f"{root} that a source could read. Name the repository's folder, or choose "
            "another kind of source from the manual."
        )

    file = _settings_file(repository, result.proposals)
    existing = settings_file.existing_sources(file)
    if existing is None:
        unclear = f"{os.path.relpath(file)} computes its sources, and may have these already"
        if options.write:
            raise OpdocsError(f"{unclear}, so {settings_file.COPY_BY_HAND}")
        print(f"# {unclear}.")
        existing = {}
    missing = settings_file.missing(named(result.proposals, ()), existing)
    if not missing:
        print(f"# {os.path.relpath(file)} has a source for all that was found. Nothing to add.")
        return 0
    proposals = named(missing, existing)
    _show_or_write(file, proposals, write=options.write)
    return 0


def _settings_file(repository: Repository, proposals: list[Proposal]) -> Path:
    """The file that has settings already, or else ``conf.py``, or else ``pyproject.toml``."""
    conf = docs_folder.find_conf(repository, proposals)
    toml = repository.root / pyproject.FILE_NAME
    if conf and ("opdocs" in repository.text(conf) or not pyproject.is_configured(toml)):
        return conf
    return toml


def _show_or_write(file: Path, proposals: dict[str, Proposal], *, write: bool) -> None:
    sources = {name: proposal.settings(name, file.parent) for name, proposal in proposals.items()}
    additions = {file: settings_file.text_to_append(file, sources)}
    if file.suffix == ".py":
        page, text = docs_folder.new_page(file, sources)
        additions[page] = text
        next_step = "put the page in a toctree"
    else:
        name = next(iter(sources)) if len(sources) == 1 else "NAME"
        next_step = f"run 'opdocs export {name} -o docs/{name}'"
        next_step += " for each source" if len(sources) > 1 else ""
    if write:
        settings_file.append(additions)
    for changed, text in additions.items():
        print(f"# {'Added to' if write else 'Add to'} {os.path.relpath(changed)}:\n{text}")
    print(f"# Then {next_step}.")


class _StepProgress:
    """Shows each step, unless the first, which has an item for each file, is small."""

    def __init__(self) -> None:
        self._is_shown = False

    def __call__(self, label: str, names: Iterable[str], count: int) -> Iterable[str]:
        self._is_shown |= count > _FEW_FILES
        if self._is_shown and sys.stderr.isatty():
            return show_progress(label, names, count)
        if self._is_shown and count:
            print(f"{label}: {count}", file=sys.stderr, flush=True)  # one line is enough for a log
        return names
