"""Following loops, also when it is not known how often they run."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.python.containers import contents_of
from sphinxext_opdocs.analysis.python.forgetting import escape, forget_slot
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.paths import Slot
from sphinxext_opdocs.analysis.python.values import MISSING, UNKNOWN, Container, Scope, next_serial

Visit = Callable[[Any], Any]


def for_each(machine: Machine, collection: Any, visit: Visit) -> None:
    """Call *visit* as a loop over *collection* would run its body."""
    content = contents_of(machine, collection)
    if not content.is_exact:
        repeat(machine, visit, content.items)
    elif isinstance(collection, Container) and collection.kind is list and not collection.is_lazy:
        _over_list(machine, collection, visit)
    else:
        sources = collection.sources if isinstance(collection, Container) else set()
        for item in content.items:
            mark = machine.paths.mark()
            visit(item)
            if sources and not sources.isdisjoint(machine.paths.changes_since(mark)):
                # The body has changed what the iterator would have read next.
                repeat(machine, visit, [UNKNOWN])
                return


def _over_list(machine: Machine, collection: Container, visit: Visit) -> None:
    """The body may change the list, and Python then goes on at the next position."""
    for position in itertools.count():
        content = collection.content
        if not content.is_exact:
            repeat(machine, visit, list(content.items))
        if not content.is_exact or position >= len(content.items):
            return
        visit(content.items[position])


def repeat(machine: Machine, visit: Visit, items: list[Any]) -> None:
    """Follow a loop that runs any number of times, each time with any of *items*.

    One round may see what an earlier one has left behind. So the body is first rehearsed, and all
    that it changes is made unknown, until a rehearsal changes nothing more.
    """
    forgotten: set[Slot] = set()
    with machine.trace.rehearsing():
        while changed := _rehearse(machine, visit, items, forgotten):
            for slot in changed:
                forget_slot(machine, *slot)
            forgotten.update(changed)
    for item in items:
        machine.paths.maybe(partial(visit, item))
        for store, name in forgotten:
            if isinstance(store, Container):
                escape(machine, store)
            else:
                machine.paths.write(store, name, UNKNOWN)


def _rehearse(machine: Machine, visit: Visit, items: list[Any], known: set[Slot]) -> list[Slot]:
    """Return the slots, apart from the *known* ones, through which a round may affect the next."""
    changed: dict[Slot, None] = {}
    for item in items:
        mark, first_serial = machine.paths.mark(), next_serial()
        machine.paths.maybe(partial(visit, item))
        written = machine.paths.changes_since(mark)
        machine.paths.undo(mark)
        for store, name in written:
            # The first round sets a new variable before it reads it, so the others do too.
            is_new_variable = isinstance(store, Scope) and store.slots.get(name, MISSING) is MISSING
            if store.serial < first_serial and not is_new_variable and (store, name) not in known:
                changed[store, name] = None
    return list(changed)
