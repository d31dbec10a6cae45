"""Finding the statements of a project that register something, and scanning each of them."""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.registration_scanner import LibraryBlock, Scanner, ScanResult
from sphinxext_opdocs.analysis.cpp.tokens import Token, tokenize
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Location, Problem

#: A library macro, or a constructor such as ``torch::Library lib(``.
_OPENS_LIBRARY = re.compile(
    r"TORCH_LIBRARY|PYBIND11_MODULE|RegisterOperators|Library>?\s*\w*\s*[({]"
)
#: The same, or a call of the method ``def`` or ``impl``.
_REGISTERS = re.compile(rf"{_OPENS_LIBRARY.pattern}|[.>]\s*(?:def|impl)\s*\(")
#: ``name = "text";`` or ``name[] = "text" "more";``
_STRING_CONSTANT = re.compile(r'\b(\w+)\s*(?:\[\]\s*)?=((?:\s*"(?:[^"\\\n]|\\.)*")+)\s*;')
_TEMPLATE_MESSAGE = (
    "this is a template and not yet C++, so what it registers may be missing. "
    "In 'path', name the files that it generates in its place"
)


def scan_project(functions: Functions, *, is_thorough: bool) -> ScanResult:
    """All that the listed files register. ``ScanResult`` explains *is_thorough*."""
    project = functions.project
    result = ScanResult(functions, is_thorough)
    statements = _registering_statements(project)
    included_files = _included_in_mid_statement(statements)
    files = {span.file for span in statements}
    constants = {file: _string_constants(project.memo.text(file)) for file in files}
    libraries_by_file: dict[str, dict[str, LibraryBlock]] = {}

    # A helper function is scanned where a library block calls it, and by itself only if none
    # does. So the statements that open a library come first.
    for span in sorted(statements, key=lambda span: not _opens_library(statements[span])):
        if span in result.helpers or span.file in included_files:
            continue
        tokens = statements[span]
        libraries = libraries_by_file.setdefault(span.file, {})
        Scanner(result, tokens, libraries, constants[span.file]).scan()
        if tokens and tokens[-1].text == "}":
            libraries_by_file[span.file] = {
                variable: library for variable, library in libraries.items() if not library.is_local
            }
    _summarize_template_problems(result.operators, project)
    return result


def _registering_statements(project: CppFiles) -> dict[Span, list[Token]]:
    """The expanded tokens of each statement that may register, by itself or through a macro."""
    macros = project.macros().mentioning(_REGISTERS)
    statements = {}
    for file in project.files:
        text = project.memo.text(file)
        used_macros = [macro for macro in macros if macro in text]
        pattern = re.compile("|".join([_REGISTERS.pattern, *used_macros]))
        for span in project.statements_with(pattern, file):
            statements[span] = project.tokens(span)
    return statements


def _included_in_mid_statement(statements: dict[Span, list[Token]]) -> set[str]:
    """The files that are part of another file's statement, and so are not scanned alone."""
    files: set[str] = set()
    for span, tokens in statements.items():
        files.update(token.file for token in tokens if token.file != span.file)
    return files


def _opens_library(tokens: list[Token]) -> bool:
    return bool(_OPENS_LIBRARY.search(" ".join(token.text for token in tokens)))


def _string_constants(text: str) -> dict[str, str]:
    """The value of each string variable in a file. One with two different values is left out."""
    if '"' not in text:
        return {}
    values_by_name: dict[str, set[str]] = {}
    for name, literals in _STRING_CONSTANT.findall(text):
        value = "".join(token.value for token in tokenize(literals))
        values_by_name.setdefault(name, set()).add(value)
    return {name: values.pop() for name, values in values_by_name.items() if len(values) == 1}


def _summarize_template_problems(registry: Registry, project: CppFiles) -> None:
    """Replace all the problems in a Jinja template by one, at the line of the first."""
    templates = {file for file in project.files if project.outline(file).is_template}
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
