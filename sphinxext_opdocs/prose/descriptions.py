"""Reading a source's ``descriptions`` folder, which has ``NAME.rst`` and ``NAME.md`` files."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from sphinxext_opdocs.model import Location, Problem, Prose
from sphinxext_opdocs.prose.docstrings import NapoleonSettings, from_rst
from sphinxext_opdocs.prose.markdown_to_rst import first_myst_line, from_markdown
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text


def description_files(folder: Path) -> dict[str, Path]:
    """Return the description files in *folder*, by the name of their operator.

    Hidden files and a README are left out.
    """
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


def read_description(path: Path, napoleon: NapoleonSettings) -> Prose | None:
    """Read one description file. Return None if it has nothing to show."""
    prose = _read_markdown(path) if path.suffix == ".md" else _read_rst(path, napoleon)
    if prose is None:
        return None
    return replace(prose, written_for_docs=True)


def _read_rst(path: Path, napoleon: NapoleonSettings) -> Prose | None:
    return from_rst(read_text(path), Location(str(path)), napoleon)


def _read_markdown(path: Path) -> Prose | None:
    """Convert the file to rst, and keep its Markdown too, for a build that has myst-parser."""
    text = read_text(path)
    prose = from_markdown(text, Location(str(path)))
    if prose is None:
        return None
    return replace(prose, markdown=text, faults=_myst_problems(text, path))


def _myst_problems(text: str, path: Path) -> tuple[Problem, ...]:
    """Return a problem if *text* has MyST syntax and myst-parser is not installed."""
    line = first_myst_line(text)
    if line is None or has_myst_parser():
        return ()
    message = (
        "its description has MyST syntax, which may not show as it should. "
        "Run 'pip install myst-parser', or write plain Markdown."
    )
    return (Problem(Location(str(path), line), message),)


def has_myst_parser() -> bool:
    """Whether myst-parser can be imported. The project need not have enabled it."""
    try:
        import_module("myst_parser")
    except ImportError:
        return False
    return True
