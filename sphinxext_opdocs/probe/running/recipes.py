"""A call described as plain values, which can be compared, changed and built again and again.

For example, ``{"self": TensorSpec((4, 4)), "dim": (0,), "dtype": DtypeValue("int64")}``. A list
argument is a plain tuple. The records here are named tuples, so code that looks for a list tests
``type(value) is tuple``, and not ``isinstance``.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

#: The fill of an ``out=`` argument, which is made like the result of the functional overload.
LIKE_RESULT = "result"
#: What is passed in place of a recorded string that may be private.
STAND_IN = "example"


class Values:
    """What a recorded tensor held: all its elements, or else their range."""

    def __init__(self, elements: Sequence[Any], low: float = 0, high: float = 0) -> None:
        self.elements = elements
        self.low = low
        self.high = high
        self._checksum = zlib.crc32(repr((elements, low, high)).encode())

    def __repr__(self) -> str:
        # The repr of a recipe is the key of its outcome, so it must be short and tell values apart.
        return f"Values({self._checksum})"


class TensorSpec(NamedTuple):
    """How to build one tensor.

    Its *fill* is the ``Values`` of a recorded tensor, or one of these names:

    ``varied``
        Small positive numbers in no order.
    ``signed``
        Like ``varied``, and every third is negative.
    ``steps``
        0, 1, 2 and so on along the last dimension, which suits indices and offsets.
    ``identity``
        Identity matrices.
    ``zeros``, ``ones``, ``twos``
        That constant.
    ``unwritten``
        A constant that a kernel is unlikely to write, so that writing to an output shows.
    ``far``
        A constant that is out of range as an index.
    """

    shape: tuple[int, ...]
    dtype: str = "float32"
    fill: str | Values = "varied"
    layout: str = "strided"
    #: Its dimensions from the outermost in memory to the innermost. Empty if it is contiguous.
    order: tuple[int, ...] = ()
    #: Its values are rounded to these dtypes first, so that runs in each of them get the same.
    exact_in: tuple[str, ...] = ()
    #: Another number gives other values of the same fill.
    variant: int = 0
    #: Its values are finally moved by up to this share of their size.
    jitter: float = 0


class DtypeValue(NamedTuple):
    """The value of a ``ScalarType`` argument."""

    dtype: str


class DictValue(NamedTuple):
    """The value of a ``Dict`` argument. Only a recorded or supplied call has one."""

    keys: tuple[Any, ...]
    values: tuple[Any, ...]


class Named(NamedTuple):
    """An attribute of ``torch`` such as ``strided``, or else ``DEVICE`` or ``STORAGE``."""

    name: str


#: The device that is being measured.
DEVICE = Named("device")
#: A storage on that device.
STORAGE = Named("storage")

#: Argument name to value. An argument that is absent takes its default.
Recipe = dict[str, Any]


def out_spec(dtype: str) -> TensorSpec:
    """An ``out=`` argument of *dtype*, with the shape of the sibling's result."""
    return TensorSpec((), dtype, LIKE_RESULT)


def items_in(value: Any) -> Sequence[Any]:
    """The items of a list, all that a ``Dict`` holds, or else the argument alone."""
    if isinstance(value, DictValue):
        return [item for part in (*value.keys, *value.values) for item in items_in(part)]
    return value if type(value) is tuple else [value]


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """One argument, with *change* applied to it, or to each item of a list or value of a dict."""
    if type(value) is tuple:
        return tuple(mapped(item, change) for item in value)
    if isinstance(value, DictValue):
        return value._replace(values=mapped(value.values, change))
    return change(value)


def tensors_in(value: object) -> Iterator[TensorSpec]:
    """The tensors of one argument, which may be a tensor, a list, a dict or something else."""
    if isinstance(value, TensorSpec):
        yield value
    elif type(value) is tuple or isinstance(value, DictValue):
        yield from (item for item in items_in(value) if isinstance(item, TensorSpec))


def all_tensors(recipe: Recipe) -> Iterator[TensorSpec]:
    for value in recipe.values():
        yield from tensors_in(value)


def first_tensor(value: object) -> TensorSpec | None:
    return next(tensors_in(value), None)


def strings_in(value: object) -> list[str]:
    return [item for item in items_in(value) if isinstance(item, str)]


def dtype_of(value: object) -> str:
    """The dtype of a tensor, of a list's first tensor or of a ``ScalarType``. Otherwise empty."""
    typed = value if isinstance(value, DtypeValue) else first_tensor(value)
    return typed.dtype if typed else ""


