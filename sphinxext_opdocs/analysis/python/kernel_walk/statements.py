"""Running statements other than loops and checks."""

from __future__ import annotations

import ast
import copy
from collections.abc import Sequence
from functools import partial

from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import NOTHING, Items, Tensor, Unknown, Value
from sphinxext_opdocs.analysis.python.kernel_walk import (
    attributes,
    calls,
    check_spelling,
    checks,
    classes,
    comparisons,
    containers,
    invocation,
    operators,
    top_level,
    triton_blocks,
    triton_kernels,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    UNBOUND,
    Excerpt,
    Imported,
    Mutable,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk, quoted
from sphinxext_opdocs.analysis.python.modules import is_standard

# Assignments


def assignment(walk: Walk, node: ast.Assign | ast.AnnAssign) -> None:
    if node.value is None:
        return
    value = walk.value(node.value)
    if walk.frame.is_triton and isinstance(node, ast.Assign) and type(value) in (int, float):
        value = triton_blocks.as_block(value)
    if isinstance(value, Unknown) and (pinned := invocation.pinned(value)) is not value:
        value = pinned
        check_spelling.remember(walk, value, node.value)
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        assign(walk, target, value)


def assign(walk: Walk, target: ast.expr, value: Value) -> None:
    paths = walk.paths
    if not paths.alive:
        return
    if isinstance(target, ast.Name):
        top_level.bind(walk, target.id, invocation.pinned(value))
    elif isinstance(target, ast.Attribute):
        paths.each(
            walk.value(target.value), partial(attributes.set_attribute, walk, target.attr, value)
        )
    elif isinstance(target, ast.Subscript):
        owner, key = walk.value(target.value), walk.value(target.slice)
        paths.each(owner, partial(attributes.set_item, walk, key, value))
    elif isinstance(target, (ast.Tuple, ast.List)):
        parts = paths.each(value, partial(_unpacked, walk, target.elts))
        for index, element in enumerate(target.elts):
            part = containers.item(walk, parts, index) if paths.alive else None
            assign(walk, element.value if isinstance(element, ast.Starred) else element, part)


def _unpacked(walk: Walk, targets: Sequence[ast.expr], value: Value) -> Value:
    """A tuple with one value for each target."""
    stars = [index for index, target in enumerate(targets) if isinstance(target, ast.Starred)]
    before = stars[0] if stars else len(targets)
    after = len(targets) - before - len(stars)

    def of_items(items: Value) -> Value:
        assert isinstance(items, Items)
        count = len(items.values)
        if items.is_exact and (count < before + after or (count > before and not stars)):
            items = containers.any_number_of([walk.doubtful("unknown-value", "", items)])
        rest = (
            Items(items.values[before : count - after])
            if items.is_exact
            else containers.any_number_of(items.values)
        )
        first = [containers.item(walk, items, index) for index in range(before)]
        last = [containers.item(walk, items, index) for index in range(-after, 0)]
        return Items((*first, *[walk.new_mutable("list", rest)] * len(stars), *last))

    if isinstance(value, Tensor):
        return of_items(containers.any_number_of([attributes.item(walk, 0, value)]))
    if isinstance(value, Unknown) and value.doubt:
        return of_items(containers.any_number_of([containers.part_of(walk, value)]))
    items = containers.items_of(walk, value)
    return walk.paths.each(items, of_items) if walk.paths.alive else None


def augmented_assignment(walk: Walk, node: ast.AugAssign) -> None:
    reading = copy.copy(node.target)
    reading.ctx = ast.Load()
    old, operand = walk.value(reading), walk.value(node.value)
    if walk.paths.alive:
        walk.reach(node)
        assign(walk, node.target, operators.in_place(walk, node.op, old, operand))


def delete(walk: Walk, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Name):
            top_level.bind(walk, target.id, UNBOUND)
        elif isinstance(owner := walk.value(getattr(target, "value", target)), Mutable):
            walk.write(owner.cell, walk.paths.unknown("unknown-value", quoted(node), owner))
        else:
            unknown_code.not_understood(walk, node)


def definition(walk: Walk, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
    made = (
        classes.define(walk, node)
        if isinstance(node, ast.ClassDef)
        else invocation.define(walk, node)
    )
    top_level.bind(walk, node.name, calls.decorated(walk, node, made))


def import_statement(walk: Walk, node: ast.Import | ast.ImportFrom) -> None:
    scope = walk.frame.scope
    may_fail_to_import(walk, node)
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        if isinstance(scope, Excerpt) and name != scope.name and scope.wanted is not None:
            continue
        if isinstance(node, ast.Import):
            module = alias.name if alias.asname else name
            value: Value = Imported(walk.project.modules.absolute(module, 0, scope.file))
        else:
            module = top_level.imported_module(walk, node, scope.file)
            value = walk.attribute(Imported(module), alias.name)
        top_level.bind(walk, name, value)


def may_fail_to_import(walk: Walk, node: ast.Import | ast.ImportFrom) -> None:
    """Inside ``try``, it matters that another library may be absent. torch and Triton are there."""
    if walk.raised is None or (isinstance(node, ast.ImportFrom) and node.level):
        return
    modules = (
        [alias.name for alias in node.names]
        if isinstance(node, ast.Import)
        else [node.module or ""]
    )
    for package in sorted({module.partition(".")[0] for module in modules}):
        is_own = walk.project.has_package(package) or walk.project.file_of(package)
        if not is_own and not is_standard(package) and package != "triton":
            doubt = walk.paths.doubt("unknown-value", f"import {package}")
            is_absent = walk.paths.ask(Unknown(doubt, identity=("import", package)))
            walk.fail(Imported("builtins.ModuleNotFoundError"), is_absent)


def expression_statement(walk: Walk, node: ast.Expr) -> None:
    if isinstance(node.value, ast.Call):
        calls.call_expression(walk, node.value, is_statement=True)
    else:
        walk.value(node.value)


def return_statement(walk: Walk, node: ast.Return) -> None:
    value = walk.value(node.value) if node.value else NOTHING
    # Triton goes on compiling behind a `return` that only run time reaches.
    if not (walk.frame.is_triton and walk.frame.dynamic_blocks):
        walk.leave_function(value)
    elif value != NOTHING:
        walk.leave_function(walk.doubtful("triton-call", "return", value))


# Branches


def if_chain(walk: Walk, first: ast.If) -> None:
    """``if`` with all its ``elif``, which are taken in a loop as there may be hundreds."""
    paths, sets = walk.paths, walk.sets
    frame = walk.frame
    depth, ended, outer = paths.depth, NO_RUNS, frame.branch

    def run_branch(block: list[ast.stmt], condition: Runs) -> None:
        if outer[0] == depth and paths.depth > depth:
            frame.branch = (paths.depth, sets.both(outer[1], condition))
        walk.run(block)
        frame.branch = outer

    rest: list[ast.stmt] = [first]
    none_held = ALL_RUNS
    while len(rest) == 1 and isinstance(node := rest[0], ast.If) and paths.alive:
        walk.reach(node)
        holds, rest = _test_of(walk, node), node.orelse
        if holds is None:
            rest = []
            break
        taking, others = sets.both(paths.alive, holds), sets.without(paths.alive, holds)
        if taking:
            paths.depth = depth + 1 if others else paths.depth
            paths.alive = taking
            run_branch(node.body, sets.both(none_held, holds))
            ended = sets.either(ended, paths.alive)
            none_held = sets.without(none_held, holds)
        paths.alive = others
    run_branch(rest, none_held)
    paths.alive, paths.depth = sets.either(ended, paths.alive), depth


def _test_of(walk: Walk, node: ast.If) -> Runs | None:
    """The runs that take the branch. None if the whole statement has been dealt with."""
    if walk.frame.is_triton:
        test = walk.value(node.test)
        if not triton_blocks.is_on_device(test):
            return comparisons.truth(walk, test)
        sides = [partial(walk.run, node.body), partial(walk.run, node.orelse)]
        triton_kernels.run_dynamically(walk, sides, is_loop=False)
        return None
    if isinstance(walk.frame.scope, Excerpt):
        return walk.condition(node.test)
    if raising := _only_raises(node.body):
        exception = checks.exception_of(walk, raising)
        checks.require(walk, node.test, _message_of(node.body), exception, expected=False)
        return NO_RUNS
    if raising := _only_raises(node.orelse):
        checks.require(
            walk, node.test, _message_of(node.orelse), checks.exception_of(walk, raising)
        )
        return ALL_RUNS
    return walk.condition(node.test)


def _only_raises(block: Sequence[ast.stmt]) -> ast.Raise | None:
    """The ``raise`` that ends *block*, if all before it only prepares or logs the message."""
    last = block[-1] if block else None
    is_plain = all(isinstance(one, (ast.Assign, ast.Expr)) for one in block[:-1])
    return last if isinstance(last, ast.Raise) and is_plain else None


def _message_of(block: Sequence[ast.stmt]) -> ast.expr | None:
    match block:
        case [
            *_,
            ast.Assign(targets=[ast.Name(id=name)], value=text),
            ast.Raise(exc=ast.Call(args=[ast.Name(id=raised)])),
        ] if name == raised:
            return text
        case [*_, ast.Raise(exc=ast.Call(args=[text, *_]))]:
            return text
    return None


def match_statement(walk: Walk, node: ast.Match) -> None:
    if not all(_is_simple(case.pattern) for case in node.cases):
        unknown_code.not_understood(walk, node)
        return
    paths, sets = walk.paths, walk.sets
    subject = invocation.pinned(walk.value(node.subject))
    ended = NO_RUNS
    paths.depth += 1
    for case in node.cases:
        start = paths.alive
        matches = _matches(walk, subject, case.pattern) if start else NO_RUNS
        paths.keep(matches)
        others = sets.without(start, matches)
        if case.guard and paths.alive:
            holds = walk.condition(case.guard)
            others = sets.either(others, sets.without(paths.alive, holds))
            paths.keep(holds)
        walk.run(case.body)
        ended, paths.alive = sets.either(ended, paths.alive), others
    paths.depth -= 1
    paths.alive = sets.either(paths.alive, ended)


def _is_simple(pattern: ast.pattern) -> bool:
    if isinstance(pattern, ast.MatchOr):
        return all(map(_is_simple, pattern.patterns))
    is_wildcard = isinstance(pattern, ast.MatchAs) and pattern.name is None
    return is_wildcard or isinstance(pattern, (ast.MatchValue, ast.MatchSingleton))


def _matches(walk: Walk, subject: Value, pattern: ast.pattern) -> Runs:
    if isinstance(pattern, ast.MatchOr):
        runs = NO_RUNS
        for one in pattern.patterns:
            runs = walk.sets.either(runs, _matches(walk, subject, one))
        return runs
    if isinstance(pattern, ast.MatchValue):
        return comparisons.equal(walk, subject, walk.value(pattern.value))
    if isinstance(pattern, ast.MatchSingleton):
        constant = NOTHING if pattern.value is None else pattern.value
        return comparisons.identical(walk, subject, constant)
    return ALL_RUNS
