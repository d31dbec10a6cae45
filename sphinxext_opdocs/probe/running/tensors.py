"""Building the real arguments of a recipe, and reading the tensors that a call leaves."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import torch

from sphinxext_opdocs.probe.running.recipes import (
    DEVICE,
    STORAGE,
    DictValue,
    DtypeValue,
    Named,
    TensorSpec,
    Values,
)

# So many zeros follow each tensor in memory. Kernels that do not check shapes run past their
# inputs. With zeros there, they do the same on every run, and mostly leave the heap alone.
_PADDING = 4096
_CONSTANT_FILLS = {"zeros": 0, "ones": 1, "twos": 2, "unwritten": 99, "far": 2**30}
#: The dtype in which each quantised dtype stores its elements.
QUANTISED = {"quint8": "uint8", "qint8": "int8", "qint32": "int32"}
QUANTISATION_SCALE = 0.125
BLOCK_LAYOUTS = ("sparse_bsr", "sparse_bsc")
BLOCK_SIZE = (2, 2)
# Arbitrary numbers that keep the seeds of different tensors apart.
_SEEDS_PER_ITEM = 7
_SEEDS_PER_VARIANT = 31
_JITTER_SEED = 5


def build(value: Any, device: str, seed: int = 0) -> Any:
    """The real argument for one value of a recipe.

    *seed* is the argument's position, so that the tensors of a call get different elements.
    """
    if isinstance(value, TensorSpec):
        return _tensor(value, device, seed)
    if isinstance(value, DtypeValue):
        return getattr(torch, value.dtype)
    if value == DEVICE:
        return torch.device(device)
    if value == STORAGE:
        return torch.zeros(_PADDING, dtype=torch.uint8).to(device).untyped_storage()
    if isinstance(value, Named):
        return getattr(torch, value.name)
    if type(value) is tuple:
        return [build(item, device, item_seed(seed, index)) for index, item in enumerate(value)]
    if isinstance(value, DictValue):
        keys, values = (build(part, device, seed) for part in value)
        return dict(zip(keys, values, strict=True))
    return value


def item_seed(seed: int, index: int) -> int:
    """The seed for one item of a list argument."""
    return seed + _SEEDS_PER_ITEM * index


def is_integral(dtype: str) -> bool:
    return "int" in dtype or dtype == "bool"


def fits(spec: TensorSpec, dtype: str) -> bool:
    """Whether *dtype* can hold the integers of a tensor, so that an index keeps its meaning."""
    if not is_integral(spec.dtype):
        return True
    values = _elements(spec, spec.dtype, seed=0)
    return dtype == "bool" or _is_exact_in(values, dtype)


def largest_value(spec: TensorSpec) -> int:
    """The largest element of a tensor of integers, or zero if it is empty."""
    values = _elements(spec, spec.dtype, seed=0)
    return int(values.max()) if len(values) else 0


def _tensor(spec: TensorSpec, device: str, seed: int) -> torch.Tensor:
    # Resizing keeps the whole storage, and so the padding.
    tensor = _padded_elements(spec, seed).clone().resize_(spec.shape)
    if spec.order:
        inverse = [spec.order.index(axis) for axis in range(len(spec.order))]
        tensor = tensor.permute(spec.order).contiguous().permute(inverse)
    if spec.dtype in QUANTISED:
        floats = tensor.float() * QUANTISATION_SCALE
        tensor = torch.quantize_per_tensor(
            floats, QUANTISATION_SCALE, 0, getattr(torch, spec.dtype)
        )
    if spec.layout != "strided":
        tensor = _sparse(tensor, spec.layout)
    return tensor if device == "cpu" else tensor.to(device)


@lru_cache(maxsize=512)
def _padded_elements(spec: TensorSpec, seed: int) -> torch.Tensor:
    """The flat elements in the tensor's own dtype, followed by zeros."""
    dtype = QUANTISED.get(spec.dtype, spec.dtype)
    coarsest = spec.exact_in[0] if spec.exact_in else dtype
    values = _elements(spec, coarsest, seed + _SEEDS_PER_VARIANT * spec.variant)
    for exact in spec.exact_in:
        values = _rounded(values, exact)
    if spec.jitter:
        around_zero = 2 * _pseudo_random(len(values), _JITTER_SEED) - 1
        values = values * (1 + spec.jitter * around_zero)
    return torch.cat([values, values.new_zeros(_PADDING)]).to(getattr(torch, dtype))


def _rounded(values: torch.Tensor, dtype: str) -> torch.Tensor:
    if "complex" in dtype:
        return values
    return values.to(getattr(torch, dtype)).to(values.dtype)


def _is_exact_in(values: torch.Tensor, dtype: str) -> bool:
    return bool(torch.equal(_rounded(values, dtype), values))


