"""Making one value of several that differ only in what says nothing about dtypes.

After ``x.dim() == 2 ? x.unsqueeze(0) : x``, later code need not be walked for both tensors.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

from sphinxext_opdocs.analysis.cpp.kernel_walk.unknown_code import holds_tensors
from sphinxext_opdocs.analysis.kernels.paths import Paths
from sphinxext_opdocs.analysis.kernels.runs import Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    UNDEFINED_TENSOR,
    Choice,
    Items,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_integer,
)


def blurred(paths: Paths, choice: Choice) -> list[tuple[Runs, Value]]:
    """The alternatives, with one value in place of those that need not be told apart."""
    groups: dict[Hashable, list[tuple[Runs, Value]]] = {}
    for runs, value in choice.alternatives:
        groups.setdefault(_kind_of(paths, runs, value), []).append((runs, value))
    fewer = []
    for pairs in groups.values():
        stand_in = _stand_in([value for _, value in pairs]) if len(pairs) > 1 else None
        fewer += [(runs, stand_in or value) for runs, value in pairs]
    return fewer


def _kind_of(paths: Paths, runs: Runs, value: Value) -> Hashable:
    """The same for values that one can stand for."""
    if isinstance(value, Tensor):
        return _without_shape(value)
    if _is_plain_number(value):
        return "number"
    if _is_plain_list(value):
        return "sizes"
    if isinstance(value, Items) and not value.is_exact and holds_tensors(value):
        return "tensors", paths.only_dtypes(runs)
    return "other", value


def _stand_in(values: list[Value]) -> Value:
    """None if the values have to stay, as constants do: they may be modes."""
    first = values[0]
    if isinstance(first, Tensor):
        return _without_shape(first)
    if _is_plain_list(first):
        return Items((Unknown(is_integer=True),), is_exact=False)
    if isinstance(first, Items):
        items = [item for one in values if isinstance(one, Items) for item in one.values]
        plain = [_without_shape(item) if isinstance(item, Tensor) else item for item in items]
        # An empty slot in a list of indices asks nothing of any dtype.
        filled = [item for item in plain if item != UNDEFINED_TENSOR]
        return Items(tuple(dict.fromkeys(filled or plain)), is_exact=False)
    # A Scalar that the caller passes can be of any kind, so it covers the other numbers.
    scalar = next(filter(_is_scalar_argument, values), None)
    return scalar or (_any_of(values) if any(type(one) is Unknown for one in values) else None)


def _is_scalar_argument(value: Value) -> bool:
    return isinstance(value, Unknown) and isinstance(value.identity, str) and not value.is_integer


def any_number_like(value: Value) -> Value:
    """One value for all sizes, strides and offsets. Any other stays as it is."""
    numbers = alternatives_of(value)
    is_unknown = any(type(one) is Unknown for one in numbers)
    return _any_of(numbers) if is_unknown and all(map(_is_plain_number, numbers)) else value


def _without_shape(tensor: Tensor) -> Tensor:
    return replace(tensor, sources=frozenset(), shape="", is_argument=False)


def _is_plain_number(value: Value) -> bool:
    if type(value) is Unknown:
        return value.doubt is None or value.doubt.cause == "run-time" or not value.subjects
    return type(value) in (int, float)


def _is_plain_list(value: Value) -> bool:
    """True of a list of sizes. An empty one may be meant for tensors."""
    if not isinstance(value, Items) or not value.values:
        return False
    items = [one for item in value.values for one in alternatives_of(item)]
    return all(map(_is_plain_number, items)) and (not value.is_exact or all(map(is_integer, items)))


def _any_of(numbers: Sequence[Value]) -> Unknown:
    is_positive = all(
        one.is_positive if isinstance(one, Unknown) else isinstance(one, int) and one > 0
        for one in numbers
    )
    are_integers = all(map(is_integer, numbers))
    return replace(CHOSEN_BY_CALLER, is_positive=is_positive, is_integer=are_integers)
