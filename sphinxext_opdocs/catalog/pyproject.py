"""``[tool.opdocs]``, for a project that has no ``conf.py``."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinxext_opdocs.catalog.source_settings import line_of
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError, choose_from
from sphinxext_opdocs.support.files import read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FILE_NAME = "pyproject.toml"
_KEYS = ("sources", "baseline")


@dataclass(frozen=True)
class Pyproject:
    sources: dict[str, Any]
    baseline: Path | None


def is_configured(file: Path) -> bool:
    """Whether *file* mentions this tool. It is not parsed, so it need not be valid."""
    return file.is_file() and "tool.opdocs" in read_text(file, errors="replace")


def parse(text: str) -> dict[str, Any]:
    """The tables of a TOML text. Raises a ValueError for one that is invalid."""
    return tomllib.loads(text)


def read(file: Path) -> Pyproject:
    """The ``[tool.opdocs]`` table. The keys of its sources are checked by ``parse_sources``."""
    try:
        tools = parse(read_text(file)).get("tool")
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        place = Location(str(file), int(line[1]) if line else 1)
        raise OpdocsError(f"invalid TOML: {error}. Correct it.", place) from None
    table = tools.get("opdocs") if isinstance(tools, dict) else None
    table = table if isinstance(table, dict) else {}
    if unknown := table.keys() - _KEYS:
        key = min(unknown)
        raise OpdocsError(
            f"unknown key {key!r}. {choose_from(key, _KEYS)}", line_of(file, "opdocs", key)
        )
    sources, baseline = table.get("sources"), table.get("baseline", "")
    if not sources or not isinstance(sources, dict):
        raise OpdocsError(
            "there is no source. Add a table such as [tool.opdocs.sources.mylib].",
            line_of(file, "opdocs"),
        )
    if not isinstance(baseline, str):
        raise OpdocsError(
            f"baseline is {baseline!r}. Make it a file's name.", line_of(file, "opdocs", "baseline")
        )
    return Pyproject(sources, file.parent / baseline if baseline else None)
