"""``opdocs stubs``: starting a description file for each operator that has no prose."""

from __future__ import annotations

import argparse
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from sphinxext_opdocs.catalog.source_settings import parse_sources
from sphinxext_opdocs.cli import projects
from sphinxext_opdocs.cli.options import add_project_arguments
from sphinxext_opdocs.prose import stub_files
from sphinxext_opdocs.prose.descriptions import description_files
from sphinxext_opdocs.support.errors import OpdocsError, choose_from

HELP = "start a description file for each undocumented operator"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME[::GLOB]", help="a source, or some of its operators")
    add_project_arguments(parser)


def run(options: argparse.Namespace) -> int:
    name, _, pattern = options.name.partition("::")
    if options.conf and options.docs == "." and not projects.is_toml(Path(options.conf)):
        options.docs = options.conf  # as for the other commands that take a source
    conf = projects.conf_of_project(options)
    folder = _descriptions_folder(name, conf)
    folder.mkdir(parents=True, exist_ok=True)
    existing = description_files(folder)
    style = stub_files.style_of(existing.values(), _pages_are_markdown(conf, Path(options.docs)))

    result = projects.run_gate(options, baseline_may_be_missing=True)
    findings = (*result.verdict.new, *result.verdict.known)
    gaps = {finding.address for finding in findings if finding.subtype == "undocumented"}
    written = kept = 0
    for operator in result.catalog.sources[name].operators.values():
        if f"{name}::{operator.name}" not in gaps or not fnmatchcase(operator.name, pattern or "*"):
            continue
        path = folder / f"{operator.name}{style.suffix}"
        if operator.name not in existing and _create(path, stub_files.text_for(operator, style)):
            print(path)
            written += 1
        else:
            kept += 1
    waiting = f", and {kept} files that were there still need a sentence" if kept else ""
    print(f"{written} stubs written{waiting}", file=sys.stderr)
    return 0


def _descriptions_folder(name: str, conf: Path) -> Path:
    specs = parse_sources(projects.settings_in(conf)[0], conf.parent, conf)
    if name not in specs:
        raise OpdocsError(f"{conf} has no source {name!r}. {choose_from(name, specs)}")
    folder = specs[name].descriptions
    if folder is None:
        message = f"the source {name!r} has no folder for them. Set 'descriptions' to one, such as "
        raise OpdocsError(f"{message}'descriptions/{name}'.", specs[name].location)
    return folder


def _pages_are_markdown(conf: Path, pages: Path) -> bool:
    return projects.is_toml(conf) or len(list(pages.glob("*.md"))) > len(list(pages.glob("*.rst")))


def _create(path: Path, text: str) -> bool:
    """Write a new file, and say whether there was none. Names may differ only in letter case."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True
