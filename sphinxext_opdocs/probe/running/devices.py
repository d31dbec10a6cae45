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
    """False when the machine has no such device. One that is there and fails is an error."""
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
        is_available = getattr(backend, "is_available", bool)()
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
    except Exception:  # a backend may have a copy before it has a fill
        torch.zeros(1).to(device)
    wait(device)


def wait(device: str) -> None:
    """A kernel's fault may show only now."""
    synchronize = getattr(_backend(device), "synchronize", None)
    if synchronize and device != "cpu":
        synchronize(*[torch.device(device)][: len(inspect.signature(synchronize).parameters)])


def is_spoiled(device: str) -> bool:
    """A device-side assert makes every later call of the process fail."""
    try:
        wait(device)
    except Exception:
        return True
    return False


def origin(device: str) -> str:
    backend = _backend(device)
    if device == "cpu":
        hardware = torch.backends.cpu.get_cpu_capability()
    else:
        has_name = hasattr(backend, "get_device_name")
        hardware = backend.get_device_name(torch.device(device)) if has_name else device
    return f"{SOFTWARE}, {platform.system()} {platform.machine()}, {hardware}"


def _backend(device: str) -> Any:
    return getattr(torch, device.partition(":")[0], None)
