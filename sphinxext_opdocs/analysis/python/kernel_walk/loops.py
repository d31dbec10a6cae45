"""Running loops.

A loop over a few known items is run round by round. Any other is walked once for all its rounds,
with the numbers that it changes made unknown, and again for as long as other variables change.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels.paths import Question
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS
from sphinxext_opdocs.analysis.kernels.values import (
    RUN_TIME,
    Items,
    Unknown,
    Value,
    alternatives_of,
    is_integer,
)
from sphinxext_opdocs.analysis.python import syntax
from sphinxext_opdocs.analysis.python.kernel_walk import containers, triton_kernels, unknown_code
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    UNBOUND,
    Block,
    Cell,
    Mutable,
    next_serial,
)
from sphinxext_opdocs.analysis.python.kernel_walk.triton_table import INDEX
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Exits, Walk
from sphinxext_opdocs.analysis.python.syntax import scope_nodes

_MAX_SUMMARY_ROUNDS = 3


def jump(walk: Walk, node: ast.Break | ast.Continue) -> None:
    if walk.frame.loops:
        exits, paths = walk.frame.loops[-1], walk.paths
        if isinstance(node, ast.Break):
            exits.broken = walk.sets.either(exits.broken, paths.alive)
        else:
            exits.continued = walk.sets.either(exits.continued, paths.alive)
        paths.alive = NO_RUNS


def for_loop(walk: Walk, node: ast.For) -> None:
    items = containers.items_of(walk, walk.value(node.iter))
    walk.reach(node)
    walk.paths.each(items, partial(_over_items, walk, node))


def _over_items(walk: Walk, node: ast.For, items: Value) -> None:
    if not isinstance(items, Items):
        return  # no run is alive
    if walk.frame.is_triton and not (items.is_exact and "static_range" in ast.dump(node.iter)):
        compile_body = partial(_compile_body, walk, node)
        triton_kernels.run_dynamically(walk, [compile_body], is_loop=True)
        return

    def each_item() -> None:
        for item in containers.rounds_of(walk, items):
            if walk.paths.alive:
                walk.assign(node.target, item)
                _run_body(walk, node)

    with _loop(walk, node):
        if items.is_exact:
            each_item()
        else:
            _summarise(walk, node, each_item)


def _compile_body(walk: Walk, node: ast.For | ast.While) -> None:
    if isinstance(node, ast.For):
        walk.assign(node.target, Block(INDEX))
    else:
        walk.value(node.test)
    walk.run(node.body)


def while_loop(walk: Walk, node: ast.While) -> None:
    paths, sets = walk.paths, walk.sets
    if walk.frame.is_triton:
        triton_kernels.run_dynamically(walk, [partial(_compile_body, walk, node)], is_loop=True)
        return
    ended = NO_RUNS

    def one_round() -> None:
        nonlocal ended
        holds = walk.condition(node.test)
        ended = sets.either(ended, sets.without(paths.alive, holds))
        paths.keep(holds)
        _run_body(walk, node)

    with _loop(walk, node) as exits:
        paths.depth += 1
        one_round()
        if paths.alive:
            _summarise(walk, node, one_round)
        paths.depth -= 1
        if isinstance(node.test, ast.Constant):
            # In `while True`, the runs still going round end as those that have left already.
            left = exits.broken
            for runs, _ in walk.frame.returns:
                left = sets.either(left, runs)
            paths.alive = sets.without(paths.alive, paths.only_dtypes(left))
        paths.alive = sets.either(paths.alive, ended)


@contextmanager
def _loop(walk: Walk, node: ast.For | ast.While) -> Iterator[Exits]:
    paths = walk.paths
    exits = Exits()
    has_jumps = any(isinstance(one, (ast.Break, ast.Continue)) for one in scope_nodes(node.body))
    walk.frame.loops.append(exits)
    paths.depth += has_jumps
    yield exits
    walk.frame.loops.pop()
    walk.run(node.orelse)
    paths.depth -= has_jumps
    paths.alive = walk.sets.either(paths.alive, exits.broken)


def _run_body(walk: Walk, node: ast.For | ast.While) -> None:
    exits = walk.frame.loops[-1]
    walk.run(node.body)
    walk.paths.alive = walk.sets.either(walk.paths.alive, exits.continued)
    exits.continued = NO_RUNS


def _summarise(walk: Walk, node: ast.For | ast.While, one_round: Callable[[], None]) -> None:
    """Run *one_round* at least once, and then perhaps again until nothing new comes of it."""
    paths = walk.paths
    cells = walk.frame.scope.cells
    assigned = {name for one in scope_nodes(node.body) for name in syntax.names_bound_by(one)}
    start, outer_changes = next_serial(), walk.changes
    goes_on, earlier_doubts = ALL_RUNS, set(paths.doubts)
    try:
        for count in range(_MAX_SUMMARY_ROUNDS + 1):
            changes: dict[Cell, Value] = {}
            walk.changes = changes
            paths.either_way(goes_on, one_round, lambda: None)
            if outer_changes is not None:
                outer_changes.update({**changes, **outer_changes})
            walk.changes = outer_changes
            grown = {
                cell: old
                for cell, old in changes.items()
                if cell.serial < start and _has_grown(walk, cell, old)
            }
            if not grown or not paths.alive:
                return
            for cell, old in grown.items():
                is_last = count >= _MAX_SUMMARY_ROUNDS - 1
                is_variable = cell in [cells.get(name) for name in assigned]
                _blur(walk, cell, old, is_variable=is_variable, is_last=is_last)
            goes_on = paths.ask(Unknown(RUN_TIME))
    finally:
        walk.changes = outer_changes
        # A doubt about the machine is taken to turn out well, but one about a round must not be.
        for variable in paths.doubts.keys() - earlier_doubts:
            if (doubt := paths.doubts[variable].doubt).cause == "run-time":
                paths.doubts[variable] = Question(doubt, frozenset(paths.dtype_variables))


def _is_number(value: Value) -> bool:
    is_plain = isinstance(value, Unknown) and not unknown_code.is_doubtful(value)
    return is_plain or type(value) in (int, float)


def _has_grown(walk: Walk, cell: Cell, old: Value) -> bool:
    """Whether the cell can now hold something that another round has to be walked with."""
    if walk.paths.simplified(old) == UNBOUND:
        return False  # a round that reads it too early is in doubt anyway
    before = alternatives_of(walk.paths.simplified(old))
    covers_numbers = any(isinstance(one, Unknown) and one.doubt for one in before)
    subjects = walk.paths.subjects(*before)
    for value in alternatives_of(walk.read(cell)):
        is_vague = _is_number(value) or (
            isinstance(value, Unknown) and any(map(unknown_code.is_doubtful, before))
        )
        is_covered = covers_numbers and is_vague and walk.paths.subjects(value) <= subjects
        if value not in before and not is_covered:
            return True
    # The same values as before may now be in other runs, as when two variables are swapped.
    return len(before) > 1 and not covers_numbers and walk.read(cell) != walk.paths.simplified(old)


def _blur(walk: Walk, cell: Cell, old: Value, *, is_variable: bool, is_last: bool) -> None:
    """Make the cell stand for what any number of rounds would leave in it."""
    paths = walk.paths
    new = walk.read(cell)
    values = alternatives_of(new)
    if all(map(_is_number, values)):
        are_integers = all(map(is_integer, values))
        walk.write(cell, Unknown(RUN_TIME, paths.subjects(new, old), is_integer=are_integers))
    elif is_last:
        unknown = paths.unknown("unknown-value", "", new, old)
        walk.write(cell, unknown)
        unknown_code.forget(walk, unknown, *(one for one in values if isinstance(one, Mutable)))
    elif all(isinstance(one, Items) for one in values) and (
        not is_variable or _lengths(new) != _lengths(paths.simplified(old))
    ):
        walk.write(cell, paths.each(new, _of_any_length))


def _lengths(value: Value) -> set[int]:
    return {len(one.values) for one in alternatives_of(value) if isinstance(one, Items)}


def _of_any_length(items: Value) -> Value:
    assert isinstance(items, Items)
    if not items.values:
        return items
    anonymous = (
        replace(one, identity=None) if _is_number(one) and isinstance(one, Unknown) else one
        for one in items.values
    )
    return containers.any_number_of(anonymous)
