"""Tuples, lists, sets and dicts: their items, their methods, and going through them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.kernels.arguments import item_at
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    SIZE,
    Choice,
    Dtype,
    Items,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_constant,
)
from sphinxext_opdocs.analysis.python.kernel_walk import comparisons, unknown_code
from sphinxext_opdocs.analysis.python.kernel_walk.comparisons import plain
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Imported,
    Member,
    Mutable,
    Slice,
    Table,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

#: A longer list is only known by the values that are in it.
_MAX_ITEMS = 256


def any_number_of(values: Iterable[Value]) -> Items:
    """A sequence of unknown length, each of whose items is one of *values*."""
    return Items(tuple(dict.fromkeys(values)), is_exact=False)


def part_of(walk: Walk, whole: Value, text: str = "") -> Unknown:
    """An item of something that is not understood. It may be a tensor, and so is doubtful."""
    if isinstance(whole, Unknown) and whole.doubt:
        return Unknown(whole.doubt, whole.subjects)
    if isinstance(whole, Unknown) and whole.identity in walk.never_none:
        return Unknown()
    return walk.paths.unknown("unknown-value", text, whole)


def items_of(walk: Walk, iterable: Value) -> Value:
    """What a loop over *iterable* gets, as ``Items`` or a choice of those."""
    content = plain(walk, iterable)
    if isinstance(content, Choice):
        return walk.paths.each(content, partial(items_of, walk))
    if isinstance(content, Items):
        return content
    if isinstance(content, Table):
        return Items(content.keys)
    if isinstance(content, str) and len(content) <= _MAX_ITEMS:
        return Items(tuple(content))
    if isinstance(content, Unknown) and content.doubt is None:
        return any_number_of([Unknown()])  # an optional list of numbers
    if unknown_code.concerns_dtypes(walk, content):
        walk.doubtful("unknown-value", "for", content)
    # It may also be empty.
    item = part_of(walk, content, "for")
    return walk.paths.either_way(
        walk.paths.ask(item), lambda: any_number_of([item]), lambda: Items(())
    )


def joined(parts: Sequence[Items]) -> Items:
    values = tuple(value for part in parts for value in part.values)
    is_exact = all(part.is_exact for part in parts) and len(values) <= _MAX_ITEMS
    return Items(values) if is_exact else any_number_of(values)


def as_set(items: Items) -> Items:
    """Without repeats. How many different items there are is only known for constants."""
    distinct = tuple(dict.fromkeys(items.values))
    return replace(items, values=distinct, identity=None)


def is_concrete(value: Value) -> bool:
    """Whether it equals another such value exactly if it is the same to us."""
    if isinstance(value, Items):
        return value.is_exact and all(map(is_concrete, value.values))
    return is_constant(value) or isinstance(value, (Dtype, Symbol, Member, Imported))


def one_item(walk: Walk, items: Items) -> Value:
    """An item at a position that is not known."""
    distinct = list(dict.fromkeys(items.values))
    if len(distinct) == 1:
        return distinct[0]
    if all(isinstance(one, (int, float, Unknown)) for one in distinct):
        doubts = [one.doubt for one in distinct if isinstance(one, Unknown)]
        if not any(map(unknown_code.is_doubtful, distinct)):
            are_sizes = all(one == SIZE or getattr(one, "is_positive", False) for one in distinct)
            doubt = None if None in doubts else RUN_TIME
            return SIZE if are_sizes else Unknown(doubt, walk.paths.subjects(*distinct))
    tensors = [one for one in distinct if isinstance(one, Tensor)]
    if len(tensors) == len(distinct) and len({(one.dtype, one.device) for one in tensors}) == 1:
        return Tensor(tensors[0].dtype, tensors[0].device)
    return walk.paths.unknown("unknown-value", "[]", *distinct)


def rounds_of(walk: Walk, items: Items) -> Sequence[Value]:
    """The values to walk a loop's body with. One that may not be there must not fail a run."""
    return items.values if items.is_exact or len(items.values) < 2 else [one_item(walk, items)]


# Items


def item(walk: Walk, container: Value, key: Value) -> Value:
    """``container[key]``, where *container* is no tensor."""
    paths = walk.paths
    content = plain(walk, container)
    if isinstance(content, Choice):
        return paths.each(content, lambda one: _item(walk, container, one, key))
    return _item(walk, container, content, key)


