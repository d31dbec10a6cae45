"""What a call left behind, and how much of that shows that a kernel did work."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch

from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running import tensors

# The work that one output counts for.
_EMPTY = 0
_CONSTANT_OR_COPY = 1
_COMPUTED = 3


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
            is_sparse=any("sparse" in str(tensor.layout) for tensor in found),
        )

    @property
    def readable(self) -> list[torch.Tensor]:
        return [tensor for tensor in self.contents if tensor is not None]

    @property
    def is_opaque(self) -> bool:
        """Whether it has a tensor whose elements cannot be read, as on the ``meta`` device."""
        return any(tensor is None for tensor in self.contents)

    def differs_from(self, other: ObservedValue) -> bool:
        """Whether a tensor that can be read in both has another shape or other bytes."""
        for own, others in zip(self.contents, other.contents, strict=False):
            if own is not None and others is not None and not tensors.are_same(own, others):
                return True
        return False


@dataclass(frozen=True)
class Observation:
    """The tensors before and after a call that returned. ``outcome`` sums it up for the journal."""

    results: list[ObservedValue]
    #: The arguments whose contents changed, whatever the schema says.
    written: dict[str, ObservedValue]
    #: The contents of all tensor arguments before the call.
    inputs: list[torch.Tensor]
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
        not_empty = [tensor for tensor in output.readable if tensor.numel()]
        if not not_empty:
            return _EMPTY
        if not output.is_sparse and all(map(self._is_constant_or_copy, not_empty)):
            return _CONSTANT_OR_COPY
        return _COMPUTED

    def _is_constant_or_copy(self, tensor: torch.Tensor) -> bool:
        elements = tensors.as_bytes(tensor)
        if len(elements) == 1:  # a single element counts as constant only if it is zero
            is_constant = not elements.any()
        else:
            is_constant = torch.equal(elements[1:], elements[:-1])
        return is_constant or any(tensors.are_same(tensor, given) for given in self.inputs)
