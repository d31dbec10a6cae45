"""``opdocs diff``: what changed between two snapshots."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from sphinxext_opdocs.checks.comparing import compare
from sphinxext_opdocs.cli import git_files
from sphinxext_opdocs.cli.options import STYLES
from sphinxext_opdocs.model import Library, snapshot_format
from sphinxext_opdocs.render.plain.change_lists import changes_text

HELP = "compare two snapshots"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a snapshot file, or REF:path in git")
    parser.add_argument("new", metavar="NEW", help="the same")
    parser.add_argument("--format", choices=[*STYLES, "json"], default="text")
    parser.add_argument("--fail-on", choices=["breaking"], help="exit 1 if a caller could break")


def run(options: argparse.Namespace) -> int:
    old, new = map(_snapshot, (options.old, options.new))
    changes = compare(old.operators, new.operators)
    if options.format == "json":
        data = {**asdict(changes), "breaking": changes.breaking}
        print(json.dumps(data, indent=1, ensure_ascii=False))
    else:
        print(changes_text(changes, STYLES[options.format]))
    return 1 if options.fail_on and changes.breaking else 0


def _snapshot(name: str) -> Library:
    path = Path(name)
    if ":" not in name or path.drive or path.exists():
        return snapshot_format.read_whole(path)
    return snapshot_format.whole(snapshot_format.from_text(git_files.read_text(name), name))
