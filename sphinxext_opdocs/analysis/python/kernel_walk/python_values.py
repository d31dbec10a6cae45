"""The values that only Python has. A tuple is ``Items``, and Python's None is ``NOTHING``."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import Choice, Container, Doubt, Items, Symbol, Value
from sphinxext_opdocs.analysis.python.values import FunctionNode

#: What a variable holds in the runs that have not assigned to it.
UNBOUND = Symbol("variable", "unbound")
ELLIPSIS = Symbol("index", "...")
#: Tells which of two cells or calls came first.
next_serial = itertools.count().__next__


@dataclass(eq=False)
class Cell:
    """A variable, an attribute, or the content of a list, a set or a dict."""

    value: Value
    #: No other runs can get hold of it.
    runs: Runs = ALL_RUNS
    serial: int = field(default_factory=next_serial)


@dataclass(eq=False)
class Scope:
    """The variables of one call, or of one comprehension."""

    file: str
    parent: Scope | None
    #: The names that are local to it. Their cells are made when they are first used.
    names: frozenset[str] = frozenset()
    cells: dict[str, Cell] = field(default_factory=dict)
    #: The names that it has declared ``global``.
    global_names: set[str] = field(default_factory=set)
    serial: int = field(default_factory=next_serial)


@dataclass(eq=False)
class Namespace(Scope):
    """A module, a class body, or a function around a kernel whose call we have not seen.

    Its statements are not run in order. Each name is worked out when it is first used.
    """

    node: ast.Module | ast.ClassDef | FunctionNode = field(kw_only=True)
    #: The class whose body it is.
    owner: Class | None = None
    #: By the name, and by how many of the statements about that name have run.
    versions: dict[tuple[str, int], Value] = field(default_factory=dict)


@dataclass(eq=False)
class Excerpt(Scope):
    """The variables while those statements of a namespace run that are about one name."""

    name: str = ""
    #: Those statements, and each ``if``, ``try`` and ``with`` around them. None while one of the
    #: statements is running, since all that is inside it runs.
    wanted: frozenset[ast.stmt] | None = None
    #: The line of the statement that is running. Other names are as they were before it.
    line: int = 0


class Reference(Container):
    """A value that is shared between its holders, and so may hold itself."""

    def held(self) -> Iterable[Value]:
        raise NotImplementedError

    def parts(self) -> Iterable[Value]:
        return [value for value in reachable(self) if not isinstance(value, Container)]


@dataclass(eq=False)
class Mutable(Reference):
    """A list or a set, whose cell holds ``Items``, or a dict, whose cell holds a ``Table``."""

    kind: Literal["list", "set", "dict"]
    cell: Cell

    def held(self) -> Iterable[Value]:
        return (self.cell.value,)


@dataclass(frozen=True)
class Table(Container):
    """The content of a dict. No two of its keys can be equal."""

    keys: tuple[Value, ...] = ()
    values: tuple[Value, ...] = ()

    def parts(self) -> Iterable[Value]:
        return (*self.keys, *self.values)


@dataclass(frozen=True)
class NamedItems(Items):
    """A tuple whose items are also attributes."""

    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Slice:
    lower: Value
    upper: Value
    step: Value


@dataclass(eq=False)
class Function(Reference):
    node: FunctionNode
    scope: Scope
    defaults: dict[str, Value]
    #: The class in whose body it is defined, for ``super()``.
    owner: Class | None = None
    #: Its ``__name__``, if that was set, as by ``functools.wraps``.
    given_name: Value = None

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "lambda")

    def captured(self) -> Iterator[tuple[str, Cell]]:
        """The variables of the calls around it that it mentions."""
        scope: Scope | None = self.scope
        while scope and not isinstance(scope, Namespace):
            names = _names_in(self.node)
            yield from ((name, cell) for name, cell in scope.cells.items() if name in names)
            scope = scope.parent

    def held(self) -> Iterable[Value]:
        return (*self.defaults.values(), *(cell.value for _, cell in self.captured()))


@lru_cache(maxsize=10_000)
def _names_in(function: FunctionNode) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(function) if isinstance(node, ast.Name))


@dataclass(eq=False)
class Class:
    node: ast.ClassDef
    bases: tuple[Value, ...]
    body: Namespace
    is_dataclass: bool = False


@dataclass(eq=False)
class Instance(Reference):
    #: None for the ``ctx`` of an autograd function.
    type: Class | None
    fields: dict[str, Cell] = field(default_factory=dict)
    #: What any other attribute is, once unknown code has had the object.
    rest: Cell = field(default_factory=lambda: Cell(UNBOUND))

    def held(self) -> Iterable[Value]:
        return [cell.value for cell in (*self.fields.values(), self.rest)]


@dataclass(frozen=True)
class Member:
    """A member of an enum."""

    label: str
    value: Value
    #: True for an ``IntEnum`` and the like, whose members equal their values.
    is_its_value: bool


@dataclass(frozen=True)
class Imported:
    """A module, or a name in a module that is not among the files, such as ``torch.add``."""

    dotted: str

    @property
    def last(self) -> str:
        return self.dotted.rpartition(".")[2]


#: A function that takes anything, and changes nothing of ours.
HARMLESS = Imported("builtins.print")


@dataclass(frozen=True)
class Partial(Container):
    """A bound method, or what ``functools.partial`` returns."""

    function: Value
    arguments: tuple[Value, ...]
    keywords: tuple[tuple[str, Value], ...] = ()

    def parts(self) -> Iterable[Value]:
        return (self.function, *self.arguments, *(value for _, value in self.keywords))


@dataclass(frozen=True)
class Method(Container):
    """A method that is not written in the files, with its receiver."""

    receiver: Value
    name: str

    def parts(self) -> Iterable[Value]:
        return (self.receiver,)


@dataclass(frozen=True)
class TypeInfo(Container):
    """What ``torch.finfo`` or ``torch.iinfo`` returns."""

    dtype: Value

    def parts(self) -> Iterable[Value]:
        return (self.dtype,)


@dataclass(frozen=True)
class OperatorLibrary:
    """A ``torch.library.Library``. What it registers is known already."""

    namespace: Value


@dataclass(frozen=True)
class Descriptor:
    """A function under ``staticmethod``, ``classmethod``, ``property`` or ``contextmanager``."""

    kind: str
    function: Value


@dataclass(frozen=True)
class TritonKernel:
    """A function under ``triton.jit``."""

    function: Function
    #: True for ``kernel[grid]``, whose call is a launch.
    has_grid: bool = False
    #: The parameters that ``triton.heuristics`` computes, each with its function.
    heuristics: tuple[tuple[Value, Value], ...] = ()
    #: Set behind a decorator that is not understood. Then all that is known is that it needs a GPU.
    doubt: Doubt | None = None


@dataclass(frozen=True)
class Pointer(Container):
    """What a tensor is inside a Triton kernel."""

    dtype: Value
    #: The operator's arguments whose elements it points to.
    sources: frozenset[str]
    #: True for what ``make_block_ptr`` returns.
    is_block: bool = False

    def parts(self) -> Iterable[Value]:
        return (self.dtype,)


@dataclass(frozen=True)
class Block(Container):
    """A number or an array of numbers inside a Triton kernel."""

    dtype: Value
    sources: frozenset[str] = frozenset()

    def parts(self) -> Iterable[Value]:
        return (self.dtype,)


class Call(NamedTuple):
    """The evaluated arguments of one call."""

    #: The callee as it is written, for the reason of a doubt.
    name: str
    arguments: tuple[Value, ...]
    keywords: dict[str, Value]
    #: Whether its result is thrown away.
    is_statement: bool = False
    #: Whether it has ``*items`` of unknown length, which then stand there as one argument, or
    #: ``**options`` with unknown keys, which stand under the keyword ``**``.
    is_incomplete: bool = False

    @property
    def values(self) -> list[Value]:
        return [*self.arguments, *self.keywords.values()]

    def get(self, position: int, keyword: str = "", default: Value = None) -> Value:
        if position < len(self.arguments):
            return self.arguments[position]
        return self.keywords.get(keyword, default)

    def with_first(self, *first: Value) -> Call:
        return self._replace(arguments=(*first, *self.arguments))


def reachable(*values: Value) -> Iterator[Value]:
    """*values* and all that is inside them. A choice comes with numbers for its alternatives."""
    seen: set[Reference] = set()
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, Choice):
            waiting += [alternative for _, alternative in value.alternatives]
            yield Choice(tuple((runs, n) for n, (runs, _) in enumerate(value.alternatives)))
        elif not isinstance(value, Reference):
            waiting += value.parts() if isinstance(value, Container) else ()
            yield value
        elif value not in seen:
            seen.add(value)
            waiting += value.held()
            yield value
