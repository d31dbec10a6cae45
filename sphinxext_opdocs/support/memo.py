"""A reader's partial results from its last run, so that an edit redoes only what it affects."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from sphinxext_opdocs.support.files import read_text

R = TypeVar("R")
#: For each key: the result, and the fingerprint of each file that it was made from.
Results = dict[Hashable, tuple[Any, dict[str, bytes]]]


class Memo:
    def __init__(self, earlier: Results | None = None) -> None:
        self._earlier = earlier or {}
        self._texts: dict[str, tuple[str, bytes]] = {}
        #: The files that each unfinished result has asked for.
        self._asking: list[set[str]] = []
        self.results: Results = {}

    def text(self, file: str) -> str:
        """Whatever result is being made now depends on *file*."""
        for files in self._asking:
            files.add(file)
        return self._read(file)[0]

    def get(self, key: Hashable, make: Callable[[], R]) -> R:
        """*key* must hold all that *make* depends on, besides what it reads through ``text``."""
        if key not in self.results:
            self.results[key] = self._still_valid(key) or self._made(make)
        result: R = self.results[key][0]
        return result

    def _still_valid(self, key: Hashable) -> tuple[Any, dict[str, bytes]] | None:
        entry = self._earlier.get(key)
        is_valid = entry and all(
            Path(file).is_file() and self._read(file)[1] == old for file, old in entry[1].items()
        )
        return entry if is_valid else None

    def _made(self, make: Callable[[], Any]) -> tuple[Any, dict[str, bytes]]:
        self._asking.append(set())
        try:
            return make(), {file: self._read(file)[1] for file in self._asking[-1]}
        finally:
            self._asking.pop()

    def _read(self, file: str) -> tuple[str, bytes]:
        if file not in self._texts:
            text = read_text(Path(file), errors="replace")
            self._texts[file] = text, fingerprint(text)
        return self._texts[file]


def fingerprint(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
