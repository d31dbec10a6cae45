"""The child process that calls compiled kernels. The request and the answer are JSON."""

import itertools
import json
import sys
import warnings
from typing import Any

import torch

#: Kernels compare an integer with 0, 1 and 2, so these give every outcome.
INTEGERS = (-1, 0, 1, 2, 3)


def candidates(type_: str, dtypes: list[str], size: int) -> list[tuple[str | None, Any]]:
    """The values to try for an argument of the schema type *type_*, each with its dtype."""
    if type_ == "bool":
        return [(None, False), (None, True)]
    if type_ == "int":
        return [(None, value) for value in INTEGERS]
    tensors = [(name, torch.ones(size, size).to(getattr(torch, name))) for name in dtypes]
    if type_ == "Tensor[]":
        return [(name, [tensor, tensor]) for name, tensor in tensors]
    return [(None, None), *tensors] if type_ == "Tensor?" else tensors


def dtypes_that_run(
    operator: Any, arguments: dict[str, str], sizes: list[int], dtypes: list[str]
) -> dict[str, list[str]]:
    """For each tensor argument, the dtypes that it has in some call that does not raise."""
    ran: set[tuple[str, str]] = set()
    for size in sizes:
        choices = [candidates(type_, dtypes, size) for type_ in arguments.values()]
        for call in itertools.product(*choices):
            cells = {
                (name, dtype) for name, (dtype, _) in zip(arguments, call, strict=True) if dtype
            }
            if cells <= ran:
                continue
            try:
                operator(*(value for _, value in call))
            except Exception:  # each class of C++ exception becomes another
                continue
            ran |= cells
    tensors = [name for name, type_ in arguments.items() if type_.startswith("Tensor")]
    return {name: [dtype for dtype in dtypes if (name, dtype) in ran] for name in tensors}


def main() -> None:
    request = json.load(sys.stdin)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.ops.load_library(request["library"])
    operators = getattr(torch.ops, request["namespace"])
    truth = {
        name: dtypes_that_run(getattr(operators, name).default, arguments, sizes, request["dtypes"])
        for name, arguments, sizes in request["kernels"]
    }
    json.dump(truth, sys.stdout)


if __name__ == "__main__":
    main()
