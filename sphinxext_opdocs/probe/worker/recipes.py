"""A call described as plain values, and its construction for a device and dtype."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import torch

#: The role of a tensor whose dtype is the one under test. Any other role is a fixed dtype's name.
DATA = "data"
#: The real dtype of the data, and single precision for half.
COMPANION = "companion"
# Kernels that do not check shapes run past their inputs. With zeros there, they do the same
# on every run, and mostly leave the heap alone.
_PADDING = 4096


class TensorSpec(NamedTuple):
    shape: tuple[int, ...]
    role: str = DATA
    fill: str = "varied"
    layout: str = "strided"


class Named(NamedTuple):
    """An attribute of ``torch``, or the dtype (``data``) or ``device`` under test."""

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


def altered(value: Any, **changes: Any) -> Any:
    """*value* with *changes* made to each tensor in it."""
    if isinstance(value, TensorSpec):
        return value._replace(**changes)
    return tuple(altered(item, **changes) for item in value) if type(value) is tuple else value


def with_tensors(recipe: Recipe, names: list[str], **changes: Any) -> Recipe:
    return {**recipe, **{name: altered(recipe[name], **changes) for name in names}}


def tensor_names(recipe: Recipe) -> list[str]:
    return [name for name, value in recipe.items() if first_tensor(value)]


def data_names(recipe: Recipe) -> list[str]:
    return [n for n, v in recipe.items() if any(t.role == DATA for t in tensors_in(v))]


def varied_names(recipe: Recipe) -> list[str]:
    return data_names(recipe) + [name for name, value in recipe.items() if value == Named(DATA)]


def build(value: Any, device: str, dtype: str, values_of: str | None = None) -> Any:
    """With *values_of*, data tensors hold the values that they would have in that dtype."""
    if isinstance(value, TensorSpec):
        own = _dtype_of(value.role, dtype)
        like = values_of if values_of and value.role == DATA else own
        padded = _template(value.shape, value.fill, own, like).to(device, copy=True)
        dense = padded.resize_(value.shape)  # keeps the whole storage
        is_dense = value.layout == "strided"
        return dense if is_dense else _sparse(dense, value.layout)
    if isinstance(value, Named):
        if value.name == "device":
            return torch.device(device)
        if value.name == "storage":
            return torch.zeros(4096, dtype=torch.uint8, device=device).untyped_storage()
        return getattr(torch, dtype if value.name == DATA else value.name)
    if type(value) is tuple:
        return [build(item, device, dtype, values_of) for item in value]
    return value


def _sparse(dense: Any, layout: str) -> Any:
    """Built from its parts, since converting needs a kernel for the dtype."""
    pattern = torch.ones(dense.shape, device=dense.device).to_sparse(layout=getattr(torch, layout))
    if layout == "sparse_coo":
        return torch.sparse_coo_tensor(
            pattern.indices(), dense.flatten(), dense.shape, is_coalesced=True
        )
    by_row = layout == "sparse_csr"
    starts = pattern.crow_indices() if by_row else pattern.ccol_indices()
    places = pattern.col_indices() if by_row else pattern.row_indices()
    values = dense.reshape(places.shape)
    return torch.sparse_compressed_tensor(
        starts, places, values, dense.shape, layout=pattern.layout
    )


def _dtype_of(role: str, dtype: str) -> str:
    if role == COMPANION:
        return "float64" if dtype in ("float64", "complex128") else "float32"
    return dtype if role == DATA else role


@lru_cache(maxsize=1024)
def _template(shape: tuple[int, ...], fill: str, dtype: str, like: str) -> Any:
    steps = torch.arange(math.prod(shape))
    if fill == "varied":
        # Distinct, positive and small: inside the domain of most functions.
        values = (steps * steps * 0.137 + steps * 0.618 + 0.4).remainder(1) * 0.8 + 0.1
        if like == "bool":
            values = values > 0.3
        elif "int" in like:
            values = (values * 3).ceil()
    elif fill == "steps":
        values = steps % (shape[-1] if shape else 1)
    elif fill == "identity" and len(shape) > 1:
        values = torch.eye(*shape[-2:]).expand(shape).contiguous()
    else:
        values = torch.full_like(steps, {"zeros": 0, "twos": 2, "far": 100}.get(fill, 1))
    padding = values.new_zeros(_PADDING)
    return torch.cat([values.flatten(), padding]).to(getattr(torch, dtype))


def describe(value: Any) -> str:
    """``T`` stands for the dtype under test."""
    if isinstance(value, TensorSpec):
        role = {DATA: "T", COMPANION: "real"}.get(value.role, value.role)
        layout = "" if value.layout == "strided" else f"{value.layout} "
        return f"{layout}{role}[{', '.join(map(str, value.shape))}]"
    if isinstance(value, Named):
        return "T" if value.name == DATA else value.name
    if type(value) is tuple:
        return f"[{', '.join(map(describe, value))}]"
    return repr(value)
