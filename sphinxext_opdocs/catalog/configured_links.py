"""The links that a source's settings give each of its operators."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import quote

from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.model import Availability, Link, Location, Operator
from sphinxext_opdocs.model.records import SOURCE_LINK

#: Between the words of a name such as ``MaxPool`` or ``GRUCell``.
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
#: Those of a checkout, and that of an unpacked source distribution.
_MARKS_OF_ROOT = (".git", ".hg", ".jj", ".sl", "PKG-INFO")


def with_links(operator: Operator, spec: SourceSpec) -> Operator:
    """*operator* with the name of its file, and the links that the settings give it."""
    if (place := _declaration(operator, spec)) and Path(place.file).suffix:
        operator = replace(operator, declared_at=f"{Path(place.file).name}:{place.line}")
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
        yield Link(SOURCE_LINK, url)


def _linked(row: Availability, spec: SourceSpec) -> Availability:
    linked = [replace(one, url=_url_of(one.location, spec) or one.url) for one in row.requirements]
    return replace(row, requirements=tuple(linked))


def _declaration(operator: Operator, spec: SourceSpec) -> Location | None:
    """A snapshot already has what its source said. Its own lines are no declarations."""
    return None if spec.reader.kind == "snapshot" else operator.location


def _url_of(place: Location | None, spec: SourceSpec) -> str:
    if not spec.source_url or not place or spec.reader.kind == "snapshot":
        return ""
    path = _path_in_repository(place.file)
    if not path and "{path}" in spec.source_url:
        return ""
    return spec.source_url.replace("{path}", path).replace("{line}", str(place.line))


def first_without_link(operators: Iterable[Operator], spec: SourceSpec) -> Location | None:
    """The first declaration that ``source_url`` cannot lead to, as its file is in no repository."""
    places = filter(None, (_declaration(operator, spec) for operator in operators))
    return next((one for one in places if spec.source_url and not _url_of(one, spec)), None)


@cache
def _path_in_repository(file: str) -> str:
    """The path of *file* from the root of its repository, or empty if it is in none.

    An installed package is taken to lie at the root of its repository.
    """
    for folder in Path(file).parents:
        is_root = any((folder / mark).exists() for mark in _MARKS_OF_ROOT)
        if is_root or folder.name in ("site-packages", "dist-packages"):
            return quote(Path(file).relative_to(folder).as_posix())
    return ""
