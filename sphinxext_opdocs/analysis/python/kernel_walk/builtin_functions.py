"""Python's built-in functions, and the methods of strings."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    NOTHING,
    RUN_TIME,
    SIZE,
    Choice,
    Items,
    Tensor,
    Unknown,
    Value,
    is_constant,
    is_dtype,
    is_integer,
)
from sphinxext_opdocs.analysis.python.kernel_walk import (
    comparisons,
    containers,
    dtype_values,
    reflection,
    tensors,
    torch_operators,
    triton_blocks,
    unknown_code,
)
from sphinxext_opdocs.analysis.python.kernel_walk.comparisons import plain
from sphinxext_opdocs.analysis.python.kernel_walk.python_values import (
    Call,
    Table,
)
from sphinxext_opdocs.analysis.python.kernel_walk.walk import Walk

#: A longer ``range`` is walked once for all its rounds.
_MAX_EXACT_RANGE = 8
_MAX_TEXT_LENGTH = 1000
_TEXT_METHODS = frozenset(
    "lower upper strip lstrip rstrip startswith endswith replace removeprefix removesuffix split "
    "rsplit partition rpartition format".split()
)
#: A cap on a size that is at least this is a limit of the hardware, and no test of the dtype.
_HIGH_LIMIT = 1024


def call_builtin(walk: Walk, name: str, call: Call) -> Value:
    """None if the function is not known, or not with such arguments."""
    if name == "print":
        return NOTHING
    if name == "dict":
        content = Table(tuple(call.keywords), tuple(call.keywords.values()))
        start = containers.updated(walk, Table(), call.get(0, default=Table()))
        return walk.new_mutable("dict", containers.updated(walk, start, content))
    function = _FUNCTIONS.get(name)
    is_plain = not call.is_incomplete and call.keywords.keys() <= {"strict"}
    return function(walk, name, call.arguments) if function and is_plain else None


def computed(walk: Walk, function: Callable[..., Any], values: Sequence[Value]) -> Value:
    """The result of a pure function on numbers or text, which may not be known."""
    paths = walk.paths
    values = [plain(walk, value) for value in values]
    choices = sum(isinstance(value, Choice) for value in values)
    if choices and choices < 3 and not any(isinstance(value, Unknown) for value in values):
        return paths.each_of(values, partial(computed, walk, function))
    given: list[Any] = [getattr(value, "values", value) for value in values]
    flat = [one for value in values for one in getattr(value, "values", [value])]
    if all(map(is_constant, flat)) and all(getattr(one, "is_exact", True) for one in values):
        try:
            result = function(*given)
        except (ArithmeticError, ValueError, TypeError, LookupError, AttributeError):
            return walk.doubtful("unknown-value", "")
        if isinstance(result, (list, tuple)):
            return Items(tuple(result))
        if is_constant(result) and len(str(result)) <= _MAX_TEXT_LENGTH:
            return result  # type: ignore[no-any-return]
    return derived(walk, flat)


def derived(walk: Walk, values: Sequence[Value]) -> Unknown:
    """A number or a text that comes from *values* in some way."""
    paths = walk.paths
    unknowns = [value for value in values if isinstance(value, Unknown)]
    if doubtful := [one for one in unknowns if unknown_code.is_doubtful(one)]:
        return Unknown(doubtful[0].doubt, paths.subjects(*values))
    if subjects := paths.subjects(*values):
        return Unknown(paths.doubt("computed-from-dtype"), subjects)
    return Unknown(None if any(one.doubt is None for one in unknowns) else RUN_TIME)


def call_on_text(walk: Walk, text: Value, name: str, call: Call) -> Value:
    if name in _TEXT_METHODS and not call.keywords:
        values = [text, *(text_of(walk, one) if is_dtype(one) else one for one in call.arguments)]
        return computed(walk, getattr(str, name), values)
    return derived(walk, [Unknown(RUN_TIME), text, *call.values])


def text_of(walk: Walk, value: Value) -> Value:
    """``str(value)``."""
    if isinstance(value, Choice):
        return walk.paths.merged([(runs, text_of(walk, one)) for runs, one in value.alternatives])
    if is_dtype(value):
        return dtype_values.text_of(walk, value)
    return str(value) if is_constant(value) else derived(walk, [plain(walk, value)])


def _number(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    def of_one(value: Value) -> Value:
        if isinstance(value, Tensor) and name == "abs":
            return torch_operators.call_torch(walk, name, Call(name, (value,), {}))
        number = tensors.as_number(walk, value) if isinstance(value, Tensor) else value
        if triton_blocks.is_on_device(number):
            return walk.doubtful("triton-call", name, number)
        if name == "int" and is_integer(number) and not isinstance(number, bool):
            return number
        result = computed(walk, getattr(builtins, name), [number, *values[1:]])
        if isinstance(result, Unknown) and not result.subjects:
            is_positive = getattr(number, "is_positive", False) and name != "divmod"
            return replace(result, is_positive=is_positive, is_integer=name == "int")
        return result

    return walk.paths.each(plain(walk, values[0]), of_one) if values else 0


def _extreme(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    """``min``, ``max`` and ``sum``."""
    if any(map(triton_blocks.is_on_device, values)):
        return triton_blocks.call_function(walk, f"{name}imum", Call(name, tuple(values), {}))

    def of_items(items: Value) -> Value:
        numbers = [plain(walk, one) for one in getattr(items, "values", [items])]
        if name == "min" and any(isinstance(one, Unknown) and not one.doubt for one in numbers):
            numbers = [SIZE if _is_high_limit(one) else one for one in numbers]
        if unknown_code.concerns_dtypes(walk, *map(_unless_number, numbers)) or not numbers:
            return walk.doubtful("unknown-value", name, *numbers) if numbers else 0
        if not getattr(items, "is_exact", False):
            return containers.one_item(walk, containers.any_number_of([*numbers, SIZE]))
        if all(map(is_constant, numbers)):
            return computed(walk, getattr(builtins, name), [Items(tuple(numbers))])
        return reduce(partial(walk.operations.calculate, "+" if name == "sum" else name), numbers)

    if len(values) != 1 and name != "sum":
        return of_items(Items(tuple(values)))
    return (
        walk.paths.each(containers.items_of(walk, values[0]), of_items)
        if len(values) == 1
        else None
    )


def _is_high_limit(value: Value) -> bool:
    """True of ``65536 // x.element_size()``. In every dtype, a small input stays below that."""
    if not isinstance(value, Choice):
        return False
    known = [one for _, one in value.alternatives if not _has_no_size(one)]
    return bool(known) and all(isinstance(one, int) and one >= _HIGH_LIMIT for one in known)


