"""The dtype in which ATen computes with tensors and numbers of different dtypes.

All tensors are taken to have dimensions. Only one that wraps a number gives way to the others.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from sphinxext_opdocs.analysis.aten import relations
from sphinxext_opdocs.analysis.aten.closed_paths import ClosedPaths
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Element
from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, category_of
from sphinxext_opdocs.analysis.kernels.runs import Runs
from sphinxext_opdocs.analysis.kernels.torch_table import DEFAULT_DTYPE
from sphinxext_opdocs.analysis.kernels.values import (
    Choice,
    Dtype,
    DtypeOf,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
)
from sphinxext_opdocs.model import dtypes

#: The dtype that a number gives a result, by its category.
_OF_NUMBERS = ("bool", "int64", DEFAULT_DTYPE, "complex64")
_COMPLEX_OF = {part: whole for whole, part in properties.REAL_PART.items()} | {
    "bfloat16": "complex64"
}


def of_tensors(one: str, other: str) -> str | None:
    """As ``torch.promote_types``, which has no result for most pairs with a rare dtype."""
    if ABSENT in (one, other):
        return other if one == ABSENT else one
    lower, higher = sorted([one, other], key=category_of)
    if lower in dtypes.WIDE_UNSIGNED and higher in dtypes.FLOATS:
        return higher
    if "complex32" in (one, other):
        parts = [properties.REAL_PART.get(name, name) for name in (one, other)]
        return _COMPLEX_OF.get(properties.promoted(*parts) or "")
    return properties.promoted(one, other)


def with_number(tensor: str, number: str) -> str | None:
    if tensor == ABSENT:
        return _OF_NUMBERS[category_of(number)]
    if number == ABSENT or category_of(number) <= category_of(tensor):
        return tensor
    if tensor in properties.FLOATING:
        return _COMPLEX_OF.get(tensor)
    return _OF_NUMBERS[category_of(number)]


def as_complex(dtype: str) -> str | None:
    return dtype if dtype in properties.COMPLEX else _COMPLEX_OF.get(dtype)


def as_float(dtype: str) -> str:
    return DEFAULT_DTYPE if dtype in properties.INTEGRAL | properties.BOOL else dtype


def _can_cast(source: str, target: str) -> bool:
    return target == ABSENT or category_of(source) <= category_of(target)


_relation_of = cache(relations.of_function)


def promoted(paths: ClosedPaths, one: Value, other: Value) -> Value:
    """The common dtype of two tensors. The runs in which there is none fail."""
    if one == other or Dtype(ABSENT) in (one, other):
        return other if one == Dtype(ABSENT) else one
    paths.note_promotion(paths.subjects(one, other))
    pair = paths.single(one), paths.single(other)
    return relations.applied(paths, _relation_of(of_tensors, 2), *pair)


def result_type(paths: ClosedPaths, tensors: Sequence[Tensor]) -> Value:
    common: Value = Dtype(ABSENT)
    for tensor in tensors:
        if not tensor.is_number:
            common = promoted(paths, common, tensor.dtype)
    for tensor in tensors:
        if tensor.is_number and not _is_of_no_effect(paths, common, tensor.dtype):
            pair = paths.single(common), paths.single(tensor.dtype)
            common = relations.applied(paths, _relation_of(with_number, 2), *pair)
    return common


def _is_of_no_effect(paths: ClosedPaths, dtype: Value, kind: Value) -> bool:
    """A real number leaves a float as it is. That is the usual case, and quick to see."""
    is_real = all(one in (Dtype("int64"), Dtype("float64")) for one in alternatives_of(kind))
    exact = properties.EVERY_DTYPE - properties.FLOATING - properties.COMPLEX | {ABSENT}
    return (
        is_real
        and isinstance(dtype, (Dtype, DtypeOf))
        and not paths.reaches(paths.where(dtype, exact))
    )


def mapped(paths: ClosedPaths, dtype: Value, function: Callable[[str], str | None]) -> Value:
    """``function(dtype)``. The runs for which that is None fail."""
    return relations.applied(paths, _relation_of(function, 1), paths.single(dtype))


def can_cast(paths: ClosedPaths, source: Value, target: Value) -> Runs:
    """The runs in which a result may be stored in a tensor of the dtype *target*, or in none."""
    bindings = {1: paths.single(source), 2: paths.single(target)}
    return relations.Import(_relation_of(_can_cast, 2), paths, bindings).runs()


def kind_of_number(paths: ClosedPaths, number: Value) -> Value:
    """A dtype of the same category as a number, which is all that counts of it."""
    if isinstance(number, Choice):
        return paths.each(number, lambda alternative: kind_of_number(paths, alternative))
    if isinstance(number, (int, float)):
        return Dtype({bool: "bool", int: "int64"}.get(type(number), "float64"))
    if isinstance(number, Element) and number.dtype:
        return number.dtype
    if isinstance(number, Unknown) and number.is_integer:
        return Dtype("int64")
    if isinstance(number, Unknown) and isinstance(number.identity, str):
        if paths.schema_types.get(number.identity) == "float":
            return Dtype("float64")
        paths.add_dtype(number.identity)  # the caller passes a Scalar of any kind
        paths.keep(paths.where(DtypeOf(number.identity), properties.EVERY_DTYPE))
        return DtypeOf(number.identity)
    # One question serves for all such numbers. With one each, the sets would soon be too large.
    doubt, subjects = paths.doubt("unknown-value"), frozenset(paths.dtype_variables)
    is_integer = paths.ask(Unknown(doubt, subjects, identity=("kind of numbers",)))
    return paths.either_way(is_integer, lambda: Dtype("int64"), lambda: Dtype("float64"))
