"""Finding the code that changes a variable or a table on which a definition may depend.

Such code, a *writer*, registers nothing itself and may lie in any file, as a decorator that only
adds its function to a dict does. Unless it is interpreted too, the table would seem to stay empty.
"""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.inputs import Inputs
from sphinxext_opdocs.analysis.python.sites import Sites
from sphinxext_opdocs.analysis.python.symbols import Symbol, Symbols, words_in
from sphinxext_opdocs.analysis.python.syntax import FUNCTIONS
from sphinxext_opdocs.support.errors import OpdocsError

_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_CONTAINER_TYPES = ("list", "dict", "set", "sorted", "split", "defaultdict", "OrderedDict", "deque")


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
        self._writers: set[Symbol] = set()
        #: The writers whose callers are still to be found, each with the file that it writes to.
        self._new_writers: list[tuple[Symbol, str]] = []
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
                found.append(self._inputs.new.pop())
                self._inputs.add_for_symbol(found[-1])
            for symbol in found:
                self._find_writers(symbol)
            while self._new_writers:
                self._find_callers(*self._new_writers.pop())

    def _find_writers(self, symbol: Symbol) -> None:
        bindings = self._symbols.bindings(symbol)
        if all(isinstance(binding, FUNCTIONS) for binding in bindings):
            return
        is_mutable = any(self._may_be_mutable(symbol.file, binding) for binding in bindings)
        for file in self._symbols.files_with(symbol.name):
            text = self._symbols.modules.text(file)
            may_assign = f".{symbol.name} =" in text or f".{symbol.name} +=" in text
            if file == symbol.file or is_mutable or may_assign:
                for name in self._symbols.spellings(file, symbol.name):
                    for part in self._parts_by_name(file).get(name, ()):
                        if self._changes(part, name, symbol, is_mutable=is_mutable):
                            self._add_writer(part, symbol.file)

    def _may_be_mutable(self, file: str, binding: ast.stmt) -> bool:
        """Whether *binding* makes a container, or an object or a class that may hold one."""
        if isinstance(binding, ast.ClassDef):
            return any(self._may_be_mutable(file, line) for line in binding.body)
        value = getattr(binding, "value", None)
        for node in syntax.own_nodes(value) if value else ():
            if isinstance(node, _CONTAINERS):
                return True
            if isinstance(node, ast.Call):
                chain = syntax.chain_of(node.func)
                if chain[-1] in _CONTAINER_TYPES or self._is_class(file, chain):
                    return True
        return False

    def _is_class(self, file: str, chain: syntax.Chain) -> bool:
        symbols = (one.symbol for one in self._symbols.meanings(file, chain) if one.symbol)
        bindings = (binding for symbol in symbols for binding in self._symbols.bindings(symbol))
        return any(isinstance(binding, ast.ClassDef) for binding in bindings)

    def _changes(self, part: _Part, name: str, symbol: Symbol, *, is_mutable: bool) -> bool:
        """Whether *part* may change *symbol*, which it knows as *name*."""
        effects = self._effects_of(part.code)
        changed = [chain for chain, may_change in effects.used.items() if may_change and is_mutable]
        chains = (chain for chain in (*effects.assigned, *changed) if name in chain)
        return any(self._symbols.may_mean(part.file, chain, symbol) for chain in chains)

    def _add_writer(self, part: _Part, owner: str) -> None:
        """Note that *part* changes something that belongs to the file *owner*."""
        sites = self._sites
        file, statement, code = part
        if not isinstance(code, FUNCTIONS):
            sites.relevant.add(statement)
            sites.files.add(file)
            self._inputs.add_for_code(file, [code], [])
            if file != owner:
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
        if writer not in self._writers:
            self._writers.add(writer)
            self._new_writers.append((writer, owner))

    def _find_callers(self, writer: Symbol, owner: str) -> None:
        for file in self._symbols.files_with(writer.name):
            uses = self._symbols.outline(file).uses
            for name in self._symbols.spellings(file, writer.name):
                for use in uses.get(name, ()):
                    if self._symbols.may_mean(file, use.chain, writer):
                        code = use.functions[0] if use.functions else use.node
                        self._add_writer(_Part(file, use.statement, code), owner)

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


def _code_in(statement: ast.stmt) -> Iterator[ast.stmt | ast.expr]:
    """Yield the functions and methods in *statement*, and the code that runs at once."""
    nodes = list(syntax.own_nodes(statement))
    functions = [one for one in nodes if isinstance(one, (ast.FunctionDef, ast.AsyncFunctionDef))]
    if not functions:
        yield statement
        return
    for function in functions:
        yield function
        yield from function.decorator_list
    for node in nodes:
        if isinstance(node, (ast.Expr, ast.Assign, ast.AugAssign, ast.Delete)):
            yield node
