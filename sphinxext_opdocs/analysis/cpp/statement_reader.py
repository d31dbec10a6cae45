"""The tokens of one statement before its macros are expanded: guarded, and with its includes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from sphinxext_opdocs.analysis.cpp.conditional_texts import joined, with_guards
from sphinxext_opdocs.analysis.cpp.directives import INCLUDE
from sphinxext_opdocs.analysis.cpp.include_graph import IncludeGraph, Place
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.tokens import PARENTHESES, Token, tokenize
from sphinxext_opdocs.analysis.cpp.translation_unit import OpenGuards, TranslationUnit
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_DEPTH, MAX_INCLUSIONS
from sphinxext_opdocs.support.memo import Memo


class StatementReader:
    """Reads one statement."""

    def __init__(self, unit: TranslationUnit, graph: IncludeGraph, memo: Memo) -> None:
        self._unit = unit
        self._graph = graph
        self._memo = memo
        #: The place of the ``#include`` that the latest token came from.
        self.route: Place = ()
        #: Macros without a semicolon may stand before a statement. An ``#include`` between them
        #: is no part of it.
        self._has_begun = False
        self._open_parentheses = 0
        self._being_read: list[str] = []
        #: The guards under which each header that is included once has been.
        self._included: dict[str, list[set[str]]] = {}
        self._times_followed: Counter[tuple[str, int]] = Counter()

    def tokens(self, span: Span, route: Place, outer: tuple[str, ...]) -> Iterator[Token]:
        """*route* leads to the file of *span*, and *outer* are the guards on the way."""
        self._being_read.append(span.file)
        self.route = route
        guards = self._guards(span.file, (*route, span.line), outer)
        text = self._memo.text(span.file)
        for token in tokenize(text, span.file, span.line, span.start, span.end):
            if token.text[0] == "#":
                guards = self._guards(span.file, (*route, token.line), outer)
                is_inside = self._has_begun or self._open_parentheses > 0
                if guards is not None and is_inside and INCLUDE.match(token.text):
                    yield from self._included_tokens(with_guards(token, guards), route)
                    self.route = route
            elif guards is not None:
                if not self._has_begun:
                    self._note_beginning(token.text)
                yield with_guards(token, guards) if guards else token
        self._being_read.pop()

    def _guards(self, file: str, place: Place, outer: tuple[str, ...]) -> OpenGuards:
        own = self._unit.guards_at(file, place)
        return None if own is None else joined(outer, own)

    def _note_beginning(self, text: str) -> None:
        self._open_parentheses += PARENTHESES.get(text, 0)
        if not self._open_parentheses and text != ")" and not text.isupper():
            self._has_begun = True

    def _included_tokens(self, include: Token, route: Place) -> Iterator[Token]:
        header = self._graph.headers[include.file].get(include.line)
        if header is None:
            yield include
            return
        if self._graph.directives[header].is_included_once:
            earlier = self._included.setdefault(header, [])
            if header in self._being_read or any(map(set(include.guards).issuperset, earlier)):
                return
            earlier.append(set(include.guards))
        self._times_followed[include.file, include.line] += 1
        is_too_often = self._times_followed[include.file, include.line] > MAX_INCLUSIONS
        if is_too_often or len(self._being_read) > MAX_DEPTH:
            raise OpdocsError(
                f"{include.text} is reached more than {MAX_INCLUSIONS} times, or {MAX_DEPTH} "
                "levels deep, in one statement. Give the header an include guard",
                include.location,
                code="too-complex",
            )
        whole_file = Span(header, 0, len(self._memo.text(header)), 1)
        yield from self.tokens(whole_file, (*route, include.line), include.guards)
