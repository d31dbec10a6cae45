"""A call as plain data, and how two such calls are compared.

A call is a dict of its arguments. Numbers, strings, None and lists stand for themselves. The
other values are dicts:

``{"dtype": "float32", "shape": [2, 3]}``
    A tensor. It may also have its ``values`` or their ``range``, a ``layout``, the ``order`` of
    its dimensions in memory, and ``written`` if it is an output.
``{"dtype": "int64"}``
    A ``ScalarType``.
``{"torch": "channels_last"}``
    A layout, a memory format, or ``device`` for whichever device is measured.
``{"number": "inf"}``
    A float that JSON cannot hold.
``{"dict": [["left", 1], ["right", 2]]}``
    A ``Dict``, as pairs of a key and a value.
``{"withheld": "text"}``
    A value that may be private.
"""

from __future__ import annotations

import math
from typing import Any

#: A larger call is not kept.
MAX_ELEMENTS = 1 << 22
# A call whose largest tensor has fewer elements than these is small, or tiny.
_SMALL = 16
_TINY = 4

#: Each argument's value, by name. A tensor is a dict with a dtype and a shape.
CallData = dict[str, Any]


def is_tensor(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("shape"), list)


def is_dict(value: object) -> bool:
    """Whether the value is a well-formed ``Dict``."""
    if not isinstance(value, dict) or value.keys() != {"dict"}:
        return False
    pairs = value["dict"]
    return isinstance(pairs, list) and all(isinstance(p, list) and len(p) == 2 for p in pairs)


def items_of(value: Any) -> list[Any]:
    """The items of a list, the keys and values of a ``Dict``, or else the argument alone."""
    if is_dict(value):
        return items_of(value["dict"])
    if not isinstance(value, list):
        return [value]
    items = []
    for part in value:
        items += items_of(part)
    return items


def tensors_of(call: CallData) -> list[dict[str, Any]]:
    return [item for item in items_of(list(call.values())) if is_tensor(item)]


def kind_of(call: CallData) -> str:
    """A text that is the same for calls that differ only in sizes and numbers.

    For example, ``alpha=number self=float32/2``, where 2 is the tensor's rank.
    """
    return " ".join(f"{name}={_kind_of_value(value)}" for name, value in sorted(call.items()))


def _kind_of_value(value: Any) -> str:
    if is_tensor(value):
        return f"{value['dtype']}/{len(value['shape'])}"
    if is_dict(value):
        return _kind_of_value(value["dict"])
    if isinstance(value, dict):
        return kind_of(value)
    if isinstance(value, list):
        return ",".join(sorted(set(map(_kind_of_value, value))))
    if type(value) in (int, float):
        # Zero and one are told from other numbers, because they often take a short cut.
        return "neutral" if value in (0, 1) else "number"
    return str(value)


def size_of(call: CallData) -> int:
    """The number of elements, plus a penalty. Of two calls of one kind, the smaller is kept.

    A call with small or empty tensors may not reach the kernel, so it counts as larger than any
    ordinary call.
    """
    counts = element_counts(call)
    largest = max(counts, default=_SMALL)
    if largest < _TINY:
        penalty = 3
    elif largest < _SMALL:
        penalty = 1
    else:
        penalty = 0
    if 0 in counts:  # an empty tensor is worse than any tiny one
        penalty += 4
    return sum(counts) + MAX_ELEMENTS * penalty


def element_counts(call: CallData) -> list[int]:
    return [math.prod(tensor["shape"]) for tensor in tensors_of(call)]
