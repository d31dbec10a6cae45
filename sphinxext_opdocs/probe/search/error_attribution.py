"""Answering errors that say what a tensor should be, but not which tensor they mean.

"expected scalar type Long but found Float" could be about any tensor of the call. So one tensor at
a time gets a mark, here the rare dtype int16. If the error then says "found Short", it is about
the marked tensor, and that one is given the dtype that the error wants.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec, with_tensors
from sphinxext_opdocs.probe.running.trials import Trials
from sphinxext_opdocs.probe.search.candidate_values import SIDE

#: New values for the fields of a ``TensorSpec``.
_Changes = dict[str, object]
#: A rank and a length that no other tensor of a search has.
_RARE_NUMBER = 7


@dataclass(frozen=True)
class _KnownError:
    #: It has the groups ``wanted`` and ``found``.
    pattern: re.Pattern[str]
    #: Gives the changes that mark a tensor.
    mark: Callable[[TensorSpec], _Changes]
    #: What ``found`` is when the error is about the marked tensor.
    found_if_marked: str
    #: Gives the changes that make a tensor what ``wanted`` says.
    correction: Callable[[str], _Changes]


def _with_dtype(spelling: str) -> _Changes:
    dtype = dtypes.from_spelling(spelling) or "float32"
    return {"dtype": dtype, "fill": "steps" if tensors.is_integral(dtype) else "varied"}


def _with_rare_rank(spec: TensorSpec) -> _Changes:
    padded = spec.shape + (1,) * _RARE_NUMBER
    return {"shape": padded[:_RARE_NUMBER]}


_KNOWN_ERRORS = (
    _KnownError(
        re.compile(r"expected scalar type (?P<wanted>\w+) but found (?P<found>\w+)"),
        mark=lambda spec: {"dtype": "int16"},
        found_if_marked="Short",
        correction=_with_dtype,
    ),
    _KnownError(
        # Any message with "dim" and two numbers, such as "expected 3 dims but tensor has 2".
        re.compile(r"^(?=.*\bdim).*?\b(?P<wanted>[1-5])\b\D+(?P<found>\d+)"),
        mark=_with_rare_rank,
        found_if_marked=str(_RARE_NUMBER),
        correction=lambda rank: {"shape": (SIDE,) * int(rank)},
    ),
    _KnownError(
        re.compile(r"with (?P<found>\d+) elements cannot be converted to (?P<wanted>Scalar)"),
        mark=lambda spec: {"shape": (_RARE_NUMBER,)},
        found_if_marked=str(_RARE_NUMBER),
        correction=lambda _: {"shape": (1,)},
    ),
)


def corrected(trials: Trials, recipe: Recipe) -> Recipe:
    """Correct one tensor after another, until the call runs or meets an error of another sort."""
    for _ in range(len(_KNOWN_ERRORS) * len(recipe)):
        error = _known_error(trials.attempt(recipe).message)
        if error is None:
            break
        better = _with_culprit_corrected(trials, recipe, error)
        if better is None:
            break
        recipe = better
    return recipe


def _known_error(message: str) -> _KnownError | None:
    for error in _KNOWN_ERRORS:
        if error.pattern.search(message):
            return error
    return None


def _with_culprit_corrected(trials: Trials, recipe: Recipe, error: _KnownError) -> Recipe | None:
    for name in recipes.tensor_names(recipe):
        spec = next(recipes.tensors_in(recipe[name]))
        outcome = trials.attempt(with_tensors(recipe, [name], **error.mark(spec)))
        if outcome.crashed_or_hung:
            return None
        match = error.pattern.search(outcome.message)
        if not match or match["found"] != error.found_if_marked:
            continue
        changes = error.correction(match["wanted"])
        # Marking a tensor that had passed its check brings up the error too.
        was_right = all(getattr(spec, key) == changes[key] for key in changes if key != "fill")
        if not was_right:
            return with_tensors(recipe, [name], **changes)
    return None
