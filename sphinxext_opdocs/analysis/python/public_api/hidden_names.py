"""Warning of the code that may give a module public names which no statement spells out."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.public_api.resolver import Resolver
from sphinxext_opdocs.analysis.python.public_api.scopes import Binding, Scope
from sphinxext_opdocs.model import Location, Problem

#: An ``__all__`` that says no more than its absence would.
_OWN_PUBLIC_NAMES = re.compile(
    r"\[(\w+) for \1 in (dir|globals|locals|vars)\(\)(\.keys\(\))? if not \1\.startswith\('_'\)\]"
)
#: The functions that only look at the namespace which they are given.
_READING_FUNCTIONS = ("dict", "dir", "eval", "getattr", "hasattr", "list", "set", "sorted", "vars")


class HiddenNames:
    """Adds its warnings to *problems*."""

    def __init__(self, resolver: Resolver, problems: list[Problem]) -> None:
        self._resolver = resolver
        self._problems = problems
        self._seen: set[Scope] = set()

    def changes_in_functions(self, scope: Scope) -> Iterator[Binding]:
        """Yield the changes to ``__all__`` in the module's functions, other than its decorators."""
        everything = [binding for bindings in scope.history.values() for binding in bindings]
        decorators = {
            syntax.chain_of(node.func if isinstance(node, ast.Call) else node)[0]
            for binding in everything
            for node in getattr(binding.statement, "decorator_list", ())
        }
        for binding in everything:
            if isinstance(binding.statement, ast.FunctionDef) and binding.name not in decorators:
                yield from self._resolver.call_scope(binding).history.get("__all__", ())

    def report_unread_list(self, binding: Binding) -> None:
        if binding.value and _OWN_PUBLIC_NAMES.fullmatch(ast.unparse(binding.value)):
            return
        message = (
            "this line computes names for __all__, so the module's own public names are taken too. "
            "Write the names out as strings"
        )
        self._report(binding.location, message)

    def report_in(self, scope: Scope) -> None:
        """Warn of the statements that may give the module names which no statement spells out."""
        if scope in self._seen or not (scope.history or scope.open_stars):
            return
        self._seen.add(scope)
        remedy = "List the public names in __all__"
        for star in scope.open_stars:
            if self._resolver.layout.is_own(star.module):
                message = f"the names in {star.module} are not known, since it has no source. "
                self._report(star.location, f"{message}{remedy}, or give that module a .pyi file")
        tree = self._resolver.modules.tree(scope.file)
        for line in _lines_that_add_names(tree):
            message = f"this line may add names to the module when it runs. {remedy}"
            self._report(Location(scope.file, line), message)
        for module in _star_imported(scope):
            source = self._resolver.module_scope(module)
            if source is None:
                continue
            listed, unread = self._resolver.listed_names(source)
            for binding in unread:
                self.report_unread_list(binding)
            if listed is None:
                self.report_in(source)

    def _report(self, location: Location, message: str) -> None:
        self._problems.append(Problem(location, message, "unresolved-value"))


def _star_imported(scope: Scope) -> list[str]:
    modules = (
        binding.module
        for bindings in scope.history.values()
        for binding in bindings
        if isinstance(binding.statement, ast.ImportFrom) and binding.statement.names[0].name == "*"
    )
    return list(dict.fromkeys(modules))


def _lines_that_add_names(tree: ast.Module) -> Iterator[int]:
    """Yield the lines that write to the module's own namespace.

    A ``__getattr__`` does so only to keep a name that it has found.
    """
    for statement in tree.body:
        if getattr(statement, "name", "") == "__getattr__":
            continue
        for node in ast.walk(statement):
            match node:
                case ast.Subscript(value=owner, ctx=ast.Store()) if _is_own_namespace(owner):
                    yield node.lineno
                case ast.Attribute(value=owner, attr="update" | "setdefault"):
                    if _is_own_namespace(owner):
                        yield node.lineno
                case ast.Call(func=function, args=arguments):
                    is_reading = syntax.chain_of(function)[-1] in _READING_FUNCTIONS
                    if not is_reading and any(map(_is_own_namespace, arguments)):
                        yield node.lineno


def _is_own_namespace(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="globals")):
            return True
        case ast.Subscript(value=ast.Attribute(attr="modules"), slice=ast.Name(id="__name__")):
            return True
    return False
