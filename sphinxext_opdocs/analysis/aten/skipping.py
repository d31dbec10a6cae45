"""Whether a call or a loop can be skipped, given the values that its code has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sphinxext_opdocs.analysis.aten import iterators
from sphinxext_opdocs.analysis.aten.aten_walk import AtenWalk
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import (
    Address,
    Closure,
    FunctionName,
    Modelled,
    NamedType,
    Pack,
    Pointer,
    Record,
)
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.kernels.values import (
    Items,
    Options,
    Tensor,
    Value,
    alternatives_of,
    is_dtype,
)


def is_blind(walk: AtenWalk, code: tree.Node, file: str, values: Iterable[Value]) -> bool:
    """Whether *code* is blind, and so is every function that it could call through *values*."""
    held = list(_held_by(walk, values, set()))
    if any(is_dtype(one) or isinstance(one, Options) for one in held):
        return False
    has_tensors = any(isinstance(one, Tensor) for one in held)
    pieces = [(code, file)]
    for one in held:
        if isinstance(one, Modelled) and not one.ignores_arguments:
            return False
        if isinstance(one, Closure):
            pieces.append((one.function, one.context.file))
        found = one.candidates if isinstance(one, FunctionName) else ()
        if isinstance(one, Record) and isinstance(one.type, NamedType):
            found = one.type.declarations
        pieces += [(each.node, each.context.file) for each in found]
    return all(walk.operators.blind_code.is_blind(*piece, has_tensors) for piece in pieces)


def is_typed_routine(walk: AtenWalk, values: list[Value]) -> bool:
    """A routine like those of BLAS is compiled for the type of its pointers, and gets no tensor."""
    held = list(_held_by(walk, values, set()))
    has_tensors = any(isinstance(one, (Tensor, Options)) or is_dtype(one) for one in held)
    has_code = any(isinstance(one, (Closure, FunctionName)) for one in held)
    return any(isinstance(one, Pointer) for one in held) and not has_tensors and not has_code


def _held_by(walk: AtenWalk, values: Iterable[Value], seen: set[int]) -> Iterator[Value]:
    for value in values:
        for one in alternatives_of(value):
            yield one
            if isinstance(one, (Items, Pack)):
                yield from _held_by(walk, one.values, seen)
            elif isinstance(one, Record) and one.type == iterators.ITERATOR:
                yield from _held_by(walk, [walk.part(one, "outputs")], seen)
            elif isinstance(one, Record):
                yield from _held_by(walk, [field for _, field in one.fields], seen)
            elif isinstance(one, (Closure, Address)) and id(one) not in seen:
                seen.add(id(one))
                places = one.captured.values() if isinstance(one, Closure) else [one.place]
                yield from _held_by(walk, map(walk.stored, places), seen)
