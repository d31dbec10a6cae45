"""The dtypes that a run can give a tensor, and what torch says about each."""

from __future__ import annotations

import math
import re

from sphinxext_opdocs.model import dtypes

#: What an optional tensor that is not given, or an undefined one, has in place of a dtype.
ABSENT = "absent"
#: Stands for all the dtypes that no table has a column for.
OTHER = "other"
QUANTIZED = frozenset(["qint8", "quint8", "qint32"])
#: All that a dtype's variable can be.
DOMAIN = (*dtypes.MEASURED, *sorted(QUANTIZED), "float8_e8m0fnu", OTHER, ABSENT)
EVERY_DTYPE = frozenset(DOMAIN) - {ABSENT}

BOOL = frozenset(["bool"])
INTEGRAL = frozenset([*dtypes.INTEGERS, *dtypes.WIDE_UNSIGNED])
FLOAT8 = frozenset([*dtypes.FLOAT8, "float8_e8m0fnu"])
FLOATING = FLOAT8 | frozenset(dtypes.FLOATS)
COMPLEX = frozenset([*dtypes.COMPLEX, "complex32"])
SIGNED = FLOATING - {"float8_e8m0fnu"} | COMPLEX | {"int8", "int16", "int32", "int64"}
INDEX = frozenset(["int32", "int64"])

REAL_PART = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
_WITH_REAL_PART = {"float32": "complex64", "float64": "complex128"}
_LARGEST = {
    **dict.fromkeys(FLOAT8, 240.0),
    **dict.fromkeys(["float16", "complex32"], 65504.0),
    **dict.fromkeys(["bfloat16", "float32", "complex64"], 3.3e38),
}


def size_of(dtype: str) -> int | None:
    """The bytes of one element."""
    if dtype == "bool":
        return 1
    bits = re.search(r"\d+", dtype)
    return int(bits[0]) // 8 if bits else None


def category_of(dtype: str) -> int:
    """0 for bool, 1 for integers, 2 for floats and 3 for complex numbers."""
    if dtype in COMPLEX:
        return 3
    if dtype in FLOATING:
        return 2
    return 0 if dtype == "bool" else 1


def promoted(one: str, other: str) -> str | None:
    """The same as ``torch.promote_types``, but None for a rare dtype with another."""
    if one == other:
        return one
    if one not in dtypes.COMMON or other not in dtypes.COMMON:
        return None
    lower, higher = sorted([one, other], key=lambda dtype: (category_of(dtype), size_of(dtype)))
    if higher in COMPLEX and lower in FLOATING:
        return _WITH_REAL_PART[promoted(lower, REAL_PART[higher]) or ""]
    if {one, other} == {"uint8", "int8"}:
        return "int16"
    if {one, other} == {"float16", "bfloat16"}:
        return "float32"
    return higher


def can_hold(dtype: str, number: float) -> bool:
    """Whether the number is surely within the dtype's range."""
    if dtype not in INTEGRAL:
        return abs(number) <= _LARGEST.get(dtype, math.inf)
    count = 1 << 8 * (size_of(dtype) or 0)
    return -count // 2 <= number < count // 2 if dtype in SIGNED else 0 <= number < count
