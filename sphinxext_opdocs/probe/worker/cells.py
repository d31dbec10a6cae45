"""Deciding yes, no or unknown for one dtype, given a call that works for another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sphinxext_opdocs.model import Answer
from sphinxext_opdocs.probe.protocol import Outcome
from sphinxext_opdocs.probe.worker import recipes, search, variations
from sphinxext_opdocs.probe.worker.candidates import SIDE, Clues
from sphinxext_opdocs.probe.worker.recipes import COMPANION, Recipe, with_tensors
from sphinxext_opdocs.probe.worker.search import Call
from sphinxext_opdocs.probe.worker.trials import Trials

_ABOUT_DTYPE = re.compile(
    r"(?i)d?type\b|float|complex|bool|integ|\bu?int\d*\b|\b(half|long|double|byte|char|short)\b"
)
_OUT_OF_MEMORY = re.compile(r"(?i)MemoryError|out of memory|allocate|bad_alloc")


class Cell(NamedTuple):
    answer: Answer
    reason: str = ""


def is_inconclusive(outcome: Outcome) -> bool:
    """The call failed, but not by refusing its input."""
    return outcome.status != "raised" or bool(_OUT_OF_MEMORY.search(outcome.message))


def blames_dtype(outcome: Outcome) -> bool:
    return bool(_ABOUT_DTYPE.search(outcome.reason.partition(":")[2]))


def judge(trials: Trials, call: Call, dtype: str) -> Cell:
    outcome = trials.attempt(call.recipe, dtype)
    if outcome.worked:
        return Cell("yes")
    reason = outcome.reason
    if is_inconclusive(outcome):
        return Cell("unknown", reason)
    if search.NO_DTYPE_KERNEL.search(outcome.message):
        return Cell("no", reason)
    if dtype == "bool" and _works_with_bool_scalars(trials, call.recipe):
        return Cell("yes")
    if companions := _companions(trials, call.recipe, dtype):
        if "complex" in dtype:  # true of one argument and false of another
            return Cell("unknown", f"it runs only with a real {', '.join(companions)}")
        return Cell("yes")
    if mode := _deciding_argument(trials, call.recipe, dtype):
        return Cell("unknown", f"it depends on {mode}: {reason}")
    for recipe in _repairs(call.recipe, outcome):
        repaired = trials.attempt(recipe, dtype)
        if repaired.status == "ran":
            return Cell("yes")
        if repaired.status in ("crashed", "hung"):
            break
    if blames_dtype(outcome) or trials.attempt(call.recipe, call.dtype, values_of=dtype).worked:
        return Cell("no", reason)
    return Cell("unknown", reason)  # the same values fail in a dtype that is supported


def _works_with_bool_scalars(trials: Trials, recipe: Recipe) -> bool:
    """A whole number suits every dtype but bool, which ``add_(2)`` would have to leave."""
    names = [
        s.name for s in trials.operands if s.base == "Scalar" and type(recipe.get(s.name)) is int
    ]
    variants = ({**recipe, **dict.fromkeys(names, value)} for value in (True, False))
    return bool(names) and all(trials.attempt(other, "bool").worked for other in variants)


def _companions(trials: Trials, recipe: Recipe, dtype: str) -> list[str]:
    """Half and complex data often come with statistics or tolerances in a real, full dtype."""
    others = recipes.data_names(recipe)[1:]
    if not others or not re.match("b?float16|float8|complex", dtype):
        return []
    for names in [others[start:] for start in range(len(others))] + [[n] for n in others]:
        outcome = trials.attempt(with_tensors(recipe, names, role=COMPANION), dtype)
        # A result in the companion's dtype means that the data was promoted away.
        if outcome.worked and outcome.result_dtype != "float32":
            return names
    return []


def _deciding_argument(trials: Trials, recipe: Recipe, dtype: str) -> str | None:
    """An argument whose value we had to choose, and with another value of which the dtype runs."""
    for operand in trials.operands:
        if (
            operand.base in ("str", "Scalar")
            and not operand.is_list
            and recipe.get(operand.name) is not None
        ):
            # 0 and 1 are where kernels get skipped.
            values = ("sum", "mean", "floor", "fro") if operand.base == "str" else (3, float("inf"))
            attempts = (trials.attempt({**recipe, operand.name: value}, dtype) for value in values)
            if any(outcome.status == "ran" for outcome in attempts):
                return operand.name
    return None


def _repairs(recipe: Recipe, outcome: Outcome) -> Iterator[Recipe]:
    """Changes to values and sizes, for a failure that may not be the dtype's fault."""
    if blames_dtype(outcome):
        return
    data = recipes.data_names(recipe)
    for fill in ("identity", "ones", "steps"):
        yield with_tensors(recipe, data, fill=fill)
    vectors = (with_tensors(recipe, [name], shape=(SIDE,)) for name in recipes.tensor_names(recipe))
    for other in [
        *variations.reshaped(recipe, Clues.of(outcome.full_text)),
        *vectors,
    ]:
        shapes = [spec.shape for value in other.values() for spec in recipes.tensors_in(value)]
        if all(shape and min(shape) > 1 for shape in shapes):  # tiny inputs take short cuts
            yield other
