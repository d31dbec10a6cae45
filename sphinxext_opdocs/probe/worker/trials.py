"""Running one call at a time, with each outcome on record."""

from __future__ import annotations

import linecache
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

from sphinxext_opdocs.probe.protocol import Job, Outcome, read_journal
from sphinxext_opdocs.probe.worker import recipes
from sphinxext_opdocs.probe.worker.candidates import Operand
from sphinxext_opdocs.probe.worker.recipes import Recipe
from sphinxext_opdocs.support import importing, torch_internals

_MAX_ELEMENTS = 1 << 17
_UNSTABLE_TEXT = re.compile(r"0x[0-9a-f]{6,}|-?\d{7,}|(?<![\w:/])(?:[A-Z]:)?(?:[/\\][\w.@+-]+){2,}")


class Trials:
    """The calls of one job. A restarted worker gets the earlier outcomes from the journal."""

    def __init__(self, job: Job, journal: Path) -> None:
        self.device = job.device
        self.operator = torch_internals.overload_callable(job.qualified)
        self.tally: Counter[str] = Counter()
        self._earlier = iter(read_journal(journal))
        self._journal = journal.open("ab", buffering=0)
        self._seen: dict[str, Outcome] = {}

        arguments = job.overload.arguments
        self._sibling = (
            torch_internals.overload_callable(job.sibling.qualified) if job.sibling else None
        )
        self._sibling_names = (
            [a.name for a in job.sibling.overload.arguments] if job.sibling else []
        )
        # The sibling may lack a default that this overload has.
        self._defaults = torch_internals.default_values(job.qualified) if job.sibling else {}
        self._outs = [Operand.of(a) for a in arguments if a.is_out and job.sibling]
        #: The arguments that a recipe has to supply.
        self.operands = [Operand.of(a) for a in arguments if not (a.is_out and job.sibling)]
        self.returns_views = any(r.aliased or r.mutated for r in job.overload.returns)
        self._is_factory = not any(operand.base == "Tensor" for operand in self.operands)
        #: With no tensor to read, the dtype under test is that of the outputs.
        self.varied_outs = [out.name for out in self._outs if self._is_factory]

    def close(self) -> None:
        self._journal.close()

    def run(self, action: Callable[[], Outcome]) -> Outcome:
        outcome = next(self._earlier, None)
        if outcome is None:
            outcome = self._execute(action)
            self._journal.write(outcome.to_line())
        self.tally[outcome.status] += 1
        return outcome

    def attempt(self, recipe: Recipe, dtype: str, values_of: str | None = None) -> Outcome:
        key = f"{sorted(recipe.items())}{dtype}{values_of}"
        if key not in self._seen:
            self._seen[key] = self.run(lambda: self._call(recipe, dtype, values_of))
        return self._seen[key]

    def arguments(self, recipe: Recipe, dtype: str, values_of: str | None = None) -> dict[str, Any]:
        for value in recipe.values():
            if any(math.prod(spec.shape) > _MAX_ELEMENTS for spec in recipes.tensors_in(value)):
                raise MemoryError("the input is too large to try")
        return {n: recipes.build(v, self.device, dtype, values_of) for n, v in recipe.items()}

    def _call(self, recipe: Recipe, dtype: str, values_of: str | None) -> Outcome:
        arguments = self.arguments(recipe, dtype, values_of)
        if self._outs:
            arguments |= self._out_arguments(self.arguments(recipe, dtype, values_of), dtype)
        results = list(flatten(self.operator(**arguments)))
        inputs = list(flatten(list(arguments.values())))
        is_empty = bool(results) and not any(result.numel() for result in results)
        is_input = not self.returns_views and any(r is i for r in results[:1] for i in inputs)
        first = dtype_name(results[0]) if results else ""
        return Outcome("hollow" if is_empty or is_input else "ran", result_dtype=first)

    def _out_arguments(self, arguments: dict[str, Any], dtype: str) -> dict[str, Any]:
        """Outputs like the sibling's results."""
        assert self._sibling is not None
        if self._is_factory:
            options = {"dtype": getattr(torch, dtype), "device": torch.device(self.device)}
            arguments = {k: v for k, v in options.items() if k in self._sibling_names} | arguments
        returned = self._sibling(**{**self._defaults, **arguments})
        if len(self._outs) == 1:
            returned = [returned]

        def like(result: Any) -> Any:
            if isinstance(result, (list, tuple)):
                return [like(item) for item in result]
            if result is None:
                return torch.empty(0, dtype=getattr(torch, dtype), device=self.device)
            return result.detach().clone()

        return {out.name: like(result) for out, result in zip(self._outs, returned, strict=False)}

    def _execute(self, action: Callable[[], Outcome]) -> Outcome:
        torch.default_generator.manual_seed(0)
        try:
            outcome = action()
        except (Exception, SystemExit) as error:
            message = _UNSTABLE_TEXT.sub("...", importing.describe(error))[:300]
            outcome = Outcome("raised", message, _failed_check(error))
        self._synchronize()
        return outcome

    def _synchronize(self) -> None:
        backend = getattr(torch, self.device.partition(":")[0], None)
        if self.device != "cpu" and hasattr(backend, "synchronize"):
            try:
                backend.synchronize()  # type: ignore[union-attr]
            except RuntimeError:
                os._exit(1)  # a device-side assert spoils the process for all later calls


def _failed_check(error: BaseException) -> str:
    """The line of the operator that raised, and the ``if`` that led to a ``raise``."""
    place = importing.raised_at(error)
    lines = [line.strip() for line in linecache.getlines(place.file)[: place.line]] if place else []
    is_guarded = len(lines) > 1 and lines[-1].startswith("raise") and lines[-2].endswith(":")
    return " ".join(lines[-2:] if is_guarded else lines[-1:])


def flatten(value: Any) -> Iterator[Any]:
    """The tensors in a result or an argument."""
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from flatten(item)


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")
