"""Finding kernels that read a tensor's memory as one dtype, whichever dtype the tensor has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch

from sphinxext_opdocs.probe.dtypes.cells import Cells
from sphinxext_opdocs.probe.outcomes import Failure
from sphinxext_opdocs.probe.running.trials import Trials, foreign_code

_Change = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class MisreadingCheck:
    """Changes one tensor argument, and looks at whether the results change."""

    trials: Trials
    #: The cells whose answer is yes.
    ran: Cells
    argument: str

    def assumed_dtype(self, first_dtype: str) -> str | None:
        """The widest dtype in which the kernel reads the whole tensor, or None if there is none.

        A kernel that reads float64 memory as float32 stops halfway, so changing the last element
        has no effect. If that is so in every dtype, the kernel reads packed bits.
        """
        candidates = [d for d in (first_dtype, "float64", "float32", "float16") if d in self.ran]
        candidates.sort(key=lambda dtype: getattr(torch, dtype).itemsize, reverse=True)
        for dtype in candidates:
            if self._has_effect(_with_last_element_changed, dtype) is True:
                return dtype
        return None

    def dtypes_read_as(self, assumed: str) -> list[str]:
        """The dtypes that give the same results when their bytes are labelled as *assumed*."""
        relabel = partial(_relabelled, dtype=assumed)
        others = (dtype for dtype in self.ran if dtype != assumed)
        return [dtype for dtype in others if self._has_effect(relabel, dtype) is False]

    def _has_effect(self, change: _Change, dtype: str) -> bool | Failure:
        return self.trials.run(partial(self._results_differ, change, dtype))

    def _results_differ(self, change: _Change, dtype: str) -> bool:
        make_arguments = partial(self.trials.arguments, self.ran[dtype].recipe)
        changed_arguments = make_arguments()
        with foreign_code():
            changed_arguments[self.argument] = change(changed_arguments[self.argument])
        usual = self.trials.call(make_arguments(), make_arguments)
        changed = self.trials.call(changed_arguments, make_arguments)
        pairs = zip(usual.outputs, changed.outputs, strict=False)
        return any(old.dtype != new.dtype or old.differs_from(new) for old, new in pairs)


def _with_last_element_changed(tensor: torch.Tensor) -> torch.Tensor:
    last_index = (-1,) * tensor.dim()
    tensor[last_index] += 1
    return tensor


def _relabelled(tensor: torch.Tensor, dtype: str) -> torch.Tensor:
    """A tensor of *dtype* with the same memory, shape and strides."""
    empty = tensor.new_empty(0, dtype=getattr(torch, dtype))
    return empty.set_(tensor.untyped_storage(), 0, tensor.shape, tensor.stride())
