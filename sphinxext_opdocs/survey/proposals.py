"""All the sources that a repository gives, and notes on what was left out or guessed."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.support.progress import Progress
from sphinxext_opdocs.survey import (
    compiled_code,
    extension_sources,
    operator_sources,
    registrations,
)
from sphinxext_opdocs.survey.compiled_code import Found
from sphinxext_opdocs.survey.extensions import extensions_of
from sphinxext_opdocs.survey.findings import Findings
from sphinxext_opdocs.survey.proposal import Proposal
from sphinxext_opdocs.survey.python_packages import PythonPackages
from sphinxext_opdocs.survey.python_sources import PythonSources
from sphinxext_opdocs.survey.repository import Repository

_NATIVE_FUNCTIONS = "native_functions.yaml"


@dataclass(frozen=True)
class Survey:
    proposals: list[Proposal]
    notes: list[str]


def survey(repository: Repository, progress: Progress) -> Survey:
    packages = PythonPackages(repository)
    proposals = list(_native_functions(repository))
    is_torch_itself = bool(proposals)
    # PyTorch is one library, whose build files have nothing to tell apart and take long to read.
    extensions = [] if is_torch_itself else extensions_of(repository, packages)
    code = compiled_code.survey(repository, extensions, progress)
    notes = code.notes
    found = [*code.found, *_python_operators(repository, packages, notes, progress)]

    findings = Findings(found, repository, packages, notes)
    proposals += operator_sources.proposals(findings, has_main_source=is_torch_itself)
    proposals += extension_sources.proposals(findings)
    if not is_torch_itself:
        proposals += PythonSources(findings).proposals()
    if left_out := repository.left_out("library", "module", "defines"):
        notes.append(f"Left out tests and examples: {repository.listed(left_out)}.")
    return Survey(proposals, notes)


def _python_operators(
    repository: Repository, packages: PythonPackages, notes: list[str], progress: Progress
) -> Iterator[Found]:
    by_project = defaultdict(set)
    for file in repository.having("defines"):
        by_project[repository.project_of(file)].add(file)
    folders = sorted(map(str, by_project))
    for project in map(Path, progress("reading Python operators", folders, len(folders))):
        namespaces, unread = registrations.in_python(by_project[project], packages)
        for name, contents in namespaces.items():
            yield Found(name, contents, is_bindings=False, project=project, extension=None)
        # With a source, the build would warn of these itself.
        if unread and not namespaces:
            notes.append(f"Left out Python operators. {unread[0].location}: {unread[0].message}.")


def _native_functions(repository: Repository) -> Iterator[Proposal]:
    """PyTorch's own operators, which are declared in YAML beside their kernels."""
    for folder in sorted({file.parent for file in repository.own}):
        file = folder / _NATIVE_FUNCTIONS
        if os.path.isfile(file) and "\n- func:" in f"\n{repository.text(file)}":
            # The kernels use helpers from the folder above, such as `TensorIterator.cpp`.
            tree = folder.parent if folder.name == "native" else folder
            yield Proposal("source", "aten", [tree], ["aten"], frozenset())
            return
