"""The values that are worth trying for one argument, the likeliest first.

The argument's type decides which values there are. Its name only decides their order.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from sphinxext_opdocs.model.argument_names import is_named_like_an_index
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.operands import Operand
from sphinxext_opdocs.probe.running.recipes import (
    DtypeValue,
    Named,
    Recipe,
    TensorSpec,
    altered,
    first_tensor,
)
from sphinxext_opdocs.probe.search.error_clues import Clues

Shape = tuple[int, ...]

#: The usual length of each dimension of a made-up tensor.
SIDE = 4
#: The candidate that means leaving the argument out.
DEFAULT = Named("default")

#: A call that needs only these dtypes is preferred.
COMMON_DTYPES = ("float32", "int64", "bool", "int32", "uint8", "int8", "float16")
#: The dtypes that are tried for one tensor alone.
_SINGLE_TENSOR_DTYPES = (*COMMON_DTYPES, "bfloat16")
#: The dtypes that are tried for a ``ScalarType``, and for several tensors together.
DTYPES = (
    *_SINGLE_TENSOR_DTYPES,
    *("float64", "complex64", "int16", "complex128"),
    *("float8_e4m3fn", "float8_e5m2", "quint8", "qint8"),
)
_FILLS = ("varied", "signed", "identity", "ones", "steps", "zeros", "twos")
_SPARSE_LAYOUTS = ("sparse_coo", "sparse_csr", "sparse_csc", "sparse_bsr")
#: The shape and fill of a single count, of a count for each row, and of the offsets of the rows.
_COUNT_TENSORS = (((), "ones"), ((SIDE,), "ones"), ((SIDE + 1,), "steps"))
_MAX_RANK = 5
_WORDS = ("sum", "mean", "none", "constant", "linear", "relu", "floor", "ij", "fro", "ij,jk->ik")
_NAMED_VALUES = {
    "Layout": (Named("strided"), Named("sparse_coo"), Named("sparse_csr")),
    "Storage": (recipes.STORAGE,),
    "MemoryFormat": (Named("contiguous_format"),),
    "Device": (recipes.DEVICE,),
}
# A list argument repeats one value. So many values are tried for each length.
_VALUES_PER_INTEGER_LIST = 7
_VALUES_PER_OTHER_LIST = 3

# Patterns for the names of arguments.
_VECTOR_NAME = re.compile(r"bias|running_|mean|var$|std$|offsets?|lengths|permute|pivots|positions")
_AXES_NAME = re.compile(r"(^|_)(dims?|axis|axes)_?\w?$|source|destination")
_SIZES_NAME = re.compile(r"(?<!kernel_)sizes?$|shape|repeats")
#: The integers to try first for a name. The first pattern that matches wins.
_INTEGERS_BY_NAME = (
    (r"stride|dilation|groups?$|step$|layers|dim_?[2b]$|^dim1$|destination|end_dim", (1, 2)),
    (rf"{_AXES_NAME.pattern}|pad|offset|start|^low|^from|min|index|mode|diagonal|device", (0, 1)),
    (r"output_size|max$|^high|^to$", (2 * SIDE, SIDE)),
    (_SIZES_NAME.pattern, (SIDE, 2)),
)


def first_guess(
    operands: Sequence[Operand], shape: Shape, *, with_optional_tensors: bool = False
) -> Recipe:
    """A call with the likeliest value for each argument that needs one. Tensors get *shape*."""
    recipe: Recipe = {}
    is_factory = not any(operand.type.is_tensor for operand in operands)
    for operand in operands:
        # A factory has no tensor from which to take the dtype and the device under test.
        is_factory_option = is_factory and operand.type.base in ("ScalarType", "Device")
        if operand.type.is_tensor and (operand.needs_value or with_optional_tensors):
            recipe[operand.name] = _first_tensor_value(operand, shape)
        elif operand.needs_value or is_factory_option:
            recipe[operand.name] = next(_non_tensor_values(operand, len(shape), Clues()), None)
        elif not operand.has_default:
            recipe[operand.name] = None
    return recipe


def can_build(operand: Operand) -> bool:
    """Whether there is any candidate for the argument. There is none for a custom class."""
    if not operand.needs_value or operand.type.is_tensor:
        return True
    return next(_non_tensor_values(operand, rank=2, clues=Clues()), None) is not None


def alternatives(operand: Operand, recipe: Recipe, clues: Clues) -> Iterator[Any]:
    """Other values for one argument of *recipe*."""
    shapes = [spec.shape for spec in map(first_tensor, recipe.values()) if spec]
    main_shape = max(shapes, key=len, default=(SIDE, SIDE))
    if operand.type.is_tensor:
        call_dtypes = tuple(recipes.dtypes_in(recipe))
        yield from _tensor_values(operand, recipe.get(operand.name), call_dtypes, main_shape, clues)
    else:
        yield from _non_tensor_values(operand, len(main_shape), clues)
    if operand.has_default:
        yield DEFAULT
    if operand.type.is_optional:
        yield None


def other_shapes(shape: Shape, clues: Clues) -> Iterator[Shape]:
    """Shapes to try in place of *shape*."""
    for rank in (1, 2, 3, 4, 5, 0):
        yield (SIDE,) * rank
    yield from (named for named in clues.shapes if 0 not in named)
    if len(shape) > 2:  # the same batch and channels, with another spatial size
        for side in (1, 2, 2 * SIDE):
            yield shape[:2] + (side,) * (len(shape) - 2)
    yield (1,)
    yield (*shape, 2)
    yield (1, *shape)
    yield shape[:-1]
    for side in dict.fromkeys((*clues.numbers, 1, 2, 3, SIDE + 1, 2 * SIDE, 3 * SIDE, 4 * SIDE)):
        for axis in reversed(range(len(shape))):
            yield _with_side(shape, axis, side)
        yield (side,) * len(shape)
    # One check may ask for a rank and a side, as in `x.dim() == 2 and x.shape[1] == 5`.
    for rank in clues.numbers:
        if 1 < rank <= _MAX_RANK and rank != len(shape):
            for side, axis in product(clues.numbers, {1, rank - 1}):
                yield _with_side((SIDE,) * rank, axis, side)


def _with_side(shape: Shape, axis: int, side: int) -> Shape:
    return (*shape[:axis], side, *shape[axis + 1 :])


def _first_tensor_value(operand: Operand, shape: Shape) -> TensorSpec | tuple[TensorSpec, ...]:
    if _VECTOR_NAME.search(operand.name):
        shape = shape[-1:]
    spec = TensorSpec(shape)
    if is_named_like_an_index(operand.name):
        spec = TensorSpec(shape, "int64", fill="ones" if "lengths" in operand.name else "steps")
    return (spec, spec) if operand.type.is_list else spec


@lru_cache(maxsize=1024)
def _tensor_values(
    operand: Operand, current: Any, call_dtypes: tuple[str, ...], main_shape: Shape, clues: Clues
) -> tuple[Any, ...]:
    return tuple(_changed_tensors(operand, current, call_dtypes, main_shape, clues))


def _changed_tensors(
    operand: Operand, current: Any, call_dtypes: tuple[str, ...], main_shape: Shape, clues: Clues
) -> Iterator[Any]:
    """The argument with another dtype, shape, fill, order in memory, layout or length."""
    if not first_tensor(current):
        current = _first_tensor_value(operand, main_shape)
        yield current
        yield altered(current, shape=(SIDE,))
    spec = first_tensor(current)
    assert spec is not None

    for dtype in dict.fromkeys([*call_dtypes, *_SINGLE_TENSOR_DTYPES]):
        becomes_index = dtype in ("int32", "int64") and "float" in spec.dtype
        yield altered(current, dtype=dtype, fill="steps" if becomes_index else spec.fill)
    for shape in (main_shape, *other_shapes(spec.shape, clues)):
        yield altered(current, shape=shape)
    for fill in _FILLS:
        yield altered(current, fill=fill)
    # One message often asks for two things, as in "must be a 1-D integer tensor".
    for dtype in ("int64", "bool", "int32"):
        for shape, fill in _COUNT_TENSORS:
            yield altered(current, dtype=dtype, fill=fill, shape=shape)
    if len(spec.shape) > 1:
        *batch, rows, columns = range(len(spec.shape))
        yield altered(current, order=(*batch, columns, rows))
    if clues.wants_sparse:
        for layout in _SPARSE_LAYOUTS:
            yield altered(current, layout=layout)
    if operand.type.is_list:
        for length in (1, 2, 3, 4):
            yield (spec,) * length


def _non_tensor_values(operand: Operand, rank: int, clues: Clues) -> Iterator[Any]:
    """*rank* is that of the call's largest tensor, which suggests the length of a list."""
    values = _scalars(operand, clues)
    if not operand.type.is_list:
        yield from values
    elif operand.type.is_integer:
        yield from _integer_lists(operand, values, rank, clues)
    else:
        fixed_length = operand.type.length
        lengths = [fixed_length] if fixed_length else [2, _spatial_rank(rank), 1, 3, SIDE]
        for length, value in product(lengths, values[:_VALUES_PER_OTHER_LIST]):
            yield (value,) * length


