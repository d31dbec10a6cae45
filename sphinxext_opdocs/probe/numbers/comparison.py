"""Checking that a dtype which runs also computes what a trusted one does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from sphinxext_opdocs.probe.dtypes.cells import Cell
from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.running import memory, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec, retyped, with_tensors
from sphinxext_opdocs.probe.running.trials import Refusal, Trials

#: As a share of the reference's size. Only what is far beyond rounding counts.
_TOLERANCES = {"float16": 0.03, "complex32": 0.03, "bfloat16": 0.12}
_FLOAT8_TOLERANCE = 0.6
_USUAL_TOLERANCE = 0.01
#: How many times the effect of rounding the inputs is put down to rounding.
_CONDITIONING = 8
#: Of integer results, so many have to be off by more than one.
_SHARE_OF_INTEGERS = 0.3
_VALUE_SETS = 3


@dataclass(frozen=True)
class Checker:
    trials: Trials
    cells: Mapping[str, Cell]
    trusted: str
    tolerances: Mapping[str, float]

    def suspects(self) -> dict[str, str]:
        """Each dtype that gives other numbers, and than what."""
        if "nondeterministic_seeded" in self.trials.job.overload.tags:
            return {}
        ran = [dtype for dtype, cell in self.cells.items() if cell.answer == "yes"]
        found = {dtype: reference for dtype in ran if (reference := self._mismatch(dtype))}
        is_local = {dtype for dtype, reference in found.items() if reference == self.trusted}
        excused = {dtype for dtype in is_local if self._is_arithmetic(dtype, ran, is_local)}
        across = {d for d in is_local - excused if "int" in d or "int" in self.trusted}
        if across and any(self._is_on_full_scale(dtype) for dtype in ran if "int" in dtype):
            excused |= across
        return {
            dtype: f"it runs, but gives other numbers than {reference} does"
            for dtype, reference in found.items()
            if dtype not in excused
        }

    def _mismatch(self, dtype: str) -> str:
        """The reference that *dtype* differs from, if any."""
        references = [(self.trusted, self.trials.device)] * (dtype != self.trusted)
        if self.trials.device != "cpu":
            references[:0] = [(dtype, "cpu"), (self.trusted, "cpu")]
        for reference, device in references:
            outcome = self._compared(dtype, reference, device)
            if outcome.worked:
                name = reference if device == self.trials.device else f"{reference} on the CPU"
                return name if outcome.message else ""
        return ""

    def _is_arithmetic(self, dtype: str, ran: list[str], differing: set[str]) -> bool:
        """Integers truncate and wrap, and complex numbers take other branches, all alike.

        Memory that is read as another dtype gives other numbers in each width.
        """
        # These wrap or saturate where a signed dtype of their width does not.
        signed = "int8" if dtype == "bool" else dtype.removeprefix("u")
        if signed != dtype and (signed in ran or dtype == "bool"):
            return signed not in differing or self._is_arithmetic(signed, ran, differing)
        cell = self.cells[dtype]
        if "int" in dtype and cell.outcome.results == self.cells[self.trusted].outcome.results:
            return False  # its results have as much room as the reference's
        family = "int" if "int" in dtype else "complex" if "complex" in dtype else None
        kin = [
            other for other in ran if family and family in other and _width(other) != _width(dtype)
        ]
        verdicts = (self._compared(dtype, other, self.trials.device) for other in kin)
        return any(outcome.worked and not outcome.message for outcome in verdicts)

    def _is_on_full_scale(self, dtype: str) -> bool:
        """Pixels and sound samples: the largest integer means what 1.0 does."""
        cell = self.cells[dtype]

        def compare() -> Outcome:
            arguments = partial(self.trials.arguments, cell.recipe)
            data = cell.followers[0]
            scaled = arguments() | {data: arguments()[data].float() / _range(dtype)[1]}
            runs = (self.trials.call(given, arguments) for given in (arguments(), scaled))
            got, expected = (run.first_values for run in runs)
            if got is None or expected is None:
                return Outcome("hollow")
            is_off = _is_off(got, expected, _USUAL_TOLERANCE, is_given=False)
            return Outcome("hollow" if is_off or not got.is_floating_point() else "ran")

        is_one_tensor = isinstance(cell.recipe.get(cell.followers[0]), TensorSpec)
        return is_one_tensor and self.trials.run(compare).status == "ran"

    def _compared(self, dtype: str, reference: str, device: str) -> Outcome:
        return self.trials.run(partial(self._compare, dtype, reference, device))

    def _compare(self, dtype: str, reference: str, device: str) -> Outcome:
        """It has a message if the two differ on every set of values."""
        cell = self.cells[dtype]
        coarser_first = tuple(sorted({dtype, reference}, key=_coarseness, reverse=True))
        for variant in range(_VALUE_SETS):
            own = with_tensors(cell.recipe, cell.followers, exact_in=coarser_first, variant=variant)
            other = retyped(own, cell.followers, reference)
            try:
                if not self._differs(own, other, dtype, device):
                    return Outcome("ran")
            except Refusal:
                if not variant:
                    raise
        return Outcome("ran", "differs")

    def _differs(self, own: Recipe, other: Recipe, dtype: str, device: str) -> bool:
        expected, got = self._results(other, device), self._results(own, self.trials.device)
        if len(got) != len(expected):
            return False
        tolerance = self.tolerances.get(dtype) or max(map(_tolerance, (dtype, self.trusted)))
        is_given = dtype in self.tolerances
        pairs = zip(got, expected, strict=True)
        wrong = [n for n, pair in enumerate(pairs) if _is_off(*pair, tolerance, is_given=is_given)]
        if not wrong:
            return False

        with memory.other_garbage():
            again = self._results(other, device, seed=1)
        jitter = max(_epsilon(dtype), _epsilon(self.trusted))
        moved = self._results(
            with_tensors(other, self.cells[dtype].followers, jitter=jitter), device
        )
        if not len(again) == len(moved) == len(expected):
            return False
        return any(
            tensors.are_same(again[n], expected[n])  # neither random nor uninitialised
            and _is_off(got[n], expected[n], tolerance, moved[n], is_given=is_given)
            for n in wrong
        )

    def _results(self, recipe: Recipe, device: str, seed: int = 0) -> list[Any]:
        torch.default_generator.manual_seed(seed)
        effects = self.trials.observe(recipe, device)
        found = [values for effect in effects.all for values in effect.values if values is not None]
        # Integers that come with numbers are indices, which ties decide, or state for backward.
        has_numbers = found and found[0].is_floating_point()
        return [
            t for t in found if not (has_numbers and tensors.is_integral(tensors.dtype_name(t)))
        ]


def _is_off(
    got: Any, expected: Any, tolerance: float, moved: Any = None, *, is_given: bool
) -> bool:
    """*moved* is what the reference gives when its inputs are off by a rounding."""
    if got.shape != expected.shape or (moved is not None and moved.shape != expected.shape):
        return False  # its size depends on the dtype or on the values
    names = [tensors.dtype_name(got), tensors.dtype_name(expected)]
    try:
        wide, reference = got.to(torch.complex128), expected.to(torch.complex128)
    except RuntimeError:  # a dtype that only holds bits
        return False
    low, high = _range(names[0])
    usable = reference.isfinite() & (reference.real >= low) & (reference.real <= high)
    if not usable.any():
        return False
    errors = (wide - reference).abs()[usable].nan_to_num(torch.inf, torch.inf)
    noise = errors * 0 if moved is None else (moved.to(torch.complex128) - reference).abs()[usable]
    noise = noise.nan_to_num(torch.inf if moved is not None else 0)
    size = reference.abs()[usable].max()
    if any(map(tensors.is_integral, names)):
        slack = 0.5 if names == ["bool", "bool"] else 1 + tolerance * size
        is_steady = noise <= slack
        is_wrong = (errors > slack) & is_steady
        return bool(
            is_steady.double().mean() >= 0.5
            and is_wrong.sum() >= _SHARE_OF_INTEGERS * is_steady.sum()
        )
    if not is_given:
        tolerance = max(tolerance, *map(_tolerance, names))
    floor = max(map(_epsilon, names))  # for results that are zero but for rounding
    return bool(errors.max() > tolerance * size + _CONDITIONING * noise.max() + floor)


def _tolerance(dtype: str) -> float:
    return _FLOAT8_TOLERANCE if "float8" in dtype else _TOLERANCES.get(dtype, _USUAL_TOLERANCE)


def _epsilon(dtype: str) -> float:
    return 0 if tensors.is_integral(dtype) else float(torch.finfo(getattr(torch, dtype)).eps)


def _coarseness(dtype: str) -> tuple[bool, bool, float, bool, int]:
    return (
        dtype == "bool",
        tensors.is_integral(dtype),
        _epsilon(dtype),
        dtype[0] == "u",
        -_width(dtype),
    )


def _width(dtype: str) -> int:
    return int(getattr(torch, dtype).itemsize)


def _range(dtype: str) -> tuple[float, float]:
    if dtype == "bool":
        return 0, 1
    limits = (torch.iinfo if tensors.is_integral(dtype) else torch.finfo)(getattr(torch, dtype))
    return float(limits.min), float(limits.max)
