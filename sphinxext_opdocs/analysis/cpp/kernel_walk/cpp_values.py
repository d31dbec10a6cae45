"""The kinds of value that C++ adds to those of ``analysis.kernels``."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Found
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels.values import Container, Symbol, Unknown, Value, hashed_once

#: What torch passes to the ``forward`` of an autograd function. It only stores things.
AUTOGRAD_CONTEXT = Symbol("library", "AutogradContext")
#: The only known field of an object that was made from a pointer, such as a project's accessor.
ELEMENTS = "<elements>"


@dataclass(eq=False, slots=True)
class Cell:
    """The storage of one variable, for all runs."""

    value: Value
    #: The call that made it, and how many branches were open then. A write from elsewhere only
    #: concerns some of the runs that can read it.
    frame: object = None
    depth: int = 0
    #: For a reference whose target is not known, the variables that a write to it may change.
    may_alias: tuple[Place, ...] = ()


class Place(NamedTuple):
    """A variable or a part of one, as a name or a reference stands for it."""

    cell: Cell
    #: Fields by name and items by index, where None is an item whose index is unknown.
    path: tuple[str | int | None, ...] = ()
    is_const: bool = False


class Argument(NamedTuple):
    """An evaluated argument of a call."""

    value: Value
    #: Where it is stored, if the callee could change it through a reference.
    place: Place | None = None


@dataclass(frozen=True, slots=True)
class ElementType(Container):
    """The C++ type that goes with a dtype, such as ``float`` or ``scalar_t``."""

    dtype: Value

    def parts(self) -> Iterable[Value]:
        return (self.dtype,)


@hashed_once
@dataclass(frozen=True)
class NamedType(Container):
    """Any other type."""

    name: str
    arguments: tuple[Value, ...] = ()
    #: For one of the project's classes or enums, its declaration and its specialisations.
    declarations: tuple[Found, ...] = field(default=(), hash=False)

    def parts(self) -> Iterable[Value]:
        return self.arguments


@hashed_once
@dataclass(frozen=True)
class Element(Unknown):
    """An unknown number of a known type, which can decide a template's arguments."""

    dtype: Value = None


@dataclass(frozen=True, slots=True)
class Pointer:
    """A typed pointer or an accessor. Code that is given one can no longer refuse the dtype."""

    dtype: Value


@dataclass(frozen=True, slots=True)
class Address:
    """A pointer to a variable, or an iterator that stands for any item of one."""

    place: Place


@hashed_once
@dataclass(frozen=True)
class Record(Container):
    """An object of one of the project's classes, or of an unknown one that fields were set in."""

    type: Value
    fields: tuple[tuple[str, Value], ...]
    #: The value of any other field.
    rest: Value

    def parts(self) -> Iterable[Value]:
        return [self.type, self.rest, *(value for _, value in self.fields)]


@dataclass(frozen=True, slots=True)
class Pack(Container):
    """The values or types of a parameter such as ``Args... args``."""

    values: tuple[Value, ...]

    def parts(self) -> Iterable[Value]:
        return self.values


@dataclass(frozen=True, slots=True, eq=False)
class Closure:
    """A lambda, with the variables that it uses from around it."""

    function: tree.Function
    context: Context
    captured: dict[str, Place]


@hashed_once
@dataclass(frozen=True)
class FunctionName:
    """The project's functions of one name. The arguments of a call decide between them."""

    candidates: tuple[Found, ...]
    qualifier: tuple[str, ...] = ()
    template_arguments: tuple[Value, ...] = ()


@dataclass(frozen=True, slots=True)
class DispatcherHandle:
    """An operator that the kernel has looked up in torch's dispatcher, in order to call it."""

    #: ``namespace::name.overload``
    name: str


class Call(NamedTuple):
    """A call of a function or a method whose arguments have been evaluated."""

    #: Without its qualifier.
    name: str
    templates: tuple[Value, ...]
    arguments: list[Argument]
    #: The object that a method or a constructor is called on.
    this: Place | None = None
    #: Whether the call is a statement by itself, so that nothing uses its result.
    is_statement: bool = False

    @property
    def values(self) -> list[Value]:
        return [argument.value for argument in self.arguments]


@dataclass(frozen=True, slots=True)
class Modelled:
    """A function or a class that a subclass of the walk knows, and does not read."""

    name: str
    #: Is given the walk and the call, and returns the result.
    run: Callable[[Any, Call], Value] = field(compare=False)
    #: Whether its arguments can refuse no dtype, and need not be evaluated.
    ignores_arguments: bool = False


def is_constructor(found: Found) -> bool:
    owner = found.context.owner
    return isinstance(owner, NamedType) and found.node.name == owner.name


def is_pointer(value: Value) -> bool:
    """True of a typed pointer, and of an object that was made from one."""
    return isinstance(value, Pointer) or (
        isinstance(value, Record) and ELEMENTS in dict(value.fields)
    )
