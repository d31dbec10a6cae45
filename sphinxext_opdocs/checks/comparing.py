"""What changed from one set of operators to another."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from sphinxext_opdocs.checks.renames import NameProfile, likely_renames
from sphinxext_opdocs.model import Operator, Overload
from sphinxext_opdocs.model.differences import overload_differences
from sphinxext_opdocs.model.signature_differences import Difference, breaking


@dataclass(frozen=True)
class Change:
    """An operator that both versions have, with a phrase for each difference."""

    name: str
    old_name: str
    details: tuple[str, ...]
    #: Those of the details for which a caller of the old version could break.
    breaking: tuple[str, ...] = ()


@dataclass(frozen=True)
class Changes:
    """The differences between two versions of a library. It is false when there is none."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    renamed: tuple[Change, ...]
    changed: tuple[Change, ...]

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def names(self) -> set[str]:
        """The old and new names of all operators that differ."""
        both = (name for one in (*self.renamed, *self.changed) for name in (one.name, one.old_name))
        return {*self.added, *self.removed, *both}

    @property
    def breaking(self) -> list[str]:
        """The old names of the operators whose callers could break."""
        changes = (*self.renamed, *(change for change in self.changed if change.breaking))
        return sorted([*self.removed, *(change.old_name for change in changes)])


def compare(old: Iterable[Operator], new: Iterable[Operator]) -> Changes:
    before = {operator.name: operator for operator in old}
    after = {operator.name: operator for operator in new}
    renames = renames_between(before, after)
    renamed = [_change(before[was], after[now]) for was, now in sorted(renames.items())]
    kept = [_change(before[name], after[name]) for name in sorted(before.keys() & after.keys())]
    return Changes(
        added=tuple(sorted(after.keys() - before.keys() - set(renames.values()))),
        removed=tuple(sorted(before.keys() - after.keys() - renames.keys())),
        renamed=tuple(renamed),
        changed=tuple(change for change in kept if change.details),
    )


def renames_between(
    before: Mapping[str, Operator], after: Mapping[str, Operator]
) -> dict[str, str]:
    """Old name to new name. The new one has the same signatures and text, or is much like it."""
    gone = [before[name] for name in sorted(before.keys() - after.keys())]
    appeared = [after[name] for name in sorted(after.keys() - before.keys())] if gone else []
    old_by_content, new_by_content = _by_content(gone), _by_content(appeared)
    renames = {
        names[0]: new_by_content[content][0]
        for content, names in old_by_content.items()
        if len(names) == len(new_by_content.get(content, ())) == 1
    }
    return renames | likely_renames(
        [NameProfile.of(one) for one in gone if one.name not in renames],
        [NameProfile.of(one, has_gap=True) for one in appeared if one.name not in renames.values()],
    )


def _by_content(operators: list[Operator]) -> dict[object, list[str]]:
    """The names of those that have a description, by all that they are besides their name."""
    names: dict[object, list[str]] = {}
    for operator in operators:
        if (prose := operator.description) and prose.text:
            signatures = tuple(tuple(_typed_arguments(one)) for one in operator.current_overloads)
            words = re.sub(rf"\b{re.escape(operator.name)}\b", "", prose.text).split()
            names.setdefault((signatures, tuple(words)), []).append(operator.name)
    return names


def _change(old: Operator, new: Operator) -> Change:
    differences = differences_of(old, new)
    details = tuple(one.text for one in differences)
    return Change(new.name, old.name, details, tuple(d.text for d in differences if d.is_breaking))


def differences_of(old: Operator, new: Operator) -> list[Difference]:
    """What differs between two versions of one operator. Overloads that changed alike share one."""
    removed, added = list(old.current_overloads), list(new.current_overloads)
    # An overload's name may be made from its arguments, or be an opset, so it can change too.
    pairs = _take_pairs(removed, added, lambda overload: overload.name)
    pairs += _take_pairs(removed, added, _typed_arguments)
    if len(removed) == len(added) == 1:
        pairs.append((removed.pop(), added.pop()))

    labels: dict[Difference, list[str]] = {}
    for was, now in pairs:
        for difference in overload_differences(was, now):
            labels.setdefault(difference, []).append(now.label)
    found = list(_new_names(pairs))
    for difference, own in labels.items():
        if len(own) < len(pairs):
            text = f"overload{'s' * (len(own) > 1)} {', '.join(own)}: {difference.text}"
            difference = replace(difference, text=text, overloads=tuple(own))
        found.append(difference)
    found += [breaking(f"overload removed: {overload.signature}") for overload in removed]
    found += [Difference(f"overload added: {overload.signature}") for overload in added]
    return found


def _new_names(pairs: list[tuple[Overload, Overload]]) -> Iterator[Difference]:
    """Only in torch can a caller name an overload, which its schema then shows."""
    for was, now in pairs:
        if was.name != now.name:
            schemas = (one.signature.partition("(")[0] for one in (was, now))
            is_named_in_calls = any("." in name for name in schemas) and not was.since
            yield Difference(f"overload {was.label} is now {now.label}", is_named_in_calls)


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
