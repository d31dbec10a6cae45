"""The C++ methods of tensors, options, dtypes and devices that are not operators of torch's."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.kernel_walk import library_types, unknown_code
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Argument,
    Call,
    Element,
    NamedType,
    Place,
    Pointer,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk
from sphinxext_opdocs.analysis.kernels import dtype_properties as properties
from sphinxext_opdocs.analysis.kernels import requirements
from sphinxext_opdocs.analysis.kernels.torch_table import DEFAULT_DTYPE
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    SIZE,
    UNDEFINED_TENSOR,
    Dtype,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
)

_READS_DTYPE = frozenset(["scalar_type", "dtype", "type"])
_DTYPE_PREDICATES = {
    "is_floating_point": properties.FLOATING,
    "is_complex": properties.COMPLEX,
    "is_signed": properties.SIGNED,
    "is_quantized": properties.QUANTIZED,
}
_SIZES = frozenset(["numel", "size", "sym_numel", "sym_size"])
_LISTS_OF_SIZES = frozenset(["sizes", "sym_sizes"])
_DIMENSIONS = frozenset(["dim", "ndimension"])
#: What else a tensor can be asked, which says nothing of its dtype.
_OTHER_PROPERTIES = frozenset(
    "stride strides sym_stride sym_strides storage_offset sym_storage_offset is_contiguous "
    "requires_grad is_leaf "
    "is_pinned is_conj is_neg is_non_overlapping_and_dense suggest_memory_format "
    "is_same is_alias_of has_names layout is_sparse is_sparse_csr is_mkldnn "
    "is_nested is_inference is_view use_count _version key_set".split()
)
#: Always true of a tensor that the caller has made in the usual way.
_ALWAYS_TRUE = frozenset(["has_storage"])
_INTERNALS = frozenset(["storage", "unsafeGetTensorImpl", "getIntrusivePtr", "toString", "name"])
#: ``data_ptr<T>()`` and the accessors, which fail unless the tensor has the dtype T.
_TYPED_ACCESS = re.compile(r"(const_|mutable_)?data(_ptr)?|(generic_)?(packed_)?accessor(32|64)?")
_DEVICE_TEST = re.compile(r"is_(cpu|cuda|hip|xpu|mps|mtia|hpu|ipu|xla|meta|privateuseone)")
#: Options and tensors have a method of this name, but the table knows it by another.
_TABLE_NAMES = {"toType": "to", "to_dense": "contiguous"}
_KEEP_OPTIONS = frozenset(["layout", "memory_format", "pinned_memory", "requires_grad"])


#: What a tensor's storage or implementation can be asked without giving its dtype away.
HARMLESS_INTERNALS = frozenset(
    [
        "storage_initialized",
        "data_ptr",
        "data",
        "mutable_data",
        "is_alias_of",
        "use_count",
        "device",
    ]
)


def is_tensor_method(name: str) -> bool:
    """Whether a call of this name shows that an unknown value is a tensor."""
    is_access = bool(_TYPED_ACCESS.fullmatch(name)) and name != "data"
    return is_access or name in ("scalar_type", "dtype", "options", "element_size", "contiguous")


def of_tensor(walk: Walk, tensor: Tensor, call: Call, place: Place | None) -> Value:
    paths, name = walk.paths, call.name
    if name in _READS_DTYPE and not call.arguments:
        return tensor.dtype
    if name in _SIZES:
        return replace(SIZE, identity=_identity(tensor.shape, call))
    if name in _LISTS_OF_SIZES:
        return Items((SIZE,), is_exact=False, identity=_identity(tensor.shape, call))
    if name in ("get_device", "get_device_index"):
        return paths.each(tensor.device, _index_of)
    if name in _DIMENSIONS or name in _OTHER_PROPERTIES:
        return _property(walk, tensor, call)
    if _TYPED_ACCESS.fullmatch(name) and (call.templates or name != "data"):
        return _access(walk, tensor, call)
    if name in ("defined", "has_value", *_ALWAYS_TRUE):
        return paths.boolean(walk.operations.is_given(tensor))
    if name in _DTYPE_PREDICATES:
        return paths.boolean(paths.where(tensor.dtype, _DTYPE_PREDICATES[name]))
    if name in ("element_size", "itemsize", "nbytes"):
        size = paths.by_dtype(tensor.dtype, properties.size_of)
        return walk.operations.calculate("*", SIZE, size) if name == "nbytes" else size
    if name == "options":
        return Options(tensor.dtype, tensor.device)
    if name == "device":
        return tensor.device
    if _DEVICE_TEST.fullmatch(name):
        return _is_on(walk, tensor.device, name)
    if name in _INTERNALS:
        return paths.unknown("computed-from-dtype", name, tensor)
    if name in ("value", "value_or", "reset"):
        return _of_optional(walk, tensor, call, place)
    return _operator(walk, tensor, call, place)


def _operator(walk: Walk, tensor: Tensor, call: Call, place: Place | None) -> Value:
    paths = walk.paths
    name = _TABLE_NAMES.get(call.name, call.name.removesuffix("_symint"))
    requirements.note_method_call(paths, tensor, name)
    if walk.torch.knows(name):
        result = walk.torch.call(name, [replace(tensor, is_optional=False), *call.values])
        if name == "item" and call.templates:
            dtype = library_types.dtype_of(walk, call.templates[0])
            is_fraction = paths.where(dtype, properties.FLOATING | properties.COMPLEX)
            return Element(dtype=dtype, is_integer=not paths.reaches(is_fraction))
        return result
    # Only these give a tensor another's memory, and with it perhaps another dtype.
    changed = place if name in ("set_", "set_data", "emplace", "swap") else None
    if name in ("set_", "set_data"):
        _forget_copies(walk, tensor, paths.unknown("torch-call", name, *call.values))
    arguments = [Argument(tensor, changed), *(Argument(value) for value in call.values)]
    doubt = walk.paths.doubt("torch-call", call.name)
    result = unknown_code.call_unknown(walk, call._replace(arguments=arguments), doubt)
    return tensor if name.endswith("_") and changed is None else result


def _forget_copies(walk: Walk, tensor: Tensor, cause: Unknown) -> None:
    """Copies of a ``Tensor`` are handles of one object, and a constant handle is no exception."""
    for frame in walk.frames:
        for place in list(frame.variables.values()):
            if tensor in alternatives_of(walk.read(place)):
                unknown_code.forget(walk, place._replace(is_const=False), cause)


def _identity(owner: str, call: Call) -> Value:
    """Asking one tensor the same twice gives the same answer."""
    if owner and all(map(is_constant, call.values)):
        return (owner, call.name.removeprefix("sym_"), tuple(call.values))
    return None


def _property(walk: Walk, tensor: Tensor, call: Call) -> Unknown:
    """The caller decides those of an argument. Those of a tensor made from it follow somehow."""
    is_dimension = call.name in _DIMENSIONS
    if tensor.is_argument or (is_dimension and tensor.shape):
        named = call._replace(name="dim") if is_dimension else call
        return Unknown(identity=_identity(tensor.shape, named))
    return walk.paths.unknown("run-time", call.name)


def _access(walk: Walk, tensor: Tensor, call: Call) -> Value:
    if not call.templates or call.templates[0] == NamedType("void"):
        walk.torch.note_untyped_use(tensor)
        return CHOSEN_BY_CALLER
    dtype = library_types.dtype_of(walk, call.templates[0])
    walk.torch.access(tensor, dtype)
    return Pointer(dtype)


def _of_optional(walk: Walk, tensor: Tensor, call: Call, place: Place | None) -> Value:
    is_given = walk.operations.is_given(tensor)
    held = replace(tensor, is_optional=False)
    if call.name == "reset":
        if place:
            walk.write(place, replace(UNDEFINED_TENSOR, is_optional=tensor.is_optional))
        return None
    if call.name == "value":
        walk.paths.keep(is_given)
        return held
    other = call.values[0] if call.arguments else held
    if other in (UNDEFINED_TENSOR, Items(())):
        return held
    return walk.paths.either_way(is_given, lambda: held, lambda: other)


def _index_of(device: Value) -> Value:
    """All the tensors on one kind of device are taken to be on the same one."""
    return Symbol("device index", device.name) if isinstance(device, Symbol) else device


def _is_on(walk: Walk, device: Value, test: str) -> Value:
    name = test.removeprefix("is_").replace("useone", "use1")
    return walk.paths.boolean(walk.operations.compare("==", device, Symbol("device", name)))


def of_options(walk: Walk, options: Options, call: Call) -> Value:
    """None if the method is not known."""
    if call.name == "dtype" and call.templates:
        return replace(options, dtype=library_types.dtype_of(walk, call.templates[0]))
    if call.name in ("dtype", "dtype_opt"):
        if call.arguments:
            return replace(options, dtype=walk.torch.or_else(call.values[0], options.dtype))
        return options.dtype or Dtype(DEFAULT_DTYPE)
    if call.name in ("device", "device_opt", "device_index"):
        if not call.arguments:
            return options.device or Symbol("device", "cpu")
        return replace(options, device=call.values[0]) if call.name == "device" else options
    if call.name == "requires_grad" and call.values not in ([], [False]):
        walk.torch.call("requires_grad_", [Tensor(options.dtype or Dtype(DEFAULT_DTYPE), None)])
    if call.name.removesuffix("_opt") in _KEEP_OPTIONS:
        return options if call.arguments else walk.paths.unknown("run-time", call.name)
    return None


def of_dtype(walk: Walk, dtype: Value, call: Call) -> Value:
    """The methods of ``TypeMeta``, of an optional dtype and of ``x.type()``, or None."""
    paths = walk.paths
    if call.name in ("toScalarType", "scalarType"):
        return dtype
    if call.name in ("itemsize", "elementSizeInBytes"):
        return paths.by_dtype(dtype, properties.size_of)
    if call.name == "Match" and call.templates:
        other = library_types.dtype_of(walk, call.templates[0])
        return paths.boolean(walk.operations.compare("==", dtype, other))
    if call.name in ("name", "toString"):
        return paths.unknown("computed-from-dtype", call.name, dtype)
    if _DEVICE_TEST.fullmatch(call.name):
        return _is_on(walk, Symbol("device", walk.device.lower()), call.name)
    return None


def of_device(walk: Walk, device: Symbol, call: Call) -> Value:
    if call.name == "type":
        return device
    if call.name == "index":
        return _index_of(device)
    if _DEVICE_TEST.fullmatch(call.name):
        return _is_on(walk, device, call.name)
    return walk.paths.unknown("run-time", call.name)
