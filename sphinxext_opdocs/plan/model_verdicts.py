"""Whether one call of a model runs on one device, and why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from sphinxext_opdocs.graphs.calls import UNKNOWN_DTYPE, Call
from sphinxext_opdocs.graphs.targets import CallName, Target, name_of
from sphinxext_opdocs.model import Availability, Overload
from sphinxext_opdocs.model.type_variables import allowed_by_type

Verdict = Literal["blocked", "unknown", "falls back", "runs"]
#: The worst comes first. A call that is made of several has the worst of their verdicts.
VERDICTS: tuple[Verdict, ...] = ("blocked", "unknown", "falls back", "runs")
Cause = Literal[
    "unknown-operator",
    "no-row",
    "no-status",
    "no-kernel",
    "opset-too-new",
    "opset-too-old",
    "fallback",
    "dtype-refused",
    "wrong-numbers",
    "dtype-unknown",
    "dtype-not-in-model",
    "other-argument",
    "overloads-differ",
    "decomposed-early",
    "kernel",
]


@dataclass(frozen=True)
class Ground:
    """What one row says about one call, which may be a part of the model's call."""

    verdict: Verdict
    cause: Cause
    operator: str
    row: Availability | None = None
    dtype: str = ""
    #: The argument that has the dtype, or for ``decomposed-early`` the function that is listed.
    subject: str = ""


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=VERDICTS.index, default="runs")


def verdict_of(grounds: Iterable[Ground]) -> Verdict:
    """Without any grounds, the call computes nothing, as a dropout in evaluation does."""
    return worst(ground.verdict for ground in grounds)


def grounds_for(call: Call, device: str, targets: Mapping[CallName, Target]) -> tuple[Ground, ...]:
    target = targets[name_of(call)]
    if not target.overloads:
        return (Ground("unknown", "unknown-operator", target.label),)
    by_overload = [
        tuple(dict.fromkeys(_of_overload(call, overload, device, targets)))
        for overload in target.overloads
    ]
    if len(set(map(verdict_of, by_overload))) > 1:
        return (Ground("unknown", "overloads-differ", target.label),)
    return by_overload[0]


def _of_overload(
    call: Call, overload: Overload, device: str, targets: Mapping[CallName, Target]
) -> Iterator[Ground]:
    label = targets[name_of(call)].label
    row = next((row for row in overload.availability if row.device == device), None)
    if row is None:
        yield Ground("unknown", "no-row", label)
        return
    own = _by_row(Ground("runs", "kernel", label, row), row, call, overload)
    parts = call.parts
    if parts is None or not row.may_be_composite or any(name_of(p) not in targets for p in parts):
        yield own
        return
    # A row is about the calls that were traced for it. The parts are those of this very call.
    of_parts = [ground for part in parts for ground in grounds_for(part, device, targets)]
    yield from of_parts
    # But a composite may take another branch on the device than on meta, as `lstm` does.
    has_failed = own.verdict == "blocked" and row.evidence != "inferred"
    if has_failed and verdict_of(of_parts) != "blocked":
        yield replace(own, verdict="unknown")


def _by_row(runs: Ground, row: Availability, call: Call, overload: Overload) -> Ground:
    """*runs* is the ground for a call that does run, and is changed for one that does not."""
    if 0 < row.newest_opset < call.opset:
        return replace(runs, verdict="blocked", cause="opset-too-new")
    if 0 < call.opset < row.oldest_opset:
        return replace(runs, verdict="blocked", cause="opset-too-old")
    if row.status == "unsupported":
        return replace(runs, verdict="blocked", cause="no-kernel")
    data_dtypes = _main_dtypes(call, overload, row)
    for dtype in data_dtypes:
        if row.answer(dtype) in ("no", "suspect"):
            cause: Cause = "dtype-refused" if row.answer(dtype) == "no" else "wrong-numbers"
            return replace(runs, verdict="blocked", cause=cause, dtype=dtype)
    # A snapshot of an earlier release says "decomposed" even where a part falls back.
    if row.status == "fallback" or (row.status and row.needs and row.supported):
        return replace(runs, verdict="falls back", cause="fallback")
    if row.needs or not (row.status or row.supported):
        return replace(runs, verdict="unknown", cause="no-status")
    for dtype in data_dtypes:
        if row.answer(dtype) == "unknown":
            cause = "dtype-not-in-model" if dtype == UNKNOWN_DTYPE else "dtype-unknown"
            return replace(runs, verdict="unknown", cause=cause, dtype=dtype)
    for argument, dtype in _named_inputs(call, overload):
        if dtype not in data_dtypes and not _takes(row, argument, dtype, data_dtypes):
            return replace(
                runs, verdict="unknown", cause="other-argument", dtype=dtype, subject=argument
            )
    return replace(runs, dtype=data_dtypes[0] if data_dtypes else "")


def _main_dtypes(call: Call, overload: Overload, row: Availability) -> list[str]:
    """The dtypes that a row's columns are about. A list of names may give none."""
    inputs = _named_inputs(call, overload)
    if overload.constraints:
        variable = next(iter(allowed_by_type(overload)), "")
        names = [argument.name for argument in overload.arguments if argument.type == variable]
    else:
        names = list(row.varied[:1])
    if given := [dtype for name, dtype in inputs if name in names]:
        return list(dict.fromkeys(given))
    if names or not inputs or overload.constraints:  # T is the dtype of the result
        return list(call.results[:1]) or [dtype for _, dtype in inputs[:1]]
    # A vendor's list does not say which tensor it is about, so it has to cover all the data.
    every = [*(dtype for _, dtype in inputs), *call.results]
    floats = [dtype for dtype in every if "float" in dtype or "complex" in dtype]
    first = [] if floats and every[0] == "bool" else every[:1]
    return list(dict.fromkeys(first + floats))


def _named_inputs(call: Call, overload: Overload) -> list[tuple[str, str]]:
    """ONNX gives its inputs by position, and the last declared one may stand for several."""
    declared = [argument.name for argument in overload.arguments if not argument.attribute]
    return [
        (
            declared[min(int(name), len(declared) - 1)] if name.isdecimal() and declared else name,
            dtype,
        )
        for name, dtype in call.inputs
    ]


def _takes(row: Availability, argument: str, dtype: str, data_dtypes: list[str]) -> bool:
    """Whether a further tensor may have *dtype*. A row that omits it is no objection."""
    if taken := dict(row.arguments).get(argument):
        return dtype in taken
    if row.evidence == "measured" and argument in (*row.varied, *row.followers):
        # Mixtures are measured beside one T. A pair that ran is taken to run the other way round.
        mixes = (mix for mix in row.mixes if mix.argument == argument)
        return any(
            {dtype, *data_dtypes} <= {mix.beside, *mix.dtypes} or dtype in mix.dtypes
            for mix in mixes
        )
    return True
