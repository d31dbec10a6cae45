"""Making the tensors of a recipe, and looking at those that a call leaves."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import torch

from sphinxext_opdocs.probe.running.recipes import DtypeValue, Named, TensorSpec, Values

# Kernels that do not check shapes run past their inputs. With zeros there, they do the same
# on every run, and mostly leave the heap alone.
_PADDING = 4096
_CONSTANTS = {"zeros": 0, "ones": 1, "twos": 2, "unwritten": 99, "far": 2**30}
QUANTISED = {"quint8": "uint8", "qint8": "int8", "qint32": "int32"}


def build(value: Any, device: str, position: int = 0) -> Any:
    """Tensors at different positions of a call get different values."""
    if isinstance(value, TensorSpec):
        return _tensor(value, device, position)
    if isinstance(value, DtypeValue):
        return getattr(torch, value.dtype)
    if value == Named("device"):
        return torch.device(device)
    if value == Named("storage"):
        return torch.zeros(_PADDING, dtype=torch.uint8).to(device).untyped_storage()
    if isinstance(value, Named):
        return getattr(torch, value.name)
    if type(value) is tuple:
        return [build(item, device, position + 7 * number) for number, item in enumerate(value)]
    return value


def is_integral(dtype: str) -> bool:
    return "int" in dtype or dtype == "bool"


def fits(spec: TensorSpec, dtype: str) -> bool:
    """Whether the tensor's values mean the same in *dtype*, as those of an index have to."""
    if not is_integral(spec.dtype):
        return True
    values = _numbers(spec, spec.dtype, 0)
    return dtype == "bool" or torch.equal(_rounded(values, dtype), values)


def largest_value(spec: TensorSpec) -> int:
    """Of a tensor of integers. Zero if it is empty."""
    values = _numbers(spec, spec.dtype, 0)
    return int(values.max()) if len(values) else 0


def _tensor(spec: TensorSpec, device: str, position: int) -> Any:
    dense = _padded(spec, position).clone().resize_(spec.shape)  # keeps the whole storage
    if spec.order:
        inverse = sorted(range(len(spec.order)), key=spec.order.__getitem__)
        dense = dense.permute(spec.order).contiguous().permute(inverse)
    if spec.dtype in QUANTISED:
        dense = torch.quantize_per_tensor(dense.float() / 8, 1 / 8, 0, getattr(torch, spec.dtype))
    built = dense if spec.layout == "strided" else _sparse(dense, spec.layout)
    return built if device == "cpu" else built.to(device)


@lru_cache(maxsize=512)
def _padded(spec: TensorSpec, position: int) -> Any:
    dtype = QUANTISED.get(spec.dtype, spec.dtype)
    values = _numbers(spec, (*spec.exact_in, dtype)[0], position + 31 * spec.variant)
    for exact in spec.exact_in:
        values = _rounded(values, exact)
    if spec.jitter:
        values = values * (1 + spec.jitter * (2 * _spread(len(values), 5) - 1))
    return torch.cat([values, values.new_zeros(_PADDING)]).to(getattr(torch, dtype))


def _rounded(values: Any, dtype: str) -> Any:
    return values if "complex" in dtype else values.to(getattr(torch, dtype)).to(values.dtype)


def _numbers(spec: TensorSpec, dtype: str, seed: int) -> Any:
    """The flat values, as int64 or float64, that suit *dtype*."""
    count, fill = math.prod(spec.shape), spec.fill
    if isinstance(fill, Values):
        recorded = _recorded(fill, count, seed)
        if spec.variant and recorded.is_floating_point():
            recorded = recorded.roll(spec.variant)
        is_kept = not is_integral(dtype) or torch.equal(_rounded(recorded, dtype), recorded)
        return recorded if is_kept else _varied(count, dtype, seed)
    if fill == "varied":
        return _varied(count, dtype, seed)
    steps = torch.arange(count)
    if fill == "signed":
        signs = 1 if dtype.startswith(("uint", "bool")) else 1 - 2 * (steps % 3 == 1)
        return _varied(count, dtype, seed) * signs * (1 if is_integral(dtype) else 3)
    if fill == "steps":
        return steps % (spec.shape[-1] if spec.shape else 1)
    if fill == "identity" and len(spec.shape) > 1:
        return torch.eye(*spec.shape[-2:]).expand(spec.shape).flatten().long()
    return torch.full_like(steps, _CONSTANTS.get(fill, 1))


def _varied(count: int, dtype: str, seed: int) -> Any:
    """Distinct, positive and small: inside the domain of most functions."""
    values = _spread(count, seed) * 0.8 + 0.1
    if dtype == "bool":
        return (values > 0.3).long()
    return (values * 3).ceil().long() if is_integral(dtype) else values


def _spread(count: int, seed: int) -> Any:
    """Between 0 and 1, in no order."""
    steps = torch.arange(count, dtype=torch.float64) + 17 * seed
    return (steps * steps * 0.1370917 + steps * 0.618034 + 0.4).remainder(1)


def _recorded(values: Values, count: int, seed: int) -> Any:
    if values.elements or not count:
        is_whole = all(isinstance(element, int) for element in values.elements)
        elements = values.elements if is_whole else list(map(float, values.elements))
        return torch.tensor(elements, dtype=torch.int64 if is_whole else torch.float64)
    spread = values.low + _spread(count, seed) * (values.high - values.low)
    is_whole = isinstance(values.low, int) and isinstance(values.high, int)
    return spread.round().long() if is_whole else spread


def _sparse(dense: Any, layout: str) -> Any:
    """Built from its parts, since converting needs a kernel for the dtype."""
    blocks = {"blocksize": (2, 2)} if layout in ("sparse_bsr", "sparse_bsc") else {}
    pattern = torch.ones(dense.shape).to_sparse(layout=getattr(torch, layout), **blocks)
    values = dense.reshape(pattern.values().shape)
    if layout == "sparse_coo":
        return torch.sparse_coo_tensor(pattern.indices(), values, dense.shape, is_coalesced=True)
    by_row = layout in ("sparse_csr", "sparse_bsr")
    starts = pattern.crow_indices() if by_row else pattern.ccol_indices()
    places = pattern.col_indices() if by_row else pattern.row_indices()
    return torch.sparse_compressed_tensor(
        starts, places, values, dense.shape, layout=pattern.layout
    )


def flatten(value: Any) -> Iterator[Any]:
    """The tensors in a result or an argument."""
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from flatten(item)


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def contents(tensor: Any) -> Any:
    """Its elements in order on the CPU, or None for a tensor whose values cannot be had."""
    if tensor.is_meta or tensor.is_nested or tensor.is_mkldnn or tensor._is_zerotensor():
        return None
    tensor = tensor.detach()
    if tensor.layout != torch.strided:
        if tensor.numel() and not tensor._nnz():
            return None
        tensor = tensor._values() if tensor.is_sparse else tensor.values()
    if tensor.is_quantized:
        tensor = tensor.int_repr()
    plain = tensor.cpu().resolve_conj().resolve_neg()
    # A single element counts as contiguous with any stride, but then has no view as bytes.
    return (
        plain.contiguous()
        if plain.numel() > 1
        else plain.clone(memory_format=torch.contiguous_format)
    )


def as_bytes(dense: Any) -> Any:
    """A row for each element. Bytes can be compared in every dtype."""
    return dense.reshape(-1).view(torch.uint8).view(dense.numel(), dense.element_size())


def are_same(first: Any, second: Any) -> bool:
    return bool(first.shape == second.shape and torch.equal(as_bytes(first), as_bytes(second)))
