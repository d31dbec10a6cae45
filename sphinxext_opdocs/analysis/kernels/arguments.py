"""The values that a kernel is called with."""

from __future__ import annotations

from dataclasses import replace

from sphinxext_opdocs.analysis.kernels.dtype_properties import EVERY_DTYPE
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.values import (
    CPU,
    DtypeOf,
    Items,
    Symbol,
    Tensor,
    Unknown,
    Value,
)
from sphinxext_opdocs.model import Argument, Location, Overload


def tensor_arguments(overload: Overload) -> list[Argument]:
    return [argument for argument in overload.arguments if argument.parsed_type.is_tensor]


def starting_paths(overload: Overload, place: Location) -> Paths:
    """The paths at a kernel's first line, where each tensor may have any dtype."""
    with_dtype = [argument for argument in overload.arguments if _has_dtype(argument)]
    paths = Paths([argument.name for argument in with_dtype], place)
    for argument in with_dtype:
        if not _may_be_absent(argument):
            paths.keep(paths.where(DtypeOf(argument.name), EVERY_DTYPE))
    return paths


def argument_values(
    overload: Overload, paths: Paths, device: str, *, may_mix_devices: bool = False
) -> list[Value]:
    """A value for each argument. All the tensors of one list are taken to have the same dtype.

    With *may_mix_devices*, the caller may leave any tensor but one on the CPU.
    """
    on_device = Symbol("device", device)
    devices: dict[str, Value] = {tensor.name: on_device for tensor in tensor_arguments(overload)}
    if may_mix_devices:
        sets = paths.sets
        any_is_moved = 0
        for name in devices:
            is_moved = paths.ask(Unknown())
            devices[name] = paths.merged([(is_moved, on_device), (sets.complement(is_moved), CPU)])
            any_is_moved = sets.either(any_is_moved, is_moved)
        paths.keep(any_is_moved)
    return [_value_of(argument, devices.get(argument.name)) for argument in overload.arguments]


def _value_of(argument: Argument, device: Value) -> Value:
    name, parsed = argument.name, argument.parsed_type
    value: Value = Unknown(identity=None if parsed.is_list else name)
    if parsed.is_tensor:
        value = Tensor(DtypeOf(name), device, frozenset([name]))
        value = replace(value, is_optional=_may_be_absent(argument))
        if not parsed.is_list:
            value = replace(value, shape=name, is_argument=True)
    elif _has_dtype(argument):
        value = DtypeOf(name)
    is_optional_numbers = parsed.is_optional and not parsed.is_tensor
    if parsed.is_list and not is_optional_numbers:
        return Items((value,), is_exact=False, identity=name)
    return value


def _has_dtype(argument: Argument) -> bool:
    return argument.parsed_type.is_tensor or argument.parsed_type.base == "ScalarType"


def _may_be_absent(argument: Argument) -> bool:
    """True of ``Tensor?``, and of ``Tensor?[]``, whose items may be None."""
    parsed = argument.parsed_type
    return parsed.is_optional or (parsed.item is not None and parsed.item.is_optional)
