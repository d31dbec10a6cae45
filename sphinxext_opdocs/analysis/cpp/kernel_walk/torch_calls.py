"""What torch's own functions and methods do with a dtype."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.kernels.flow import Flow, SymbolicDtype
from sphinxext_opdocs.model import Location

#: A tensor's size. Inputs are taken not to be empty, since an empty one shows nothing.
SIZE = "<size>"

_TYPED_ACCESS = re.compile(r"(const_|mutable_)?data(_ptr)?|(?i:\w*accessor\w*)")
_KEEPS_DTYPE = re.compile(
    r"(expect_)?contiguous|clone|cpu|cuda|detach|value|view(_as)?|reshape|flatten|(un)?squeeze"
    r"|slice|select|narrow|t|transpose|permute|expand(_as)?|index_select|at|front|back|get|vec"
)
#: With an argument, these change options and keep their dtype. Without one, they read a property.
_OTHER_PROPERTIES = ("device", "pinned_memory", "memory_format", "layout", "requires_grad")
_READS_DTYPE = ("scalar_type", "dtype", "type", "options", "toScalarType")
_MAKES_TENSOR = re.compile(r"(new_)?(empty|zeros|ones|full)(_like)?|arange|from_blob")
_PASSES_ON = re.compile(r"move|forward|ref|cref|static_cast|const_cast|Tensor|TensorArg|contiguous")
_NAMES_DTYPE = ("typeMetaToScalarType", "scalar_type", "dtype", "CppTypeToScalarType")


class Device(NamedTuple):
    """The device that one of the operator's arguments is on. It says nothing of a dtype."""

    argument: str


class CppCall(NamedTuple):
    name: str
    templates: list[Any]
    arguments: list[Any]
    place: Location


def method(owner: Any, call: CppCall, path: Flow) -> Any:
    if call.name in ("numel", "size", "sizes", "sym_numel", "sym_size"):
        return SIZE
    given = next(
        (value for value in reversed(call.arguments) if isinstance(value, SymbolicDtype)), None
    )
    if given and call.name in ("to", "toType", "type_as", "view", "dtype"):
        return given._replace(is_tensor=call.name != "dtype")
    if not isinstance(owner, SymbolicDtype):
        return None
    if _TYPED_ACCESS.fullmatch(call.name):
        _access(owner, call, path)
    elif call.name in _READS_DTYPE and not call.arguments:
        return owner._replace(is_tensor=False)
    elif _MAKES_TENSOR.fullmatch(call.name):
        return _made(call.arguments[-1] if len(call.arguments) > 1 else owner)
    elif call.name in _OTHER_PROPERTIES and not call.arguments:
        return Device(owner.argument) if call.name == "device" else None
    elif call.name in _OTHER_PROPERTIES or _KEEPS_DTYPE.fullmatch(call.name) or _only_moves(call):
        return owner
    return None


def function(call: CppCall, path: Flow) -> Any:
    tensors = [
        value for value in call.arguments if isinstance(value, SymbolicDtype) and value.is_tensor
    ]
    last = call.arguments[-1] if call.arguments else None
    if _TYPED_ACCESS.fullmatch(call.name) and len(tensors) == 1:
        _access(tensors[0], call, path)
    elif call.name in ("checkScalarType", "checkScalarTypes") and len(tensors) == 1:
        listed: list[Any] = last if isinstance(last, list) else [last]
        if all(isinstance(value, SymbolicDtype) and not value.argument for value in listed):
            path.narrow(tensors[0], frozenset().union(*(v.among for v in listed)), call.place)
        else:
            path.doubt(filter(None, [tensors[0].argument]))
    elif call.name in ("checkSameType", "checkAllSameType"):
        listed = last if isinstance(last, list) else tensors
        known = [value for value in listed if isinstance(value, SymbolicDtype)]
        for other in known[1:]:
            path.equate(known[0], other, call.place)
    elif _MAKES_TENSOR.fullmatch(call.name):
        return _made(last)
    elif _PASSES_ON.fullmatch(call.name) and call.arguments:
        return call.arguments[0]
    elif call.name in _NAMES_DTYPE and isinstance(last, SymbolicDtype):
        return last._replace(is_tensor=False)
    return None


def _only_moves(call: CppCall) -> bool:
    return call.name == "to" and [type(value) for value in call.arguments] == [Device]


def _made(options: Any) -> SymbolicDtype | None:
    return options._replace(is_tensor=True) if isinstance(options, SymbolicDtype) else None


def _access(tensor: SymbolicDtype, call: CppCall, path: Flow) -> None:
    if call.templates and isinstance(call.templates[0], SymbolicDtype):
        path.equate(tensor, call.templates[0], call.place)
