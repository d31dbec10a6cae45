"""What the walks of one project share: indexes of its files, its operators and its bindings."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.kernel_walk.changed_names import ChangedNames, filled_by
from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.analysis.python.syntax import scope_nodes
from sphinxext_opdocs.analysis.python.values import FunctionNode
from sphinxext_opdocs.analysis.registry import OperatorDefinition
from sphinxext_opdocs.model import Overload
from sphinxext_opdocs.support.memo import Memo

#: The name under which a module's ``from ... import *`` statements are listed.
STAR = "*"
#: The statements that only group others, so that those about one name can be run alone.
GROUPING = (ast.If, ast.Try, ast.With)


class Project:
    def __init__(
        self,
        modules: Modules,
        memo: Memo,
        operators: Iterable[OperatorDefinition],
        bindings: Iterable[OperatorDefinition],
    ) -> None:
        self.modules = modules
        self.changes = ChangedNames(modules, memo)
        self._statements: dict[ast.AST, dict[str, list[ast.stmt]]] = {}
        self._groups_around: dict[ast.stmt, tuple[ast.stmt, ...]] = {}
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
            for statement, groups in _ungrouped(body):
                self._groups_around[statement] = groups
                for touched in _touched_by(statement):
                    index.setdefault(touched, []).append(statement)
        return self._statements[owner].get(name, [])

    def with_groups_around(self, statements: Sequence[ast.stmt]) -> frozenset[ast.stmt]:
        """Results of ``statements_about``, and each ``if``, ``try`` and ``with`` around them."""
        return frozenset(statements).union(*(self._groups_around[one] for one in statements))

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


def _ungrouped(
    statements: Sequence[ast.stmt], groups: tuple[ast.stmt, ...] = ()
) -> Iterator[tuple[ast.stmt, tuple[ast.stmt, ...]]]:
    """The statements other than ``if``, ``try`` and ``with``, each with those that it is in."""
    for statement in statements:
        if not isinstance(statement, GROUPING):
            yield statement, groups
            continue
        handlers = [handler.body for handler in getattr(statement, "handlers", ())]
        others = [getattr(statement, part, []) for part in ("orelse", "finalbody")]
        for block in (statement.body, *handlers, *others):
            yield from _ungrouped(block, (*groups, statement))


def _touched_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return set()
    names = set()
    for node in scope_nodes([statement]):
        names.update(syntax.names_bound_by(node))
        if isinstance(filled := filled_by(node), ast.Name):
            names.add(filled.id)
    return names


def _describe_overloads(overloads: list[Overload]) -> str:
    return repr([overload.signature for overload in overloads])


def _describe_bindings(bindings: list[OperatorDefinition]) -> str:
    return repr([(one.namespace, one.full_name, one.overload.signature) for one in bindings])
