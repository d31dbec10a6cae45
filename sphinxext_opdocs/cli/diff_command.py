"""``opdocs diff``."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sphinxext_opdocs import snapshots
from sphinxext_opdocs.checks.changes import Changes, compare
from sphinxext_opdocs.render.terminal import STYLES, Text


def add_to(commands: Any) -> None:
    diff = commands.add_parser("diff", help="compare two snapshots")
    diff.add_argument("old", type=Path, metavar="OLD.json")
    diff.add_argument("new", type=Path, metavar="NEW.json")
    diff.add_argument("--format", choices=[*STYLES, "json"], default="text")
    diff.set_defaults(run=_diff)


def _diff(options: argparse.Namespace) -> int:
    changes = compare(
        *(snapshots.read_whole(path).operators for path in (options.old, options.new))
    )
    if options.format == "json":
        print(json.dumps(asdict(changes), indent=1, ensure_ascii=False))
    else:
        print("\n\n".join(_sections(changes, STYLES[options.format])) or "No operator changed.")
    return 0


def _sections(changes: Changes, style: Text) -> Iterator[str]:
    code = style.code
    sections: dict[str, list[tuple[str, tuple[str, ...]]]] = {
        "Added": [(code(name), ()) for name in changes.added],
        "Removed": [(code(name), ()) for name in changes.removed],
        "Renamed": [(f"{code(c.old_name)} → {code(c.name)}", c.details) for c in changes.renamed],
        "Changed": [(code(c.name), c.details) for c in changes.changed],
    }
    for title, items in sections.items():
        lines = (
            line
            for name, details in items
            for line in (f"- {name}", *(f"  - {style.text(detail)}" for detail in details))
        )
        if items:
            yield f"{style.heading(title)}\n\n" + "\n".join(lines)
