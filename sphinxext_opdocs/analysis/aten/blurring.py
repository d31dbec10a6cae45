"""Making one value of several that differ only in what says nothing about dtypes.

After ``x.dim() == 2 ? x.unsqueeze(0) : x``, later code need not be walked for both tensors.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sphinxext_opdocs.analysis.kernels.runs import Runs
from sphinxext_opdocs.analysis.kernels.values import (
    CHOSEN_BY_CALLER,
    Choice,
    Items,
    Tensor,
    Unknown,
    Value,
    alternatives_of,
    is_integer,
)


def blurred(choice: Choice) -> list[tuple[Runs, Value]]:
    """The alternatives, with equal values in place of those that need not be told apart."""
    values = alternatives_of(choice)
    numbers = [value for value in values if _is_plain_number(value)]
    lists = [value for value in values if _is_plain_list(value)]
    tensors = [_without_shape(value) for value in values if isinstance(value, Tensor)]
    one_number = _any_of(numbers) if any(type(one) is Unknown for one in numbers) else None

    def stand_in(value: Value) -> Value:
        if isinstance(value, Tensor):
            plain = _without_shape(value)
            return plain if tensors.count(plain) > 1 else value
        if len(lists) > 1 and _is_plain_list(value):
            return Items((Unknown(is_integer=True),), is_exact=False)
        is_blurred = one_number and len(numbers) > 1 and _is_plain_number(value)
        return one_number if is_blurred else value

    return [(runs, stand_in(value)) for runs, value in choice.alternatives]


def any_number_like(value: Value) -> Value:
    """One value for all sizes, strides and offsets. Any other stays as it is."""
    numbers = alternatives_of(value)
    is_unknown = any(type(one) is Unknown for one in numbers)
    return _any_of(numbers) if is_unknown and all(map(_is_plain_number, numbers)) else value


def _without_shape(tensor: Tensor) -> Tensor:
    return replace(tensor, sources=frozenset(), shape="", is_argument=False)


def _is_plain_number(value: Value) -> bool:
    if type(value) is Unknown:
        if isinstance(value.identity, str) and not value.is_integer:
            return False  # a Scalar that the caller passes has a kind, which promotion asks for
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
