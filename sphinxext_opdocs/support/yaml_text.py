"""YAML in which every scalar stays text and every mapping knows its line.

A normal loader turns an argument named ``on`` into True and a default of ``010`` into 8.
"""

from __future__ import annotations

from typing import Union

import yaml

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import (
    MAX_DEPTH,
    check_depth,
    check_size,
)
from sphinxext_opdocs.support.location import Location

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("~", "null", "Null")

Value = Union[str, list["Value"], "Record"]


class Record(dict[str, Value]):
    """A mapping, with accessors that refuse a value of the wrong shape."""

    __slots__ = ("key_lines", "line")
    line: int
    #: The line of each key. It also has the keys whose value is null, which the mapping lacks.
    key_lines: dict[str, int]

    def text(self, key: str, default: str = "") -> str:
        value = self.get(key, default)
        if not isinstance(value, str):
            raise OpdocsError(f"{key!r} must be text", code="bad-value", subject=key)
        return value

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on", "1")

    def sequence(self, key: str) -> list[Value]:
        value = self.get(key) or []
        if not isinstance(value, list):
            raise OpdocsError(f"{key!r} must be a list", code="bad-value", subject=key)
        return value

    def records(self, key: str) -> list[Record]:
        items = self.sequence(key)
        if not all(isinstance(item, Record) for item in items):
            raise OpdocsError(
                f"each item of {key!r} must be a mapping", code="bad-value", subject=key
            )
        return [item for item in items if isinstance(item, Record)]

    def words(self, key: str) -> list[str]:
        """A list, or one string with commas."""
        value = self.get(key, "")
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise OpdocsError(f"{key!r} must be a list of words", code="bad-value", subject=key)
        words = (word.strip() for item in items for word in str(item).split(","))
        return [word for word in words if word not in ("", "~")]


def parse(text: str, start: Location) -> tuple[Value, list[OpdocsError]]:
    """Also each key that is repeated. *start* is where the first line of *text* stands."""
    repeats: list[OpdocsError] = []
    try:
        value = _compose(text, start, repeats)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = start.line + min(mark.line if mark else 0, text.rstrip().count("\n"))
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        if "nesting depth" in problem:  # libyaml's own limit, met while it looks ahead
            check_depth(MAX_DEPTH + 1, Location(start.file, line))
        raise OpdocsError(
            f"invalid YAML: {problem}", Location(start.file, line), code="bad-yaml", cause=problem
        ) from None
    return value, repeats


class _Scalar(str):
    line: int
    is_null: bool


def _compose(text: str, start: Location, repeats: list[OpdocsError]) -> Value:
    documents: list[Value] = []
    # For each open collection: its items, its start event, and the size so far when it opened.
    stack: list[tuple[list[Value], yaml.CollectionStartEvent, int]] = []
    anchors: dict[str, tuple[Value, int]] = {}
    size = 0

    def place(event: yaml.Event) -> Location:
        return Location(start.file, start.line + (event.start_mark.line if event.start_mark else 0))

    for event in yaml.parse(text, _LOADER):
        value: Value
        before, anchor = size, None
        if isinstance(event, yaml.ScalarEvent):
            value, anchor = _Scalar(event.value), event.anchor
            value.line = start.line + (event.start_mark.line if event.start_mark else 0)
            value.is_null = value in _NULLS and not event.style
            size += len(value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append(([], event, size))
            size += 1
            check_depth(len(stack), place(event))
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            value, opening, before = stack.pop()
            anchor = opening.anchor
            if isinstance(opening, yaml.MappingStartEvent):
                value = _record(value, place(opening), repeats)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise OpdocsError(
                    f"invalid YAML: no anchor &{event.anchor}",
                    place(event),
                    code="bad-yaml",
                    subject=str(event.anchor),
                )
            value, weight = anchors[event.anchor]
            size += weight
            check_size(size, place(event), "the text that the YAML aliases expand to")
        else:
            continue
        if anchor:
            anchors[anchor] = (value, size - before)
        (stack[-1][0] if stack else documents).append(value)
    if len(documents) > 1:
        return [item for part in documents for item in (part if isinstance(part, list) else [part])]
    return documents[0] if documents else ""


def _record(items: list[Value], location: Location, repeats: list[OpdocsError]) -> Record:
    own: dict[str, Value] = {}
    merged: dict[str, Value] = {}
    key_lines: dict[str, int] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if key == "<<":
            merged = _merged(value, location) | merged
        elif isinstance(key, _Scalar):
            if key == "func" and key in own:
                raise OpdocsError(
                    "two 'func' keys in one entry; a '- ' is missing", location, code="duplicate"
                )
            if key in own and _meaning(own[key]) != _meaning(value):
                message = f"the key {key!r} is given twice, and only the last one counts"
                place = Location(location.file, key.line)
                repeats.append(OpdocsError(message, place, code="duplicate", subject=str(key)))
            own[str(key)] = value
            key_lines[str(key)] = key.line
    record = Record()
    record.line = location.line
    record.key_lines = key_lines
    for name, value in (merged | own).items():
        # As a name or a default, `null` is a word of C++.
        if not getattr(value, "is_null", False) or (name in ("name", "default") and value != "~"):
            record[name] = str(value) if isinstance(value, str) else value
    return record


def _meaning(value: Value) -> object:
    """The order of a list in one string makes no difference."""
    return {word.strip() for word in value.split(",")} if isinstance(value, str) else value


def _merged(value: Value, location: Location) -> dict[str, Value]:
    """Of several mappings, the earlier wins."""
    merged: dict[str, Value] = {}
    for mapping in value if isinstance(value, list) else [value]:
        if not isinstance(mapping, Record):
            raise OpdocsError(
                "'<<' must be given a mapping, or a list of mappings", location, code="bad-yaml"
            )
        merged = mapping | merged
    return merged
