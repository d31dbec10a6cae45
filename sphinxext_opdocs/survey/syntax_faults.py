"""Why a file gave nothing, if that is because it cannot be parsed."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.catalog import pyproject
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo
from sphinxext_opdocs.survey.repository import Repository


def first_fault(files: Iterable[Path], repository: Repository) -> str:
    """A sentence to add to a note, about the first Python or TOML file that is broken."""
    for file in filter(Path.is_file, sorted(files)):
        try:
            if file.suffix == ".toml":
                pyproject.parse(repository.text(file))
            else:
                Modules([file], Memo()).tree(str(file))
        except OpdocsError as error:
            return f" {error}."
        except ValueError as error:
            return f" {file} is not valid TOML: {error}."
    return ""
