"""What differs between two overloads, in words."""

from __future__ import annotations

from collections.abc import Iterator

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.model.records import Argument, Overload
from sphinxext_opdocs.model.rows import Availability, Requirement


def overload_changes(old: Overload, new: Overload) -> list[str]:
    """A phrase for each difference, such as "k: default 1 → 2" or "cpu gains float16"."""
    changes: list[str] = []
    if not old.signature_unknown and not new.signature_unknown:
        changes += _argument_changes(old.arguments, new.arguments)
        if _results(old) != _results(new):
            changes.append(f"returns {_results(new)} instead of {_results(old)}")
    if old.deprecated != new.deprecated:
        changes.append("deprecated" if new.deprecated else "no longer deprecated")
    if old.variants and new.variants and old.variants != new.variants:
        changes.append(f"now {' and '.join(new.variants)}, was {' and '.join(old.variants)}")
    changes += [*_constraint_changes(old, new), *_dtype_changes(old, new)]
    return [*changes, *_requirement_changes(old, new)]


def _results(overload: Overload) -> str:
    return ", ".join(f"{r.type} {r.name}".strip() for r in overload.returns) or "nothing"


def _access(argument: Argument) -> str:
    if argument.mutated:
        return "mutated"
    return "viewed" if argument.aliased else "only read"


def _argument_changes(old: tuple[Argument, ...], new: tuple[Argument, ...]) -> Iterator[str]:
    before = {argument.name: argument for argument in old}
    after = {argument.name: argument for argument in new}
    yield from (f"{name} removed" for name in before if name not in after)
    for name, argument in after.items():
        if name in before:
            yield from (f"{name}: {change}" for change in _changes_of_one(before[name], argument))
        else:
            need = "required" if argument.required else "optional"
            detail = need if argument.default is None else f"default {argument.default}"
            yield f"{name} added ({argument.type}, {detail})"

    positional_in_both = _positional_names(old) & _positional_names(new)
    order = [name for name in after if name in positional_in_both]
    if order != [name for name in before if name in positional_in_both]:
        yield f"arguments reordered to {', '.join(order)}"


def _changes_of_one(was: Argument, now: Argument) -> Iterator[str]:
    if was.type != now.type:
        yield f"type {was.type} → {now.type}"
    if was.default != now.default:
        yield f"default {was.default or 'absent'} → {now.default or 'absent'}"
    elif was.required != now.required:
        yield "now required" if now.required else "now optional"
    if _access(was) != _access(now):
        yield f"{_access(was)} → {_access(now)}"
    if was.keyword_only != now.keyword_only:
        yield "now keyword-only" if now.keyword_only else "no longer keyword-only"


def _positional_names(arguments: tuple[Argument, ...]) -> set[str]:
    return {argument.name for argument in arguments if not argument.keyword_only}


def _constraint_changes(old: Overload, new: Overload) -> Iterator[str]:
    before = {constraint.name: set(constraint.types) for constraint in old.constraints}
    for constraint in new.constraints:
        was, now = before.get(constraint.name, set(constraint.types)), set(constraint.types)
        for verb, types in ("gains", now - was), ("loses", was - now):
            if types:
                yield f"{constraint.name} {verb} {', '.join(sorted(types))}"


def _requirement_changes(old: Overload, new: Overload) -> Iterator[str]:
    """Only rows that were both read from a kernel's source are compared."""
    before = {row.device: row for row in old.availability if _is_from_source(row)}
    devices_by_change: dict[str, list[str]] = {}
    for row in filter(_is_from_source, new.availability):
        was = [_in_words(one) for one in before.get(row.device, row).requirements]
        now = [_in_words(one) for one in row.requirements]
        changes = [f"now requires {rule}" for rule in now if rule not in was]
        changes += [f"no longer lists the requirement {rule}" for rule in was if rule not in now]
        for change in changes:
            devices_by_change.setdefault(change, []).append(row.device)
    for change, devices in devices_by_change.items():
        yield f"{', '.join(devices)}: {change}"


def _is_from_source(row: Availability) -> bool:
    return row.evidence == "declared" or bool(row.requirements)


def _in_words(requirement: Requirement) -> str:
    condition, argument, state = requirement.rule
    return f"{condition} if {argument} is {state}" if argument else condition


def _dtype_changes(old: Overload, new: Overload) -> Iterator[str]:
    """The changes of status, and the dtypes that turn from yes to no or back.

    A dtype that turns unknown is left out, since only what was measured has changed.
    """
    before = {row.device: row for row in old.availability}
    for row in new.availability:
        was = before.get(row.device, row)
        if was.status and row.status and was.status != row.status:
            yield f"{row.device}: {was.status} → {row.status}"
        elif was.status and not row.status and was.is_from_list and row.is_from_list:
            yield f"{row.device}: {was.status} → no longer listed"
        gained = set(row.supported) & {*was.unsupported, *was.suspect}
        lost = set(was.supported) & {*row.unsupported, *row.suspect}
        for verb, names in ("gains", gained), ("loses", lost):
            if names:
                yield f"{row.device} {verb} {', '.join(dtypes.ordered(names))}"
