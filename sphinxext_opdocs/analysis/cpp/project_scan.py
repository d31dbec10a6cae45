"""Scanning each statement of a project that registers something, and then taking the census."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from sphinxext_opdocs.analysis.cpp.bound_functions import registry_of
from sphinxext_opdocs.analysis.cpp.census import Census, Reading
from sphinxext_opdocs.analysis.cpp.conditional_texts import assuming, builds_of
from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.foreign_exports import unread_exports
from sphinxext_opdocs.analysis.cpp.functions import Functions, qualified_name
from sphinxext_opdocs.analysis.cpp.registering_statements import (
    OPENS_LIBRARY,
    RegisteringStatements,
)
from sphinxext_opdocs.analysis.cpp.registration_scanner import Scanner
from sphinxext_opdocs.analysis.cpp.scan_result import LibraryBlock, ScanResult
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.cpp.unread_registrations import Unread, grouped
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Location, Problem

_TEMPLATE_MESSAGE = (
    "this is a template and not yet C++, so what it registers may be missing. "
    "In 'path', name the files that it generates in its place"
)


def scan_project(
    functions: Functions, *, is_thorough: bool, only: Sequence[str] | None = None
) -> ScanResult:
    """All that the files register, or *only* some. ``ScanResult`` explains *is_thorough*."""
    project = functions.project
    result = ScanResult(functions, is_thorough)
    files = project.files_and_headers if only is None else only
    statements = RegisteringStatements(project, result.operators, files)
    for span, tokens in statements.found:
        result.note_included_files(span, tokens)
    libraries_by_file: dict[str, dict[str, LibraryBlock]] = {}

    # A helper function is scanned where a library block calls it, and by itself only if none
    # does. So the statements that open a library come first.
    for span, tokens in sorted(
        statements.found, key=lambda found: not _opens_library(found.tokens)
    ):
        if not tokens or span in result.helpers or span.file in result.included_files:
            continue
        libraries = libraries_by_file.setdefault(span.file, {})
        with result.operators.declaration(tokens[0].location):
            for text in _one_for_each_head(tokens):
                result.helper_calls.clear()
                Scanner(result, text, libraries, result.string_constants(span.file)).scan()
        if tokens[-1].text == "}":
            libraries_by_file[span.file] = {
                variable: library for variable, library in libraries.items() if not library.is_local
            }

    result.bindings += registry_of(result.bound)
    unread = [*result.unread, *_census(statements, result)]
    if is_thorough:
        unread += _other_exports(statements, result, unread)
    result.operators.problems += grouped(unread)
    result.bindings.problems += grouped(result.unread_bindings)
    _summarize_template_problems(result.operators, project)
    return result


def _opens_library(tokens: list[Token]) -> bool:
    return bool(OPENS_LIBRARY.search(" ".join(token.text for token in tokens)))


def _one_for_each_head(tokens: list[Token]) -> list[list[Token]]:
    """The statement once for each library macro that an open ``#if`` may put before its body."""
    head = list(takewhile(lambda token: token.text != "{", tokens))
    if len(head) == len(tokens) or not _opens_library(head):
        return [tokens]
    brace = tokens[len(head)]
    shared = tuple(guard for guard in brace.guards if guard in tokens[-1].guards)
    builds = builds_of([brace._replace(guards=shared), *head])
    return [assuming(build.conditions, tokens) if build.conditions else tokens for build in builds]


def _census(statements: RegisteringStatements, result: ScanResult) -> list[Unread]:
    both = result.operators + result.bindings
    lines_with_problem = {problem.location for _, problem in both.problems}
    lines_with_problem.update(found.location for found in result.unread + result.unread_bindings)
    reading = Reading(result.calls, lines_with_problem, {found.name for found in both.definitions})
    macros = result.functions.project.macros()
    unread: Counter[Unread] = Counter()
    for span, tokens in statements.found:
        if span.file not in result.included_files or span in result.helpers:
            counts = Counter(Census(tokens, reading, macros, statements.macros).unread())
            for found, count in counts.items():
                # A header's statement counts once, however many files include it.
                unread[found] = max(unread[found], count)
    return list(unread.elements())


def _other_exports(
    statements: RegisteringStatements, result: ScanResult, unread: list[Unread]
) -> list[Unread]:
    """What goes to other binding systems, except at the places that are *unread* already."""
    listed = {found.name for found in (result.operators + result.bindings).definitions}
    listed.update(qualified_name(kernel.function)[-1] for kernel in result.operators.kernels)
    reported = {found.location for found in unread}
    exports = unread_exports(result.functions, listed - {""}, statements.macros)
    return [found for found in exports if found.location not in reported]


def _summarize_template_problems(registry: Registry, project: CppFiles) -> None:
    """Replace all the problems in a Jinja template by one, at the line of the first."""
    templates = {file for file in project.files_and_headers if project.outline(file).is_template}
    first_lines: dict[str, int] = {}
    other_problems = []
    for namespace, problem in registry.problems:
        if problem.location.file in templates:
            first_lines.setdefault(problem.location.file, problem.location.line)
        else:
            other_problems.append((namespace, problem))
    registry.problems = other_problems
    for file, line in sorted(first_lines.items()):
        registry.report(Problem(Location(file, line), _TEMPLATE_MESSAGE, "template-file"))
