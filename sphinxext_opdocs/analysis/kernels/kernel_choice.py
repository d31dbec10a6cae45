"""Which of an overload's kernels torch's dispatcher calls for a device."""

from __future__ import annotations

from collections.abc import Sequence

from sphinxext_opdocs.analysis.registry import Kernel

#: The devices that can get a row, spelled as their dispatch keys.
DEVICES = ("CPU", "CUDA", "XPU", "MPS", "MTIA", "HPU")
#: The devices that also get a row from a kernel which is registered for every device.
USUAL_DEVICES = ("CPU", "CUDA")
_KEYS_FOR_EVERY_DEVICE = (
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
    "CompositeImplicitAutograd",
    "Autograd",
)


def kernels_for(device: str, registered: Sequence[Kernel]) -> list[Kernel]:
    """The kernels under the most specific dispatch key that serves *device*.

    There are several if files or ``#if`` branches each register one under that key.
    """
    for key in (device, f"Autograd{device}", *_KEYS_FOR_EVERY_DEVICE):
        if kernels := [kernel for kernel in registered if kernel.key == key]:
            return kernels
    return []


def serves_every_device(kernel: Kernel) -> bool:
    return kernel.key in _KEYS_FOR_EVERY_DEVICE


def is_for_autograd(kernel: Kernel) -> bool:
    return kernel.key.startswith("Autograd")
