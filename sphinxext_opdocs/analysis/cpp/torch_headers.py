"""The macros of torch's headers that are expanded, since those headers are not among the files."""

from __future__ import annotations

#: These only pass text on.
_WRAPPERS = """
#define TORCH_SELECTIVE_SCHEMA(text) text
#define TORCH_SELECTIVE_NAME(text) text
#define TORCH_FN(...) __VA_ARGS__
#define TORCH_BOX(...) __VA_ARGS__
#define AT_WRAP(...) __VA_ARGS__
#define AT_EXPAND(...) __VA_ARGS__
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)
#define C10_STRINGIZE_IMPL(text) #text
#define C10_STRINGIZE(text) C10_STRINGIZE_IMPL(text)
#define C10_CONCATENATE_IMPL(left, right) left##right
#define C10_CONCATENATE(left, right) C10_CONCATENATE_IMPL(left, right)
"""
#: Each is a C++ type with the name of its ``ScalarType``.
_INTEGERS = ["uint8_t, Byte", "int8_t, Char", "int16_t, Short", "int, Int", "int64_t, Long"]
_NUMBERS = [*_INTEGERS, "float, Float", "double, Double"]
_ALL = [
    *_NUMBERS,
    *("bool, Bool", "at::Half, Half", "at::BFloat16, BFloat16"),
    "c10::complex<c10::Half>, ComplexHalf",
    "c10::complex<float>, ComplexFloat",
    "c10::complex<double>, ComplexDouble",
    *(
        f"at::Float8_{form}, Float8_{form}"
        for form in ("e5m2", "e4m3fn", "e5m2fnuz", "e4m3fnuz", "e8m0fnu")
    ),
]


def _for_all(name: str, types: list[str], extra_count: int = 0) -> str:
    """A macro that applies another to each type. Its first arguments may name further ones."""
    extras = [f"extra{position}" for position in range(extra_count)]
    named = [f"c10::impl::ScalarTypeToCPPTypeT<at::ScalarType::{one}>, {one}" for one in extras]
    uses = " ".join(f"each({pair})" for pair in [*types, *named])
    return f"#define AT_FORALL_{name}({', '.join([*extras, 'each'])}) {uses}\n"


TORCH_MACROS = "".join(
    [
        _WRAPPERS,
        _for_all("INT_TYPES", _INTEGERS),
        _for_all("SCALAR_TYPES", _NUMBERS),
        _for_all("SCALAR_TYPES_AND", _NUMBERS, 1),
        _for_all("SCALAR_TYPES_AND2", _NUMBERS, 2),
        _for_all("SCALAR_TYPES_AND3", _NUMBERS, 3),
        _for_all("SCALAR_TYPES_WITH_COMPLEX", _ALL),
    ]
)
