"""Values worth trying for an argument. Its name only decides which come first."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.probe.running.recipes import (
    DtypeValue,
    Named,
    Recipe,
    TensorSpec,
    altered,
    dtype_of,
    first_tensor,
)

SIDE = 4
#: Leave the argument out.
DEFAULT = Named("default")

#: Whatever this matches is opened with integers, and is never the main data.
INDEX_NAME = re.compile(r"ind(ex|ices|ptr)|idx|(^|_)ids?$|offsets?|lengths|permute|pivots")
_VECTOR_NAME = re.compile(r"bias|running_|mean|var$|std$|offsets?|lengths|permute|pivots")

_TYPE = re.compile(r"(?P<base>[\w.]+)(?:\?(?=\[))?(?P<list>\[(?P<length>\d*)\])?\??")
_INTEGERS = ("int", "SymInt", "DeviceIndex")
DTYPES = (
    *("float32", "int64", "bool", "int32", "uint8", "int8", "float16", "bfloat16", "float64"),
    *("complex64", "int16", "complex128", "float8_e4m3fn", "float8_e5m2", "quint8", "qint8"),
)
_FILLS = ("varied", "signed", "identity", "ones", "steps", "zeros", "twos")
_WORDS = ("sum", "mean", "none", "constant", "linear", "relu", "floor", "ij", "fro", "ij,jk->ik")
_NAMED = {
    "Layout": ("strided", "sparse_coo", "sparse_csr"),
    "Storage": ("storage",),
    "MemoryFormat": ("contiguous_format",),
    "Device": ("device",),
}
_AXES = re.compile(r"(^|_)(dims?|axis|axes)_?\w?$|source|destination")
_SIZES = re.compile(r"(?<!kernel_)sizes?$|shape|repeats")
# Pattern, then the values to try first. The first pattern that matches wins.
_INTEGER_HINTS = (
    (r"stride|dilation|groups?$|step$|layers|dim_?[2b]$|^dim1$|destination|end_dim", (1, 2)),
    (rf"{_AXES.pattern}|pad|offset|start|^low|^from|min|index|mode|diagonal|device", (0, 1)),
    (r"output_size|max$|^high|^to$", (2 * SIDE, SIDE)),
    (_SIZES.pattern, (SIDE, 2)),
)


@dataclass(frozen=True)
class Operand:
    """An argument, with its type taken apart."""

    name: str
    base: str
    is_list: bool
    length: int | None
    optional: bool
    has_default: bool
    #: Values that the operator's wrappers name.
    hints: tuple[Any, ...] = ()

    @classmethod
    def of(cls, argument: Argument, hints: Mapping[str, tuple[Any, ...]]) -> Operand:
        parts = _TYPE.fullmatch(argument.type)
        return cls(
            name=argument.name,
            base=parts["base"] if parts else argument.type,
            is_list=bool(parts and parts["list"]),
            length=int(parts["length"]) if parts and parts["length"] else None,
            optional=argument.type.endswith("?"),
            has_default=argument.default is not None,
            hints=hints.get(argument.name, ()),
        )


@dataclass(frozen=True)
class Clues:
    """What an error message, or the line that raised it, says about acceptable values."""

    numbers: tuple[int, ...] = ()
    shapes: tuple[tuple[int, ...], ...] = ()
    words: tuple[str, ...] = ()
    wants_sparse: bool = False

    @classmethod
    def of(cls, text: str) -> Clues:
        numbers = (int(n) for n in re.findall(r"(?<![\w.])(?<!\w:)\d{1,3}(?!\w|\.\d)", text))
        lists = re.findall(r"[\[({](\d{1,3}(?:, ?\d{1,3})*),?[\])}]", text)
        quoted = re.findall(r"['\"`]([A-Za-z]\w*)['\"`]", text)
        for listed in re.findall(r"\w+(?:(?:, |,? or |,? and | ?[|/] ?)\w+)+", text):
            quoted += [
                word for word in re.findall(r"\b[a-zA-Z]\w*", listed) if word not in ("or", "and")
            ]
        return cls(
            tuple(dict.fromkeys(n for n in numbers if n))[:6],
            tuple(dict.fromkeys(tuple(map(int, found.split(","))) for found in lists))[:4],
            tuple(dict.fromkeys(quoted))[:12],
            bool(re.search(r"(?i)\bsparse\b|Could not run", text)),
        )


def opening_recipe(
    operands: Sequence[Operand], shape: tuple[int, ...], *, full: bool = False
) -> Recipe:
    """The first guess at a call whose main tensors have *shape*; *full* gives optional ones too."""
    recipe: Recipe = {}
    is_factory = not any(operand.base == "Tensor" for operand in operands)
    for operand in operands:
        is_needed = not operand.has_default and not operand.optional
        if operand.base == "Tensor" and (is_needed or full):
            recipe[operand.name] = _opening_tensor(operand, shape)
        elif is_needed or (is_factory and operand.base in ("ScalarType", "Device")):
            recipe[operand.name] = next(_plain_values(operand, len(shape), Clues()), None)
        elif not operand.has_default:
            recipe[operand.name] = None
    return recipe


def can_build(operand: Operand) -> bool:
    omissible = operand.optional or operand.has_default
    return (
        omissible
        or operand.base == "Tensor"
        or any(True for _ in _plain_values(operand, 2, Clues()))
    )


def alternatives(operand: Operand, recipe: Recipe, clues: Clues) -> Iterator[Any]:
    """Other values for one argument of *recipe*."""
    shapes = [spec.shape for spec in map(first_tensor, recipe.values()) if spec]
    main_shape = max(shapes, key=len, default=(SIDE, SIDE))
    if operand.base == "Tensor":
        yield from _tensor_values(operand, recipe, main_shape, clues)
    else:
        yield from _plain_values(operand, len(main_shape), clues)
    if operand.has_default:
        yield DEFAULT
    if operand.optional:
        yield None


def other_shapes(shape: tuple[int, ...], clues: Clues) -> Iterator[tuple[int, ...]]:
    yield from ((SIDE,) * rank for rank in (1, 2, 3, 4, 5, 0))
    yield from (found for found in clues.shapes if all(found))
    if len(shape) > 2:
        yield from (shape[:2] + (side,) * (len(shape) - 2) for side in (1, 2, 2 * SIDE))
    yield from [(1,), (*shape, 2), (1, *shape), shape[:-1]]
    for size in dict.fromkeys((*clues.numbers, 1, 2, 3, SIDE + 1, 2 * SIDE, 3 * SIDE, 4 * SIDE)):
        for axis in reversed(range(len(shape))):
            yield (*shape[:axis], size, *shape[axis + 1 :])
        yield (size,) * len(shape)
    # As in `x.dim() == 2 and x.shape[1] == 5`.
    for rank in (number for number in clues.numbers if 1 < number <= 5 and number != len(shape)):
        for size, axis in product(clues.numbers, {1, rank - 1}):
            yield (SIDE,) * axis + (size,) + (SIDE,) * (rank - axis - 1)


def _opening_tensor(operand: Operand, shape: tuple[int, ...]) -> Any:
    spec = TensorSpec(shape[-1:] if _VECTOR_NAME.search(operand.name) else shape)
    if INDEX_NAME.search(operand.name):
        spec = spec._replace(dtype="int64", fill="ones" if "lengths" in operand.name else "steps")
    return (spec, spec) if operand.is_list else spec


def _tensor_values(
    operand: Operand, recipe: Recipe, main_shape: tuple[int, ...], clues: Clues
) -> Iterator[Any]:
    current = recipe.get(operand.name)
    if not first_tensor(current):
        current = _opening_tensor(operand, main_shape)
        yield current
        yield altered(current, shape=(SIDE,))
    spec = first_tensor(current)
    assert spec is not None
    for dtype in dict.fromkeys([*filter(None, map(dtype_of, recipe.values())), *DTYPES[:8]]):
        becomes_index = dtype in ("int32", "int64") and "float" in spec.dtype
        yield altered(current, dtype=dtype, fill="steps" if becomes_index else spec.fill)
    yield from (
        altered(current, shape=shape) for shape in (main_shape, *other_shapes(spec.shape, clues))
    )
    yield from (altered(current, fill=fill) for fill in _FILLS)
    # One message often asks for two things, as in "a 1-D integer tensor": counts, or their sums.
    for dtype in DTYPES[1:4]:
        for shape, fill in ((), "ones"), ((SIDE,), "ones"), ((SIDE + 1,), "steps"):
            yield altered(current, dtype=dtype, fill=fill, shape=shape)
    if len(spec.shape) > 1:
        yield altered(
            current, order=(*range(len(spec.shape) - 2), len(spec.shape) - 1, len(spec.shape) - 2)
        )
    if clues.wants_sparse:
        yield from (
            altered(current, layout=f"sparse_{kind}") for kind in ("coo", "csr", "csc", "bsr")
        )
    if operand.is_list:
        yield from ((spec,) * count for count in (1, 2, 3, 4))


def _plain_values(operand: Operand, rank: int, clues: Clues) -> Iterator[Any]:
    values = _scalars(operand, clues)
    if not operand.is_list:
        yield from values
        return
    if operand.base not in _INTEGERS:
        lengths = [operand.length] if operand.length else [2, max(rank - 2, 1), 1, 3, SIDE]
        yield from ((value,) * length for length in lengths for value in values[:3])
        return
    spatial = max(rank - 2, 1)
    if _AXES.search(operand.name):
        yield from [(0,), (0, 1), tuple(range(rank)), (-1,), (1,)]
    if _SIZES.search(operand.name):
        yield (values[0],) * (operand.length or rank)
    lengths = (
        [operand.length]
        if operand.length and operand.length > 1
        else [spatial, 1, 2, rank, 3, 4, 6]
    )
    for length in dict.fromkeys(lengths):
        yield from ((value,) * length for value in values[:7])
    yield from [*clues.shapes, ()]


def _scalars(operand: Operand, clues: Clues) -> tuple[Any, ...]:
    def hinted(*kinds: type) -> list[Any]:
        return [value for value in operand.hints if type(value) in kinds]

    if operand.base in _INTEGERS:
        usual = next((v for pattern, v in _INTEGER_HINTS if re.search(pattern, operand.name)), (2,))
        return tuple(
            dict.fromkeys((*usual, 1, 2, SIDE, 0, 3, *hinted(int), *clues.numbers, 8, 16, -1, 64))
        )
    if operand.base in ("float", "SymFloat"):
        return (0.5, 1.0, 2.0, 0.0, *hinted(float), *map(float, clues.numbers))
    if operand.base in ("Scalar", "number", "complex"):
        return 2, 1, 0, 3, 0.5  # a whole number suits every dtype, and 1 often takes a short cut
    if operand.base in ("bool", "SymBool"):
        return (True, False) if operand.is_list else (False, True)  # a list is a mask of results
    if operand.base == "str":
        return (*hinted(str), *clues.words, *_WORDS)
    if operand.base == "ScalarType":
        return tuple(map(DtypeValue, DTYPES))
    return tuple(map(Named, _NAMED.get(operand.base, ())))
