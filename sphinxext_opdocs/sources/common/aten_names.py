"""What ATen's generators take from a name."""

from __future__ import annotations

import re
from dataclasses import replace

from sphinxext_opdocs.model import Overload

_IN_PLACE = re.compile(
    r".*[^_]_|__i(add|sub|mul|div|truediv|floordiv|mod|pow|and|or|xor|[lr]shift)__"
)


def is_in_place(name: str) -> bool:
    return bool(_IN_PLACE.fullmatch(name))


def with_mutated_self(name: str, overload: Overload) -> Overload:
    """For formats that have no alias annotations."""
    if not is_in_place(name):
        return overload
    arguments = (replace(a, mutated=True) if a.name == "self" else a for a in overload.arguments)
    return replace(overload, arguments=tuple(arguments))


def as_out_form(overload: Overload) -> Overload:
    """An old ``NAME_out`` takes its results as its first arguments."""
    if any(argument.is_out for argument in overload.arguments):
        return named(overload)
    count = max(len(overload.returns), 1)
    outs = (replace(a, keyword_only=True, mutated=True) for a in overload.arguments[:count])
    return named(replace(overload, arguments=(*overload.arguments[count:], *outs)))


def named(overload: Overload) -> Overload:
    """Before overloads had names, an out form was told apart by its arguments alone."""
    is_unnamed_out = not overload.name and any(a.is_out for a in overload.arguments)
    return replace(overload, name="out") if is_unnamed_out else overload
