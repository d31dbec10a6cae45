"""A call described as plain values."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

#: The fill of an ``out=`` argument, which is made like the result of the functional overload.
LIKE_RESULT = "result"
#: What is passed in place of a recorded string that may be private.
STAND_IN = "example"


class Values:
    """What a recorded tensor held: all its elements, or else their range."""

    def __init__(self, elements: Sequence[Any], low: float = 0, high: float = 0) -> None:
        self.elements = elements
        self.low, self.high = low, high
        self._code = zlib.crc32(repr((elements, low, high)).encode())

    def __repr__(self) -> str:
        return f"Values({self._code})"


class TensorSpec(NamedTuple):
    shape: tuple[int, ...]
    dtype: str = "float32"
    fill: str | Values = "varied"
    layout: str = "strided"
    #: Its dimensions from the outermost in memory, where that is not their own order.
    order: tuple[int, ...] = ()
    #: Its values are rounded to these dtypes first, so that runs in each of them get the same.
    exact_in: tuple[str, ...] = ()
    #: Another number gives other values of the same kind.
    variant: int = 0
    #: Its values are then moved by up to this share of their size.
    jitter: float = 0


class DtypeValue(NamedTuple):
    """The value of a ``ScalarType`` argument."""

    dtype: str


class Named(NamedTuple):
    """An attribute of ``torch``, or the ``device`` under test, or a ``storage`` on it."""

    name: str


#: Argument name to value. An argument that is absent takes its default.
Recipe = dict[str, Any]


def tensors_in(value: object) -> Iterator[TensorSpec]:
    if isinstance(value, TensorSpec):
        yield value
    elif type(value) is tuple:
        yield from (item for item in value if isinstance(item, TensorSpec))


def first_tensor(value: object) -> TensorSpec | None:
    return next(tensors_in(value), None)


def strings_in(value: object) -> list[str]:
    items = value if type(value) is tuple else [value]
    return [item for item in items if isinstance(item, str)]


def dtype_of(value: object) -> str:
    """Empty for a value that has none."""
    typed = value if isinstance(value, DtypeValue) else first_tensor(value)
    return typed.dtype if typed else ""


def tensor_names(recipe: Recipe) -> list[str]:
    return [name for name, value in recipe.items() if first_tensor(value)]


def names_with(recipe: Recipe, dtype: str) -> list[str]:
    return [name for name, value in recipe.items() if dtype_of(value) == dtype]


def altered(value: Any, **changes: Any) -> Any:
    """*value* with *changes* made to each tensor in it."""
    if isinstance(value, TensorSpec):
        has_other_rank = len(changes.get("shape", value.shape)) != len(value.shape)
        return value._replace(**changes, order=()) if has_other_rank else value._replace(**changes)
    return tuple(altered(item, **changes) for item in value) if type(value) is tuple else value


def with_tensors(recipe: Recipe, names: Iterable[str], **changes: Any) -> Recipe:
    return {**recipe, **{name: altered(recipe[name], **changes) for name in names}}


def retyped(recipe: Recipe, names: Iterable[str], dtype: str) -> Recipe:
    """In a list of tensors, only those change that are like its first."""

    def changed(value: Any, old: str) -> Any:
        if type(value) is tuple:
            return tuple(changed(item, old) for item in value)
        return value._replace(dtype=dtype) if dtype_of(value) == old and old else value

    return {**recipe, **{name: changed(recipe[name], dtype_of(recipe[name])) for name in names}}


def from_record(value: Any) -> Any:
    """A call, or one of its arguments, as ``capture`` wrote it down."""
    if isinstance(value, list):
        return tuple(map(from_record, value))
    if not isinstance(value, dict):
        return value
    if "shape" in value:
        has_values = "values" in value or "range" in value
        fill = Values(value.get("values", ()), *value.get("range", ())) if has_values else "varied"
        layout, order = value.get("layout", "strided"), tuple(value.get("order", ()))
        return TensorSpec(tuple(value["shape"]), value["dtype"], fill, layout, order)
    if "withheld" in value:
        return STAND_IN
    if "dtype" in value:
        return DtypeValue(value["dtype"])
    return Named(value["torch"]) if "torch" in value else complex(value["number"]).real


def describe(recipe: Recipe, varied: Sequence[str]) -> str:
    """The arguments of the call. ``T`` stands for the dtype of those that are *varied*."""

    def shown(value: Any, is_varied: bool) -> str:
        if type(value) is tuple:
            return f"[{', '.join(shown(item, is_varied) for item in value)}]"
        dtype = "T" if is_varied else dtype_of(value)
        if isinstance(value, TensorSpec):
            layout = "" if value.layout == "strided" else f"{value.layout} "
            return dtype if value.fill == LIKE_RESULT else f"{layout}{dtype}{list(value.shape)}"
        if isinstance(value, DtypeValue):
            return dtype
        return value.name if isinstance(value, Named) else repr(value)

    return ", ".join(f"{name}={shown(value, name in varied)}" for name, value in recipe.items())
