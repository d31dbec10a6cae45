"""A small operator library, defined in each of the ways that torch offers from Python."""

import torch
from torch import Tensor


@torch.library.custom_op("tinyvision::box_area", mutates_args=())
def box_area(boxes: Tensor, *, inclusive: bool = False) -> Tensor:
    """Compute the area of each box.

    Args:
        boxes: Corners as ``(x1, y1, x2, y2)``, of shape ``(N, 4)``.
        inclusive: Count the last row and column, as pixel coordinates do.

    Returns:
        The areas, of shape ``(N,)``.

    Example:
        >>> box_area(torch.tensor([[0, 0, 2, 3]]))
        tensor([6])
    """
    if boxes.dim() != 2 or boxes.shape[1] != 4:
        raise ValueError("boxes must have shape (N, 4)")
    sides = boxes[:, 2:] - boxes[:, :2] + int(inclusive)
    return sides[:, 0] * sides[:, 1]


@torch.library.custom_op("tinyvision::adjust_gamma", mutates_args=())
def adjust_gamma(image: Tensor, gamma: float = 2.2, gain: float = 1.0) -> Tensor:
    """Raise every pixel to a power.

    Values of ``gamma`` above 1 darken the shadows. To cap the result, follow it with
    :op:`tinyvision::saturate`.

    Parameters
    ----------
    image : Tensor
        Pixels between 0 and 1, in any shape.
    gamma : float
        The exponent.
    gain : float
        Multiplies the result.
    """
    if not image.is_floating_point():
        raise TypeError("image must have a floating-point dtype")
    return gain * image**gamma


def _save_inputs(ctx, inputs, output):
    image, ctx.gamma, ctx.gain = inputs
    ctx.save_for_backward(image)


def _gamma_backward(ctx, gradient):
    [image] = ctx.saved_tensors
    return gradient * ctx.gain * ctx.gamma * image ** (ctx.gamma - 1), None, None


adjust_gamma.register_autograd(_gamma_backward, setup_context=_save_inputs)


@torch.library.custom_op("tinyvision::apply_palette", mutates_args=())
def apply_palette(palette: Tensor, labels: Tensor) -> Tensor:
    """Replace each label by its colour.

    .. deprecated:: 1.0
       Index the palette instead.

    :param palette: One row for each colour.
    :param labels: Row numbers, as ``int32`` or ``int64``.
    :returns: A colour for each label, in the palette's dtype.
    """
    return torch.nn.functional.embedding(labels, palette)


_library = torch.library.Library("tinyvision", "FRAGMENT")


def _define(schema, kernel):
    _library.define(schema)
    _library.impl(schema.partition("(")[0], kernel, "CompositeImplicitAutograd")


_define(
    "saturate(Tensor self, Scalar limit=1) -> Tensor",
    lambda self, limit=1: self.clamp(0, limit),
)
_define(
    "saturate.out(Tensor self, Scalar limit=1, *, Tensor(a!) out) -> Tensor(a!)",
    lambda self, limit=1, *, out: torch.clamp(self, 0, limit, out=out),
)
_define(
    "saturate_(Tensor(a!) self, Scalar limit=1) -> Tensor(a!)",
    lambda self, limit=1: self.clamp_(0, limit),
)
_define(
    "pixel_loss(Tensor image, Tensor target, int reduction=Mean) -> Tensor",
    torch.ops.aten.l1_loss,
)