def _integer_lists(
    operand: Operand, values: Sequence[int], rank: int, clues: Clues
) -> Iterator[tuple[int, ...]]:
    fixed_length = operand.type.length
    if _AXES_NAME.search(operand.name):
        yield from [(0,), (0, 1), tuple(range(rank)), (-1,), (1,)]
    if _SIZES_NAME.search(operand.name):
        yield (values[0],) * (fixed_length or rank)
    # In a schema, `int[1]` is a list of any length for which one integer may be passed.
    if fixed_length and fixed_length > 1:
        lengths = [fixed_length]
    else:
        lengths = [_spatial_rank(rank), 1, 2, rank, 3, 4, 6]
    for length, value in product(dict.fromkeys(lengths), values[:_VALUES_PER_INTEGER_LIST]):
        yield (value,) * length
    yield from clues.shapes
    yield ()


def _spatial_rank(rank: int) -> int:
    """The number of dimensions besides those of the batch and the channels, and at least 1."""
    return max(rank - 2, 1)


def _scalars(operand: Operand, clues: Clues) -> tuple[Any, ...]:
    """The values for an argument that is no tensor, or for the items of such a list."""

    def hinted(kind: type) -> list[Any]:
        return [value for value in operand.hints if type(value) is kind]

    base = operand.type.base
    if operand.type.is_integer:
        likely = _integers_for_name(operand.name)
        integers = (*likely, 1, 2, SIDE, 0, 3, *hinted(int), *clues.numbers, 8, 16, -1, 64)
        return tuple(dict.fromkeys(integers))
    if base in ("float", "SymFloat"):
        return (0.5, 1.0, 2.0, 0.0, *hinted(float), *map(float, clues.numbers))
    if base in ("Scalar", "number", "complex"):
        return 2, 1, 0, 3, 0.5  # a whole number suits every dtype, and 1 often takes a short cut
    if base in ("bool", "SymBool"):
        # A list of flags is usually a mask of the results to compute.
        return (True, False) if operand.type.is_list else (False, True)
    if base == "str":
        return words_for(operand, clues)
    if operand.is_dtype:
        return tuple(map(DtypeValue, DTYPES))
    return _NAMED_VALUES.get(base, ())


def words_for(operand: Operand, clues: Clues) -> tuple[str, ...]:
    """The values for a string argument."""
    return (*(hint for hint in operand.hints if isinstance(hint, str)), *clues.words, *_WORDS)


def _integers_for_name(name: str) -> tuple[int, ...]:
    for pattern, integers in _INTEGERS_BY_NAME:
        if re.search(pattern, name):
            return integers
    return (2,)
