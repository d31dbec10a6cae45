"""The names that a module's ``__getattr__`` imports when they are first used."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from sphinxext_opdocs.analysis.python.public_api.scopes import Scope, absolute_name
from sphinxext_opdocs.analysis.python.public_api.targets import Names

#: For each name, the module that it comes from and its name there.
LazyImports = dict[str, tuple[str, str]]


def lazy_imports(names: Names, scope: Scope) -> LazyImports:
    """Return what ``__getattr__`` imports in its own body, and what the tables that it uses list.

    Tables have many shapes, such as ``{"blur": ".filters"}``, ``{"blur": (".filters", "smooth")}``
    and ``{"filters": ["blur"]}``. An entry counts if it pairs a module with a name in that module.
    """
    found: LazyImports = {}
    for binding in scope.visible("__getattr__"):
        if isinstance(binding.statement, ast.FunctionDef):
            asked_for = _strings_in(binding.statement)
            for name, imports in names.call_scope(binding).history.items():
                if imports[0].attribute and name in asked_for:
                    found[name] = imports[0].module, imports[0].attribute
    for table in _tables(scope):
        for key, value in zip(table.keys, table.values, strict=True):
            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                found.update(_entry(names, scope, key.value, _strings_in(value)))
    return found


def _tables(scope: Scope) -> Iterator[ast.Dict]:
    """Yield the dicts inside ``__getattr__``, and those in the variables that it mentions."""
    for binding in scope.visible("__getattr__"):
        statements = [binding.statement]
        for node in ast.walk(binding.statement):
            if isinstance(node, ast.Name):
                statements += [one.statement for one in scope.visible(node.id) if one.value]
        for statement in dict.fromkeys(statements):
            yield from (node for node in ast.walk(statement) if isinstance(node, ast.Dict))


def _entry(names: Names, scope: Scope, key: str, strings: list[str]) -> LazyImports:
    if len(strings) == 1 and ":" in strings[0]:
        strings = strings[0].split(":")
    elif len(strings) == 1 and strings[0].endswith(f".{key}"):
        # It is either the module `blur` or the full name of the function `blur`.
        for module in strings[0].rpartition(".")[0], strings[0]:
            if source := _module_with(names, scope, module, key):
                return {key: (source, key)}
    if 1 <= len(strings) <= 2:
        original = strings[1] if len(strings) == 2 else key
        if source := _module_with(names, scope, strings[0], original):
            return {key: (source, original)}
    sources = {name: _module_with(names, scope, key, name) for name in strings}
    return {name: (source, name) for name, source in sources.items() if source}


def _module_with(names: Names, scope: Scope, written: str, name: str) -> str | None:
    """Return the full name of the module that *written* means, if that module binds *name*."""
    relative = written.lstrip(".")
    level = len(written) - len(relative)
    for module in absolute_name(relative, level or 1, scope.package), written:
        other = names.module_scope(module) if module != scope.module else None
        if other and (name in other.history or name in other.typing_only):
            return module
    return None


def _strings_in(code: ast.AST) -> list[str]:
    constants = (node.value for node in ast.walk(code) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]
