"""``opdocs snapshot``: writing a source, with its measurements, to a JSON file."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from sphinxext_opdocs.cli import one_source
from sphinxext_opdocs.cli.options import add_output_arguments
from sphinxext_opdocs.model import Library, snapshot_format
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
    elif not _is_up_to_date(path, library):
        print(f"{path} is out of date. Run this command again without --check.", file=sys.stderr)
        return 1
    return one_source.report(source)


def _is_up_to_date(path: Path, library: Library) -> bool:
    return path.exists() and snapshot_format.is_up_to_date(snapshot_format.read(path), library)


def _refuse_unless_snapshot(path: Path) -> None:
    if not path.is_file():
        raise OpdocsError(
            f"{path} is not a regular file. Name a file, or use 'show --format json'."
        )
    if path.stat().st_size and not snapshot_format.is_snapshot(path):
        raise OpdocsError(
            f"{path} exists and is not a snapshot. Choose another name, or delete it."
        )
