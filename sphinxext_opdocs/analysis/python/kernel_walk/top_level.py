"""Looking up variables, and working out the names of modules and classes on their first use.

Running a whole module for each kernel would be slow, and most of it is of no concern. So only the
statements that set or change the wanted name are run, under the ``if`` and ``try`` around them.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager

from sphinxext_opdocs.analysis.kernels import forgetting
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS
from sphinxext_opdocs.analysis.kernels.values import Choice, Unknown, Value, alternatives_of
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.kernel_walk.project import STAR
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    UNBOUND,
    Cell,
    Excerpt,
    Imported,
    Instance,
    Mutable,
    Namespace,
    Scope,
    reachable,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Frame, Walk
from sphinxext_opdocs.analysis.python.values import FunctionNode
from sphinxext_opdocs.support.errors import OpdocsError

_LAST_LINE = 1 << 30
#: Marks a name that is being worked out, which an import cycle may ask for again.
_IN_PROGRESS = Unknown(identity="in progress")


def module_of(walk: Walk, file: str) -> Namespace:
    if file not in walk.modules:
        walk.modules[file] = Namespace(file, None, node=walk.project.modules.tree(file))
    return walk.modules[file]


def functions_around(scope: Namespace, line: int) -> Iterator[tuple[FunctionNode, Namespace]]:
    """The functions around *line*, each with the namespace that it is defined in."""
    waiting = [(child, scope) for child in syntax.children(scope.node)]
    while waiting:
        node, around = waiting.pop()
        decorators = getattr(node, "decorator_list", ())
        first = min((one.lineno for one in decorators), default=getattr(node, "lineno", line))
        if first <= line <= (getattr(node, "end_lineno", None) or line):
            if isinstance(node, syntax.FUNCTIONS):
                yield node, around
                around = Namespace(around.file, around, node=node)
            waiting += [(child, around) for child in syntax.children(node)]


# Variables


def value_of(walk: Walk, name: str) -> Value:
    """Read a variable. The runs in which it has no value fail."""
    value = looked_up(walk, name)
    if UNBOUND not in alternatives_of(value):
        return value
    if (walk.changes is not None or walk.frame.is_triton) and is_local(walk, name):
        # An earlier round of the loop may have set it.
        return walk.paths.each(
            value, lambda one: walk.doubtful("unknown-value", name) if one == UNBOUND else one
        )
    is_unbound = walk.paths.select(value, lambda one: int(one == UNBOUND))
    walk.fail(Imported("builtins.UnboundLocalError"), is_unbound)
    return walk.paths.simplified(value)


def looked_up(walk: Walk, name: str) -> Value:
    scope: Scope | None = walk.frame.scope
    line = _LAST_LINE
    is_global = name in walk.frame.scope.global_names
    while scope:
        if is_global and scope.parent:
            pass
        elif name in scope.cells:
            return walk.read(scope.cells[name])
        elif isinstance(scope, Namespace):
            if (value := name_in(walk, scope, name, line)) != UNBOUND:
                return value
        elif name in scope.names:
            return UNBOUND
        line = scope.line if isinstance(scope, Excerpt) else _LAST_LINE
        scope = scope.parent
    if hasattr(builtins, name) and not name.startswith("__"):
        return Imported(f"builtins.{name}")
    return Unknown(walk.paths.doubt("unknown-name", name), identity=(name,))


def is_local(walk: Walk, name: str) -> bool:
    """Whether *name* is a variable of a function, and not of a module."""
    scope = walk.frame.scope
    while scope.parent and name not in scope.names:
        scope = scope.parent
    return name in scope.names


def bind(walk: Walk, name: str, value: Value) -> None:
    """Assign to a variable, which may be ``global`` or ``nonlocal``."""
    scope = own = walk.frame.scope
    is_global = name in own.global_names
    while scope.parent and not isinstance(scope, Excerpt):
        if not is_global and (name in scope.names or name in scope.cells):
            break
        scope = scope.parent
    if name not in scope.cells:
        if isinstance(scope, Namespace):
            scope.cells[name] = Cell(name_in(walk, scope, name), serial=-1)
        else:
            scope.cells[name] = Cell(UNBOUND, serial=scope.serial)
    walk.write(scope.cells[name], value, is_local=scope is own)


# Modules and classes


def name_in(walk: Walk, namespace: Namespace, name: str, line: int = _LAST_LINE) -> Value:
    """What *name* is before the statement at *line* runs, or ``UNBOUND``."""
    if name in namespace.cells:
        return walk.read(namespace.cells[name])
    node = namespace.node
    every = walk.project.statements_about(node, name)
    statements = [statement for statement in every if statement.lineno < line]
    key = (name, len(statements))
    if key not in namespace.versions:
        namespace.versions[key] = _IN_PROGRESS
        with apart_from_the_kernel(walk):
            value = _worked_out(walk, namespace, name, statements)
            if _may_be_changed(walk, namespace, name, value, is_final=statements == every):
                value = Unknown(walk.paths.doubt("unknown-value", name), identity=(object(),))
        namespace.versions[key] = value
    value = namespace.versions[key]
    if value is _IN_PROGRESS:
        return walk.paths.unknown("unknown-value", name)
    return walk.paths.simplified(value) if isinstance(value, Choice) else value


def _worked_out(walk: Walk, namespace: Namespace, name: str, statements: list[ast.stmt]) -> Value:
    node = namespace.node
    is_function = isinstance(node, syntax.FUNCTIONS)
    is_parameter = isinstance(node, syntax.FUNCTIONS) and any(
        parameter.arg == name for parameter in syntax.parameters_of(node)
    )
    # A function that is defined in a loop may mean the value of any round.
    is_in_loop = is_function and any(isinstance(one, (ast.For, ast.While)) for one in statements)
    if is_parameter or is_in_loop:
        return Unknown(walk.paths.doubt("unknown-value", name), identity=(object(),))
    if not any(name in _bound_by(statement) for statement in statements):
        return _from_star_imports(walk, namespace, name)
    assert not isinstance(node, ast.Lambda)
    asked_before = len(walk.paths.local_questions)
    wanted = walk.project.with_groups_around(statements)
    scope = Excerpt(namespace.file, namespace, name=name, wanted=wanted)
    with walk.inside(Frame(scope)):
        walk.run([statement for statement in node.body if statement in wanted])
    if not walk.paths.alive or name not in scope.cells:
        return walk.paths.unknown("unknown-value", name) if not walk.paths.alive else UNBOUND
    return forgetting.condensed(walk.paths, walk.read(scope.cells[name]), asked_before)


def _bound_by(statement: ast.stmt) -> set[str]:
    nodes = syntax.own_nodes(statement)
    return {name for node in nodes for name in syntax.names_bound_by(node)}


def _from_star_imports(walk: Walk, namespace: Namespace, name: str) -> Value:
    if name.startswith("_"):
        return UNBOUND
    for statement in reversed(walk.project.statements_about(namespace.node, STAR)):
        if isinstance(statement, ast.ImportFrom):
            module = imported_module(walk, statement, namespace.file)
            if file := walk.project.file_of(module):
                source = module_of(walk, file)
                is_cycle = any(
                    key[0] == name and value is _IN_PROGRESS
                    for key, value in source.versions.items()
                )
                if not is_cycle and (value := name_in(walk, source, name)) != UNBOUND:
                    return value
            elif walk.project.bindings_named(name):
                return Imported(f"{module}.{name}")
    return UNBOUND


def _may_be_changed(
    walk: Walk, namespace: Namespace, name: str, value: Value, *, is_final: bool
) -> bool:
    """Whether code that has not been run may have made *name* anything else than *value*."""
    changes, file = walk.project.changes, namespace.file
    if value == UNBOUND or all(isinstance(one, Imported) for one in alternatives_of(value)):
        return False
    owner = getattr(
        namespace.node, "name", walk.project.modules.module_name(file).rpartition(".")[2]
    )
    if changes.is_rebound(file, owner, name):
        return True
    if any(isinstance(one, Instance) for one in alternatives_of(value)):
        return True
    is_container = any(isinstance(one, Mutable) for one in alternatives_of(value))
    holds_objects = is_container and any(isinstance(one, Instance) for one in reachable(value))
    return is_container and (holds_objects or not is_final or changes.is_filled(file, name))


@contextmanager
def apart_from_the_kernel(walk: Walk) -> Iterator[None]:
    """Code that runs on import has worked, and is the same for all runs."""
    paths = walk.paths
    of_paths = paths.alive, paths.marks, paths.depth, paths.is_checking, paths.place
    of_walk = walk.changes, walk.raised, walk.frames
    asked_before = len(paths.local_questions)
    paths.alive, paths.marks, paths.is_checking = ALL_RUNS, {}, False
    walk.changes, walk.raised, walk.frames = None, None, [walk.frame]
    try:
        yield
    finally:
        del paths.local_questions[asked_before:]
        paths.alive, paths.marks, paths.depth, paths.is_checking, paths.place = of_paths
        walk.changes, walk.raised, walk.frames = of_walk


# Imports


def imported_module(walk: Walk, statement: ast.ImportFrom, file: str) -> str:
    return walk.project.modules.absolute(statement.module or "", statement.level, file)


def attribute_of_module(walk: Walk, module: Imported, name: str) -> Value:
    """A name in one of the project's files. Anything else is known by its dotted name."""
    inside = Imported(f"{module.dotted}.{name}")
    file = walk.project.file_of(module.dotted)
    if file is None:
        return inside
    try:
        namespace = module_of(walk, file)
    except OpdocsError:
        return walk.paths.unknown("unreadable", module.dotted)
    # In a package's own `from . import name`, the name is not there yet.
    is_being_bound = any(
        key[0] == name and value is _IN_PROGRESS for key, value in namespace.versions.items()
    )
    value = UNBOUND if is_being_bound else name_in(walk, namespace, name)
    return inside if value == UNBOUND else value
