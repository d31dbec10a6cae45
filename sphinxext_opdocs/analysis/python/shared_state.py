"""Finding the code that changes a variable or a table on which a definition may depend.

Such code, a *writer*, registers nothing itself and may lie in any file, as a decorator that only
adds its function to a dict does. Unless it is interpreted too, the table would seem to stay empty.
"""

from __future__ import annotations

import ast
import contextlib
import enum
import re
from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.inputs import Inputs, changed_by, deciding_parts
from sphinxext_opdocs.analysis.python.sites import Sites
from sphinxext_opdocs.analysis.python.symbols import Symbol, Symbols, words_in
from sphinxext_opdocs.analysis.python.syntax import FUNCTIONS
from sphinxext_opdocs.support.errors import OpdocsError

_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_CONTAINER_TYPES = ("list", "dict", "set", "sorted", "split", "defaultdict", "OrderedDict", "deque")
_CHANGING_METHODS = (
    "add",
    "append",
    "clear",
    "extend",
    "insert",
    "pop",
    "remove",
    "setdefault",
    "update",
)
#: The callers of a writer are writers too. This many levels of them are searched for.
_MAX_CALLERS = 4


class _Kind(enum.IntEnum):
    """What a variable holds, which says how it can be changed."""

    #: Only by assigning to the variable.
    CONSTANT = 0
    #: A class or an instance: also by setting an attribute, or with a method that does so.
    OBJECT = 1
    #: Also by any function that is given it.
    CONTAINER = 2


class _Part(NamedTuple):
    """A function, a method, or a piece of code that runs when its file is imported."""

    file: str
    #: The top-level statement that it is in.
    statement: ast.stmt
    code: ast.AST


def add_writers(symbols: Symbols, sites: Sites) -> None:
    """Add to *sites* the statements that compute what definitions use, and those that change it."""
    _Search(symbols, sites).run()


