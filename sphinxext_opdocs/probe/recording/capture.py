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
#: So many kinds of call are kept of each overload.
_MAX_KINDS = 12
#: A recorded range of floats is cut to this size.
_LARGEST_FLOAT = 1e4


class NotRecordableError(TypeError):
    """A call cannot be written down. The message says why, and has nothing of the call's values."""


@dataclass(frozen=True)
class _Pending:
    """A call that was written down, and has not returned yet."""

    kind: str
    size: int
    data: CallData
    #: The real arguments, and the checksums of their tensors before the call.
    given: dict[str, Any]
    checksums: dict[str, list[int]]


class Capture:
    """Turns calls into plain data, and passes on those that are worth keeping."""

    def __init__(
        self,
        keep: Callable[[str, CallData, Collection[str]], None],
        leave_out: Callable[[str, str], None] = lambda name, cause: None,
    ) -> None:
        """*keep* gets each call that returned, if it is of a new kind or much smaller.

        It also gets the name of the overload, and of each argument that was or may be written.
        *leave_out* gets the name of the overload and the cause for each call that cannot be kept.
        """
        self._keep = keep
        self._leave_out = leave_out
        #: By overload and by kind of call, the size of the last call that was kept.
        self._sizes: dict[str, dict[str, float]] = {}
        #: By overload and dispatch key, the library that holds our kernel.
        self._libraries: dict[tuple[str, str], torch.library.Library] = {}
        #: ``is_set`` while this thread runs our own code, whose calls must not be captured.
        self._inside = threading.local()

    def watch(self, names: Iterable[str], key_name: str = "BackendSelect") -> None:
        """Give each overload a kernel that captures the call and then passes it on.

        Every call passes the dispatch key BackendSelect, also from C++ and in backward.
        """
        key = torch._C._parse_dispatch_key(key_name)
        for name in names:
            if (name, key_name) in self._libraries:
                continue
            namespace, _, _ = name.partition("::")
            library = torch.library.Library(namespace, "IMPL")
            self._libraries[name, key_name] = library
            with contextlib.suppress(RuntimeError, AttributeError):  # it has kernels and no schema
                if not torch._C._dispatch_has_kernel_for_dispatch_key(name, key):
                    overload = overload_named(name)
                    library.impl(overload, self._kernel(overload, key), key_name, with_keyset=True)

    def stop(self) -> None:
        """Remove our kernels."""
        while self._libraries:
            _, library = self._libraries.popitem()
            library._destroy()

    def _kernel(self, overload: Any, key: Any) -> Callable[..., Any]:
        def kernel(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
            with self.around(overload, args, kwargs):
                return overload.redispatch(keys.remove(key), *args, **kwargs)

        return kernel

    @contextlib.contextmanager
    def around(self, overload: Any, args: Any, kwargs: Any) -> Iterator[None]:
        """Capture the call that the body makes, unless it raises.

        The arguments are written down beforehand, because the call may change them.
        """
        pending = None
        if not getattr(self._inside, "is_set", False):
            with self._unnoticed():
                try:
                    pending = self._written_down_if_wanted(overload, args, kwargs)
                except NotRecordableError as error:
                    self._leave_out(overload.name(), str(error))
                except Exception as error:  # its message could have a value of the call
                    cause = f"reading an argument gave a {type(error).__name__}"
                    self._leave_out(overload.name(), cause)
        try:
            yield
        except Exception:
            if pending:
                self._leave_out(overload.name(), "the call raised an error")
            raise
        if pending:
            with self._unnoticed():
                self._sizes[overload.name()][pending.kind] = pending.size
                self._keep(overload.name(), pending.data, _written(overload, pending))

    @contextlib.contextmanager
    def _unnoticed(self) -> Iterator[None]:
        """Run our own code so that the program sees neither its errors nor its torch calls."""
        self._inside.is_set = True
        with contextlib.suppress(Exception), torch._C.DisableTorchFunction():
            yield
        self._inside.is_set = False

    def _written_down_if_wanted(self, overload: Any, args: Any, kwargs: Any) -> _Pending | None:
        if torch.compiler.is_compiling() or torch._C._get_tracing_state():
            raise NotRecordableError("the call was being compiled or traced")
        names = (argument.name for argument in overload._schema.arguments)
        given = dict(zip(names, args, strict=False)) | kwargs
        # Reading values is slow, so dtypes and shapes alone decide whether the call is wanted.
        outlines = {name: _encoded(value, with_values=False) for name, value in given.items()}
        kind, size = kind_of(outlines), size_of(outlines)
        known = self._sizes.setdefault(overload.name(), {})
        is_much_smaller = kind in known and size < known[kind] / 2
        is_new_kind = kind not in known and len(known) < _MAX_KINDS
        if not is_much_smaller and not is_new_kind:
            return None
        if sum(element_counts(outlines)) > MAX_ELEMENTS:
            raise NotRecordableError(f"the tensors have over {MAX_ELEMENTS:,} elements")
        with torch._C._DisableTorchDispatch(), torch.no_grad():
            call = encoded(given)
        if len(json.dumps(call)) > MAX_CALL_BYTES:
            raise NotRecordableError(f"the call takes over {MAX_CALL_BYTES // 1024} KB to store")
        checksums = {name: _checksums(value) for name, value in given.items()}
        return _Pending(kind, size, call, given, checksums)


def _written(overload: Any, call: _Pending) -> set[str]:
    """The arguments that are declared as written, and those whose contents have changed.

    Many schemas do not declare their output buffers.
    """
    arguments = overload._schema.arguments
    declared = {a.name for a in arguments if a.alias_info and a.alias_info.is_write}
    changed = {n for n, value in call.given.items() if _checksums(value) != call.checksums[n]}
    return declared | changed


def _checksums(value: Any) -> list[int]:
    """A checksum of the contents of each dense tensor in an argument."""
    if isinstance(value, dict):
        return _checksums(list(value.values()))
    if isinstance(value, (list, tuple)):
        checksums = []
        for item in value:
            checksums += _checksums(item)
        return checksums
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided or not value.numel():
        return []
    with torch._C._DisableTorchDispatch(), torch.no_grad():
        plain = _stored_elements(value).contiguous()
    memory = ctypes.string_at(plain.data_ptr(), plain.numel() * plain.element_size())
    return [zlib.crc32(memory)]


def _stored_elements(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor on the CPU. Of a quantised one, these are the integers that it stores."""
    if tensor.is_quantized:
        tensor = tensor.int_repr()
    return tensor.detach().cpu()


def encoded(given: dict[str, Any]) -> CallData:
    """The arguments in the form that ``call_data`` describes. One that has none is a TypeError."""
    return {name: _encoded(value, with_values=True) for name, value in given.items()}


def _encoded(value: Any, *, with_values: bool) -> Any:
    if isinstance(value, torch.Tensor):
        return _tensor(value, with_values=with_values)
    if isinstance(value, (list, tuple)):
        return [_encoded(item, with_values=with_values) for item in value]
    if isinstance(value, dict):
        return {"dict": _encoded(list(value.items()), with_values=with_values)}
    if isinstance(value, torch.dtype):
        return {"dtype": _name(value)}
    if isinstance(value, torch.device):
        return {"torch": "device"}
    if isinstance(value, (torch.layout, torch.memory_format)):
        return {"torch": _name(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, torch.Generator):
        return None
    raise NotRecordableError(f"an argument has the type {type(value).__name__}")


def _tensor(tensor: torch.Tensor, *, with_values: bool) -> dict[str, Any]:
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        raise NotRecordableError(f"a tensor is of the subclass {type(tensor).__name__}")
    if tensor.is_meta or tensor.is_nested or tensor.is_mkldnn:
        raise NotRecordableError("a tensor is a meta, nested or MKL-DNN tensor")
    if tensor.is_cuda and torch.cuda.is_current_stream_capturing():
        raise NotRecordableError("a CUDA graph was being captured")
    found: dict[str, Any] = {"dtype": _name(tensor.dtype), "shape": list(tensor.shape)}
    if tensor.layout != torch.strided:  # a sparse tensor is replayed with made-up values
        return {**found, "layout": _name(tensor.layout), "range": [0.1, 0.9]}
    order = sorted(range(tensor.dim()), key=lambda axis: -tensor.stride(axis))
    if not tensor.is_contiguous() and tensor.permute(order).is_contiguous():
        found["order"] = order
    if with_values and tensor.numel():
        found |= _values_or_range(tensor)
    return found


def _values_or_range(tensor: torch.Tensor) -> dict[str, Any]:
    flat = _stored_elements(tensor).reshape(-1)
    if flat.is_complex():
        flat = flat.real
    if flat.is_floating_point():
        # An output buffer holds whatever was in memory, NaN included.
        reals = flat.double().nan_to_num(nan=0, posinf=math.inf, neginf=-math.inf)
        if len(reals) <= _MAX_FLOATS:
            return {"values": [_short(number) for number in reals.tolist()]}
        finite = reals.nan_to_num(nan=0, posinf=0, neginf=0).clamp(-_LARGEST_FLOAT, _LARGEST_FLOAT)
        return {"range": [_short(finite.min().item()), _short(finite.max().item())]}
    integers = flat.long()
    if len(integers) <= _MAX_INTEGERS:
        return {"values": integers.tolist()}
    return {"range": [integers.min().item(), integers.max().item()]}


def _short(number: float) -> float | str:
    """The number with the digits of a float32, or the name of an infinity, which JSON lacks."""
    return float(f"{number:.7g}") if math.isfinite(number) else str(number)


def _name(member: object) -> str:
    return str(member).removeprefix("torch.")


def overload_named(qualified: str) -> Any:
    """The ``torch.ops`` object for ``namespace::name.overload``."""
    namespace, _, rest = qualified.partition("::")
    name, _, overload = rest.partition(".")
    packet = getattr(getattr(torch.ops, namespace), name)
    return getattr(packet, overload or "default")
