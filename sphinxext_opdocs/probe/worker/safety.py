"""Operators that are not called unless the user supplies the call."""

from __future__ import annotations

import re

from sphinxext_opdocs.probe.protocol import Job
from sphinxext_opdocs.support import torch_internals

_COLLECTIVE = re.compile(
    r"^_?(c10d\w*|symm_mem|dtensor|\w*[nr]ccl\w*|profiler)::"
    r"|(::|_)(all_?(reduce|gather)|reduce_scatter|all_?to_?all|barrier|i?send|i?recv|nccl)(_|\.|$)"
)
_OUTSIDE_NAME = re.compile(
    r"(?i)(^|_)(file(name|path)?|fname|path(name)?|dir(ectory|name)?|folder|ur[li]|addr(ess)?"
    r"|host(name)?|endpoint|socket|group(?!s)|tag|cmd|command)s?(_|$)"
)
_OF_TENSORS = re.compile(r".*Tensor|ScalarType")
_HANDLE_NAME = re.compile(r"(?i)(^|_)(ptrs?|pointer|addr(ess)?|handle|fd|pid|port|comm)$")


def side_effect(job: Job) -> str | None:
    """Why the operator may reach outside its tensors, if it may."""
    overload = job.overload
    if _COLLECTIVE.search(job.qualified):
        return "it communicates between processes"
    if not any(_OF_TENSORS.match(value.type) for value in (*overload.arguments, *overload.returns)):
        return "it neither takes nor returns a tensor"
    if not overload.returns and not any(argument.mutated for argument in overload.arguments):
        return "it returns nothing, so it exists for a side effect"
    for argument in overload.arguments:
        names_outside = argument.type.startswith("str") and _OUTSIDE_NAME.search(argument.name)
        is_handle = "int" in argument.type.lower() and _HANDLE_NAME.search(argument.name)
        if names_outside or is_handle:
            return f"its argument '{argument.name}' refers to something outside the call"
    if torch_internals.has_declared_effect(job.qualified):
        return "it is registered as having a side effect"
    return None
