"""The state of a walk through one kernel: its calls in progress and their variables."""

from __future__ import annotations

import abc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Argument,
    Call,
    Cell,
    ElementType,
    FunctionName,
    NamedType,
    Place,
    Record,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Declarations, Found
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels.arguments import item_at
from sphinxext_opdocs.analysis.kernels.dispatcher import Dispatcher
from sphinxext_opdocs.analysis.kernels.operations import Operations
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.torch_calls import TorchCalls
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    RUN_TIME,
    UNDEFINED_TENSOR,
    Choice,
    Items,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
)

#: Past these, a call is treated like one of an unknown function.
MAX_STEPS = 12_000
_MAX_NESTED_CALLS = 60

_Step = str | int | None
#: ``PlainFunctions.is_plain``
IsPlain = Callable[[tree.Node, Context], bool]


class SideEffect(Exception):
    """A call that is only being tried out was about to change a variable outside it."""


@dataclass(eq=False)
class Exits:
    """The runs that have left the innermost loop or switch, and wait at its end."""

    is_loop: bool
    broken: Runs = NO_RUNS
    continued: Runs = NO_RUNS


@dataclass(eq=False)
class Frame:
    """One call in progress."""

    context: Context
    #: The source file that is being compiled, if the code itself stands in a header.
    unit: str
    #: By name. Types and template arguments are constants among them.
    variables: dict[str, Place] = field(default_factory=dict)
    #: The runs that made the call. Inside it, only their dtypes are kept apart.
    callers_runs: Runs = ALL_RUNS
    returns: list[tuple[Runs, Value]] = field(default_factory=list)
    exits: list[Exits] = field(default_factory=list)
    #: For each variable of the innermost block, the one of that name which it hides.
    hidden: dict[str, Place | None] = field(default_factory=dict)
    #: How many branches were open at the start of that block.
    block_depth: int = 0
    #: Whether it has changed a variable of one of its callers.
    has_side_effects: bool = False
    is_trial: bool = False
    #: Whether it stands for the dispatcher, at the line that registers a kernel.
    is_registration: bool = False
    #: What the names that are no variables mean. All frames of one context share it.
    resolved_names: dict[tree.Name, Value] | None = None


