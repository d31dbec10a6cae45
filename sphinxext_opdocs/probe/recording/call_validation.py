"""Checking a call from a file, which may be out of date or edited, against its schema."""

from __future__ import annotations

import math
import re
from typing import Any

from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.model.argument_types import ArgumentType, parse_type
from sphinxext_opdocs.probe.recording import privacy
from sphinxext_opdocs.probe.recording.call_data import CallData, is_dict

#: The attributes of torch that a file may name: the device, layouts and memory formats.
_TORCH_NAME = re.compile(r"device|strided|sparse_[a-z]{3}|\w+_format|channels_last(_3d)?")
_DTYPE_NAME = re.compile(r"bool|(q?u?int|b?float|complex|bits)\d\w*")
_DICT_TYPE = re.compile(r"Dict\((?P<key>\w+), *(?P<value>.+)\)")
#: The Python types that a value may have, by schema type. Other schema types take any number.
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "bool": (bool, int),
    "int": (int, bool),
    "SymInt": (int, bool),
}
_NUMBER_TYPES = (float, int, bool)


def mismatch(call: CallData, overload: Overload) -> str:
    """Why *call* is not a call of *overload*, or "" if it is one."""
    arguments = {argument.name: argument for argument in overload.arguments}
    for name, value in call.items():
        if name not in arguments:
            return f"there is no argument {name!r}"
        if not _is_of_type(value, arguments[name].parsed_type):
            return f"{name!r} is no {arguments[name].type}"
    for name, argument in arguments.items():
        if argument.required and name not in call:
            return f"it lacks {name!r}"
    return ""


def _is_of_type(value: Any, type_: ArgumentType) -> bool:
    if isinstance(value, list):
        return type_.item is not None and all(_is_of_type(item, type_.item) for item in value)
    if value is None:
        return type_.is_optional or type_.is_tensor  # C++ passes undefined tensors
    if dict_type := _DICT_TYPE.fullmatch(type_.base):
        return is_dict(value) and _are_of_types(value["dict"], dict_type["key"], dict_type["value"])
    if isinstance(value, dict):
        return is_valid_tensor(value) if type_.is_tensor else _is_valid_constant(value, type_)
    return type(value) in _PYTHON_TYPES.get(type_.base, _NUMBER_TYPES)


def _are_of_types(pairs: list[list[Any]], key_type: str, value_type: str) -> bool:
    return all(
        _is_of_type(key, parse_type(key_type)) and _is_of_type(value, parse_type(value_type))
        for key, value in pairs
    )


def _is_valid_constant(value: dict[str, Any], type_: ArgumentType) -> bool:
    if privacy.is_withheld(value):
        return True
    if value.keys() == {"dtype"}:
        return type_.base == "ScalarType" and _matches(_DTYPE_NAME, value["dtype"])
    if value.keys() == {"number"}:
        return value["number"] in ("inf", "-inf", "nan")
    return value.keys() == {"torch"} and _matches(_TORCH_NAME, value["torch"])


def is_valid_tensor(tensor: dict[str, Any]) -> bool:
    """Whether a tensor can be built from the description."""
    shape: Any = tensor.get("shape")
    values = tensor.get("values", [])
    order = tensor.get("order", [])
    value_range = tensor.get("range", [0, 0])
    if not all(isinstance(part, list) for part in (shape, values, order, value_range)):
        return False
    finite = (number for number in (*values, *value_range) if number not in ("inf", "-inf"))
    return (
        _matches(_DTYPE_NAME, tensor.get("dtype"))
        and _matches(_TORCH_NAME, tensor.get("layout", "strided"))
        and all(type(number) is int and number >= 0 for number in (*shape, *order))
        and all(type(number) in (int, float) for number in finite)
        and (not values or len(values) == math.prod(shape))
        and (not order or sorted(order) == list(range(len(shape))))
        and len(value_range) == 2
    )


def _matches(pattern: re.Pattern[str], name: object) -> bool:
    return bool(pattern.fullmatch(str(name)))