def _elements(spec: TensorSpec, dtype: str, seed: int) -> torch.Tensor:
    """The flat elements of the tensor's fill, as int64 or float64, chosen to suit *dtype*."""
    count, fill = math.prod(spec.shape), spec.fill
    if isinstance(fill, Values):
        recorded = _recorded(fill, count, seed)
        if spec.variant and recorded.is_floating_point():
            recorded = recorded.roll(spec.variant)
        if is_integral(dtype) and not _is_exact_in(recorded, dtype):
            return _varied(count, dtype, seed)
        return recorded
    if fill == "varied":
        return _varied(count, dtype, seed)
    if fill == "signed":
        return _signed(count, dtype, seed)
    if fill == "steps":
        row_length = spec.shape[-1] if spec.shape else 1
        return torch.arange(count) % row_length
    if fill == "identity" and len(spec.shape) > 1:
        return torch.eye(*spec.shape[-2:]).expand(spec.shape).flatten().long()
    return torch.full((count,), _CONSTANT_FILLS.get(fill, 1), dtype=torch.int64)


def _varied(count: int, dtype: str, seed: int) -> torch.Tensor:
    """Floats between 0.1 and 0.9, or integers from 1 to 3. Most functions are defined there."""
    values = _pseudo_random(count, seed) * 0.8 + 0.1
    if dtype == "bool":
        return (values > 0.3).long()
    if is_integral(dtype):
        return (values * 3).ceil().long()
    return values


def _signed(count: int, dtype: str, seed: int) -> torch.Tensor:
    """Numbers between -3 and 3, of which every third is negative if *dtype* allows that."""
    values = _varied(count, dtype, seed)
    if not dtype.startswith(("uint", "bool")):
        values[1::3] *= -1
    return values if is_integral(dtype) else values * 3


def _pseudo_random(count: int, seed: int) -> torch.Tensor:
    """Numbers between 0 and 1 in no order. They do not depend on torch's random generator."""
    steps = torch.arange(count, dtype=torch.float64) + 17 * seed
    return (steps * steps * 0.1370917 + steps * 0.618034 + 0.4).remainder(1)


def _recorded(values: Values, count: int, seed: int) -> torch.Tensor:
    """The recorded elements, or made-up ones in the recorded range."""
    if values.elements or not count:
        if all(isinstance(element, int) for element in values.elements):
            return torch.tensor(values.elements, dtype=torch.int64)
        return torch.tensor(list(map(float, values.elements)), dtype=torch.float64)
    spread = values.low + _pseudo_random(count, seed) * (values.high - values.low)
    are_integers = isinstance(values.low, int) and isinstance(values.high, int)
    return spread.round().long() if are_integers else spread


def _sparse(dense: torch.Tensor, layout: str) -> torch.Tensor:
    """A sparse tensor with all elements of *dense*.

    It is put together from indices and values, because ``to_sparse`` lacks some dtypes.
    """
    blocks = {"blocksize": BLOCK_SIZE} if layout in BLOCK_LAYOUTS else {}
    pattern = torch.ones(dense.shape).to_sparse(layout=getattr(torch, layout), **blocks)
    values = dense.reshape(pattern.values().shape)
    if layout == "sparse_coo":
        return torch.sparse_coo_tensor(pattern.indices(), values, dense.shape, is_coalesced=True)
    if layout in ("sparse_csr", "sparse_bsr"):
        compressed, plain = pattern.crow_indices(), pattern.col_indices()
    else:
        compressed, plain = pattern.ccol_indices(), pattern.row_indices()
    return torch.sparse_compressed_tensor(
        compressed, plain, values, dense.shape, layout=pattern.layout
    )


def flatten(value: Any) -> Iterator[torch.Tensor]:
    """The tensors in a result or an argument."""
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from flatten(item)
    elif isinstance(value, dict):
        yield from flatten(list(value.values()))


def has_tensor(value: Any) -> bool:
    return next(flatten(value), None) is not None


def dtype_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def contents(tensor: torch.Tensor) -> torch.Tensor | None:
    """The elements as a contiguous CPU tensor, or None if they cannot be read."""
    if tensor.is_meta or tensor.is_nested or tensor.is_mkldnn or tensor._is_zerotensor():
        return None
    tensor = tensor.detach()
    if tensor.layout != torch.strided:
        if tensor.numel() and not tensor._nnz():
            return None
        tensor = tensor._values() if tensor.is_sparse else tensor.values()
    if tensor.is_quantized:
        tensor = tensor.int_repr()
    if _reaches_past_its_storage(tensor):
        return None
    plain = tensor.cpu().resolve_conj().resolve_neg()
    if plain.numel() > 1:
        return plain.contiguous()
    # A single element counts as contiguous with any stride, but then has no view as bytes.
    return plain.clone(memory_format=torch.contiguous_format)


def _reaches_past_its_storage(tensor: torch.Tensor) -> bool:
    """An operator such as ``set_`` can return such a tensor, and reading it would fail or crash."""
    if not tensor.numel() or tensor.device.type != "cpu":
        return False
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    last = tensor.storage_offset() + sum((size - 1) * stride for size, stride in steps)
    return bool((last + 1) * tensor.element_size() > tensor.untyped_storage().nbytes())


def as_bytes(dense: torch.Tensor) -> torch.Tensor:
    """A matrix with the bytes of one element in each row. Bytes compare in every dtype."""
    return dense.reshape(-1).view(torch.uint8).view(dense.numel(), dense.element_size())


def are_same(first: torch.Tensor, second: torch.Tensor) -> bool:
    """Whether two dense tensors have the same shape and the same bytes."""
    return bool(first.shape == second.shape and torch.equal(as_bytes(first), as_bytes(second)))
