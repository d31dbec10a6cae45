"""The facts that a walk through a kernel starts with, and the row that its last facts give."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sphinxext_opdocs.analysis.kernels.dtype_facts import (
    ABSENT,
    EVERY_DTYPE,
    OTHER,
    Fact,
    SymbolicDtype,
)
from sphinxext_opdocs.analysis.kernels.flow import Flow, Link, linked
from sphinxext_opdocs.model import Argument, Availability, Location, Overload, dtypes
from sphinxext_opdocs.model.argument_names import is_named_like_an_index

_INDEX_DTYPES = frozenset(["int32", "int64"])
_OUTPUT_NAME = re.compile(r"(?i)out|result|dst|dest|workspace|^[oy]$")


class DeclaredRow(NamedTuple):
    availability: Availability
    #: The switch or check that the row cites as its origin.
    place: Location


def tensor_arguments(overload: Overload) -> list[Argument]:
    return [argument for argument in overload.arguments if argument.parsed_type.is_tensor]


def starting_flow(overload: Overload) -> Flow:
    """The flow at a kernel's first line: each tensor may have any dtype, and none is named."""
    facts = {}
    for tensor in tensor_arguments(overload):
        possible = EVERY_DTYPE | {ABSENT} if _may_be_absent(tensor) else EVERY_DTYPE
        facts[tensor.name] = Fact(possible, undoubted=possible)
    return Flow(facts)


def argument_values(overload: Overload) -> list[SymbolicDtype | None]:
    """The values that a kernel is called with. All but the tensors are unknown."""
    return [
        SymbolicDtype(argument.name, is_tensor=True) if argument.parsed_type.is_tensor else None
        for argument in overload.arguments
    ]


def row_of(
    overload: Overload, device: str, end: Flow, links: Iterable[Link], root: str
) -> DeclaredRow | None:
    """The row for the flow at a kernel's *end*, or None if the kernel named no dtype.

    *links* are those of any branch. The row's origin names its file from the folder *root*.
    """
    if end.is_dead:
        return None
    facts = end.facts
    supported = {name: fact.named - {ABSENT, OTHER} for name, fact in facts.items()}
    main = _main_tensor(tensor_arguments(overload), facts)
    place = facts[main].place
    if place is None:
        place = next((facts[name].place for name in facts if supported[name]), None)
    if place is None:
        return None

    linked_to_main = linked(main, links)
    varied = []
    other_arguments = []
    for name, taken in supported.items():
        if name in linked_to_main and taken == supported[main]:
            varied.append(name)
        elif taken:
            other_arguments.append((name, dtypes.ordered(taken)))
    file = os.path.relpath(place.file, root).replace(os.sep, "/")
    availability = Availability(
        device,
        "declared",
        supported=dtypes.ordered(supported[main]),
        unsupported=tuple(dtype for dtype in dtypes.MEASURED if dtype not in facts[main].possible),
        origin=f"{file}:{place.line}",
        varied=tuple(varied),
        arguments=tuple(other_arguments),
    )
    return DeclaredRow(availability, place)


def _may_be_absent(tensor: Argument) -> bool:
    """True of ``Tensor?``, and of ``Tensor?[]``, whose items may be None."""
    parsed = tensor.parsed_type
    return parsed.is_optional or (parsed.item is not None and parsed.item.is_optional)


def _main_tensor(tensors: list[Argument], facts: Mapping[str, Fact]) -> str:
    """The name of the tensor whose dtypes the row's cells show.

    It is the first that is no output buffer, not optional and no index. If there is none such,
    an index is preferred to an optional tensor, and that to an output buffer.
    """

    def drawbacks(tensor: Argument) -> tuple[bool, bool, bool]:
        is_index = _is_index(tensor, facts[tensor.name].named)
        return _is_output(tensor), tensor.parsed_type.is_optional, is_index

    return min(tensors, key=drawbacks).name


def _is_output(tensor: Argument) -> bool:
    return tensor.mutated and (tensor.is_out or bool(_OUTPUT_NAME.search(tensor.name)))


def _is_index(tensor: Argument, named_dtypes: frozenset[str]) -> bool:
    """The dtypes that the kernel names for it count for more than its name."""
    if named_dtypes and named_dtypes <= _INDEX_DTYPES:
        return True
    takes_floats = any("float" in dtype for dtype in named_dtypes)
    return is_named_like_an_index(tensor.name) and not takes_floats
