"""What an expression in a kernel can stand for. A language may add kinds of its own.

A number, a truth value or a string that is known is Python's own. None is the result of a function
that returns nothing.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT
from sphinxext_opdocs.analysis.kernels.runs import Runs
from sphinxext_opdocs.model import Location, UnknownCause

C = TypeVar("C")
Value: TypeAlias = Hashable
#: Names of the operator's arguments.
Subjects = frozenset[str]


def hashed_once(cls: type[C]) -> type[C]:
    """Values are hashed over and over, and some are deeply nested."""
    compute = cls.__hash__

    def remembered(self: C) -> int:
        known: int | None = self.__dict__.get("_hash")
        if known is None:
            known = self.__dict__["_hash"] = compute(self)
        return known

    cls.__hash__ = remembered  # type: ignore[method-assign, assignment]
    return cls


class Doubt(NamedTuple):
    """Why something is not known."""

    cause: UnknownCause
    #: The words in the source that it is about, such as a function's name.
    text: str
    place: Location


#: For what neither the caller nor a dtype decides, such as a loop's counter or a GPU's limits.
RUN_TIME = Doubt("run-time", "", Location(""))


@hashed_once
@dataclass(frozen=True)
class Unknown:
    """A value that cannot be worked out."""

    #: None if the caller decides it, like a size, a flag or a tensor's elements.
    doubt: Doubt | None = None
    #: The arguments whose dtype it may depend on.
    subjects: Subjects = frozenset()
    #: Two values with the same identity are the same, so two tests of them agree.
    identity: Hashable = None
    #: Sizes are taken not to be zero, because an early return for empty tensors says nothing
    #: about dtypes.
    is_positive: bool = False
    #: False if that is not known. It decides the dtype of a tensor that the number is added to.
    is_integer: bool = False


CHOSEN_BY_CALLER = Unknown()
SIZE = Unknown(is_positive=True, is_integer=True)


@dataclass(frozen=True, slots=True)
class Choice:
    """A value that differs between runs. No two alternatives share a run, and none is a choice."""

    alternatives: tuple[tuple[Runs, Value], ...]


@dataclass(frozen=True, slots=True)
class Dtype:
    """A constant such as ``kHalf``, by torch's Python name."""

    name: str


@dataclass(frozen=True, slots=True)
class DtypeOf:
    """The dtype that the caller has chosen for one of the operator's arguments."""

    argument: str


@dataclass(frozen=True, slots=True)
class Symbol:
    """A constant that only equals itself, such as the device ``cuda``."""

    family: str
    name: str


CPU = Symbol("device", "cpu")
#: An optional without a value.
NOTHING = Symbol("optional", "nothing")


class Container:
    """A value that holds others, and so depends on whatever they depend on."""

    __slots__ = ()

    def parts(self) -> Iterable[Value]:
        raise NotImplementedError


@hashed_once
@dataclass(frozen=True)
class Tensor(Container):
    #: A ``Dtype``, a ``DtypeOf``, an ``Unknown``, or a choice of those.
    dtype: Value
    device: Value
    #: The arguments whose elements it holds, perhaps converted to another dtype.
    sources: Subjects = frozenset()
    #: The argument whose sizes it has, if that is known.
    shape: str = ""
    #: Whether it is that argument itself, whose strides and flags the caller decides.
    is_argument: bool = False
    #: Whether its static type is an optional. That decides between overloads in C++.
    is_optional: bool = False
    #: Whether it only wraps a number, and so gives way to other tensors in type promotion.
    is_number: bool = False

    def parts(self) -> Iterable[Value]:
        return (self.dtype,)


UNDEFINED_TENSOR = Tensor(Dtype(ABSENT), CPU)


@dataclass(frozen=True, slots=True)
class Options(Container):
    """The dtype and the device for a new tensor. None leaves one as it would be anyway."""

    dtype: Value = None
    device: Value = None

    def parts(self) -> Iterable[Value]:
        return (self.dtype,)


@dataclass(frozen=True, slots=True)
class Items(Container):
    """A list, a set or a tuple."""

    values: tuple[Value, ...]
    #: If False, its length is unknown, and each item is one of ``values``.
    is_exact: bool = True
    #: For a list that the caller passes, the argument's name.
    identity: Hashable = None

    def parts(self) -> Iterable[Value]:
        return self.values


def is_constant(value: Value) -> bool:
    return isinstance(value, (int, float, str))


def is_integer(value: Value) -> bool:
    return isinstance(value, int) or (isinstance(value, Unknown) and value.is_integer)


def is_dtype(value: Value) -> bool:
    return isinstance(value, (Dtype, DtypeOf))


def alternatives_of(value: Value) -> list[Value]:
    """All that *value* can be, in any run."""
    if isinstance(value, Choice):
        return [alternative for _, alternative in value.alternatives]
    return [value]
