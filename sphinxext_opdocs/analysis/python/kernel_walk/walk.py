"""The state of a walk through Python code: its calls in progress, and how runs fail in them."""

from __future__ import annotations

import abc
import ast
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from sphinxext_opdocs.analysis.kernels.dispatcher import Dispatcher
from sphinxext_opdocs.analysis.kernels.operations import Operations
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.torch_calls import TorchCalls
from sphinxext_opdocs.analysis.kernels.values import Choice, Symbol, Unknown, Value
from sphinxext_opdocs.analysis.python.kernel_walk.project import Project
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Cell,
    Function,
    Mutable,
    Namespace,
    Scope,
    next_serial,
)
from sphinxext_opdocs.analysis.python.values import FunctionNode
from sphinxext_opdocs.model import Location, UnknownCause

#: Past this many expressions, the rest of the kernel is in doubt.
MAX_STEPS = 20_000
_MAX_QUOTED_CHARACTERS = 60


@dataclass(eq=False)
class Exits:
    """The runs that have left the body of the innermost loop."""

    broken: Runs = NO_RUNS
    continued: Runs = NO_RUNS


@dataclass(eq=False)
class Frame:
    """One call in progress."""

    scope: Scope
    function: Function | None = None
    #: The runs that made the call. Inside it, only their dtypes may be kept apart.
    callers_runs: Runs = ALL_RUNS
    #: The depth inside its innermost ``if``, and the conditions of all its open ``if``. They set
    #: the living runs apart from those that wait, and make a much smaller set than those do.
    branch: tuple[int, Runs] = (0, ALL_RUNS)
    returns: list[tuple[Runs, Value]] = field(default_factory=list)
    loops: list[Exits] = field(default_factory=list)
    #: Whether it has changed something that was there before it.
    has_side_effects: bool = False
    #: Whether it has made a function, which can read its variables after it has returned.
    has_closures: bool = False
    #: Whether it is code for the GPU, under ``triton.jit``.
    is_triton: bool = False
    #: How many of the open branches and loops Triton leaves to run time.
    dynamic_blocks: int = 0
    #: The walk ends if it comes to this statement.
    hopeless_statement: ast.stmt | None = None
    serial: int = field(default_factory=next_serial)


class Foresight:
    """What is known of a function before a walk enters it. Here it is nothing; see ``trials``."""

    def is_left_out(self, walk: Walk, function: Function, call: Call) -> bool:
        """Whether to treat the call as one of unknown code."""
        return False

    def hopeless_statement(
        self, walk: Walk, function: Function, given: Mapping[str, Value]
    ) -> ast.stmt | None:
        """The statement in which a call with *given* for its parameters would run out of steps."""
        return None


