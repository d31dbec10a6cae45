"""Setting up the standard streams of a command."""

from __future__ import annotations

import io
import sys
from typing import Any, TextIO


class _Pipe(io.FileIO):
    """Drops what is written after the reader has gone, as ``head`` does when it has enough."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def prepare() -> None:
    """A command then writes UTF-8, and ends with its own exit status whoever reads it."""
    if not sys.stdout.isatty():
        sys.stdout = _outliving_its_reader(sys.stdout)
    if not sys.stderr.isatty():
        sys.stderr = _outliving_its_reader(sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")


def _outliving_its_reader(stream: TextIO) -> TextIO:
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)
