"""Finding the YAML blocks in a ``.cwrap`` file, and in the files that it includes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sphinxext_opdocs.analysis.cpp.guards import Guards
from sphinxext_opdocs.model import Location, Problem
from sphinxext_opdocs.sources.common import yaml_entries
from sphinxext_opdocs.sources.common.collector import Collector
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.limits import check_count, check_depth, check_size
from sphinxext_opdocs.support.yaml_text import Record

# Files that include each other twice over multiply without ever nesting deeply.
_SMALLEST_INCLUDE = 16 * 1024
_UNCLOSED = "the block has no closing ']]'"


@dataclass(frozen=True)
class Block:
    record: Record
    location: Location
    guards: tuple[str, ...]


def read_blocks(path: Path, collector: Collector) -> list[Block]:
    found = list(_Scanner(path, collector).scan(path, ()))
    check_count(len(found), Location(str(path)))
    blocks = []
    for text, location, guards in found:
        with collector.declaration(location):
            record = yaml_entries.parse(text, Location(location.file, location.line + 1), collector)
            if not isinstance(record, Record):
                raise OpdocsError("a block must be a mapping", code="bad-value")
            blocks.append(Block(record, location, guards))
    return blocks


class _Scanner:
    def __init__(self, top: Path, collector: Collector) -> None:
        self._folder = top.parent
        self._collector = collector
        self._guards = Guards()
        self._size = 0

    def scan(
        self, path: Path, parents: tuple[Path, ...]
    ) -> Iterator[tuple[str, Location, tuple[str, ...]]]:
        text = read_text(path, errors="replace")
        check_count(text.count("[[\n"), Location(str(path)))
        self._size += max(len(text), _SMALLEST_INCLUDE)
        check_size(self._size, Location(str(path)), "the text with all its includes")
        opened: Location | None = None
        body: list[str] = []
        continued = ""
        for number, raw in enumerate(text.split("\n"), 1):
            line = raw.rstrip()
            if line == "[[":
                # As the generator does, a second opener discards what came before it.
                if opened and any(part.lstrip().startswith("name:") for part in body):
                    self._report_bracket(opened, _UNCLOSED)
                opened, body = Location(str(path), number), []
            elif opened and line == "]]":
                yield "\n".join(body), opened, self._guards.conditions()
                opened = None
            elif opened:
                body.append(line)
            elif line.startswith("!!inc "):
                location = Location(str(path), number)
                yield from self._include(line[6:].strip(), (*parents, path.resolve()), location)
            elif line == "]]":
                self._report_bracket(Location(str(path), number), "this ']]' has no opening '[['")
            elif continued or line.lstrip().startswith("#"):
                continued += line.removesuffix("\\") + " "
                if not line.endswith("\\"):
                    self._guards.follow(continued, Location(str(path), number))
                    continued = ""
        if opened:
            self._report_bracket(opened, _UNCLOSED)

    def _report_bracket(self, location: Location, message: str) -> None:
        self._collector.report(Problem(location, message, "unmatched-bracket"))

    def _include(
        self, name: str, parents: tuple[Path, ...], location: Location
    ) -> Iterator[tuple[str, Location, tuple[str, ...]]]:
        path = self._folder / name
        check_depth(len(parents), location)
        if not path.is_file():
            raise OpdocsError(
                f"the included file {path} does not exist. Correct the line.", location
            )
        if path.resolve() in parents:
            raise OpdocsError(f"{name} includes itself in a cycle. Remove this line.", location)
        yield from self.scan(path, parents)