def _item(walk: Walk, container: Value, content: Value, key: Value) -> Value:
    if isinstance(content, Table):
        return look_up(walk, content, key, lambda: walk.fail(Imported("builtins.KeyError")))
    if isinstance(content, (Items, str)) and isinstance(key, Choice):
        return walk.paths.each(key, partial(_item, walk, container, content))
    if isinstance(content, str):
        characters = _item(walk, None, Items(tuple(content)), key)
        if isinstance(characters, Items):
            is_known = characters.is_exact
            return "".join(map(str, characters.values)) if is_known else Unknown(RUN_TIME)
        return characters
    if isinstance(content, Items) and isinstance(key, Slice):
        part = _sliced(content, key)
        return walk.new_mutable("list", part) if isinstance(container, Mutable) else part
    if isinstance(content, Items):
        return _at(walk, content, plain(walk, key))
    if unknown_code.concerns_dtypes(walk, content, key):
        doubt = content.doubt if isinstance(content, Unknown) else None
        if doubt and doubt is not RUN_TIME:
            return walk.doubtful(doubt.cause, doubt.text, content, key)
        return walk.doubtful("unknown-value", "[]", content, key)
    return Unknown() if _is_chosen(content) else part_of(walk, content, "[]")


def _is_chosen(value: Value) -> bool:
    return isinstance(value, Unknown) and value.doubt is None


def _at(walk: Walk, items: Items, index: Value) -> Value:
    if not isinstance(index, int):
        found = one_item(walk, items)
        if walk.paths.subjects(index):
            return walk.doubtful("unknown-value", "[]", found, index)
        return found
    if not items.is_exact:
        found = item_at(walk.paths, items, index) or one_item(walk, items)
        if isinstance(found, Unknown) and items.identity and found.doubt is None:
            match items.identity:
                case (owner, "sizes", ()):
                    return replace(found, identity=(owner, "size", (index,)))
                case (owner, "stride", ()):
                    return replace(found, identity=(owner, "stride", (index,)))
            return replace(found, identity=((items.identity, index),))
        return found
    if -len(items.values) <= index < len(items.values):
        return walk.paths.simplified(items.values[index])
    walk.fail(Imported("builtins.IndexError"))
    return None


def _sliced(items: Items, key: Slice) -> Items:
    given = (key.lower, key.upper, key.step)
    are_known = all(isinstance(one, int) or one == NOTHING for one in given) and key.step != 0
    if items.is_exact and are_known:
        return Items(items.values[slice(*(one if isinstance(one, int) else None for one in given))])
    return any_number_of(items.values)


def look_up(walk: Walk, table: Table, key: Value, if_missing: Callable[[], Value]) -> Value:
    sets = walk.sets
    remaining = ALL_RUNS
    branches = []
    for candidate, value in zip(table.keys, table.values, strict=True):
        if remaining and (is_this := comparisons.equal(walk, key, candidate)):
            branches.append((sets.both(remaining, is_this), partial(walk.paths.simplified, value)))
            remaining = sets.without(remaining, is_this)
    return walk.paths.fork([*branches, (remaining, if_missing)])


def with_entry(walk: Walk, table: Value, key: Value, value: Value) -> Value:
    """The content of a dict after ``table[key] = value``."""
    if isinstance(table, Choice):
        return walk.paths.each(table, lambda one: with_entry(walk, one, key, value))
    if not isinstance(table, Table) or not is_concrete(key):
        return walk.paths.unknown("unknown-value", "dict", table, key, value)
    entries = {**dict(zip(table.keys, table.values, strict=True)), key: value}
    return Table(tuple(entries), tuple(entries.values()))


