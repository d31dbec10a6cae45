"""An overload's dispatch keys in words, such as "CPU (dense, sparse), CUDA"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sphinxext_opdocs.model import Conventions

#: How a dispatch key starts, and the word for that layout.
_LAYOUTS = {
    "": "dense",
    "Sparse": "sparse",
    "SparseCsr": "sparse compressed",
    "Quantized": "quantized",
    "NestedTensor": "nested",
    "Mkldnn": "oneDNN",
}
#: In reverse order, ``SparseCsr`` is tried before ``Sparse``, and the empty prefix last.
_LAYOUT_PREFIXES = "|".join(sorted(_LAYOUTS, reverse=True))
_KEY = re.compile(rf"(?P<layout>{_LAYOUT_PREFIXES})(?P<device>.+)")
#: Keys such as ``AutogradCPU`` and ``Meta`` wrap or simulate a call, and compute on no device.
_NO_DEVICE = re.compile(r"Auto|Meta|ZeroTensor|Functionalize|BackendSelect|Generic")
_DEVICES = {"PrivateUse1": "an out-of-tree device"}


def kernels_in_words(keys: Sequence[str], conventions: Conventions) -> str:
    """Name the devices and layouts that the dispatch *keys* have a kernel for. It may be empty."""
    layouts_by_device: dict[str, set[str]] = {}
    has_generic_kernel = False
    for key in keys:
        parts = _KEY.fullmatch(key)
        if key.startswith(conventions.composite_prefixes):
            has_generic_kernel = True
        elif parts and not _NO_DEVICE.match(parts["device"]):
            layouts_by_device.setdefault(parts["device"], set()).add(parts["layout"])
    own = ", ".join(_device(name, layouts_by_device[name]) for name in sorted(layouts_by_device))
    return f"{own}, and a generic one for the rest" if own and has_generic_kernel else own


def _device(name: str, layouts: set[str]) -> str:
    """Return the device's name, with its layouts in brackets unless it has only the dense one."""
    device = _DEVICES.get(name, name)
    if layouts == {""}:
        return device
    words = ", ".join(word for layout, word in _LAYOUTS.items() if layout in layouts)
    return f"{device} ({words})"
