"""``opdocs baseline``: creating the file of known gaps, and keeping it up to date."""

from __future__ import annotations

import argparse
import sys

from sphinxext_opdocs.checks import baseline
from sphinxext_opdocs.cli.options import add_project_arguments
from sphinxext_opdocs.cli.projects import is_toml, run_gate
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text, rewrite_text

HELP = "create the baseline, or drop what is mended"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--add", action="store_true", help="also take in the gaps that are new")
    add_project_arguments(parser)


def run(options: argparse.Namespace) -> int:
    result = run_gate(options, baseline_may_be_missing=True)
    file, verdict = result.baseline_file, result.verdict
    if file is None:
        key = "[tool.opdocs] baseline" if is_toml(result.conf) else "opdocs_baseline"
        raise OpdocsError(f"{result.conf} names no baseline. Add: {key} = 'opdocs-baseline.txt'")
    is_new = not file.exists()
    unexcused = result.shown(verdict.new)
    added = unexcused if options.add or is_new else []
    if added or verdict.needless or verdict.outdated or is_new:
        text = baseline.HEADER if is_new else read_text(file)
        rewrite_text(file, baseline.updated(text, verdict, added))
    count = len(set(map(baseline.text_of, added)))
    print(f"{file}: {count} lines added, {len(verdict.needless)} dropped", file=sys.stderr)
    if verdict.outdated:
        print(f"{len(verdict.outdated)} lines now have their problem's code.", file=sys.stderr)
    if unexcused and not added:
        print(
            f"{len(unexcused)} findings are not in it. Mend them, or pass --add.", file=sys.stderr
        )
    return 0
