"""An index of a project's macros. ``translation_unit`` tells which of them a line can see."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache

from sphinxext_opdocs.analysis.cpp.directives import MacroDefinition
from sphinxext_opdocs.analysis.cpp.include_graph import FileSet, IncludeGraph
from sphinxext_opdocs.analysis.cpp.macro_alternatives import Alternative
from sphinxext_opdocs.analysis.cpp.outline import outline_of
from sphinxext_opdocs.analysis.cpp.torch_headers import TORCH_MACROS

#: The readers know these by name, so a copy of torch's headers must not take them apart.
_UNDERSTOOD = re.compile(
    r"(STABLE_|MAKE_)?TORCH_LIBRARY(_FRAGMENT|_IMPL)?|PYBIND11_MODULE|(STD_)?TORCH_CHECK"
    r"|(AT|THO)_DISPATCH_(SWITCH|CASE|V2)"
)


class Macros:
    """The macros in a project's files, those that its build sets, and a few of torch's."""

    def __init__(
        self,
        graph: IncludeGraph,
        defines: Mapping[str, str | None],
        is_understood: Callable[[str], object] | None = None,
    ) -> None:
        """*defines* are the build's macros. *is_understood* names more that stay unexpanded."""
        self.graph = graph
        self.of_the_build = _macros_of_the_build(defines)
        #: By name, then by file. A macro that only the build sets has no files.
        self.definitions: dict[str, dict[str, list[MacroDefinition]]] = {
            name: {} for name in self.of_the_build
        }
        for file, directives in graph.directives.items():
            for definition in directives.macros:
                name = definition.name
                if not (_UNDERSTOOD.fullmatch(name) or (is_understood and is_understood(name))):
                    by_file = self.definitions.setdefault(name, {})
                    by_file.setdefault(file, []).append(definition)
        #: What a macro is taken to be in a file that includes none of its definitions. The
        #: translation units share this, and fill it in.
        self.from_any_file: dict[str, list[Alternative]] = {}
        #: ``files_with(name)`` gives the files that define or undefine a macro.
        self.files_with = cache(self._find_files_with)
        self._last_missing_header = cache(self._find_last_missing_header)

    def description(self) -> str:
        """A text that changes whenever a macro may expand differently in an unchanged file.

        Lines are left out, so that an edit above a ``#define`` does not affect other files. A
        definition's line only matters to code in the same file.
        """
        files = [
            (file, found.texts, [self.graph.headers[file].get(line) for _, line in found.includes])
            for file, found in self.graph.directives.items()
            if found.texts
        ]
        return repr((self.of_the_build, files))

    def misses_header_below(self, file: str, line: int) -> bool:
        """Whether an ``#include`` below *line* names a header that was not found."""
        return self._last_missing_header(file) > line

    def mentioning(self, pattern: re.Pattern[str]) -> set[str]:
        """The macros whose body has a match, and those that use such a macro, however deeply."""
        users_by_word: dict[str, set[str]] = {}
        waiting = []
        for name in self.definitions:
            text = self.all_bodies(name)
            if pattern.search(text):
                waiting.append(name)
            for word in re.findall(r"\w+", text):
                users_by_word.setdefault(word, set()).add(name)
        found = set()
        while waiting:
            name = waiting.pop()
            found.add(name)
            waiting += users_by_word.pop(name, set())
        return found

    def all_bodies(self, name: str) -> str:
        """The texts of all definitions of a macro."""
        definitions: list[MacroDefinition] = []
        for in_file in self.definitions[name].values():
            definitions += in_file
        if name in self.of_the_build:
            definitions.append(self.of_the_build[name])
        return " ".join(definition.body or "" for definition in definitions)

    def _find_files_with(self, name: str) -> FileSet:
        return self.graph.file_set(self.definitions[name])

    def _find_last_missing_header(self, file: str) -> int:
        lines = (include.line for include in self.graph.directives[file].includes)
        return max((line for line in lines if line not in self.graph.headers[file]), default=0)


def _macros_of_the_build(defines: Mapping[str, str | None]) -> dict[str, MacroDefinition]:
    """torch's macros and the user's *defines*, parsed as if they stood in one header."""
    header = TORCH_MACROS
    for name, body in defines.items():
        header += f"#undef {name}\n" if body is None else f"#define {name} {body}\n"
    return {definition.name: definition for definition in outline_of(header, "").directives.macros}
