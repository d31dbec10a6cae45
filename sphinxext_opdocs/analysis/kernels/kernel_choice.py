"""Which devices an overload has kernels for, and which kernels torch's dispatcher calls for one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sphinxext_opdocs.analysis.registry import Kernel

#: The dispatch keys that stand for dense tensors on a device.
DEVICES = (
    *("CPU", "CUDA", "HIP", "XPU", "MPS", "MTIA", "HPU", "XLA", "IPU", "VE", "MAIA", "Lazy"),
    *("Vulkan", "Metal", "PrivateUse1", "PrivateUse2", "PrivateUse3"),
)
#: The devices that also get a row from a kernel which is registered for every device.
USUAL_DEVICES = ("CPU", "CUDA")
_KEYS_FOR_EVERY_DEVICE = (
    "CompositeExplicitAutogradNonFunctional",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)
#: The devices that a file with such a suffix can be built for.
_DEVICES_BY_SUFFIX = {
    **dict.fromkeys(["cu", "cuh", "hip"], ("CUDA", "HIP")),
    **dict.fromkeys(["mm", "metal"], ("MPS", "Metal")),
    "sycl": ("XPU",),
}
#: The devices that such a word in the name of a file or its folder points to.
_DEVICES_BY_WORD = {
    **{device.lower(): (device,) for device in ("CPU", "XPU", "MTIA", "HPU", "XLA")},
    **dict.fromkeys(["cuda", "hip", "rocm"], ("CUDA", "HIP")),
    **dict.fromkeys(["mps", "metal"], ("MPS", "Metal")),
    "gpu": ("CUDA", "HIP", "XPU", "MPS"),
    "sycl": ("XPU",),
    "npu": ("PrivateUse1",),
}


def devices_with_kernel(registered: Sequence[Kernel]) -> list[str]:
    keys = {kernel.key.removeprefix("Autograd") for kernel in _that_run(registered)}
    return [device for device in DEVICES if device in keys]


def kernels_for(device: str, registered: Sequence[Kernel]) -> list[list[Kernel]]:
    """The kernels that a call on *device* comes to, in order: that for autograd, then the device's.

    The second only runs if the first hands the call on. Each is a list, because files or ``#if``
    branches may each register a kernel under the same key.
    """
    running = _that_run(registered)
    for_autograd = _under_first_key(running, (f"Autograd{device}", "Autograd"))
    for_device = _under_first_key(running, (device, *_KEYS_FOR_EVERY_DEVICE))
    if for_autograd and for_device:
        # torch puts this one under the autograd keys too, where it wins over that for all devices.
        is_implicit = for_device[0].key == "CompositeImplicitAutograd"
        if is_implicit and for_autograd[0].key == "Autograd":
            return [for_device]
    return [kernels for kernels in (for_autograd, for_device) if kernels]


def serves_every_device(registered: Sequence[Kernel]) -> bool:
    keys = {kernel.key for kernel in _that_run(registered)}
    is_only_for_autograd = "Autograd" in keys and keys.isdisjoint(DEVICES)
    return is_only_for_autograd or not keys.isdisjoint(_KEYS_FOR_EVERY_DEVICE)


def is_for_autograd(kernel: Kernel) -> bool:
    return kernel.key.startswith("Autograd")


def can_be_built_for(file: str, device: str) -> bool:
    return device in _DEVICES_BY_SUFFIX.get(file.rpartition(".")[2], DEVICES)


def devices_named_by(file: str) -> tuple[str, ...]:
    """The devices that a file seems to be for, by its suffix, else its name, else its folder."""
    *folders, name = re.split(r"[/\\]", file)
    if devices := _DEVICES_BY_SUFFIX.get(name.rpartition(".")[2]):
        return devices
    for word in [*re.split(r"[\W_]+", name), *folders[-1:]]:
        if devices := _DEVICES_BY_WORD.get(word.lower()):
            return devices
    return ()


def _that_run(registered: Sequence[Kernel]) -> list[Kernel]:
    return [kernel for kernel in registered if not kernel.is_backward_formula]


def _under_first_key(registered: Sequence[Kernel], keys: Sequence[str]) -> list[Kernel]:
    for key in keys:
        if kernels := [kernel for kernel in registered if kernel.key == key]:
            return kernels
    return []
