"""Finding kernels that read a tensor's memory as one dtype, whichever dtype the tensor has.

The test is to *relabel* the tensor: to pass the same bytes as a tensor of the assumed dtype. A
kernel that misreads the tensor then gives the same results as before.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.dtypes.cells import Cells
from sphinxext_opdocs.probe.outcomes import Failure
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.observation import Observation
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Trials, foreign_code

_Change = Callable[[torch.Tensor], torch.Tensor]

#: The dtypes that the last branch of a kernel is likely to assume.
_ASSUMED = ("float32", "float16", "bfloat16", "float64")
#: The dtypes in which misreading shows best, because their bytes seldom spell zero in another.
_WITNESSES = (
    "float64",
    "float32",
    "bfloat16",
    "float16",
    "float8_e4m3fn",
    "int16",
    "int8",
    "int64",
)
_MAX_WITNESSES = 3


@dataclass(frozen=True)
class MisreadingCheck:
    """Changes one tensor argument, and looks at whether the results change."""

    trials: Trials
    #: For each dtype of the argument, a call that runs.
    calls: Mapping[str, Recipe]
    argument: str

    @classmethod
    def of(cls, trials: Trials, ran: Cells, argument: str) -> MisreadingCheck:
        return cls(trials, {dtype: cell.recipe for dtype, cell in ran.items()}, argument)

    def assumed_dtype(self, first_dtype: str) -> str | None:
        """The widest dtype in which the kernel reads the whole tensor, or None if there is none.

        A kernel that reads float64 memory as float32 stops halfway, so changing the last element
        has no effect. If that is so in every dtype, the kernel reads packed bits.
        """
        candidates = [d for d in (first_dtype, "float64", "float32", "float16") if d in self.calls]
        candidates.sort(key=_width, reverse=True)
        for dtype in candidates:
            if self._has_effect(_with_last_element_changed, dtype) is True:
                return dtype
        return None

    def dtypes_read_as(self, assumed: str) -> list[str]:
        return [d for d in self.calls if d != assumed and self.is_read_as(d, assumed)]

    def is_read_as(self, dtype: str, assumed: str) -> bool:
        return self._has_effect(partial(_relabelled, dtype=assumed), dtype) is False

    def ignores_values(self, dtype: str) -> bool:
        """Whether only the tensor's dtype or shape matters, as with the input of ``ones_like``."""
        changes = torch.zeros_like, _with_last_element_changed
        return all(self._has_effect(change, dtype) is False for change in changes)

    def _has_effect(self, change: _Change, dtype: str) -> bool | Failure:
        return self.trials.run(partial(self._results_differ, change, dtype))

    def _results_differ(self, change: _Change, dtype: str) -> bool:
        usual, changed = _both_calls(self.trials, self.calls[dtype], [self.argument], change)
        pairs = zip(usual.outputs, changed.outputs, strict=False)
        return any(old.dtype != new.dtype or old.differs_from(new) for old, new in pairs)


def misread_in_argument(
    trials: Trials, name: str, calls: Mapping[str, Recipe], own_dtype: str
) -> list[str]:
    """Those dtypes of *calls* that a secondary tensor takes only because nothing checks it."""
    check = MisreadingCheck(trials, calls, name)
    witness = next(_witnesses(calls, own_dtype), None)
    if witness is None or not check.is_read_as(witness, own_dtype):
        return []
    # Other bytes may give the same results by chance. The same values would then do so too.
    if trials.run(partial(_agrees_by_value, trials, calls[witness], name, own_dtype)) is not False:
        return []
    return check.dtypes_read_as(own_dtype)


def _agrees_by_value(trials: Trials, recipe: Recipe, name: str, dtype: str) -> bool:
    usual, converted = _both_calls(trials, recipe, [name], lambda t: t.to(getattr(torch, dtype)))
    pairs = zip(usual.outputs, converted.outputs, strict=False)
    return not any(old.differs_from(new) for old, new in pairs)


@dataclass(frozen=True)
class LastBranchCheck:
    """For a kernel that has a branch for a few dtypes, and takes all others for one of them.

    All tensors of dtype T are relabelled together, and the results may have that dtype too.
    """

    trials: Trials
    #: The cells whose answer is yes.
    ran: Cells

    def candidates(self) -> Iterator[tuple[str, str]]:
        """Pairs of a dtype and one of another width, as which it seems to be read."""
        for assumed in filter(self.ran.__contains__, _ASSUMED):
            for dtype in list(_witnesses(self.ran, assumed))[:_MAX_WITNESSES]:
                if self.trials.run(partial(self._agrees, dtype, assumed, must_vary=True)) is True:
                    yield dtype, assumed

    def dtypes_read_as(self, assumed: str) -> list[str]:
        others = (dtype for dtype in self.ran if dtype != assumed)
        return [d for d in others if self.trials.run(partial(self._agrees, d, assumed)) is True]

    def _agrees(self, dtype: str, assumed: str, *, must_vary: bool = False) -> bool:
        """With *must_vary*, constant results do not count, because they may agree by chance."""
        cell = self.ran[dtype]
        names = [name for name in cell.varied if recipes.first_tensor(cell.recipe.get(name))]
        relabel = partial(_relabelled, dtype=assumed)
        usual, relabelled = _both_calls(self.trials, cell.recipe, names, relabel)
        got, expected = usual.first_output, relabelled.first_output
        if got is None or expected is None or got.shape != expected.shape or not got.numel():
            return False
        elements = tensors.as_bytes(expected)
        if must_vary and torch.equal(elements[1:], elements[:-1]):
            return False
        # The kernel either converts its result to T, or writes it as the assumed dtype too.
        length = min(got.nbytes, expected.nbytes)
        with foreign_code():
            return tensors.are_same(got, expected.to(got.dtype)) or bool(
                torch.equal(tensors.as_bytes(got).flatten()[:length], elements.flatten()[:length])
            )


def _witnesses(available: Mapping[str, object], assumed: str) -> Iterator[str]:
    return (d for d in _WITNESSES if d in available and _width(d) != _width(assumed))


def _both_calls(
    trials: Trials, recipe: Recipe, names: Sequence[str], change: _Change
) -> tuple[Observation, Observation]:
    """Make the call as it is, and with *change* made to the tensors of the named arguments."""

    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, torch.Tensor) else value

    def changed_arguments() -> dict[str, Any]:
        arguments = trials.arguments(recipe)
        with foreign_code():
            return arguments | {name: changed(arguments[name]) for name in names}

    return trials.observe(recipe), trials.call(changed_arguments(), changed_arguments)


def _with_last_element_changed(tensor: torch.Tensor) -> torch.Tensor:
    last_index = (-1,) * tensor.dim()
    tensor[last_index] += 1
    return tensor


def _relabelled(tensor: torch.Tensor, dtype: str) -> torch.Tensor:
    """A tensor of *dtype* with the same memory, shape and strides."""
    empty = tensor.new_empty(0, dtype=getattr(torch, dtype))
    return empty.set_(tensor.untyped_storage(), 0, tensor.shape, tensor.stride())


def _width(dtype: str) -> int:
    return int(getattr(torch, dtype).itemsize)
