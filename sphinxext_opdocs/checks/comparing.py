"""What changed from one set of operators to another."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sphinxext_opdocs.checks.renames import NameProfile, likely_renames
from sphinxext_opdocs.model import Operator, Overload
from sphinxext_opdocs.model.differences import overload_changes


@dataclass(frozen=True)
class Change:
    """An operator that both versions have, with a phrase for each difference."""

    name: str
    old_name: str
    details: tuple[str, ...]


@dataclass(frozen=True)
class Changes:
    """The differences between two versions of a library. It is false when there is none."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    renamed: tuple[Change, ...]
    changed: tuple[Change, ...]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.renamed or self.changed)


def compare(old: Iterable[Operator], new: Iterable[Operator]) -> Changes:
    """An operator that has gone counts as renamed if a new one is much like it."""
    before = {operator.name: operator for operator in old}
    after = {operator.name: operator for operator in new}
    gone = sorted(before.keys() - after.keys())
    appeared = sorted(after.keys() - before.keys())
    renames = likely_renames(
        [NameProfile.of(before[name]) for name in gone],
        [NameProfile.of(after[name], has_gap=True) for name in appeared],
    )
    renamed = [_change(before[was], after[now]) for was, now in sorted(renames.items())]
    kept = [_change(before[name], after[name]) for name in sorted(before.keys() & after.keys())]
    return Changes(
        added=tuple(sorted(set(appeared) - set(renames.values()))),
        removed=tuple(name for name in gone if name not in renames),
        renamed=tuple(renamed),
        changed=tuple(change for change in kept if change.details),
    )


def _change(old: Operator, new: Operator) -> Change:
    removed, added = list(old.current_overloads), list(new.current_overloads)
    has_one_overload = len(removed) == len(added) == 1
    # An overload's name may be made from its arguments, or be an opset, so it can change too.
    pairs = _take_pairs(removed, added, lambda overload: overload.name)
    pairs += _take_pairs(removed, added, _typed_arguments)
    if len(removed) == len(added) == 1:
        pairs.append((removed.pop(), added.pop()))

    details = []
    for was, now in pairs:
        if was.name != now.name:
            details.append(f"overload {was.label} is now {now.label}")
        prefix = "" if has_one_overload else f"overload {now.label}: "
        details += [prefix + detail for detail in overload_changes(was, now)]
    details += [f"overload removed: {overload.signature}" for overload in removed]
    details += [f"overload added: {overload.signature}" for overload in added]
    return Change(new.name, old.name, tuple(details))


def _take_pairs(
    before: list[Overload], after: list[Overload], key: Callable[[Overload], object]
) -> list[tuple[Overload, Overload]]:
    """Pair the overloads that agree in *key*, and remove them from both lists."""
    pairs = []
    for was in list(before):
        for now in after:
            if key(now) == key(was):
                pairs.append((was, now))
                before.remove(was)
                after.remove(now)
                break
    return pairs


def _typed_arguments(overload: Overload) -> list[tuple[str, str]]:
    return [(argument.name, argument.type) for argument in overload.arguments]
