"""A call as plain data, and how two such calls are compared."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

#: A larger call is not kept.
MAX_ELEMENTS = 1 << 22

#: Each argument's value, by name. A tensor is a dict with a dtype and a shape.
CallData = dict[str, Any]


def is_tensor(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("shape"), list)


def items_of(value: Any) -> list[Any]:
    """The items of an argument that is a list, or else the argument alone."""
    if isinstance(value, list):
        return [item for part in value for item in items_of(part)]
    return [value]


def kind_of(call: CallData) -> str:
    """A text that is the same for calls that differ only in sizes and numbers."""
    return " ".join(f"{name}={_kind_of_value(value)}" for name, value in sorted(call.items()))


def _kind_of_value(value: Any) -> str:
    if is_tensor(value):
        return f"{value['dtype']}/{len(value['shape'])}"
    if isinstance(value, dict):
        return kind_of(value)
    if isinstance(value, list):
        return ",".join(sorted(set(map(_kind_of_value, value))))
    if type(value) in (int, float):
        # Zero and one are told from other numbers, because they often take a short cut.
        return "neutral" if value in (0, 1) else "number"
    return str(value)


def size_of(call: CallData) -> int:
    """Of two calls of one kind, the one with the lesser size is kept.

    A tiny or empty tensor may not reach the kernel, so it counts as larger than any other.
    """
    counts = list(element_counts(call))
    largest = max(counts, default=16)
    penalty = 4 * (0 in counts) + 2 * (largest < 4) + (largest < 16)
    return sum(counts) + MAX_ELEMENTS * penalty


def element_counts(call: CallData) -> Iterator[int]:
    for item in items_of(list(call.values())):
        if is_tensor(item):
            yield math.prod(item["shape"])
