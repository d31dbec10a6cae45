"""What the preprocessor directives of one file say: its macros, includes and conditions."""

from __future__ import annotations

import re
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.guards import Guards
from sphinxext_opdocs.model import Location

_DEFINE = re.compile(
    r"\s*#\s*(?P<directive>define|undef)\s+(?P<name>\w+)(?:\((?P<parameters>[^)]*)\))?(?P<body>.*)",
    re.DOTALL,
)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


class MacroDefinition(NamedTuple):
    """A ``#define``, or an ``#undef`` when its body is None."""

    name: str
    #: The text between its parentheses, or None if it has none.
    parameters: str | None
    body: str | None
    line: int = 0
    guards: tuple[str, ...] = ()


class Region(NamedTuple):
    """Lines that have the same guards. It lasts until the next region."""

    first_line: int
    guards: tuple[str, ...]


class Directives:
    """Is given each directive of a file, from the top."""

    def __init__(self) -> None:
        self.macros: list[MacroDefinition] = []
        #: The names in its ``#include`` directives, as written.
        self.includes: list[str] = []
        self.regions = [Region(0, ())]
        self._guards = Guards()

    def read(self, directive: str, location: Location) -> str:
        """Take in one directive. Return its name if it is a conditional, such as ``ifdef``."""
        name = self._guards.follow(directive, location)
        guards = self._guards.conditions()
        if guards != self.regions[-1].guards:
            self.regions.append(Region(location.line, guards))
        if macro := _DEFINE.match(directive):
            body = macro["body"] if macro["directive"] == "define" else None
            self.macros.append(
                MacroDefinition(macro["name"], macro["parameters"], body, location.line, guards)
            )
        elif include := INCLUDE.match(directive):
            self.includes.append(include[1])
        return name
