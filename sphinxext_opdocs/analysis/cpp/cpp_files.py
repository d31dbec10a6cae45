"""A library's C++ files and the headers that they include, to be read one statement at a time."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.include_graph import IncludeGraph, Place
from sphinxext_opdocs.analysis.cpp.macros import Macros
from sphinxext_opdocs.analysis.cpp.outline import Outline, Span, outline_of
from sphinxext_opdocs.analysis.cpp.statement_reader import StatementReader
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.cpp.translation_unit import TranslationUnit
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.limits import check_count
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.support.progress import announced

#: How many folders above a file may be the one that its ``#include`` starts from.
_INCLUDE_ROOTS = 4
#: A folder with fewer parts, such as ``/`` or ``/usr``, is the system's and is not searched.
_MIN_ROOT_PARTS = 3
_THIRD_PARTY_HEADERS = ("torch/", "ATen/", "c10/", "pybind11/", "cutlass/", "cute/")


class Context(NamedTuple):
    """How the compiler comes to a file."""

    compiled_file: str
    #: The place of the ``#include``, and the guards around it. Empty for the compiled file.
    route: Place = ()
    guards: tuple[str, ...] = ()


class CppFiles:
    """The files of one project.

    All that it offers is read through the memo. So a result that is made from it depends on just
    the files, macros and function names that were used.
    """

    def __init__(
        self,
        files: Iterable[Path],
        defines: Mapping[str, str | None],
        memo: Memo,
        is_understood: Callable[[str], object] | None = None,
    ) -> None:
        """``Macros`` explains *defines* and *is_understood*."""
        #: The files that the user listed, without the headers that were found from them.
        self.files = [str(file) for file in files]
        self.memo = memo
        self._files_by_basename: dict[str, list[str]] = {}
        for file in self.files:
            self._files_by_basename.setdefault(os.path.basename(file), []).append(file)
        self._by_real_path = {os.path.realpath(file): file for file in reversed(self.files)}

        self._outline_listed_files()
        headers = self._follow_includes()
        directives = {file: self.outline(file).directives for file in headers}
        #: Using it adds no dependency, so it is for the lookups of the memo to answer from.
        self.include_graph = IncludeGraph(directives, headers)
        macros = Macros(self.include_graph, defines, is_understood)
        self._units = cache(partial(TranslationUnit, macros))
        #: The listed files, and all the headers that were found from them.
        self.files_and_headers = list(headers)
        #: ``macros()`` gives the macros of all files.
        self.macros = memo.lookup("macros", lambda: macros, Macros.description)

    def outline(self, file: str) -> Outline:
        return self.memo.get(("outline", file), partial(self._outline_anew, file))

    def _outline_anew(self, file: str) -> Outline:
        return outline_of(self.memo.text(file), file)

    def unit(self, file: str) -> TranslationUnit:
        """What a compiler knows that is given *file*."""
        self.macros()  # all that a unit answers follows from these
        return self._units(file)

    def statement_at(self, file: str, position: int) -> Span:
        """The top-level statement that has the character at *position*."""
        ends = self.outline(file).ends
        index = bisect_right(ends, position, key=lambda end: end.position)
        previous_end, own_end = ends[index - 1], ends[index]
        return Span(file, previous_end.position, own_end.position, previous_end.line)

    def tokens(self, span: Span, context: Context | None = None) -> list[Token]:
        """The tokens of *span*, with its macros expanded. Past a limit this raises OpdocsError.

        Without a *context*, the file of *span* is taken to be compiled by itself.
        """
        context = context or Context(span.file)
        reader = self._reader(context)
        tokens = reader.tokens(span, context.route, context.guards)
        stretches = [
            (route, list(group)) for route, group in groupby(tokens, lambda _: reader.route)
        ]
        return self.unit(context.compiled_file).expander().expanded(stretches)

    def unexpanded_tokens(self, span: Span) -> Iterator[Token]:
        """The tokens of *span* with their guards, without directives and code that is never built.

        An ``#include`` in mid-statement is replaced by that file's tokens, or stays if the file
        is not found.
        """
        return self._reader(Context(span.file)).tokens(span, (), ())

    def _reader(self, context: Context) -> StatementReader:
        return StatementReader(self.unit(context.compiled_file), self.macros().graph, self.memo)

    def _outline_listed_files(self) -> None:
        definition_count = 0
        for file in self.files:
            definition_count += self.memo.text(file).count(".def(")
            check_count(definition_count, Location(file))
        makers = {("outline", file): partial(self._outline_anew, file) for file in self.files}
        outlines = self.memo.get_all(makers)
        for _ in announced("reading C++ files", makers):
            next(outlines)

    def _follow_includes(self) -> dict[str, dict[int, str]]:
        """For each listed file and each header that they lead to, its headers by their lines."""
        headers: dict[str, dict[int, str]] = {}
        find_header = cache(self._find_header)
        for listed in self.files:
            waiting = [listed]
            while waiting:
                file = waiting.pop()
                if file not in headers:
                    folder = os.path.dirname(file)
                    headers[file] = {
                        line: header
                        for name, line in self.outline(file).directives.includes
                        if name and (header := find_header(folder, name))
                    }
                    waiting += headers[file].values()
        return headers

    def _find_header(self, folder: str, name: str) -> str | None:
        """A file that links give several paths goes by the first one, so that it is read once."""
        path = self._search_for_include(folder, name)
        return path and self._by_real_path.setdefault(os.path.realpath(path), path)

    def _search_for_include(self, folder: str, name: str) -> str | None:
        """The file that ``#include "name"`` means in *folder*, if one is found.

        The build's include path is unknown. So this tries *folder*, then the listed files, and
        then the folders above with their ``include`` folders.
        """
        beside = os.path.normpath(os.path.join(folder, name))
        if self.memo.is_file(beside):
            return beside
        if name.startswith(".."):  # from a linked folder, it leads up from the link's target
            beside = os.path.normpath(os.path.join(os.path.realpath(folder), name))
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
