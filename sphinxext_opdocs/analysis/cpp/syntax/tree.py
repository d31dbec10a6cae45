"""The nodes of the syntax tree. Two nodes are equal only if they are the same object."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from sphinxext_opdocs.analysis.cpp.syntax.groups import Group, Guards, Items
from sphinxext_opdocs.model import Location


class Node:
    """An expression, a type, a statement or a declaration."""


@dataclass(eq=False)
class Unreadable(Node):
    items: Items
    place: Location


# Expressions


@dataclass(eq=False)
class Literal(Node):
    value: int | float | str


@dataclass(eq=False)
class BuildConstant(Node):
    """A number or a truth value that differs between builds."""

    is_flag: bool
    place: Location


@dataclass(eq=False)
class NamePart:
    text: str
    #: Its template arguments, or None if it has no angle brackets.
    arguments: tuple[Node, ...] | None = None


@dataclass(eq=False)
class Name(Node):
    """Such as ``x`` or ``std::is_same<A, B>::value``."""

    parts: tuple[NamePart, ...]
    #: All the words in it, also those of its template arguments.
    words: frozenset[str] = frozenset()
    #: Whether it starts with ``::``, and so is neither a variable nor a member.
    is_global: bool = False

    @cached_property
    def last(self) -> str:
        return self.parts[-1].text

    @cached_property
    def qualifier(self) -> tuple[str, ...]:
        return tuple(part.text for part in self.parts[:-1])

    @cached_property
    def plain(self) -> str:
        """The name if it is one word without template arguments, else empty."""
        is_one_word = len(self.parts) == 1 and not self.is_global
        return self.last if is_one_word and self.parts[0].arguments is None else ""

    @cached_property
    def has_arguments(self) -> bool:
        return any(part.arguments for part in self.parts)

    @cached_property
    def text(self) -> str:
        return "::".join(part.text for part in self.parts)


@dataclass(eq=False)
class Call(Node):
    callee: Node
    #: The parentheses, or the braces of ``Type{...}``.
    given: Group
    #: Whether it starts a GPU kernel, with ``<<<...>>>``.
    is_launch: bool = False


@dataclass(eq=False)
class Member(Node):
    """``owner.name`` or ``owner->name``."""

    owner: Node
    name: NamePart


@dataclass(eq=False)
class Subscript(Node):
    owner: Node
    index: Node


@dataclass(eq=False)
class Unary(Node):
    #: Such as ``!``, ``sizeof`` or ``throw``. ``...`` expands a pack.
    operator: str
    operand: Node


@dataclass(eq=False)
class Binary(Node):
    operator: str
    left: Node
    right: Node


@dataclass(eq=False)
class Assignment(Node):
    """Also stands for ``++`` and ``--``."""

    #: The ``+`` of ``+=``. Empty for a plain assignment.
    operator: str
    target: Node
    value: Node
    gives_old_value: bool = False


@dataclass(eq=False)
class Conditional(Node):
    condition: Node
    if_true: Node
    if_false: Node


@dataclass(eq=False)
class Cast(Node):
    type: Type
    operand: Node


@dataclass(eq=False)
class Braces(Node):
    """A list such as ``{a, b}``."""

    given: Group


@dataclass(eq=False)
class Fold(Node):
    """``(pattern && ...)``, which repeats the pattern for each item of a pack."""

    operator: str
    pattern: Node
    #: All the words between its parentheses.
    words: frozenset[str]


@dataclass(eq=False)
class Expansion(Node):
    """``pattern...`` in a list of arguments."""

    pattern: Node
    words: frozenset[str]


@dataclass(eq=False)
class Capture:
    name: str
    is_reference: bool
    #: For ``[y = x]``.
    value: Node | None = None


@dataclass(eq=False)
class Lambda(Node):
    #: Whether a variable that it does not list is captured by reference.
    captures_by_reference: bool
    captures: list[Capture]
    function: Function


# Types


@dataclass(eq=False)
class Type(Node):
    #: A ``Name``, or a ``Decltype``.
    base: Node
    is_const: bool = False
    is_pointer: bool = False
    is_reference: bool = False

    @cached_property
    def name(self) -> str:
        """The last word of its name, such as ``vector``."""
        return self.base.last if isinstance(self.base, Name) else ""


@dataclass(eq=False)
class Decltype(Node):
    """``decltype(operand)::member``, where there may be any number of members."""

    operand: Node
    members: tuple[NamePart, ...] = ()


# Declarations


@dataclass(eq=False)
class Parameter:
    """Of a function or of a template. The name is empty where the author left it out."""

    #: None if it cannot be read, or if the parameter is a type itself.
    type: Type | None
    name: str
    default: Node | None = None
    is_pack: bool = False


@dataclass(eq=False)
class Declaration(Node):
    name: str
    #: None unless it is a template. An explicit specialisation has an empty list.
    template: list[Parameter] | None = field(default=None, kw_only=True)
    #: For a specialisation, the template arguments behind its name.
    specialised_for: tuple[Node, ...] | None = field(default=None, kw_only=True)
    #: The open ``#if`` conditions around one that stands outside any function or class.
    guards: Guards = field(default=(), kw_only=True)


@dataclass(eq=False)
class Variable(Declaration):
    type: Type
    #: What stands behind ``=``.
    value: Node | None = None
    #: The brackets of ``Type name(...)`` or ``Type name{...}``.
    given: Group | None = None
    #: The names in ``auto [a, b]``.
    unpacked: tuple[str, ...] = ()
    is_array: bool = False
    is_static: bool = False


@dataclass(eq=False)
class Alias(Declaration):
    """``using`` or ``typedef``."""

    target: Node


@dataclass(eq=False)
class Function(Declaration):
    parameters: list[Parameter]
    place: Location
    #: None for a mere declaration.
    body: Group | None = None
    result: Type | None = None
    #: The names before its own, as in ``Owner::name``.
    qualifier: tuple[str, ...] = ()
    #: For a constructor, each field or base with the brackets that initialise it.
    initialisers: list[tuple[Name, Group]] = field(default_factory=list)
    #: The conditions in its ``enable_if`` and ``requires``.
    constraints: list[Node] = field(default_factory=list)
    never_returns: bool = False
    is_virtual: bool = False
    #: Whether it says ``noexcept(false)``, without which a destructor cannot throw.
    may_throw: bool = False


@dataclass(eq=False)
class Class(Declaration):
    bases: list[Type]
    body: Group


@dataclass(eq=False)
class Enum(Declaration):
    #: Each constant, with its value if one is written.
    constants: list[tuple[str, Node | None]]
    is_scoped: bool


# Statements. An expression or a declaration is one too.


@dataclass(eq=False)
class Block(Node):
    body: Group


@dataclass(eq=False)
class Sequence(Node):
    """Statements that have no scope of their own, such as the two of ``int a, b;``."""

    statements: list[Node]


@dataclass(eq=False)
class Guarded(Node):
    """A statement that is only compiled if some ``#if`` conditions hold."""

    guards: Guards
    statement: Node
    place: Location


@dataclass(eq=False)
class If(Node):
    #: What stands before the condition in ``if (auto y = f(); y)``.
    setup: Node | None
    condition: Node
    if_true: Node
    if_false: Node | None
    place: Location


@dataclass(eq=False)
class Loop(Node):
    """``for``, ``while`` or ``do``."""

    setup: Node | None
    condition: Node
    step: Node | None
    body: Node
    tests_first: bool
    #: All of its code.
    items: Items
    place: Location


@dataclass(eq=False)
class RangeLoop(Node):
    variable: Variable
    collection: Node
    body: Node
    items: Items
    place: Location


@dataclass(eq=False)
class Switch(Node):
    setup: Node | None
    subject: Node
    body: Group
    place: Location


@dataclass(eq=False)
class Label(Node):
    #: None for ``default``.
    value: Node | None


@dataclass(eq=False)
class Jump(Node):
    #: ``return``, ``break`` or ``continue``.
    keyword: str
    value: Node | None = None


@dataclass(eq=False)
class Handler:
    #: None for ``catch (...)``.
    caught: Parameter | None
    body: Group


@dataclass(eq=False)
class Try(Node):
    body: Group
    handlers: list[Handler]
