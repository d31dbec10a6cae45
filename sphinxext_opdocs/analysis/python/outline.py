"""An index of one file's imports, top-level names and calls, made without any values."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.syntax import FUNCTIONS, Chain
from sphinxext_opdocs.analysis.python.values import FunctionNode
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError


@dataclass(frozen=True, eq=False)
class Use:
    """A place where a name is called, used as a decorator or a base, or given another name."""

    file: str
    #: The call, the decorator, the class statement or the assigned value.
    node: ast.expr | ast.ClassDef
    chain: Chain
    #: The nodes around it, the outermost first. A function is not around its own decorators.
    around: tuple[ast.AST, ...]
    #: The top-level statement that it is in.
    statement: ast.stmt
    #: The function or class that it decorates, if it is a decorator.
    decorated: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | None = None

    @property
    def location(self) -> Location:
        return Location(self.file, self.node.lineno)

    @property
    def functions(self) -> list[FunctionNode]:
        return [node for node in self.around if isinstance(node, FUNCTIONS)]

    @property
    def arguments(self) -> list[ast.expr]:
        if not isinstance(self.node, ast.Call):
            return []
        return [*self.node.args, *(keyword.value for keyword in self.node.keywords)]

    @property
    def is_call(self) -> bool:
        return bool(self.decorated) or isinstance(self.node, ast.Call)


@dataclass
class Outline:
    #: For each name that an import binds anywhere in the file, the dotted names that it may mean.
    imports: dict[str, list[str]] = field(default_factory=dict)
    #: For each imported name, what ``as`` renames it to.
    renamed: dict[str, list[str]] = field(default_factory=dict)
    star_imports: list[str] = field(default_factory=list)
    is_readable: bool = True
    #: The statements outside functions and classes that bind each name.
    bindings: dict[str, list[ast.stmt]] = field(default_factory=dict)
    #: The uses, under each name in their chains.
    uses: dict[str, list[Use]] = field(default_factory=dict)


def outline_of(modules: Modules, file: str) -> Outline:
    outline = Outline()
    try:
        tree = modules.tree(file)
    except OpdocsError:
        return Outline(is_readable=False)  # it is reported when the file is interpreted
    for statement in tree.body:
        for node, around in _nodes_in(statement):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                _add_import(outline, node, modules, file)
            elif isinstance(node, ast.stmt) and not any(isinstance(one, _SCOPES) for one in around):
                for name in _top_level_names(node):
                    outline.bindings.setdefault(name, []).append(node)
            for used, named, decorated in _uses_at(node):
                outer = around if used is node or decorated else (*around, node)
                use = Use(file, used, syntax.chain_of(named), outer, statement, decorated)
                for name in set(use.chain):
                    outline.uses.setdefault(name, []).append(use)
    return outline


_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*FUNCTIONS, ast.ClassDef)
_WITHOUT_CALLS = (ast.Name, ast.Constant)


def _nodes_in(statement: ast.stmt) -> Iterator[tuple[ast.AST, tuple[ast.AST, ...]]]:
    """Yield the statements and calls in *statement*, each with the nodes around it."""
    pending: list[tuple[ast.AST, tuple[ast.AST, ...]]] = [(statement, ())]
    while pending:
        node, around = pending.pop()
        if isinstance(node, (ast.stmt, ast.Call)):
            yield node, around
        inside = (*around, node)
        under = syntax.children(node)
        if isinstance(node, _DEFINITIONS):
            # A decorator that is a call is a use of its own, so only its parts are searched.
            for decorator in node.decorator_list:
                under.remove(decorator)
                pending += [(part, around) for part in syntax.children(decorator)]
        pending += [(child, inside) for child in under if not isinstance(child, _WITHOUT_CALLS)]


def _uses_at(
    node: ast.AST,
) -> Iterator[
    tuple[
        ast.expr | ast.ClassDef,
        ast.expr,
        ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | None,
    ]
]:
    """Yield the node of each use, the expression that names what is used, and what it decorates."""
    if isinstance(node, ast.Call):
        yield node, node.func, None
    elif isinstance(node, ast.Assign) and isinstance(node.value, (ast.Name, ast.Attribute)):
        yield node.value, node.value, None
    if isinstance(node, _DEFINITIONS):
        for decorator in node.decorator_list:
            yield decorator, decorator.func if isinstance(decorator, ast.Call) else decorator, node
    if isinstance(node, ast.ClassDef):
        for base in (*node.bases, *(keyword.value for keyword in node.keywords)):
            yield node, base, None
    if isinstance(node, ast.Call):
        # A function that is passed on, as in `partial(define, lib)`.
        for argument in node.args[:1]:
            if isinstance(argument, (ast.Name, ast.Attribute)):
                yield argument, argument, None


def _top_level_names(node: ast.stmt) -> list[str]:
    match node:
        case ast.Assign(targets=targets):
            return [
                name for part in syntax.own_nodes(*targets) for name in syntax.names_bound_by(part)
            ]
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            return syntax.names_bound_by(target)
    return syntax.names_bound_by(node)


def _add_import(
    outline: Outline, node: ast.Import | ast.ImportFrom, modules: Modules, file: str
) -> None:
    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.asname or alias.name.partition(".")[0]
            dotted = modules.absolute(alias.name if alias.asname else name, 0, file)
        else:
            module = modules.absolute(node.module or "", node.level, file)
            if alias.name == "*":
                outline.star_imports.append(module)
                continue
            name, dotted = alias.asname or alias.name, f"{module}.{alias.name}"
            if name != alias.name:
                outline.renamed.setdefault(alias.name, []).append(name)
        meanings = outline.imports.setdefault(name, [])
        if dotted not in meanings:
            meanings.append(dotted)
