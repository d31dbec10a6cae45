"""Proposing a source for the public functions of each package whose kernels are in Python."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sphinxext_opdocs.survey.builds import build_toml
from sphinxext_opdocs.survey.builds.extension import NAME_MACRO
from sphinxext_opdocs.survey.compiled_code import Found
from sphinxext_opdocs.survey.file_choice import paths_for, twins_of, with_headers
from sphinxext_opdocs.survey.findings import Findings
from sphinxext_opdocs.survey.proposal import Proposal
from sphinxext_opdocs.survey.python_kernels import ApiModule, KernelPackage
from sphinxext_opdocs.survey.registrations import has_public_callable
from sphinxext_opdocs.survey.repository import is_py
from sphinxext_opdocs.survey.syntax_faults import first_fault

_MOST_MODULES_OF_A_PACKAGE = 12
#: The share of its kernels that a package must gather for that to be all of its API.
_GATHERED_SHARE = 0.5


class PythonSources:
    """Makes proposals for the kernels that the operators and bindings do not cover."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._repository = findings.repository
        self._packages = findings.packages
        self._notes = findings.notes

    def proposals(self) -> Iterator[Proposal]:
        repository, packages = self._repository, self._packages
        kernel_files = defaultdict(set)
        covered = set().union(*(one.contents.files for one in self._findings.found))
        for file in repository.having("kernel") - covered:
            kernel_files[packages.package_of(file)].add(file)
        if loose := kernel_files.pop(None, None):
            self._notes.append(f"Left out kernels in no package: {repository.listed(loose)}.")

        for folder in sorted(set(filter(None, map(packages.package_of, packages.files)))):
            project = repository.project_of(folder / "__init__.py")
            others = self._findings.in_project(project)
            if os.path.isfile(project / build_toml.FILE_NAME):
                modules = [] if others else self._modules_on_the_hub(folder)
            else:
                modules = self._modules(folder, kernel_files[folder], others)
            for module in modules:
                yield self._proposal(module, folder, others)

    def _modules_on_the_hub(self, folder: Path) -> list[ApiModule]:
        """Whoever loads a kernel from the Hugging Face Hub gets its top-level package."""
        package = KernelPackage(folder, self._repository, self._packages)
        if has_public_callable(folder.name, self._python_files(folder)):
            return [package.top_module(), *self._offered(package, folder)]
        return self._usable(package.gathering_modules() or package.kernel_modules([]), folder)

    def _offered(self, package: KernelPackage, folder: Path) -> list[ApiModule]:
        """The submodules that a package offers beside its own functions."""
        files = self._python_files(folder)
        offered = package.offered_modules()
        usable = [module for module in offered if has_public_callable(module.name, files)]
        if empty := [module.name for module in offered if module not in usable]:
            self._notes.append(
                f"Left out {', '.join(empty)}: no public function was found there. "
                "To list those of a module further down, add a source of the kind 'python'."
            )
        return usable

    def _modules(
        self, folder: Path, kernel_files: set[Path], others: list[Found]
    ) -> list[ApiModule]:
        if not kernel_files:
            return []
        package = KernelPackage(folder, self._repository, self._packages)
        operator_count = sum(len(one.contents.operators) for one in others)
        # In a library of operators, a few Python kernels are more likely a detail than its API.
        if 2 * len(kernel_files) < operator_count:
            self._note_other_kernels(folder, kernel_files)
            return []
        modules = package.gathering_modules()
        if package.share_reached(modules) < _GATHERED_SHARE:
            # Most kernels are not gathered, so users import from each one's own module.
            more = package.kernel_modules(modules)
            is_short = len(modules + more) <= _MOST_MODULES_OF_A_PACKAGE
            if not (modules or others) or (is_short and len(kernel_files) >= 2 * operator_count):
                modules += more
            elif more:
                self._note_other_kernels(folder, {module.file for module in more})
        return self._usable(modules, folder) if modules or not others else []

    def _note_other_kernels(self, folder: Path, files: set[Path]) -> None:
        self._notes.append(
            f"{folder.name} has more kernels in Python: {self._repository.listed(files)}. "
            "To list a module's functions, add a source of the kind 'python'."
        )

    def _usable(self, modules: list[ApiModule], folder: Path) -> list[ApiModule]:
        """The largest of *modules* that the reader finds something in."""
        by_size = sorted(modules, key=lambda module: -len(module.entry_points))
        if smaller := by_size[_MOST_MODULES_OF_A_PACKAGE:]:
            self._notes.append(
                f"No module of {folder.name} gathers all its kernels. {len(smaller)} smaller ones "
                f"are left out, such as {smaller[0].name}. Add those you want in the same way."
            )
        files = self._python_files(folder)
        usable = [
            module
            for module in modules
            if module not in smaller and has_public_callable(module.name, files)
        ]
        if not usable:
            self._notes.append(
                f"Left out the package {folder.name}: no public function was found that launches "
                "one of its kernels."
                + first_fault(files & self._repository.having("kernel"), self._repository)
            )
        return usable

    def _proposal(self, module: ApiModule, folder: Path, others: list[Found]) -> Proposal:
        repository = self._repository
        paths = paths_for(self._python_files(folder), set(), folder.parent, repository)
        defines: dict[str, str | bool] = {}
        # The functions are followed into the project's C++, if it is all one extension.
        extensions = {
            one.extension for one in others if one.extension and not one.extension.is_loaded_on_use
        }
        if len(extensions) == 1 and (extension := extensions.pop()).name:
            project = repository.project_of(extension.build_file)
            files = with_headers(extension, repository) | self._python_files(folder)
            paths = paths_for(files, twins_of(files, repository, project), project, repository)
            defines = self._findings.defines([extension], files) | {
                NAME_MACRO: extension.short_name
            }
        names = [folder.name, module.name, f"{module.name}_functions"]
        return Proposal("python", module.name, paths, names, module.entry_points, defines)

    def _python_files(self, folder: Path) -> set[Path]:
        return set(filter(is_py, self._repository.under(folder)))
