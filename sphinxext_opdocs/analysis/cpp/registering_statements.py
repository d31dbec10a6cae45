"""Finding the statements of a project that may register something, and expanding them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.cpp_files import Context, CppFiles
from sphinxext_opdocs.analysis.cpp.include_graph import Visit
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.tokens import COMMENT, DIRECTIVE, LITERAL, Token
from sphinxext_opdocs.analysis.cpp.unrolling import unrolled
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_INCLUSIONS

#: A library macro, or a constructor such as ``torch::Library lib(``.
OPENS_LIBRARY = re.compile(
    r"TORCH_LIBRARY|PYBIND11_(?:EMBEDDED_)?MODULE|NB_MODULE|RegisterOperators"
    r"|Library ?>?\s*\w*\s*[({]"
)
#: The same, or a call of a method that registers.
_REGISTERS = re.compile(
    rf"{OPENS_LIBRARY.pattern}|\.\s*(?:def|impl|op)\s*\(|>\s*(?:def|impl|op)\s*\("
)
#: The start of a schema, or a qualified name that is given to a function like ``register_op``.
_NAMES_OPERATOR = re.compile(
    r'"(?:[\w:.]+\((?:Tensor|[^"\n]*\) *->))|egister\w*\s*\([^;"]{0,200}"\w+::'
    r'|EGISTER\w*\s*\([^;"]{0,200}"\w+::'
)
_NO_CODE = re.compile(rf"{DIRECTIVE}|{COMMENT}|{LITERAL}", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"\w+")
#: A build compiles such a file by itself, even if another one includes it too.
_COMPILED_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".mm", ".sycl")


class Statement(NamedTuple):
    span: Span
    #: With its macros expanded.
    tokens: list[Token]


class RegisteringStatements:
    """The statements of the listed files, and of each file that they include.

    A header is read as part of each file that includes it, because that file's macros and
    conditions may decide what it registers.
    """

    def __init__(self, project: CppFiles, problems: Registry, files: Sequence[str]) -> None:
        """Only *files* are searched. A statement that is past a limit is reported to *problems*."""
        self._project = project
        self._problems = problems
        self._graph = project.macros().graph
        #: The macros whose expansion may register something.
        self.macros = project.macros().mentioning(_REGISTERS)
        self.found: list[Statement] = []
        #: For each file that has any, the statements and the line that draws attention to each.
        self._spans = {file: spans for file in files if (spans := self._spans_in(file))}
        self._wanted = self._graph.file_set(self._spans)
        self._seen: set[tuple[Span, tuple[Token, ...]]] = set()
        self._visited: set[str] = set()

        included = {header for found in self._graph.headers.values() for header in found.values()}
        for file in project.files:
            if file not in included or file.endswith(_COMPILED_SUFFIXES):
                self._read_unit(file)
        for file in project.files:  # headers that include each other, and that nothing else does
            if file in included and file not in self._visited:
                self._read_unit(file)

    def _spans_in(self, file: str) -> dict[Span, int]:
        text = self._project.memo.text(file)
        used_macros = self.macros.intersection(_WORD.findall(text)) if self.macros else set()
        if not (used_macros or _REGISTERS.search(text) or _NAMES_OPERATOR.search(text)):
            return {}
        code = _NO_CODE.sub(_blanked, text)
        matches = [*_REGISTERS.finditer(code), *_NAMES_OPERATOR.finditer(code)]
        if used_macros:
            matches += [word for word in _WORD.finditer(code) if word[0] in used_macros]
        spans: dict[Span, int] = {}
        for position in sorted(match.start() for match in matches):
            span = self._project.statement_at(file, position)
            if span not in spans:
                spans[span] = span.line + text.count("\n", span.start, position)
        return spans

    def _read_unit(self, compiled: str) -> None:
        for visit in self._graph.visits(compiled, self._wanted):
            self._visited.add(visit.file)
            if visit.file in self._spans:
                with self._problems.declaration(Location(visit.file, 1)):
                    self.found += self._statements_of(visit, compiled)

    def _statements_of(self, visit: Visit, compiled: str) -> Iterator[Statement]:
        guards = self._project.unit(compiled).guards_of_visit(visit)
        if guards is None:
            return
        for span, line in self._spans[visit.file].items():
            with self._problems.declaration(Location(span.file, line)):
                if visit.is_at_limit:
                    raise OpdocsError(
                        f"one #include leads here more than {MAX_INCLUSIONS - 1} times, and the "
                        "later ones are not read. Give the file an include guard",
                        code="too-complex",
                    )
                tokens = self._project.tokens(span, Context(compiled, visit.route, guards))
                if (span, tuple(tokens)) not in self._seen:
                    self._seen.add((span, tuple(tokens)))
                    yield Statement(span, unrolled(tokens))


def _blanked(match: re.Match[str]) -> str:
    """Spaces in place of a comment or a directive. A literal stays, since it may be a schema."""
    return " " * len(match[0]) if match["comment"] or match["directive"] else match[0]
