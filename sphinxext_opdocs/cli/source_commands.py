"""``opdocs snapshot``, ``show`` and ``matrix``."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path
from typing import Any

from sphinxext_opdocs import snapshots
from sphinxext_opdocs.catalog.source import Source
from sphinxext_opdocs.cli.source_options import add_source_options, catalog_for, progress
from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.files import read_text, write_atomically
from sphinxext_opdocs.model import Library
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render import matrix, terminal
from sphinxext_opdocs.render.entries import Entry, Subject
from sphinxext_opdocs.render.markup import PlainMarkup
from sphinxext_opdocs.render.templates import ENTRY_TEMPLATE, Templates
from sphinxext_opdocs.render.terminal import STYLES


def add_to(commands: Any) -> None:
    snapshot = commands.add_parser("snapshot", help="freeze a source into a JSON file")
    snapshot.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    snapshot.add_argument(
        "--check", action="store_true", dest="only_check", help="exit 1 if FILE is out of date"
    )
    show = commands.add_parser("show", help="print entries")
    show.add_argument("--format", choices=[*STYLES, "rst", "json"], default="text")
    table = commands.add_parser("matrix", help="print the dtype table")
    table.add_argument("--format", choices=[*STYLES, "csv"], default="text")
    for parser, run in (snapshot, _snapshot), (show, _show), (table, _matrix):
        parser.add_argument(
            "name", metavar="NAME[::GLOB]", help="a source, or some of its operators"
        )
        add_source_options(parser)
        parser.set_defaults(run=run)


def _load(options: argparse.Namespace) -> tuple[Source, Library]:
    """The source, and the chosen part of it with its dtypes filled in."""
    name, _, pattern = options.name.partition("::")
    catalog = catalog_for(name, options)
    source = catalog.source(name)
    found = catalog.look_up(f"{name}::{pattern or '*'}").found
    if not found:
        raise OpdocsError(
            f"{options.name} matches no operator. Try 'opdocs show {name}::*{pattern}*'."
        )
    completed = source.completed((address.name for address in found), progress)
    operators = tuple(completed[a.name].narrowed(overloads) for a, overloads in found.items())
    return source, Library(source.library.namespace, operators, source.version, source.detail)


def _report(source: Source) -> int:
    """Whatever the output lacks is a finding."""
    findings = source.findings()
    for finding in findings:
        print(finding, file=sys.stderr)
    return int(bool(findings))


def _snapshot(options: argparse.Namespace) -> int:
    path: Path = options.output
    if not options.only_check and path.exists() and path.stat().st_size:
        _refuse_unless_snapshot(path)
    source, library = _load(options)
    text = snapshots.to_text(library)
    if not options.only_check:
        write_atomically(path, text.encode("utf-8", "replace"))
        print(f"wrote {len(library.operators)} operators to {path}", file=sys.stderr)
    elif not path.exists() or _portable(snapshots.to_text(snapshots.read(path))) != _portable(text):
        print(f"{path} is out of date. Run this command again without --check.", file=sys.stderr)
        return 1
    return _report(source)


def _refuse_unless_snapshot(path: Path) -> None:
    text = read_text(path, errors="replace")
    version = re.search(r'"format"\s*:\s*(\d+)', text)
    if not version or '"operators"' not in text:
        raise OpdocsError(
            f"{path} exists and is not a snapshot. Choose another name, or delete it."
        )
    if int(version[1]) > snapshots.FORMAT:
        snapshots.read(path)  # refuses, and says to upgrade


def _portable(text: str) -> str:
    """Another processor that gives the same answers does not put a snapshot out of date."""
    return re.sub(r'("origin": "torch [^,"]*),[^"]*', r"\1", text)


def _show(options: argparse.Namespace) -> int:
    source, library = _load(options)
    if options.format == "json":
        print(snapshots.to_text(library), end="")
        return _report(source)
    templates = Templates(PlainMarkup())
    for operator in library.operators:
        entry = Entry(Subject(source.name, (operator,), source.version, source.detail))
        if options.format == "rst":
            title = rst.underlined(rst.escape(entry.address))
            text = f"{title}\n\n{templates.render(ENTRY_TEMPLATE, entry=entry)}"
            print(re.sub(r"\n{3,}", "\n\n", text))
        else:
            print(terminal.entry_text(entry, STYLES[options.format]))
    return _report(source)


def _matrix(options: argparse.Namespace) -> int:
    source, library = _load(options)
    cells = matrix.matrix_cells(library.operators)
    if options.format == "csv":
        print(matrix.to_csv(cells), end="")
    else:
        style = STYLES[options.format]
        print(style.table([[style.text(cell) for cell in row] for row in cells]))
    return _report(source)
