"""What an expression in a kernel can evaluate to. None stands for any value that is unknown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from sphinxext_opdocs.analysis.cpp.kernel_walk.syntax import Group, Items
from sphinxext_opdocs.analysis.kernels.dtype_facts import SymbolicDtype
from sphinxext_opdocs.model import Location

#: A tensor's size, which is taken not to be zero. So an early return for empty tensors is ignored,
#: because it says nothing about dtypes.
SIZE = "<size>"


class Device(NamedTuple):
    """The device that one of the operator's arguments is on. It says nothing of a dtype."""

    argument: str


@dataclass(frozen=True, eq=False)
class Lambda:
    """Code that can be called: a lambda, or a function, which captures nothing."""

    template_parameters: list[str]
    parameters: list[str]
    body: Group
    #: The variables around it, as they were where it was written.
    variables: dict[str, Value]


@dataclass(frozen=True, eq=False)
class StoredCondition:
    """The value of ``bool ok = x.dtype() == kHalf``. It is evaluated where ``ok`` is tested."""

    condition: Items
    #: The variables as they were at the assignment.
    variables: dict[str, Value]


@dataclass(frozen=True)
class DispatcherHandle:
    """An operator that the kernel has looked up in torch's dispatcher, in order to call it."""

    #: ``namespace::name.overload``
    name: str


#: A ``str`` is ``SIZE`` or a string literal with its quotes. A list comes from ``{a, b}``.
Value: TypeAlias = (
    SymbolicDtype
    | Device
    | Lambda
    | StoredCondition
    | DispatcherHandle
    | str
    | list["Value"]
    | None
)


class CppCall(NamedTuple):
    """A call whose arguments have been evaluated."""

    #: The function or method, without qualifiers. It is empty for a lambda.
    name: str
    templates: list[Value]
    arguments: list[Value]
    place: Location
