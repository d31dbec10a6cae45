"""Finding the top-level names whose values may flow into a definition, or decide if it runs."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.outline import Use
from sphinxext_opdocs.analysis.python.symbols import Symbol, Symbols
from sphinxext_opdocs.analysis.python.syntax import FUNCTIONS, Chain
from sphinxext_opdocs.analysis.python.values import FunctionNode

#: In a large project, almost everything can be reached from one test of the platform.
_MAX_DISTANCE = 4
_JUMPS = (ast.Return, ast.Break, ast.Continue)


class Inputs:
    """The inputs found so far. An input's own inputs are inputs too."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        #: Each with the number of top-level names between it and a definition.
        self.found: dict[Symbol, int] = {}
        self._distance = 0
        self._attributes: set[str] = set()
        #: Those that the owner of this object has not taken yet.
        self.new: deque[Symbol] = deque()
        self._feeds: dict[FunctionNode, dict[str, list[ast.AST]]] = {}
        self._seen: set[ast.AST] = set()

    def add_for_use(self, use: Use) -> None:
        header = [use.decorated.args] if isinstance(use.decorated, ast.FunctionDef) else []
        conditions = [part for node in use.around for part in deciding_parts(node)]
        self.add_for_code(use.file, [use.node, *header, *conditions], use.functions)

    def add_for_writer(self, file: str, code: Iterable[ast.AST], changed: Symbol) -> None:
        """Add what *code* reads, which changes the input *changed*."""
        self._distance = self.found[changed] + 1
        self.add_for_code(file, code, [])

    def add_for_code(
        self, file: str, code: Iterable[ast.AST], functions: list[FunctionNode]
    ) -> None:
        """Add what *code* reads, also through the variables of the *functions* around it."""
        feeds = [self._feeds_of(function) for function in functions]
        pending = [*code, *(part for feed in feeds for part in feed.pop("", ()))]
        while pending:
            part = pending.pop()
            if part in self._seen:
                continue
            self._seen.add(part)
            for chain, is_called in _chains_in(part):
                pending += [source for feed in feeds for source in feed.pop(chain[0], ())]
                if not any(chain[0] in syntax.local_variables(one) for one in functions):
                    self._add(file, chain, is_called=is_called)

    def add_for_symbol(self, symbol: Symbol) -> None:
        """Add what the value of *symbol* is made of, or for a function what its result is."""
        self._distance = self.found[symbol] + 1
        for binding in self._symbols.bindings(symbol):
            for code in binding.body if isinstance(binding, ast.ClassDef) else [binding]:
                if isinstance(code, ast.FunctionDef):
                    if code is not binding and code.name not in self._attributes:
                        continue  # a method that nothing on the way to a definition names
                    results = [
                        one for one in ast.walk(code) if isinstance(one, (ast.Return, ast.Yield))
                    ]
                    self.add_for_code(symbol.file, results, [code])
                else:
                    self.add_for_code(symbol.file, [code], [])

    def _add(self, file: str, chain: Chain, *, is_called: bool) -> None:
        if self._distance > _MAX_DISTANCE:
            return
        self._attributes.update(chain[1:])
        for symbol, _ in self._symbols.meanings(file, chain):
            if symbol and symbol not in self.found:
                # A function that is only passed on is a kernel, whose body does not matter.
                bindings = self._symbols.bindings(symbol)
                if is_called or not all(isinstance(one, FUNCTIONS) for one in bindings):
                    self.found[symbol] = self._distance
                    self.new.append(symbol)

    def _feeds_of(self, function: FunctionNode) -> dict[str, list[ast.AST]]:
        """Return the feeds that have not been followed yet."""
        if function not in self._feeds:
            self._feeds[function] = dict(feeds_of(function))
        return self._feeds[function]


def takes_from_parameters(use: Use) -> bool:
    """Whether the arguments of a function around *use* may flow into what it registers."""
    parameters = {one.arg for function in use.functions for one in syntax.parameters_of(function)}
    if not parameters:
        return False
    feeds = [feeds_of(function) for function in use.functions]
    followed = set()
    pending: list[ast.AST] = [*use.arguments, ast.Name(use.chain[0] or "?")]
    while pending:
        for chain, _ in _chains_in(pending.pop()):
            if chain[0] in parameters:
                return True
            if chain[0] not in followed:
                followed.add(chain[0])
                pending += [source for feed in feeds for source in feed.get(chain[0], ())]
    return False


@lru_cache(maxsize=16)  # the uses in one function are looked at one after another
def feeds_of(function: FunctionNode) -> dict[str, list[ast.AST]]:
    """Return the code that feeds each variable. Under "" is what decides on an early exit."""
    feeds: dict[str, list[ast.AST]] = {"": list(syntax.default_nodes(function).values())}
    for node in syntax.own_nodes(*syntax.body_of(function)):
        for name, sources in _feeds_in(node):
            feeds.setdefault(name, []).extend(sources)
    return feeds


def _feeds_in(node: ast.AST) -> Iterator[tuple[str, list[ast.AST]]]:
    """Yield each variable that a statement sets or changes, with the code that it takes from."""
    match node:
        case ast.FunctionDef(name=name, body=body):
            yield (
                name,
                [one for line in body for one in ast.walk(line) if isinstance(one, ast.Return)],
            )
        case ast.If() | ast.For() | ast.While() | ast.Match():
            deciding = deciding_parts(node)
            for inner in syntax.own_nodes(node):
                if isinstance(inner, _JUMPS):
                    yield "", deciding
                elif isinstance(inner, (ast.Name, ast.Expr)):
                    yield from ((name, deciding) for name in changed_by(inner))
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Expr():
            for inner in syntax.own_nodes(node):
                for name in changed_by(inner):
                    yield name, [node]


def changed_by(node: ast.AST) -> list[str]:
    """Return the variables that *node* sets, or whose values it seems to change."""
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))):
            return [syntax.chain_of(owner)[0] or "?"]
        case (
            ast.Subscript(value=owner, ctx=ast.Store())
            | ast.Attribute(value=owner, ctx=ast.Store())
        ):
            return [syntax.chain_of(owner)[0] or "?"]
    return syntax.names_bound_by(node)


def deciding_parts(node: ast.AST) -> list[ast.AST]:
    """Return the expressions that decide whether, or how often, the body of *node* runs."""
    parts = [getattr(node, name, None) for name in ("test", "iter", "subject")]
    parts += [loop.iter for loop in getattr(node, "generators", ())]
    return [part for part in parts if part]


def _chains_in(code: ast.AST) -> Iterator[tuple[Chain, bool]]:
    """Yield the names that *code* reads, each with whether it is called."""
    inner: set[ast.AST] = set()
    called: set[ast.AST] = set()
    for node in syntax.own_nodes(code):
        if isinstance(node, ast.Call):
            called.add(node.func)
        elif isinstance(node, (ast.Name, ast.Attribute)):
            if isinstance(node, ast.Attribute):
                inner.add(node.value)
            if node not in inner and (chain := syntax.chain_of(node))[0]:
                yield chain, node in called
