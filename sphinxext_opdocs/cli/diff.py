"""``opdocs diff``: what changed between two snapshots."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from sphinxext_opdocs.checks.comparing import compare
from sphinxext_opdocs.cli.options import STYLES
from sphinxext_opdocs.model import snapshot_format
from sphinxext_opdocs.render.plain.change_lists import changes_text

HELP = "compare two snapshots"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD.json")
    parser.add_argument("new", type=Path, metavar="NEW.json")
    parser.add_argument("--format", choices=[*STYLES, "json"], default="text")


def run(options: argparse.Namespace) -> int:
    old, new = map(snapshot_format.read_whole, (options.old, options.new))
    changes = compare(old.operators, new.operators)
    if options.format == "json":
        print(json.dumps(asdict(changes), indent=1, ensure_ascii=False))
    else:
        print(changes_text(changes, STYLES[options.format]))
    return 0
