"""Derive dtype answers for aten overloads from torch's own OpInfo tests, to judge the prober by.

    python benchmarks/opinfo_truth.py truth.json     # needs expecttest

A sample counts when it makes exactly one aten call on tensors that are neither empty nor scalar.
A cell is true when OpInfo declares the dtype and such a call ran, and false when it does not and
every such call failed. Contested cells are left out.
"""

import contextlib
import itertools
import json
import os
import pickle
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from sphinxext_opdocs.model import dtypes

SAMPLES_PER_DTYPE = 25
Observation = tuple[str, str, bool, bool]  # overload, dtype, declared, ran


class Calls(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.seen: list[tuple[Any, list[Any], bool]] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        values = tree_leaves((args, kwargs))
        self.seen.append((func, values, False))
        result = func(*args, **(kwargs or {}))
        self.seen[-1] = (func, values, True)
        return result


def observe(info: Any) -> list[Observation]:
    found = []
    for name, variant in itertools.product(
        dtypes.COMMON, filter(None, [info.op, info.inplace_variant])
    ):
        dtype = getattr(torch, name)
        try:
            samples = list(itertools.islice(info.sample_inputs("cpu", dtype), SAMPLES_PER_DTYPE))
        except Exception:
            continue
        declared = dtype in info.supported_dtypes("cpu")
        for sample in samples:
            if variant is not info.op and sample.broadcasts_input:
                continue
            # Inference mode shows composite operators before they are taken apart.
            with torch.inference_mode(), Calls() as calls, contextlib.suppress(Exception):
                variant(sample.input, *sample.args, **sample.kwargs)
            if len(calls.seen) != 1:
                continue
            [(func, values, ran)] = calls.seen
            tensors = [value for value in values if isinstance(value, torch.Tensor)]
            if not tensors or any(isinstance(value, torch.dtype) for value in values):
                continue
            if (
                tensors[0].numel() > 1
                and all(t.numel() for t in tensors)
                and tensors[0].dtype == dtype
            ):
                found.append((func.name(), name, declared, ran))
    return found


def observe_apart(info: Any) -> list[Observation]:
    """In a process of its own, since unsupported dtypes crash some kernels."""
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        with os.fdopen(reading, "rb") as stream:
            data = stream.read()
        os.waitpid(child, 0)
        return pickle.loads(data) if data else []
    try:
        with os.fdopen(writing, "wb") as stream:
            stream.write(pickle.dumps(observe(info)))
    finally:
        os._exit(0)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    cells: dict[tuple[str, str], set[tuple[bool, bool]]] = defaultdict(set)
    for info in op_db:
        for overload, dtype, declared, ran in observe_apart(info):
            cells[overload, dtype].add((declared, ran))
    truth: dict[str, dict[str, bool]] = defaultdict(dict)
    for (overload, dtype), seen in sorted(cells.items()):
        if (True, True) in seen or seen == {(False, False)}:
            truth[overload][dtype] = (True, True) in seen
    Path(sys.argv[1]).write_text(json.dumps(truth, indent=0))


if __name__ == "__main__":
    main()
