"""Setting up the standard streams of a command."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Iterator
from typing import Any, TextIO


class _Pipe(io.FileIO):
    """Drops what is written after the reader has gone, as ``head`` does when it has enough."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


@contextlib.contextmanager
def prepared() -> Iterator[None]:
    """Inside, a command writes UTF-8, and ends with its own exit status whoever reads it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    with (
        contextlib.redirect_stdout(_outliving_its_reader(sys.stdout)),
        contextlib.redirect_stderr(_outliving_its_reader(sys.stderr)),
    ):
        yield


def _outliving_its_reader(stream: TextIO) -> TextIO:
    """A terminal, and a stream that the calling program has redirected, stay as they are."""
    if stream not in (sys.__stdout__, sys.__stderr__) or stream.isatty():
        return stream
    stream.flush()
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)
