"""Explaining a schema's types to someone who calls the operator from Python."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache

from sphinxext_opdocs.model.argument_types import ArgumentType, parse_type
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
#: ``torch.ops`` repeats a single int or float to fill a list of fixed length, but not a SymInt.
_REPEATED = (ArgumentType("int"), ArgumentType("float"))
#: A list of fixed length is written as a tuple up to this length.
_LONGEST_SPELLED_OUT = 4
#: ``Tensor(a!)`` or ``Tensor!``.
_WRITTEN = re.compile(r"Tensor(\(\w+!\)|!)")
#: ``Tensor(a)``.
_VIEWED = re.compile(r"Tensor\(\w+\)")


@cache
def in_python(schema_type: str) -> str:
    """Return what a caller passes, such as ``Tensor | None`` for ``Tensor?``.

    The result is empty for a type that we do not know, and for one that is Python already.
    """
    parsed = parse_type(schema_type)
    return "" if parsed.is_annotation else _annotation(parsed)


def _annotation(declared: ArgumentType) -> str:
    if declared.base not in _NAMES:
        return ""
    if declared.item is None:
        annotation = _NAMES[declared.base]
    else:
        annotation = _list_annotation(declared.item, declared.length or 0)
    return f"{annotation} | None" if declared.is_optional else annotation


def _list_annotation(item_type: ArgumentType, length: int) -> str:
    """Return the annotation of a list. *length* is 0 for a list of any length."""
    item = _annotation(item_type)
    if 1 < length <= _LONGEST_SPELLED_OUT:
        several = f"tuple[{', '.join([item] * length)}]"
    else:
        several = f"list[{item}]"
    if length and item_type in _REPEATED:
        return f"{item} | {several}"
    return several


def notation(signatures: Sequence[str]) -> Iterator[Phrase]:
    """Yield a sentence for each kind of alias annotation in *signatures*, such as ``(a!)``."""
    text = " ".join(signatures)
    if written := _WRITTEN.search(text):
        yield Code(written[0]), " is changed in place."
    if viewed := _VIEWED.search(text):
        yield Code(viewed[0]), " may share its memory with the others of that letter."
