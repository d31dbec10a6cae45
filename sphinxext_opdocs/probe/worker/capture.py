"""Writing down the calls that reach some operators, without changing what they do.

``opdocs record`` copies this file into another program's environment, so it imports only the
standard library and torch, and has its own uses of torch's private API.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

#: A larger call is not kept.
MAX_ELEMENTS = 1 << 22
MAX_CALL_BYTES = 16 * 1024
# Of a larger tensor only the range is kept. Indices and offsets need their exact values more.
_MAX_FLOATS = 64
_MAX_INTEGERS = 2048
_MAX_KINDS = 12

Call = dict[str, Any]


class Capture:
    def __init__(self, keep: Callable[[str, Call], None]) -> None:
        """*keep* gets each call that returned, if it is of a new kind or much smaller."""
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
                    overload = _overload(name)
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
        found = None
        if not getattr(self._inside, "is_set", False):
            self._inside.is_set = True
            # What cannot be written down is passed over: the program must go on as it would.
            with contextlib.suppress(Exception), torch._C.DisableTorchFunction():
                found = self._if_new(overload, args, kwargs)
            self._inside.is_set = False
        yield
        if found:
            kind, size, call = found
            self._sizes[overload.name()][kind] = size
            self._keep(overload.name(), call)

    def _if_new(self, overload: Any, args: Any, kwargs: Any) -> tuple[str, float, Call] | None:
        if torch.compiler.is_compiling() or torch._C._get_tracing_state():
            return None
        arguments = overload._schema.arguments
        given = dict(zip((argument.name for argument in arguments), args, strict=False)) | kwargs
        outlines = {name: _encoded(value, with_values=False) for name, value in given.items()}
        kind, size = kind_of(outlines), size_of(outlines)
        known = self._sizes.setdefault(overload.name(), {})
        is_wanted = size < known[kind] / 2 if kind in known else len(known) < _MAX_KINDS
        if not is_wanted or sum(_counts(outlines)) > MAX_ELEMENTS:
            return None
        with torch._C._DisableTorchDispatch(), torch.no_grad():
            call = encoded(given)
        return (kind, size, call) if len(json.dumps(call)) <= MAX_CALL_BYTES else None


def encoded(given: dict[str, Any]) -> Call:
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


def kind_of(call: Any) -> str:
    """The same for calls that differ only in sizes and numbers."""
    if isinstance(call, dict) and isinstance(call.get("shape"), list):
        return f"{call['dtype']}/{len(call['shape'])}"
    if isinstance(call, dict):
        return " ".join(f"{name}={kind_of(value)}" for name, value in sorted(call.items()))
    if isinstance(call, list):
        return ",".join(sorted(set(map(kind_of, call))))
    if type(call) in (int, float):
        return "neutral" if call in (0, 1) else "number"  # these often take a short cut
    return str(call)


def size_of(call: Call) -> float:
    """Less is better, except that next to nothing may not reach the kernel."""
    counts = list(_counts(call))
    largest = max(counts, default=16)
    return sum(counts) + MAX_ELEMENTS * (4 * (0 in counts) + 2 * (largest < 4) + (largest < 16))


def _counts(value: Any) -> Iterator[int]:
    if isinstance(value, dict) and isinstance(value.get("shape"), list):
        yield math.prod(value["shape"])
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _counts(item)


def _name(member: object) -> str:
    return str(member).removeprefix("torch.")


def _overload(qualified: str) -> Any:
    namespace, _, rest = qualified.partition("::")
    name, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), name), overload or "default")


def record(namespace: str, folder: str) -> None:
    """From now on, append this process's calls to a file of its own in *folder*."""

    def keep(name: str, call: Call) -> None:
        entry = {"name": name, "call": call, "kind": kind_of(call), "size": size_of(call)}
        entry["schema"] = str(_overload(name)._schema)
        with (
            contextlib.suppress(OSError),
            open(os.path.join(folder, f"{os.getpid()}.jsonl"), "a") as file,
        ):
            file.write(json.dumps(entry) + "\n")

    capture = Capture(keep)
    called: set[str] = set()

    def watch_all() -> None:
        names = torch._C._dispatch_get_all_op_names()
        own = (name for name in names if name.startswith(f"{namespace}::"))
        capture.watch(filter(_survives_python, own))

    def watching(original: Any) -> Any:
        """Composite operators are taken apart before they reach any kernel of ours."""

        def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            overload = None
            with contextlib.suppress(Exception):
                overload = _resolved(self, namespace, args, kwargs)
                if overload is not None and overload.name() not in called:
                    called.add(overload.name())
                    watch_all()
            if overload is None:
                return original(self, *args, **kwargs)
            with capture.around(overload, args, kwargs):
                return original(self, *args, **kwargs)

        return call

    for kind in torch._ops.OpOverload, torch._ops.OpOverloadPacket:
        kind.__call__ = watching(kind.__call__)
    load_library = torch.ops.load_library

    def load_and_watch(path: str) -> None:
        load_library(path)
        watch_all()

    torch.ops.load_library = load_and_watch
    watch_all()


def _survives_python(qualified: str) -> bool:
    """C++ may return undefined tensors in a list, which a kernel in Python cannot pass on."""
    try:
        return all(str(r.type) != "List[Tensor]" for r in _overload(qualified)._schema.returns)
    except (RuntimeError, AttributeError):
        return False


def _resolved(operator: Any, namespace: str, args: Any, kwargs: Any) -> Any:
    if isinstance(operator, torch._ops.OpOverload):
        return operator if operator.namespace == namespace else None
    name = operator._qualified_op_name
    if not name.startswith(f"{namespace}::"):
        return None
    only, *others = operator.overloads()
    return getattr(
        operator, torch._C._jit_resolve_packet(name, *args, **kwargs) if others else only
    )
