"""Calling a function in a child process.

There the user's library can crash without ending the build, and the mocks that autodoc installs
have no effect on it.
"""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sphinxext_opdocs.catalog.cache import unpickled
from sphinxext_opdocs.support import importing, processes
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.progress import Progress, wait

_REQUEST_FILE = "request.pickle"
_REPLY_FILE = "reply.pickle"
T = TypeVar("T")


class ChildCrashed(Exception):
    """Its text says how, as in "crashed (SIGSEGV) after printing 'loading'"."""


def call(function: Callable[[], T], progress: Progress | None = None) -> T:
    """Return what *function* returns in a child, or raise its error. It is sent as a pickle."""
    with tempfile.TemporaryDirectory(prefix="opdocs-") as name:
        folder = Path(name)
        (folder / _REQUEST_FILE).write_bytes(pickle.dumps(function))
        with (folder / "log").open("wb") as log:
            process = processes.start(__name__, folder, log)
        try:
            status = wait(process, folder / "log", progress)
        finally:
            processes.stop(process)
        if status or not (folder / _REPLY_FILE).exists():
            output = processes.last_line(folder / "log")
            printed = f" after printing {output!r}" if output else ""
            raise ChildCrashed(f"crashed ({processes.describe_exit(status)}){printed}")
        reply: OpdocsError | T = unpickled((folder / _REPLY_FILE).read_bytes())
    if isinstance(reply, OpdocsError):
        raise reply
    return reply


def main(folder: str) -> None:
    """In the child: read the request in *folder*, and leave the result or the error there."""
    processes.die_cleanly()
    function = pickle.loads(Path(folder, _REQUEST_FILE).read_bytes())
    try:
        reply = function()
    except OpdocsError as error:
        reply = error
    except Exception as error:  # the user's objects can raise from any attribute
        reply = OpdocsError(
            f"reading failed with {importing.describe(error)}. Fix that line if it is yours; "
            "otherwise report this to sphinxext-opdocs.",
            importing.raised_at(error),
        )
    Path(folder, _REPLY_FILE).write_bytes(pickle.dumps(reply, pickle.HIGHEST_PROTOCOL))
    # A normal exit would run the library's exit handlers, and wait for its threads.
    os._exit(0)
