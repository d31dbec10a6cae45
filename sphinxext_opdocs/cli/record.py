"""``opdocs record``: keeping the calls that a project's tests make, for measuring."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from sphinxext_opdocs.cli.one_source import namespace_in
from sphinxext_opdocs.cli.projects import conf_file
from sphinxext_opdocs.probe.recording import calls_file, command, privacy
from sphinxext_opdocs.probe.recording.call_data import items_of
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import write_atomically

HELP = "run a command, and keep valid calls of a namespace's operators"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a torch namespace, or with -c a source")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    parser.add_argument("-c", dest="conf", metavar="DOCS_DIR", help="take NAME from this conf.py")
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="after --")


def run(options: argparse.Namespace) -> int:
    path: Path = options.output
    namespace = (
        namespace_in(options.name, conf_file(options.conf)) if options.conf else options.name
    )
    # Reading refuses a file that is not ours, which should happen before the long run.
    _calls_in(path, namespace)
    recording = command.run(options.command, namespace)
    old = _calls_in(path, namespace)
    entries = calls_file.merged(old, recording.calls, recording.schemas)
    if not recording.calls and not recording.left_out:
        print(
            f"opdocs: the command made no call of an operator of {namespace!r}. "
            "Check the name, and that the command keeps PYTHONPATH.",
            file=sys.stderr,
        )
    if entries:
        write_atomically(path, calls_file.to_text(namespace, entries).encode())
        _report(path, entries)
    outdated = {
        (entry.name, "the file's earlier call is no longer valid")
        for entry in old
        if not calls_file.may_stay(entry, recording.schemas.get(entry.name))
    }
    _report_left_out(recording.left_out | outdated, {entry.name for entry in entries})
    return recording.exit_status


def _report(path: Path, entries: list[calls_file.RecordedCall]) -> None:
    """Say what the file holds. Its strings are all that a person has to read before a commit."""
    overloads = len({entry.name for entry in entries})
    print(f"opdocs: {path} has {len(entries)} calls of {overloads} overloads", file=sys.stderr)
    kept: set[str] = set()
    withheld: set[str] = set()
    for entry in entries:
        for name, value in entry.call.items():
            for item in items_of(value):
                if isinstance(item, str):
                    kept.add(repr(item))
                elif privacy.is_withheld(item):
                    withheld.add(f"{name} of {entry.name}")
    for label, found in ("strings kept", kept), ("values withheld", withheld):
        if found:
            print(f"opdocs: {label}: {', '.join(sorted(found))}", file=sys.stderr)


def _report_left_out(left_out: set[tuple[str, str]], kept: set[str]) -> None:
    """Name the overloads for each cause, and then those of them that the file has no call of."""
    by_cause: dict[str, list[str]] = {}
    for name, cause in sorted(left_out):
        by_cause.setdefault(cause, []).append(name)
    for cause, names in by_cause.items():
        print(f"opdocs: left out, because {cause}: {', '.join(names)}", file=sys.stderr)
    if lacking := sorted({name for name, _ in left_out} - kept):
        print(f"opdocs: no call was kept of: {', '.join(lacking)}", file=sys.stderr)


def _calls_in(path: Path, namespace: str) -> list[calls_file.RecordedCall]:
    if path.exists() and not path.is_file():
        raise OpdocsError(f"{path} is not a regular file. Choose another name.")
    return calls_file.read(path, namespace) if path.exists() and path.stat().st_size else []
