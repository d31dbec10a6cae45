"""For overloads whose types are variables with constraints, as ONNX's are."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.model.records import Overload

_RENAMED = {"float4e2m1": "float4_e2m1fn", "float8e8m0": "float8_e8m0fnu"}
_SELECTORS = {"bool", "int32", "int64"}
_SELECTING_NAMES = ("indices", "depth")


def element_types(types: Iterable[str]) -> set[str]:
    """Those of tensors, also inside sequences and optionals."""
    elements = (name for text in types for name in re.findall(r"tensor\((\w+)\)", text))
    return {_RENAMED.get(name) or dtypes.from_spelling(name) or name for name in elements}


def allowed_by_type(overload: Overload) -> dict[str, set[str]]:
    """The dtypes of each input's and output's type, with the data's type first.

    A condition, a shape or an index is not the data.
    """
    allowed = {c.name: element_types(c.types) for c in overload.constraints}
    values = [a for a in (*overload.arguments, *overload.returns) if not a.attribute]
    typed = [(value, allowed.get(value.type) or element_types([value.type])) for value in values]
    typed.sort(key=lambda pair: pair[1] <= _SELECTORS or pair[0].name in _SELECTING_NAMES)
    return {value.type: names for value, names in typed if names}
