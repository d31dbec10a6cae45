"""A library's C++ files, and the headers that they include, ready to be read piece by piece."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path

from sphinxext_opdocs.analysis.cpp.macro_expansion import Expander
from sphinxext_opdocs.analysis.cpp.macros import Macros
from sphinxext_opdocs.analysis.cpp.outline import INCLUDE, CppFunction, Outline, Span, outline_of
from sphinxext_opdocs.analysis.cpp.tokens import Token, tokenize
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.limits import check_count
from sphinxext_opdocs.support.memo import Memo, fingerprint
from sphinxext_opdocs.support.progress import announced

#: How many folders above a file may be the one that its ``#include`` starts from.
_INCLUDE_ROOTS = 4
_NOT_THE_PROJECTS = ("torch/", "ATen/", "c10/", "pybind11/", "cutlass/", "cute/")


class CppFiles:
    def __init__(
        self, files: Iterable[Path], defines: Mapping[str, str | None], memo: Memo
    ) -> None:
        self.files = list(map(str, files))
        self.memo = memo
        self._defines = defines
        self._by_name: dict[str, list[str]] = {}
        for file in self.files:
            self._by_name.setdefault(os.path.basename(file), []).append(file)
        self._find = cache(self._find_include)
        self._open_conditions = cache(self._conditions_of_region)
        self.outlines: dict[str, Outline] = {}
        self._includes: dict[str, list[str]] = {}
        self._read_outlines()
        self.macros = Macros(self.outlines, cache(self._included_by), defines)
        self.functions: dict[str, list[CppFunction]] = {}
        for outline in self.outlines.values():
            for function in () if outline.is_template else outline.functions:
                self.functions.setdefault(function.name, []).append(function)

    def names_and_macros(self, *more: object) -> bytes:
        """Changes with all that a function's meaning depends on, besides the files it reads."""
        macros = [[d._replace(line=0) for d in o.macros] for o in self.outlines.values()]
        places = [[f.span.file for f in found] for found in self.functions.values()]
        return fingerprint(
            repr((self._defines, macros, self._includes, [*self.functions], places, more))
        )

    def statements_with(self, pattern: re.Pattern[str], file: str) -> Iterator[Span]:
        text, ends = self.memo.text(file), self.outlines[file].ends
        position = 0
        while match := pattern.search(text, position):
            index = bisect_right(ends, match.start(), key=lambda end: end[0])
            (start, line), (position, _) = ends[index - 1], ends[index]
            yield Span(file, start, position, line)

    def tokens(self, span: Span) -> list[Token]:
        """What the compiler may see of *span*."""
        return Expander(self.macros, span.file).expanded(list(self.written(span)))

    def written(self, span: Span, including: tuple[str, ...] = ()) -> Iterator[Token]:
        """With the files that are included in mid-statement. One that is not found stays."""
        regions = self.outlines[span.file].regions
        has_begun = bool(including)
        for token in tokenize(self.memo.text(span.file), span.file, span.line, *span[1:3]):
            region = bisect_right(regions, token.line, key=lambda region: region[0]) - 1
            guards = self._open_conditions(span.file, region)
            if guards is None:
                continue
            if token.text.lstrip()[0] != "#":
                has_begun = True
                yield token._replace(guards=guards) if guards else token
            elif has_begun and (include := INCLUDE.match(token.text)):
                file = self._find(os.path.dirname(span.file), include[1])
                if file is None or file in including:
                    yield token
                    continue
                whole = Span(file, 0, len(self.memo.text(file)), 1)
                for inner in self.written(whole, (*including, file)):
                    yield inner._replace(guards=guards + inner.guards)

    def _conditions_of_region(self, file: str, region: int) -> tuple[str, ...] | None:
        line, guards = self.outlines[file].regions[region]
        return self.macros.open_conditions(guards, file, line)

    def _read_outlines(self) -> None:
        count = 0
        for listed in announced("reading C++ files", self.files):
            count += self.memo.text(listed).count(".def(")
            check_count(count, Location(listed))
            waiting = [listed]
            while waiting:
                if (file := waiting.pop()) not in self.outlines:
                    outline = self.memo.get(("outline", file), partial(self._outline, file))
                    found = (self._find(os.path.dirname(file), name) for name in outline.includes)
                    self.outlines[file], self._includes[file] = outline, list(filter(None, found))
                    waiting += self._includes[file]

    def _outline(self, file: str) -> Outline:
        return outline_of(self.memo.text(file), file)

    def _find_include(self, folder: str, name: str) -> str | None:
        if os.path.isfile(beside := os.path.normpath(os.path.join(folder, name))):
            return beside
        tail = os.sep + os.path.normpath(name)
        listed = (f for f in self._by_name.get(os.path.basename(name), ()) if f.endswith(tail))
        nearest = max(
            listed, key=lambda file: len(os.path.commonpath([file, folder])), default=None
        )
        if nearest or name.startswith(_NOT_THE_PROJECTS) or "." not in name:
            return nearest
        roots = [root for root in Path(folder).parents[:_INCLUDE_ROOTS] if len(root.parts) > 2]
        places = (str(root / inner / name) for root in roots for inner in ("", "include"))
        return next((os.path.normpath(place) for place in places if os.path.isfile(place)), None)

    def _included_by(self, file: str) -> frozenset[str]:
        found, waiting = {file}, [file]
        while waiting:
            new = set(self._includes[waiting.pop()]) - found
            found |= new
            waiting += new
        return frozenset(found - {file})
