"""What the scanners of one project know of a library, and what they have found."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property

from sphinxext_opdocs.analysis.cpp.bound_functions import BoundFunction
from sphinxext_opdocs.analysis.cpp.census import Call
from sphinxext_opdocs.analysis.cpp.function_comments import FunctionComments
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.outline import Span
from sphinxext_opdocs.analysis.cpp.string_constants import string_constants_in
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.analysis.cpp.unread_registrations import Unread
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Location


@dataclass(frozen=True)
class LibraryBlock:
    """What a variable of the type ``torch::Library``, or a pybind11 module, was made with."""

    #: Empty if it is unknown, as for the parameter of a helper that no block calls.
    namespace: str = ""
    #: The dispatch key of ``TORCH_LIBRARY_IMPL``.
    key: str = ""
    is_module: bool = False
    #: Whether the variable ends with its block. One made by a constructor may be used further down.
    is_local: bool = True
    #: The file that opens a module.
    file: str = ""
    #: For a class in a module, its name in C++. That in Python is the last part of the namespace.
    cpp_class: str = ""


@dataclass
class ScanResult:
    """What the scanners of one project share and fill in."""

    functions: Functions
    #: Whether to also report unreadable kernels, and calls that only might register something.
    is_thorough: bool
    operators: Registry = field(default_factory=Registry)
    #: The functions of pybind11 modules, each with its module as its namespace.
    bindings: Registry = field(default_factory=Registry)
    #: What ``bindings`` is made from once all overloads are known, with each one's module.
    bound: list[BoundFunction] = field(default_factory=list)
    #: The functions that were scanned as part of a library block that calls them.
    helpers: set[Span] = field(default_factory=set)
    #: The helpers that the present statement has led to, each with all that it was given.
    helper_calls: set[Hashable] = field(default_factory=set)
    #: The files that are part of another file's statement, and so are not scanned alone.
    included_files: set[str] = field(default_factory=set)
    #: The calls that were understood. The census reports the others.
    calls: set[Call] = field(default_factory=set)
    #: What may register operators, or functions of a module, and could not be followed.
    unread: list[Unread] = field(default_factory=list)
    unread_bindings: list[Unread] = field(default_factory=list)
    #: Where each pybind11 module is opened. Those that the build names share one name.
    modules: dict[str, list[Location]] = field(default_factory=dict)
    _constants: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def comments(self) -> FunctionComments:
        return FunctionComments(self.functions)

    def declaration(
        self, token: Token, library: LibraryBlock | None
    ) -> AbstractContextManager[None]:
        """A block in which an error becomes a problem of *library*, at the line of *token*."""
        registry = self.bindings if library and library.is_module else self.operators
        return registry.declaration(token.location, library.namespace if library else "")

    def note_as_read(self, tokens: list[Token], index: int) -> None:
        """*index* is that of a call's name."""
        self.calls.add(Call.at(tokens, index))

    def string_constants(self, file: str) -> dict[str, str]:
        if file not in self._constants:
            self._constants[file] = string_constants_in(self.functions.project.memo.text(file))
        return self._constants[file]

    def note_included_files(self, span: Span, tokens: list[Token]) -> None:
        self.included_files.update(token.file for token in tokens if token.file != span.file)
