"""What the preprocessor directives of one file say: its macros, includes and conditions."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.guards import TOP, Branches
from sphinxext_opdocs.analysis.cpp.tokens import logical_line
from sphinxext_opdocs.model import Location

_DEFINE = re.compile(
    r"#\s*(?P<directive>define|undef)\s+(?P<name>\w+)(?:\((?P<parameters>[^)]*)\))?(?P<body>.*)",
    re.DOTALL,
)
#: The group is missing where a macro gives the file's name.
INCLUDE = re.compile(r'#\s*(?:include|import)\b\s*(?:["<]([^">]+)[">])?')
_PRAGMA_ONCE = re.compile(r"#\s*pragma\s+once")


class MacroDefinition(NamedTuple):
    """A ``#define``, or an ``#undef`` when its body is None."""

    name: str
    #: The text between its parentheses, or None if it has none.
    parameters: str | None
    body: str | None
    line: int = 0


class Include(NamedTuple):
    #: As written. Empty where a macro gives it.
    name: str
    line: int


class Directives:
    """Is given each directive of a file, from the top."""

    def __init__(self) -> None:
        self.macros: list[MacroDefinition] = []
        self.includes: list[Include] = []
        self.branches = Branches()
        #: All directives in their order, which is all that other files can notice of this one.
        self.texts: list[str] = []
        self._has_pragma_once = False
        #: The line of each conditional directive, and the branch that the code behind it is in.
        self._lines = [0]
        self._branch_numbers = [TOP]

    def read(self, directive: str, location: Location) -> str:
        """Take in one directive. Return its name if it is a conditional, such as ``ifdef``."""
        text = logical_line(directive)
        self.texts.append(text)
        name = self.branches.follow(text, location.line)
        if name:
            self._lines.append(location.line)
            self._branch_numbers.append(self.branches.current)
        elif macro := _DEFINE.match(text):
            body = macro["body"].strip() if macro["directive"] == "define" else None
            self.macros.append(
                MacroDefinition(macro["name"], macro["parameters"], body, location.line)
            )
        elif include := INCLUDE.match(text):
            self.includes.append(Include(include[1] or "", location.line))
        elif _PRAGMA_ONCE.match(text):
            self._has_pragma_once = True
        return name

    @property
    def is_included_once(self) -> bool:
        """Whether a second ``#include`` of the file has no effect."""
        return self._has_pragma_once or bool(self.branches.include_guard)

    def branch_at(self, line: int) -> int:
        """The number of the branch that *line* is in. A conditional is in the one that it opens."""
        return self._branch_numbers[bisect_right(self._lines, line) - 1]

    def is_conditional(self, line: int) -> bool:
        """Whether *line* is inside any ``#if`` but the include guard."""
        number = self.branch_at(line)
        return number != TOP and not (number == 1 and self.branches.include_guard)
