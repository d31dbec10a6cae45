"""The comment above a definition, as its description."""

from __future__ import annotations

import re

from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.markdown import from_markdown

_NOT_PROSE = re.compile(
    r"(?i)^\s*(NOLINT|clang-format|@lint|TODO|FIXME|XXX|\w+\.(def|impl)\(|\"|.*\);\s*$|[-=/*#\s]+$)"
)


def prose_of(comment: str, definition: Location) -> Prose | None:
    lines = comment.split("\n")
    kept = "\n".join(line for line in lines if not line.strip() or not _NOT_PROSE.match(line))
    start = Location(definition.file, max(definition.line - len(lines), 1))
    return from_markdown(kept, start) if kept.strip() else None
