"""The dtypes of overloads whose types are variables with constraints, as in ONNX."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.model.records import Overload

_RENAMED = {"float4e2m1": "float4_e2m1fn", "float8e8m0": "float8_e8m0fnu"}
_SELECTORS = {"bool", "int32", "int64"}
_SELECTING_NAMES = ("indices", "depth")


def element_types(types: Iterable[str]) -> set[str]:
    """The dtypes in ONNX types such as ``tensor(float)`` and ``seq(tensor(int8))``."""
    elements = (name for text in types for name in re.findall(r"tensor\((\w+)\)", text))
    return {_RENAMED.get(name) or dtypes.from_spelling(name) or name for name in elements}


def allowed_by_type(overload: Overload) -> dict[str, set[str]]:
    """The dtypes that the type of each input and output allows, with the main data's type first."""
    of_variable = {c.name: element_types(c.types) for c in overload.constraints}
    data, selectors = [], []
    for value in (*overload.arguments, *overload.returns):
        allowed = of_variable.get(value.type) or element_types([value.type])
        if value.attribute or not allowed:
            continue
        # A condition, a shape or an index is not the data.
        if allowed <= _SELECTORS or value.name in _SELECTING_NAMES:
            selectors.append((value.type, allowed))
        else:
            data.append((value.type, allowed))
    return dict([*data, *selectors])
