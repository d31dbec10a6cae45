"""How C++ spells dtypes, and which ones torch's dispatch macros have a case for."""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, DOMAIN, OTHER, QUANTIZED
from sphinxext_opdocs.model import dtypes

#: The words of a built-in type are in reverse alphabetical order, and without a needless ``int``.
CPP_TYPES = {
    **{f"{name}_t": name for name in (*dtypes.INTEGERS, *dtypes.WIDE_UNSIGNED)},
    **{name.capitalize(): name for name in (*dtypes.FLOAT8, "float8_e8m0fnu")},
    **{name: name for name in (*QUANTIZED, "bool")},
    "float": "float32",
    "double": "float64",
    "Half": "float16",
    "BFloat16": "bfloat16",
    "signed char": "int8",
    "short": "int16",
    "int": "int32",
    **dict.fromkeys(["long", "ssize_t", "ptrdiff_t"], "int64"),
    "unsigned char": "uint8",
    "unsigned short": "uint16",
    "unsigned": "uint32",
    **dict.fromkeys(["unsigned long", "size_t"], "uint64"),
}
COMPLEX_OF = {"float16": "complex32", "float32": "complex64", "float64": "complex128"}

_FLOATING = ("float32", "float64")
#: The dtypes of ``AT_DISPATCH_FLOATING_TYPES`` and its like, by the end of the macro's name.
FAMILIES = {
    "FLOATING_TYPES": _FLOATING,
    "FLOATING_TYPES_AND_HALF": (*_FLOATING, "float16"),
    "REDUCED_FLOATING_TYPES": ("float16", "bfloat16"),
    "COMPLEX_TYPES": dtypes.COMPLEX,
    "FLOATING_AND_COMPLEX_TYPES": (*_FLOATING, *dtypes.COMPLEX),
    "INTEGRAL_TYPES": dtypes.INTEGERS,
    "INTEGRAL_TYPES_V2": (*dtypes.INTEGERS, *dtypes.WIDE_UNSIGNED),
    "BAREBONES_UNSIGNED_TYPES": dtypes.WIDE_UNSIGNED,
    "ALL_TYPES": (*dtypes.INTEGERS, *_FLOATING),
    "ALL_TYPES_AND_HALF": (*dtypes.INTEGERS, *_FLOATING, "float16"),
    "ALL_TYPES_AND_COMPLEX": (*dtypes.INTEGERS, *_FLOATING, *dtypes.COMPLEX),
    "FLOAT8_TYPES": (*dtypes.FLOAT8, "float8_e8m0fnu"),
    "INDEX_TYPES": ("int32", "int64"),
    "QINT_TYPES": tuple(sorted(QUANTIZED)),
    "QINT_BYTE_TYPES": ("qint8", "quint8"),
}
#: ``kF16``, ``kU8`` and their like are the only short forms. ``kFp16`` is some project's own.
_PROJECT_SPELLING = re.compile(r"(?i)fp|bf16|boolean|string|c\d|c(half|float|double)")
#: A dtype's constant that no ordinary tensor has: quantized, raw bits, or less than a byte.
_UNUSUAL_CONSTANT = re.compile(r"QU?Int\d|Bits\d|U?Int[1-7]$|Float4")
_DEVICES = {"CPU", "CUDA", "HIP", "XPU", "MPS", "MTIA", "HPU", "XLA", "Meta", "PrivateUse1"}


def dtype_of_constant(name: str, qualifier: tuple[str, ...]) -> str | None:
    """The dtype of a constant such as ``at::kHalf`` or ``ScalarType::Half``."""
    spelling = _constant_in(("ScalarType", "Dtype"), name, qualifier)
    if spelling == "Undefined":
        return ABSENT
    dtype = None if _PROJECT_SPELLING.match(spelling) else dtypes.from_spelling(spelling)
    if dtype in DOMAIN:
        return dtype
    return OTHER if _UNUSUAL_CONSTANT.match(spelling) else None


def device_of_constant(name: str, qualifier: tuple[str, ...]) -> str | None:
    """``cuda`` for ``at::kCUDA`` or ``DeviceType::CUDA``."""
    spelling = _constant_in(("DeviceType",), name, qualifier)
    return spelling.lower() if spelling in _DEVICES else None


def _constant_in(enums: tuple[str, ...], name: str, qualifier: tuple[str, ...]) -> str:
    if qualifier and qualifier[-1] in enums:
        return name
    return name[1:] if name[:1] == "k" and name[1:2].isupper() else ""
