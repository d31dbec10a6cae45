"""The values that a kernel is called with."""

from __future__ import annotations

from dataclasses import replace

from sphinxext_opdocs.analysis.kernels.dtype_properties import EVERY_DTYPE
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS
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
    with_dtype = [argument for argument in overload.arguments if has_dtype(argument)]
    paths = Paths([argument.name for argument in with_dtype], place)
    for argument in with_dtype:
        if not may_be_absent(argument):
            paths.keep(paths.where(DtypeOf(argument.name), EVERY_DTYPE))
    return paths


def argument_values(
    overload: Overload, paths: Paths, device: str, *, may_mix_devices: bool = False
) -> list[Value]:
    """A value for each argument. One tensor stands for all of a list, but see ``item_at``.

    With *may_mix_devices*, the caller may leave any tensor but one on the CPU.
    """
    on_device = Symbol("device", device)
    if not may_mix_devices:
        return [_value_of(argument, on_device) for argument in overload.arguments]
    sets = paths.sets
    values = []
    any_is_moved = NO_RUNS
    for argument in overload.arguments:
        is_moved = ALL_RUNS
        if argument.parsed_type.is_tensor:
            is_moved = paths.ask_about(argument.name)
            any_is_moved = sets.either(any_is_moved, is_moved)
        moved, left = _value_of(argument, on_device), _value_of(argument, CPU)
        values.append(paths.merged([(is_moved, moved), (sets.complement(is_moved), left)]))
    paths.keep(any_is_moved)
    return values


def item_at(paths: Paths, items: Items, index: int) -> Value | None:
    """``tensors[index]`` for a list that the caller passes, or None for any other list.

    Code that takes tensors by position may want a dtype for each, as in ``{input, weight, mask}``.
    So the list's dtype is that of its first tensor, and each later position gets its own.
    """
    first = items.values[0] if len(items.values) == 1 else None
    name = items.identity
    if isinstance(first, Items) and isinstance(name, str):
        tensor = item_at(paths, replace(first, identity=name), index)
        return tensor and replace(first, values=(tensor,))
    if not isinstance(first, Tensor) or not isinstance(name, str) or first.dtype != DtypeOf(name):
        return None
    if index == 0:
        return first
    own_name = f"{name}[{index}]"
    paths.add_dtype(own_name)
    if not first.is_optional:
        paths.keep(paths.where(DtypeOf(own_name), EVERY_DTYPE))
    return replace(first, dtype=DtypeOf(own_name), sources=frozenset())


def _value_of(argument: Argument, device: Symbol) -> Value:
    name, parsed = argument.name, argument.parsed_type
    is_single = not parsed.is_list
    value: Value
    if parsed.is_tensor:
        value = Tensor(
            DtypeOf(name),
            device,
            sources=frozenset([name]),
            shape=name if is_single else "",
            is_argument=is_single,
            is_optional=may_be_absent(argument),
        )
    elif has_dtype(argument):
        value = DtypeOf(name)
    else:
        is_integer = parsed.base in ("int", "SymInt", "bool")
        value = Unknown(identity=name if is_single else None, is_integer=is_integer)
    if is_single:
        return value
    if parsed.is_optional and not parsed.is_tensor:
        return Unknown(identity=name)
    if parsed.is_tensor and parsed.item and parsed.item.is_list:
        value = Items((value,), is_exact=False)
    return Items((value,), is_exact=False, identity=name)


def has_dtype(argument: Argument) -> bool:
    return argument.parsed_type.is_tensor or argument.parsed_type.base == "ScalarType"


def may_be_absent(argument: Argument) -> bool:
    """True of ``Tensor?``, and of ``Tensor?[]``, whose items may be None."""
    parsed = argument.parsed_type
    return parsed.is_optional or (parsed.item is not None and parsed.item.is_optional)
