"""A folder of ``NAME.rst`` and ``NAME.md`` files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.model import Location, Prose
from sphinxext_opdocs.prose.docstrings import from_rst
from sphinxext_opdocs.prose.markdown import from_markdown
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text


def description_files(folder: Path) -> dict[str, Path]:
    """Operator name to file."""
    if not folder.is_dir():
        raise OpdocsError(f"{folder} is not a folder. Create it, or correct 'descriptions'.")
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix not in (".rst", ".md") or path.name.startswith((".", "README.")):
            continue
        if path.stem in files:
            raise OpdocsError(
                f"{files[path.stem].name} describes the same operator. Keep one of the two.",
                Location(str(path)),
            )
        files[path.stem] = path
    return files


def read_description(path: Path) -> Prose | None:
    parse = from_markdown if path.suffix == ".md" else from_rst
    prose = parse(read_text(path), Location(str(path)))
    return prose and replace(prose, written_for_docs=True)
