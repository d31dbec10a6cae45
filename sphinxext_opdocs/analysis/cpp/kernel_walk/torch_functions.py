"""torch's free C++ functions that look at a dtype or check one, and those that are harmless."""

from __future__ import annotations

import re
from collections.abc import Callable

from sphinxext_opdocs.analysis.cpp.kernel_walk import checks, library_types, tensor_methods
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Call
from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import COMPLEX_OF
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS
from sphinxext_opdocs.analysis.kernels.torch_table import DEFAULT_DTYPE
from sphinxext_opdocs.analysis.kernels.values import Dtype, Items, Options, Tensor, Value
from sphinxext_opdocs.model import dtypes

#: The result of a function that is known and returns nothing of interest.
_DONE = Items(())

_PREDICATES = {
    "isFloatingType": properties.FLOATING,
    "isComplexType": properties.COMPLEX,
    "isQIntType": properties.QUANTIZED,
    "isFloat8Type": properties.FLOAT8,
    "isSignedType": properties.SIGNED,
    "isReducedFloatingType": properties.FLOAT8 | {"float16", "bfloat16"},
    "isBarebonesUnsignedType": frozenset(["uint16", "uint32", "uint64"]),
}
_UNDERLYING = {"qint8": "int8", "quint8": "uint8", "qint32": "int32"}
_WITH_MATHS = properties.FLOATING | properties.COMPLEX | frozenset(dtypes.COMMON)
_MAPPINGS: dict[str, Callable[[str], str | None]] = {
    "toRealValueType": lambda dtype: properties.REAL_PART.get(dtype, dtype),
    "toComplexType": lambda dtype: dtype if dtype in properties.COMPLEX else COMPLEX_OF.get(dtype),
    "toOpMathType": lambda dtype: (
        library_types.computed_in(dtype) if dtype in _WITH_MATHS else None
    ),
    "toUnderlying": lambda dtype: _UNDERLYING.get(dtype, dtype),
    "typeMetaToScalarType": lambda dtype: dtype,
    "scalarTypeToTypeMeta": lambda dtype: dtype,
    "optTypeMetaToScalarType": lambda dtype: dtype,
}
#: ``at::is_complex(x)`` is ``x.is_complex()``.
_ALSO_METHODS = frozenset(
    ["is_floating_point", "is_complex", "is_signed", "numel", "size", "stride", "scalar_type"]
)
#: These take tensors, and look at their shapes or devices only.
_IGNORES_DTYPES = re.compile(
    r"check(Dim|DimRange|Size|Size_symint|Numel|Contiguous|AllContiguous|SameSize|AllSameSize"
    r"|SameNumel|AllSameNumel|SameDim|SameGPU|AllSameGPU|Defined|AllDefined|DeviceType|Layout"
    r"|Backend)|check_dim_size|assert_no_\w+overlap|canUse32BitIndexMath|maybe_wrap_dim"
    r"|is_same_size|is_expandable_to|infer_size\w*|\w*Guard|getCurrent\w+|getDeviceProperties"
)
_CHECKS_OF_DTYPES = ("checkScalarType", "checkScalarTypes", "checkSameType", "checkAllSameType")
#: These return their first argument, or a wrapper that stands for it.
_WRAPPERS = frozenset(["borrow_from_optional_tensor", "borrowed", "owned", "make_optional"])


def knows(name: str) -> bool:
    """Whether ``call`` has the function, apart from those that are also a tensor's methods."""
    is_listed = name in _PREDICATES or name in _MAPPINGS or name in _WRAPPERS
    return is_listed or name in _CHECKS_OF_DTYPES or bool(_IGNORES_DTYPES.fullmatch(name))


