"""The links that a source's settings give each of its operators."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import quote

from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.model import Availability, Link, Location, Operator

#: Between the words of a name such as ``MaxPool`` or ``GRUCell``.
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def with_links(operator: Operator, spec: SourceSpec) -> Operator:
    """*operator* with the links that the settings give it and its requirements."""
    if links := tuple(_links_of(operator, spec)):
        operator = replace(operator, links=(*operator.links, *links))
    if not spec.source_url:
        return operator
    overloads = [
        replace(overload, availability=tuple(_linked(row, spec) for row in overload.availability))
        for overload in operator.overloads
    ]
    return replace(operator, overloads=tuple(overloads))


def _links_of(operator: Operator, spec: SourceSpec) -> Iterator[Link]:
    if spec.implementation:
        snake_name = _WORD_BOUNDARY.sub("_", operator.name).lower()
        target = spec.implementation.replace("{name}", operator.name)
        yield Link("Implementation", target.replace("{snake_name}", snake_name))
    if url := _url_of(operator.location, spec):
        yield Link("Source", url)


def _linked(row: Availability, spec: SourceSpec) -> Availability:
    linked = [replace(one, url=_url_of(one.location, spec) or one.url) for one in row.requirements]
    return replace(row, requirements=tuple(linked))


def _url_of(place: Location | None, spec: SourceSpec) -> str:
    # A snapshot already has the links of the source that it was made from.
    if not spec.source_url or not place or spec.reader.kind == "snapshot":
        return ""
    path = _path_in_repository(place.file)
    return path and spec.source_url.replace("{path}", path).replace("{line}", str(place.line))


@cache
def _path_in_repository(file: str) -> str:
    """The path of *file* from the root of its repository, or empty if it is in none.

    An installed package is taken to lie at the root of its repository.
    """
    for folder in Path(file).parents:
        if folder.name in ("site-packages", "dist-packages") or (folder / ".git").exists():
            return quote(Path(file).relative_to(folder).as_posix())
    return ""
