"""Finding the YAML blocks in a ``.cwrap`` file, and in the files that it includes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.guards import Guards
from sphinxext_opdocs.model import Location, Problem
from sphinxext_opdocs.sources.common import yaml_entries
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count, check_depth, check_size
from sphinxext_opdocs.support.yaml_text import Record

#: Each file counts as at least this many characters towards the limit on size. Small files that
#: each include the next one twice would otherwise be read millions of times.
_MIN_COUNTED_SIZE = 16 * 1024
_INCLUDE = "!!inc "
_UNCLOSED = "the block has no closing ']]'"


@dataclass(frozen=True)
class Block:
    """The YAML mapping between a line ``[[`` and a line ``]]``, which declares one function."""

    record: Record
    location: Location
    #: The conditions of the ``#if`` directives around it.
    guards: tuple[str, ...]


class _BlockText(NamedTuple):
    """A block that is not yet parsed."""

    text: str
    location: Location
    guards: tuple[str, ...]


def read_blocks(path: Path, collector: Collector) -> list[Block]:
    """Return the blocks of a file and of its includes, and report those that cannot be parsed."""
    found = list(_Scanner(path, collector).scan(path, ()))
    check_count(len(found), Location(str(path)))
    blocks = []
    for text, location, guards in found:
        with collector.declaration(location):
            first_line = Location(location.file, location.line + 1)
            record = yaml_entries.parse(text, first_line, collector)
            if not isinstance(record, Record):
                raise OpdocsError("a block must be a mapping", code="bad-value")
            blocks.append(Block(record, location, guards))
    return blocks


class _Scanner:
    """Goes through the lines of a file, and keeps track of ``#if`` across its includes."""

    def __init__(self, top: Path, collector: Collector) -> None:
        self._folder = top.parent
        self._collector = collector
        self._guards = Guards()
        self._total_size = 0

    def scan(self, path: Path, includers: tuple[Path, ...]) -> Iterator[_BlockText]:
        """Yield the blocks of *path*, which was reached through the files *includers*."""
        opened_at: Location | None = None
        body: list[str] = []
        directive = ""  # a preprocessor directive so far, while its lines end in a backslash
        for number, raw_line in enumerate(self._read(path).split("\n"), 1):
            line = raw_line.rstrip()
            if line == "[[":
                # A second opener discards what came before it, as in PyTorch's own generator.
                if opened_at and any(part.lstrip().startswith("name:") for part in body):
                    self._report_bracket(opened_at, _UNCLOSED)
                opened_at = Location(str(path), number)
                body = []
            elif opened_at and line == "]]":
                yield _BlockText("\n".join(body), opened_at, self._guards.conditions())
                opened_at = None
            elif opened_at:
                body.append(line)
            elif line.startswith(_INCLUDE):
                name = line.removeprefix(_INCLUDE).strip()
                location = Location(str(path), number)
                yield from self._include(name, (*includers, path.resolve()), location)
            elif line == "]]":
                self._report_bracket(Location(str(path), number), "this ']]' has no opening '[['")
            elif directive or line.lstrip().startswith("#"):
                directive += line.removesuffix("\\") + " "
                if not line.endswith("\\"):
                    self._guards.follow(directive, Location(str(path), number))
                    directive = ""
        if opened_at:
            self._report_bracket(opened_at, _UNCLOSED)

    def _read(self, path: Path) -> str:
        """Return the text of a file, unless it takes the source past a limit."""
        text = read_text(path, errors="replace")
        check_count(text.count("[[\n"), Location(str(path)))
        self._total_size += max(len(text), _MIN_COUNTED_SIZE)
        check_size(self._total_size, Location(str(path)), "the text with all its includes")
        return text

    def _report_bracket(self, location: Location, message: str) -> None:
        self._collector.report(Problem(location, message, "unmatched-bracket"))

    def _include(
        self, name: str, includers: tuple[Path, ...], location: Location
    ) -> Iterator[_BlockText]:
        path = self._folder / name
        check_depth(len(includers), location)
        if not path.is_file():
            raise OpdocsError(
                f"the included file {path} does not exist. Correct the line.", location
            )
        if path.resolve() in includers:
            raise OpdocsError(f"{name} includes itself in a cycle. Remove this line.", location)
        yield from self.scan(path, includers)
