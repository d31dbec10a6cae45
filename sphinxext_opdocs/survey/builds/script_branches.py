"""Running both branches of an ``if`` in a build script, and keeping what each of them did.

An extension may be built only on request, so even a branch that is not taken is run, and its
changes are then undone. If the condition is unknown, the changes of both branches are merged.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sphinxext_opdocs.survey.builds.script_library import UNKNOWN

#: A list, a dict or the variables of a scope.
Container = list[Any] | dict[Any, Any]
#: By each container's id: the container, and a copy of its contents.
_Contents = dict[int, tuple[Any, Any]]


class Branches:
    def __init__(self) -> None:
        #: The items that a branch which is not taken would have added to a list.
        self.not_added: list[object] = []
        #: The items that are in a list only if an unknown condition goes one way.
        self.doubtful: list[object] = []
        #: How many of the branches that are being run are not taken.
        self.depth_aside = 0
        self._originals: list[_Contents] = []

    def will_change(self, container: Container) -> None:
        """Call this before each change, so that it can be undone."""
        for originals in self._originals:
            if id(container) not in originals:
                originals[id(container)] = container, container.copy()

    @contextmanager
    def for_good(self) -> Iterator[None]:
        """A context whose changes are not undone with the branches around it."""
        outer, self._originals = self._originals, []
        try:
            yield
        finally:
            self._originals = outer

    def run_aside(self, branch: Callable[[], object]) -> None:
        """Run a branch that is not taken."""
        self.depth_aside += 1
        try:
            _, changed = self._run_and_undo(branch)
        finally:
            self.depth_aside -= 1
        for container, contents in changed.values():
            if isinstance(container, list):
                self.not_added += _missing(contents, container)

    def run_either(self, first: Callable[[], bool], second: Callable[[], bool]) -> bool:
        """Run two branches, of which one is taken. Each returns whether the code after it runs."""
        first_goes_on, after_first = self._run_and_undo(first)
        second_goes_on, after_second = self._run_and_undo(second)
        for key, (container, _) in (after_first | after_second).items():
            one = after_first.get(key, (None, container))[1]
            other = after_second.get(key, (None, container))[1]
            if first_goes_on == second_goes_on:
                contents = self.merged(one, other)
            else:
                contents = one if first_goes_on else other
            self.will_change(container)
            _fill(container, contents.copy())
        return bool(first_goes_on or second_goes_on)

    def merged(self, first: Any, second: Any) -> Any:
        """One value for two. Of two names, that of the ``else`` is the usual one."""
        if first is second:
            return first
        if isinstance(first, list) and isinstance(second, list):
            only_first = _missing(first, second)
            self.doubtful += only_first + _missing(second, first)
            return second + only_first
        if isinstance(first, dict) and isinstance(second, dict):
            shared = {key: self.merged(first[key], second[key]) for key in first if key in second}
            return first | second | shared
        if isinstance(first, int) or isinstance(second, int):
            return first if first == second else UNKNOWN
        return first if second is None or second is UNKNOWN else second

    def _run_and_undo(self, branch: Callable[[], object]) -> tuple[object, _Contents]:
        self._originals.append({})
        try:
            result = branch()
        finally:
            changed = {}
            for key, (container, original) in self._originals.pop().items():
                changed[key] = container, container.copy()
                _fill(container, original)
        return result, changed


def _missing(items: list[Any], others: list[Any]) -> list[Any]:
    """The *items* that are not among the *others*. Lists of files are long, so sets are used."""
    texts = {other for other in others if isinstance(other, str)}
    identities = set(map(id, others))
    return [
        item
        for item in items
        if id(item) not in identities and not (isinstance(item, str) and item in texts)
    ]


def _fill(container: Any, contents: Any) -> None:
    container.clear()
    if isinstance(container, list):
        container.extend(contents)
    else:
        container.update(contents)
