"""ATen's rules for in-place and ``out=`` forms, which its older files leave to the names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from sphinxext_opdocs.model import Argument, Overload

_IN_PLACE = re.compile(
    r".*[^_]_"  # one underscore at the end, as in add_
    r"|__i(add|sub|mul|div|truediv|floordiv|mod|pow|and|or|xor|[lr]shift)__"  # += and the like
)


def is_in_place(name: str) -> bool:
    """Whether the operator *name* writes its result to its first argument."""
    return bool(_IN_PLACE.fullmatch(name))


def with_mutated_self(name: str, overload: Overload) -> Overload:
    """Mark ``self`` as mutated if the operator *name* works in place.

    Today's schemas say so with ``Tensor(a!)``. In older formats only the name does.
    """
    if not is_in_place(name):
        return overload
    arguments = (replace(a, mutated=True) if a.name == "self" else a for a in overload.arguments)
    return replace(overload, arguments=tuple(arguments))


def as_out_form(overload: Overload) -> Overload:
    """Turn an old ``NAME_out`` function into today's ``out`` overload.

    Such a function takes one argument for each result first. These move to the end and become
    keyword-only, so ``add_out(result, self, other)`` reads ``add.out(self, other, *, result)``.
    """
    if any(argument.is_out for argument in overload.arguments):
        return with_out_name(overload)
    count = max(len(overload.returns), 1)
    outputs = (replace(a, keyword_only=True, mutated=True) for a in overload.arguments[:count])
    inputs = overload.arguments[count:]
    return with_out_name(replace(overload, arguments=(*inputs, *outputs)))


def with_out_name(overload: Overload) -> Overload:
    """Call an overload ``out`` if it has output arguments and, as in old files, no name."""
    is_unnamed_out = not overload.name and any(a.is_out for a in overload.arguments)
    return replace(overload, name="out") if is_unnamed_out else overload


def in_schema_order(arguments: Iterable[Argument]) -> tuple[Argument, ...]:
    """Put positional arguments first, then keyword-only ones, and outputs last."""
    return tuple(sorted(arguments, key=lambda argument: (argument.keyword_only, argument.is_out)))
