"""The values that the interpreter computes with.

None, numbers, strings, lists, tuples and dicts are represented by themselves. The classes here
represent everything else. Since a value may be any of these, its type is written as ``Any``.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from sphinxext_opdocs.model import Location

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_MAX_ALTERNATIVES = 8
_MAX_STRING_LENGTH = 100_000


@dataclass(frozen=True)
class ExternalName:
    """Something that is known only by its dotted name, such as ``torch.Tensor`` or a module."""

    dotted: str


#: The value of an expression that only running the file would give.
UNKNOWN = ExternalName("")


@dataclass(frozen=True)
class Subscripted:
    """A type with arguments, such as ``list[int]``. ``a | b`` is stored as a ``typing.Union``."""

    origin: Any
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Either:
    """One of several values, chosen by a condition whose outcome is not known."""

    choices: tuple[Any, ...]


@dataclass(frozen=True)
class LazyImport:
    """An imported name. The module that it comes from is only read when the name is used."""

    module: str
    #: The number of leading dots in a relative import.
    level: int = 0
    #: The name after ``import`` in ``from module import name``.
    attribute: str = ""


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


@dataclass(eq=False)
class Scope:
    """The variables of a module, a class body, a comprehension or one call of a function."""

    file: str
    parent: Scope | None = None
    names: dict[str, Any] = field(default_factory=dict)
    star_imports: list[LazyImport] = field(default_factory=list)
    #: Whether it belongs to a helper that nothing uses, so that its faults are not reported.
    is_unused: bool = False


@dataclass(frozen=True)
class PythonFunction:
    """A ``def`` or ``lambda`` in the files, with the scope in which it was defined."""

    node: FunctionNode
    scope: Scope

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
        if isinstance(self.node, ast.Lambda):
            return ""
        return ast.get_docstring(self.node, clean=False) or ""


@dataclass(eq=False)
class PythonObject:
    """A class of the project, an instance, or something that ``torch.library`` returned."""

    attributes: dict[str, Any] = field(default_factory=dict)
    #: Where to look for an attribute that it lacks: a class's bases, or an instance's class.
    bases: tuple[Any, ...] = ()
    is_class: bool = False


@dataclass(frozen=True)
class PythonCall:
    """The evaluated arguments of one call."""

    arguments: tuple[Any, ...]
    #: It has the key ``UNKNOWN`` if the call passes ``**options`` whose content is not known.
    keywords: dict[Any, Any]
    location: Location

    def get(self, position: int | None, *keywords: str, default: Any = None) -> Any:
        """Return the argument at *position*, or else that of the first of *keywords* given."""
        if position is not None and position < len(self.arguments):
            return self.arguments[position]
        for keyword in keywords:
            if keyword in self.keywords:
                return self.keywords[keyword]
        return default


#: Our own stand-in for a function outside the files, such as ``len`` or ``torch.library.define``.
Builtin = Callable[[PythonCall], Any]


def one_of(values: Iterable[Any]) -> Any:
    """Combine the values that an expression may have into one.

    The result is the value itself if all are the same, an ``Either`` if there are a few, and
    ``UNKNOWN`` if there are none or too many.
    """
    choices: list[Any] = []
    for value in values:
        for choice in choices_of(value):
            if not any(_is_same(choice, earlier) for earlier in choices):
                choices.append(choice)
    if len(choices) == 1:
        return choices[0]
    if not choices or len(choices) > _MAX_ALTERNATIVES:
        return UNKNOWN
    return Either(tuple(choices))


def _is_same(value: Any, other: Any) -> bool:
    """Compare strings and names by content, and all else by identity, because it may change."""
    return value is other or (isinstance(other, (str, ExternalName)) and value == other)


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
    if len(result) > _MAX_STRING_LENGTH:
        return UNKNOWN
    located = [part for part in parts if isinstance(part, LocatedString)]
    if not located:
        return result
    longest = max(located, key=len)
    return LocatedString.at(result, longest.location, longest.function)
