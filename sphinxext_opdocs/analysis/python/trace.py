"""What the interpreter did with each call, for the census to check."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from sphinxext_opdocs.model import Location


@dataclass
class Trace:
    #: The calls, decorators and class statements that are being followed, the outermost first.
    open_calls: list[ast.AST] = field(default_factory=list)
    #: Those that were followed at least once.
    reached: set[ast.AST] = field(default_factory=set)
    #: The ``open_calls`` at each time when the innermost could not be followed.
    lost: set[tuple[ast.AST, ...]] = field(default_factory=set)
    #: Where something that defines operators went to code that was not followed.
    handed_over: set[Location] = field(default_factory=set)
    #: The calls that have registered something, and the code for which a fault was reported.
    answered: set[ast.AST] = field(default_factory=set)
    #: For each place of a fault, the ``open_calls`` at each time when it was found.
    faults: dict[Location, set[tuple[ast.AST, ...]]] = field(default_factory=dict)
    #: Each kernel for an operator of unknown name: its place, and the namespace if that is known.
    nameless_kernels: set[tuple[Location, str]] = field(default_factory=set)
    #: The same for each kernel whose dispatch key is unknown.
    keyless_kernels: set[tuple[Location, str]] = field(default_factory=set)
    #: The statements and expressions that some path has left out for a certain reason.
    skipped: set[ast.AST] = field(default_factory=set)
    #: True while a loop is only tried out, to see what it changes. Nothing is recorded then.
    is_rehearsal: bool = False
    #: True inside a helper that nothing uses, where it is no loss if a call cannot be followed.
    is_unused: bool = False

    @contextlib.contextmanager
    def following(self, node: ast.AST) -> Iterator[None]:
        if not self.is_rehearsal:
            self.reached.add(node)
        self.open_calls.append(node)
        try:
            yield
        finally:
            self.open_calls.pop()

    @contextlib.contextmanager
    def apart(self, *, is_unused: bool = False) -> Iterator[None]:
        """Follow a module or an uncalled function, which is no part of the open calls."""
        before = self.open_calls, self.is_rehearsal, self.is_unused
        self.open_calls, self.is_rehearsal, self.is_unused = [], False, is_unused
        try:
            yield
        finally:
            self.open_calls, self.is_rehearsal, self.is_unused = before

    @property
    def counts(self) -> bool:
        """Whether a fault at this point is worth a warning."""
        return not self.is_rehearsal and not self.is_unused

    @contextlib.contextmanager
    def rehearsing(self) -> Iterator[None]:
        before, self.is_rehearsal = self.is_rehearsal, True
        try:
            yield
        finally:
            self.is_rehearsal = before

    def lose(self) -> None:
        if self.open_calls and self.counts:
            self.lost.add(tuple(self.open_calls))

    def hand_over(self, location: Location) -> None:
        if self.counts:
            self.handed_over.add(location)
