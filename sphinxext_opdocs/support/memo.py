"""A reader's partial results from its last run, so that an edit redoes only what it affects.

A result depends on whatever was read through the memo while it was being made. Nobody lists
dependencies by hand. There are three ways to read:

- ``text`` reads a file.
- ``is_file`` looks for a file. A file that is absent is a dependency too.
- A function from ``lookup`` asks a table that every run builds anew, such as an index of names.

There are two ways to cache: ``get`` keeps a result for the next run, and ``cached`` only for this
one. Using a cached result counts as reading all that it was made from. Never put
``functools.cache`` around code that reads, because its second caller would miss the dependencies.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sphinxext_opdocs.support.files import read_text
from sphinxext_opdocs.support.forking import results_in_lanes, results_of

R = TypeVar("R")
K = TypeVar("K", bound=Hashable)
#: One thing that was read: how, and then with which arguments. An example is ``("text", "a.cu")``.
Read = tuple[str, ...]
#: Changes whenever a read would give another answer.
Fingerprint = bytes | bool | None

_TEXT = "text"
_IS_FILE = "is file"
_RESULT = "result"


class StoredResult(NamedTuple):
    value: Any
    made_from: dict[Read, Fingerprint]
    #: A digest of ``made_from``.
    fingerprint: Fingerprint


Results = dict[Hashable, StoredResult]


class Memo:
    """The cache of one run. Files are taken not to change while the run lasts."""

    def __init__(self, earlier: Results | None = None) -> None:
        """*earlier* is the ``results`` of the last run."""
        self._earlier = dict(earlier or {})
        self.results: Results = {}
        self._texts: dict[str, str] = {}
        self._existence: dict[str, bool] = {}
        self._fingerprints: dict[Read, Fingerprint] = {}
        #: For each lookup, by its name, the function that gives an answer as text.
        self._lookups: dict[str, Callable[..., str]] = {}
        #: The reads so far of each result that is being made. The innermost result is last.
        self._unfinished: list[set[Read]] = []

    def text(self, file: str) -> str:
        self._depend_on([(_TEXT, file)])
        return self._text(file)

    def is_file(self, path: str) -> bool:
        self._depend_on([(_IS_FILE, path)])
        return self._is_file(path)

    def lookup(
        self, name: str, find: Callable[..., R], describe: Callable[[R], str] = repr
    ) -> Callable[..., R]:
        """Wrap *find*, which takes strings, so that a result depends on the answers that it got.

        The next run asks its own lookup of this *name* the same questions, and keeps the result
        if *describe* gives the same text for each answer. So a kernel that called ``helper`` is
        read again when a second ``helper`` appears, but not when another function does.
        """
        find_once = cache(find)
        self._lookups[name] = lambda *arguments: describe(find_once(*arguments))

        def find_and_depend(*arguments: str) -> R:
            self._depend_on([(name, *arguments)])
            return find_once(*arguments)

        return find_and_depend

    def get(self, key: Hashable, make: Callable[[], R]) -> R:
        """What *make* returns. The last run's result is used if all that it read is unchanged.

        *key* must hold everything that *make* uses without reading it through this memo.
        """
        result = self._stored(key, make)
        self._depend_on(result.made_from)
        value: R = result.value
        return value

    def shared(self, key: tuple[str, ...], make: Callable[[], R]) -> R:
        """Like ``get``, for a result that many others use. They store one read for all of its."""
        unfinished, self._unfinished = self._unfinished, []
        try:
            value: R = self._stored(key, make).value
        finally:
            self._unfinished = unfinished
        self._depend_on([(_RESULT, *key)])
        return value

    def get_all(
        self, makers: Mapping[K, Callable[[], R]], lane_of: Callable[[K], Hashable] | None = None
    ) -> Iterator[R]:
        """Like ``get`` for each key in turn, but the results are made on all cores.

        Those of one lane are made by one process, where they can use each other.
        """
        missing = {key: make for key, make in makers.items() if not self._is_known(key)}
        jobs = [partial(self._made_for, key, missing) for key in missing]
        made = results_in_lanes(jobs, list(map(lane_of, missing))) if lane_of else results_of(jobs)
        for key, make in makers.items():
            if key in missing:
                self.results.update(next(made))
            yield self.get(key, make)

    def cached(self, function: Callable[..., R]) -> Callable[..., R]:
        """Like ``functools.cache``, but every caller depends on what the first call read."""
        known: dict[tuple[Hashable, ...], tuple[R, set[Read]]] = {}

        def call(*arguments: Hashable) -> R:
            if arguments not in known:
                known[arguments] = self._watch(function, *arguments)
            value, reads = known[arguments]
            self._depend_on(reads)
            return value

        return call

    def _made_for(self, key: K, makers: Mapping[K, Callable[[], Any]]) -> Results:
        """The result for *key*, and those made on the way that no job of *makers* will bring.

        The next run could not tell that the first is up to date if it lacked the others.
        """
        count_before = len(self.results)
        result = self._stored(key, makers[key])
        new = islice(reversed(self.results.items()), len(self.results) - count_before)
        return {other: stored for other, stored in new if other not in makers} | {key: result}

    def _is_known(self, key: Hashable) -> bool:
        """Take over the last run's result, if all that it read is unchanged."""
        earlier = self._earlier.pop(key, None)
        if key not in self.results and earlier is not None and self._is_up_to_date(earlier):
            self.results[key] = earlier
        return key in self.results

    def _stored(self, key: Hashable, make: Callable[[], Any]) -> StoredResult:
        if not self._is_known(key):
            value, reads = self._watch(make)
            made_from = {read: self._fingerprint(read) for read in sorted(reads)}
            self.results[key] = StoredResult(value, made_from, _digest(repr(made_from)))
        return self.results[key]

    def _depend_on(self, reads: Iterable[Read]) -> None:
        if self._unfinished:
            self._unfinished[-1].update(reads)

    def _watch(self, function: Callable[..., R], *arguments: Hashable) -> tuple[R, set[Read]]:
        """Call *function*, and return its result with what it read."""
        reads: set[Read] = set()
        self._unfinished.append(reads)
        try:
            return function(*arguments), reads
        finally:
            self._unfinished.pop()
            # A caller that catches an error depends on what led to the error.
            self._depend_on(reads)

    def _is_up_to_date(self, result: StoredResult) -> bool:
        # Most reads are shared between results, and this comparison makes no call for them.
        if result.made_from.items() <= self._fingerprints.items():
            return True
        return all(self._fingerprint(read) == old for read, old in result.made_from.items())

    def _fingerprint(self, read: Read) -> Fingerprint:
        if read in self._fingerprints:
            return self._fingerprints[read]
        kind, *arguments = read
        fingerprint: Fingerprint
        if kind == _IS_FILE:
            fingerprint = self._is_file(*arguments)
        elif kind == _TEXT:
            fingerprint = _digest(self._text(*arguments)) if self._is_file(*arguments) else None
        elif kind == _RESULT and self._is_known(read[1:]):
            fingerprint = self.results[read[1:]].fingerprint
        elif kind in self._lookups:
            fingerprint = _digest(self._lookups[kind](*arguments))
        else:
            return None  # this run has no such result or lookup yet, so no stored one is equal
        self._fingerprints[read] = fingerprint
        return fingerprint

    def _text(self, file: str) -> str:
        if file not in self._texts:
            self._texts[file] = read_text(Path(file), errors="replace")
            self._existence[file] = True
        return self._texts[file]

    def _is_file(self, path: str) -> bool:
        if path not in self._existence:
            self._existence[path] = _look_for_file(path)
        return self._existence[path]


def _look_for_file(path: str) -> bool:
    """Whether *path* is a file. It is also opened, even if absent, for the outer cache to see.

    The cache of whole libraries learns its dependencies from ``dependencies.Recorder``, which
    sees every attempt to open a file, but no ``stat``.
    """
    is_file = os.path.isfile(path)
    is_special = not is_file and os.path.exists(path)  # opening a pipe would block
    if not is_special:
        with suppress(OSError, ValueError), open(path, "rb"):
            pass
    return is_file


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
