"""A schema's types as what a Python caller passes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache

from sphinxext_opdocs.render.views.phrases import Code, Phrase

_NAMES = {
    **{name: name for name in ("Tensor", "int", "float", "bool", "complex", "str")},
    "SymInt": "int",
    "SymFloat": "float",
    "SymBool": "bool",
    "DeviceIndex": "int",
    "Scalar": "number",
    "Dimname": "str",
    "ScalarType": "torch.dtype",
    "Layout": "torch.layout",
    "Device": "torch.device",
    "MemoryFormat": "torch.memory_format",
    "QScheme": "torch.qscheme",
    "Generator": "torch.Generator",
    "Storage": "torch.Storage",
    "Stream": "torch.Stream",
}
_LIST = re.compile(r"(?P<item>.+)\[(?P<length>\d*)\]")
#: ``torch.ops`` repeats one of these to fill a list of fixed length. It does not for a SymInt.
_REPEATED = ("int", "float")
_LONGEST_SPELLED_OUT = 4
_WRITTEN = re.compile(r"Tensor(\(\w+!\)|!)")
_VIEWED = re.compile(r"Tensor\(\w+\)")


@cache
def in_python(schema_type: str) -> str:
    """Empty when it is no type that we know."""
    if schema_type.endswith("?"):
        inner = in_python(schema_type[:-1])
        return inner and f"{inner} | None"
    listed = _LIST.fullmatch(schema_type)
    if not listed:
        return _NAMES.get(schema_type, "")
    item, length = in_python(listed["item"]), int(listed["length"] or 0)
    is_short = 1 < length <= _LONGEST_SPELLED_OUT
    several = f"tuple[{', '.join([item] * length)}]" if is_short else f"list[{item}]"
    return item and (f"{item} | {several}" if length and listed["item"] in _REPEATED else several)


def notation(signatures: Sequence[str]) -> Iterator[Phrase]:
    """What the marks in *signatures* mean that no table spells out."""
    text = " ".join(signatures)
    if written := _WRITTEN.search(text):
        yield Code(written[0]), " is changed in place."
    if viewed := _VIEWED.search(text):
        yield Code(viewed[0]), " may share its memory with the others of that letter."
