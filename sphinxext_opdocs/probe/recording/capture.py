"""Writing down the calls that reach some operators, without changing what they do.

This runs in another program's environment too, so it has its own uses of torch's private API.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import math
import threading
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from .call_data import MAX_ELEMENTS, CallData, element_counts, kind_of, size_of

#: A larger call is not kept.
MAX_CALL_BYTES = 16 * 1024
# Of a larger tensor only the range is kept. Indices and offsets need their exact values more.
_MAX_FLOATS = 64
_MAX_INTEGERS = 2048
_MAX_KINDS = 12


@dataclass(frozen=True)
class _Pending:
    """A call that was written down, and has not returned yet."""

    kind: str
    size: int
    data: CallData
    given: dict[str, Any]
    checksums: dict[str, list[int]]


class Capture:
    def __init__(self, keep: Callable[[str, CallData, Collection[str]], None]) -> None:
        """*keep* gets each call that returned, if it is of a new kind or much smaller.

        It also gets the name of the overload, and of each argument that was or may be written.
        """
        self._keep = keep
        self._sizes: dict[str, dict[str, float]] = {}
        self._libraries: dict[str, Any] = {}
        self._inside = threading.local()

    def watch(self, names: Iterable[str]) -> None:
        """Every call passes the key BackendSelect, also from C++ and in backward."""
        key = torch._C.DispatchKey.BackendSelect
        for name in names:
            if name in self._libraries:
                continue
            self._libraries[name] = library = torch.library.Library(name.partition("::")[0], "IMPL")
            with contextlib.suppress(RuntimeError, AttributeError):  # it has kernels and no schema
                if not torch._C._dispatch_has_kernel_for_dispatch_key(name, key):
                    overload = overload_named(name)
                    library.impl(overload, self._kernel(overload), key.name, with_keyset=True)

    def stop(self) -> None:
        while self._libraries:
            self._libraries.popitem()[1]._destroy()

    def _kernel(self, overload: Any) -> Callable[..., Any]:
        def kernel(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
            with self.around(overload, args, kwargs):
                later = keys.remove(torch._C.DispatchKey.BackendSelect)
                return overload.redispatch(later, *args, **kwargs)

        return kernel

    @contextlib.contextmanager
    def around(self, overload: Any, args: Any, kwargs: Any) -> Iterator[None]:
        """The call is written down first, since it may change its arguments."""
        pending = None
        if not getattr(self._inside, "is_set", False):
            with self._unnoticed():
                pending = self._if_new(overload, args, kwargs)
        yield
        if pending:
            with self._unnoticed():
                self._sizes[overload.name()][pending.kind] = pending.size
                self._keep(overload.name(), pending.data, _written(overload, pending))

    @contextlib.contextmanager
    def _unnoticed(self) -> Iterator[None]:
        """What cannot be written down is passed over: the program must go on as it would."""
        self._inside.is_set = True
        with contextlib.suppress(Exception), torch._C.DisableTorchFunction():
            yield
        self._inside.is_set = False

    def _if_new(self, overload: Any, args: Any, kwargs: Any) -> _Pending | None:
        if torch.compiler.is_compiling() or torch._C._get_tracing_state():
            return None
        arguments = overload._schema.arguments
        given = dict(zip((argument.name for argument in arguments), args, strict=False)) | kwargs
        outlines = {name: _encoded(value, with_values=False) for name, value in given.items()}
        kind, size = kind_of(outlines), size_of(outlines)
        known = self._sizes.setdefault(overload.name(), {})
        is_wanted = size < known[kind] / 2 if kind in known else len(known) < _MAX_KINDS
        if not is_wanted or sum(element_counts(outlines)) > MAX_ELEMENTS:
            return None
        with torch._C._DisableTorchDispatch(), torch.no_grad():
            call = encoded(given)
        if len(json.dumps(call)) > MAX_CALL_BYTES:
            return None
        checksums = {name: _checksums(value) for name, value in given.items()}
        return _Pending(kind, size, call, given, checksums)


def _written(overload: Any, call: _Pending) -> set[str]:
    """Many schemas do not declare their output buffers, so the contents are compared as well."""
    arguments = overload._schema.arguments
    declared = {a.name for a in arguments if a.alias_info and a.alias_info.is_write}
    changed = {n for n, value in call.given.items() if _checksums(value) != call.checksums[n]}
    return declared | changed


def _checksums(value: Any) -> list[int]:
    """One for each dense tensor in an argument."""
    if isinstance(value, (list, tuple)):
        return [checksum for item in value for checksum in _checksums(item)]
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided or not value.numel():
        return []
    with torch._C._DisableTorchDispatch(), torch.no_grad():
        plain = (value.int_repr() if value.is_quantized else value).detach().cpu().contiguous()
    return [zlib.crc32(ctypes.string_at(plain.data_ptr(), plain.numel() * plain.element_size()))]


def encoded(given: dict[str, Any]) -> CallData:
    """Raises TypeError for what is no plain data."""
    return {name: _encoded(value, with_values=True) for name, value in given.items()}


def _encoded(value: Any, *, with_values: bool) -> Any:
    if isinstance(value, torch.Tensor):
        return _tensor(value, with_values=with_values)
    if isinstance(value, (list, tuple)):
        return [_encoded(item, with_values=with_values) for item in value]
    if isinstance(value, torch.dtype):
        return {"dtype": _name(value)}
    if isinstance(value, (torch.device, torch.layout, torch.memory_format)):
        return {"torch": "device" if isinstance(value, torch.device) else _name(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, torch.Generator):
        return None
    raise TypeError(f"{type(value).__name__} is no plain data")


def _tensor(tensor: Any, *, with_values: bool) -> dict[str, Any]:
    is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and not tensor.is_meta
    if not is_plain or tensor.is_nested or tensor.is_mkldnn:
        raise TypeError("the tensor has no plain values")
    if tensor.is_cuda and torch.cuda.is_current_stream_capturing():
        raise TypeError("reading the tensor would break the graph")
    found: dict[str, Any] = {"dtype": _name(tensor.dtype), "shape": list(tensor.shape)}
    if tensor.layout != torch.strided:
        return {**found, "layout": _name(tensor.layout), "range": [0.1, 0.9]}
    order = sorted(range(tensor.dim()), key=lambda axis: -tensor.stride(axis))
    if not tensor.is_contiguous() and tensor.permute(order).is_contiguous():
        found["order"] = order
    return found | _values(tensor) if with_values and tensor.numel() else found


def _values(tensor: Any) -> dict[str, Any]:
    flat = (tensor.int_repr() if tensor.is_quantized else tensor).detach().cpu().reshape(-1)
    if flat.is_floating_point() or flat.is_complex():
        # An output buffer holds whatever was in memory.
        reals = (
            (flat.real if flat.is_complex() else flat).double().nan_to_num(0, math.inf, -math.inf)
        )
        if len(reals) <= _MAX_FLOATS:
            return {"values": [_short(number) for number in reals.tolist()]}
        finite = reals.nan_to_num(0, 0, 0).clamp(-1e4, 1e4)
        return {"range": [_short(finite.min().item()), _short(finite.max().item())]}
    whole = flat.long()
    if len(whole) <= _MAX_INTEGERS:
        return {"values": whole.tolist()}
    return {"range": [whole.min().item(), whole.max().item()]}


def _short(number: float) -> float | str:
    return float(f"{number:.7g}") if math.isfinite(number) else str(number)


def _name(member: object) -> str:
    return str(member).removeprefix("torch.")


def overload_named(qualified: str) -> Any:
    namespace, _, rest = qualified.partition("::")
    name, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), name), overload or "default")
