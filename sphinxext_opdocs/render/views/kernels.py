"""An overload's dispatch keys as devices."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sphinxext_opdocs.model import Conventions

_LAYOUTS = {
    "": "dense",
    "Sparse": "sparse",
    "SparseCsr": "sparse compressed",
    "Quantized": "quantized",
    "NestedTensor": "nested",
    "Mkldnn": "oneDNN",
}
_KEY = re.compile(rf"(?P<layout>{'|'.join(sorted(_LAYOUTS, reverse=True))})(?P<device>.+)")
#: These wrap or stand in for a call, and compute on no device.
_NO_DEVICE = re.compile(r"Auto|Meta|ZeroTensor|Functionalize|BackendSelect|Generic")
_DEVICES = {"PrivateUse1": "an out-of-tree device"}


def kernels_in_words(keys: Sequence[str], conventions: Conventions) -> str:
    layouts: dict[str, set[str]] = {}
    shared = [key for key in keys if key.startswith(conventions.composite_prefixes)]
    for key in keys:
        parts = _KEY.fullmatch(key)
        if parts and key not in shared and not _NO_DEVICE.match(parts["device"]):
            layouts.setdefault(parts["device"], set()).add(parts["layout"])
    own = ", ".join(_device(name, layouts[name]) for name in sorted(layouts))
    if not shared:
        return own
    return f"{own}, and a generic one for the rest" if own else "a generic one for all devices"


def _device(name: str, layouts: set[str]) -> str:
    words = ", ".join(word for layout, word in _LAYOUTS.items() if layout in layouts)
    return _DEVICES.get(name, name) + ("" if layouts == {""} else f" ({words})")
