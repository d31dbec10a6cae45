"""Showing how far a long step is, also when a child process takes it."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

#: Passes names through while showing progress, given what is being done and their number.
Progress = Callable[[str, Iterable[str], int], Iterable[str]]
T = TypeVar("T")

_MARK = "opdocs-progress "
_FEW = 100
_POLL_SECONDS = 0.1


def announced(label: str, items: Collection[T]) -> Iterator[T]:
    """For the child, whose output goes to a log."""
    for item in items:
        if len(items) > _FEW:
            print(_MARK + json.dumps([label, len(items)]), flush=True)
        yield item


def wait(process: subprocess.Popen[bytes], log: Path, progress: Progress | None) -> int:
    """The exit status. Meanwhile *progress* shows what the child announces."""
    if progress:
        steps = _announcements(process, log)
        for label, count in steps:
            rest = ("" for _ in islice(steps, count - 1))
            list(progress(label, chain([""], rest), count))
    return process.wait()


def _announcements(process: subprocess.Popen[bytes], log: Path) -> Iterator[Any]:
    with log.open("rb") as stream:
        unfinished, is_running = b"", True
        while is_running:
            with suppress(subprocess.TimeoutExpired):
                is_running = process.wait(_POLL_SECONDS) is None
            *lines, unfinished = (unfinished + stream.read()).split(b"\n")
            yield from (json.loads(x[len(_MARK) :]) for x in lines if x.startswith(_MARK.encode()))