def call(walk: Walk, call: Call) -> Value:
    """The result, or None if the function is not one of these."""
    paths, name, values = walk.paths, call.name, call.values
    checks.note_call_of_torchs(walk, call)
    if name in ("get_default_dtype", "get_default_dtype_as_scalartype"):
        return Dtype(DEFAULT_DTYPE)
    if _IGNORES_DTYPES.fullmatch(name):
        return paths.unknown("run-time", name)
    if name == "dtype" and call.templates:
        return Options(dtype=library_types.dtype_of(walk, call.templates[0]))
    if name == "Make" and len(call.templates) == 1:  # of TypeMeta
        return library_types.dtype_of(walk, call.templates[0])
    if not values:
        return None
    first = values[0]
    if name in _PREDICATES:
        return paths.boolean(paths.where(first, _PREDICATES[name]))
    if name == "isIntegralType":
        with_bool = walk.operations.truth(values[1]) if values[1:] else NO_RUNS
        is_bool = walk.sets.both(with_bool, paths.where(first, properties.BOOL))
        return paths.boolean(walk.sets.either(paths.where(first, properties.INTEGRAL), is_bool))
    if name in _MAPPINGS:
        mapping = _MAPPINGS[name]
        is_mapped = paths.where(first, frozenset(filter(mapping, properties.DOMAIN)))
        paths.may_fail(paths.doubt("torch-call", name), paths.subjects(first), unless=is_mapped)
        return library_types.mapped_dtype(walk, first, mapping)
    if name == "toString":
        return paths.unknown("computed-from-dtype", name, first)
    if name == "elementSize":
        return paths.by_dtype(first, properties.size_of)
    if name in ("promoteTypes", "promote_types", "canCast") and len(values) == 2:
        return _of_two_dtypes(walk, name, *values)
    if name in ("dtype", "device"):
        return Options(dtype=first) if name == "dtype" else Options(device=first)
    if name in _WRAPPERS:
        return first
    if name in _CHECKS_OF_DTYPES:
        return paths.each_of(values, lambda given: _check(walk, name, given))
    return paths.each(first, lambda one: _of_tensor(walk, one, call))


def _of_tensor(walk: Walk, tensor: Value, call: Call) -> Value:
    if not isinstance(tensor, Tensor):
        return None
    if call.name == "device_of":
        return tensor.device
    if call.name in _ALSO_METHODS:
        method = call._replace(arguments=call.arguments[1:])
        return tensor_methods.of_tensor(walk, tensor, method, None)
    return None


def _of_two_dtypes(walk: Walk, name: str, one: Value, other: Value) -> Value:
    paths = walk.paths

    def result(first: str, second: str) -> Value:
        if name == "canCast":
            return properties.category_of(first) <= properties.category_of(second)
        if promoted := properties.promoted(first, second):
            return Dtype(promoted)
        unknown = paths.unknown("torch-call", name, one, other)
        return unknown

    value = paths.by_dtype(one, lambda first: paths.by_dtype(other, lambda two: result(first, two)))
    if name != "canCast":
        # For most pairs with a rare dtype, there is no promotion but an error.
        is_known = paths.select(value, lambda dtype: int(walk.paths.subjects(dtype) == set()))
        is_same = walk.operations.same_dtype(one, other)
        doubt, subjects = paths.doubt("torch-call", name), paths.subjects(one, other)
        paths.may_fail(doubt, subjects, unless=walk.sets.either(is_known, is_same))
    return value


def _check(walk: Walk, name: str, values: list[Value]) -> Value:
    """``checkScalarType("caller", tensor, dtype)`` and its like."""
    flat = [one for value in values[1:] for one in _items_or_itself(value)]
    dtypes = [value.dtype if isinstance(value, Tensor) else value for value in flat]
    if len(dtypes) < 2:
        return None
    first, *others = dtypes
    if name in ("checkScalarType", "checkScalarTypes"):
        allowed = NO_RUNS
        for other in others:
            allowed = walk.sets.either(allowed, walk.operations.compare("==", first, other))
        walk.paths.keep(allowed)
    else:
        for other in others:
            same = walk.operations.compare("==", first, other)
            is_skipped = walk.sets.complement(walk.operations.is_given(other))
            walk.paths.keep(walk.sets.either(same, is_skipped) if "All" in name else same)
    return _DONE


def _items_or_itself(value: Value) -> tuple[Value, ...]:
    return value.values if isinstance(value, Items) else (value,)
