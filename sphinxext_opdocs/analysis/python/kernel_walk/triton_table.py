"""What the functions of ``triton.language`` are sure to compile for.

Like the table of torch's calls, it only vouches for some dtypes. Any other may or may not work,
depending on the version of Triton and on the GPU. ``benchmarks/triton_kernels.py`` checks it with
Triton's compiler.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels import torch_table
from sphinxext_opdocs.analysis.kernels.values import Container, Dtype, DtypeOf, Subjects, Value


@dataclass(frozen=True)
class Narrow(Dtype, Container):
    """The dtype of a result that is not worked out, but is neither float64 nor a rare one."""

    name: str = "narrow"
    #: The arguments whose dtype it comes from.
    subjects: Subjects = frozenset()

    def parts(self) -> Iterable[Value]:
        return map(DtypeOf, self.subjects)


#: That of a value on which no tensor's dtype has a bearing, such as a number that is passed.
NARROW = Narrow()
INDEX = Dtype("int32")

NUMBERS = torch_table.REAL_NUMBERS | {NARROW.name}
#: These can be loaded, stored, converted, compared and selected.
STORABLE = NUMBERS | properties.BOOL
INTEGERS = torch_table.BITS
WIDE_FLOATS = frozenset(["float32", "float64"])
FOR_DOT = frozenset(["float16", "bfloat16", "float32"])
FOR_ATOMIC_ADD = frozenset(["float16", "float32", "int32"])
#: Triton has no type for these, so a launch refuses such a tensor.
REFUSED = properties.COMPLEX | properties.QUANTIZED

INDICES = frozenset(["program_id", "num_programs", "arange"])
#: These give the elements or the pointers of their first argument.
REARRANGING = frozenset(
    "multiple_of max_contiguous max_constancy reshape view trans permute expand_dims "
    "broadcast_to ravel advance constexpr".split()
)
WITHOUT_EFFECT = frozenset("debug_barrier static_print device_print device_assert assume".split())
#: These take only wide floats, and return the same.
MATH = frozenset("exp exp2 log log2 sin cos sqrt rsqrt sigmoid erf floor ceil tanh log1p".split())
PROMOTING = frozenset(["maximum", "minimum", "cdiv"])
#: These have three operands, of which the first is a wide float.
ON_FLOATS = frozenset(["clamp", "fma"])
REDUCTIONS = frozenset(["sum", "max", "min", "cumsum"])
PREDICATES = {
    **{f"is_fp{bits}": frozenset([f"float{bits}"]) for bits in (16, 32, 64)},
    "is_bf16": frozenset(["bfloat16"]),
    "is_fp8": properties.FLOAT8,
    "is_floating": properties.FLOATING,
}
