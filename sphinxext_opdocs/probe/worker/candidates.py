"""Values worth trying for an argument. Its name only decides which come first."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from sphinxext_opdocs.model import Argument
from sphinxext_opdocs.probe.worker.recipes import (
    DATA,
    Named,
    Recipe,
    TensorSpec,
    altered,
    first_tensor,
)

SIDE = 4
#: Leave the argument out.
DEFAULT = Named("default")

INDEX_NAME = re.compile(
    r"ind(ex|ices|ptr)|idx|(^|_)ids?$|offsets?$|lengths|repeats|pivots|batch_sizes|bag_size|2bag"
)
MASK_NAME = re.compile(r"(^|_)mask$|^cond")
_VECTOR_NAME = re.compile(
    r"bias|^b_|running_|^save_|^(mean|var|invstd|rstd|gamma|beta|tau)$|^vec|offsets?$|lengths|pivots"
    r"|^scales?$|zero_points?$|batch_sizes|bag_size|2bag"
)
_TYPE = re.compile(r"(?P<base>[\w.]+)(?:\?(?=\[))?(?P<list>\[(?P<length>\d*)\])?\??")
_INTEGERS = ("int", "SymInt", "DeviceIndex")
_FIXED_ROLES = ("int64", "bool", "int32", "float32", "uint8", "int8", "float64")
_FILLS = ("varied", "identity", "ones", "steps", "zeros", "twos")
_WORDS = ("sum", "mean", "none", "constant", "linear", "relu", "floor", "ij", "fro", "ij,jk->ik")
_NAMED = {
    "ScalarType": (DATA, "float32", "int64", "float64", "quint8", "int32", "uint8"),
    "Layout": ("strided", "sparse_coo", "sparse_csr"),
    "Storage": ("storage",),
    "MemoryFormat": ("contiguous_format",),
    "Device": ("device",),
}
# Pattern, then the values to try first. The first pattern that matches wins.
_INTEGER_HINTS = (
    (r"(dim|axis)_?[2b]$|^dim1$|destination|end_dim", (1, 0)),
    (r"^(.*_)?(dims?|axis|axes)\d?$|source|padding_idx", (0, 1)),
    (r"pad|offset|start|^low|^from|min|index|mode|reduction|diagonal|correction|device", (0, 1)),
    (r"stride|dilation|groups?$|step$|layers", (1, 2)),
    (r"output_size|max$|^high|^to$", (2 * SIDE, SIDE)),
    (r"sizes?$|shape|^n_fft|num_(weights|classes)|^[NC]$", (SIDE, 2)),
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

    @classmethod
    def of(cls, argument: Argument) -> Operand:
        parts = _TYPE.fullmatch(argument.type)
        return cls(
            name=argument.name,
            base=parts["base"] if parts else argument.type,
            is_list=bool(parts and parts["list"]),
            length=int(parts["length"]) if parts and parts["length"] else None,
            optional=argument.type.endswith("?"),
            has_default=argument.default is not None,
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
        numbers = (int(n) for n in re.findall(r"(?<![\w.])\d{1,3}(?![\w]|\.\d)", text))
        lists = re.findall(r"[\[({](\d{1,3}(?:, ?\d{1,3})*),?[\])}]", text)
        quoted = re.findall(r"['\"`]([A-Za-z]\w*)['\"`]", text)
        listed = re.findall(r"(\w+),? or (\w+)", text)
        quoted += [word for pair in listed for word in pair]
        return cls(
            tuple(dict.fromkeys(n for n in numbers if n))[:6],
            tuple(dict.fromkeys(tuple(map(int, found.split(","))) for found in lists))[:4],
            tuple(dict.fromkeys(quoted))[:8],
            bool(re.search(r"(?i)\bsparse\b|Could not run", text)),
        )


def opening_recipe(
    operands: Sequence[Operand], shape: tuple[int, ...], *, full: bool = False
) -> Recipe:
    """The first guess at a call whose main tensors have *shape*; *full* gives optional ones too."""
    recipe: Recipe = {}
    is_factory = not any(operand.base == "Tensor" for operand in operands)
    for operand in operands:
        if is_factory and operand.base in ("ScalarType", "Device"):
            recipe[operand.name] = Named(_NAMED[operand.base][0])
        elif full and operand.base == "Tensor":
            recipe[operand.name] = _opening_tensor(operand, shape)
        elif operand.has_default:
            continue
        elif operand.optional and not re.search("output_size", operand.name):
            recipe[operand.name] = None
        elif operand.base == "Tensor":
            recipe[operand.name] = _opening_tensor(operand, shape)
        else:
            recipe[operand.name] = next(_plain_values(operand, len(shape), Clues()), None)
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
        yield from _tensor_values(operand, recipe.get(operand.name), main_shape, clues)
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
    for size in dict.fromkeys((*clues.numbers, 1, 2, 3, 2 * SIDE, 4 * SIDE)):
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
        counts = re.search("pivots|lengths|repeats|size", operand.name)
        spec = spec._replace(role="int32" if "pivots" in operand.name else "int64")
        spec = spec._replace(fill="ones" if counts else "steps")
    elif MASK_NAME.search(operand.name):
        spec = spec._replace(role="bool")
    return (spec, spec) if operand.is_list else spec


def _tensor_values(
    operand: Operand, current: Any, main_shape: tuple[int, ...], clues: Clues
) -> Iterator[Any]:
    spec = first_tensor(current)
    if spec is None:
        current = _opening_tensor(operand, main_shape)
        spec = first_tensor(current)
        assert spec is not None
        yield current
    for role in (DATA, *_FIXED_ROLES):
        fill = "steps" if role.startswith("int") and spec.role == DATA else spec.fill
        yield altered(current, role=role, fill=fill)
    yield altered(current, shape=main_shape)
    yield from (altered(current, shape=shape) for shape in other_shapes(spec.shape, clues))
    yield from (altered(current, fill=fill) for fill in _FILLS)
    # One message often asks for two things, as in "a 1-D integer tensor".
    for role in _FIXED_ROLES[:3]:
        yield from (
            altered(current, role=role, fill="ones", shape=shape) for shape in [(), (SIDE,)]
        )
    if clues.wants_sparse:
        yield from (altered(current, layout=f"sparse_{kind}") for kind in ("coo", "csr", "csc"))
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
    if re.search(r"dims?$|axes|source|destination", operand.name):
        yield from [(0,), (0, 1), tuple(range(rank)), (-1,), (1,)]
    if re.search(r"^(input_|self_)?sizes?$|shape|repeats", operand.name):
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
    if operand.base in _INTEGERS:
        hinted = next(
            (v for pattern, v in _INTEGER_HINTS if re.search(pattern, operand.name)), (2,)
        )
        return tuple(dict.fromkeys((*hinted, 1, 2, SIDE, 0, 3, *clues.numbers, 8, 16, -1, 64)))
    if operand.base in ("float", "SymFloat"):
        return (0.5, 1.0, 2.0, 0.0, *map(float, clues.numbers))
    if operand.base in ("Scalar", "number", "complex"):
        # A whole number suits every dtype, and 1 often takes a short cut.
        return (0, 1, 2, 0.5) if re.search("start|min|lower", operand.name) else (2, 1, 3, 0.5, 0)
    if operand.base in ("bool", "SymBool"):
        # Without these the operator may have nothing to do.
        return (True, False) if re.search("train|mask|compute", operand.name) else (False, True)
    if operand.base == "str":
        return (*clues.words, *_WORDS)
    return tuple(map(Named, _NAMED.get(operand.base, ())))
