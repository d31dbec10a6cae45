"""Following several paths through code, and merging what each of them has changed.

Every write to a variable, an attribute or a container is noted in a trail. To take a second
branch, the writes of the first are undone. Where paths meet again, each slot gets all the values
that it has on any of them. So a branch costs as much as it writes, however large the program is.
"""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sphinxext_opdocs.analysis.python.values import (
    MISSING,
    UNKNOWN,
    Container,
    Content,
    ExternalName,
    Store,
    next_serial,
    one_of,
)

Slot = tuple[Store, str]
#: The slots that one path has written since some point, with their latest values.
Changes = dict[Slot, Any]
Action = Callable[[], Any]


class Way(enum.Enum):
    """How a path leaves a block."""

    END = enum.auto()
    RETURN = enum.auto()
    BREAK = enum.auto()
    CONTINUE = enum.auto()
    RAISE = enum.auto()
    #: The path had split, and each part has already been noted at the place that it jumps to.
    GONE = enum.auto()


class Jump(Exception):
    """The present path leaves its block, with a returned value or the class of an exception."""

    def __init__(self, way: Way, value: Any = None) -> None:
        self.way = way
        self.value = value


def raised(exception: str) -> Jump:
    """Return the jump that a built-in exception such as ``KeyError`` makes."""
    return Jump(Way.RAISE, ExternalName(exception))


@dataclass
class _Meeting:
    """A place that paths jump to, such as the end of a function or of a loop."""

    ways: Collection[Way]
    mark: int
    arrivals: list[tuple[Jump, Changes]] = field(default_factory=list)


@dataclass
class Attempt:
    """What has happened in the body of a ``try``, any part of which an exception may cut off."""

    mark: int
    #: The classes of the exceptions that may have been raised.
    exceptions: list[Any] = field(default_factory=list)
    #: Every value that each slot has had.
    history: dict[Slot, list[Any]] = field(default_factory=dict)


