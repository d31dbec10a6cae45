"""What a call left behind, and how much of that shows that a kernel did work."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import torch

from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running import tensors

# The work that one output counts for.
_EMPTY = 0
_CONSTANT_OR_COPY = 1
_COMPUTED = 3


class _Memory(NamedTuple):
    """A tensor's shape and bytes. Python compares these much faster than torch compares tensors."""

    shape: tuple[int, ...]
    data: bytes
    element_size: int

    @classmethod
    def of(cls, dense: torch.Tensor) -> _Memory:
        if type(dense) is torch.Tensor and dense.data_ptr():
            data = ctypes.string_at(dense.data_ptr(), dense.nbytes)
        else:  # it is empty, or a subclass that keeps its elements elsewhere
            data = bytes(tensors.as_bytes(dense).flatten().tolist())
        return cls(tuple(dense.shape), data, dense.element_size())

    @property
    def is_constant(self) -> bool:
        """A single element counts as constant only if it is zero."""
        if len(self.data) == self.element_size:
            return not any(self.data)
        return self.data[self.element_size :] == self.data[: -self.element_size]


@dataclass(frozen=True)
class ObservedValue:
    """The contents of one result or argument, which is a tensor or a list of tensors."""

    #: The dtype of its first tensor. Empty for a result that was None.
    dtype: str
    #: The elements of each tensor, or None where they cannot be read.
    contents: list[torch.Tensor | None]
    #: A sparse result may have the elements of an input, and yet be no mere copy of it.
    is_sparse: bool = False

    @classmethod
    def of(cls, value: Any) -> ObservedValue:
        found = list(tensors.flatten(value))
        return cls(
            dtype=tensors.dtype_name(found[0]) if found else "",
            contents=[tensors.contents(tensor) for tensor in found],
            is_sparse=any(_is_sparse(tensor.layout) for tensor in found),
        )

    @property
    def readable(self) -> list[torch.Tensor]:
        return [tensor for tensor in self.contents if tensor is not None]

    @property
    def is_opaque(self) -> bool:
        """Whether it has a tensor whose elements cannot be read, as on the ``meta`` device."""
        return any(tensor is None for tensor in self.contents)

    @cached_property
    def memory(self) -> list[_Memory | None]:
        return [None if tensor is None else _Memory.of(tensor) for tensor in self.contents]

    def differs_from(self, other: ObservedValue) -> bool:
        """Whether a tensor that can be read in both has another shape or other bytes."""
        pairs = zip(self.memory, other.memory, strict=False)
        return any(own and others and own != others for own, others in pairs)


@dataclass(frozen=True)
class Observation:
    """The tensors before and after a call that returned. ``outcome`` sums it up for the journal."""

    results: list[ObservedValue]
    #: The arguments whose contents changed, whatever the schema says.
    written: dict[str, ObservedValue]
    #: All tensor arguments before the call.
    inputs: list[ObservedValue]
    #: The schema has a result that is no tensor.
    has_other_result: bool
    #: An argument's elements cannot be read, so a write to it would not show.
    has_opaque_argument: bool
    #: The arguments after the first that the schema says are updated, as an optimiser's state is.
    state: frozenset[str] = frozenset()

    @property
    def outputs(self) -> list[ObservedValue]:
        """The results, or the written arguments if the call returned no tensor."""
        # C++ may return None where the schema has a tensor.
        has_results = any(result.contents for result in self.results)
        if self.written and not has_results:
            return list(self.written.values())
        return self.results

    @property
    def first_output(self) -> torch.Tensor | None:
        """The elements of the first output tensor, if there is one and they can be read."""
        for output in self.outputs:
            if output.contents:
                return output.contents[0]
        return None

    def outcome(self) -> Outcome:
        """The work is the sum of the outputs' scores, plus 1 for each updated state argument."""
        scores = [self._score(output) for output in self.outputs]
        has_result = any(scores) or self.has_other_result or self.has_opaque_argument
        updated = self.state.intersection(self.written)
        is_all_computed = all(score == _COMPUTED for score in scores)
        first = self.first_output
        return Outcome(
            "ran" if has_result else "no result",
            results=tuple(output.dtype for output in self.outputs),
            written=tuple(self.written),
            work=sum(scores) + len(updated),
            has_full_work=has_result and is_all_computed and updated == self.state,
            shape=() if first is None else tuple(first.shape),
        )

    def _score(self, output: ObservedValue) -> int:
        if output.is_opaque:
            return _COMPUTED
        not_empty = [memory for memory in output.memory if memory and memory.data]
        if not not_empty:
            return _EMPTY
        if not output.is_sparse and all(map(self._is_constant_or_copy, not_empty)):
            return _CONSTANT_OR_COPY
        return _COMPUTED

    def _is_constant_or_copy(self, memory: _Memory) -> bool:
        return memory.is_constant or any(memory in given.memory for given in self.inputs)


@cache
def _is_sparse(layout: torch.layout) -> bool:
    return "sparse" in str(layout)
