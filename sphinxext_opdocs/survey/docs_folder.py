"""Finding the Sphinx project that should get the operators, and making a page for it."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from sphinxext_opdocs.survey.builds.script_statements import parsed
from sphinxext_opdocs.survey.proposal import Proposal
from sphinxext_opdocs.survey.repository import Repository

_DOCS_FOLDER = re.compile(r"docs?(_\w+|umentation|src)?|sphinx", re.IGNORECASE)
_SPHINX_SETTING = re.compile(r"^(extensions|html_theme|master_doc|root_doc)\b", re.MULTILINE)
#: A few sources keep their order, with the main one first. More are looked up by name.
_FEW_SOURCES = 5
_TITLE = "Operators"


def find_conf(repository: Repository, proposals: list[Proposal]) -> Path | None:
    """The ``conf.py`` that has settings already, or else the one nearest to the operators."""
    paths = [path for proposal in proposals for path in proposal.paths]
    ranks = {}
    for conf in repository.files:
        if conf.name != "conf.py" or conf in repository.vendored:
            continue
        text = repository.text(conf)
        parts = conf.parent.relative_to(repository.root).parts
        above_docs = list(itertools.takewhile(lambda one: not _DOCS_FOLDER.fullmatch(one), parts))
        if len(above_docs) == len(parts) and not _SPHINX_SETTING.search(text):
            continue
        # The docs are about the folder that holds them.
        subject = repository.root.joinpath(*above_docs[: len(parts) - 1])
        share = sum(path.is_relative_to(subject) for path in paths) / len(paths)
        is_another_project = repository.project_of(conf) != repository.root and not share
        is_example = bool({"example", "examples", "benchmarks"} & set(above_docs))
        if not is_another_project and not is_example:
            nearness = len(subject.parts) if share > 0.5 else 0
            is_configured = "opdocs" in text
            ranks[conf] = (is_configured, nearness, share, "en" in parts, -len(parts))
    return max(ranks, key=ranks.__getitem__, default=None)


def new_page(conf: Path, sources: Iterable[str]) -> tuple[Path, str]:
    """A file for a page that lists the *sources*, and its text."""
    folder = conf.parent
    if not any(folder.glob("index.*")) and any(folder.glob("source/index.*")):
        folder /= "source"
    suffix, is_markdown = _format_of_pages(conf, folder)
    names = list(sources)
    if len(names) > _FEW_SOURCES:
        names.sort(key=str.lower)
    parts = [_heading(_TITLE, 1, is_markdown)]
    for name in names:
        if len(names) > 1:
            parts.append(_heading(name, 2, is_markdown))
        if is_markdown:
            parts.append(f"```{{opsummary}}\n:toctree: generated\n\n{name}::*\n```\n")
        else:
            parts.append(f".. opsummary::\n   :toctree: generated\n\n   {name}::*\n")
    return folder / f"{_free_name(folder)}{suffix}", "\n".join(parts)


def _heading(text: str, level: int, is_markdown: bool) -> str:
    """The names of sources are set as code, since they may have underscores at either end."""
    if is_markdown:
        return f"# {text}\n" if level == 1 else f"## `{text}`\n"
    title, line = (text, "=") if level == 1 else (f"``{text}``", "-")
    return f"{title}\n{line * len(title.encode())}\n"


def _free_name(folder: Path) -> str:
    """A name that no page has, in any format or letter case, and no folder of pages."""
    taken = {entry.name.partition(".")[0].lower() for entry in folder.iterdir()}
    numbered = (f"operator-reference-{number}" for number in itertools.count(2))
    names = itertools.chain(["operators", "operator-reference"], numbered)
    return next(name for name in names if name not in taken)


def _format_of_pages(conf: Path, folder: Path) -> tuple[str, bool]:
    """The suffix for a new page, and whether that means Markdown."""
    formats = _source_suffix(conf)
    for suffix, format_ in formats.items():
        if format_ == "restructuredtext":
            return suffix, False
    if formats:
        return (".md" if ".md" in formats else next(iter(formats))), True
    has_only_markdown = (folder / "index.md").is_file() and not any(folder.glob("*.rst"))
    is_myst = has_only_markdown and b"myst_" in conf.read_bytes()
    return (".md", True) if is_myst else (".rst", False)


def _source_suffix(conf: Path) -> dict[str, str]:
    """The format of each suffix, if *conf* spells them out."""
    value = None
    tree = parsed(conf)
    for statement in tree.body if tree else ():
        match statement:
            case ast.Assign(targets=[ast.Name(id="source_suffix")]):
                try:
                    value = ast.literal_eval(statement.value)
                except (ValueError, TypeError):
                    value = None
    if isinstance(value, dict):
        return {str(suffix): format_ or "restructuredtext" for suffix, format_ in value.items()}
    suffixes = value if isinstance(value, (list, tuple)) else filter(None, [value])
    markup = {".md": "markdown", ".ipynb": "notebook"}
    return {str(suffix): markup.get(suffix, "restructuredtext") for suffix in suffixes}
