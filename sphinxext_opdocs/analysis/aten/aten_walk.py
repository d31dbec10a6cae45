"""What the modules of this package work on. ``AtenWalker`` fills in the abstract methods."""

from __future__ import annotations

import abc
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

from sphinxext_opdocs.analysis.aten import promotion
from sphinxext_opdocs.analysis.aten.blind_code import BlindCode
from sphinxext_opdocs.analysis.aten.closed_paths import ClosedPaths
from sphinxext_opdocs.analysis.aten.entries import Entry
from sphinxext_opdocs.analysis.aten.macro_index import MacroIndex
from sphinxext_opdocs.analysis.cpp.kernel_walk.walker import Walker
from sphinxext_opdocs.analysis.kernels.values import (
    CPU,
    NOTHING,
    UNDEFINED_TENSOR,
    Choice,
    Items,
    Options,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_dtype,
)
from sphinxext_opdocs.model import Location

#: The result of a function that is known and returns nothing of interest.
DONE = Items(())


class Operators(Protocol):
    """What a walk needs to know of all operators."""

    macros: MacroIndex
    blind_code: BlindCode
    #: Is given a full name, and returns the line of its entry.
    location_of: Callable[[str], Location]

    def entry(self, full_name: str) -> Entry:
        pass

    def overloads_of(self, name: str) -> Sequence[Entry]:
        """Those of the operator with this name, if there is one."""

    def served_by(self, function: str) -> Sequence[Entry]:
        """The overloads that have the C++ function of this name as a kernel."""

    def call(self, walk: AtenWalk, entry: Entry, values: list[Value]) -> Value:
        """Call an overload with a value for each argument of its schema."""


class AtenWalk(Walker, abc.ABC):
    paths: ClosedPaths
    operators: Operators
    #: The first line of the function that the entry names.
    kernel_place: Location
    #: Whether tensors are taken to have at least one dimension, except in checks.
    assumes_dimensions = True

    @property
    def own_device(self) -> Symbol:
        return Symbol("device", self.device.lower())

    def device_of(self, tensors: Sequence[Tensor]) -> Symbol:
        """The CPU only if all tensors are there, since a scalar on it goes with any device."""
        devices = {one.device for one in tensors if one != UNDEFINED_TENSOR and not one.is_number}
        return CPU if devices == {CPU} else self.own_device

    def one_tensor(self, value: Value) -> Tensor:
        """*value* as a tensor. A choice between tensors becomes one whose dtype is a choice."""
        paths = self.paths
        value = paths.simplified(value)
        if isinstance(value, Tensor):
            return value
        if isinstance(value, Choice):
            tensors = [(runs, self.one_tensor(one)) for runs, one in value.alternatives]
            dtype = paths.merged([(runs, tensor.dtype) for runs, tensor in tensors])
            is_number = all(tensor.is_number for _, tensor in tensors)
            return Tensor(dtype, self.device_of([one for _, one in tensors]), is_number=is_number)
        if value in (NOTHING, Items(())):
            return UNDEFINED_TENSOR
        if isinstance(value, Items):
            return self.one_tensor(value.values[0])
        is_doubtful = isinstance(value, Unknown) and value.doubt is not None
        dtype = value if is_doubtful else paths.unknown("unknown-value", "", value)
        return Tensor(dtype, self.own_device)

    def one_options(self, value: Value) -> Options:
        """*value* as options, likewise. A dtype or a device stands for options with only that."""
        value = self.paths.simplified(value)
        if isinstance(value, Choice):
            each = [(runs, self.one_options(one)) for runs, one in value.alternatives]
            dtypes = [(runs, one.dtype or UNDEFINED_TENSOR.dtype) for runs, one in each]
            devices = {one.device for _, one in each}
            device = devices.pop() if len(devices) == 1 else self.own_device
            return Options(self.paths.merged(dtypes), device)
        if isinstance(value, Options):
            return value
        if isinstance(value, Symbol):
            return Options(device=value if value.family == "device" else None)
        if is_dtype(value) or value == Items(()):
            return Options(value if is_dtype(value) else None)
        return Options(self.one_tensor(value).dtype, self.own_device)

    def wrapped(self, value: Value) -> Tensor:
        """A tensor as it is, and a number as the tensor that ``wrapped_scalar_tensor`` makes."""
        if any(isinstance(one, Tensor) for one in alternatives_of(value)):
            return self.one_tensor(value)
        doubt = value.doubt if isinstance(value, Unknown) and value.subjects else None
        if doubt and doubt.cause != "run-time":
            return self.one_tensor(value)  # it comes from unknown code, and may be a tensor
        kind = promotion.kind_of_number(self.paths, value)
        return replace(UNDEFINED_TENSOR, dtype=kind, is_number=True)
