"""Progress on the terminal, or in a log."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator


def show_progress(label: str, names: Iterable[str], count: int) -> Iterator[str]:
    """Pass *names* through, and count them on stderr. A log gets every hundredth count."""
    is_terminal = sys.stderr.isatty()
    for done, name in enumerate(names, 1):
        if is_terminal or done % 100 == 0 or done == count:
            end = "\r" if is_terminal and done < count else "\n"
            print(f"{label}: {done}/{count}", end=end, file=sys.stderr, flush=True)
        yield name
