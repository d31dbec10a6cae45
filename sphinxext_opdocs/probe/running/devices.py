"""Starting a device, waiting for it, and saying what it is."""

from __future__ import annotations

import inspect
import platform
from typing import Any

import torch

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.importing import describe

SOFTWARE = f"torch {torch.__version__}"


def start(device: str) -> bool:
    """Initialise the device, and return whether the machine has it.

    A device that torch does not know, or that is there and fails, is an error.
    """
    try:
        parsed = torch.device(device)
    except RuntimeError:
        raise OpdocsError(
            f"torch knows no device {device!r}. Correct 'devices', or name the module that "
            "provides it in 'import'."
        ) from None
    try:
        _use(device)
    except Exception as error:  # each backend has its own way to fail
        backend = _backend(device)
        is_available = hasattr(backend, "is_available") and backend.is_available()
        if is_available and (parsed.index or 0) < backend.device_count():
            raise OpdocsError(
                f"the device {device!r} is there, but using it gives {describe(error)}. "
                "Free it, or take it out of 'devices'."
            ) from None
        return False
    return True


def _use(device: str) -> None:
    try:
        torch.zeros(1, device=device)
    except Exception:  # a young backend may be able to copy a tensor, but not to fill one
        torch.zeros(1).to(device)
    wait(device)


def wait(device: str) -> None:
    """Wait until the device has run its queued kernels. The error of one may be raised only now."""
    synchronize = getattr(_backend(device), "synchronize", None)
    if not synchronize or device == "cpu":
        return
    if inspect.signature(synchronize).parameters:
        synchronize(torch.device(device))
    else:
        synchronize()


def is_broken(device: str) -> bool:
    """Whether every later call on the device would fail, as after a device-side assert."""
    try:
        wait(device)
    except Exception:
        return True
    return False


def origin(device: str) -> str:
    """The software and hardware behind a row, such as ``torch 2.13.0, Linux x86_64, AVX2``."""
    backend = _backend(device)
    if device == "cpu":
        hardware = torch.backends.cpu.get_cpu_capability()
    elif hasattr(backend, "get_device_name"):
        hardware = backend.get_device_name(torch.device(device))
    else:
        hardware = device
    return f"{SOFTWARE}, {platform.system()} {platform.machine()}, {hardware}"


def _backend(device: str) -> Any:
    """The module for the device, such as ``torch.cuda``, or None if torch has none."""
    return getattr(torch, device.partition(":")[0], None)
