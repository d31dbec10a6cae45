"""Proposing a source for each module of bindings, and each namespace that an extension names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from sphinxext_opdocs.analysis.python.generated_modules import OPERATORS_MODULE
from sphinxext_opdocs.sources.cpp.build_names import BUILD_MACRO
from sphinxext_opdocs.survey.builds import build_toml
from sphinxext_opdocs.survey.compiled_code import Found
from sphinxext_opdocs.survey.file_choice import may_cover, paths_for, twins_of, with_headers
from sphinxext_opdocs.survey.findings import Findings
from sphinxext_opdocs.survey.proposal import Proposal
from sphinxext_opdocs.survey.repository import is_compiled, is_py
from sphinxext_opdocs.survey.syntax_faults import first_fault

_TOP_LEVEL_FUNCTION = re.compile(r"^def (\w+)", re.MULTILINE)


def proposals(findings: Findings) -> Iterator[Proposal]:
    for found in findings.separate:
        files = findings.repository.listed(found.contents.files)
        if found.is_bindings and (reason := _reason_to_leave_out(found, findings)):
            findings.notes.append(f"Left out the module of bindings in {files}: {reason}.")
            continue
        proposal = _proposal(found, findings)
        if BUILD_MACRO.search(found.name) and not (found.extension and found.extension.name):
            build_files = (found.project / name for name in (build_toml.FILE_NAME, "setup.py"))
            findings.notes.append(
                f"No build file that was understood names the extension in {files}. "
                f"Correct the guess {proposal.namespace!r} if it is wrong."
                + first_fault(build_files, findings.repository)
            )
        yield proposal


def _reason_to_leave_out(module: Found, findings: Findings) -> str:
    libraries = [one for one in findings.in_project(module.project) if not one.is_bindings]
    operators = {name for library in libraries for name in library.contents.operators}
    functions = module.contents.operators
    if 2 * len(functions & operators) > len(functions):
        return "most of its functions are torch operators too"
    if _namespace_of(module, findings) in (_namespace_of(one, findings) for one in libraries):
        return "torch operators have its name as their namespace, and one source stands for both"
    others_take_tensors = any(one.contents.may_take_tensors for one in findings.found)
    if others_take_tensors and not module.contents.may_take_tensors:
        return "none of its functions takes a tensor"
    return ""


def _namespace_of(found: Found, findings: Findings) -> str:
    if found.is_bindings:
        return findings.extension_name(found)
    if not BUILD_MACRO.search(found.name):
        return found.name
    return BUILD_MACRO.sub(findings.short_name(found), found.name, count=1)


def _proposal(found: Found, findings: Findings) -> Proposal:
    repository = findings.repository
    namespace = _namespace_of(found, findings)
    wanted, unwanted = _cpp_files(found, findings)
    wanted |= _wrapping_files(found, namespace, findings)
    paths = paths_for(wanted, unwanted, found.project, repository)

    defines = findings.defines(filter(None, [found.extension]), wanted)
    macro = BUILD_MACRO.search(found.name)
    if macro and found.is_bindings and may_cover(paths, repository.having("library", "defines")):
        # Beside torch operators, the reader does not guess what the module is called.
        defines[macro[0]] = findings.short_name(found)
    operators = frozenset(found.contents.operators)
    return Proposal(
        "source", namespace, paths, _names(found, namespace, findings), operators, defines
    )


def _cpp_files(found: Found, findings: Findings) -> tuple[set[Path], set[Path]]:
    """The files that the extension has, and those that must be kept out of its source."""
    repository, extension = findings.repository, found.extension
    own = found.contents.files | (extension.files if extension else set())
    unwanted = findings.files_of_others([extension] if extension else [], [found])
    unwanted.update(filter(is_compiled, repository.having("module")))
    if extension:
        wanted = own | with_headers(extension, repository)
        unwanted |= twins_of(wanted, repository, found.project)
    else:
        tops = {findings.top_folder(file, found.project) for file in own & repository.own}
        near = (one for top in tops | {found.project / "include"} for one in repository.under(top))
        wanted = own | {file for file in near if file in repository.own and not is_py(file)}
    unwanted -= own
    return wanted.intersection(repository.files) - unwanted, unwanted


def _wrapping_files(found: Found, namespace: str, findings: Findings) -> set[Path]:
    """The Python files of each folder in which a function repeats the name of an operator.

    The folder's ``__init__.py`` is among them, which gives a wrapper its public name.
    """
    repository = findings.repository
    is_on_hub = found.extension and found.extension.build_file.name == build_toml.FILE_NAME
    word = OPERATORS_MODULE if is_on_hub else namespace.rpartition(".")[2]
    folders = {
        file.parent
        for file in findings.packages.mentioning(word, found.project)
        if found.contents.operators.intersection(_TOP_LEVEL_FUNCTION.findall(repository.text(file)))
    }
    return {file for file in findings.packages.files if file.parent in folders}


def _names(found: Found, namespace: str, findings: Findings) -> list[str]:
    """Names for the source, with the plainest first: ``mylib`` is better than ``mylib._C``."""
    package, dot, _ = findings.extension_name(found).partition(".")
    if dot:
        names = [package, namespace if found.is_bindings else f"{package}.{namespace}"]
    else:
        names = [found.project.name, namespace] if namespace.startswith("_") else [namespace]
    return [*names, f"{found.project.name}.{names[-1]}"]
