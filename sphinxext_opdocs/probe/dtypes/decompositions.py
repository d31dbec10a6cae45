"""Tracing what a composite decomposes into, to check a backend's list for its parts."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial

import torch

from sphinxext_opdocs.graphs import lowering
from sphinxext_opdocs.model import Decomposition
from sphinxext_opdocs.probe.outcomes import Failure
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.probe.running.trials import Arguments, ForeignError, Trials, foreign_code


def traced(trials: Trials, calls: Sequence[Recipe]) -> tuple[Decomposition, ...]:
    """The different ways in which *calls*, and the same with a batch dimension, decompose."""
    found = trials.run(partial(_trace, trials, calls))
    return () if isinstance(found, Failure) else found


def _trace(trials: Trials, calls: Sequence[Recipe]) -> tuple[Decomposition, ...]:
    found = []
    for recipe in calls:
        for arguments in _with_batches(trials.arguments(recipe, "meta")):
            with contextlib.suppress(ForeignError), foreign_code():
                call = lowering.lowered(trials.operator, arguments)
                found.append(Decomposition(tuple(lowering.paths_of(call))))
    return tuple(dict.fromkeys(found))


def _with_batches(arguments: Arguments) -> Iterator[Arguments]:
    """The call, and then with one more dimension for its first tensor and for all of them.

    A composite often chooses by rank, as ``matmul`` calls ``mm`` or ``bmm``.
    """
    yield arguments
    batched = {
        name: value.new_empty((2, *value.shape))
        for name, value in arguments.items()
        if isinstance(value, torch.Tensor) and value.layout == torch.strided
    }
    for count in sorted({1, len(batched)}) if batched else ():
        yield arguments | dict(list(batched.items())[:count])
