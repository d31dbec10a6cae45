"""Which operators may be called with made-up arguments, and which recorded calls are replayed."""

from __future__ import annotations

import re

from sphinxext_opdocs.probe.protocol import Job
from sphinxext_opdocs.probe.recording import privacy
from sphinxext_opdocs.probe.recording.call_data import CallData, tensors_of
from sphinxext_opdocs.probe.recording.private_scalars import names_a_handle, names_a_place
from sphinxext_opdocs.support import torch_internals

_COLLECTIVE = re.compile(
    # A namespace of such operators:
    r"^_?(c10d\w*|symm_mem|dtensor|\w*[nr]ccl\w*|profiler)::"
    # A word in the operator's name:
    r"|(::|_)(all_?(reduce|gather)|reduce_scatter|all_?to_?all|barrier|i?send|i?recv|nccl)(_|\.|$)"
)


def side_effect(job: Job) -> str | None:
    """Why the operator must not be called with made-up arguments, or None if it may be."""
    if reason := _effect_of_every_call(job):
        return reason
    if _declares_no_result(job):
        return "it returns nothing, so it exists for a side effect"
    if outside := outside_arguments(job):
        return f"its argument '{outside[0]}' refers to something outside the call"
    return None


def may_replay(job: Job, call: CallData) -> bool:
    """Whether a recorded call is harmless to make again."""
    if _effect_of_every_call(job) or privacy.references_in(call):
        return False
    if _declares_no_result(job):
        # It exists for a side effect, unless it writes to a tensor without saying so.
        return any(tensor.get("written") for tensor in tensors_of(call))
    return True


def outside_arguments(job: Job) -> list[str]:
    """The arguments that are named like a path or a handle, or that held one in a recorded call."""
    recorded: set[str] = set()
    for call in job.calls:
        recorded.update(privacy.references_in(call))
    return [
        argument.name
        for argument in job.overload.arguments
        if argument.name in recorded
        or (argument.parsed_type.base == "str" and names_a_place(argument.name))
        or (argument.parsed_type.is_integer and names_a_handle(argument.name))
    ]


def _effect_of_every_call(job: Job) -> str | None:
    """Why not even a recorded call of the operator may be made, or None."""
    types = [value.parsed_type for value in (*job.overload.arguments, *job.overload.returns)]
    if _COLLECTIVE.search(job.qualified):
        return "it communicates between processes"
    if not any(type_.holds_tensors or type_.base == "ScalarType" for type_ in types):
        return "it neither takes nor returns a tensor"
    if torch_internals.has_declared_effect(job.qualified):
        return "it is registered as having a side effect"
    return None


def _declares_no_result(job: Job) -> bool:
    overload = job.overload
    return not overload.returns and not any(argument.mutated for argument in overload.arguments)
