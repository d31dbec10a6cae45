"""Which calls measure a declared overload, and what their results add to it."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from sphinxext_opdocs.model import Availability, Operator, Overload, dotted
from sphinxext_opdocs.probe.protocol import Job, Measurement
from sphinxext_opdocs.probe.settings import ProbeSettings


def cache_key(settings: ProbeSettings) -> tuple[object, ...]:
    """What a measurement depends on, besides the library and the job."""
    visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES")
    return settings.timeout, platform.node(), platform.machine(), visible_devices


def jobs_for(
    overload: Overload, namespace: str, live: Operator, devices: Iterable[str]
) -> list[Job]:
    """*live* is the operator that can be called, and *overload* may be a file's word on it."""
    called = _counterpart(overload, live)
    if not called:
        return []
    functional = live.functional_sibling(called)

    def job(target: Overload, device: str, sibling: Job | None = None) -> Job:
        return Job(f"{namespace}::{dotted(live.name, target.name)}", device, target, sibling)

    return [job(called, d, job(functional, d) if functional else None) for d in devices]


def is_skipped(job: Job, globs: tuple[str, ...]) -> bool:
    """Measuring an ``out=`` overload calls its sibling too."""
    if not globs:
        return False
    operator = job.qualified.partition(".")[0]
    spellings = [operator, f"{operator}.{job.overload.label}"]
    spellings += [spelling.partition("::")[2] for spelling in spellings]
    is_named = any(fnmatchcase(spelling, glob) for glob in globs for spelling in spellings)
    return is_named or (job.sibling is not None and is_skipped(job.sibling, globs))


def skipped(job: Job) -> Measurement:
    note = "Not measured: the 'skip' probe setting names it."
    return Measurement(Availability(job.device, "measured", note=note))


def filled(overload: Overload, found: Measurement, *, is_live: bool) -> Overload:
    """*overload* with what it left unknown. Unless *is_live*, it says what was called instead."""
    row = found.availability
    if all(known.device != row.device for known in overload.availability):
        overload = replace(overload, availability=(*overload.availability, row))
    if overload.autograd != "unknown" or found.autograd == "unknown":
        return overload
    names = {argument.name for argument in overload.arguments}
    return replace(
        overload,
        autograd=found.autograd,
        differentiable=tuple(name for name in found.differentiable if name in names),
        autograd_origin="" if is_live else row.software,
    )


def _counterpart(declared: Overload, live: Operator) -> Overload | None:
    """The live overload that a file's declaration has become, whatever it was called then."""
    if declared in live.overloads:
        return declared

    def could_be(other: Overload) -> bool:
        as_many_tensors = sum(_tensor_pattern(other)) == sum(_tensor_pattern(declared))
        return _needs_out(other) == _needs_out(declared) and (
            declared.signature_unknown or as_many_tensors
        )

    def likeness(other: Overload) -> tuple[bool, ...]:
        return (
            [a.name for a in other.arguments] == [a.name for a in declared.arguments],
            _tensor_pattern(other) == _tensor_pattern(declared),
            other.name == declared.name,
        )

    return max(filter(could_be, live.overloads), key=likeness, default=None)


def _tensor_pattern(overload: Overload) -> list[bool]:
    """For each required input, whether it is a tensor."""
    return ["Tensor" in a.type for a in overload.arguments if a.required and not a.is_out]


def _needs_out(overload: Overload) -> bool:
    return any(argument.is_out and argument.required for argument in overload.arguments)
