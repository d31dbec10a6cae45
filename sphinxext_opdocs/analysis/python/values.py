"""The values that the interpreter computes with.

None, numbers, strings and tuples are represented by themselves. The classes here represent
everything else. Since a value may be any of these, its type is written as ``Any``.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from sphinxext_opdocs.model import Location

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_MAX_ALTERNATIVES = 8
MAX_STRING_LENGTH = 100_000
#: Returns a larger number each time, which tells which of two stores is older.
next_serial = itertools.count().__next__


@dataclass(frozen=True)
class ExternalName:
    """Something that is known only by its dotted name, such as ``torch.Tensor`` or a module."""

    dotted: str


#: The value of an expression that only running the file would give.
UNKNOWN = ExternalName("")
#: What a variable or an attribute holds while it is not set.
MISSING = ExternalName("<missing>")


@dataclass(frozen=True)
class Subscripted:
    """A type with arguments, such as ``list[int]``."""

    origin: Any
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Either:
    """One of several values, chosen by a condition whose outcome is not known."""

    choices: tuple[Any, ...]


@dataclass(frozen=True)
class LazyImport:
    """A name from ``from module import name``. The module is only read when the name is used."""

    module: str
    attribute: str


class LocatedString(str):
    """A string that knows where it was written.

    A schema that was inferred from a function, and a function's ``__name__`` or ``__doc__``, also
    keep that ``function``. This is how an operator gets the function's docstring.
    """

    location: Location
    function: PythonFunction | None

    @classmethod
    def at(
        cls, text: str, location: Location, function: PythonFunction | None = None
    ) -> LocatedString:
        made = cls(text)
        made.location, made.function = location, function
        return made


@dataclass(eq=False, repr=False, kw_only=True)
class Store:
    """Something that code can change. Once it is in use, only ``Paths`` may write its slots."""

    slots: dict[str, Any] = field(default_factory=dict)
    serial: int = field(default_factory=next_serial)
    #: Whether code that we do not follow has got hold of it, and may change it at any time.
    has_escaped: bool = False


@dataclass(eq=False, repr=False)
class Scope(Store):
    """The variables of a module, a class body, a comprehension or one call of a function."""

    file: str
    parent: Scope | None = None
    kind: Literal["module", "class", "comprehension", "call"] = "call"
    #: The scope that owns each name which was declared ``global`` or ``nonlocal`` here.
    owners: dict[str, Scope] = field(default_factory=dict)
    #: The modules after ``from ... import *`` whose names could not all be copied.
    open_imports: list[str] = field(default_factory=list)
    #: The variables that code which we do not follow may assign to.
    unsteady: set[str] = field(default_factory=set)
    #: The variables whose values such code may use. True if it may also change the value itself.
    exposed: dict[str, bool] = field(default_factory=dict)
    #: Whether it belongs to a helper that nothing uses, so that its faults are not reported.
    is_unused: bool = False

    @property
    def module(self) -> Scope:
        return self.parent.module if self.parent else self

    def owner_of(self, name: str) -> Scope:
        """Return the scope in which reading the variable *name* finds it, or else the module's."""
        scope = self
        while scope.parent and name not in scope.slots:
            scope = scope.owners.get(name, scope.parent)
        return scope


@dataclass(eq=False, repr=False)
class PythonFunction(Store):
    """A ``def`` or ``lambda`` in the files. Its slots are the attributes that code has set."""

    node: FunctionNode
    scope: Scope
    defaults: dict[str, Any] = field(default_factory=dict)
    #: The variables that its annotations use, as they were when it was defined. It is None under
    #: ``from __future__ import annotations``, which leaves annotations as strings.
    annotation_scope: Scope | None = None
    #: The class in whose body it is defined, for ``super()``.
    owner: PythonObject | None = None

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")

    @property
    def location(self) -> Location:
        decorators = getattr(self.node, "decorator_list", ())
        first_line = min(node.lineno for node in (self.node, *decorators))
        return Location(self.scope.file, first_line)

    @property
    def docstring(self) -> str:
        if isinstance(assigned := self.slots.get("__doc__"), str):
            return str(assigned)
        if isinstance(self.node, ast.Lambda):
            return ""
        return ast.get_docstring(self.node, clean=False) or ""


@dataclass(eq=False, repr=False)
class PythonObject(Store):
    """A class of the project, or an instance of one. Its slots are its own attributes."""

    #: Where to look for an attribute that it lacks, in order. Some may be unknown.
    ancestors: tuple[Any, ...] = ()
    is_class: bool = False


@dataclass(eq=False, repr=False)
class StandIn:
    """Our model of an object that never changes, such as a ``Library`` or a ``Signature``."""

    attributes: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Content:
    """What a container holds: a list of items, or a dict. A set is a dict without values."""

    items: Any
    #: If false, the container holds any number of these items, in no known order. ``UNKNOWN`` is
    #: among them if it may hold others too.
    is_exact: bool = True


