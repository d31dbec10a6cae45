"""Answering errors that say what a tensor should be, but need not say which tensor.

One tensor at a time gets a mark, such as a rare dtype. The error that shows the mark is about it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from sphinxext_opdocs.model import dtypes
from sphinxext_opdocs.probe.running import recipes, tensors
from sphinxext_opdocs.probe.running.candidate_values import SIDE
from sphinxext_opdocs.probe.running.recipes import Recipe, TensorSpec, with_tensors
from sphinxext_opdocs.probe.running.trials import Trials

_Changes = dict[str, object]


@dataclass(frozen=True)
class _Complaint:
    #: With the groups ``wanted`` and ``found``.
    pattern: str
    mark: Callable[[TensorSpec], _Changes]
    #: What ``found`` is for the marked tensor.
    echo: str
    remedy: Callable[[str], _Changes]


def _with_dtype(spelling: str) -> _Changes:
    dtype = dtypes.from_spelling(spelling) or "float32"
    return {"dtype": dtype, "fill": "steps" if tensors.is_integral(dtype) else "varied"}


_COMPLAINTS = (
    _Complaint(
        r"expected scalar type (?P<wanted>\w+) but found (?P<found>\w+)",
        lambda spec: {"dtype": "int16"},
        "Short",
        _with_dtype,
    ),
    _Complaint(
        r"^(?=.*\bdim).*?\b(?P<wanted>[1-5])\b\D+(?P<found>\d+)",
        lambda spec: {"shape": (*spec.shape, *[1] * 7)[:7]},
        "7",
        lambda rank: {"shape": (SIDE,) * int(rank)},
    ),
    _Complaint(
        r"with (?P<found>\d+) elements cannot be converted to (?P<wanted>Scalar)",
        lambda spec: {"shape": (7,)},
        "7",
        lambda _: {"shape": (1,)},
    ),
)


def answered(trials: Trials, recipe: Recipe) -> Recipe:
    """*recipe*, changed until it meets another kind of error or none."""
    for _ in range(len(_COMPLAINTS) * len(recipe)):
        message = trials.attempt(recipe).message
        complaint = next((c for c in _COMPLAINTS if re.search(c.pattern, message)), None)
        if not (better := complaint and _remedied(trials, recipe, complaint)):
            break
        recipe = better
    return recipe


def _remedied(trials: Trials, recipe: Recipe, complaint: _Complaint) -> Recipe | None:
    for name in recipes.tensor_names(recipe):
        spec = next(recipes.tensors_in(recipe[name]))
        outcome = trials.attempt(with_tensors(recipe, [name], **complaint.mark(spec)))
        if outcome.status in ("crashed", "hung"):
            return None
        shown = re.search(complaint.pattern, outcome.message)
        if shown and shown["found"] == complaint.echo:
            remedy = complaint.remedy(shown["wanted"])
            # A tensor that has passed its check shows the mark as well.
            if any(getattr(spec, key) != remedy[key] for key in remedy.keys() - {"fill"}):
                return with_tensors(recipe, [name], **remedy)
    return None
