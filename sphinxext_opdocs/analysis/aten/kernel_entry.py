"""From an entry to the code of its kernel, and the values that a walk begins with."""

from __future__ import annotations

from dataclasses import replace

from sphinxext_opdocs.analysis.aten import structured
from sphinxext_opdocs.analysis.aten.aten_walk import AtenWalk
from sphinxext_opdocs.analysis.aten.closed_paths import ClosedPaths
from sphinxext_opdocs.analysis.aten.entries import (
    Delegate,
    Entry,
    NativeFunction,
    NativeKernel,
    Registered,
    Structured,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk import unknown_code
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Argument, Call, FunctionName
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Found
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Frame
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels import arguments
from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    UNDEFINED_TENSOR,
    DtypeOf,
    Items,
    Tensor,
    Unknown,
    Value,
)
from sphinxext_opdocs.model import Location, dtypes
from sphinxext_opdocs.model.argument_types import ArgumentType

_DENSE_DTYPES = frozenset(dtypes.MEASURED)
#: A word that the C++ type has for a type of the schema, where that is not the type's own name.
_CPP_WORDS = {
    "int": ("int64_t", "IntArrayRef", "SymInt"),
    "SymInt": ("int64_t", "IntArrayRef", "SymInt"),
    "float": ("double",),
    "str": ("string",),
}
_LIST_WORDS = ("List", "ArrayRef", "array", "vector")


def starting_paths(entry: Entry, kernel: NativeKernel, place: Location) -> ClosedPaths:
    """The paths at a kernel's first line, where each tensor is dense and may have any dtype."""
    declared = entry.overload.arguments
    with_dtype = [one for one in declared if arguments.has_dtype(one)]
    paths = ClosedPaths([argument.name for argument in with_dtype], place)
    paths.schema_types = {one.name: one.parsed_type.base for one in declared}
    paths.never_absent = {one.name for one in declared if not arguments.may_be_absent(one)}
    if isinstance(kernel, Structured):
        paths.outputs = frozenset(argument.name for argument in declared if argument.is_out)
    for argument in with_dtype:
        # One walk of a structured kernel serves the forms with and without `out`.
        is_optional = argument.name in paths.outputs
        absent = {ABSENT} if is_optional or arguments.may_be_absent(argument) else set()
        paths.keep(paths.where(DtypeOf(argument.name), _DENSE_DTYPES | absent))
    return paths


def starting_values(walk: AtenWalk, entry: Entry) -> list[Value]:
    values = arguments.argument_values(entry.overload, walk.paths, walk.device.lower())
    for position, argument in enumerate(entry.overload.arguments):
        parsed = argument.parsed_type
        if parsed.base == "Device":
            values[position] = walk.own_device
        elif parsed.is_optional and (parsed.base == "Layout" or argument.name == "pin_memory"):
            values[position] = NOTHING
        elif parsed.base == "Scalar" and parsed.is_list:
            values[position] = Items((Unknown(identity=argument.name),), is_exact=False)
    return values


def run(walk: AtenWalk, entry: Entry, kernel: NativeKernel, values: list[Value]) -> Value:
    """Run *kernel* with a value for each argument of the entry's schema."""
    match kernel:
        case Structured():
            return structured.run(walk, entry, kernel, values)
        case Delegate():
            walk.paths.place = walk.operators.location_of(entry.full_name)
            return _delegate(walk, entry, walk.operators.entry(kernel.full_name), values)
        case Registered():
            walk.kernel_place = kernel.tokens[0].location
            return walk.call_registered(list(kernel.tokens), list(map(Argument, values)))
        case NativeFunction():
            return _call_function(walk, entry, kernel.name, values)


