"""What C++ and CUDA files register, read without a compiler."""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.cpp.cpp_files import CppFiles
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.registration_scanner import LibraryBlock, Scanner, ScanResult
from sphinxext_opdocs.analysis.cpp.tokens import Token, tokenize
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Library, Location, Problem
from sphinxext_opdocs.sources.cpp import CppSpec, namespaces

_OPENS = r"TORCH_LIBRARY|PYBIND11_MODULE|RegisterOperators|Library>?\s*\w*\s*[({]"
_REGISTERS = re.compile(rf"{_OPENS}|[.>]\s*(?:def|impl)\s*\(")
_STRING_CONSTANT = re.compile(r'\b(\w+)\s*(?:\[\]\s*)?=((?:\s*"(?:[^"\\\n]|\\.)*")+)\s*;')
_TEMPLATE = (
    "this is a template and not yet C++, so what it registers may be missing. "
    "In 'path', name the files that it generates in its place"
)


def read(spec: CppSpec) -> Library:
    found = scan(Functions(CppFiles(spec.paths, spec.defines, spec.memo)), is_thorough=False)
    return registered(found, Registry(), spec).library(spec)


def registered(found: ScanResult, elsewhere: Registry, spec: CppSpec) -> Registry:
    """All that *spec* may mean, with what is defined *elsewhere* than in C++."""
    registry = namespaces.settled(found.operators, spec.wanted_namespace) + elsewhere
    return registry + namespaces.asked_for(found.bindings, spec, registry.namespaces)


def scan(functions: Functions, *, is_thorough: bool) -> ScanResult:
    project, found = functions.project, ScanResult(functions, is_thorough)
    macros = project.macros.mentioning(_REGISTERS)
    statements: dict[Span, list[Token]] = {}
    for file in project.files:
        text = project.memo.text(file)
        pattern = re.compile("|".join([_REGISTERS.pattern, *(m for m in macros if m in text)]))
        statements |= {
            span: project.tokens(span) for span in project.statements_with(pattern, file)
        }

    def opens_no_library(span: Span) -> bool:
        return not re.search(_OPENS, " ".join(token.text for token in statements[span]))

    # A helper is read where a block calls it, and by itself only if none does.
    scopes: dict[str, dict[str, LibraryBlock]] = {}
    constants = {file: _constants(project.memo.text(file)) for file in {s.file for s in statements}}
    spliced = {t.file for span, tokens in statements.items() for t in tokens if t.file != span.file}
    for span in sorted(statements, key=opens_no_library):
        if span not in found.helpers and span.file not in spliced:
            known = scopes.setdefault(span.file, {})
            Scanner(found, statements[span], known, constants[span.file]).scan()
            if statements[span] and statements[span][-1].text == "}":
                scopes[span.file] = {name: s for name, s in known.items() if not s.is_local}
    _report_templates(found.operators, project)
    return found


def _constants(text: str) -> dict[str, str]:
    """A name that is given two strings stands for neither."""
    found: dict[str, set[str]] = {}
    for name, literals in _STRING_CONSTANT.findall(text) if '"' in text else ():
        found.setdefault(name, set()).add("".join(token.value for token in tokenize(literals)))
    return {name: values.pop() for name, values in found.items() if len(values) == 1}


def _report_templates(registry: Registry, project: CppFiles) -> None:
    """One warning stands for all that cannot be read in a template."""
    templates = {file for file in project.files if project.outlines[file].is_template}
    lines = {p.location.file: p.location.line for _, p in reversed(registry.problems)}
    registry.problems[:] = (
        item for item in registry.problems if item[1].location.file not in templates
    )
    for file in sorted(templates & lines.keys()):
        registry.report(Problem(Location(file, lines[file]), _TEMPLATE, "template-file"))
