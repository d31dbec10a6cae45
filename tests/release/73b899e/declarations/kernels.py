import torch
from torch import Tensor

lib = torch.library.Library("kernels", "FRAGMENT")


@torch.library.custom_op("kernels::soften", mutates_args=())
def soften(x: Tensor, dim: int = 0) -> Tensor:
    """Turn scores into shares.

    Args:
        x: The scores.
        dim: Where they add up to one.
        seed: Long gone.

    Returns:
        The shares.
    """
    return x.softmax(dim)


def define(schema, kernel, tags=()):
    lib.define(schema, tags=tags)
    lib.impl(schema.partition("(")[0], kernel, "CompositeImplicitAutograd")


define(
    "cap(Tensor self, Scalar limit=1) -> Tensor",
    lambda self, limit=1: self.clamp(0, limit),
    (torch.Tag.pointwise, torch.Tag.pt2_compliant_tag),
)
define(
    "cap.out(Tensor self, Scalar limit=1, *, Tensor(a!) out) -> Tensor(a!)",
    lambda self, limit=1, *, out: torch.clamp(self, 0, limit, out=out),
)
define(
    "cap_(Tensor(a!) self, Scalar limit=1) -> Tensor(a!)",
    lambda self, limit=1: self.clamp_(0, limit),
)
define(
    "ramp(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
    lambda n, *, dtype=None, layout=None, device=None, pin_memory=None: torch.arange(
        n, dtype=dtype
    ),
)
define(
    "ramp.out(int n, *, Tensor(a!) out) -> Tensor(a!)", lambda n, *, out: torch.arange(n, out=out)
)
lib.define("Unbuilt(Tensor x) -> Tensor")
torch.ops.kernels.cap.__doc__ = (
    "Keep values under a limit.\n\n:param input: The values.\n:param out: Where they go."
)
torch.ops.kernels.cap_.__doc__ = "The same, in place."
