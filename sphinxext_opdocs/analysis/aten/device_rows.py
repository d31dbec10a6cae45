"""An overload's rows: one for each device of the tree, with how that device serves it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from sphinxext_opdocs.analysis.aten.entries import Delegate, Entry, Registered
from sphinxext_opdocs.analysis.aten.native_operators import IN_OBJECTIVE_C, NativeOperators, Outcome
from sphinxext_opdocs.analysis.kernels import declared_rows
from sphinxext_opdocs.analysis.kernels.kernel_choice import DEVICES, USUAL_DEVICES
from sphinxext_opdocs.model import Availability, Status, dtypes
from sphinxext_opdocs.model.records import family_of

#: No device works without a kernel for this. A tree that lacks it has only some of that device's.
_MAKES_TENSORS = "empty.memory_format"


def rows_of_all(
    operators: NativeOperators, entries: Mapping[str, Entry], root: str
) -> Iterator[tuple[Availability, ...]]:
    """The rows of each entry, in order. They name files relative to *root*."""
    complete = _complete_devices(entries)
    devices = {
        name: [one for one in DEVICES if one in complete or one in entry.kernels]
        for name, entry in entries.items()
    }
    walked = [
        (name, device)
        for name, entry in entries.items()
        for device in devices[name]
        if _is_walked(entries, entry, device)
    ]
    outcomes = operators.outcomes(walked)
    for name, entry in entries.items():
        own = {one: next(outcomes) for one in devices[name] if _is_walked(entries, entry, one)}
        yield tuple(_row(entries, entry, device, own, root) for device in devices[name])


def _row(
    entries: Mapping[str, Entry],
    entry: Entry,
    device: str,
    outcomes: Mapping[str, Outcome],
    root: str,
) -> Availability:
    """*outcomes* are those of the entry, by device."""
    outcome = outcomes.get(device)
    row = (outcome and outcome.row) or _empty_row(entry, device, root)
    if _falls_back(entries, entry, device):
        return replace(row, status="fallback")
    if device in entry.kernels:
        return replace(row, status="native")
    if entry.kernel_for(device) is None:
        return _without_kernel(row, [entry], device)
    if outcome:
        reached = outcome.summary.reached
        needs = frozenset() if outcome.can_finish else outcome.summary.missing_operators
    else:
        # If it calls the same on all other devices, it will on this one. Otherwise it chooses by
        # device, as `conv2d` does, and may have a branch for this one that needs none of those.
        on_others = {other.summary.reached for other in outcomes.values()}
        reached = on_others.pop() if len(on_others) == 1 else frozenset()
        needs = frozenset(name for name in reached if not entries[name].kernel_for(device))
    row = replace(row, composite=True)
    if {family_of(name) for name in reached | needs} != {family_of(entry.name)}:
        status = _status_of_composite(reached, needs, is_walked=outcome is not None)
        return replace(row, status=status, needs=tuple(sorted(needs)))
    # It only calls another form of itself, such as its `out=`, and so has the status of that.
    lacking = [entries[name] for name in sorted(needs)]
    return _without_kernel(row, lacking, device) if needs else replace(row, status="native")


def _status_of_composite(reached: Set[str], needs: Set[str], *, is_walked: bool) -> Status:
    """Unless it was walked for the device, its parts are only those that it has on the others."""
    if needs:
        return "unsupported" if is_walked else ""
    if not reached:  # it does its own work, or chooses its parts by device
        return "native" if is_walked else ""
    return "decomposed"


def _without_kernel(row: Availability, lacking: list[Entry], device: str) -> Availability:
    other_layouts = [key for entry in lacking for key in entry.kernels if key.endswith(device)]
    empty = Availability(row.device, "declared", origin=row.origin, no_kernel=True)
    if other_layouts:  # some dtypes do work in those layouts, and we cannot tell which
        return replace(empty, note=f"Its kernels are for {', '.join(other_layouts)}.")
    return replace(empty, unsupported=dtypes.MEASURED, status="unsupported")


def _complete_devices(entries: Mapping[str, Entry]) -> Sequence[str]:
    """The devices of which the tree has all kernels, so that a missing one means something."""
    if _MAKES_TENSORS in entries:
        return list(entries[_MAKES_TENSORS].kernels)
    keys = {key for entry in entries.values() for key in entry.kernels}
    return [device for device in USUAL_DEVICES if device in keys] or USUAL_DEVICES


def _is_walked(entries: Mapping[str, Entry], entry: Entry, device: str) -> bool:
    """A composite takes what the kernels that it calls take, which Objective-C++ leaves unknown."""
    kernel = entry.kernels.get(device) if device in IN_OBJECTIVE_C else entry.kernel_for(device)
    return kernel is not None and not _falls_back(entries, entry, device)


def _falls_back(entries: Mapping[str, Entry], entry: Entry, device: str) -> bool:
    kernel = entry.kernels.get(device)
    if isinstance(kernel, Delegate):
        return _falls_back(entries, entries[kernel.full_name], device)
    words = (
        (token.text.lower() for token in kernel.tokens) if isinstance(kernel, Registered) else ()
    )
    return any("fallback" in word for word in words)


def _empty_row(entry: Entry, device: str, root: str) -> Availability:
    location = entry.overload.location
    origin = declared_rows.origin_of(location, root) if location else ""
    return Availability(device.lower(), "declared", origin=origin)