@dataclass(eq=False, repr=False)
class Container(Store):
    """A list, dict or set. An iterator or a view is a list that was worked out in advance."""

    kind: type
    is_lazy: bool = False
    #: For a lazy one that was put in a variable, ``Paths.changes`` at that time.
    valid_at: int | None = None
    #: For a lazy one, the slots that it was worked out from. Python reads them only as it goes.
    sources: set[tuple[Store, str]] = field(default_factory=set)
    #: The ``Paths.era`` in which its content was last copied.
    era: int = -1

    @classmethod
    def of(cls, kind: type, items: Any, *, is_exact: bool = True) -> Container:
        return cls(kind, slots={"content": Content(items, is_exact)})

    @property
    def content(self) -> Content:
        content: Content = self.slots["content"]
        return content


@dataclass(frozen=True, eq=False)
class Bound:
    """A callable with some arguments filled in: a bound method, or a ``functools.partial``."""

    function: Any
    arguments: tuple[Any, ...]
    keywords: dict[Any, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Method:
    """A method of a built-in type, or of something unknown, together with its receiver."""

    receiver: Any
    name: str


@dataclass(frozen=True, eq=False)
class Descriptor:
    """A function under ``staticmethod``, ``classmethod`` or ``property``, or our own "method"."""

    kind: str
    function: Any


@dataclass(frozen=True)
class PythonCall:
    """The evaluated arguments of one call."""

    arguments: tuple[Any, ...]
    #: It has the key ``UNKNOWN`` if the call has ``*items`` or ``**options`` that are not known.
    keywords: dict[Any, Any]
    location: Location

    @property
    def values(self) -> tuple[Any, ...]:
        return (*self.arguments, *self.keywords.values())

    def get(self, position: int | None, *keywords: str, default: Any = None) -> Any:
        """Return the argument at *position*, or else that of the first of *keywords* given."""
        if position is not None and position < len(self.arguments):
            return self.arguments[position]
        for keyword in keywords:
            if keyword in self.keywords:
                return self.keywords[keyword]
        return UNKNOWN if UNKNOWN in self.keywords else default

    def with_arguments(self, *arguments: Any) -> PythonCall:
        """Return a call at the same place that has only these arguments."""
        return PythonCall(arguments, {}, self.location)


#: Our own stand-in for a function outside the files, such as ``len`` or ``torch.library.define``.
Builtin = Callable[[PythonCall], Any]


@dataclass(frozen=True, eq=False)
class Definer:
    """A stand-in that defines an operator when it is called, such as ``lib.define``."""

    define: Builtin

    def __call__(self, call: PythonCall) -> Any:
        return self.define(call)


def one_of(values: Iterable[Any]) -> Any:
    """Combine the values that an expression may have into one.

    The result is the value itself if all are the same, and else an ``Either``. Too many numbers
    and strings become ``UNKNOWN``. Other values are all kept, since code may yet change them.
    """
    distinct: dict[Any, Any] = {}
    for value in values:
        for choice in choices_of(value):
            distinct.setdefault(_identity(choice), choice)
    choices = list(distinct.values())
    if len(choices) > _MAX_ALTERNATIVES:
        choices = [choice for choice in choices if not is_plain(choice) and choice is not UNKNOWN]
        if len(choices) < len(distinct):
            choices.append(UNKNOWN)
    if len(choices) > 1:
        return Either(tuple(choices))
    return choices[0] if choices else UNKNOWN


def _identity(value: Any) -> Any:
    """Return a key that is equal for two values only if code cannot tell them apart."""
    if isinstance(value, (str, ExternalName, LazyImport)):
        return value
    return (type(value), value) if is_plain(value) else id(value)


def choices_of(value: Any) -> tuple[Any, ...]:
    """Return the alternatives of an ``Either``, or any other value as the only one."""
    return value.choices if isinstance(value, Either) else (value,)


def is_plain(value: Any) -> bool:
    """Whether *value* is None, a string, a number or a bool."""
    return value is None or isinstance(value, (str, int, float))


def with_origin_of(result: Any, parts: Iterable[Any]) -> Any:
    """Give a string that was computed from *parts* the location of the longest of them.

    In ``f"{prefix}add(Tensor x) -> Tensor"`` that is the line of the schema, not that of the
    prefix. A very long string becomes ``UNKNOWN``, and any other value is returned as it is.
    """
    if not isinstance(result, str):
        return result
    if len(result) > MAX_STRING_LENGTH:
        return UNKNOWN
    located = [part for part in parts if isinstance(part, LocatedString)]
    if not located:
        return result
    longest = max(located, key=len)
    return LocatedString.at(result, longest.location, longest.function)
