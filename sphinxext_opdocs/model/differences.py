"""What differs between two overloads, in words."""

from __future__ import annotations

from collections.abc import Iterator

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.model.records import Argument, Overload


def overload_changes(old: Overload, new: Overload) -> list[str]:
    changes: list[str] = []
    if not old.signature_unknown and not new.signature_unknown:
        changes += _argument_changes(old.arguments, new.arguments)
        if _results(old) != _results(new):
            changes.append(f"returns {_results(new)} instead of {_results(old)}")
    if old.deprecated != new.deprecated:
        changes.append("deprecated" if new.deprecated else "no longer deprecated")
    if old.variants and new.variants and old.variants != new.variants:
        changes.append(f"now {' and '.join(new.variants)}, was {' and '.join(old.variants)}")
    return [*changes, *_constraint_changes(old, new), *_dtype_changes(old, new)]


def _results(overload: Overload) -> str:
    return ", ".join(f"{r.type} {r.name}".strip() for r in overload.returns) or "nothing"


def _access(argument: Argument) -> str:
    return "mutated" if argument.mutated else "viewed" if argument.aliased else "only read"


def _argument_changes(old: tuple[Argument, ...], new: tuple[Argument, ...]) -> Iterator[str]:
    before, after = ({argument.name: argument for argument in side} for side in (old, new))
    yield from (f"{name} removed" for name in before if name not in after)
    for name, argument in after.items():
        was = before.get(name)
        if was is None:
            need = "required" if argument.required else "optional"
            detail = need if argument.default is None else f"default {argument.default}"
            yield f"{name} added ({argument.type}, {detail})"
            continue
        if was.type != argument.type:
            yield f"{name}: type {was.type} → {argument.type}"
        if was.default != argument.default:
            yield f"{name}: default {was.default or 'absent'} → {argument.default or 'absent'}"
        elif was.required != argument.required:
            yield f"{name}: now {'required' if argument.required else 'optional'}"
        if _access(was) != _access(argument):
            yield f"{name}: {_access(was)} → {_access(argument)}"
        if was.keyword_only != argument.keyword_only:
            yield f"{name}: {'now' if argument.keyword_only else 'no longer'} keyword-only"
    positional = {a.name for a in old if not a.keyword_only} & {
        a.name for a in new if not a.keyword_only
    }
    order = [name for name in after if name in positional]
    if order != [name for name in before if name in positional]:
        yield f"arguments reordered to {', '.join(order)}"


def _constraint_changes(old: Overload, new: Overload) -> Iterator[str]:
    before = {constraint.name: set(constraint.types) for constraint in old.constraints}
    for constraint in new.constraints:
        was, now = before.get(constraint.name, set(constraint.types)), set(constraint.types)
        for verb, types in ("gains", now - was), ("loses", was - now):
            if types:
                yield f"{constraint.name} {verb} {', '.join(sorted(types))}"


def _dtype_changes(old: Overload, new: Overload) -> Iterator[str]:
    """Only between yes and no: to or from unknown is a change in what was measured."""
    before = {row.device: row for row in old.availability}
    for row in new.availability:
        was = before.get(row.device, row)
        if was.status and row.status and was.status != row.status:
            yield f"{row.device}: {was.status} → {row.status}"
        elif was.status and not row.status and was.evidence == row.evidence == "stated":
            yield f"{row.device}: {was.status} → no longer listed"
        gained, lost = (
            set(row.supported) & {*was.unsupported, *was.suspect},
            {*row.unsupported, *row.suspect} & set(was.supported),
        )
        for verb, names in ("gains", gained), ("loses", lost):
            if names:
                yield f"{row.device} {verb} {', '.join(dtypes.ordered(names))}"
