"""The standard library's lists, tuples and optionals, and the functions that work on them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Argument,
    Call,
    Closure,
    FunctionName,
    Place,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.library_types import MAP
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Walk, constant
from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    NOTHING,
    SIZE,
    UNDEFINED_TENSOR,
    Items,
    Symbol,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
)

#: The result of a function that is known and returns nothing of interest.
_DONE = Items(())
#: What ``find`` returns if it finds nothing. It is equal to the list's ``end()``.
NOT_FOUND = Symbol("iterator", "not found")

RETURNS_ITS_ARGUMENT = frozenset(["move", "forward", "as_const", "cref"])
_MAKES_TUPLE = frozenset(["make_tuple", "make_pair", "forward_as_tuple", "tie"])
#: These call their last argument, or the last function among them, with a part of a range.
RUNS_IN_PARALLEL = frozenset(["parallel_for", "parallel_reduce", "call_once"])
_ITERATORS = frozenset(["begin", "end", "cbegin", "cend", "rbegin", "rend", "data"])
_MAX_COUNTED_ITEMS = 8


def function(walk: Walk, call: Call) -> Value:
    """The result, or None if the function is not one of these."""
    name, values = call.name, call.values
    if name in _MAKES_TUPLE:
        return Items(tuple(values))
    if name in ("abort", "exit", "terminate", "rethrow_exception"):
        walk.paths.keep(NO_RUNS)
        return _DONE
    if not values:
        return None
    first = call.arguments[0]
    if name in RETURNS_ITS_ARGUMENT and len(values) == 1:
        return first.value
    if name == "ref" and first.place:
        return Address(first.place)
    if name in ("swap", "exchange") and len(values) == 2:
        return _swap(walk, name, *call.arguments)
    if name in ("min", "max") and len(values) == 2 and not _any_tensor(values):
        return walk.operations.calculate(name, *values)
    if name in RUNS_IN_PARALLEL:
        return _run_in_parallel(walk, call)
    if name == "invoke":
        return _or_done(walk.call(first.value, Call(name, (), call.arguments[1:])))
    if name == "irange":
        return _range(walk, values)
    if name in _ITERATORS and isinstance(first.value, Items):
        return _iterator(first)
    if name == "transform" and len(values) == 4 and isinstance(first.value, Address):
        return _transform(walk, first.value, *values[2:])
    if len(values) == 3 and isinstance(first.value, Address) and isinstance(values[1], Address):
        return _algorithm(walk, name, first.value, values[2])
    return None


def _or_done(result: Value) -> Value:
    return _DONE if result is None else result


def _any_tensor(values: list[Value]) -> bool:
    return any(isinstance(one, Tensor) for value in values for one in alternatives_of(value))


def _swap(walk: Walk, name: str, one: Argument, other: Argument) -> Value:
    if one.place is None or (name == "swap" and other.place is None):
        return None
    walk.write(one.place, other.value)
    if name == "swap" and other.place:
        walk.write(other.place, one.value)
    return _or_done(one.value)


def _run_in_parallel(walk: Walk, call: Call) -> Value:
    functions = [value for value in call.values if isinstance(value, (Closure, FunctionName))]
    if not functions:
        return None
    first = functions[0]
    count = len(first.function.parameters) if isinstance(first, Closure) else 2
    bounds = [Argument(0), Argument(SIZE), Argument(CHOSEN_BY_CALLER)]
    walk.call(first, Call(call.name, (), bounds[:count]))
    return CHOSEN_BY_CALLER


def _range(walk: Walk, bounds: list[Value]) -> Value:
    """``c10::irange``"""
    start, end = bounds if len(bounds) == 2 else (0, bounds[0])
    if isinstance(start, int) and isinstance(end, int) and end - start <= _MAX_COUNTED_ITEMS:
        return Items(tuple(range(start, end)))
    counter = Items((walk.paths.unknown("run-time", "irange"),), is_exact=False)
    has_items = walk.operations.compare("<", start, end)
    return walk.paths.either_way(has_items, lambda: counter, lambda: Items(()))


def _iterator(owner: Argument) -> Address:
    place = owner.place or constant(owner.value)
    return Address(Place(place.cell, (*place.path, None), place.is_const))


def _transform(walk: Walk, source: Address, target: Value, function: Value) -> Value:
    """``transform(list.begin(), list.end(), other.begin(), function)``"""
    if not isinstance(target, Address) or target.place.path[-1:] != (None,):
        return None
    result = walk.call(function, Call("transform", (), [Argument(walk.read(source.place))]))
    walk.write(target.place._replace(path=target.place.path[:-1]), Items((result,), is_exact=False))
    return _DONE


def _algorithm(walk: Walk, name: str, iterator: Address, last: Value) -> Value:
    """``name(list.begin(), list.end(), last)``"""
    paths, sets = walk.paths, walk.sets
    items = walk.read(iterator.place._replace(path=iterator.place.path[:-1]))
    if not isinstance(items, Items):
        return None
    if name in ("find", "count"):
        return _search(walk, name, items, last)
    if name not in ("all_of", "any_of", "none_of", "for_each"):
        return None
    decided = NO_RUNS  # the runs in which an earlier item has settled the answer
    for item in items.values:
        test = partial(walk.call, last, Call(name, (), [Argument(item)]))
        result = paths.either_way(decided, lambda: name != "all_of", test)
        if name != "for_each":
            holds = walk.operations.truth(result)
            decided = sets.complement(holds) if name == "all_of" else holds
    return paths.boolean(decided if name == "any_of" else sets.complement(decided))


def _search(walk: Walk, name: str, items: Items, wanted: Value) -> Value:
    """``find``, ``count`` or ``contains``, or ``at`` of a map."""
    sets = walk.sets
    is_there = NO_RUNS
    found: list[tuple[Runs, Value]] = []
    for item in items.values:
        key = walk.part(item, 0) if items.identity == MAP else item
        runs = sets.without(walk.operations.compare("==", wanted, key), is_there)
        found.append((runs, walk.part(item, 1) if name == "at" else Address(constant(item))))
        is_there = sets.either(is_there, runs)
    if name == "at":
        walk.paths.keep(is_there)
        return _or_done(walk.paths.merged(found))
    if name == "find":
        return walk.paths.merged([*found, (sets.complement(is_there), NOT_FOUND)])
    return walk.paths.boolean(is_there)


def method_of_list(walk: Walk, items: Items, call: Call, place: Place | None) -> Value:
    """The result, or None if the method is not known."""
    name, values = call.name, call.values
    length: Value = len(items.values)
    if not items.is_exact:
        length = replace(SIZE, identity=items.identity and ("length", items.identity))
    if name == "size":
        return length
    if name == "empty":
        return length == 0
    if name in ("vec", "slice") or (name == "value" and not values):
        return items if name != "slice" else Items(items.values, is_exact=False)
    if name == "data" and all(isinstance(value, (int, Unknown)) for value in items.values):
        return walk.any_number_of(list(items.values))
    if name in _ITERATORS:
        return _iterator(Argument(items, place))
    if name in ("at", "get") and items.identity != MAP and len(values) == 1:
        return walk.part(items, values[0] if isinstance(values[0], int) else None)
    if name in ("front", "back"):
        return walk.part(items, 0 if name == "front" else -1)
    if name in ("find", "count", "contains", "at") and len(values) == 1:
        return _search(walk, name, items, values[0])
    if name in ("reserve", "shrink_to_fit"):
        return _DONE
    if name == "equals":
        return walk.paths.boolean(walk.operations.compare("==", items, values[0]))
    changed = _changed_list(walk, items, call)
    if changed is None or place is None:
        return None
    walk.write(place, changed)
    return _DONE


def _changed_list(walk: Walk, items: Items, call: Call) -> Items | None:
    name, values = call.name, call.values
    if items.identity == MAP:
        return None
    if name == "emplace_back" and not values:
        values = [UNDEFINED_TENSOR]
    if name in ("push_back", "emplace_back", "insert") and len(values) == 1:
        # A loop that is walked once for all its rounds may add any number of items.
        if items.is_exact and walk.changes is None:
            return Items((*items.values, values[0]))
        return Items(tuple(dict.fromkeys([*items.values, values[0]])), is_exact=False)
    if name == "insert" and len(values) == 3 and isinstance(values[1], Address):
        added = walk.read(values[1].place)
        return Items(tuple(dict.fromkeys([*items.values, added])), is_exact=False)
    if name == "insert" and values and not isinstance(values[-1], Address):
        return Items(tuple(dict.fromkeys([*items.values, values[-1]])), is_exact=False)
    if name == "erase":
        return Items(items.values, is_exact=False)
    if name == "clear":
        return Items(())
    if name == "pop_back":
        return Items(items.values[:-1]) if items.is_exact else items
    if name == "resize" and items.values and all(isinstance(one, Unknown) for one in items.values):
        return Items(items.values, is_exact=False)
    if name == "resize":
        return Items((*items.values, values[1] if values[1:] else UNDEFINED_TENSOR), is_exact=False)
    return None


def method_of_optional(walk: Walk, value: Value, call: Call) -> Value:
    """For an optional that holds no tensor. None if the method is not one of an optional's."""
    if call.name not in ("has_value", "value", "value_or"):
        return None
    is_given = walk.operations.is_given(value)
    if call.name == "has_value":
        return walk.paths.boolean(is_given)
    if call.name == "value_or" and call.values:
        return walk.paths.either_way(is_given, lambda: value, lambda: call.values[0])
    if not isinstance(value, Unknown):
        walk.paths.keep(is_given)
    return NOTHING if value is None else value
