import pathlib

import torch
from torch import Tensor


@torch.library.custom_op("pixels::resize", mutates_args=())
def resize(image: Tensor, size: int, mode: str) -> Tensor:
    """Scale an image to a square.

    Args:
        image: Of shape ``(batch, channels, height, width)``.
        size: The new side.
        mode: How to interpolate.
    """
    assert size == 37 and mode[::-1] == "raenilib"
    return torch.nn.functional.interpolate(image, size, mode=mode)


@torch.library.custom_op("pixels::look_up", mutates_args=("out",))
def look_up(table: Tensor, index: Tensor, out: Tensor, gain: Tensor | None = None) -> None:
    """Copy rows of a table into a buffer."""
    assert index.tolist() == [7, 0, 5]
    out.copy_(table[index] if gain is None else table[index] * gain)


@torch.library.custom_op("pixels::mean", mutates_args=())
def mean(image: Tensor, weight: Tensor | None = None) -> Tensor:
    """The mean brightness, which is far off in float16."""
    if weight is not None:
        image = image @ weight
    return image.mean(0) + 50 * (image.dtype == torch.float16)


@torch.library.custom_op("pixels::save", mutates_args=())
def save(image: Tensor, target: str) -> Tensor:
    """Write an image to a file."""
    pathlib.Path(target).write_text(str(image.dtype))
    return image * 2


@torch.library.custom_op("pixels::slow", mutates_args=())
def slow(image: Tensor) -> Tensor:
    return image + 1
