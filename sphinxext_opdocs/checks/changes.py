"""What changed from one set of operators to another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sphinxext_opdocs.checks.renames import Known, likely_renames
from sphinxext_opdocs.differences import overload_changes
from sphinxext_opdocs.model import Operator, Overload


@dataclass(frozen=True)
class Change:
    name: str
    old_name: str
    details: tuple[str, ...]


@dataclass(frozen=True)
class Changes:
    added: tuple[str, ...]
    removed: tuple[str, ...]
    renamed: tuple[Change, ...]
    changed: tuple[Change, ...]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.renamed or self.changed)


def compare(old: Iterable[Operator], new: Iterable[Operator]) -> Changes:
    before, after = ({operator.name: operator for operator in side} for side in (old, new))
    removed, added = sorted(before.keys() - after.keys()), sorted(after.keys() - before.keys())
    renames = likely_renames(
        [Known.of(before[name]) for name in removed],
        [Known.of(after[name], is_orphan=True) for name in added],
    )

    def change(old_name: str, name: str) -> Change:
        return Change(name, old_name, tuple(_details(before[old_name], after[name])))

    kept = (change(name, name) for name in sorted(before.keys() & after.keys()))
    return Changes(
        added=tuple(sorted(set(added) - set(renames.values()))),
        removed=tuple(name for name in removed if name not in renames),
        renamed=tuple(change(*pair) for pair in sorted(renames.items())),
        changed=tuple(item for item in kept if item.details),
    )


def _details(old: Operator, new: Operator) -> Iterator[str]:
    before, after = list(old.current_overloads), list(new.current_overloads)
    is_single = len(before) == len(after) == 1
    pairs: list[tuple[Overload, Overload]] = []
    # An overload's name may be made from its arguments, or be an opset, so it can change too.
    keys: list[Callable[[Overload], object]] = [
        lambda overload: overload.name,
        lambda overload: [(argument.name, argument.type) for argument in overload.arguments],
        lambda overload: len(before) == len(after) == 1 or id(overload),  # the last one left
    ]
    for key in keys:
        for overload in list(before):
            match = next((other for other in after if key(other) == key(overload)), None)
            if match:
                pairs.append((overload, match))
                before.remove(overload)
                after.remove(match)
    for was, now in pairs:
        label = "" if is_single else f"overload {now.name or 'default'}: "
        if was.name != now.name:
            yield f"overload {was.name or 'default'} is now {now.name or 'default'}"
        yield from (label + detail for detail in overload_changes(was, now))
    yield from (f"overload removed: {overload.signature}" for overload in before)
    yield from (f"overload added: {overload.signature}" for overload in after)
