"""A library's C++ files and the headers that they include, to be read one statement at a time."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sphinxext_opdocs.analysis.cpp.directives import INCLUDE
from sphinxext_opdocs.analysis.cpp.macro_expansion import Expander
from sphinxext_opdocs.analysis.cpp.macros import Macros
from sphinxext_opdocs.analysis.cpp.outline import Outline, Span, outline_of
from sphinxext_opdocs.analysis.cpp.tokens import Token, tokenize
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.limits import check_count
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.support.progress import announced

#: How many folders above a file may be the one that its ``#include`` starts from.
_INCLUDE_ROOTS = 4
#: A folder with fewer parts, such as ``/`` or ``/usr``, is the system's and is not searched.
_MIN_ROOT_PARTS = 3
_THIRD_PARTY_HEADERS = ("torch/", "ATen/", "c10/", "pybind11/", "cutlass/", "cute/")


class CppFiles:
    """The files of one project.

    All that it offers is read through the memo. So a result that is made from it depends on just
    the files, macros and function names that were used.
    """

    def __init__(
        self, files: Iterable[Path], defines: Mapping[str, str | None], memo: Memo
    ) -> None:
        #: The files that the user listed, without the headers that were found from them.
        self.files = [str(file) for file in files]
        self.memo = memo
        self._files_by_basename: dict[str, list[str]] = {}
        for file in self.files:
            self._files_by_basename.setdefault(os.path.basename(file), []).append(file)
        self._find_include = memo.lookup("include", self._search_for_include)
        self._open_guards = memo.cached(self._open_guards_of_region)

        includes = self._follow_includes()
        outlines = {file: self.outline(file) for file in includes}
        macros = Macros(outlines, includes, defines)
        #: The listed files, and all the headers that were found from them.
        self.files_and_headers = list(includes)
        #: ``macros()`` gives the macros of all files.
        self.macros = memo.lookup("macros", lambda: macros, Macros.description)
        #: ``includes(file)`` gives the files that *file* itself includes.
        self.includes = memo.lookup("includes", lambda file: includes.get(file, []))

    def outline(self, file: str) -> Outline:
        return self.memo.get(("outline", file), lambda: outline_of(self.memo.text(file), file))

    def statements_with(self, pattern: re.Pattern[str], file: str) -> Iterator[Span]:
        """The top-level statements of *file* whose text has a match."""
        text, ends = self.memo.text(file), self.outline(file).ends
        position = 0
        while match := pattern.search(text, position):
            index = bisect_right(ends, match.start(), key=lambda end: end.position)
            previous_end, own_end = ends[index - 1], ends[index]
            yield Span(file, previous_end.position, own_end.position, previous_end.line)
            position = own_end.position

    def tokens(self, span: Span) -> list[Token]:
        """The tokens of *span*, with its macros expanded."""
        return Expander(self.macros(), span.file).expanded(list(self.unexpanded_tokens(span)))

    def unexpanded_tokens(self, span: Span, including: tuple[str, ...] = ()) -> Iterator[Token]:
        """The tokens of *span* with their guards, without directives and code that is never built.

        An ``#include`` in mid-statement is replaced by that file's tokens, or stays if the file
        is not found. *including* are the files that are being included already.
        """
        regions = self.outline(span.file).directives.regions
        text = self.memo.text(span.file)
        has_begun = bool(including)
        line: int | None = None
        guards: tuple[str, ...] | None = None
        for token in tokenize(text, span.file, span.line, span.start, span.end):
            if token.line != line:
                line = token.line
                region = bisect_right(regions, line, key=lambda region: region.first_line) - 1
                guards = self._open_guards(span.file, region)
            if guards is None:
                continue
            if not token.text.lstrip().startswith("#"):
                has_begun = True
                yield token._replace(guards=guards) if guards else token
            elif has_begun and (include := INCLUDE.match(token.text)):
                file = self._find_include(os.path.dirname(span.file), include[1])
                if file is None or file in including:
                    yield token
                    continue
                whole_file = Span(file, 0, len(self.memo.text(file)), 1)
                for inner in self.unexpanded_tokens(whole_file, (*including, file)):
                    yield inner._replace(guards=guards + inner.guards)

    def _open_guards_of_region(self, file: str, index: int) -> tuple[str, ...] | None:
        region = self.outline(file).directives.regions[index]
        return self.macros().open_guards(region.guards, file, region.first_line)

    def _follow_includes(self) -> dict[str, list[str]]:
        """For each listed file and each header that they lead to, the files that it includes."""
        includes: dict[str, list[str]] = {}
        definition_count = 0
        for listed in announced("reading C++ files", self.files):
            definition_count += self.memo.text(listed).count(".def(")
            check_count(definition_count, Location(listed))
            waiting = [listed]
            while waiting:
                file = waiting.pop()
                if file not in includes:
                    folder, names = os.path.dirname(file), self.outline(file).directives.includes
                    headers = [self._find_include(folder, name) for name in names]
                    includes[file] = [header for header in headers if header]
                    waiting += includes[file]
        return includes

    def _search_for_include(self, folder: str, name: str) -> str | None:
        """The file that ``#include "name"`` means in *folder*, if one is found.

        The build's include path is unknown. So this tries *folder*, then the listed files, and
        then the folders above with their ``include`` folders.
        """
        beside = os.path.normpath(os.path.join(folder, name))
        if self.memo.is_file(beside):
            return beside

        ending = os.sep + os.path.normpath(name)
        namesakes = self._files_by_basename.get(os.path.basename(name), [])
        listed = [file for file in namesakes if file.endswith(ending)]
        if listed:
            return max(listed, key=lambda file: len(os.path.commonpath([file, folder])))

        is_standard_header = "." not in name
        if is_standard_header or name.startswith(_THIRD_PARTY_HEADERS):
            return None
        for root in Path(folder).parents[:_INCLUDE_ROOTS]:
            if len(root.parts) < _MIN_ROOT_PARTS:
                break
            for candidate in (root / name, root / "include" / name):
                if self.memo.is_file(str(candidate)):
                    return os.path.normpath(candidate)
        return None