def updated(walk: Walk, table: Value, other: Value) -> Value:
    """The content of a dict after ``table.update(other)``."""

    def with_entries(source: Value) -> Value:
        pairs: list[tuple[Value, ...]] = []
        if isinstance(source, Table):
            pairs = list(zip(source.keys, source.values, strict=True))
        elif isinstance(source, Items) and source.is_exact:
            pairs = [getattr(pair, "values", ()) for pair in source.values]
        if not isinstance(source, (Table, Items)) or any(len(pair) != 2 for pair in pairs):
            return walk.paths.unknown("unknown-value", "dict", table, source)
        if isinstance(source, Items) and not source.is_exact:
            return walk.paths.unknown("unknown-value", "dict", table, source)
        result = table
        for key, value in pairs:
            result = with_entry(walk, result, key, value)
        return result

    return walk.paths.each(plain(walk, other), with_entries)


def set_item(walk: Walk, container: Value, key: Value, value: Value) -> None:
    """``container[key] = value``, where *container* is no tensor."""
    if not isinstance(container, Mutable):
        if unknown_code.concerns_dtypes(walk, container):
            walk.doubtful("unknown-value", "[]", container, key, value)
        unknown_code.forget(walk, walk.paths.unknown("unknown-value", "[]"), container, value)
        return

    def changed(content: Value) -> Value:
        if not isinstance(content, Items):
            return with_entry(walk, content, key, value)
        values = list(content.values)
        if content.is_exact and isinstance(key, int) and -len(values) <= key < len(values):
            values[key] = value
            return Items(tuple(values))
        if isinstance(key, Slice):
            return walk.paths.unknown("unknown-value", "[]", content, value)
        return any_number_of([*values, value])

    walk.write(container.cell, walk.paths.each(walk.read(container.cell), changed))


def extend(walk: Walk, container: Mutable, more: Value) -> None:
    """Add ``Items``, or a choice of those, to a list or a set."""

    def extended(both: list[Value]) -> Value:
        old, new = both
        if not isinstance(old, Items) or not isinstance(new, Items):
            return walk.paths.unknown("unknown-value", container.kind, old, new)
        result = joined([old, new])
        return as_set(result) if container.kind == "set" else result

    walk.write(container.cell, walk.paths.each_of([walk.read(container.cell), more], extended))


# Methods


def call_method(walk: Walk, receiver: Value, name: str, call: Call) -> Value:
    """A method of a tuple, a list, a set or a dict. None if it is not known."""
    if isinstance(receiver, Mutable):
        is_dict = receiver.kind == "dict"
        if name in ("append", "add") and len(call.arguments) == 1:
            extend(walk, receiver, Items(call.arguments))
            return NOTHING
        if name in ("extend", "update") and not is_dict and len(call.arguments) == 1:
            extend(walk, receiver, items_of(walk, call.arguments[0]))
            return NOTHING
        if name == "update" and is_dict:
            keywords = Table(tuple(call.keywords), tuple(call.keywords.values()))
            for source in (*call.arguments, keywords):
                walk.write(receiver.cell, updated(walk, walk.read(receiver.cell), source))
            return NOTHING
        if name == "copy":
            return walk.new_mutable(receiver.kind, walk.read(receiver.cell))
    content = plain(walk, receiver)
    return walk.paths.each(content, lambda one: _method(walk, receiver, one, name, call))


def _method(walk: Walk, receiver: Value, content: Value, name: str, call: Call) -> Value:
    if isinstance(content, Table) and isinstance(receiver, Mutable):
        key = call.get(0)
        if name == "get":
            return look_up(walk, content, key, lambda: call.get(1, default=NOTHING))
        if name in ("keys", "values"):
            return Items(content.keys if name == "keys" else content.values)
        if name == "items":
            return Items(tuple(map(Items, zip(content.keys, content.values, strict=True))))
        if name in ("pop", "setdefault") and is_concrete(key):
            entries = dict(zip(content.keys, content.values, strict=True))
            if name == "pop" and key not in entries and len(call.arguments) < 2:
                walk.fail(Imported("builtins.KeyError"))
            result = getattr(entries, name)(key, call.get(1, default=NOTHING))
            walk.write(receiver.cell, Table(tuple(entries), tuple(entries.values())))
            return result  # type: ignore[no-any-return]
    if isinstance(content, Items) and name == "numel":
        return SIZE
    doubt = walk.paths.doubt("unknown-value", call.name)
    if isinstance(content, Unknown) and unknown_code.is_doubtful(content):
        doubt = content.doubt or doubt
    return unknown_code.call_unknown(walk, receiver, call, doubt)