def _delegate(walk: AtenWalk, entry: Entry, target: Entry, values: list[Value]) -> Value:
    """The arguments go by name. The in-place form writes to ``self``, and the others to nothing."""
    names = [argument.name for argument in entry.overload.arguments]
    by_name = dict(zip(names, values, strict=True))
    written = [
        value for one, value in zip(entry.overload.arguments, values, strict=True) if one.mutated
    ]
    passed: list[Value] = []
    for argument in target.overload.arguments:
        if argument.name in by_name:
            passed.append(by_name[argument.name])
        elif argument.is_out:
            passed.append(written.pop(0) if written else UNDEFINED_TENSOR)
        elif argument.name == "dtype" and written:  # `out` stands in for a factory's options
            passed.append(walk.one_tensor(written[0]).dtype)
        else:
            passed.append(NOTHING)
    return walk.operators.call(walk, target, passed)


def _call_function(walk: AtenWalk, entry: Entry, name: str, values: list[Value]) -> Value:
    paths = walk.paths
    declared = walk.declarations.anywhere(name, ("native",))
    fault = next((found.fault for found in declared if found.fault), None)
    definitions = [
        (_fit(found.node, entry), found)
        for found in declared
        if isinstance(found.node, tree.Function) and found.node.body
        if len(found.node.parameters) == len(values)
    ]
    best = max((fit for fit, _ in definitions), default=0)
    chosen: tuple[Found, ...] = tuple(found for fit, found in definitions if fit == best)
    order = _order_in(chosen[0].node, entry) if chosen else range(len(values))
    plain = [_as_passed(values[position]) for position in order]
    places = [walk.new_variable(value) for value in plain]
    call = Call(name, (), list(map(Argument, plain, places)))
    if not definitions:
        paths.place = walk.operators.location_of(entry.full_name)
        if view := _view_copied_by(walk, entry):
            return _delegate(walk, entry, view, values)
        return unknown_code.call_unknown(walk, call, fault or paths.doubt("no-definition", name))
    paths.place = walk.kernel_place = chosen[0].node.place  # type: ignore[attr-defined]
    with walk.inside(Frame(chosen[0].context, chosen[0].context.file)):
        return walk.call(FunctionName(chosen), call)


def _view_copied_by(walk: AtenWalk, entry: Entry) -> Entry | None:
    """torchgen writes the kernel of an operator such as ``permute_copy`` from that of its view."""
    name = entry.full_name.replace("_copy", "")
    views = walk.operators.overloads_of(name.partition(".")[0])
    is_view_copy = "view_copy" in entry.overload.tags
    return next((view for view in views if view.full_name == name and is_view_copy), None)


def _as_passed(value: Value) -> Value:
    return replace(value, is_number=False) if isinstance(value, Tensor) else value


def _order_in(function: tree.Node, entry: Entry) -> list[int]:
    """The position in the schema of each of the function's parameters.

    The two orders are the same, except that up to PyTorch 1.8 the outputs came first in C++.
    """
    declared = entry.overload.arguments
    positions = list(range(len(declared)))
    first = (
        function.parameters[0].type if isinstance(function, tree.Function) and declared else None
    )
    if first and first.is_reference and not first.is_const and not declared[0].mutated:
        positions.sort(key=lambda position: not declared[position].is_out)
    return positions


def _fit(function: tree.Function, entry: Entry) -> int:
    """For how many parameters the C++ type looks like the schema's. Overloads share one name."""
    declared = [entry.overload.arguments[position] for position in _order_in(function, entry)]
    pairs = zip(function.parameters, declared, strict=True)
    return sum(_fit_of_type(parameter.type, argument.parsed_type) for parameter, argument in pairs)


def _fit_of_type(written: tree.Type | None, wanted: ArgumentType) -> int:
    if written is None or not isinstance(written.base, tree.Name):
        return 0
    text = " ".join([written.name, *written.base.words])
    has_base = any(word in text for word in _CPP_WORDS.get(wanted.base, (wanted.base,)))
    has_base &= wanted.base != "Scalar" or "ScalarType" not in text
    is_list = any(word in text for word in _LIST_WORDS)
    is_optional = "optional" in text.lower()
    return 3 * has_base + (is_list == wanted.is_list) + (is_optional == wanted.is_optional)
