"""``opdocs snapshot``: writing a source, with its measurements, to a JSON file."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from sphinxext_opdocs.checks.comparing import compare
from sphinxext_opdocs.cli import one_source
from sphinxext_opdocs.cli.options import STYLES, add_output_arguments, at_most
from sphinxext_opdocs.model import Library, snapshot_format
from sphinxext_opdocs.model.snapshot_staleness import outdated_parts
from sphinxext_opdocs.render.plain.change_lists import changes_text
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import write_atomically

HELP = "freeze a source into a JSON file"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "FILE")
    one_source.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    path: Path = options.output
    if not options.only_check and path.exists():
        _refuse_unless_snapshot(path)
    source, library = one_source.load(options)
    if not options.only_check:
        write_atomically(path, snapshot_format.to_text(library).encode("utf-8", "replace"))
        print(f"wrote {len(library.operators)} operators to {path}", file=sys.stderr)
    elif lines := _outdated_lines(path, library):
        print(f"{path} is out of date. Run this command again without --check.", file=sys.stderr)
        print(*at_most(lines), sep="\n", file=sys.stderr)
        return 1
    return one_source.report(source)


def _outdated_lines(path: Path, library: Library) -> list[str]:
    """What a caller would notice, and then all other places where the file differs."""
    if not path.exists():
        return ["It does not exist."]
    stored = snapshot_format.read(path)
    parts = outdated_parts(stored, library)
    changes = compare(stored.operators, library.operators)
    if not parts or not changes:
        return [f"Differs in {part}" for part in parts]
    others = (part for part in parts if part.partition(":")[0] not in changes.names)
    return changes_text(changes, STYLES["text"]).split("\n") + [f"Differs in {p}" for p in others]


def _refuse_unless_snapshot(path: Path) -> None:
    if not path.is_file():
        raise OpdocsError(
            f"{path} is not a regular file. Name a file, or use 'show --format json'."
        )
    if path.stat().st_size and not snapshot_format.is_snapshot(path):
        raise OpdocsError(
            f"{path} exists and is not a snapshot. Choose another name, or delete it."
        )
