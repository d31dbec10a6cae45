"""Check each answer in ``truth.json`` by making the workload's call in that dtype.

python benchmarks/fresh/check_truth.py
"""

import json
import sys
from pathlib import Path

import torch
import workload


def is_wrong(name: str, dtype: torch.dtype) -> bool:
    """Whether the result is far from that of the same values in float32."""
    torch.manual_seed(0)
    first, *rest = workload.CALLS[name][1](dtype)
    operator = getattr(workload.freshops.ops, name)
    got, expected = operator(first, *rest), operator(first.real.float(), *rest)
    return not torch.allclose(got.float(), expected, rtol=0.05)


def answer(name: str, dtype: torch.dtype, *, compare: bool) -> bool | str:
    try:
        workload.call(name, dtype)
    except (RuntimeError, AssertionError):
        return False
    return "suspect" if compare and is_wrong(name, dtype) else True


def main() -> int:
    truth = json.loads(Path(__file__).with_name("truth.json").read_text())
    faults = 0
    for name, cells in truth.items():
        for dtype, label in cells.items():
            found = answer(name, getattr(torch, dtype), compare="suspect" in cells.values())
            if found != label:
                faults += 1
                print(f"{name} {dtype}: labelled {label}, but the call gives {found}")
    print(f"{len(truth)} operators, {sum(map(len, truth.values()))} cells, {faults} contradicted")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
