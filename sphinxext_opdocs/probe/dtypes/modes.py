"""Trying each dtype in each mode of an operator, because a mode may choose another kernel.

A *mode* is a value of an argument that selects among a few behaviours: a string, an integer that
is named like a choice, the order of a norm, or a flag.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.probe.dtypes.cells import Cell, Cells
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall
from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running import safety
from sphinxext_opdocs.probe.running.operands import Operand
from sphinxext_opdocs.probe.running.recipes import STAND_IN, Recipe
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search import candidate_values, refinement
from sphinxext_opdocs.probe.search.error_clues import Clues
from sphinxext_opdocs.support import torch_internals

#: Words that many libraries use, for errors that do not list the modes.
_USUAL_MODES = (
    *("max", "min", "prod", "add", "mul", "avg"),
    *("nearest", "bilinear", "bicubic", "area"),
    *("zeros", "reflect", "replicate", "circular", "border", "same", "valid"),
    *("gelu", "silu", "tanh", "sigmoid"),
)
_CHOICE_NAME = re.compile(r"(^|_)(mode|reduction|reduce|method|algo(rithm)?|kind|interpolation)$")
_CHOICES = (0, 1, 2)
_ORDER_NAMES = ("ord", "p")
_ORDERS = (1, 2, 0, -1, -2, math.inf, -math.inf)
_MAX_MODES = 8
_MAX_FLAGS = 4


@dataclass(frozen=True)
class ModeArgument:
    name: str
    #: The values with which the working call runs. There are at least two.
    values: tuple[Any, ...]
    is_flag: bool
    #: Its modes are integers that we guessed, so no one has said that they are meant to be used.
    is_guessed: bool

    def calls(self, recipe: Recipe) -> Iterator[tuple[Any, Recipe]]:
        """Each mode, with *recipe* in that mode."""
        return ((value, recipe | {self.name: value}) for value in self.values)


def find(trials: Trials, call: WorkingCall, recorded: Sequence[Recipe]) -> list[ModeArgument]:
    """The arguments that have modes, flags last."""
    if safety.side_effect(trials.job):
        return []  # only the recorded calls are known to be harmless
    defaults = torch_internals.default_values(trials.job.qualified)
    found = []
    for operand in trials.operands:
        guesses = _guesses(trials, call.recipe, operand)
        if not guesses:
            continue
        known = [(defaults | recipe).get(operand.name) for recipe in (call.recipe, *recorded)]
        values = _that_run(trials, call.recipe, operand.name, [*known, *guesses])
        if len(values) > 1:
            is_flag = operand.type.base == "bool"
            found.append(ModeArgument(operand.name, values, is_flag, operand.type.is_integer))
    flags = [argument for argument in found if argument.is_flag]
    return [argument for argument in found if not argument.is_flag] + flags[:_MAX_FLAGS]


def _guesses(trials: Trials, recipe: Recipe, operand: Operand) -> list[Any]:
    base = operand.type.base
    if operand.type.is_list:
        return []
    if base == "bool":
        return [False, True]
    if base == "str":
        # The error for a word that is no mode usually lists those that are.
        refusal = trials.attempt(recipe | {operand.name: STAND_IN})
        hints = [hint for hint in operand.hints if isinstance(hint, str)]
        if refusal.returned:  # any word runs, so running does not show that a word is a mode
            return hints or [recipe.get(operand.name)]
        return [*candidate_values.words_for(operand, Clues.of(refusal.full_text)), *_USUAL_MODES]
    if base == "Scalar" and operand.name in _ORDER_NAMES:
        return list(_ORDERS)
    if operand.type.is_integer and _CHOICE_NAME.search(operand.name):
        return list(_CHOICES)
    return []


def _that_run(trials: Trials, recipe: Recipe, name: str, values: Iterable[Any]) -> tuple[Any, ...]:
    found: list[Any] = []
    for value in dict.fromkeys(values):
        if refinement.has_crashed_or_hung_too_often(trials) or len(found) == _MAX_MODES:
            break
        if value != STAND_IN and trials.attempt(recipe | {name: value}).status == "ran":
            found.append(value)
    return tuple(found)


def revised(
    trials: Trials, call: WorkingCall, cells: Cells, arguments: Sequence[ModeArgument]
) -> dict[str, Cell]:
    """*cells*, where a dtype that runs in only some modes is a yes whose reason names them."""
    found = dict(cells)
    for argument in arguments:
        for dtype, cell in found.items():
            if _is_worth_trying(trials, argument, dtype, cell):
                found[dtype] = _in_each_mode(trials, call, argument, cell)
    return found


def _is_worth_trying(trials: Trials, argument: ModeArgument, dtype: str, cell: Cell) -> bool:
    if not cell.recipe or refinement.has_crashed_or_hung_too_often(trials):
        return False
    if argument.is_flag:
        # A flag often switches the work off, so it makes no yes. It can only limit one.
        return cell.answer == "yes" and dtype in dtypes.COMMON
    return cell.answer == "yes" or cell.outcome.is_refusal


def _in_each_mode(trials: Trials, call: WorkingCall, argument: ModeArgument, cell: Cell) -> Cell:
    outcomes = {value: trials.attempt(recipe) for value, recipe in argument.calls(cell.recipe)}
    running = [value for value, outcome in outcomes.items() if outcome.returned]
    refused = [value for value, outcome in outcomes.items() if _refuses_dtype(outcome)]
    if not running or not refused:
        return cell
    limit = f"it runs with {argument.name}={_listed(running)}, but not with {_listed(refused)}"
    if cell.answer == "yes":
        return replace(cell, reason=f"{cell.reason}; {limit}" if cell.reason else limit)

    if argument.is_guessed and cell.outcome.lacks_dtype_case:
        return replace(cell, answer="unknown", reason=limit)  # the number led around the kernel

    first = trials.attempt(call.recipe)
    for value in running:
        mode, outcome = {argument.name: value}, outcomes[value]
        # Rounding may leave a constant in one dtype and not in the other, so either may show work.
        shows_work = outcome.does_as_much(first) or trials.attempt(call.recipe | mode).does_as_much(
            first
        )
        if outcome.status == "ran" and shows_work:
            return Cell("yes", limit, cell.recipe | mode, cell.varied, outcome)
    return replace(cell, answer="unknown", reason=f"{limit}, and may not reach the kernel")


def _refuses_dtype(outcome: Outcome) -> bool:
    return outcome.is_refusal and not outcome.blames_only_shapes


def _listed(values: Sequence[Any]) -> str:
    *first, last = map(repr, values)
    return f"{', '.join(first)} or {last}" if first else last
