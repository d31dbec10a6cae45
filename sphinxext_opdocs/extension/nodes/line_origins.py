"""Finding where each line of rendered rst was written, so that a warning can point there.

A template mixes the authors' text with our own, and indents it or moves it into a table. The end of
a line survives all that. So a line is recognised by its last characters, and looked up in the file
that its prose came from.
"""

from __future__ import annotations

import linecache
import re
from collections.abc import Iterable

from docutils.statemachine import StringList, string2lines

from sphinxext_opdocs.model import Location, Prose

#: How many characters at the end of a line identify it.
_ENDING_LENGTH = 24
#: How many more lines of a file are searched than the prose seems to need. A docstring starts a
#: few lines into its function, and napoleon changes its length.
_EXTRA_LINES = 80
_LIST_MARKER = re.compile(r"^[*-] ")
_END_OF_DOCSTRING = '"""'


def located_lines(text: str, proses: Iterable[Prose], directive: Location) -> StringList:
    """Return the lines of *text*, each with the file and the line that it was written at.

    A line that none of *proses* has came from the template, and is put down to the *directive*. If
    several have it, the first wins.
    """
    written_at: dict[str, Location] = {}
    for prose in proses:
        for ending, location in _locations_in(prose).items():
            written_at.setdefault(ending, location)
    lines = string2lines(text, convert_whitespace=True)
    location = directive
    origins = []
    for line in lines:
        if ending := _ending(line):  # a blank line keeps the location of the one before it
            location = written_at.get(ending, directive)
        origins.append((location.file, location.line - 1))  # docutils counts from 0 here
    return StringList(lines, items=origins)


def _locations_in(prose: Prose) -> dict[str, Location]:
    """Return where each line of *prose* stands in its file, by the line's ending."""
    start = prose.location
    if start is None:
        return {}
    texts = [prose.text, prose.returns, *(argument.text for argument in prose.arguments)]
    endings = {_ending(line) for text in texts for line in text.splitlines()}
    endings.discard("")
    # Blank lines have no ending, and there may be one for each other line.
    nearby = _lines_from(start, count=2 * len(endings) + _EXTRA_LINES)

    def line_number(ending: str) -> int:
        for number, line in nearby.items():
            if line.endswith(ending):
                return number
        return start.line

    return {ending: Location(start.file, line_number(ending)) for ending in endings}


def _lines_from(start: Location, count: int) -> dict[int, str]:
    """Return *count* lines of a file by their numbers, without the quotes that end a docstring."""
    linecache.checkcache(start.file)
    return {
        number: linecache.getline(start.file, number).rstrip().removesuffix(_END_OF_DOCSTRING)
        for number in range(start.line, start.line + count)
    }


def _ending(line: str) -> str:
    """Return the last characters of *line*, without the marker that a table's cell gave it."""
    return _LIST_MARKER.sub("", line.strip())[-_ENDING_LENGTH:]
