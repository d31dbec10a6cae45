"""Running each dtype on the same values as a trusted dtype, and comparing the results."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import torch

from sphinxext_opdocs.probe.dtypes.cells import Cell, Cells
from sphinxext_opdocs.probe.numbers.tolerance import (
    USUAL_TOLERANCE,
    default_tolerance,
    epsilon,
    is_clearly_wrong,
    value_range,
)
from sphinxext_opdocs.probe.outcomes import Failure
from sphinxext_opdocs.probe.running import memory, recipes, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec, retyped, with_tensors
from sphinxext_opdocs.probe.running.trials import Arguments, ForeignError, Trials, foreign_code

#: A dtype is suspect only if it differs on so many sets of values.
_VALUE_SETS = 3
_PRECISIONS = ({"float32", "float64"}, {"complex64", "complex128"})
#: The fractional parts of its multiples spread evenly and in no order.
_GOLDEN_RATIO = 1.618034


@dataclass(frozen=True)
class Comparison:
    """Compares the dtypes of one row with the trusted one, and another device with the CPU."""

    trials: Trials
    #: The cells whose answer is yes.
    ran: Cells
    trusted: str
    #: The user's tolerances, by dtype.
    tolerances: Mapping[str, float]

    @cached_property
    def differing(self) -> dict[str, str]:
        """Each dtype that gives other numbers than its reference, with the name of that."""
        if "nondeterministic_seeded" in self.trials.job.overload.tags:
            return {}
        references = {dtype: self._reference_that_differs(dtype) for dtype in self.ran}
        return {dtype: reference for dtype, reference in references.items() if reference}

    def differs(self, dtype: str, other: str) -> bool:
        """Whether two dtypes clearly give other numbers on this device."""
        return self._differs(dtype, other, self.trials.device) is True

    def suspects(self) -> dict[str, str]:
        """Each dtype that gives other numbers for no good reason, with a sentence that says so."""
        references = self.differing
        # A difference from the CPU has no excuse, but one between dtypes of this device may have.
        excused = self._excused([d for d in references if references[d] == self.trusted])
        return {
            dtype: f"it runs, but gives other numbers than {reference} does"
            for dtype, reference in references.items()
            if dtype not in excused
        }

    def _reference_that_differs(self, dtype: str) -> str:
        """Compare with the first reference that runs. Return its name if it differs, or else ""."""
        own_device = self.trials.device
        references = []
        if own_device != "cpu":
            references += [(dtype, "cpu"), (self.trusted, "cpu")]
        if dtype != self.trusted and not self._needs_further_arguments(dtype):
            references.append((self.trusted, own_device))
        for reference, device in references:
            differs = self._differs(dtype, reference, device)
            if isinstance(differs, Failure):
                continue
            if not differs:
                return ""
            return reference if device == own_device else f"{reference} on the CPU"
        return ""

    def _needs_further_arguments(self, dtype: str) -> bool:
        """Whether it runs only with an argument such as a scale, which other dtypes may ignore."""
        if self.trusted not in self.ran:
            return False
        usual = self.ran[self.trusted].recipe
        own = self.ran[dtype].recipe
        added = (
            own[name] for name in own if usual.get(name) is None and name not in self.trials.outs
        )
        return any(isinstance(value, (TensorSpec, float)) for value in added)

    def _excused(self, differing: list[str]) -> set[str]:
        """Those of the dtypes that differ from the trusted one which are right to do so."""
        excused = {dtype for dtype in differing if self._differs_by_nature(dtype, differing)}
        with_integers = {
            dtype
            for dtype in differing
            if dtype not in excused and ("int" in dtype or "int" in self.trusted)
        }
        if with_integers and any(self._stands_for_fractions(d) for d in self.ran if "int" in d):
            excused |= with_integers
        return excused

    def _differs_by_nature(self, dtype: str, differing: list[str]) -> bool:
        """Whether the difference comes from the arithmetic of integers or of complex numbers.

        Integers truncate and wrap, and complex functions take other branches. They do so alike in
        every width, whereas memory that is misread gives other numbers in each. So a dtype is
        excused if it agrees with another width of its own family.
        """
        # Bool and unsigned integers saturate or wrap where the signed dtype of their width does
        # not, so they are judged by that one.
        signed = "int8" if dtype == "bool" else dtype.removeprefix("u")
        if dtype == "bool" or (signed != dtype and signed in self.ran):
            return signed not in differing or self._differs_by_nature(signed, differing)

        if "int" in dtype:
            if self.ran[dtype].outcome.results == self.ran[self.trusted].outcome.results:
                return False  # its results have the reference's dtypes, so nothing was truncated
            family = "int"
        elif "complex" in dtype:
            family = "complex"
        else:
            return False
        others = [other for other in self.ran if family in other and _width(other) != _width(dtype)]
        return any(self._differs(dtype, other, self.trials.device) is False for other in others)

    def _stands_for_fractions(self, dtype: str) -> bool:
        """Whether the largest integer means what 1.0 does, as with pixels and sound samples."""
        cell = self.ran[dtype]
        if not isinstance(cell.recipe.get(cell.varied[0]), TensorSpec):
            return False
        return self.trials.run(partial(self._agrees_with_scaled_floats, cell, dtype)) is True

    def _agrees_with_scaled_floats(self, cell: Cell, dtype: str) -> bool:
        """The values span the dtype's range, since small ones would all stand for nearly zero."""
        main, (_, largest) = cell.varied[0], value_range(dtype)

        def first_output(convert: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor | None:
            def arguments() -> Arguments:
                built = self.trials.arguments(cell.recipe)
                given = built[main]
                with foreign_code():
                    steps = torch.arange(given.numel(), dtype=torch.float64).view(given.shape)
                    whole = ((steps * _GOLDEN_RATIO).frac() * 0.9 * largest).floor()
                    return built | {main: convert(whole).to(given.device)}

            return self.trials.call(arguments(), arguments).first_output

        got = first_output(lambda whole: whole.to(getattr(torch, dtype)))
        expected = first_output(lambda whole: (whole / largest).float())
        if got is None or expected is None or got.dtype != expected.dtype:
            return False
        return not is_clearly_wrong(got, expected, USUAL_TOLERANCE)

    def _differs(self, dtype: str, reference: str, reference_device: str) -> bool | Failure:
        return self.trials.run(partial(self._always_differs, dtype, reference, reference_device))

    def _always_differs(self, dtype: str, reference: str, reference_device: str) -> bool:
        """Whether the two dtypes differ on every set of values that both can hold exactly."""
        cell = self.ran[dtype]
        coarser_first = tuple(sorted({dtype, reference}, key=_coarseness, reverse=True))
        for variant in range(_VALUE_SETS):
            own = with_tensors(cell.recipe, cell.varied, exact_in=coarser_first, variant=variant)
            other = self._with_partners_of(reference, retyped(own, cell.varied, reference), cell)
            try:
                if not self._differs_once(dtype, own, other, reference_device):
                    return False
            except ForeignError:
                # The operator may refuse further values, and then the first set has to do.
                if variant == 0:
                    raise
        return True

    def _with_partners_of(self, reference: str, recipe: Recipe, cell: Cell) -> Recipe:
        """Give the tensors that do not follow T the precision that they have beside *reference*."""
        usual = self.ran[reference].recipe if reference in self.ran else {}
        for name in recipes.tensor_names(recipe):
            pair = {recipes.dtype_of(recipe[name]), recipes.dtype_of(usual.get(name))}
            if name not in cell.varied and pair in _PRECISIONS:
                recipe = retyped(recipe, [name], recipes.dtype_of(usual[name]))
        return recipe

    def _differs_once(self, dtype: str, own: Recipe, reference: Recipe, device: str) -> bool:
        """Whether the call *own* gives other numbers than the call *reference* does on *device*."""
        expected = self._results(reference, device)
        got = self._results(own, self.trials.device)
        if len(got) != len(expected):
            return False
        default = max(default_tolerance(dtype), default_tolerance(self.trusted))
        is_wrong = partial(
            is_clearly_wrong,
            tolerance=self.tolerances.get(dtype) or default,
            is_users_tolerance=dtype in self.tolerances,
        )
        wrong = [n for n in range(len(got)) if is_wrong(got[n], expected[n])]
        if not wrong:
            return False

        # Two more runs of the reference show whether it is random or uninitialised, and how much
        # rounding its inputs matters.
        with memory.other_garbage():
            repeated = self._results(reference, device, seed=1)
        jitter = max(epsilon(dtype), epsilon(self.trusted))
        jittered_call = with_tensors(reference, self.ran[dtype].varied, jitter=jitter)
        jittered = self._results(jittered_call, device)
        if len(repeated) != len(expected) or len(jittered) != len(expected):
            return False
        return any(
            tensors.are_same(repeated[n], expected[n])
            and is_wrong(got[n], expected[n], jittered=jittered[n])
            for n in wrong
        )

    def _results(self, recipe: Recipe, device: str, seed: int = 0) -> list[torch.Tensor]:
        """Make the call, and return the outputs that are worth comparing."""
        torch.default_generator.manual_seed(seed)
        found = []
        for output in self.trials.observe(recipe, device).outputs:
            found += output.readable
        if found and found[0].is_floating_point():
            # Integers that come with floats are indices, which ties decide, or state for backward.
            return [t for t in found if not tensors.is_integral(tensors.dtype_name(t))]
        return found


def _coarseness(dtype: str) -> tuple[bool, bool, float, bool, int]:
    """A sort key that is larger for a dtype which holds fewer values."""
    is_unsigned = dtype.startswith("u")
    return dtype == "bool", tensors.is_integral(dtype), epsilon(dtype), is_unsigned, -_width(dtype)


def _width(dtype: str) -> int:
    return int(getattr(torch, dtype).itemsize)