class Paths:
    """The state of all variables and objects on the path that is being followed."""

    def __init__(self) -> None:
        self._trail: list[tuple[Store, str, Any]] = []
        self._meetings: list[_Meeting] = []
        self._attempts: list[Attempt] = []
        #: Grows whenever a state is kept for later. A container is copied once in each era.
        self.era = 0
        #: Counts the writes that have replaced a value.
        self.changes = 0
        #: Counts the paths that may have left a loop or a function while others went on.
        self.departures = 0

    @property
    def is_in_attempt(self) -> bool:
        return bool(self._attempts)

    def write(self, store: Store, name: str, value: Any) -> None:
        old = store.slots.get(name, MISSING)
        self._trail.append((store, name, old))
        self.changes += old is not MISSING
        for attempt in self._attempts:
            attempt.history.setdefault((store, name), [old]).append(value)
        _put(store, name, value)

    def items_to_change(self, container: Container) -> Any:
        """Return the list or dict of *container*, which the caller may change in place."""
        self.changes += 1
        if container.era != self.era:
            content = container.content
            self.write(container, "content", Content(content.items.copy(), content.is_exact))
            container.era = self.era
        return container.content.items

    def may_raise(self, exception: Any = UNKNOWN) -> None:
        """Note that an exception may be raised here, although the path may also go on."""
        if self._attempts and exception not in self._attempts[-1].exceptions:
            self._attempts[-1].exceptions.append(exception)

    def either(self, actions: Iterable[Action]) -> Any:
        """Follow actions of which exactly one happens, and return what they may return."""
        actions = list(actions)
        if len(actions) == 1:
            return actions[0]()
        mark = self.mark()
        results, endings = [], []
        for action in actions:
            try:
                results.append(action())
                endings.append(self.changes_since(mark))
            except Jump as jump:
                self._send_ahead(jump)
            self.undo(mark)
        if not endings:
            raise Jump(Way.GONE)
        self._merge(endings)
        return one_of(results)

    def maybe(self, action: Action) -> None:
        """Follow an action that may or may not happen."""
        self.either([action, lambda: None])

    def meet(self, action: Action, *ways: Way) -> list[Jump]:
        """Follow *action*, and go on from wherever it ends or jumps in one of *ways*.

        Return how the paths have arrived. If none has, the jump that ended them goes on.
        """
        meeting = _Meeting(ways, len(self._trail))
        self._meetings.append(meeting)
        try:
            last = Jump(Way.END, action())
        except Jump as jump:
            last = jump
        finally:
            self._meetings.pop()
        has_arrived = last.way is Way.END or last.way in ways
        if not meeting.arrivals:
            if has_arrived:
                return [last]
            raise last
        if has_arrived:
            meeting.arrivals.append((last, self.changes_since(meeting.mark)))
        else:
            self._send_ahead(last)
        self.undo(meeting.mark)
        self._merge([changes for _, changes in meeting.arrivals])
        return [jump for jump, _ in meeting.arrivals]

    @contextlib.contextmanager
    def attempt(self) -> Iterator[Attempt]:
        """Record what happens in the ``with`` block, for ``interrupt``."""
        self._attempts.append(Attempt(self.mark()))
        try:
            yield self._attempts[-1]
        finally:
            self._attempts.pop()

    def interrupt(self, attempt: Attempt) -> None:
        """Go to the state after an exception at an unknown point of *attempt*."""
        for (store, name), values in attempt.history.items():
            self.write(store, name, _merged(values))

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        """Keep for good what the ``with`` block creates, because a module is run only once."""
        mark, first_serial = self.mark(), next_serial()
        outer = self._meetings, self._attempts
        self._meetings, self._attempts = [], []
        try:
            yield
        finally:
            self._meetings, self._attempts = outer
            self._trail[mark:] = [old for old in self._trail[mark:] if old[0].serial < first_serial]
            for store, name, old in self._trail[mark:]:
                for attempt in self._attempts:
                    values = attempt.history.setdefault((store, name), [old])
                    values.append(store.slots.get(name, MISSING))
            self.era += 1

    def mark(self) -> int:
        """Return a name for the present state, for ``changes_since`` and ``undo``."""
        self.era += 1
        return len(self._trail)

    def changes_since(self, mark: int) -> Changes:
        self.era += 1
        written = self._trail[mark:]
        return {(store, name): store.slots.get(name, MISSING) for store, name, _ in written}

    def undo(self, mark: int) -> None:
        self.era += 1
        while len(self._trail) > mark:
            _put(*self._trail.pop())

    def _send_ahead(self, jump: Jump) -> None:
        """Note the present path at the place that it jumps to, so that another can be followed."""
        if jump.way is Way.RAISE:
            self.may_raise(jump.value)
            return
        for meeting in reversed(self._meetings):
            if jump.way in meeting.ways:
                meeting.arrivals.append((jump, self.changes_since(meeting.mark)))
                self.departures += 1
                return

    def _merge(self, endings: list[Changes]) -> None:
        values_by_slot: dict[Slot, list[Any]] = {}
        for changes in endings:
            for slot, value in changes.items():
                values_by_slot.setdefault(slot, []).append(value)
        for (store, name), values in values_by_slot.items():
            if len(values) < len(endings):
                values.append(store.slots.get(name, MISSING))
            self.write(store, name, _merged(values))


def _put(store: Store, name: str, value: Any) -> None:
    if value is MISSING:
        store.slots.pop(name, None)
    else:
        store.slots[name] = value


def _merged(values: list[Any]) -> Any:
    """Return what a slot holds if it may hold any of *values*."""
    first = values[0]
    if all(value is first for value in values):
        return first
    if not isinstance(first, Content):
        return one_of(values)
    if isinstance(first.items, list):
        by_identity = {id(item): item for content in values for item in content.items}
        return Content(list(by_identity.values()), is_exact=False)
    entries = dict(first.items)
    for content in values[1:]:
        for key, value in content.items.items():
            if entries.setdefault(key, value) is not value:
                entries[key] = one_of([entries[key], value])
    keys = list(entries)
    return Content(entries, all(each.is_exact and list(each.items) == keys for each in values))
