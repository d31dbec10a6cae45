"""Running loops.

A short loop with known bounds is run round by round. Any other is walked once for all its rounds,
with the numbers that it changes made unknown, and again for as long as other variables change.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import statements, unknown_code
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Argument,
    Cell,
    Closure,
    Element,
    ElementType,
    Place,
    Pointer,
    is_pointer,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Exits, Walk
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.groups import all_words, assigned_names, passed_names
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    Container,
    Items,
    Unknown,
    Value,
    alternatives_of,
    is_dtype,
)

_MAX_EXACT_ROUNDS = 8
_MAX_SUMMARY_ROUNDS = 3


class _Rounds:
    """One loop in progress."""

    def __init__(self, walk: Walk, node: tree.Loop | tree.RangeLoop) -> None:
        self._walk = walk
        self._node = node
        self._exits = Exits(is_loop=True)

    def __enter__(self) -> _Rounds:
        self._walk.frame.exits.append(self._exits)
        self._walk.paths.depth += 1
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        walk = self._walk
        walk.frame.exits.pop()
        walk.paths.depth -= 1
        if error is None:
            walk.paths.alive = walk.sets.either(walk.paths.alive, self._exits.broken)

    def leave_unless(self, goes_on: Runs) -> None:
        walk = self._walk
        leaving = walk.sets.without(walk.paths.alive, goes_on)
        self._exits.broken = walk.sets.either(self._exits.broken, leaving)
        walk.paths.keep(goes_on)

    def run_body(self) -> None:
        walk = self._walk
        if walk.paths.alive:
            statements.run_alone(walk, self._node.body)
        walk.paths.alive = walk.sets.either(walk.paths.alive, self._exits.continued)
        self._exits.continued = NO_RUNS

    def summarise(self, first_round: Callable[[], None], later_round: Callable[[], None]) -> None:
        walk = self._walk
        for place in unknown_code.places_named(walk, assigned_names(self._node.items)):
            self._blur_number(place)
        outer_changes = walk.changes
        existing = {place.cell for place in walk.frame.variables.values()}
        try:
            for count in range(_MAX_SUMMARY_ROUNDS + 1):
                changes: dict[Cell, Value] = {}
                walk.changes = changes
                run_round = later_round if count else first_round
                run_round()
                if outer_changes is not None:
                    outer_changes.update({**changes, **outer_changes})
                walk.changes = outer_changes
                unsettled = [
                    Place(cell)
                    for cell, old in changes.items()
                    if cell in existing or cell.frame in walk.frames[:-1]
                    if _has_grown(cell, old)
                ]
                if not unsettled or not walk.paths.alive:
                    return
                for place in unsettled:
                    self._blur_number(place)
                    if count == _MAX_SUMMARY_ROUNDS - 1:
                        unknown_code.forget(walk, place, walk.paths.unknown("unknown-value"))
        finally:
            walk.changes = outer_changes

    def _blur_number(self, place: Place) -> None:
        walk = self._walk
        old = walk.read(place)
        if not place.is_const and all(map(_is_number, alternatives_of(old))):
            blurred = walk.any_number_of(alternatives_of(old))
            walk.write(place, Unknown(blurred.doubt, walk.paths.subjects(old)))

    def drop_endless_runs(self) -> None:
        """In ``while (true)``, the runs still going round end as those that have left already."""
        walk = self._walk
        left = self._exits.broken
        for runs, _ in walk.frame.returns:
            left = walk.sets.either(left, runs)
        walk.paths.alive = walk.sets.without(walk.paths.alive, walk.paths.only_dtypes(left))


def _is_number(value: Value) -> bool:
    return isinstance(value, (int, float, Unknown)) and not isinstance(value, bool)


def _has_grown(cell: Cell, old: Value) -> bool:
    """Whether the variable can now be something that another round has to be walked with."""
    before = alternatives_of(old)
    had_unknown = any(isinstance(value, (Unknown, Element, Pointer)) for value in before)
    for value in alternatives_of(cell.value):
        is_covered = isinstance(value, (Element, Pointer)) or (
            _is_number(value) and not (isinstance(value, Unknown) and value.subjects)
        )
        if value not in before and not (had_unknown and is_covered):
            return True
    return False


def _matters_to_dtypes(walk: Walk, node: tree.Loop | tree.RangeLoop) -> bool:
    """Only such a loop is worth running round by round."""
    for place in unknown_code.places_named(walk, all_words(node.items)):
        for value in alternatives_of(place.cell.value):
            if isinstance(value, (Container, Closure, bool)) or is_dtype(value):
                return True
    return False


def _is_skipped(walk: Walk, node: tree.Loop | tree.RangeLoop) -> bool:
    """Skip a loop that only computes on pointers and numbers, and forget what it may have set."""
    words = all_words(node.items)
    if "return" in words:
        return False
    places = unknown_code.places_named(walk, words)
    values = [walk.read(place) for place in places]
    if not _only_computes(walk, node, values) and not _is_blind(walk, node, values):
        return False
    changed = assigned_names(node.items) | passed_names(node.items)
    result = walk.paths.unknown("run-time", "", *(values if "sizeof" in words else ()))
    for place in unknown_code.places_named(walk, changed):
        old = walk.read(place)
        if not any(map(is_pointer, alternatives_of(old))) and not unknown_code.holds_tensors(old):
            unknown_code.forget(walk, place, result)
    return True


def _only_computes(walk: Walk, node: tree.Loop | tree.RangeLoop, values: list[Value]) -> bool:
    has_pointer = any(is_pointer(one) for value in values for one in alternatives_of(value))
    if not has_pointer or "this" in walk.frame.variables:
        return False
    data = [value for value in values if not isinstance(value, ElementType)]
    is_given_numbers = all(unknown_code.is_plain_data(walk, value) for value in data)
    return is_given_numbers and walk.is_plain(node, walk.frame.context)


def _is_blind(walk: Walk, node: tree.Loop | tree.RangeLoop, values: list[Value]) -> bool:
    if not walk.is_blind(node, walk.frame.context.file, values):
        return False
    assigned = unknown_code.places_named(walk, assigned_names(node.items))
    # A list may be filled with the tensors that the loop has.
    lists = [one for value in values for one in alternatives_of(value) if isinstance(one, Items)]
    if any(unknown_code.holds_tensors(one) for one in lists):
        return False
    return all(unknown_code.is_number(walk.read(place)) for place in assigned)


def loop(walk: Walk, node: tree.Loop) -> None:
    walk.paths.place = node.place
    if _is_skipped(walk, node):
        return
    with walk.block():
        if node.setup:
            walk.run(node.setup)
        with _Rounds(walk, node) as rounds:
            _run_rounds(walk, node, rounds)


def _run_rounds(walk: Walk, node: tree.Loop, rounds: _Rounds) -> None:
    paths = walk.paths

    def test() -> None:
        paths.place = node.place
        rounds.leave_unless(walk.condition(node.condition))

    def run_round() -> None:
        rounds.run_body()
        if node.step and paths.alive:
            walk.run(node.step)

    def later_round() -> None:
        test()
        run_round()

    if node.tests_first:
        test()
    elif isinstance(node.condition, tree.Literal) and not node.condition.value:
        rounds.run_body()  # `do { ... } while (0)`
        return
    if _has_known_bounds(walk, node) and _matters_to_dtypes(walk, node):
        for _ in range(_MAX_EXACT_ROUNDS):
            if paths.alive:
                run_round()
                test()
    if paths.alive:
        rounds.summarise(run_round, later_round)
    if isinstance(node.condition, tree.Literal):
        rounds.drop_endless_runs()


def _has_known_bounds(walk: Walk, node: tree.Loop) -> bool:
    condition = node.condition
    if not isinstance(condition, tree.Binary) or not walk.paths.alive:
        return False
    sides = [walk.value(condition.left), walk.value(condition.right)]
    if not isinstance(sides[0], int) or not isinstance(sides[1], int):
        return False
    return abs(sides[0] - sides[1]) <= _MAX_EXACT_ROUNDS


def range_loop(walk: Walk, node: tree.RangeLoop) -> None:
    walk.paths.place = node.place
    if _is_skipped(walk, node):
        return
    value, place = walk.argument(node.collection)
    walk.paths.each(value, partial(_over_collection, walk, node, place))


def _over_collection(walk: Walk, node: tree.RangeLoop, place: Place | None, items: Value) -> None:
    def run_with(rounds: _Rounds, item: Value, index: int | None) -> None:
        with walk.block():
            is_stored = place is not None and isinstance(items, Items) and index is not None
            item_place = place._replace(path=(*place.path, index)) if place and is_stored else None
            own = item_place or walk.new_variable(item)
            statements.declare(walk, node.variable, Argument(item, own))
            rounds.run_body()
            changed.append(walk.read(own))

    def run_all_items(rounds: _Rounds, goes_on: Runs) -> None:
        rounds.leave_unless(goes_on)
        for item in possible:
            run_with(rounds, item, None)

    changed: list[Value] = []
    possible = items.values if isinstance(items, Items) else (walk.part(items, None),)
    with _Rounds(walk, node) as rounds:
        if isinstance(items, Items) and items.is_exact and len(possible) <= 4 * _MAX_EXACT_ROUNDS:
            for index, item in enumerate(possible):
                run_with(rounds, item, index)
            return
        rounds.summarise(
            lambda: run_all_items(rounds, ALL_RUNS),
            lambda: run_all_items(rounds, walk.paths.ask(CHOSEN_BY_CALLER)),
        )
    if place and isinstance(items, Items) and set(changed[: len(possible)]) - {*possible, None}:
        # The body has changed each item through a reference.
        walk.write(place, Items(tuple(dict.fromkeys(changed[: len(possible)])), is_exact=False))
