"""Finding out which overloads a call of a composite reaches, as export does.

The composite's kernel is run on meta tensors, which have shapes and no values. So nothing is
computed, and the kernel takes no short cut that only the CPU has.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sphinxext_opdocs.graphs.calls import Arguments, Call, TensorShape, TorchName
from sphinxext_opdocs.support import importing, torch_internals

#: These only make room for a result or hand a tensor on, which every device can do.
_COMPUTES_NOTHING = re.compile(
    r"(new_)?empty\w*|resize_|detach_?|alias|lift_fresh|_efficientzero\w*"
)


def parts_of_nodes(calls: Sequence[tuple[Call, Arguments]]) -> list[tuple[Call, ...] | None]:
    """The parts of each call. They are None if the call fails, as one that needs values does."""
    torch = importing.require("torch")
    found = []
    for call, arguments in calls:
        try:
            overload = torch_internals.overload_callable(f"{call.namespace}::{call.full_name}")
            real = {name: _on_meta(torch, value) for name, value in arguments}
            found.append(lowered(overload, real).parts)
        except Exception:  # torch raises many kinds
            found.append(None)
    return found


def _on_meta(torch: Any, value: object) -> object:
    if isinstance(value, TensorShape):
        dtype = getattr(torch, value.dtype)
        return torch.empty_strided(value.sizes, value.strides, dtype=dtype, device="meta")
    if isinstance(value, TorchName):
        return getattr(torch, value.name)
    return [_on_meta(torch, item) for item in value] if isinstance(value, tuple) else value


def lowered(overload: Any, arguments: Mapping[str, Any]) -> Call:
    """Call *overload*, whose tensors are on meta, and return the call with its parts."""
    # Without autograd in the way, a composite reaches us before it is decomposed.
    with importing.require("torch").inference_mode(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _traced(overload, *torch_internals.as_dispatched(overload, arguments))[1]


def _traced(overload: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, Call]:
    namespace, _, full_name = overload.name().partition("::")
    name, _, overload_name = full_name.partition(".")
    inputs = tuple(_input_dtypes(torch_internals.by_name(overload, args, kwargs)))
    result, parts = _result_and_parts(overload, args, kwargs)
    results = tuple(map(_dtype_of, _tensors_in(result)))
    return result, Call(namespace, name, overload_name, inputs, results, parts)


def _result_and_parts(
    overload: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[Any, tuple[Call, ...] | None]:
    key = torch_internals.composite_key(overload.name())
    if not key:
        return overload(*args, **kwargs), None
    parts: list[Call] = []

    def on_call(inner: Any, inner_args: Sequence[Any], inner_kwargs: Mapping[str, Any]) -> Any:
        result, call = _traced(inner, inner_args, inner_kwargs)
        if not _COMPUTES_NOTHING.fullmatch(call.name) and call not in parts:
            parts.append(call)
        return result

    is_explicit = key == torch_internals.EXPLICIT_COMPOSITE
    try:
        result = torch_internals.run_kernel(overload, key, args, kwargs, on_call)
    except Exception:
        if not is_explicit:
            raise
        # Such a kernel may need real memory. Its shapes are then known from the kernel for meta.
        return overload(*args, **kwargs), None
    # An explicit composite that calls nothing does the work itself.
    return result, None if is_explicit and not parts else tuple(parts)


def _input_dtypes(arguments: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A later tensor without dimensions is left out, since it may be a number of Python's."""
    tensors = [(name, one) for name, value in arguments.items() for one in _tensors_in(value)]
    for position, (name, tensor) in enumerate(tensors):
        if position == 0 or tensor.dim() > 0:
            yield name, _dtype_of(tensor)


def _tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from _tensors_in(item)
    elif hasattr(value, "is_meta"):
        yield value


def _dtype_of(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def paths_of(call: Call) -> Iterator[tuple[str, ...]]:
    """The names on each way down from *call*. Those of another namespace than its own have that."""

    def below(parent: Call) -> Iterator[tuple[str, ...]]:
        for part in parent.parts or ():
            prefix = "" if part.namespace == call.namespace else f"{part.namespace}::"
            for rest in [()] if part.parts is None else below(part):
                yield (prefix + part.full_name, *rest)

    yield from dict.fromkeys(below(call))
