"""Write the manual's tables of keys, warnings and commands from their declarations."""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sphinxext_opdocs.catalog.source_spec import KIND, PROBE_KEYS, SOURCE_KEYS, SourceSpec
from sphinxext_opdocs.checks.findings import MEANINGS
from sphinxext_opdocs.cli import make_parser
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.sources.kinds import KINDS
from sphinxext_opdocs.support.keys import Key, keys_of

DOCS = Path(__file__).resolve().parent.parent / "docs"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines, ""])


def key_table(keys: Iterable[tuple[Key, str]]) -> str:
    rows = ([f"`{key.name}`", key.default_text, key.meaning + more] for key, more in keys)
    return table(["Key", "Default", "Meaning"], rows)


def source_keys() -> Iterator[tuple[Key, str]]:
    """Each key, with the kinds that take it unless all do."""
    yield KIND, ""
    by_kind = {name: list(keys_of(kind.spec).values()) for name, kind in KINDS.items()}
    distinct = {key.meaning: key for keys in by_kind.values() for key in keys}
    for key in sorted(distinct.values(), key=lambda key: key.name != "path"):
        kinds = [f"`{name}`" for name, keys in by_kind.items() if key in keys]
        yield key, "" if len(kinds) == len(KINDS) else f" For {', '.join(kinds)}."
    yield from ((key, "") for key in keys_of(SourceSpec).values())


def commands() -> Iterator[list[str]]:
    """Each command's usage, without the flags that mirror keys, and what it does."""
    [subcommands] = make_parser()._subparsers._group_actions
    for choice in subcommands._choices_actions:
        left_out = {"help", *SOURCE_KEYS, *PROBE_KEYS}
        own = [a for a in subcommands.choices[choice.dest]._actions if a.dest not in left_out]
        formatter = argparse.HelpFormatter(f"opdocs {choice.dest}", width=1000)
        formatter.add_usage(None, own, [], prefix="")
        yield [
            f"`{formatter.format_help().strip()}`",
            f"{choice.help[0].upper()}{choice.help[1:]}.",
        ]


def tables() -> dict[str, list[str]]:
    """By page, in the order in which they stand there."""
    other_keys = (
        key_table((key, "") for key in keys.values()) for keys in (PROBE_KEYS, keys_of(OverlayFile))
    )
    warnings = ([f"`{subtype}`", meaning] for subtype, meaning in MEANINGS.items())
    return {
        "settings.md": [key_table(source_keys()), *other_keys],
        "warnings.md": [table(["Subtype", "When"], warnings)],
        "command-line.md": [table(["Command", "Does"], commands())],
    }


def updated(text: str, fresh: list[str]) -> str:
    """*text* with the tables that have the same header as *fresh* replaced."""
    header, remaining = re.escape(fresh[0].splitlines()[0]), iter(fresh)
    return re.sub(rf"^{header}\n(\|.*\n)+", lambda _: next(remaining), text, flags=re.MULTILINE)


if __name__ == "__main__":
    for name, fresh in tables().items():
        (DOCS / name).write_text(updated((DOCS / name).read_text("utf-8"), fresh), "utf-8")
