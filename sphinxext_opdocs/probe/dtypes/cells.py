"""The answer for one dtype, with the call that it rests on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from sphinxext_opdocs.model import Answer
from sphinxext_opdocs.probe.outcomes import Outcome
from sphinxext_opdocs.probe.running.recipes import Recipe

LEAVES_NO_RESULT = "it runs, but leaves no result"


@dataclass(frozen=True)
class Cell:
    """One cell of a row. A yes always has the last three fields."""

    answer: Answer
    #: Why the answer is not yes, or what a yes depends on.
    reason: str = ""
    #: The call that was made.
    recipe: Recipe = field(default_factory=dict)
    #: The arguments that were given the cell's dtype. The main tensor is the first.
    varied: tuple[str, ...] = ()
    outcome: Outcome = Outcome("raised")


#: By dtype.
Cells = Mapping[str, Cell]


def that_ran(cells: Cells) -> dict[str, Cell]:
    return {dtype: cell for dtype, cell in cells.items() if cell.answer == "yes"}