def _has_no_size(value: Value) -> bool:
    """Whether it stands for a number in the dtypes whose element size is not known."""
    doubt = value.doubt if isinstance(value, Unknown) else None
    return doubt is not None and doubt.cause == "computed-from-dtype"


def _unless_number(value: Value) -> Value:
    is_flag = isinstance(value, Choice) and all(
        isinstance(one, bool) for _, one in value.alternatives
    )
    return None if is_flag else value


def _length(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    def of_one(content: Value) -> Value:
        if isinstance(content, Tensor):
            return SIZE
        items = Items(content.keys) if isinstance(content, Table) else content
        if isinstance(items, str) or (isinstance(items, Items) and items.is_exact):
            is_set = getattr(values[0], "kind", "") == "set" and isinstance(items, Items)
            if is_set and isinstance(items, Items) and not containers.is_concrete(items):
                return _count_distinct(walk, items.values)
            return len(items if isinstance(items, str) else items.values)
        if not isinstance(items, Items):
            return replace(derived(walk, [items]), is_integer=not walk.paths.subjects(items))
        if getattr(values[0], "kind", "") == "set":
            return (
                1
                if len(items.values) == 1 and is_dtype(items.values[0])
                else derived(walk, items.values)
            )
        match items.identity:
            case (shape, "sizes", ()):
                return Unknown(identity=(shape, "dim", ()), is_integer=True)
        has_tensors = any(isinstance(one, Tensor) for one in items.values)
        identity = items.identity and ((items.identity, "len"),)
        return Unknown(None, identity=identity, is_positive=has_tensors, is_integer=True)

    return walk.paths.each(plain(walk, values[0]), of_one) if len(values) == 1 else None


def _count_distinct(walk: Walk, values: Sequence[Value]) -> Value:
    """``len({a.dtype, b.dtype})``."""
    count: Value = 0
    for index, value in enumerate(values):
        is_repeated = comparisons.contains(walk, Items(tuple(values[:index])), value)
        is_new = walk.paths.either_way(is_repeated, lambda: 0, lambda: 1)
        count = walk.operations.calculate("+", count, is_new)
    return count


def _collection(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    items = containers.items_of(walk, values[0]) if values else Items(())

    def arranged(one: Value) -> Value:
        assert isinstance(one, Items)
        if name in ("set", "frozenset"):
            return containers.as_set(one)
        if name == "sorted" and len(one.values) > 1:
            return containers.any_number_of(one.values)
        return Items(one.values[::-1], one.is_exact) if name == "reversed" else one

    items = walk.paths.each(items, arranged) if walk.paths.alive else None
    if name in ("tuple", "reversed"):
        return items
    return walk.new_mutable("set" if name.endswith("set") else "list", items)


def _range(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    paths = walk.paths
    bounds = [plain(walk, value) for value in values]
    numbers = [bound for bound in bounds if isinstance(bound, int)]
    if len(numbers) == len(bounds) and 0 < len(numbers) < 4 and numbers[2:] != [0]:
        rounds = range(*numbers)[: _MAX_EXACT_RANGE + 1]
        if len(rounds) <= _MAX_EXACT_RANGE:
            return Items(tuple(rounds))
    counter = Unknown(RUN_TIME, paths.subjects(*bounds), is_integer=True)
    some = containers.any_number_of([counter])
    start, stop = bounds[:2] if len(bounds) > 1 else (0, bounds[0] if bounds else 0)
    is_certain = len(numbers) == len(bounds) or (start == 0 and getattr(stop, "is_positive", False))
    if is_certain or walk.frame.is_triton:
        return some
    return paths.either_way(paths.ask(counter), lambda: some, lambda: Items(()))


def _zipped(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    def of_items(all_items: list[Any]) -> Value:
        if not all(items.is_exact for items in all_items):
            counter = [Unknown(RUN_TIME, is_integer=True)] if name == "enumerate" else []
            return containers.any_number_of(
                [Items((*counter, *(containers.one_item(walk, one) for one in all_items)))]
            )
        columns = [items.values for items in all_items]
        if name == "enumerate":
            return Items(tuple(map(Items, enumerate(columns[0]))))
        return Items(tuple(map(Items, zip(*columns, strict=False))))

    if name == "enumerate" and len(values) != 1:
        return None
    all_items = [containers.items_of(walk, value) for value in values]
    return walk.paths.each_of(all_items, of_items) if walk.paths.alive else None


def _mapped(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    def of_items(items: Any) -> Value:
        return Items(tuple(walk.apply(values[0], one) for one in items.values), items.is_exact)

    if len(values) != 2:
        return None
    items = containers.items_of(walk, values[1])
    return walk.paths.each(items, of_items) if walk.paths.alive else None


def _any_or_all(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    sets = walk.sets

    def holds(items: Any) -> Runs:
        if not items.is_exact and len(items.values) > 1:
            return walk.paths.ask(walk.paths.unknown("unknown-value", name, items))
        answers = [comparisons.truth(walk, one) for one in items.values]
        if name == "any":
            return reduce(sets.either, answers, NO_RUNS)
        return reduce(sets.both, answers, ALL_RUNS)

    items = containers.items_of(walk, values[0]) if values else None
    return walk.paths.boolean(walk.paths.select(items, holds)) if items else None


def _truth(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    return walk.paths.boolean(comparisons.truth(walk, values[0])) if values else False


def _text(walk: Walk, name: str, values: Sequence[Value]) -> Value:
    return text_of(walk, values[0]) if values else ""


_FUNCTIONS: dict[str, Callable[[Walk, str, Sequence[Value]], Value]] = {
    **dict.fromkeys(["int", "float", "abs", "round", "divmod"], _number),
    **dict.fromkeys(["min", "max", "sum"], _extreme),
    **dict.fromkeys(["tuple", "list", "set", "frozenset", "sorted", "reversed"], _collection),
    **dict.fromkeys(["zip", "enumerate"], _zipped),
    **dict.fromkeys(["any", "all"], _any_or_all),
    **dict.fromkeys(["getattr", "hasattr"], reflection.attribute_by_name),
    "isinstance": reflection.is_instance,
    "len": _length,
    "range": _range,
    "map": _mapped,
    "bool": _truth,
    "str": _text,
}
