"""A valid call of each ``freshops`` operator. Run as a script, it makes each in one usual dtype.

Each function gives the arguments for a dtype of the operator's main input. Where a dtype needs
other options than the usual call has, the function passes them.
"""

from collections.abc import Callable
from typing import Any

import freshops
import torch
from torch import Tensor

F16, BF16, F32, I32 = torch.float16, torch.bfloat16, torch.float32, torch.int32


def data(dtype: torch.dtype, *shape: int) -> Tensor:
    """Multiples of 1/8 for floats, and small whole numbers otherwise."""
    values = torch.randint(0, 8, shape)
    return (values / 8 + 0.125 if dtype.is_floating_point or dtype.is_complex else values).to(dtype)


def real(dtype: torch.dtype) -> torch.dtype:
    return dtype.to_real() if dtype.is_complex else dtype


def boxes(dtype: torch.dtype, count: int) -> Tensor:
    corners = torch.randint(0, 20, (count, 2))
    return torch.cat([corners, corners + torch.randint(5, 20, (count, 2))], 1).to(dtype)


def gemm(t: torch.dtype) -> tuple[Any, ...]:
    scales = (torch.tensor([0.1]), torch.tensor([0.2])) if t == torch.int8 else ()
    return data(t, 2, 5, 32), data(t, 2, 32, 12), *scales


def scan(t: torch.dtype) -> tuple[Any, ...]:
    return data(t, 2, 6, 9), data(torch.complex128 if t == torch.float64 else torch.complex64, 6)


def coefficients(t: torch.dtype) -> tuple[Tensor, Tensor]:
    return torch.tensor([0.25, 0.5, 0.25]).to(t), torch.tensor([1, -0.5, 0.25]).to(t)


#: For each operator, the dtype in which the workload calls it, and its arguments for any dtype.
CALLS: dict[str, tuple[torch.dtype, Callable[[torch.dtype], tuple[Any, ...]]]] = {
    "softcap_logits_": (BF16, lambda t: (data(t, 3, 100), 30.0)),
    "penalise_repeats_": (
        F32,
        lambda t: (data(t, 3, 50), torch.rand(3, 50) > 0.7, torch.rand(3, 50) > 0.7, data(t, 3)),
    ),
    "min_p_filter": (F32, lambda t: (data(t, 5, 40), None, 0.3)),
    "route_tokens": (
        F16,
        lambda t: (torch.empty(7, 2), torch.empty(7, 2, dtype=I32), data(t, 7, 8), True),
    ),
    "sum_experts": (BF16, lambda t: (data(t, 7, 2, 32), torch.empty(7, 32, dtype=t))),
    "merge_attention": (
        F16,
        lambda t: (data(t, 5, 2, 16), data(F32, 5, 2), data(t, 5, 2, 16), data(F32, 5, 2)),
    ),
    "decode_attention": (
        BF16,
        lambda t: (
            *(data(t, 3, 2, 16), data(t, 3, 2, 10, 16), data(t, 3, 2, 10, 16)),
            torch.tensor([10, 4, 7], dtype=I32),
        ),
    ),
    "move_blocks": (
        F16,
        lambda t: (data(t, 6, 2, 8), data(t, 5, 2, 8), torch.tensor([[0, 3], [5, 1]])),
    ),
    "linear_w8": (BF16, lambda t: (data(t, 3, 64), data(torch.int8, 24, 64), data(t, 24))),
    "batched_gemm": (BF16, gemm),
    "quantise_groups": (F16, lambda t: (data(t, 3, 256), 128, torch.int8)),
    "hadamard": (F16, lambda t: (data(t, 3, 64), 0.125)),
    "causal_conv_step": (
        BF16,
        lambda t: (data(t, 2, 24), data(t, 2, 24, 4), data(F32, 24, 4), data(F32, 24), True),
    ),
    "diagonal_scan": (F32, scan),
    "pack_bits": (torch.bool, lambda t: (data(t, 37), "little")),
    "squared_relu": (F16, lambda t: (data(t, 5, 48),)),
    "row_absmax": (BF16, lambda t: (data(t, 5, 48),)),
    "box_overlaps": (
        F32,
        lambda t: (boxes(t, 6), boxes(t, 9), torch.zeros(6, 9, dtype=t), 0, False),
    ),
    "resize_image": (
        F32,
        lambda t: (data(t, 1, 3, 10, 12), [7, 9], "bilinear" if t.is_floating_point else "nearest"),
    ),
    "nv12_to_rgb": (torch.uint8, lambda t: (data(t, 12, 10),)),
    "normalise_image": (torch.uint8, lambda t: (data(t, 3, 8, 10), [2, 3, 4], [1.5, 2, 2.5])),
    "integral_image": (torch.uint8, lambda t: (data(t, 9, 11),)),
    "dilate": (torch.uint8, lambda t: (data(t, 9, 11), torch.ones(3, 3, dtype=torch.bool))),
    "farthest_points": (F32, lambda t: (data(t, 30, 3), 5)),
    "pool_voxels": (
        F32,
        lambda t: (data(I32, 20), data(t, 20, 6), 8, "mean" if t.is_floating_point else "max"),
    ),
    "focal_loss": (F32, lambda t: (data(t, 6, 10), data(torch.int64, 6), None, 2.0, 0.25)),
    "label_areas": (I32, lambda t: (data(t, 9, 11), 8)),
    "biquad": (F32, lambda t: (data(t, 2, 40), *coefficients(t))),
    "overlap_add": (torch.complex64, lambda t: (data(t, 6, 9), data(real(t), 16), 4)),
    "mel_energies": (F32, lambda t: (data(t, 6, 33), data(real(t), 33, 10))),
    "mu_law_encode": (F32, lambda t: (data(t, 2, 50),)),
    "greedy_ctc": (F32, lambda t: (data(t, 2, 12, 5), torch.tensor([12, 9], dtype=I32))),
    "edit_distance": (torch.int64, lambda t: (data(t, 9), data(t, 11))),
    "apply_gain": (F32, lambda t: (data(t, 2, 50), 6.0)),
    "sine_window": (F32, lambda t: (32,)),
}


def call(name: str, dtype: torch.dtype) -> Any:
    torch.manual_seed(0)
    options = {"dtype": dtype} if name == "sine_window" else {}
    return getattr(freshops.ops, name)(*CALLS[name][1](dtype), **options)


if __name__ == "__main__":
    for name, (usual_dtype, _) in CALLS.items():
        call(name, usual_dtype)
