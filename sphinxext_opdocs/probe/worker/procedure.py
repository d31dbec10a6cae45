"""Measuring one overload on one device, from start to finish."""

from __future__ import annotations

import contextlib
import platform
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import torch

from sphinxext_opdocs.model import Availability, dtypes
from sphinxext_opdocs.probe.protocol import ASK_FOR_SAMPLE, Job, Measurement
from sphinxext_opdocs.probe.worker import candidates, cells, recipes, roles, safety, search
from sphinxext_opdocs.probe.worker.autograd import Arguments, differentiate
from sphinxext_opdocs.probe.worker.cells import Cell
from sphinxext_opdocs.probe.worker.samples import SampleFunction, Samples
from sphinxext_opdocs.probe.worker.search import Call
from sphinxext_opdocs.probe.worker.trials import Trials, flatten
from sphinxext_opdocs.support import importing, torch_internals

DTYPES = tuple(name for name in dtypes.MEASURED if hasattr(torch, name))
_SOFTWARE = f"torch {torch.__version__}"
_GRADIENT_DTYPES = ("float32", "float64", "complex64", "complex128", "bfloat16", "float16")


def warm_up() -> None:
    """Do once what every forked worker would repeat."""
    torch.set_num_threads(1)
    torch_internals.has_declared_effect("aten::abs")
    _origin("cpu")
    for dtype, rank, fill in product(DTYPES, (1, 2, 3, 4), ("varied", "steps")):
        tensor = recipes.build(
            recipes.TensorSpec((candidates.SIDE,) * rank, fill=fill), "cpu", dtype
        )
    try:
        torch.ops.aten.mm.default(tensor, tensor)  # the first C++ exception is slow
    except RuntimeError as error:
        importing.raised_at(error)


def measure(job: Job, journal: Path, samples: SampleFunction | None) -> Measurement:
    row = Availability(job.device, "measured")
    if not _is_present(job.device):
        return Measurement(replace(row, note=f"Not measured: there was no {job.device} device."))
    row = replace(row, origin=_origin(job.device), software=_SOFTWARE)
    is_dense = torch_internals.has_dense_kernel(job.qualified, job.device)
    layouts = [] if is_dense else torch_internals.other_layouts(job.qualified, job.device)
    if not is_dense and not any(key.startswith("Sparse") for key in layouts):
        return _without_kernel(replace(row, evidence="registered"), job.qualified)
    with contextlib.closing(Trials(job, journal)) as trials:
        sampled = (
            _from_samples(job, trials, row, Samples(samples, job, trials)) if samples else None
        )
        found = sampled or _from_search(job, trials, row)
    if is_dense:
        return found
    if not found.availability.supported:
        return _without_kernel(replace(row, evidence="registered"), job.qualified)
    note = f"No dense kernel for {job.device}; measured with sparse tensors."
    return replace(found, availability=replace(found.availability, note=note))


def _without_kernel(row: Availability, qualified: str) -> Measurement:
    """With a kernel for another layout, some dtypes do work, and we cannot tell which."""
    if layouts := torch_internals.other_layouts(qualified, row.device):
        note = f"Not measured: its kernels are for {', '.join(layouts)}."
        return Measurement(replace(row, no_kernel=True, note=note))
    return Measurement(replace(row, no_kernel=True, unsupported=DTYPES))


def _from_samples(
    job: Job, trials: Trials, row: Availability, samples: Samples
) -> Measurement | None:
    found = samples.judge(DTYPES)
    if not found:
        return None
    row = _with_cells(row, found)
    if not row.supported:
        reason = found["float32"].reason.rstrip(".")
        return Measurement(
            replace(row, note=f"No supplied sample ran ({reason}). Correct the sample.")
        )
    dtype = next((name for name in _GRADIENT_DTYPES if name in row.supported), row.supported[0])
    values, varied = samples.describe(dtype)
    row = replace(row, call=f"{job.qualified.partition('::')[2]}({values})", varied=varied)
    tensors = [
        name
        for name, value in samples.arguments(dtype).items()
        if any(True for _ in flatten(value))
    ]
    inputs = dict.fromkeys(tensors, partial(samples.arguments, dtype))
    return Measurement(row, *differentiate(trials, inputs))


def _from_search(job: Job, trials: Trials, row: Availability) -> Measurement:
    unbuildable = [operand for operand in trials.operands if not candidates.can_build(operand)]
    reason = safety.side_effect(job)
    if not reason and unbuildable:
        reason = f"no value could be made for '{unbuildable[0].name}'"
    if reason:
        return Measurement(replace(row, note=f"Not called: {reason}. {ASK_FOR_SAMPLE}"))
    finder = search.Search(trials)
    call = finder.find()
    if call is None and finder.without_kernel:
        return _without_kernel(row, finder.without_kernel)
    if call is None:
        note = f"No working call was found. {ASK_FOR_SAMPLE}"
        return Measurement(replace(row, note=note, errors=(("float32", finder.first_error),)))

    call = roles.settle(trials, call)
    values = ", ".join(f"{name}={recipes.describe(value)}" for name, value in call.recipe.items())
    varied = recipes.varied_names(call.recipe) or trials.varied_outs
    row = replace(row, call=f"{job.qualified.partition('::')[2]}({values})", varied=tuple(varied))
    if not varied:
        return Measurement(replace(row, note="It runs, but no argument sets a dtype."), "no")
    row = _with_cells(row, {dtype: cells.judge(trials, call, dtype) for dtype in DTYPES})
    if job.sibling:
        return Measurement(row, "no")  # torch refuses out= for tensors that need gradients
    return Measurement(row, *differentiate(trials, _gradient_inputs(trials, call, row)))


def _with_cells(row: Availability, found: dict[str, Cell]) -> Availability:
    return replace(
        row,
        supported=tuple(dtype for dtype, cell in found.items() if cell.answer == "yes"),
        unsupported=tuple(dtype for dtype, cell in found.items() if cell.answer == "no"),
        errors=tuple((dtype, cell.reason) for dtype, cell in found.items() if cell.reason),
    )


def _gradient_inputs(trials: Trials, call: Call, row: Availability) -> dict[str, Arguments]:
    dtype = next((name for name in _GRADIENT_DTYPES if name in row.supported), call.dtype)
    inputs: dict[str, Arguments] = {}
    for operand in trials.operands:
        if operand.base != "Tensor":
            continue
        recipe = call.recipe
        if not recipes.first_tensor(recipe.get(operand.name)):
            values = candidates.alternatives(operand, recipe, candidates.Clues())
            given = ({**recipe, operand.name: v} for v in values if recipes.first_tensor(v))
            recipe = next((r for r in given if trials.attempt(r, dtype).worked), {})
        if recipe:
            inputs[operand.name] = partial(trials.arguments, recipe, dtype)
    return inputs


def _is_present(device: str) -> bool:
    try:
        torch.zeros(1, device=device)
    except Exception:  # each backend has its own way to say so
        return False
    return True


def _origin(device: str) -> str:
    if device.startswith("cuda"):
        hardware = torch.cuda.get_device_name(device)
    else:
        hardware = torch.backends.cpu.get_cpu_capability() if device == "cpu" else device
    return f"{_SOFTWARE}, {platform.system()} {platform.machine()}, {hardware}"
