"""torch's rule for the dtype in which it combines two tensors."""

from __future__ import annotations

import torch


def promoted(first: str, second: str) -> str:
    result = torch.promote_types(getattr(torch, first), getattr(torch, second))
    return str(result).removeprefix("torch.")
