"""What a call left behind, and how much of that shows a kernel at work."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch

from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running import tensors


@dataclass(frozen=True)
class ObservedValue:
    """One result, or one argument that was written. A list of tensors is one effect."""

    #: Empty for a result that was None.
    dtype: str
    #: None where they cannot be had.
    values: list[Any]
    #: Then its values may be an input's, and yet it is no copy.
    is_sparse: bool = False


@dataclass(frozen=True)
class Observation:
    results: list[ObservedValue]
    #: The arguments whose contents changed, whatever the schema says.
    written: dict[str, ObservedValue]
    inputs: list[Any]
    #: It returned something besides tensors, or only a view or its own input.
    has_other_result: bool
    is_opaque: bool
    #: The arguments that the schema says are updated.
    state: frozenset[str] = frozenset()

    @property
    def all(self) -> list[ObservedValue]:
        has_results = any(effect.values for effect in self.results)  # C++ may return None
        return self.results if has_results or not self.written else list(self.written.values())

    @property
    def first_values(self) -> Any:
        """None when it left no tensor whose values can be had."""
        return next((values for effect in self.all for values in effect.values), None)

    def outcome(self) -> Outcome:
        """``work`` counts 1 for each effect that is there, and 3 if it is no constant or copy.

        Each piece of state that was updated adds 1.
        """
        scores = [self._score(effect) for effect in self.all]
        is_hollow = not any(scores) and not self.has_other_result and not self.is_opaque
        updated = self.state.intersection(self.written)
        return Outcome(
            "hollow" if is_hollow else "ran",
            results=tuple(effect.dtype for effect in self.all),
            written=tuple(self.written),
            work=sum(scores) + len(updated),
            is_busy=not is_hollow and set(scores) <= {3} and updated == self.state,
            shape=() if self.first_values is None else tuple(self.first_values.shape),
        )

    def _score(self, effect: ObservedValue) -> int:
        if any(values is None for values in effect.values):
            return 3
        filled = [values for values in effect.values if values.numel()]
        if not filled:
            return 0
        return 1 if not effect.is_sparse and all(map(self._is_idle, filled)) else 3

    def _is_idle(self, values: Any) -> bool:
        elements = tensors.as_bytes(values)
        if len(elements) == 1:
            is_constant = not elements.any()
        else:
            is_constant = torch.equal(elements[1:], elements[:-1])
        return is_constant or any(tensors.are_same(values, given) for given in self.inputs)


def effect_of(value: Any) -> ObservedValue:
    found = list(tensors.flatten(value))
    return ObservedValue(
        tensors.dtype_name(found[0]) if found else "",
        list(map(tensors.contents, found)),
        any("sparse" in str(tensor.layout) for tensor in found),
    )


def changed(before: ObservedValue, after: ObservedValue) -> bool:
    pairs = zip(before.values, after.values, strict=False)
    return any(not (old is None or new is None or tensors.are_same(old, new)) for old, new in pairs)
