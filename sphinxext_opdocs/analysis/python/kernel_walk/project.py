"""What the walks of one project share: indexes of its files, its operators and its bindings."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.values import FunctionNode
from sphinxext_opdocs.analysis.registry import OperatorDefinition
from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.memo import Memo

#: The methods that change a list, a set or a dict.
CHANGING_METHODS = frozenset(
    "add append clear difference_update discard extend insert intersection_update pop popitem "
    "remove reverse setdefault sort symmetric_difference_update update".split()
)
#: The name under which a module's ``from ... import *`` statements are listed.
STAR = "*"
#: The statements that only group others, so that those about one name can be run alone.
GROUPING = (ast.If, ast.Try, ast.With)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass
class Changes:
    """The names that one file may change while it runs."""

    #: Those that it declares ``global`` or ``nonlocal``.
    rebound: set[str] = field(default_factory=set)
    #: The variables whose list, set or dict it changes inside a function, and anywhere.
    filled_by_functions: set[str] = field(default_factory=set)
    filled: set[str] = field(default_factory=set)
    #: The attributes that it sets, each behind the last name of its owner.
    set_attributes: set[tuple[str, ...]] = field(default_factory=set)
    #: The attributes whose list, set or dict it changes.
    filled_attributes: set[str] = field(default_factory=set)


class Project:
    def __init__(
        self,
        modules: Modules,
        memo: Memo,
        operators: Iterable[OperatorDefinition],
        bindings: Iterable[OperatorDefinition],
    ) -> None:
        self.modules = modules
        self._changes = memo.cached(self._changes_in)
        self.is_rebound = memo.cached(self._is_rebound)
        self.is_filled = memo.cached(self._is_filled)
        self._statements: dict[ast.AST, dict[str, list[ast.stmt]]] = {}
        self._local_names: dict[ast.AST, frozenset[str]] = {}
        self._is_plain: dict[ast.AST, bool] = {}
        overloads: dict[str, dict[str, Overload]] = {}
        for one in operators:
            name = f"{one.namespace}::{one.name}"
            overloads.setdefault(name, {}).setdefault(one.overload.name, one.overload)
        bound: dict[str, list[OperatorDefinition]] = {}
        for one in bindings:
            bound.setdefault(one.name, []).append(one)
        #: The overloads of ``namespace::name``.
        self.overloads_of = memo.lookup(
            "overloads", lambda name: list(overloads.get(name, {}).values()), _describe_overloads
        )
        #: The bound C++ functions of that name, in any module.
        self.bindings_named = memo.lookup(
            "bound functions", lambda name: bound.get(name, []), _describe_bindings
        )
        #: Whether some file is in the package of that name.
        self.has_package = memo.lookup(
            "python package", lambda name: any(f"/{name}/" in file for file in modules.files)
        )
        self.file_of = memo.lookup("python module", modules.find)

    def statements_about(self, owner: ast.AST, name: str) -> list[ast.stmt]:
        """The simple statements and loops in the body of *owner* that set or change *name*."""
        if owner not in self._statements:
            index = self._statements[owner] = {}
            body = [] if isinstance(owner, ast.Lambda) else getattr(owner, "body", [])
            for statement in ungrouped(body):
                for touched in _touched_by(statement):
                    index.setdefault(touched, []).append(statement)
        return self._statements[owner].get(name, [])

    def local_names(self, function: FunctionNode) -> frozenset[str]:
        if function not in self._local_names:
            nodes = list(scope_nodes(syntax.body_of(function)))
            bound = {name for node in nodes for name in syntax.names_bound_by(node)}
            for node in nodes:
                if isinstance(node, (ast.Global, ast.Nonlocal)):
                    bound -= set(node.names)
            parameters = (parameter.arg for parameter in syntax.parameters_of(function))
            self._local_names[function] = frozenset([*bound, *parameters])
        return self._local_names[function]

    def is_plain_function(self, function: FunctionNode) -> bool:
        """Whether a call runs its body at once, unlike that of a generator or a coroutine."""
        if function not in self._is_plain:
            nodes = scope_nodes(syntax.body_of(function))
            yields = any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in nodes)
            self._is_plain[function] = not yields and not isinstance(function, ast.AsyncFunctionDef)
        return self._is_plain[function]

    def _is_rebound(self, file: str, owner: str, name: str) -> bool:
        """Whether other code may give a name of the module or class *owner* another value."""
        if name in self._changes(file).rebound:
            return True
        assignment = re.compile(rf"\.{re.escape(name)}\s*[-+|*]?=[^=]")
        return any(
            assignment.search(self.modules.text(other))
            and not self._changes(other).set_attributes.isdisjoint([(owner, name), ("cls", name)])
            for other in self._files_with(f".{name}")
        )

    def _is_filled(self, file: str, name: str) -> bool:
        """Whether a function or another file may change the list, set or dict of that name."""
        for other in self._files_with(name):
            changes = self._changes(other)
            is_own = other == file or not self.statements_about(self._tree(other), name)
            variables = changes.filled_by_functions if is_own else changes.filled
            if name in changes.filled_attributes or name in variables:
                return True
        return False

    def _files_with(self, text: str) -> list[str]:
        return [file for file in self.modules.files if text in self.modules.text(file)]

    def _tree(self, file: str) -> ast.Module:
        try:
            return self.modules.tree(file)
        except OpdocsError:
            return ast.Module([], [])  # a file that Python cannot parse changes nothing

    def _changes_in(self, file: str) -> Changes:
        changes = Changes()
        tree = self._tree(file)
        at_top_level = set(scope_nodes(tree.body))
        original_names: dict[str, str] = {}
        for node in ast.walk(tree):
            if isinstance(node, (ast.Global, ast.Nonlocal)):
                changes.rebound.update(node.names)
            elif isinstance(node, ast.alias) and node.asname:
                original_names[node.asname] = node.name.rpartition(".")[2]
            elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                changes.set_attributes.add(syntax.chain_of(node)[-2:])
            elif isinstance(filled := _filled_by(node), ast.Attribute):
                changes.filled_attributes.add(filled.attr)
            elif isinstance(filled, ast.Name):
                changes.filled.add(filled.id)
                if node not in at_top_level:
                    changes.filled_by_functions.add(filled.id)
        renamed = changes.filled & original_names.keys()
        changes.filled_attributes.update(original_names[name] for name in renamed)
        changes.set_attributes = {
            (original_names.get(owner, owner), name) for owner, name in changes.set_attributes
        }
        return changes


def ungrouped(statements: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """*statements*, with each ``if``, ``try`` and ``with`` replaced by the statements in it."""
    for statement in statements:
        if not isinstance(statement, GROUPING):
            yield statement
            continue
        handlers = [handler.body for handler in getattr(statement, "handlers", ())]
        others = [getattr(statement, part, []) for part in ("orelse", "finalbody")]
        for block in (statement.body, *handlers, *others):
            yield from ungrouped(block)


def scope_nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """*roots* and the nodes under them that belong to the same scope."""
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]
        elif not isinstance(node, (*_DEFINITIONS, ast.Lambda)):
            waiting += syntax.children(node)


def _touched_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return set()
    names = set()
    for node in scope_nodes([statement]):
        names.update(syntax.names_bound_by(node))
        if isinstance(filled := _filled_by(node), ast.Name):
            names.add(filled.id)
    return names


def _filled_by(node: ast.AST) -> ast.expr | None:
    """The expression whose list, set or dict *node* may change, or something inside that."""
    match node:
        case ast.Subscript(value=filled, ctx=ast.Store() | ast.Del()):
            pass
        case ast.Attribute(value=filled, attr=method) if method in CHANGING_METHODS:
            pass
        case _:
            return None
    while isinstance(filled, ast.Subscript):
        filled = filled.value
    return filled


def _describe_overloads(overloads: list[Overload]) -> str:
    return repr([overload.signature for overload in overloads])


def _describe_bindings(bindings: list[OperatorDefinition]) -> str:
    return repr([(one.namespace, one.full_name, one.overload.signature) for one in bindings])
