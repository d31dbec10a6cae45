"""Which devices get a row from a function that is registered for all of them, or is only bound.

Such a function is walked once for each device. Its loops are still written for one device, unless
it chooses between several, so the walks have to show which of them mean anything.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from sphinxext_opdocs.analysis.kernels import kernel_choice
from sphinxext_opdocs.analysis.kernels.declared_rows import DeclaredRow
from sphinxext_opdocs.model import Availability, Location


class Walked(NamedTuple):
    """What the walk for one device has shown. ``Paths`` and ``Dispatcher`` explain the rest."""

    row: DeclaredRow
    #: False if every run fails, or goes into code for another device.
    can_run: bool = True
    has_reached_device_kernel: bool = False
    mentioned_devices: frozenset[str] = frozenset()
    drives_gpu: bool = False


def is_meant_for(device: str, all_walks: Mapping[str, Walked], registered_at: Location) -> bool:
    """Whether one of the usual devices gets a row. The strongest sign that there is decides."""
    walked = all_walks[device]
    if not walked.can_run:
        return False
    if walked.has_reached_device_kernel:
        return True
    others = [other for name, other in all_walks.items() if name != device]
    if others and not any(other.can_run for other in others):
        return True
    place = walked.row.place
    if place and (written_for := kernel_choice.devices_named_by(place.file)):
        return device in written_for
    if any(_outcome(other) != _outcome(walked) for other in others):
        return True  # it takes another way on each device
    if walked.drives_gpu:
        return device == "CUDA"
    has_given_up = any(reason.cause == "limit" for reason in walked.row.availability.reasons)
    likely = kernel_choice.USUAL_DEVICES if has_given_up and not place else ("CPU",)
    return device in (kernel_choice.devices_named_by(registered_at.file) or likely)


def likeliest(all_walks: Mapping[str, Walked]) -> str:
    """The device whose row says why, if the function can run on none."""
    on_cpu = all_walks.get("CPU")
    reasons = on_cpu.row.availability.reasons if on_cpu else ()
    is_for_cpu = on_cpu and all(reason.cause != "other-device" for reason in reasons)
    return "CPU" if is_for_cpu else "CUDA"


def has_own_code(device: str, walked: Walked) -> bool:
    """Whether a less usual device, such as MPS, was sent to code of its own."""
    row = walked.row.availability
    files = [walked.row.place.file] if walked.row.place else []
    files += [one.location.file for one in row.requirements if one.location]
    is_in_own_file = any(device in kernel_choice.devices_named_by(file) for file in files)
    return walked.can_run and (walked.has_reached_device_kernel or is_in_own_file)


def _outcome(walked: Walked) -> Availability:
    return replace(walked.row.availability, device="", requirements=())
