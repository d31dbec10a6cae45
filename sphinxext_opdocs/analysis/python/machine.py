"""What the parts of the interpreter share, and what they may ask of each other."""

from __future__ import annotations

import abc
import ast
from collections.abc import Callable
from functools import cache
from typing import Any

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.paths import Paths
from sphinxext_opdocs.analysis.python.syntax import effects_of
from sphinxext_opdocs.analysis.python.trace import Trace
from sphinxext_opdocs.analysis.python.values import PythonCall, Scope


class OutOfSteps(Exception):
    """The code that is being followed has used up the steps that it was allowed."""


class Machine(abc.ABC):
    """The state of one interpreter. Expressions, statements and calls are functions that take it.

    They depend on each other in a circle, so they reach each other through the abstract methods.
    """

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.paths = Paths()
        self.trace = Trace()
        #: The variables of each file that has been read, or is being read.
        self.scopes: dict[str, Scope] = {}
        #: The files that are being read. An import of one of them is circular.
        self.unfinished: set[str] = set()
        #: Whether an import runs its module at once, and not when one of its names is used.
        self.imports_at_once = False
        self.steps_left = 0
        self.effects_of = cache(effects_of)

    def spend(self, steps: int = 1) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OutOfSteps

    @abc.abstractmethod
    def value(self, node: ast.AST | None, scope: Scope) -> Any:
        """Return the value of an expression, which may be ``UNKNOWN``."""

    @abc.abstractmethod
    def call(self, callee: Any, call: PythonCall) -> Any:
        """Return the result of calling *callee*."""

    @abc.abstractmethod
    def call_unknown(self, callee: Any, call: PythonCall) -> Any:
        """Account for a call that cannot be followed, and return ``UNKNOWN``."""

    @abc.abstractmethod
    def module(self, file: str) -> Scope:
        """Return the global variables of *file*, and interpret it if this is the first time."""

    @abc.abstractmethod
    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        """Bind *value* to the left side of an assignment."""

    @abc.abstractmethod
    def for_each(self, collection: Any, visit: Callable[[Any], Any]) -> None:
        """Call *visit* as a loop over *collection* would run its body."""

    @abc.abstractmethod
    def on_function(self, function: Any) -> None:
        """Hear of a function that has just been defined."""

    @abc.abstractmethod
    def on_docstring(self, owner: Any, text: Any) -> None:
        """Hear of an assignment to ``owner.__doc__``."""

    @abc.abstractmethod
    def decorate(self, decorator: ast.expr, value: Any, scope: Scope) -> Any:
        """Return what *decorator* makes of a function or a class."""
