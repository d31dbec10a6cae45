"""Interpreting statements. One that has no case here makes all that it could change unknown."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial
from typing import Any

from sphinxext_opdocs.analysis.python import (
    attributes,
    builtin_operations,
    classes,
    comparisons,
    containers,
    exceptions,
    loops,
    signatures,
    syntax,
    variables,
)
from sphinxext_opdocs.analysis.python.forgetting import escape, forget_code
from sphinxext_opdocs.analysis.python.machine import Machine
from sphinxext_opdocs.analysis.python.paths import Action, Jump, Way
from sphinxext_opdocs.analysis.python.values import (
    MISSING,
    UNKNOWN,
    Container,
    Content,
    Either,
    PythonCall,
    Scope,
)
from sphinxext_opdocs.model import Location

#: A ``while`` loop that has run this often is followed further as one of unknown length.
_MAX_ROUNDS = 20_000
#: The same, for rounds that may have left the loop, as those of ``while True`` may.
_MAX_UNDECIDED_ROUNDS = 3


def run_block(machine: Machine, statements: Sequence[ast.stmt], scope: Scope) -> None:
    for position, statement in enumerate(statements):
        try:
            run_statement(machine, statement, scope)
        except Jump as jump:
            # An exception that nothing catches may be our own mistake, so the census hears of it.
            if (
                jump.way is not Way.RAISE
                or machine.paths.is_in_attempt
                or isinstance(statement, ast.Raise)
            ):
                machine.trace.skipped.update(statements[position + 1 :])
            raise


def run_statement(machine: Machine, node: ast.stmt, scope: Scope) -> None:
    machine.spend()
    value = partial(machine.value, scope=scope)
    run = partial(run_block, machine, scope=scope)
    match node:
        case ast.Expr(value=expression):
            value(expression)
        case ast.Assign(targets=targets, value=expression):
            result = value(expression)
            for target in targets:
                assign(machine, target, result, scope)
        case ast.If():
            _if(machine, node, scope)
        case ast.Return(value=returned):
            raise Jump(Way.RETURN, value(returned))
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            _bind_decorated(machine, node, signatures.new_function(machine, node, scope), scope)
        case ast.ImportFrom(module="__future__", names=features):
            if any(feature.name == "annotations" for feature in features):
                variables.bind(machine, signatures.POSTPONED, True, scope)
        case ast.Import() | ast.ImportFrom():
            variables.run_import(machine, node, scope)
        case ast.ClassDef():
            _class(machine, node, scope)
        case ast.AnnAssign(target=target, value=assigned):
            if assigned:
                assign(machine, target, value(assigned), scope)
        case ast.AugAssign():
            _augmented_assignment(machine, node, scope)
        case ast.Delete(targets=targets):
            for target in targets:
                assign(machine, target, MISSING, scope)
        case ast.For():
            machine.paths.meet(partial(_for, machine, node, scope), Way.BREAK)
        case ast.While():
            machine.paths.meet(partial(_while, machine, node, scope), Way.BREAK)
        case ast.Break():
            raise Jump(Way.BREAK)
        case ast.Continue():
            raise Jump(Way.CONTINUE)
        case ast.Raise(exc=exception):
            is_call = isinstance(exception, ast.Call)
            raise Jump(Way.RAISE, value(exception.func if is_call else exception) or UNKNOWN)  # type: ignore[union-attr]
        case ast.Assert(test=test):
            if not comparisons.truth(value(test)):
                machine.paths.may_raise()
        case ast.Try():
            exceptions.run_try(machine, node, scope, run)
        case ast.With(items=items, body=body):
            exceptions.run_with(machine, items, scope, partial(run, body))
        case ast.Match():
            _match(machine, node, scope)
        case ast.Global(names=names):
            scope.owners.update(dict.fromkeys(names, scope.module))
        case ast.Nonlocal(names=names) if scope.parent:
            for name in names:
                owner = scope.parent.owner_of(name)
                scope.owners[name] = owner if owner.parent else scope.parent
        case ast.Pass():
            pass
        case _:
            forget_code(machine, node, scope)
            machine.paths.may_raise()


def assign(machine: Machine, target: ast.expr, value: Any, scope: Scope) -> None:
    """Bind *value* to the left side of an assignment. ``MISSING`` deletes the target."""
    match target:
        case ast.Name(id=name):
            variables.bind(machine, name, value, scope)
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            for part, item in zip(targets, _unpacked(machine, targets, value), strict=True):
                assign(machine, part.value if isinstance(part, ast.Starred) else part, item, scope)
        case ast.Attribute(value=owner, attr=name):
            attributes.set_attribute(machine, machine.value(owner, scope), name, value)
        case ast.Subscript(value=owner, slice=index):
            container, key = machine.value(owner, scope), machine.value(index, scope)
            _set_item(machine, container, key, value, Location(scope.file, target.lineno))


def _unpacked(machine: Machine, targets: list[ast.expr], value: Any) -> list[Any]:
    if value is MISSING:
        return [MISSING] * len(targets)
    stars = [position for position, part in enumerate(targets) if isinstance(part, ast.Starred)]
    if not stars:
        return containers.unpacked(machine, value, len(targets))
    content = containers.contents_of(machine, value)
    items, start = content.items, stars[0]
    end = len(items) - (len(targets) - start - 1)
    if not content.is_exact or end < start:
        escape(machine, *items)
        return [UNKNOWN] * len(targets)
    return [*items[:start], containers.new_list(Content(items[start:end])), *items[end:]]


def _set_item(machine: Machine, container: Any, key: Any, value: Any, location: Location) -> None:
    is_deletion = value is MISSING
    if isinstance(container, Either):
        options = (
            partial(_set_item, machine, one, key, value, location) for one in container.choices
        )
        machine.paths.either(options)
    elif isinstance(container, Scope) and isinstance(key, str):
        variables.bind(machine, key, value, container)
    elif not isinstance(container, Container):
        escape(machine, container, key, value)
        machine.paths.may_raise()
    elif container.kind is dict and not is_deletion:
        containers.set_entry(machine, container, key, value)
    elif container.kind is dict:
        if (
            containers.call_method(machine, container, "pop", PythonCall((key,), {}, location))
            is NotImplemented
        ):
            escape(machine, container)
    elif not container.content.is_exact or not builtin_operations.is_index(key):
        escape(machine, container, value)
    elif is_deletion:
        containers.change_list(machine, container, "__delitem__", key)
    elif not isinstance(key, slice):
        containers.change_list(machine, container, "__setitem__", key, value)
    elif (content := containers.contents_of(machine, value)).is_exact:
        containers.change_list(machine, container, "__setitem__", key, content.items)
    else:
        escape(machine, container, *content.items)


def _augmented_assignment(machine: Machine, node: ast.AugAssign, scope: Scope) -> None:
    def updated(old: Any) -> Any:
        operand = machine.value(node.value, scope)
        return builtin_operations.operation_in_place(machine, node.op, old, operand)

    # The parts of the target are evaluated only once.
    match node.target:
        case ast.Attribute(value=owner_node, attr=name):
            owner = machine.value(owner_node, scope)
            result = updated(attributes.attribute(machine, owner, name))
            attributes.set_attribute(machine, owner, name, result)
        case ast.Subscript(value=owner_node, slice=index):
            owner, key = machine.value(owner_node, scope), machine.value(index, scope)
            result = updated(builtin_operations.item(machine, owner, key))
            _set_item(machine, owner, key, result, Location(scope.file, node.lineno))
        case target:
            assign(machine, target, updated(machine.value(target, scope)), scope)


def _if(machine: Machine, node: ast.If, scope: Scope) -> None:
    """Follow a whole chain of ``elif``, which is flat although its syntax tree is nested."""
    blocks: list[list[ast.stmt]] = []
    rest: list[ast.stmt] = [node]
    while len(rest) == 1 and isinstance(branch := rest[0], ast.If):
        # After an undecided test, a test with effects must only run on its own path.
        if blocks and any(
            isinstance(part, (ast.Call, ast.NamedExpr)) for part in ast.walk(branch.test)
        ):
            break
        holds = comparisons.truth(machine.value(branch.test, scope))
        if holds is None:
            machine.paths.may_raise()
            blocks.append(branch.body)
        else:
            machine.trace.skipped.update(branch.orelse if holds else branch.body)
        rest = branch.body if holds else branch.orelse
    machine.paths.either(partial(run_block, machine, block, scope) for block in [*blocks, rest])


def _for(machine: Machine, node: ast.For, scope: Scope) -> None:
    def visit(item: Any) -> None:
        assign(machine, node.target, item, scope)
        machine.paths.meet(partial(run_block, machine, node.body, scope), Way.CONTINUE)

    # These count as left out unless a path reaches them.
    machine.trace.skipped.update([*node.body, *node.orelse])
    collection = machine.value(node.iter, scope)
    lacks_order = isinstance(collection, Container) and not collection.content.is_exact
    if lacks_order and any(isinstance(one, ast.Break) for one in syntax.own_nodes(*node.body)):
        # Which items come before the one that ends the loop is not known.
        escape(machine, collection)
    machine.for_each(collection, visit)
    run_block(machine, node.orelse, scope)


def _while(machine: Machine, node: ast.While, scope: Scope) -> None:
    def run_body() -> None:
        machine.paths.meet(partial(run_block, machine, node.body, scope), Way.CONTINUE)

    def run_round(_: Any) -> None:
        run_body()
        machine.value(node.test, scope)

    machine.trace.skipped.update([*node.body, *node.orelse])
    departures = machine.paths.departures
    holds = comparisons.truth(machine.value(node.test, scope))
    for _ in range(_MAX_ROUNDS):
        if not holds or machine.paths.departures - departures > _MAX_UNDECIDED_ROUNDS:
            break
        run_body()
        holds = comparisons.truth(machine.value(node.test, scope))
    if holds is not False:
        loops.repeat(machine, run_round, [UNKNOWN])
    run_block(machine, node.orelse, scope)


def _match(machine: Machine, node: ast.Match, scope: Scope) -> None:
    subject = machine.value(node.subject, scope)

    def run_case(case: ast.match_case) -> None:
        for part in syntax.own_nodes(case.pattern):
            for name in syntax.names_bound_by(part):
                escape(machine, subject)
                variables.bind(machine, name, UNKNOWN, scope)
        if case.guard:
            forget_code(machine, case.guard, scope)
        run_block(machine, case.body, scope)

    machine.trace.skipped.update(node.cases)
    actions: list[Action] = []
    for case in node.cases:
        matches = _matches(machine, case.pattern, subject, scope)
        if matches is not False:
            actions.append(partial(run_case, case))
        if matches and not case.guard:
            break
    else:
        actions.append(lambda: None)
    machine.paths.either(actions)


def _matches(machine: Machine, pattern: ast.pattern, subject: Any, scope: Scope) -> bool | None:
    match pattern:
        case ast.MatchValue(value=expected):
            return comparisons.equal(subject, machine.value(expected, scope))
        case ast.MatchSingleton(value=constant):
            return comparisons.identical(subject, constant)
        case ast.MatchOr(patterns=options):
            return comparisons.any_holds(_matches(machine, one, subject, scope) for one in options)
        case ast.MatchAs(pattern=None):
            return True
    return None


def _class(machine: Machine, node: ast.ClassDef, scope: Scope) -> None:
    bases = [machine.value(base, scope) for base in node.bases]
    body = Scope(scope.file, scope, "class")
    run_block(machine, node.body, body)
    with machine.trace.following(node):
        made = classes.new_class(machine, node, body, bases)
    _bind_decorated(machine, node, made, scope)


def _bind_decorated(
    machine: Machine,
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef,
    value: Any,
    scope: Scope,
) -> None:
    for decorator in reversed(node.decorator_list):
        value = machine.decorate(decorator, value, scope)
    variables.bind(machine, node.name, value, scope)
