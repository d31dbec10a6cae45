import torch
from torch import Tensor


@torch.library.custom_op("mylib::blur", mutates_args=())
def blur(image: Tensor, radius: int = 1) -> Tensor:
    """Average each pixel with its neighbours.

    Args:
        image: Of shape ``(channels, height, width)``.
        radius: How far to look.
    """
    return torch.nn.functional.avg_pool2d(image, 2 * radius + 1, stride=1, padding=radius)


@torch.library.custom_op("mylib::invert", mutates_args=())
def invert(mask: Tensor) -> Tensor:
    return ~mask
