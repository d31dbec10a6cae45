"""Calls in which another argument than the main tensor gives way, after a dtype was refused.

Throughout, *failure* is the cell of the refused call.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from sphinxext_opdocs.probe.dtypes.cells import Cell
from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running import recipes
from sphinxext_opdocs.probe.running.operands import Operand
from sphinxext_opdocs.probe.running.recipes import DtypeValue, Recipe, TensorSpec, retyped
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import candidate_values

_COMPLEX_OF = {"float16": "complex32", "float32": "complex64", "float64": "complex128"}
_REAL_OF = {complex_: real for real, complex_ in _COMPLEX_OF.items()}
#: With more tensors than this, they are changed only in groups.
_MAX_SINGLE_TENSORS = 3
#: A shorter part of a name, such as the ``x`` of ``x_scale``, would match any message.
_MIN_WORD_LENGTH = 4
#: After the costly remedies have failed for so many dtypes with one error, the rest go without.
_FULL_EFFORTS = 3

#: Makes a call, given the arguments whose dtype is T, and returns the cell that it suggests.
_MakeCell = Callable[[Recipe, tuple[str, ...]], Cell]


class Remedies:
    """Tries the remedies for the dtypes of one row."""

    def __init__(self, trials: Trials, first_outcome: Outcome, make_cell: _MakeCell) -> None:
        """*first_outcome* is that of the working call."""
        self._trials = trials
        self._first_outcome = first_outcome
        self._make_cell = make_cell
        #: By kind of error, for how many dtypes a remedy was wanted since one last worked.
        self._attempts: Counter[tuple[str, str]] = Counter()

    def find(self, dtype: str, failure: Cell) -> Cell | None:
        """A yes for *dtype*, or None if no remedy helps."""
        trials = self._trials
        calls = _with_given_outs(failure, trials.outs, self._first_outcome.results)
        if failure.outcome.lacks_dtype_case:
            return self._first_that_runs(calls, dtype, failure)
        if dtype == "bool" and (cell := self._with_bool_scalars(failure)):
            return cell

        error_kind = failure.outcome.error_kind
        self._attempts[error_kind] += 1
        calls = chain(calls, _with_matching_tensors(failure, dtype))
        if self._attempts[error_kind] <= _FULL_EFFORTS:
            options = _with_other_dtype_options(failure, trials.operands)
            calls = chain(calls, options, _with_named_options(failure, trials.operands))
        if cell := self._first_that_runs(calls, dtype, failure):
            self._attempts[error_kind] = 0
        return cell

    def _with_bool_scalars(self, failure: Cell) -> Cell | None:
        """A whole number suits every dtype but bool.

        The call need not show work, because with True a product of bools changes nothing.
        """
        operands = self._trials.operands
        scalars = [o.name for o in operands if o.type.base == "Scalar" and not o.type.is_list]
        given = [name for name in scalars if name in failure.recipe]
        for names in filter(None, [given, scalars]):
            cell = self._make_cell(failure.recipe | dict.fromkeys(names, True), failure.varied)
            if cell.answer == "yes":
                return cell
        return None

    def _first_that_runs(self, calls: Iterable[Recipe], dtype: str, failure: Cell) -> Cell | None:
        """The cell of the first call that runs. Its reason says how it differs from *failure*."""
        for recipe in calls:
            changed = {n: value for n, value in recipe.items() if value != failure.recipe.get(n)}
            names = dict.fromkeys([*failure.varied, *changed])
            varied = tuple(name for name in names if recipes.dtype_of(recipe[name]) == dtype)
            cell = self._make_cell(recipe, varied)
            if cell.outcome.crashed_or_hung:
                break
            if cell.answer == "yes":
                return replace(cell, reason=f"it runs with {recipes.describe(changed, ())}")
        return None


def _with_matching_tensors(failure: Cell, dtype: str) -> Iterator[Recipe]:
    """The tensors of other dtypes change with T, as complex64 widens beside float64 data."""
    recipe = failure.recipe
    names = [name for name in recipes.tensor_names(recipe) if name not in failure.varied]
    by_dtype: dict[str, list[str]] = {}
    for name in names:
        by_dtype.setdefault(recipes.dtype_of(recipe[name]), []).append(name)
    for own, group in by_dtype.items():
        singles = [[name] for name in group] if len(names) <= _MAX_SINGLE_TENSORS else []
        for counterpart in _counterparts(own, dtype):
            for changed in group, *singles:
                yield retyped(recipe, changed, counterpart)


def _counterparts(own: str, dtype: str) -> list[str]:
    """What a tensor of the dtype *own* may have to become when T is *dtype*."""
    found = [dtype]
    if "complex" in own and dtype in _COMPLEX_OF:
        found.append(_COMPLEX_OF[dtype])
    if "float" in own and dtype in _REAL_OF:
        found.append(_REAL_OF[dtype])
    if "float" in own and dtype in ("int8", "uint8"):
        found.append("int32")  # products of bytes are summed in it
    if own == "int32" and dtype == "float64":
        found.append("int64")
    return [other for other in found if other != own]


def _with_given_outs(failure: Cell, outs: Sequence[str], usual: Sequence[str]) -> Iterator[Recipe]:
    """The ``out=`` tensors have their *usual* dtypes, or the real one that goes with T.

    They are empty, and torch resizes them. An overload may convert to their dtype, and so run where
    the one that returns its results does not.
    """
    main = failure.varied[0]
    if not outs or main in outs or len(usual) != len(outs) or not all(usual):
        return
    real = _REAL_OF.get(recipes.dtype_of(failure.recipe[main]))
    for dtypes in usual, *([[real] * len(outs)] if real else []):
        specs = (TensorSpec((0,), dtype) for dtype in dtypes)
        yield failure.recipe | dict(zip(outs, specs, strict=True))


def _with_other_dtype_options(failure: Cell, operands: Sequence[Operand]) -> Iterator[Recipe]:
    """A ``ScalarType`` argument of the call has another value.

    One that the call leaves out stays out. It would mostly convert the input before the kernel.
    """
    for operand in operands:
        is_given = isinstance(failure.recipe.get(operand.name), DtypeValue)
        is_t = operand.name in failure.varied
        if not is_given or operand.name == failure.varied[0] or (is_t and not operand.needs_value):
            continue
        for dtype in candidate_values.DTYPES:
            yield failure.recipe | {operand.name: DtypeValue(dtype)}


def _with_named_options(failure: Cell, operands: Sequence[Operand]) -> Iterator[Recipe]:
    """The optional arguments that the error names are given, as in "int8 needs a scale"."""
    recipe = failure.recipe
    words = {word.removesuffix("s") for word in re.findall(r"\w+", failure.outcome.full_text)}
    choices = {
        operand.name: values
        for operand in operands
        if operand.type.is_optional
        and recipe.get(operand.name) is None
        and _is_named(operand.name, words)
        and (values := _values_to_add(operand, recipe[failure.varied[0]]))
    }
    for name, values in choices.items():
        yield from (recipe | {name: value} for value in values)
    if len(choices) > 1:
        for turn in range(max(map(len, choices.values()))):
            yield recipe | {name: values[turn % len(values)] for name, values in choices.items()}


def _is_named(name: str, words: set[str]) -> bool:
    parts = [part for part in name.split("_") if len(part) >= _MIN_WORD_LENGTH]
    return any(word.removesuffix("s") in words for word in (name, *parts))


def _values_to_add(operand: Operand, main: object) -> list[Any]:
    """A tensor gets one value in all, one for each column or row, or one for each element."""
    if operand.type.is_list:
        return []
    if operand.type.base == "float":
        return [0.5]
    spec = recipes.first_tensor(main)
    if not operand.type.is_tensor or spec is None:
        return []
    shape = spec.shape
    for_each_row = (*shape[:-1], 1)
    shapes = dict.fromkeys([(1,), (), shape[-1:], shape[:1], shape[1:2], for_each_row, shape])
    dtypes = dict.fromkeys(["float32", spec.dtype, "int32"])
    return list(chain.from_iterable((TensorSpec(one, dtype) for one in shapes) for dtype in dtypes))
