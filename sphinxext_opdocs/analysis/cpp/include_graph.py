"""Which files include which, and the order in which a compiler comes to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.directives import Directives
from sphinxext_opdocs.support.limits import MAX_INCLUSIONS

#: A place in a compiled file: the lines of the ``#include`` directives that lead to it, and then
#: its own line. Of two places, the smaller one comes first.
Place = tuple[int, ...]
#: A set of files, with one bit for each. The files that one header leads to are often most of the
#: project, and as ordinary sets they would take quadratic time and room.
FileSet = int

#: How often a header that is included once is tried, while each try is inside an ``#if``.
_MAX_CONDITIONAL_VISITS = 8


class Visit(NamedTuple):
    """One time that the compiler may read a file."""

    file: str
    #: The place of its ``#include``. Empty for the compiled file itself.
    route: Place = ()
    #: The file and place of each ``#include`` on the way that is inside an ``#if``.
    conditional_steps: tuple[tuple[str, Place], ...] = ()
    #: For a header that is included once, the visits that may have come before this one.
    earlier: tuple[Visit, ...] = ()
    #: True if its ``#include`` was followed too often, so that later visits are left out.
    is_at_limit: bool = False


class IncludeGraph:
    def __init__(
        self, directives: Mapping[str, Directives], headers: Mapping[str, Mapping[int, str]]
    ) -> None:
        """*headers* has, for each file, the header that was found for each line's ``#include``."""
        self.directives = directives
        self.headers = headers
        self._files = list(headers)
        self._numbers = {file: number for number, file in enumerate(headers)}
        #: For each file, the lines at which it includes each of its headers.
        self._lines: dict[str, dict[str, list[int]]] = {file: {} for file in headers}
        includers: dict[str, list[str]] = {file: [] for file in headers}
        for file, by_line in headers.items():
            for line, header in by_line.items():
                self._lines[file].setdefault(header, []).append(line)
                includers[header].append(file)
        self._own_headers = {file: self.file_set(self._lines[file]) for file in headers}
        #: For each file, itself and all that it includes, directly or through others.
        self.reached = self._closure(self._lines)
        self._reaching = self._closure(includers)
        self._leading_to = cache(self._find_leading_to)
        self._steps_to = cache(self._find_steps)

    def file_set(self, files: Iterable[str]) -> FileSet:
        found = 0
        for file in files:
            found |= 1 << self._numbers[file]
        return found

    def files_in(self, files: FileSet) -> Iterator[str]:
        while files:
            number = files.bit_length() - 1
            yield self._files[number]
            files ^= 1 << number

    def visits(self, compiled: str, wanted: FileSet) -> Iterator[Visit]:
        """The visits to the *wanted* files and to those on the way, when *compiled* is compiled.

        No ``#if`` is evaluated here, so a visit may turn out not to happen.
        """
        earlier_visits: dict[str, tuple[Visit, ...]] = {}
        times_followed: Counter[tuple[str, int]] = Counter()
        top = Visit(compiled)
        yield top
        being_read = {compiled}
        stack = [(top, iter(self._steps(compiled, wanted)))]
        while stack:
            includer, steps = stack[-1]
            line, header = next(steps, (0, ""))
            if not header:
                being_read.remove(includer.file)
                stack.pop()
                continue
            visit = self._entered(includer, line, header, earlier_visits.get(header, ()))
            if header in being_read or _is_needless(visit):
                continue
            times_followed[includer.file, line] += 1
            if times_followed[includer.file, line] > MAX_INCLUSIONS:
                continue
            if self.directives[header].is_included_once:
                earlier_visits[header] = (*visit.earlier, visit)
            yield visit._replace(is_at_limit=times_followed[includer.file, line] == MAX_INCLUSIONS)
            being_read.add(header)
            stack.append((visit, iter(self._steps(header, wanted))))

    def _entered(
        self, includer: Visit, line: int, header: str, earlier: tuple[Visit, ...]
    ) -> Visit:
        route = (*includer.route, line)
        steps = includer.conditional_steps
        if self.directives[includer.file].is_conditional(line):
            steps += ((includer.file, route),)
        return Visit(header, route, steps, earlier)

    def _steps(self, file: str, wanted: FileSet) -> list[tuple[int, str]]:
        """The line and header of each ``#include`` in *file* that leads to a wanted file."""
        if wanted & self.reached[file] in (0, 1 << self._numbers[file]):
            return []
        return self._steps_to(file, self._own_headers[file] & self._leading_to(wanted))

    def _find_steps(self, file: str, headers: FileSet) -> list[tuple[int, str]]:
        lines = self._lines[file]
        return sorted((line, header) for header in self.files_in(headers) for line in lines[header])

    def _find_leading_to(self, wanted: FileSet) -> FileSet:
        """The *wanted* files, and all that include one of them, directly or through others."""
        found = 0
        for file in self.files_in(wanted):
            found |= self._reaching[file]
        return found

    def _closure(self, neighbours: Mapping[str, Collection[str]]) -> dict[str, FileSet]:
        """For each file, itself, its neighbours, their neighbours and so on."""
        closure = {file: 1 << number for file, number in self._numbers.items()}
        order = _neighbours_first(neighbours)
        has_grown = True
        while has_grown:  # one round is enough unless headers include each other
            has_grown = False
            for file in order:
                before = closure[file]
                for neighbour in neighbours[file]:
                    closure[file] |= closure[neighbour]
                has_grown = has_grown or closure[file] != before
        return closure


def _neighbours_first(neighbours: Mapping[str, Collection[str]]) -> list[str]:
    order = []
    seen = set()
    waiting = [(file, False) for file in neighbours]
    while waiting:
        file, has_its_neighbours = waiting.pop()
        if has_its_neighbours:
            order.append(file)
        elif file not in seen:
            seen.add(file)
            waiting.append((file, True))
            waiting += [(neighbour, False) for neighbour in neighbours[file]]
    return order


def _is_needless(visit: Visit) -> bool:
    """Whether the header is included once, and has been whenever *visit* could happen."""
    if len(visit.earlier) >= _MAX_CONDITIONAL_VISITS and visit.conditional_steps:
        return True
    steps = set(visit.conditional_steps)
    return any(steps.issuperset(earlier.conditional_steps) for earlier in visit.earlier)
