"""A tensor's attributes, methods and indexing."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels import requirements
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    RUN_TIME,
    SIZE,
    Dtype,
    Items,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
)
from sphinxext_opdocs.analysis.python.kernel_walk import (
    containers,
    dtype_values,
    torch_operators,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.comparisons import plain
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Imported,
    Method,
    Slice,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

_DEVICE_TEST = re.compile(r"is_(cpu|cuda|xpu|mps|mtia|xla|meta)")
_VIEWS = frozenset(["T", "mT", "data"])
#: A tensor that the caller has made in the usual way is none of these.
_NEVER = frozenset(["is_sparse", "is_sparse_csr", "is_nested", "is_mkldnn"])
#: What else a tensor can be asked, which says nothing of its dtype.
_PROPERTIES = frozenset(["layout", "is_leaf", "grad_fn", "names", "_version"])
_ASKING_METHODS = frozenset(
    "stride storage_offset is_contiguous is_pinned is_conj is_neg is_inference".split()
)
_CONVERSIONS = {**dtype_values.SHORT_NAMES, "byte": "uint8", "char": "int8"}


def attribute_of_tensor(walk: Walk, tensor: Tensor, name: str) -> Value:
    paths = walk.paths
    is_given = walk.operations.is_given(tensor) if not isinstance(tensor.dtype, Unknown) else 1
    walk.fail(Imported("builtins.AttributeError"), walk.sets.complement(is_given))
    if name in ("dtype", "device"):
        return paths.simplified(getattr(tensor, name))
    if name == "shape":
        return Items((SIZE,), is_exact=False, identity=_identity(tensor, "sizes"))
    if name == "ndim":
        return _property(tensor, "dim")
    if name in _VIEWS:
        return replace(tensor, shape=tensor.shape if name == "data" else "", is_argument=False)
    if _DEVICE_TEST.fullmatch(name):
        device = Symbol("device", name.removeprefix("is_"))
        return paths.boolean(walk.operations.compare("==", tensor.device, device))
    if name == "requires_grad":
        can = paths.where(tensor.dtype, properties.FLOATING | properties.COMPLEX)
        return paths.boolean(walk.sets.both(can, walk.operations.truth(_property(tensor, name))))
    if name == "is_quantized":
        return paths.boolean(paths.where(tensor.dtype, properties.QUANTIZED))
    if name in ("itemsize", "nbytes"):
        size = paths.by_dtype(tensor.dtype, properties.size_of)
        return walk.operations.calculate("*", SIZE, size) if name == "nbytes" else size
    if name in _NEVER or name in _PROPERTIES:
        return False if name in _NEVER else Unknown(RUN_TIME)
    if is_method(walk, name):
        return Method(tensor, name)
    return walk.doubtful("torch-call", name, tensor)


def is_method(walk: Walk, name: str) -> bool:
    """Whether ``call_on_tensor`` does more with it than to doubt it."""
    special = ("size", "numel", "nelement", "dim", "ndimension", "element_size", "data_ptr")
    tables = (
        special,
        _ASKING_METHODS,
        _CONVERSIONS,
        torch_operators.TABLE_NAMES,
        dtype_values.PREDICATES,
    )
    is_listed = any(name in names for names in tables) or name == "get_device"
    return is_listed or name.endswith("_") or walk.torch.knows(name)


def _identity(tensor: Tensor, name: str, *arguments: Value) -> Value:
    """Asking one tensor the same twice gives the same answer."""
    is_known = tensor.shape and all(map(is_constant, arguments))
    return (tensor.shape, name, arguments) if is_known else None


def _property(tensor: Tensor, name: str, *arguments: Value) -> Unknown:
    """The caller decides those of an argument. Those of a tensor made from it follow somehow."""
    is_number = name in ("dim", "stride", "storage_offset")
    if tensor.is_argument or (name == "dim" and tensor.shape):
        return Unknown(identity=_identity(tensor, name, *arguments), is_integer=is_number)
    return Unknown(None if name == "dim" else RUN_TIME, is_integer=is_number)


def call_on_tensor(walk: Walk, tensor: Tensor, name: str, call: Call) -> Value:
    """A method, or the function of the same name. *call* is without the tensor."""
    requirements.note_method_call(walk.paths, tensor, name)
    paths = walk.paths
    if name == "size":
        shape = attribute_of_tensor(walk, tensor, "shape")
        return containers.item(walk, shape, call.values[0]) if call.values else shape
    if name in ("numel", "nelement"):
        return replace(SIZE, identity=_identity(tensor, "numel"))
    if name in ("dim", "ndimension"):
        return _property(tensor, "dim")
    if name == "stride" and not call.values:
        stride = _property(tensor, name)
        return Items((replace(stride, identity=None),), False, stride.identity)
    if name in _ASKING_METHODS:
        return _property(tensor, name, *call.values)
    if name in dtype_values.PREDICATES:
        return paths.boolean(
            dtype_values.is_among(walk, tensor.dtype, dtype_values.PREDICATES[name])
        )
    if name == "element_size":
        return paths.by_dtype(tensor.dtype, properties.size_of)
    if name == "get_device":
        return walk.attribute(tensor.device, "index")
    if name == "data_ptr":
        # Nothing stops the code from misreading it, or a result that has its dtype.
        for argument in sorted(paths.subjects(tensor.dtype)):
            paths.mark("untyped", argument)
        return Unknown(is_integer=True)
    if name in _CONVERSIONS:
        return walk.torch.call("to", [tensor, Dtype(_CONVERSIONS[name])])
    if name == "set_":
        unknown_code.forget_dtype(
            walk, tensor, walk.doubtful("torch-call", name, *call.values, tensor)
        )
    result = torch_operators.call_torch(walk, name, call.with_first(tensor))
    if name == "tolist":
        return walk.new_mutable("list", containers.any_number_of([result]))
    return tensor if name.endswith("_") and name != "set_" else result


# Indexing


def _index_tensors(walk: Walk, key: Value) -> list[Value]:
    """The parts of *key* that are tensors, or may be."""
    key = torch_operators.operand(walk, key)
    parts = key.values if isinstance(key, Items) else (key,)
    return [
        part
        for part in parts
        if not isinstance(part, Slice)
        if any(
            isinstance(one, (Tensor, Items)) or unknown_code.is_doubtful(one)
            for one in alternatives_of(part)
        )
    ]


def item(walk: Walk, tensor: Tensor, key: Value) -> Value:
    """``tensor[key]``."""
    attribute_of_tensor(walk, tensor, "dtype")
    if indices := _index_tensors(walk, key):
        torch_operators.note_work(walk, indices)
        walk.torch.index(tensor, indices)
    return Tensor(tensor.dtype, tensor.device, tensor.sources)


def set_item(walk: Walk, tensor: Tensor, key: Value, value: Value) -> None:
    """``tensor[key] = value``. With an index tensor, the value is not converted."""
    indices = _index_tensors(walk, key)
    target = item(walk, tensor, key)

    def store(one: Value) -> None:
        if isinstance(one, Tensor):
            walk.torch.call("copy_", [target, one])
            if indices:
                is_same = walk.operations.same_dtype(tensor.dtype, one.dtype)
                doubt = walk.paths.doubt("torch-call", "index_put_")
                walk.paths.may_fail(doubt, walk.paths.subjects(tensor, one), unless=is_same)
        elif unknown_code.is_doubtful(one) or isinstance(one, Items):
            walk.doubtful("torch-call", "copy_", tensor, one)
        else:
            walk.torch.call("fill_", [target, one])

    walk.paths.each(plain(walk, value), store)


def as_number(walk: Walk, tensor: Tensor) -> Value:
    """``int(tensor)`` and the like."""
    walk.torch.call("item", [tensor])
    return CHOSEN_BY_CALLER
