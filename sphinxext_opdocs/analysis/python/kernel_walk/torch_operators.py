"""Calling torch's operators: from Python's keywords and spellings to those of the table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels import torch_table as table
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    SIZE,
    Dtype,
    DtypeOf,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
    is_dtype,
    is_integer,
)
from sphinxext_opdocs.analysis.python.kernel_walk import dtype_values, unknown_code
from sphinxext_opdocs.analysis.python.kernel_walk.comparisons import plain
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    reachable,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

#: Python's names for calls that the table knows by another.
TABLE_NAMES = {
    "clip": "clamp",
    "clip_": "clamp_",
    "absolute": "abs",
    "negative": "neg",
    "multiply": "mul",
    "subtract": "sub",
    "divide": "div",
    "concatenate": "cat",
    "swapaxes": "transpose",
    "type": "to",
    "tolist": "item",
    "pad": "constant_pad_nd",
}
#: The keywords that leave the dtypes as they are, and those that stand for one more operand.
_IGNORED_KEYWORDS = frozenset(
    "keepdim keepdims memory_format non_blocking copy pin_memory layout descending largest sorted "
    "stable start_dim end_dim dim0 dim1 dims shifts diagonal size shape right".split()
)
_OPERAND_KEYWORDS = frozenset("dim axis k min max other value fill_value pad bias".split())


def call_torch(walk: Walk, name: str, call: Call) -> Value:
    """One of torch's operators. A method's tensor is the first argument."""
    paths = walk.paths
    name = TABLE_NAMES.get(name, name)
    keywords = {key: operand(walk, one) for key, one in call.keywords.items() if one != NOTHING}
    if keywords.get("requires_grad") is False:
        del keywords["requires_grad"]
    out, dtype, device = (keywords.pop(key, None) for key in ("out", "dtype", "device"))
    values = [operand(walk, value) for value in call.arguments if value != NOTHING]
    values += [value for key, value in keywords.items() if key in _OPERAND_KEYWORDS]
    if not _is_covered(walk, name, call, keywords):
        return _unknown_operator(walk, name, call)

    if name in ("to", "cuda"):
        if len(values) == 1 and not call.keywords and call.name.endswith("type"):
            return paths.unknown("computed-from-dtype", "type", *values)
        values[1:] = [paths.each(one, partial(_dtype_or_device, walk)) for one in values[1:]]
    elif name.removeprefix("new_").removesuffix("_like") in table.FACTORIES:
        dtype = dtype or _inferred_dtype(name, values)
        # In Python a dtype has a keyword, so an unknown value among the others is a size.
        values = [
            *(values[:1] or [SIZE]),
            *(one if is_constant(one) else SIZE for one in values[1:]),
        ]
    elif name == "view" and len(values) > 2:
        values = [values[0], SIZE]
    if dtype is not None:
        values.append(paths.each(dtype, partial(_as_dtype, walk)))
    if device is not None:
        values.append(Options(device=paths.each(device, partial(dtype_values.device_named, walk))))
    if _computes(name):
        note_work(walk, values)
    if out is not None:
        return walk.torch.call(f"{name}_out", [out, *values])
    return walk.torch.call(name, values)


def _is_covered(walk: Walk, name: str, call: Call, keywords: Mapping[str, Value]) -> bool:
    """Whether the table knows the call in this form."""
    if not walk.torch.knows(name) or not keywords.keys() <= _IGNORED_KEYWORDS | _OPERAND_KEYWORDS:
        return False
    if name == "where":
        return len(call.arguments) == 3 and not walk.is_autocasting
    if name == "tensor":
        return bool(call.arguments) and not unknown_code.concerns_dtypes(walk, call.arguments[0])
    has_operand = bool(call.arguments) or "size" in keywords
    return has_operand and not (_computes(name) and walk.is_autocasting)


def _computes(name: str) -> bool:
    """Whether the call has a kernel for each dtype, unlike a view or a copy."""
    return name in table.CALLS and table.CALLS[name].takes not in (table.ANY, table.MEASURED)


def operand(walk: Walk, value: Value) -> Value:
    value = plain(walk, value)
    if isinstance(value, Items):
        return replace(value, values=tuple(plain(walk, item) for item in value.values))
    return value


def _unknown_operator(walk: Walk, name: str, call: Call) -> Unknown:
    return walk.doubtful("torch-call", name, *call.values)


def _as_dtype(walk: Walk, value: Value) -> Value:
    if is_dtype(value) or value == NOTHING or unknown_code.is_doubtful(value):
        return value
    return walk.paths.unknown("unknown-value", "dtype", value)


def _dtype_or_device(walk: Walk, value: Value) -> Value:
    """What an argument of ``to`` is."""
    if isinstance(value, str) and value.startswith("torch."):
        return walk.paths.unknown("unknown-value", value)
    if isinstance(value, (str, Symbol)) and value != NOTHING:
        return dtype_values.device_named(walk, value)
    return value if isinstance(value, (Tensor, int)) else _as_dtype(walk, value)


def _inferred_dtype(name: str, values: Sequence[Value]) -> Dtype | None:
    """The dtype that a factory takes from its numbers, if their types are known."""
    if name not in ("full", "tensor", "arange"):
        return None
    given = values[-1:] if name == "full" else values
    numbers = [one for one in reachable(*given) if not isinstance(one, Items)]
    if not numbers or any(isinstance(one, bool) for one in numbers):
        return None
    if all(map(is_integer, numbers)):
        return Dtype("int64")
    return Dtype(table.DEFAULT_DTYPE) if any(isinstance(one, float) for one in numbers) else None


def note_work(walk: Walk, values: Sequence[Value]) -> None:
    """One of torch's kernels reads these tensors with their types, which is work for the caller.

    A look at the elements in a condition is none: it may only decide to skip the kernel.
    """
    if walk.is_testing:
        return

    def note(value: Value) -> None:
        if isinstance(value, Tensor):
            for source in sorted(value.sources):
                is_ordinary = walk.paths.where(DtypeOf(source), table.MEASURED)
                walk.paths.mark("converted", source, is_ordinary)
        elif isinstance(value, Items):
            note_work(walk, value.values)

    for value in values:
        if any(isinstance(one, (Tensor, Items)) for one in alternatives_of(value)):
            walk.paths.each(value, note)
