"""Finding kernels that read memory as one dtype, whichever the tensor has."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.dtypes.cells import Cell
from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running import observation
from sphinxext_opdocs.probe.running.trials import Trials, foreign_code


@dataclass(frozen=True)
class Misreading:
    trials: Trials
    #: The cells that ran.
    ran: Mapping[str, Cell]
    argument: str

    def native(self, usual: str) -> str | None:
        """The dtype that the kernel takes memory for, or None for packed bits.

        Of a wider dtype it never reaches the end.
        """
        choices = (dtype for dtype in (usual, "float64", "float32", "float16") if dtype in self.ran)
        widest_first = sorted(choices, key=lambda dtype: -getattr(torch, dtype).itemsize)
        read_whole = (d for d in widest_first if self._effect_of(_last_changed, d) == "changed")
        return next(read_whole, None)

    def taken_for(self, native: str) -> list[str]:
        """The dtypes whose bytes give the same results when they are called *native*."""
        relabel = partial(_relabelled, dtype=native)
        return [d for d in self.ran if d != native and self._effect_of(relabel, d) == "same"]

    def _effect_of(self, change: Callable[[Any], Any], dtype: str) -> str:
        return self.trials.run(partial(self._compare, change, dtype)).message

    def _compare(self, change: Callable[[Any], Any], dtype: str) -> Outcome:
        arguments = partial(self.trials.arguments, self.ran[dtype].recipe)
        other = arguments()
        with foreign_code():
            other[self.argument] = change(other[self.argument])
        usual, changed = (self.trials.call(given, arguments) for given in (arguments(), other))
        pairs = zip(usual.all, changed.all, strict=False)
        differs = any(old.dtype != new.dtype or observation.changed(old, new) for old, new in pairs)
        return Outcome("ran", "changed" if differs else "same")


def _last_changed(tensor: Any) -> Any:
    tensor[(-1,) * tensor.dim()] += 1
    return tensor


def _relabelled(tensor: Any, dtype: str) -> Any:
    empty = tensor.new_empty(0, dtype=getattr(torch, dtype))
    return empty.set_(tensor.untyped_storage(), 0, tensor.shape, tensor.stride())
