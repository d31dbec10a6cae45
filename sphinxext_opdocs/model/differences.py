"""What differs between two overloads, and whether a caller of the old one could break."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.model.records import Overload
from sphinxext_opdocs.model.rows import Availability, Requirement
from sphinxext_opdocs.model.signature_differences import Difference, breaking, signature_differences

_DEVICE_KEYS = ("CPU", "CUDA", "MPS", "XPU", "XLA", "HPU", "MTIA", "PrivateUse1")
#: A namespace, the ``k`` of a constant such as ``kInt``, an empty argument list and blanks.
_MERE_SPELLING = re.compile(r"\w+::|\bk(?=[A-Z])|\(\)|\s")


def overload_differences(old: Overload, new: Overload) -> list[Difference]:
    found = list(signature_differences(old, new))
    if old.deprecated != new.deprecated:
        found.append(Difference("deprecated" if new.deprecated else "no longer deprecated"))
    if old.variants and new.variants and old.variants != new.variants:
        text = f"now {' and '.join(new.variants)}, was {' and '.join(old.variants)}"
        found.append(Difference(text, is_breaking=not set(old.variants) <= set(new.variants)))
    if new.condition and not old.condition:
        found.append(breaking(f"now only in builds with {new.condition}"))
    if (old.autograd, new.autograd) == ("yes", "no"):
        found.append(breaking("no longer differentiable"))
    found += _of_constraints(old, new)
    found += _of_devices(old, new)
    found += _of_requirements(old, new)
    return found


def _of_constraints(old: Overload, new: Overload) -> Iterator[Difference]:
    before = {constraint.name: set(constraint.types) for constraint in old.constraints}
    for constraint in new.constraints:
        was, now = before.get(constraint.name, set(constraint.types)), set(constraint.types)
        if gained := now - was:
            yield Difference(f"{constraint.name} gains {', '.join(sorted(gained))}")
        if lost := was - now:
            yield breaking(f"{constraint.name} loses {', '.join(sorted(lost))}")


def _of_devices(old: Overload, new: Overload) -> Iterator[Difference]:
    before = {row.device: row for row in old.availability}
    after = {row.device: row for row in new.availability}
    for device in (name for name in after if name in before):
        yield from _of_rows(before[device], after[device])
    # A row may be missing only because nobody measured the device. The kernels tell.
    had, has = _devices_of(old), _devices_of(new)
    for device in sorted(had - has - after.keys()):
        if not _has_kernel_for_all(new):
            yield breaking(f"{device} removed")
    for device in sorted(has - had - before.keys()):
        if not _has_kernel_for_all(old):
            yield Difference(f"{device} added", gained_on=device)


def _devices_of(overload: Overload) -> set[str]:
    """The devices on which it runs, by its rows or by its dispatch keys."""
    by_rows = {row.device for row in overload.availability if row.runs}
    return by_rows | {key.lower() for key in overload.backends if key in _DEVICE_KEYS}


def _has_kernel_for_all(overload: Overload) -> bool:
    """A structured overload's kernel for all devices only calls the device's own."""
    return any(
        key.startswith("Composite") and not key.endswith("NonFunctional")
        for key in overload.backends
    )


def _of_rows(was: Availability, now: Availability) -> Iterator[Difference]:
    """A dtype that turns unknown counts only where a person took it off a list.

    Otherwise only what was measured or understood has changed.
    """
    device, are_lists = now.device, was.is_from_list and now.is_from_list
    if was.status and now.status and was.status != now.status:
        gained_on = device if was.status == "unsupported" else ""
        text = f"{device}: {was.status} → {now.status}"
        yield Difference(text, is_breaking=now.status == "unsupported", gained_on=gained_on)
    elif was.status and not now.status and are_lists:
        yield Difference(f"{device}: {was.status} → no longer listed", is_breaking=was.runs)
    elif are_lists and was.evidence == "inferred" and not was.status and now.status == "native":
        yield Difference(f"{device}: now listed", gained_on=device)

    gained = set(now.supported) & {*was.unsupported, *was.suspect}
    lost = set(was.supported) & {*now.unsupported, *now.suspect}
    if are_lists and was.supported and now.supported:
        gained, lost = (
            set(now.supported) - set(was.supported),
            set(was.supported) - set(now.supported),
        )
    if names := dtypes.ordered(gained):
        yield Difference(f"{device} gains {', '.join(names)}", gained_on=device, dtypes=names)
    if lost:
        yield breaking(f"{device} loses {', '.join(dtypes.ordered(lost))}")


def _of_requirements(old: Overload, new: Overload) -> Iterator[Difference]:
    """Only rows that were both read from a kernel's source are compared."""
    before = {row.device: row for row in old.availability if _is_from_source(row)}
    new_arguments = {one.name for one in new.arguments} - {one.name for one in old.arguments}
    devices_by_change: dict[Difference, list[str]] = {}
    for row in filter(_is_from_source, new.availability):
        old_row = before.get(row.device, row)
        was, now = _by_meaning(old_row), _by_meaning(row)
        # A kernel that was not read to its end may have had the check all along.
        was_read = all(reason.cause != "limit" for reason in old_row.reasons)
        changes = [
            # An old call passes no new argument, so a check of only those holds for their defaults.
            Difference(
                f"now requires {_in_words(one)}",
                was_read and not _is_about_only(one, new_arguments),
            )
            for meaning, one in now.items()
            if meaning not in was
        ]
        changes += [
            Difference(f"no longer lists the requirement {_in_words(one)}")
            for meaning, one in was.items()
            if meaning not in now
        ]
        for change in changes:
            devices_by_change.setdefault(change, []).append(row.device)
    for change, devices in devices_by_change.items():
        yield Difference(f"{', '.join(devices)}: {change.text}", change.is_breaking)


def _by_meaning(row: Availability) -> dict[str, Requirement]:
    """``x.dtype() == at::kInt`` means the same as ``x.scalar_type() == ScalarType::Int``."""
    return {
        _MERE_SPELLING.sub("", _in_words(one)).replace("scalar_type", "dtype"): one
        for one in row.requirements
    }


def _is_about_only(requirement: Requirement, arguments: set[str]) -> bool:
    is_opt_in = requirement.if_argument in arguments and requirement.if_state == "given"
    return is_opt_in or (bool(requirement.arguments) and arguments >= set(requirement.arguments))


def _is_from_source(row: Availability) -> bool:
    return row.evidence == "declared" or bool(row.requirements)


def _in_words(requirement: Requirement) -> str:
    condition, argument, state = requirement.rule
    return f"{condition} if {argument} is {state}" if argument else condition
