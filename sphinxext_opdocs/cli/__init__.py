"""The ``opdocs`` command. Exit status: 0 fine, 1 findings, 2 bad usage or input."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from sphinxext_opdocs import __version__
from sphinxext_opdocs.cli import streams
from sphinxext_opdocs.support.errors import OpdocsError

#: Each is a module of this folder.
_COMMANDS = (
    "init",
    "snapshot",
    "show",
    "matrix",
    "support",
    "export",
    "check",
    "baseline",
    "diff",
    "record",
)
_INTERRUPTED = 130


def make_parser(names: Sequence[str] = _COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="opdocs", description="Operator tables and the documentation gate, without a site."
    )
    parser.add_argument("--version", action="version", version=f"opdocs {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in names:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.HELP)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Importing every command takes longer than most of them run.
    options = make_parser([n for n in argv[:1] if n in _COMMANDS] or _COMMANDS).parse_args(argv)
    with streams.prepared():
        return _run(options)


def _run(options: argparse.Namespace) -> int:
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except (OpdocsError, OSError) as error:
        remedy = "" if isinstance(error, OpdocsError) else ". Check the path and its permissions."
        print(f"opdocs: error: {error}{remedy}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nopdocs: interrupted. What was measured is kept.", file=sys.stderr)
        return _INTERRUPTED
    return status
