"""Watching the memory after an input, which a kernel that checks no shapes may read or write."""

from __future__ import annotations

import torch

from sphinxext_opdocs.probe.running import tensors

#: So many bytes after each input are watched.
_MARGIN_BYTES = 4096


def add_margin(tensor: torch.Tensor, byte: int) -> torch.Tensor:
    """Move a dense tensor into a larger block of memory, and return the rest of that block."""
    if tensor.layout != torch.strided or tensor.is_quantized:
        return torch.empty(0)
    margin = torch.full((_MARGIN_BYTES,), byte, dtype=torch.uint8)
    memory = torch.cat([tensors.as_bytes(tensor.cpu()).flatten(), margin]).to(tensor.device)
    tensor.data = memory.view(tensor.dtype)[: tensor.numel()].view(tensor.shape)
    return memory[-_MARGIN_BYTES:]
