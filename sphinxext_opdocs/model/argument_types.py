"""The type of an argument as a record, so that no other code has to search its spelling.

In a schema, ``?`` makes a type optional and ``[]`` makes a list of it. So ``Tensor?[]`` is a list
of tensors that may each be None, and ``int[2]?`` is either None or a list of two integers. Any
other spelling, such as ONNX's ``T`` or a Python annotation, is a plain type of that name.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache

from sphinxext_opdocs.support.limits import MAX_DEPTH

_LIST = re.compile(r"(?P<item>.+)\[(?P<length>\d*)\]")
_INTEGERS = ("int", "SymInt", "DeviceIndex")


@dataclass(frozen=True)
class ArgumentType:
    #: What is left without the marks for lists and optionals: ``Tensor`` for ``Tensor?[]``.
    base: str
    #: Whether the value as a whole may be None.
    is_optional: bool = False
    #: For a list, the type of its items.
    item: ArgumentType | None = None
    #: For a list of fixed length, that length.
    length: int | None = None

    @property
    def is_list(self) -> bool:
        return self.item is not None

    @property
    def is_tensor(self) -> bool:
        """Whether it is a tensor of today's schemas, alone, optional or in a list."""
        return self.base == "Tensor"

    @property
    def holds_tensors(self) -> bool:
        """Also true of older names such as ``LongTensor``, and of ``Dict(str, Tensor)``."""
        return "Tensor" in self.base

    @property
    def is_integer(self) -> bool:
        return self.base in _INTEGERS


@cache
def parse_type(spelling: str) -> ArgumentType:
    """*spelling* has no alias annotation such as ``(a!)``. No spelling is an error."""
    # No real type nests so deeply, and every reader of the record would have to recurse as far.
    if spelling.count("[") + spelling.count("?") > MAX_DEPTH:
        return ArgumentType(spelling)
    if spelling.endswith("?"):
        return replace(parse_type(spelling.removesuffix("?")), is_optional=True)
    if listed := _LIST.fullmatch(spelling):
        item = parse_type(listed["item"])
        length = int(listed["length"]) if listed["length"] else None
        return ArgumentType(item.base, item=item, length=length)
    return ArgumentType(spelling)