class _Search:
    def __init__(self, symbols: Symbols, sites: Sites) -> None:
        self._symbols = symbols
        self._sites = sites
        self._inputs = Inputs(symbols)
        self._changing_methods = set(_CHANGING_METHODS)
        self._writers: set[Symbol] = set()
        #: The writers whose callers are still to be found, each with the input that it changes
        #: and the number of calls between it and the change.
        self._new_writers: deque[tuple[Symbol, Symbol, int]] = deque()
        self._parts_by_name = cache(self._index_parts)
        self._effects_of = cache(syntax.effects_of)

    def run(self) -> None:
        for site in self._sites.definitions.values():
            if not site.missing_module:
                self._inputs.add_for_use(site.use)
        while self._inputs.new or self._new_writers:
            # All inputs come first, because it matters whether a writer is an input itself.
            found = []
            while self._inputs.new:
                found.append(self._inputs.new.popleft())
                self._inputs.add_for_symbol(found[-1])
                self._note_methods(found[-1])
            for symbol in found:
                self._find_writers(symbol)
            while self._new_writers:
                self._find_callers(*self._new_writers.popleft())

    def _find_writers(self, symbol: Symbol) -> None:
        bindings = self._symbols.bindings(symbol)
        if all(isinstance(binding, FUNCTIONS) for binding in bindings):
            return
        kind = max(self._kind_of(symbol.file, binding) for binding in bindings)
        for file in self._symbols.files_with(symbol.name):
            if not self._symbols.may_import(file, symbol):
                continue
            text = self._symbols.modules.text(file)
            may_assign = f".{symbol.name} =" in text or f".{symbol.name} +=" in text
            if file != symbol.file and kind is _Kind.CONSTANT and not may_assign:
                continue
            if (
                file != symbol.file
                and kind is _Kind.OBJECT
                and not self._may_change_object(text, symbol.name)
            ):
                continue
            for name in self._symbols.spellings(file, symbol.name):
                for part in self._parts_by_name(file).get(name, ()):
                    if self._changes(part, name, symbol, kind):
                        self._add_writer(part, symbol)

    def _kind_of(self, file: str, binding: ast.stmt) -> _Kind:
        if isinstance(binding, ast.ClassDef):
            return _Kind.OBJECT
        return self._kind_of_value(file, getattr(binding, "value", None))

    def _kind_of_value(self, file: str, value: ast.AST | None) -> _Kind:
        if isinstance(value, (ast.Tuple, ast.BinOp, ast.BoolOp, ast.IfExp)):
            kinds = (self._kind_of_value(file, part) for part in syntax.children(value))
            return max(kinds, default=_Kind.CONSTANT)
        chain = syntax.chain_of(value.func) if isinstance(value, ast.Call) else ("",)
        if isinstance(value, _CONTAINERS) or chain[-1] in _CONTAINER_TYPES:
            return _Kind.CONTAINER
        return _Kind.OBJECT if self._is_class(file, chain) else _Kind.CONSTANT

    def _is_class(self, file: str, chain: syntax.Chain) -> bool:
        symbols = (one.symbol for one in self._symbols.meanings(file, chain) if one.symbol)
        bindings = (binding for symbol in symbols for binding in self._symbols.bindings(symbol))
        return any(isinstance(binding, ast.ClassDef) for binding in bindings)

    def _note_methods(self, symbol: Symbol) -> None:
        """If *symbol* is a class, note its methods that change the instance or the class."""
        classes = (one for one in self._symbols.bindings(symbol) if isinstance(one, ast.ClassDef))
        for method in (line for one in classes for line in one.body):
            if isinstance(method, ast.FunctionDef) and not method.name.startswith("__"):
                changed = {name for node in ast.walk(method) for name in changed_by(node)}
                if changed & {"self", "cls", symbol.name}:
                    self._changing_methods.add(method.name)

    def _may_change_object(self, text: str, name: str) -> bool:
        """A quick test of a file's text, since a project's settings are read in most files."""
        uses = re.findall(rf"\b{name}((?:\.\w+)*)( *\[| *[+|]?=[^=]| as |)", text)
        return any(
            ending or path.rpartition(".")[2] in self._changing_methods for path, ending in uses
        )

    def _changes(self, part: _Part, name: str, symbol: Symbol, kind: _Kind) -> bool:
        """Whether *part* may change *symbol*, which it knows as *name*."""
        effects = self._effects_of(part.code)
        changed = [chain for chain, may_change in effects.used.items() if may_change]
        if kind is _Kind.OBJECT:
            changed = [chain for chain in changed if chain[-1] in self._changing_methods]
            changed += effects.with_item_set
        chains = [*effects.assigned, *(changed if kind else ())]
        return any(
            self._symbols.may_mean(part.file, chain, symbol) for chain in chains if name in chain
        )

    def _add_writer(self, part: _Part, changed: Symbol, distance: int = 0) -> None:
        """Note that *part* may change the input *changed*."""
        sites = self._sites
        file, statement, code = part
        if not isinstance(code, FUNCTIONS):
            sites.relevant.add(statement)
            sites.files.add(file)
            self._inputs.add_for_writer(file, [code, *deciding_parts(statement)], changed)
            if file != changed.file:
                sites.writing_files.add(file)
            return
        is_method = isinstance(statement, ast.ClassDef)
        writer = Symbol(file, getattr(statement if is_method else code, "name", ""))
        # A function that a definition itself calls keeps its own state, such as a cache.
        if code in sites.around_definitions or writer in self._inputs.found:
            return
        sites.files.add(file)
        for nodes in sites.relevant, sites.functions, sites.writers:
            nodes.add(code)
        # A class leads to the callers of its method only if using the class is what calls it.
        is_found_by_name = not is_method or _runs_with_its_class(code, distance)
        if is_found_by_name and writer not in self._writers and distance < _MAX_CALLERS:
            self._writers.add(writer)
            self._new_writers.append((writer, changed, distance))

    def _find_callers(self, writer: Symbol, changed: Symbol, distance: int) -> None:
        for file in self._symbols.files_with(writer.name):
            if not self._symbols.may_import(file, writer):
                continue
            uses = self._symbols.outline(file).uses
            for name in self._symbols.spellings(file, writer.name):
                for use in uses.get(name, ()):
                    if self._symbols.may_mean(file, use.chain, writer):
                        code = use.functions[0] if use.functions else use.node
                        self._add_writer(_Part(file, use.statement, code), changed, distance + 1)

    def _index_parts(self, file: str) -> dict[str, list[_Part]]:
        """Index the parts of a file by the words in their lines, which is quicker than a walk."""
        index: dict[str, list[_Part]] = {}
        lines = self._symbols.modules.text(file).split("\n")
        with contextlib.suppress(OpdocsError):
            for statement in self._symbols.modules.tree(file).body:
                for code in _code_in(statement):
                    text = "\n".join(lines[code.lineno - 1 : code.end_lineno])
                    for word in words_in(text):
                        index.setdefault(word.decode(), []).append(_Part(file, statement, code))
        return index


def _runs_with_its_class(method: ast.AST, distance: int) -> bool:
    is_implicit = getattr(method, "name", "") in (
        "__init__",
        "__init_subclass__",
        "__new__",
        "__call__",
    )
    is_static = bool(getattr(method, "decorator_list", ()))
    return distance == 0 and (is_implicit or is_static)


def _code_in(statement: ast.stmt) -> Iterator[ast.stmt | ast.expr]:
    """Yield the functions and methods in *statement*, and the code that runs at once."""
    for node in syntax.own_nodes(statement):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield node
            yield from node.decorator_list
        elif isinstance(node, (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Delete)):
            yield node
