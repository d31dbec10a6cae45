"""What an expression is known to be. Numbers, strings, lists and dicts stand for themselves."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from sphinxext_opdocs.model import Location

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_MAX_ALTERNATIVES = 8
_MAX_TEXT = 100_000


@dataclass(frozen=True)
class Name:
    """Something outside the files, such as ``torch.Tensor``."""

    dotted: str


UNKNOWN = Name("")


@dataclass(frozen=True)
class Subscripted:
    """A type with arguments. ``a | b`` is a ``typing.Union``."""

    origin: Any
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Either:
    """One of several values, by a condition that is not known."""

    choices: tuple[Any, ...]


@dataclass(frozen=True)
class Import:
    """Followed only when its name is used."""

    module: str
    level: int = 0
    attribute: str = ""


class LocatedString(str):
    """A string that knows where it was written, and the function that it was inferred from."""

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
    file: str
    parent: Scope | None = None
    names: dict[str, Any] = field(default_factory=dict)
    star_imports: list[Import] = field(default_factory=list)
    #: Inside a helper that nothing uses, whose arguments therefore define nothing.
    is_unused: bool = False


@dataclass(frozen=True)
class PythonFunction:
    node: FunctionNode
    scope: Scope

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")

    @property
    def location(self) -> Location:
        decorators = getattr(self.node, "decorator_list", ())
        return Location(self.scope.file, min(n.lineno for n in (self.node, *decorators)))

    @property
    def docstring(self) -> str:
        node = self.node
        return "" if isinstance(node, ast.Lambda) else ast.get_docstring(node, clean=False) or ""


@dataclass(eq=False)
class Object:
    """A class of the project, an instance, or something that ``torch.library`` returned."""

    attributes: dict[str, Any] = field(default_factory=dict)
    #: Where the attributes that it lacks come from.
    bases: tuple[Any, ...] = ()
    is_class: bool = False


@dataclass(frozen=True)
class PythonCall:
    arguments: tuple[Any, ...]
    #: With the key ``UNKNOWN`` where more may have been passed.
    keywords: dict[Any, Any]
    location: Location

    def get(self, position: int | None, *keywords: str, default: Any = None) -> Any:
        if position is not None and position < len(self.arguments):
            return self.arguments[position]
        return next((self.keywords[k] for k in keywords if k in self.keywords), default)


#: A function whose effect the reader knows.
Builtin = Callable[[PythonCall], Any]


def one_of(values: Iterable[Any]) -> Any:
    choices: list[Any] = []
    for value in (choice for given in values for choice in choices_of(given)):
        if not any(value is c or (isinstance(c, (str, Name)) and value == c) for c in choices):
            choices.append(value)
    if len(choices) == 1:
        return choices[0]
    return Either(tuple(choices)) if 0 < len(choices) <= _MAX_ALTERNATIVES else UNKNOWN


def choices_of(value: Any) -> tuple[Any, ...]:
    return value.choices if isinstance(value, Either) else (value,)


def is_plain(value: Any) -> bool:
    return value is None or isinstance(value, (str, int, float))


def made_from(result: Any, parts: Iterable[Any]) -> Any:
    """A string is taken to be written where its longest part is."""
    if not isinstance(result, str):
        return result
    origin = max((part for part in parts if isinstance(part, LocatedString)), key=len, default=None)
    if len(result) > _MAX_TEXT:
        return UNKNOWN
    return result if origin is None else LocatedString.at(result, origin.location, origin.function)
