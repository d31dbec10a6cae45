"""What a name may stand for. A name has a list of these targets, the likeliest first."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from sphinxext_opdocs.analysis.python.public_api.layout import Layout
from sphinxext_opdocs.analysis.python.public_api.scopes import Binding, Definition, Scope
from sphinxext_opdocs.model import Location


class Docstring(NamedTuple):
    #: None if it is computed in a way that is not followed.
    text: str | None
    location: Location


class Expression(NamedTuple):
    """A piece of code, and the place where its names are looked up."""

    node: ast.expr
    at: Binding


@dataclass(frozen=True, kw_only=True)
class Target:
    #: A docstring that was attached afterwards, as by ``blur.__doc__ = ...``.
    docstring: Docstring | None = field(default=None, compare=False)
    #: When the name means this target, if an ``if`` chooses between several.
    condition: str = field(default="", compare=False)
    #: The decorators that were called on it, as in ``blur = triton.jit(blur)``.
    wrapped_in: tuple[Expression, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Function(Target):
    """A ``def`` or a ``lambda``."""

    node: Definition | ast.Lambda
    at: Binding
    #: Whether the first parameter is filled in already, as that of a method on an instance is.
    is_bound: bool = False


@dataclass(frozen=True)
class Class(Target):
    node: ast.ClassDef
    at: Binding


@dataclass(frozen=True)
class Apply(Target):
    """The method ``apply`` of an ``autograd.Function``."""

    owner: Class


@dataclass(frozen=True)
class Instance(Target):
    of: Class
    at: Binding


@dataclass(frozen=True)
class Partial(Target):
    """The result of the *call* of ``functools.partial`` on *inner*."""

    inner: Target
    call: ast.Call
    at: Binding


@dataclass(frozen=True)
class Module(Target):
    name: str


@dataclass(frozen=True)
class Outside(Target):
    """A name that has no source among the files: another package's, or a compiled module's."""

    dotted: str
    #: Where it came into the project's Python.
    at: Binding = field(compare=False)


@dataclass(frozen=True)
class Data(Target):
    """Something that is certainly no function, such as a number, a list or a type alias."""

    #: Whether an item of it could be one.
    may_hold_functions: bool = False
    #: For a tuple that a function returns, what each item may be.
    items: tuple[tuple[Target, ...], ...] = ()


@dataclass(frozen=True)
class Unknown(Target):
    """The value of an expression that is not followed."""

    code: str
    location: Location
    #: False where nothing hints at a function, as for the result of ``torch.zeros(3)``.
    may_be_function: bool = True


#: The targets that are certainly callable, and whose source can be read.
READABLE = (Function, Class, Apply, Partial)


class Names(Protocol):
    """What the resolver's helpers may ask of it in turn."""

    layout: Layout

    def module_scope(self, module: str) -> Scope | None: ...

    def body_scope(self, definition: Binding) -> Scope: ...

    def call_scope(self, definition: Binding) -> Scope: ...

    def member(self, module: str, name: str) -> list[Target]: ...

    def own(self, scope: Scope, name: str, at: Binding | None = None) -> list[Target]: ...

    def bound_by(self, binding: Binding) -> list[Target]: ...

    def values(self, node: ast.expr, at: Binding) -> list[Target]: ...


def outside_names(names: Names, node: ast.expr, at: Binding) -> list[str]:
    """Return the dotted names that *node* may stand for, among them those defined in the files.

    So ``torch.autograd.Function`` is known by its name even if torch itself is being read.
    """
    found = []
    for target in names.values(node, at):
        if isinstance(target, Outside):
            found.append(target.dotted)
        elif isinstance(target, (Function, Class)):
            found.append(f"{target.at.scope.module}.{target.at.name}")
    return found


def docstring_of(target: Target) -> Docstring | None:
    """Return the docstring that *target* has itself, and does not take from another object."""
    if target.docstring or not isinstance(target, (Function, Class)):
        return target.docstring
    text = None if isinstance(target.node, ast.Lambda) else ast.get_docstring(target.node, False)
    return Docstring(text, location_of(target)) if text else None


def location_of(target: Function | Class) -> Location:
    """As Python counts, a function starts at its first decorator and a class at its keyword."""
    decorators = target.node.decorator_list if isinstance(target.node, Definition) else []
    return Location(target.at.scope.file, min(part.lineno for part in (target.node, *decorators)))


def decorators_of(target: Target) -> list[Expression]:
    found = list(target.wrapped_in)
    if isinstance(target, (Function, Class)) and not isinstance(target.node, ast.Lambda):
        found += [Expression(node, target.at) for node in target.node.decorator_list]
    return found


def has_decorator(target: Target, *last_names: str) -> bool:
    """Go by the last name alone, for decorators that nobody renames, such as ``staticmethod``."""
    for decorator, _ in decorators_of(target):
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        if ast.unparse(named).rpartition(".")[2] in last_names:
            return True
    return False
