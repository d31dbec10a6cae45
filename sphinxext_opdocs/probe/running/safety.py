"""Which operators may be called with made-up arguments, and which recorded calls are replayed."""

from __future__ import annotations

import re

from sphinxext_opdocs.probe.protocol import Job
from sphinxext_opdocs.probe.recording import privacy
from sphinxext_opdocs.probe.recording.call_data import CallData, is_tensor, items_of
from sphinxext_opdocs.probe.recording.private_scalars import names_a_handle, names_a_place
from sphinxext_opdocs.support import torch_internals

_COLLECTIVE = re.compile(
    r"^_?(c10d\w*|symm_mem|dtensor|\w*[nr]ccl\w*|profiler)::"
    r"|(::|_)(all_?(reduce|gather)|reduce_scatter|all_?to_?all|barrier|i?send|i?recv|nccl)(_|\.|$)"
)
_OF_TENSORS = re.compile(r".*Tensor|ScalarType")


def side_effect(job: Job) -> str | None:
    """Why the operator may reach outside its tensors, if it may."""
    if reason := _effect_of_every_call(job):
        return reason
    if _declares_no_result(job):
        return "it returns nothing, so it exists for a side effect"
    if outside := outside_arguments(job):
        return f"its argument '{outside[0]}' refers to something outside the call"
    return None


def may_replay(job: Job, call: CallData) -> bool:
    """A call that a test has made is valid, but making it again need not be harmless."""
    if _effect_of_every_call(job) or privacy.references_in(call):
        return False
    tensors = filter(is_tensor, items_of(list(call.values())))
    return not _declares_no_result(job) or any(tensor.get("written") for tensor in tensors)


def outside_arguments(job: Job) -> list[str]:
    """Those that are named like a path or a handle, or that held one in a recorded call."""
    recorded = {name for call in job.calls for name in privacy.references_in(call)}
    return [
        argument.name
        for argument in job.overload.arguments
        if argument.name in recorded
        or (argument.type.startswith("str") and names_a_place(argument.name))
        or ("int" in argument.type.lower() and names_a_handle(argument.name))
    ]


def _effect_of_every_call(job: Job) -> str | None:
    overload = job.overload
    if _COLLECTIVE.search(job.qualified):
        return "it communicates between processes"
    if not any(_OF_TENSORS.match(value.type) for value in (*overload.arguments, *overload.returns)):
        return "it neither takes nor returns a tensor"
    if torch_internals.has_declared_effect(job.qualified):
        return "it is registered as having a side effect"
    return None


def _declares_no_result(job: Job) -> bool:
    overload = job.overload
    return not overload.returns and not any(argument.mutated for argument in overload.arguments)
