"""How an overload runs on a device: by a kernel of its own, by other operators, or elsewhere."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.model import Availability, Status
from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import NO_INPUT, Refusal, Trials, foreign_code
from sphinxext_opdocs.support.torch_internals import TO_CPU, reaching_device, serving_key

#: These only make room for a result, or move it there.
_PLUMBING = re.compile(
    r"aten::(empty|resize_|copy_|_copy_from|as_strided|view|_reshape_alias|detach)"
)


def fallback_only_raises(trials: Trials, recipes: list[Recipe]) -> bool:
    """The device gives one error whatever the call, and it is not what the CPU says."""
    if serving_key(trials.job.qualified, trials.device) != "fallback":
        return False
    outcomes = [o for o in map(trials.attempt, recipes) if o.source != NO_INPUT]
    if len({o.kind for o in outcomes}) != 1 or not outcomes[0].is_refusal:
        return False
    on_cpu = trials.run(lambda: trials.observe(recipes[0], "cpu").outcome())
    return on_cpu.kind[0] != outcomes[0].kind[0] or "Could not run" in on_cpu.message


def with_status(row: Availability, trials: Trials, recipes: Iterable[Recipe]) -> Availability:
    name, device = trials.job.qualified, trials.device
    key = serving_key(name, device)
    if not key.startswith("Composite") and row.no_kernel:
        return replace(row, status="unsupported" if row.unsupported else "")
    if key == "fallback":
        return replace(row, status="fallback")
    if not key:  # its work is done in an autograd kernel, or on sparse tensors
        return replace(row, status="native" if row.call else "")
    is_certain = key == "own" and device == "cpu"
    traces = (trials.run(partial(_trace, trials, r)).written for r in recipes if not is_certain)
    leaves = list(dict.fromkeys(leaf for trace in traces for leaf in trace))
    if key == "own":
        return replace(row, status="fallback" if TO_CPU in leaves else "native")
    # In a call that works, what has no dense kernel was served by a sparse or quantized one.
    missing = ("fallback",) if row.call else ("fallback", "")
    lacking = [leaf for leaf in leaves if serving_key(leaf, device) in missing]
    working = {_base(leaf) for leaf in leaves if not _PLUMBING.match(leaf)} - {_base(TO_CPU)}
    if working != {_base(name)}:
        needs = tuple(leaf.removeprefix("aten::") for leaf in lacking)
        return replace(row, status="decomposed", needs=needs)
    # It only calls another form of itself, such as its `out=`.
    elsewhere: Status = "fallback" if row.call else "unsupported"
    return replace(row, status=elsewhere if lacking or TO_CPU in leaves else "native")


def _trace(trials: Trials, recipe: Recipe) -> Outcome:
    """``written`` has the operators that reached the device, also if one of them failed."""
    leaves: list[str] = []
    arguments = trials.arguments(recipe)
    with (
        contextlib.suppress(Refusal),
        foreign_code(),
        reaching_device(trials.device, leaves.append),
    ):
        trials.operator(**arguments)
    return Outcome("ran", written=tuple(dict.fromkeys(leaves)))


def _base(qualified: str) -> str:
    return qualified.partition(".")[0].removesuffix("_")
