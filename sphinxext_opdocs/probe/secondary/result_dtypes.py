"""The dtype of each result: what it is for each T, and which other arguments change it.

Throughout, *ran* holds the cells whose answer is yes.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from sphinxext_opdocs.model import ResultDtype, dtypes
from sphinxext_opdocs.model.rows import Influence, InfluenceKind
from sphinxext_opdocs.probe.dtypes.cells import Cells
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.dtypes.modes import ModeArgument
from sphinxext_opdocs.probe.numbers import promotion
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.recipes import DtypeValue, Recipe
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import candidate_values

#: For each dtype that one argument takes, a call that runs with it.
Variants = dict[str, Recipe]

#: So many values of a ``ScalarType`` argument show whether a result has that dtype.
_OPTIONS_TO_SEE = 2
#: A dtype, a number of a higher kind, and the dtype that torch gives to the two together.
_PROMOTIONS = (("int64", 0.5, "float32"), ("float32", 1j, "complex64"))


def by_t(ran: Cells) -> tuple[ResultDtype, ...]:
    """The dtype of each result. Cells with fewer results than others have are ignored."""
    count = max((len(cell.outcome.results) for cell in ran.values()), default=0)
    complete = {
        dtype: cell.outcome.results
        for dtype, cell in ran.items()
        if len(cell.outcome.results) == count
    }
    found = []
    for position in range(count):
        by_dtype = {dtype: own[position] for dtype, own in complete.items() if own[position]}
        found.append(_summarised(by_dtype))
    return tuple(found)


def _summarised(by_dtype: dict[str, str]) -> ResultDtype:
    """Given one result's dtype for each T: "T", a fixed dtype, or else the whole table."""
    if not by_dtype:
        return "unknown"
    if all(dtype == result for dtype, result in by_dtype.items()):
        return "T"
    distinct = set(by_dtype.values())
    return distinct.pop() if len(distinct) == 1 else tuple(by_dtype.items())


@dataclass(frozen=True)
class ResultFinder:
    """Changes one argument at a time, and looks at the dtypes of the results."""

    trials: Trials
    call: WorkingCall
    ran: Cells

    def find(
        self, variants: Mapping[str, Variants], modes: Sequence[ModeArgument]
    ) -> tuple[tuple[ResultDtype, ...], tuple[Influence, ...]]:
        """A row's ``results`` and ``influences``. *variants* are by tensor argument."""
        by_scalars = list(self._of_scalars())
        influences = [*self._of_dtype_options(), *by_scalars, *self._of_modes(modes)]
        for name, calls in variants.items():
            if name not in self.trials.outs:
                influences += self._of_argument(name, calls)

        results = list(by_t(self._with_bool_scalars(by_scalars)))
        for influence in influences:
            # A fixed dtype would be only what that argument happened to have.
            is_fixed = influence.result < len(results) and results[influence.result] != "T"
            if influence.kind == "copied" and is_fixed:
                results[influence.result] = "unknown"
        return tuple(results), tuple(dict.fromkeys(influences))

    def _of_argument(self, name: str, calls: Variants) -> Iterator[Influence]:
        seen = {dtype: self.trials.attempt(recipe).results for dtype, recipe in calls.items()}
        for position, results in enumerate(zip(*seen.values(), strict=False)):
            if len(set(results) - {""}) > 1:
                yield Influence(
                    position, name, self._kind(name, dict(zip(seen, results, strict=True)))
                )

    def _kind(self, name: str, results: Mapping[str, str]) -> InfluenceKind:
        """How a result changes, given its dtype for each dtype of the argument *name*."""
        if all(given == result for given, result in results.items()):
            is_given = recipes.dtype_of(self.call.recipe.get(name))
            is_optional = any(o.name == name and o.type.is_optional for o in self.trials.operands)
            return "copied" if is_given and not is_optional else "copied-if-given"
        common = {given: result for given, result in results.items() if given in dtypes.COMMON}
        if self.call.dtype in dtypes.COMMON and all(
            promotion.promoted(self.call.dtype, given) == result for given, result in common.items()
        ):
            return "promoted"
        return "other"

    def _of_dtype_options(self) -> Iterator[Influence]:
        for operand in self.trials.operands:
            if operand.is_dtype and operand.name != self.call.main:
                calls = (
                    (d, self.call.recipe | {operand.name: DtypeValue(d)})
                    for d in candidate_values.DTYPES
                )
                running = (pair for pair in calls if self.trials.attempt(pair[1]).returned)
                yield from self._of_argument(operand.name, dict(islice(running, _OPTIONS_TO_SEE)))

    def _of_scalars(self) -> Iterator[Influence]:
        operands = self.trials.operands
        for name in (o.name for o in operands if o.type.base == "Scalar" and not o.type.is_list):
            for dtype, number, promoted in _PROMOTIONS:
                if cell := self.ran.get(dtype):
                    changes = self._changes(cell.recipe, cell.recipe | {name: number})
                    for position, result in changes:
                        yield Influence(
                            position, name, "promoted" if result == promoted else "other"
                        )

    def _of_modes(self, modes: Sequence[ModeArgument]) -> Iterator[Influence]:
        cells = [self.ran[dtype] for dtype in dtypes.COMMON if dtype in self.ran]
        for argument in modes:
            for cell in cells:
                for _, recipe in argument.calls(cell.recipe):
                    for position, _ in self._changes(cell.recipe, recipe):
                        yield Influence(position, argument.name, "other")

    def _changes(self, old: Recipe, new: Recipe) -> Iterator[tuple[int, str]]:
        """The position and the new dtype of each result that has another dtype in *new*."""
        pairs = zip(
            self.trials.attempt(old).results, self.trials.attempt(new).results, strict=False
        )
        for position, (before, after) in enumerate(pairs):
            if before and after and before != after:
                yield position, after

    def _with_bool_scalars(self, by_scalars: Sequence[Influence]) -> Cells:
        """The cells, with bool measured beside True, since a whole number would promote it."""
        cell = self.ran.get("bool")
        if cell is None or not by_scalars:
            return self.ran
        names = [influence.argument for influence in by_scalars]
        outcome = self.trials.attempt(cell.recipe | dict.fromkeys(names, True))
        return (
            {**self.ran, "bool": replace(cell, outcome=outcome)} if outcome.returned else self.ran
        )