class Walk(abc.ABC):
    """What all the modules of this folder work on. ``Walker`` fills in the abstract methods."""

    def __init__(self, project: Project, dispatcher: Dispatcher, foresight: Foresight) -> None:
        self.foresight = foresight
        self.project = project
        self.dispatcher = dispatcher
        self.paths = dispatcher.paths
        self.sets = self.paths.sets
        self.device = Symbol("device", dispatcher.device.lower())
        self.operations = Operations(self.paths)
        self.torch = TorchCalls(self.paths, self.operations, self.device.name)
        self.frame = Frame(Scope("", None))
        self.frames = [self.frame]
        #: How many expressions have been evaluated.
        self.steps = 0
        #: For each function, the last of its statements that began while there were steps left.
        self.last_statements: dict[FunctionNode, ast.stmt] = {}
        self.modules: dict[str, Namespace] = {}
        #: While a loop's body stands for all its rounds, the cells that it has changed, each with
        #: its value before.
        self.changes: dict[Cell, Value] | None = None
        #: Inside a ``try`` with handlers, the runs that have raised so far, each with the
        #: exception's class. The class is None if it is not known.
        self.raised: list[tuple[Runs, Value]] | None = None
        #: The identities of the unknown values that the caller cannot leave out.
        self.never_none: set[Hashable] = set()
        self.is_autocasting = False
        #: Whether a condition is being evaluated.
        self.is_testing = False
        #: Whether some run has failed because it launched a Triton kernel on the CPU.
        self.has_failed_launch = False

    @abc.abstractmethod
    def value(self, expression: ast.expr) -> Value:
        """Evaluate an expression. The runs that fail in it are no longer alive."""

    @abc.abstractmethod
    def condition(self, expression: ast.expr) -> Runs:
        """Evaluate an expression, and return the runs in which it is true."""

    @abc.abstractmethod
    def run(self, statements: Sequence[ast.stmt]) -> None:
        pass

    @abc.abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None:
        pass

    @abc.abstractmethod
    def call(self, callee: Value, call: Call) -> Value:
        pass

    @abc.abstractmethod
    def attribute(self, owner: Value, name: str) -> Value:
        pass

    @abc.abstractmethod
    def binary(self, operator: ast.operator, left: Value, right: Value) -> Value:
        pass

    def reach(self, node: ast.expr | ast.stmt) -> None:
        """Make the line of *node* the place of the next doubt or mark."""
        self.paths.place = Location(self.frame.scope.file, node.lineno)

    def apply(self, callee: Value, *arguments: Value) -> Value:
        return self.call(callee, Call(getattr(callee, "name", ""), arguments, {}))

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        self.frame = frame
        frame.branch = (self.paths.depth, ALL_RUNS)
        try:
            yield
        finally:
            self.frames.pop()
            self.frame = self.frames[-1]

    # Reading and writing

    def new_mutable(self, kind: Literal["list", "set", "dict"], content: Value) -> Mutable:
        return Mutable(kind, Cell(content, self.paths.alive))

    def read(self, cell: Cell) -> Value:
        value = cell.value
        return self.paths.simplified(value) if isinstance(value, Choice) else value

    def write(self, cell: Cell, value: Value, *, is_local: bool = False) -> None:
        """Store *value* in the runs that are alive. The others keep theirs."""
        paths, frame = self.paths, self.frame
        if value == cell.value and type(value) is type(cell.value):
            return
        runs = paths.alive
        for younger in self.frames:
            if younger.serial > cell.serial and not is_local:
                younger.has_side_effects = True
                runs = self.sets.both(runs, younger.callers_runs)
        is_read_after_return = frame.has_closures and frame.returns
        if is_local and paths.depth == frame.branch[0] and not is_read_after_return:
            runs = frame.branch[1]
        if runs not in (ALL_RUNS, cell.runs):
            value = paths.merged([(runs, value), (self.sets.complement(runs), cell.value)])
        if self.changes is not None:
            self.changes.setdefault(cell, cell.value)
        cell.value = value

    # Failing and leaving

    def fail(self, exception: Value, runs: Runs = ALL_RUNS) -> None:
        """Those of *runs* that are alive raise an exception of that class."""
        if self.raised is not None:
            self.raised.append((self.sets.both(self.paths.alive, runs), exception))
        self.paths.alive = self.sets.without(self.paths.alive, runs)

    def leave_function(self, result: Value) -> None:
        paths = self.paths
        if paths.alive:
            self.frame.returns.append((paths.alive, result))
            paths.alive = NO_RUNS
            paths.depth_without_others = None

    def maybe(self, doubt: Unknown, happen: Callable[[], Value]) -> None:
        """Nobody knows whether something happens."""
        self.paths.either_way(self.paths.ask(doubt), happen, lambda: None)

    def doubtful(self, cause: UnknownCause, text: str, *inputs: Value) -> Unknown:
        """The result of something that is not understood, and that may fail for *inputs*."""
        result = self.paths.unknown(cause, text, *inputs)
        self.paths.may_fail(self.paths.doubt(cause, text), result.subjects)
        return result


@lru_cache(maxsize=10_000)
def quoted(node: ast.AST) -> str:
    """The start of the code, for the reason of a doubt."""
    return ast.unparse(node).partition("\n")[0][:_MAX_QUOTED_CHARACTERS]
