"""How an overload runs on a device: by its own kernel, by other operators, or by a fallback."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.model import Availability, Status
from sphinxext_opdocs.model.records import family_of
from sphinxext_opdocs.probe.outcomes import Failure, Outcome
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import (
    MAKING_THE_INPUT,
    ForeignError,
    Trials,
    foreign_code,
)
from sphinxext_opdocs.support.torch_internals import (
    TO_CPU,
    may_run_in_autograd,
    reaching_device,
    serving_key,
)

#: These operators compute nothing. They only make room for a result, or move it there.
_BOOKKEEPING = re.compile(
    r"aten::(empty|resize_|copy_|_copy_from|as_strided|view|_reshape_alias|detach)"
)
_ALLOCATING = re.compile(r"aten::(empty|resize_)")


def fallback_only_raises(trials: Trials, guesses: list[Recipe]) -> bool:
    """Whether the overload goes to the device's fallback, and that does nothing but raise.

    The sign is that all *guesses* get the same error, and that the CPU answers otherwise.
    """
    if serving_key(trials.job.qualified, trials.device) != "fallback":
        return False
    outcomes = [o for o in map(trials.attempt, guesses) if o.source != MAKING_THE_INPUT]
    error_kinds = {outcome.error_kind for outcome in outcomes}
    if len(error_kinds) != 1 or not outcomes[0].is_refusal:
        return False
    if _ends_in_autograd(trials, guesses):  # the error is that kernel's, and not the fallback's
        return False
    on_cpu = Outcome.of(trials.run(lambda: trials.observe(guesses[0], "cpu").outcome()))
    cpu_lacks_kernel_too = "Could not run" in on_cpu.message
    return on_cpu.general_message != outcomes[0].general_message or cpu_lacks_kernel_too


def with_status(
    row: Availability, trials: Trials, calls: Sequence[Recipe], has_parts: bool
) -> Availability:
    """*row* with its ``status`` and ``needs``. If the dispatcher cannot tell, *calls* are run.

    *has_parts* says that it is known to call other operators, which may be composites too.
    """
    key = serving_key(trials.job.qualified, trials.device)
    if key.startswith("Composite"):
        return _with_status_of_composite(row, trials, _reached_operators(trials, calls), has_parts)
    if row.no_kernel:
        return replace(row, status="unsupported" if row.unsupported else "")
    if key == "fallback" and not _ends_in_autograd(trials, calls):
        return replace(row, status="fallback")
    # With no dense kernel, only a working call shows that an autograd or sparse one does the work.
    if key != "own" and not row.call:
        return replace(row, status="")
    # A kernel serves the device, but it may hand the work to the CPU.
    uses_cpu = trials.device != "cpu" and TO_CPU in _reached_operators(trials, calls)
    return replace(row, status="fallback" if uses_cpu else "native")


def _ends_in_autograd(trials: Trials, calls: Sequence[Recipe]) -> bool:
    """Whether the overload has an autograd kernel that passes none of *calls* on to the device.

    The dispatcher runs that kernel first. The device's fallback runs only if it redispatches.
    """
    qualified = trials.job.qualified
    if not may_run_in_autograd(qualified, trials.device):
        return False
    return qualified not in _reached_operators(trials, calls)


def _with_status_of_composite(
    row: Availability, trials: Trials, reached: list[str], has_parts: bool
) -> Availability:
    has_working_call = bool(row.call)
    # If the call works, an operator with no dense kernel was served by a sparse or quantized one.
    keys_without_kernel = ("fallback",) if has_working_call else ("fallback", "")
    lacking = [name for name in reached if serving_key(name, trials.device) in keys_without_kernel]

    computing = {family_of(name) for name in reached if not _BOOKKEEPING.match(name)}
    computing.discard(family_of(TO_CPU))
    # If it only calls another form of itself, such as its `out=`, it has the status of that.
    is_one_operator = computing == {trials.job.family}
    needs = () if is_one_operator else tuple(name.removeprefix("aten::") for name in lacking)
    status: Status
    if lacking or TO_CPU in reached:
        status = "fallback" if has_working_call else "unsupported"
    elif row.no_kernel and row.unsupported:
        status = "unsupported"
    elif is_one_operator:
        status = "native"
    elif not has_working_call:
        status = ""  # a trace ends at the first error, so other parts may be missing
    else:
        does_own_work = not has_parts and all(map(_ALLOCATING.match, reached))
        status = "native" if does_own_work else "decomposed"
    return replace(row, status=status, needs=needs, composite=True)


def _reached_operators(trials: Trials, calls: Sequence[Recipe]) -> list[str]:
    """The operators that reach the device in any of *calls*, each once."""
    reached = []
    for recipe in calls:
        traced = trials.run(partial(_trace, trials, recipe))
        if not isinstance(traced, Failure):
            reached += traced
    return list(dict.fromkeys(reached))


def _trace(trials: Trials, recipe: Recipe) -> list[str]:
    """The operators that reach the device in one call, up to the first one that raises."""
    reached: list[str] = []
    arguments = trials.arguments(recipe)
    with (
        contextlib.suppress(ForeignError),
        foreign_code(),
        reaching_device(trials.device, reached.append),
    ):
        trials.operator(**arguments)
    return list(dict.fromkeys(reached))
