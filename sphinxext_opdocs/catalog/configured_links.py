"""The links that a source's settings give each of its operators."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote

from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.model import Link, Operator

#: Between the words of a name such as ``MaxPool`` or ``GRUCell``.
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def links_of(operator: Operator, spec: SourceSpec) -> Iterator[Link]:
    """The links from the ``implementation`` and ``source_url`` settings."""
    if spec.implementation:
        snake_name = _WORD_BOUNDARY.sub("_", operator.name).lower()
        target = spec.implementation.replace("{name}", operator.name)
        yield Link("Implementation", target.replace("{snake_name}", snake_name))

    place = operator.location
    # A snapshot already has the links of the source that it was made from.
    if not spec.source_url or not place or spec.reader.kind == "snapshot":
        return
    if path := _path_in_repository(place.file):
        url = spec.source_url.replace("{path}", path).replace("{line}", str(place.line))
        yield Link("Source", url)


@cache
def _path_in_repository(file: str) -> str:
    """The path of *file* from the root of its repository, or empty if it is in none.

    An installed package is taken to lie at the root of its repository.
    """
    for folder in Path(file).parents:
        if folder.name in ("site-packages", "dist-packages") or (folder / ".git").exists():
            return quote(Path(file).relative_to(folder).as_posix())
    return ""
