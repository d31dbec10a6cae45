"""The ``opdocs`` command.

In come the arguments, and out go text, files and an exit status: 0 if all is fine, 1 for findings,
and 2 for bad usage or input. Each command is a module of its name, with ``HELP``, ``add_arguments``
and ``run``.

Start with ``show``, the simplest. The commands that work on one source load it through
``one_source``, and those that run the gate go through ``projects``.
"""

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
    "stubs",
    "diff",
    "record",
)
_INTERRUPTED = 130


def make_parser(names: Sequence[str] = _COMMANDS) -> argparse.ArgumentParser:
    """The parser for the commands in *names*. Each of them is imported for it."""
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
    names = [argv[0]] if argv and argv[0] in _COMMANDS else _COMMANDS
    options = make_parser(names).parse_args(argv)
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
