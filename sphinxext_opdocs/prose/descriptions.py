"""A folder of ``NAME.rst`` and ``NAME.md`` files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from sphinxext_opdocs.model import Location, Problem, Prose
from sphinxext_opdocs.prose.docstrings import Napoleon, from_rst
from sphinxext_opdocs.prose.markdown_to_rst import first_myst_line, from_markdown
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


def read_description(path: Path, napoleon: Napoleon) -> Prose | None:
    text, location = read_text(path), Location(str(path))
    if path.suffix != ".md":
        prose = from_rst(text, location, napoleon)
        return prose and replace(prose, written_for_docs=True)
    prose = from_markdown(text, location)
    faults = tuple(_unparsed_myst(text, path))
    return prose and replace(prose, written_for_docs=True, markdown=text, faults=faults)


def _unparsed_myst(text: str, path: Path) -> Iterator[Problem]:
    line = first_myst_line(text)
    if line and not has_myst_parser():
        message = (
            "its description has MyST syntax, which may not show as it should. "
            "Run 'pip install myst-parser', or write plain Markdown."
        )
        yield Problem(Location(str(path), line), message)


def has_myst_parser() -> bool:
    try:
        import_module("myst_parser")
    except ImportError:
        return False
    return True