class Walk(abc.ABC):
    """What all the modules of this folder work on. ``Walker`` fills in the abstract methods."""

    #: Names that are namespaces before ``::``, even if the project has a function of that name.
    known_namespaces: frozenset[str] = frozenset()
    #: How many calls of one function may be in progress at once.
    max_recursion = _MAX_NESTED_CALLS

    def __init__(
        self, declarations: Declarations, is_plain: IsPlain, dispatcher: Dispatcher
    ) -> None:
        paths, device = dispatcher.paths, dispatcher.device
        self.dispatcher = dispatcher
        self.declarations = declarations
        self.is_plain = is_plain
        self.paths = paths
        self.sets = paths.sets
        #: A dispatch key, such as ``CUDA``.
        self.device = device
        self.operations = Operations(paths)
        self.torch = TorchCalls(paths, self.operations, device.lower())
        self.frame = Frame(Context(paths.place.file), paths.place.file)
        self.frames = [self.frame]
        #: How many expressions have been evaluated.
        self.steps = 0
        #: While a loop's body stands for all its rounds, the variables that it has changed, each
        #: with its value before.
        self.changes: dict[Cell, Value] | None = None
        #: The statement that was begun last.
        self.statement: tree.Node | None = None
        #: How many exceptions of other classes than torch's have been thrown.
        self.foreign_throws = 0
        #: What the modules have worked out during this walk, under keys of their own.
        self.known: dict[object, Any] = {}

    @property
    def is_exhausted(self) -> bool:
        return self.steps > MAX_STEPS or len(self.frames) > _MAX_NESTED_CALLS

    @abc.abstractmethod
    def value(self, expression: tree.Node) -> Value:
        """Evaluate an expression or a type. The runs that fail in it are no longer alive."""

    @abc.abstractmethod
    def argument(self, expression: tree.Node) -> Argument:
        """Evaluate an expression, and also find where its value is stored."""

    @abc.abstractmethod
    def run(self, statement: tree.Node) -> None:
        pass

    @abc.abstractmethod
    def call(self, callee: Value, call: Call) -> Value:
        """Call a lambda, a function, a type's constructor or anything else."""

    @abc.abstractmethod
    def call_function(self, function: FunctionName, call: Call) -> Value:
        """Call one of the project's functions or methods."""

    @abc.abstractmethod
    def call_operator(self, name: str, arguments: list[Argument]) -> Value:
        """Call ``namespace::name.overload`` through torch's dispatcher."""

    @abc.abstractmethod
    def converted(self, value: Value, type_: tree.Type | None) -> Value:
        """*value* as it is in a variable of that type."""

    def modelled_name(self, name: tree.Name) -> Value:
        """What a name means whatever the files declare, or None to look it up in them."""
        return None

    def modelled_method(self, owner: Value, call: Call, place: Place | None) -> Value:
        """The result of a method whatever the files declare, or None to treat it as usual."""
        return None

    def is_blind(self, code: tree.Node, file: str, values: list[Value]) -> bool:
        """Whether a function or a loop with these values is known to refuse no dtype."""
        return False

    def is_typed_routine(self, values: list[Value]) -> bool:
        """Whether an unknown function with these values is known to refuse no dtype."""
        return False

    def condition(self, expression: tree.Node) -> Runs:
        """Evaluate an expression, and return the runs in which it is true."""
        return self.truth(self.value(expression))

    def truth(self, value: Value) -> Runs:
        if isinstance(value, Choice):
            return self.paths.select(value, self.truth)
        if not isinstance(value, Record):
            return self.operations.truth(value)
        if isinstance(value.type, NamedType) and value.type.name == "integral_constant":
            return self.truth(value.type.arguments[-1])
        return self.paths.ask(self.paths.unknown("unknown-call", "operator bool", value))

    def element_types(self) -> list[Value]:
        """The types such as ``scalar_t`` that are in scope. A number may be of any of them."""
        values = (place.cell.value for place in self.frame.variables.values())
        return [value for value in values if isinstance(value, ElementType)]

    def found(self, name: str, qualifier: tuple[str, ...] = ()) -> tuple[Found, ...]:
        """The project's declarations that a name may mean here."""
        return self.declarations.named(name, qualifier, self.frame.context.file, self.frame.unit)

    # Frames and blocks

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        self.frame = frame
        frame.block_depth = self.paths.depth
        try:
            yield
        finally:
            self.frames.pop()
            self.frame = self.frames[-1]

    def value_in(self, context: Context, node: tree.Node, bound: Mapping[str, Value]) -> Value:
        """Evaluate part of a declaration, such as a constant's value, where it was written."""
        variables = {name: constant(value) for name, value in (*context.bindings, *bound.items())}
        with self.inside(Frame(context, self.frame.unit, variables)):
            return self.value(node)

    @contextmanager
    def block(self) -> Iterator[None]:
        """The variables that are declared inside this end with it."""
        frame = self.frame
        outer = frame.hidden, frame.block_depth
        frame.hidden, frame.block_depth = {}, self.paths.depth
        try:
            yield
        finally:
            for name, place in frame.hidden.items():
                if place is None:
                    del frame.variables[name]
                else:
                    frame.variables[name] = place
            frame.hidden, frame.block_depth = outer

    def bind(self, name: str, place: Place) -> None:
        frame = self.frame
        frame.hidden.setdefault(name, frame.variables.get(name))
        frame.variables[name] = place

    def new_variable(self, value: Value, *, is_const: bool = False) -> Place:
        return Place(Cell(value, self.frame, self.paths.depth), (), is_const)

    def declare(self, name: str, value: Value, *, is_const: bool = False) -> None:
        earlier = self.frame.variables.get(name)
        if earlier is not None and self.paths.depth > self.frame.block_depth:
            # Under an `#if`, the other builds go on with the earlier variable of that name.
            value = self._only_in(self.paths.alive, value, self.stored(earlier))
        self.bind(name, Place(Cell(value, self.frame, self.frame.block_depth), (), is_const))

    # Reading and writing

    def read(self, place: Place) -> Value:
        value = self.stored(place) if place.path else place.cell.value
        return self.paths.simplified(value) if isinstance(value, Choice) else value

    def stored(self, place: Place) -> Value:
        value = place.cell.value
        for step in place.path:
            value = self.part(value, step)
        return value

    def part(self, whole: Value, step: _Step) -> Value:
        """A field or an item of *whole*."""
        if isinstance(whole, Choice):
            alternatives = self.paths.living(whole)
            return self.paths.merged([(runs, self.part(one, step)) for runs, one in alternatives])
        if isinstance(whole, Record) and isinstance(step, str):
            return next((value for name, value in whole.fields if name == step), whole.rest)
        if isinstance(whole, Items) and not isinstance(step, str):
            return self._item(whole, step)
        if isinstance(whole, Unknown):
            return Unknown(whole.doubt, whole.subjects)
        return self.paths.unknown("unknown-value", str(step or ""), whole)

    def _item(self, items: Items, index: int | None) -> Value:
        if items.is_exact and index is not None and -len(items.values) <= index < len(items.values):
            return items.values[index]
        if index is not None and (tensor := item_at(self.paths, items, index)):
            return tensor
        distinct = list(dict.fromkeys(items.values))
        if len(distinct) == 1:
            return distinct[0]
        if not distinct or all(isinstance(value, (int, float, Unknown)) for value in distinct):
            return self.any_number_of(distinct)
        options = [partial(_itself, value) for value in distinct]
        return self.paths.one_of(options, self.paths.unknown("unknown-value", "[]"))

    def any_number_of(self, numbers: list[Value]) -> Unknown:
        """A number that is one of *numbers*, or is made from them."""
        subjects = self.paths.subjects(*numbers)
        doubts = [number.doubt for number in numbers if isinstance(number, Unknown)]
        if None in doubts:
            return Unknown(None, subjects) if subjects else CHOSEN_BY_CALLER
        return Unknown(next(filter(None, doubts), self.paths.doubt("run-time")), subjects)

    def write(self, place: Place, value: Value) -> None:
        """Store *value* in the runs that are alive. The others keep theirs."""
        cell = place.cell
        old = cell.value
        runs = self._runs_that_write(cell)
        new = self._with_part(old, place.path, value, runs)
        if new == old:
            return
        self._note_side_effect(cell)
        if self.changes is not None:
            self.changes.setdefault(cell, old)
        cell.value = new
        for other in cell.may_alias:
            self.write(other, self.paths.unknown("unknown-value", "&", self.read(other), value))

    def _frames_above(self, cell: Cell) -> Iterator[Frame]:
        for frame in reversed(self.frames):
            if frame is cell.frame:
                return
            yield frame

    def _runs_that_write(self, cell: Cell) -> Runs:
        above = list(self._frames_above(cell))
        is_in_scope = len(above) < len(self.frames)
        if is_in_scope and cell.depth == self.paths.depth and not any(one.returns for one in above):
            return ALL_RUNS  # no other run will read the variable again
        runs = self.paths.alive
        for frame in above:
            runs = self.sets.both(runs, frame.callers_runs)
        return runs

    def _note_side_effect(self, cell: Cell) -> None:
        for frame in self._frames_above(cell):
            if frame.is_trial:
                raise SideEffect
            frame.has_side_effects = True

    def _only_in(self, runs: Runs, new: Value, old: Value) -> Value:
        if runs == ALL_RUNS or new == old:
            return new
        merged = self.paths.merged([(runs, new), (self.sets.complement(runs), old)])
        # One round of a loop stands for all, so its counters need not be told apart by run.
        numbers = alternatives_of(merged)
        is_counter = all(map(_is_plain_number, numbers)) and not all(map(is_constant, numbers))
        if self.changes is not None and is_counter and not self.paths.subjects(merged):
            return self.any_number_of(numbers)
        return merged

    def _with_part(self, whole: Value, path: tuple[_Step, ...], new: Value, runs: Runs) -> Value:
        if not path:
            return self._only_in(runs, new, whole)
        step = path[0]
        changed: Callable[[Value], Value] = partial(
            self._with_part, path=path[1:], new=new, runs=runs
        )
        if isinstance(whole, Choice):
            pairs = whole.alternatives
            return self.paths.merged(
                [(own, self._with_part(one, path, new, runs)) for own, one in pairs]
            )
        if isinstance(step, str):
            record = (
                whole if isinstance(whole, Record) else Record(None, (), self.part(whole, step))
            )
            fields = {**dict(record.fields), step: changed(self.part(record, step))}
            return replace(record, fields=tuple(fields.items()))
        if not isinstance(whole, Items):
            return self.paths.unknown("unknown-value", "[]", whole, new)
        if whole.is_exact and step is not None and -len(whole.values) <= step < len(whole.values):
            values = list(whole.values)
            values[step] = changed(values[step])
            return replace(whole, values=tuple(values))
        # It is not known which item has changed. An empty slot is taken to be filled before use.
        kept = [value for value in whole.values if value != UNDEFINED_TENSOR]
        added = [self._with_part(value, path[1:], new, ALL_RUNS) for value in whole.values or [new]]
        return Items(tuple(dict.fromkeys([*kept, *added])), False, whole.identity)

    def leave_function(self, runs: Runs, result: Value) -> None:
        """Those of *runs* that are alive return from the current call."""
        paths = self.paths
        if leaving := self.sets.both(paths.alive, runs):
            self.frame.returns.append((leaving, result))
            paths.alive = self.sets.without(paths.alive, leaving)
            paths.depth_without_others = None

    def pointed_to(self, argument: Argument) -> Argument:
        """The variable that a pointer or an iterator points to, or else *argument* itself."""
        if isinstance(argument.value, Address):
            return Argument(self.read(argument.value.place), argument.value.place)
        return argument


def constant(value: Value) -> Place:
    return Place(Cell(value), (), is_const=True)


def _is_plain_number(value: Value) -> bool:
    return type(value) in (int, float) or (
        type(value) is Unknown and value.doubt in (None, RUN_TIME)
    )


def _itself(value: Value) -> Value:
    return value