def dtypes_in(recipe: Recipe) -> list[str]:
    """The dtypes of the arguments, in their order and each once."""
    distinct = dict.fromkeys(map(dtype_of, recipe.values()))
    return [dtype for dtype in distinct if dtype]


def tensor_names(recipe: Recipe) -> list[str]:
    return [name for name, value in recipe.items() if first_tensor(value)]


def names_with(recipe: Recipe, dtype: str) -> list[str]:
    return [name for name, value in recipe.items() if dtype_of(value) == dtype]


def altered(value: Any, **changes: Any) -> Any:
    """One argument, with *changes* made to the fields of each tensor in it."""
    if isinstance(value, TensorSpec):
        if "shape" in changes and len(changes["shape"]) != len(value.shape):
            return value._replace(**changes, order=())  # the order was for the old rank
        return value._replace(**changes)
    if type(value) is tuple or isinstance(value, DictValue):
        return mapped(value, lambda item: altered(item, **changes))
    return value


def with_tensors(recipe: Recipe, names: Iterable[str], **changes: Any) -> Recipe:
    """*recipe*, with *changes* made to the fields of each tensor in the named arguments."""
    return recipe | {name: altered(recipe[name], **changes) for name in names}


def retyped(recipe: Recipe, names: Iterable[str], dtype: str) -> Recipe:
    """*recipe*, with the named arguments in *dtype*.

    In a list or a dict of tensors, only those change that have the dtype of the first.
    """

    def changed(value: Any, old: str) -> Any:
        if type(value) is tuple or isinstance(value, DictValue):
            return mapped(value, lambda item: changed(item, old))
        if old and dtype_of(value) == old:
            return value._replace(dtype=dtype)
        return value

    return recipe | {name: changed(recipe[name], dtype_of(recipe[name])) for name in names}


def from_record(value: Any) -> Any:
    """The recipe's value for one argument of a recorded call. ``call_data`` has the format."""
    if isinstance(value, list):
        return tuple(map(from_record, value))
    if not isinstance(value, dict):
        return value
    if "shape" in value:
        return _tensor_from_record(value)
    if "dict" in value:
        keys = [from_record(key) for key, _ in value["dict"]]
        return DictValue(distinct_keys(keys), from_record([item for _, item in value["dict"]]))
    if "withheld" in value:
        return STAND_IN
    if "dtype" in value:
        return DtypeValue(value["dtype"])
    if "torch" in value:
        return Named(value["torch"])
    return float(value["number"])


def distinct_keys(keys: Sequence[Any]) -> tuple[Any, ...]:
    """*keys* with a number after each stand-in but the first, so that no value is lost."""
    distinct: list[Any] = []
    for number, key in enumerate(keys, 1):
        distinct.append(f"{STAND_IN}{number}" if key == STAND_IN and key in distinct else key)
    return tuple(distinct)


def is_stand_in(value: object) -> bool:
    return isinstance(value, str) and value.rstrip("0123456789") == STAND_IN


def _tensor_from_record(tensor: dict[str, Any]) -> TensorSpec:
    fill: str | Values = "varied"
    if "values" in tensor or "range" in tensor:
        fill = Values(tensor.get("values", ()), *tensor.get("range", ()))
    layout = tensor.get("layout", "strided")
    order = tuple(tensor.get("order", ()))
    return TensorSpec(tuple(tensor["shape"]), tensor["dtype"], fill, layout, order)


def describe(recipe: Recipe, varied: Sequence[str]) -> str:
    """The arguments as a page shows them, such as ``self=T[4, 4], index=int64[4], dim=0``.

    ``T`` stands for the dtype of those that are *varied*.
    """
    return ", ".join(f"{name}={_shown(value, name in varied)}" for name, value in recipe.items())


def _shown(value: Any, is_varied: bool) -> str:
    if type(value) is tuple:
        items = ", ".join(_shown(item, is_varied) for item in value)
        return f"[{items}]"
    if isinstance(value, DictValue):
        pairs = zip(value.keys, value.values, strict=True)
        items = ", ".join(f"{_shown(key, False)}: {_shown(item, is_varied)}" for key, item in pairs)
        return f"{{{items}}}"
    if isinstance(value, Named):
        return value.name
    if not isinstance(value, (TensorSpec, DtypeValue)):
        return repr(value)
    dtype = "T" if is_varied else value.dtype
    if isinstance(value, DtypeValue) or value.fill == LIKE_RESULT:
        return dtype
    layout = "" if value.layout == "strided" else f"{value.layout} "
    return f"{layout}{dtype}{list(value.shape)}"
