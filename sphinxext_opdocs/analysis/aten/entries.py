"""What ``native_functions.yaml`` says about the kernels of an overload."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.model import Overload

#: The keys of a kernel for every device, in the order in which the dispatcher prefers them.
COMPOSITE_KEYS = (
    "CompositeExplicitAutogradNonFunctional",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)


@dataclass(frozen=True)
class NativeFunction:
    """A C++ function that takes the schema's arguments in their order."""

    name: str


@dataclass(frozen=True)
class Structured:
    """A meta function that checks the arguments and makes the outputs, and then a device's code."""

    #: The names that ``TORCH_META_FUNC`` may have been given, such as ``add_Tensor``.
    meta_names: tuple[str, ...]
    #: The name in ``TORCH_IMPL_FUNC``. It is empty if torchgen writes the code from ``loop``.
    impl_name: str
    #: For each argument that the meta function replaces, the names of the values in its place.
    #: Those under the empty name are added behind all arguments.
    precomputed: tuple[tuple[str, tuple[str, ...]], ...] = ()
    #: The dtypes of ``ufunc_inner_loop``.
    loop: tuple[str, ...] = ()


@dataclass(frozen=True)
class Delegate:
    """Generated code that hands the call on to another form of the operator."""

    #: As in ``add.out``.
    full_name: str


@dataclass(frozen=True)
class Registered:
    """A function that C++ code registers with ``m.impl``."""

    tokens: tuple[Token, ...]


NativeKernel = NativeFunction | Structured | Delegate | Registered


@dataclass(frozen=True)
class Entry:
    #: As in ``add.Tensor``.
    full_name: str
    overload: Overload = field(repr=False)
    #: By dispatch key.
    kernels: Mapping[str, NativeKernel]

    @property
    def name(self) -> str:
        return self.full_name.partition(".")[0]

    def kernel_for(self, device: str) -> NativeKernel | None:
        keys = (device, *COMPOSITE_KEYS)
        return next((self.kernels[key] for key in keys if key in self.kernels), None)

    def description(self) -> str:
        """A text that changes with all that a walk depends on, but not with the entry's line."""
        return repr((self.overload.signature, self.overload.variants, self.kernels))
