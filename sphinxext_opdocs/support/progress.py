"""Showing how far a long step is, also when a child process takes it."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

#: Passes names through while showing progress, given what is being done and their number.
Progress = Callable[[str, Iterable[str], int], Iterable[str]]
T = TypeVar("T")

_MARK = "opdocs-progress "
_FEW = 100
_POLL_SECONDS = 0.1


def announced(label: str, items: Collection[T]) -> Iterator[T]:
    """In a child process, pass *items* through and write a line to the log for each.

    A step with few items is over before its progress would be worth showing.
    """
    for item in items:
        if len(items) > _FEW:
            print(_MARK + json.dumps([label, len(items)]), flush=True)
        yield item


def wait(process: subprocess.Popen[bytes], log: Path, progress: Progress | None) -> int:
    """Wait for a child and return its exit status. Meanwhile *progress* shows what it announces."""
    if progress:
        announcements = _announcements(process, log)
        # The first announcement of a step says how many belong to it. The items have no names.
        for label, count in announcements:
            later_items = ("" for _ in islice(announcements, count - 1))
            for _ in progress(label, chain([""], later_items), count):
                pass
    return process.wait()


def _announcements(process: subprocess.Popen[bytes], log: Path) -> Iterator[tuple[str, int]]:
    """The label and the count of each line that ``announced`` writes, until the child ends."""
    mark = _MARK.encode()
    unfinished_line = b""
    is_running = True
    with log.open("rb") as stream:
        while is_running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
                is_running = False
            *lines, unfinished_line = (unfinished_line + stream.read()).split(b"\n")
            for line in lines:
                if line.startswith(mark):
                    label, count = json.loads(line.removeprefix(mark))
                    yield label, count
