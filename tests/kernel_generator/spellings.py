"""How C++ spells dtypes, and which ones each of torch's dispatch macros takes."""

from sphinxext_opdocs.model.dtypes import COMPLEX, FLOAT8, INTEGERS, WIDE_UNSIGNED

#: Each dtype's name in ``at::ScalarType``, and its C++ type.
NAMES = {
    "bool": ("Bool", "bool"),
    "uint8": ("Byte", "uint8_t"),
    "int8": ("Char", "int8_t"),
    "int16": ("Short", "int16_t"),
    "int32": ("Int", "int32_t"),
    "int64": ("Long", "int64_t"),
    "float16": ("Half", "at::Half"),
    "bfloat16": ("BFloat16", "at::BFloat16"),
    "float32": ("Float", "float"),
    "float64": ("Double", "double"),
    "complex64": ("ComplexFloat", "c10::complex<float>"),
    "complex128": ("ComplexDouble", "c10::complex<double>"),
    "uint16": ("UInt16", "uint16_t"),
    "uint32": ("UInt32", "uint32_t"),
    "uint64": ("UInt64", "uint64_t"),
    "float8_e4m3fn": ("Float8_e4m3fn", "at::Float8_e4m3fn"),
    "float8_e4m3fnuz": ("Float8_e4m3fnuz", "at::Float8_e4m3fnuz"),
    "float8_e5m2": ("Float8_e5m2", "at::Float8_e5m2"),
    "float8_e5m2fnuz": ("Float8_e5m2fnuz", "at::Float8_e5m2fnuz"),
    "complex32": ("ComplexHalf", "c10::complex<c10::Half>"),
}
OTHER_CONSTANTS = {
    "uint8": "torch::kUInt8",
    "int8": "torch::kInt8",
    "int16": "torch::kInt16",
    "int32": "torch::kInt32",
    "int64": "torch::kInt64",
    "float16": "torch::kFloat16",
    "float32": "torch::kFloat32",
    "float64": "torch::kFloat64",
}
OTHER_TYPES = {
    "uint8": "unsigned char",
    "int16": "short",
    "int32": "int",
    "int64": "std::int64_t",
    "float16": "c10::Half",
    "bfloat16": "c10::BFloat16",
}

FLOATING = ("float32", "float64")
REDUCED = ("float16", "bfloat16")
ALL = (*INTEGERS, *FLOATING)
#: What follows ``AT_DISPATCH_``, its dtypes, and its suffixes for one, two or more further dtypes.
FAMILIES = (
    ("FLOATING_TYPES", FLOATING, ("_AND", "_AND2", "_AND3", "_AND4")),
    ("FLOATING_TYPES_AND_HALF", (*FLOATING, "float16"), ()),
    ("REDUCED_FLOATING_TYPES", REDUCED, ()),
    ("COMPLEX_TYPES", COMPLEX, ("_AND",)),
    ("FLOATING_AND_COMPLEX_TYPES", (*FLOATING, *COMPLEX), ("_AND1", "_AND2", "_AND3")),
    ("INTEGRAL_TYPES", INTEGERS, ("_AND",)),
    ("ALL_TYPES", ALL, ("_AND", "_AND2", "_AND3")),
    ("ALL_TYPES_AND_COMPLEX", (*ALL, *COMPLEX), ("_AND", "_AND2", "_AND3", "_AND4")),
)
#: The lists that ``AT_DISPATCH_V2`` takes.
GROUPS = {
    "AT_FLOATING_TYPES": FLOATING,
    "AT_INTEGRAL_TYPES": INTEGERS,
    "AT_INTEGRAL_TYPES_V2": (*INTEGERS, *WIDE_UNSIGNED),
    "AT_BAREBONES_UNSIGNED_TYPES": WIDE_UNSIGNED,
    "AT_COMPLEX_TYPES": COMPLEX,
    "AT_FLOAT8_TYPES": FLOAT8,
    "AT_ALL_TYPES": ALL,
    "AT_ALL_TYPES_AND_COMPLEX": (*ALL, *COMPLEX),
}

#: How often real kernels name each dtype, roughly. The others have the weight 1.
POPULARITY = {
    "float32": 24,
    "float64": 12,
    "float16": 12,
    "bfloat16": 10,
    "int64": 8,
    "int32": 8,
    "uint8": 4,
    "int8": 3,
    "bool": 3,
    "complex64": 2,
}


def size_of(dtype: str) -> int:
    """Bytes for one element."""
    digits = "".join(filter(str.isdigit, dtype.partition("_")[0]))
    return int(digits or 8) // 8
