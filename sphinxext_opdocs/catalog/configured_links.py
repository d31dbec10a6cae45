"""The links that a source's settings give each of its operators."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote

from sphinxext_opdocs.catalog.source_spec import SourceSpec
from sphinxext_opdocs.model import Link, Operator


def links_of(operator: Operator, spec: SourceSpec) -> Iterator[Link]:
    name, place = operator.name, operator.location
    if spec.implementation:
        snake_name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
        target = spec.implementation.replace("{name}", name).replace("{snake_name}", snake_name)
        yield Link("Implementation", target)
    # A snapshot has the links of the source that it was made from.
    if spec.source_url and place and spec.reader.kind != "snapshot" and (path := _path(place.file)):
        yield Link(
            "Source", spec.source_url.replace("{path}", path).replace("{line}", str(place.line))
        )


@cache
def _path(file: str) -> str:
    """An installed package is taken to lie at the root of its repository."""
    for folder in Path(file).parents:
        if folder.name in ("site-packages", "dist-packages") or (folder / ".git").exists():
            return quote(Path(file).relative_to(folder).as_posix())
    return ""
