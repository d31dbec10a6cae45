"""Write the manual's tables of keys, warnings and commands from their declarations."""

import argparse
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sphinxext_opdocs.catalog.source_spec import KIND, PROBE_KEYS, SOURCE_KEYS, SourceSpec
from sphinxext_opdocs.checks.findings import MEANINGS
from sphinxext_opdocs.cli import make_parser
from sphinxext_opdocs.overlays.overlay_file import OverlayFile
from sphinxext_opdocs.sources.kinds import KINDS
from sphinxext_opdocs.support.keys import Key, keys_of

DOCS = Path(__file__).resolve().parent.parent / "docs"

Row = list[str]


def table(header: Row, rows: Iterable[Row]) -> str:
    """Return a Markdown table, with a line break after its last row."""
    rule = "|---" * len(header) + "|"
    return "\n".join([table_line(header), rule, *map(table_line, rows)]) + "\n"


def table_line(cells: Row) -> str:
    escaped = [cell.replace("|", r"\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def key_table(rows: Iterable[Row]) -> str:
    return table(["Key", "Default", "Meaning"], rows)


def key_row(key: Key) -> Row:
    return [f"`{key.name}`", key.default_text, key.meaning]


def source_key_rows() -> Iterator[Row]:
    """Yield one row for each key of a source, starting with ``kind`` and ``path``."""
    keys_by_kind = {name: keys_of(kind.spec) for name, kind in KINDS.items()}
    names = ["path"]
    for keys in keys_by_kind.values():
        names += [name for name in keys if name not in names]

    yield key_row(KIND)
    for name in names:
        yield merged_row({kind: keys[name] for kind, keys in keys_by_kind.items() if name in keys})
    yield from map(key_row, keys_of(SourceSpec).values())


def merged_row(key_by_kind: Mapping[str, Key]) -> Row:
    """Return the one row for a key that each of these kinds declares.

    Kinds may give the same name different meanings: ``path`` is a file for some, and a list for
    others. So each meaning says which kinds it is for, unless it is for all of them.
    """
    kinds_by_meaning: dict[str, list[str]] = {}
    for kind, key in key_by_kind.items():
        kinds_by_meaning.setdefault(key.meaning, []).append(kind)

    sentences = []
    for meaning, kinds in kinds_by_meaning.items():
        if len(kinds) == len(KINDS):
            sentences.append(meaning)
        else:
            sentences.append(f"For {in_words(kinds)}: {meaning}")
    first_key = next(iter(key_by_kind.values()))
    return [f"`{first_key.name}`", first_key.default_text, " ".join(sentences)]


def in_words(names: list[str]) -> str:
    """Join names as code, with "and" before the last."""
    *others, last = [f"`{name}`" for name in names]
    return f"{', '.join(others)} and {last}" if others else last


def command_rows() -> Iterator[Row]:
    """Yield each command's usage and what it does. The flags that mirror keys are left out."""
    left_out = {"help", *SOURCE_KEYS, *PROBE_KEYS}
    # argparse has no public way to list the subcommands or their arguments.
    [subcommands] = make_parser()._subparsers._group_actions
    for command in subcommands._choices_actions:
        arguments = subcommands.choices[command.dest]._actions
        shown = [argument for argument in arguments if argument.dest not in left_out]
        formatter = argparse.HelpFormatter(f"opdocs {command.dest}", width=1000)
        formatter.add_usage(None, shown, [], prefix="")
        sentence = f"{command.help[0].upper()}{command.help[1:]}."
        yield [f"`{formatter.format_help().strip()}`", sentence]


def tables() -> dict[str, list[str]]:
    """Return the generated tables of each page, in the order in which they stand there."""
    warning_rows = [[f"`{subtype}`", meaning] for subtype, meaning in MEANINGS.items()]
    return {
        "settings.md": [
            key_table(source_key_rows()),
            key_table(map(key_row, PROBE_KEYS.values())),
            key_table(map(key_row, keys_of(OverlayFile).values())),
        ],
        "warnings.md": [table(["Subtype", "When"], warning_rows)],
        "command-line.md": [table(["Command", "Does"], command_rows())],
    }


def updated(page: str, new_tables: list[str]) -> str:
    """Return *page* with its generated tables replaced. They are found by their common header."""
    header = new_tables[0].splitlines()[0]
    old_table = re.compile(rf"^{re.escape(header)}\n(\|.*\n)+", re.MULTILINE)
    remaining = iter(new_tables)
    return old_table.sub(lambda _: next(remaining), page)


def main() -> None:
    for name, new_tables in tables().items():
        page = DOCS / name
        page.write_text(updated(page.read_text("utf-8"), new_tables), "utf-8")


if __name__ == "__main__":
    main()
