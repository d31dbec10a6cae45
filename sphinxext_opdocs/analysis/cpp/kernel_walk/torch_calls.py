"""What torch's own functions and methods do with a dtype."""

from __future__ import annotations

import re

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import SIZE, CppCall, Device, Value
from sphinxext_opdocs.analysis.kernels.dtype_facts import SymbolicDtype
from sphinxext_opdocs.analysis.kernels.flow import Flow

_READS_SIZE = ("numel", "size", "sizes", "sym_numel", "sym_size")
#: Given a dtype or a tensor, these methods return something of that dtype.
_CONVERTS = ("to", "toType", "type_as", "view", "dtype")
#: ``data_ptr<T>()`` and the accessors, which fail unless the tensor has the dtype T.
_TYPED_ACCESS = re.compile(r"(const_|mutable_)?data(_ptr)?|(?i:\w*accessor\w*)")
#: Methods of tensors, optionals and lists whose result has the dtype of their owner.
_KEEPS_DTYPE = re.compile(
    r"(expect_)?contiguous|clone|cpu|cuda|detach|value|view(_as)?|reshape|flatten|(un)?squeeze"
    r"|slice|select|narrow|t|transpose|permute|expand(_as)?|index_select|at|front|back|get|vec"
)
#: With an argument, these change options and keep their dtype. Without one, they read a property.
_OTHER_PROPERTIES = ("device", "pinned_memory", "memory_format", "layout", "requires_grad")
_READS_DTYPE = ("scalar_type", "dtype", "type", "options", "toScalarType")
#: The last argument of these gives the new tensor's dtype.
_MAKES_TENSOR = re.compile(r"(new_)?(empty|zeros|ones|full)(_like)?|arange|from_blob")
_RETURNS_ITS_ARGUMENT = re.compile(
    r"move|forward|ref|cref|static_cast|const_cast|Tensor|TensorArg|contiguous"
)
_NAMES_DTYPE = ("typeMetaToScalarType", "scalar_type", "dtype", "CppTypeToScalarType")


def call_method(owner: Value, call: CppCall, flow: Flow) -> Value:
    """The result of ``owner.method(...)``. What the call demands of dtypes narrows *flow*."""
    if call.name in _READS_SIZE:
        return SIZE
    if call.name in _CONVERTS and (given := _dtypes_among(call.arguments)):
        return given[-1]._replace(is_tensor=call.name != "dtype")
    if not isinstance(owner, SymbolicDtype):
        return None
    if _TYPED_ACCESS.fullmatch(call.name):
        _access_as_type(owner, call, flow)
        return None
    if call.name in _READS_DTYPE and not call.arguments:
        return owner._replace(is_tensor=False)
    if _MAKES_TENSOR.fullmatch(call.name):
        has_options = len(call.arguments) > 1
        return _new_tensor(call.arguments[-1] if has_options else owner)
    if call.name in _OTHER_PROPERTIES and not call.arguments:
        return Device(owner.argument) if call.name == "device" else None
    if call.name in _OTHER_PROPERTIES or _KEEPS_DTYPE.fullmatch(call.name) or _only_moves(call):
        return owner
    return None


def call_function(call: CppCall, flow: Flow) -> Value:
    """The result of a free function. What the call demands of dtypes narrows *flow*."""
    tensors = [dtype for dtype in _dtypes_among(call.arguments) if dtype.is_tensor]
    last = call.arguments[-1] if call.arguments else None
    if _TYPED_ACCESS.fullmatch(call.name) and len(tensors) == 1:
        _access_as_type(tensors[0], call, flow)
    elif call.name in ("checkScalarType", "checkScalarTypes") and len(tensors) == 1:
        _check_scalar_types(tensors[0], call, flow)
    elif call.name in ("checkSameType", "checkAllSameType"):
        compared = _dtypes_among(last) if isinstance(last, list) else tensors
        for other in compared[1:]:
            flow.equate(compared[0], other, call.place)
    elif _MAKES_TENSOR.fullmatch(call.name):
        return _new_tensor(last)
    elif _RETURNS_ITS_ARGUMENT.fullmatch(call.name) and call.arguments:
        return call.arguments[0]
    elif call.name in _NAMES_DTYPE and isinstance(last, SymbolicDtype):
        return last._replace(is_tensor=False)
    return None


def _check_scalar_types(tensor: SymbolicDtype, call: CppCall, flow: Flow) -> None:
    """Apply a check whose last argument is the dtype, or the list of dtypes, that it allows."""
    last = call.arguments[-1]
    allowed: set[str] = set()
    for value in last if isinstance(last, list) else [last]:
        if not isinstance(value, SymbolicDtype) or value.argument:
            # It is no constant, so we cannot tell what the check allows.
            if tensor.argument:
                flow.doubt([tensor.argument])
            return
        allowed |= value.among
    flow.narrow(tensor, frozenset(allowed), call.place)


def _dtypes_among(values: list[Value]) -> list[SymbolicDtype]:
    return [value for value in values if isinstance(value, SymbolicDtype)]


def _only_moves(call: CppCall) -> bool:
    """Whether the call is ``to(device)``, which keeps the dtype."""
    return call.name == "to" and len(call.arguments) == 1 and isinstance(call.arguments[0], Device)


def _new_tensor(options: Value) -> SymbolicDtype | None:
    return options._replace(is_tensor=True) if isinstance(options, SymbolicDtype) else None


def _access_as_type(tensor: SymbolicDtype, call: CppCall, flow: Flow) -> None:
    if call.templates and isinstance(call.templates[0], SymbolicDtype):
        flow.equate(tensor, call.templates[0], call.place)
