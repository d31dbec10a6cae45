"""``opdocs export``: writing a source as a folder of Markdown pages."""

from __future__ import annotations

import argparse
import difflib
import sys
from collections.abc import Iterable
from pathlib import Path

from sphinxext_opdocs.cli import one_source
from sphinxext_opdocs.cli.options import add_output_arguments, at_most
from sphinxext_opdocs.cli.projects import known_gaps
from sphinxext_opdocs.render.markdown.site_pages import pages_of
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text, write_atomically

HELP = "write an index and a Markdown file for each operator"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "DIR")
    one_source.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    folder: Path = options.output
    if folder.exists() and not folder.is_dir():
        raise OpdocsError(f"{folder} is no folder. Name one for the pages.")
    source, library = one_source.load(options)
    views = [EntryView.alone(operator, source) for operator in library.operators]
    pages = pages_of(source.name, source.namespace, views)
    wanted = {name: _signed(text, source.name, name) for name, text in pages.items()}
    present = _written_before(folder, source.name)
    for name in wanted.keys() - present.keys():
        if (folder / name).exists():
            raise OpdocsError(
                f"{folder / name} was not written by an export of {source.name}. "
                "Move it, or name another folder."
            )
    changed = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    if options.only_check:
        for name in changed:
            print(f"{folder / name} is out of date.", file=sys.stderr)
        if changed:
            lines = [line for name in changed for line in _difference(name, present, wanted)]
            print(*at_most(lines), sep="\n", file=sys.stderr)
            print("Run this command again without --check.", file=sys.stderr)
    else:
        _update(folder, changed, wanted)
    status = one_source.report(source, known_gaps(one_source.conf_of(options)))
    return 1 if options.only_check and changed else status


def _difference(name: str, present: dict[str, str], wanted: dict[str, str]) -> Iterable[str]:
    if name not in present or name not in wanted:
        return [f"{name} {'is missing' if name in wanted else 'is for an operator that is gone'}."]
    old, new = present[name].split("\n"), wanted[name].split("\n")
    return difflib.unified_diff(old, new, name, f"{name}, as it should be", n=0, lineterm="")


def _update(folder: Path, changed: list[str], wanted: dict[str, str]) -> None:
    """Write the *changed* pages that are *wanted*, and delete the other changed ones."""
    for name in changed:
        if name in wanted:
            write_atomically(folder / name, wanted[name].encode("utf-8", "replace"))
        else:
            (folder / name).unlink()
    removed = len(set(changed) - wanted.keys())
    print(f"{folder}: {len(changed) - removed} files written, {removed} removed", file=sys.stderr)


def _signature(source: str, name: str) -> str:
    """The comment that marks a page as ours. It names the file, so a renamed copy is not ours."""
    return f"<!-- {name} is written by `opdocs export {source}`. Edits here are lost. -->"


def _signed(text: str, source: str, name: str) -> str:
    """*text* with the signature below its first line, where MkDocs looks for the title."""
    title, _, rest = text.partition("\n")
    return f"{title}\n\n{_signature(source, name)}\n{rest}"


def _written_before(folder: Path, source: str) -> dict[str, str]:
    """The text of each page in *folder* that an export of *source* has signed, by file name."""
    files = (file for file in folder.glob("*.md") if file.is_file())
    texts = {file.name: read_text(file, errors="replace") for file in files}
    return {name: text for name, text in texts.items() if _signature(source, name) in text}
