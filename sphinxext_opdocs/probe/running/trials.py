"""Running the trials of one overload, with each result written to the journal."""

from __future__ import annotations

import contextlib
import linecache
import math
import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from traceback import walk_tb
from typing import Any, TypeVar

import torch

from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.outcomes import MAX_MESSAGE_LENGTH, Failure, Outcome
from sphinxext_opdocs.probe.protocol import Job
from sphinxext_opdocs.probe.recording.private_scalars import Redactor
from sphinxext_opdocs.probe.running import devices, recipes, safety, tensors
from sphinxext_opdocs.probe.running.observation import Observation, ObservedValue
from sphinxext_opdocs.probe.running.operands import Operand
from sphinxext_opdocs.probe.running.recipes import Recipe
from sphinxext_opdocs.support import importing, processes, torch_internals

Result = TypeVar("Result")
#: The real values for a call, by argument name.
Arguments = dict[str, Any]

#: The ``source`` of an error that came while the arguments were built, before the call.
MAKING_THE_INPUT = "making the input"
_MAX_ELEMENTS = 1 << 22
#: The contents of inputs with up to so many elements are kept from one trial to the next.
_MAX_CACHED = 1 << 10
#: The parts of an error message that differ between runs or machines.
_UNSTABLE_TEXT = re.compile(
    r"0x[0-9a-f]{6,}"  # an address
    r"|-?\d{7,}"  # a large number
    r"|(?<![\w:/])(?:[A-Z]:)?(?:[/\\][\w.@+-]+){2,}"  # an absolute path
    r"|\b[IWEF]\d{4,8} \d\d:[\d:.]+( +\d+\b)?"  # the time and thread that glog puts first
)


class ForeignError(Exception):
    """torch or the library raised, and the trial fails. Any other exception is a bug of ours."""


@contextlib.contextmanager
def foreign_code(source: str = "") -> Iterator[None]:
    """Mark code whose exceptions fail the trial. *source* replaces the line that raised."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ForeignError(source) from error


class Trials:
    """Runs the trials of one overload on one device.

    ``attempt`` makes the call of a recipe, and ``run`` makes any other trial. The methods that
    touch real tensors, ``arguments``, ``observe`` and ``call``, may be used only inside a trial.
    """

    def __init__(self, job: Job, journal: Journal, code_files: Collection[str] = ()) -> None:
        """*code_files* are the library's own modules and shared libraries."""
        self.job = job
        self.code_files = code_files
        self.device = job.device
        self.operator = torch_internals.overload_callable(job.qualified)
        #: How many trials there have been, replayed ones included. The search's limits go by these.
        self.count = 0
        self.crashes = 0
        self.hangs = 0
        self._journal = journal
        self._redactor = Redactor()
        self._outcomes: dict[str, Outcome] = {}
        self._failures: dict[object, Failure] = {}

        arguments = job.overload.arguments
        #: The ``out=`` arguments that are made like the sibling's results.
        self.outs = [argument.name for argument in arguments if argument.is_out and job.sibling]
        not_searched = {*self.outs, *safety.outside_arguments(job)}
        #: The arguments for which values are made up.
        self.operands = [Operand.of(a, job.hints) for a in arguments if a.name not in not_searched]
        #: Whether the operator takes no tensor, as ``zeros`` does.
        self.is_factory = not any(operand.type.is_tensor for operand in self.operands)
        self._state = frozenset(argument.name for argument in arguments[1:] if argument.mutated)
        self._positions = {argument.name: number for number, argument in enumerate(arguments)}

    def run(self, action: Callable[[], Result]) -> Result | Failure:
        """Make one trial. Return the value of *action*, or how it raised, crashed or hung.

        If the journal has the result from an earlier worker, *action* is not called. So it must
        have no effect that later code relies on, and its value must be plain data.
        """
        record = self._record_in_fork if self.job.is_isolated else self._record
        result: Result | Failure = self._journal.next_result(partial(record, action))
        self.count += 1
        if isinstance(result, Failure):
            if result.status == "crashed":
                self.crashes += 1
            elif result.status == "hung":
                self.hangs += 1
        return result

    def attempt(self, recipe: Recipe) -> Outcome:
        """Call the operator with *recipe*. Asking again for the same recipe costs no trial."""
        key = repr(sorted(recipe.items()))
        if key not in self._outcomes:
            self._outcomes[key] = Outcome.of(self.run(lambda: self.observe(recipe).outcome()))
        return self._outcomes[key]

    def arguments(self, recipe: Recipe, device: str = "") -> Arguments:
        """Build the real arguments of *recipe*, on the job's device unless another is given."""
        device = device or self.device
        inputs = self._without_outs(recipe)
        with foreign_code(MAKING_THE_INPUT):
            if any(math.prod(spec.shape) > _MAX_ELEMENTS for spec in recipes.all_tensors(inputs)):
                raise MemoryError("the input is too large to try")
            arguments = self._build(inputs, device)
        if self.outs:
            with foreign_code():
                arguments |= self._build_outs(recipe, device)
        return arguments

    def observe(self, recipe: Recipe, device: str = "") -> Observation:
        """Build the arguments of *recipe*, and call the operator."""

        def original(name: str) -> ObservedValue | None:
            return None if name in self.outs else _as_built(recipe[name], self._positions[name])

        return self._call(self.arguments(recipe, device), original)

    def call(
        self, arguments: Arguments, original_arguments: Callable[[], Arguments]
    ) -> Observation:
        """Call the operator, and look at what it returned and wrote.

        *original_arguments* gives the arguments as they were before the call. It is a function
        because most calls fail, and then no copy is needed.
        """
        originals = cache(original_arguments)

        def original(name: str) -> ObservedValue | None:
            return ObservedValue.of(originals()[name]) if name in originals() else None

        return self._call(arguments, original)

    def _call(
        self, arguments: Arguments, original: Callable[[str], ObservedValue | None]
    ) -> Observation:
        declared = self.job.overload.returns
        with foreign_code():
            returned = self.operator(**arguments)
            devices.wait(self.device)
            values = returned if len(declared) > 1 else [returned]
            results = [
                ObservedValue.of(value)
                for result, value in zip(declared, values, strict=False)
                if result.parsed_type.holds_tensors
            ]
            after = {
                name: ObservedValue.of(value)
                for name, value in arguments.items()
                if tensors.has_tensor(value)
            }
            before = {name: value for name in after if (value := original(name))}
        return Observation(
            results=results or [after[name] for name in self.outs if name in after],
            written={
                name: after[name] for name in before if before[name].differs_from(after[name])
            },
            inputs=list(before.values()),
            has_other_result=len(results) < len(declared),
            has_opaque_argument=any(argument.is_opaque for argument in after.values()),
            state=self._state.intersection(before),
        )

    def _without_outs(self, recipe: Recipe) -> Recipe:
        return {name: value for name, value in recipe.items() if name not in self.outs}

    def _build(self, recipe: Recipe, device: str) -> Arguments:
        return {
            name: tensors.build(value, device, self._positions[name])
            for name, value in recipe.items()
        }

    def _build_outs(self, recipe: Recipe, device: str) -> Arguments:
        """Make the ``out=`` tensors by calling the sibling, whose results have the right shapes.

        Each has the dtype of the sibling's result, unless *recipe* gives it one. If *recipe*
        describes them in full, the sibling is not called.
        """
        given = {name: recipe[name] for name in self.outs if name in recipe}
        if len(given) == len(self.outs) and all(
            s.fill != recipes.LIKE_RESULT for s in given.values()
        ):
            return self._build(given, device)
        sibling = self.job.sibling
        assert sibling is not None
        inputs = self._build(self._without_outs(recipe), device)
        dtypes = [getattr(torch, recipes.dtype_of(recipe.get(name)), None) for name in self.outs]
        # The sibling may lack a default that this overload has.
        arguments = torch_internals.default_values(self.job.qualified)
        if self.is_factory:
            options = {"dtype": dtypes[0], "device": torch.device(device)}
            for argument in sibling.overload.arguments:
                if argument.name in options:
                    arguments[argument.name] = options[argument.name]
        returned = torch_internals.overload_callable(sibling.qualified)(**(arguments | inputs))

        def out_for(result: Any, dtype: torch.dtype | None) -> Any:
            if isinstance(result, (list, tuple)):
                return [out_for(item, dtype) for item in result]
            if result is None:
                first_input = next(tensors.flatten(list(inputs.values())))
                return torch.empty(0, dtype=dtype or first_input.dtype, device=device)
            if dtype is None:
                return result.detach().clone()
            return torch.empty_like(result, dtype=dtype)

        results = returned if len(self.outs) > 1 else [returned]
        return {
            name: out_for(result, dtype)
            for name, result, dtype in zip(self.outs, results, dtypes, strict=False)
        }

    def _record(self, action: Callable[[], object]) -> None:
        """Run *action* in this process, and append its result to the journal."""
        torch.default_generator.manual_seed(0)
        try:
            result = action()
        except ForeignError as error:
            result = self._failure_of(error)
        if isinstance(result, Failure) and devices.is_broken(self.device):
            # No later call can work in this process. The pool starts another.
            self._journal.append(replace(result, status="crashed"))
            os._exit(0)
        self._journal.append(result)

    def _record_in_fork(self, action: Callable[[], object]) -> None:
        exit_status = processes.in_fork(partial(self._record, action))
        if exit_status != 0:
            self._journal.append(Failure.of_death(processes.describe_exit(exit_status)))

    def _failure_of(self, foreign: ForeignError) -> Failure:
        """The error with a message that can be published, and that is the same on every run."""
        error = foreign.__cause__ or foreign
        described = importing.describe(error)
        # A search meets the same few errors thousands of times.
        lines = tuple((id(frame.f_code), line) for frame, line in walk_tb(error.__traceback__))
        key = described, str(foreign), lines
        if key not in self._failures:
            message = _UNSTABLE_TEXT.sub("...", self._redactor.redact(described))
            source = str(foreign) or _failed_check(error)
            self._failures[key] = Failure("raised", message[:MAX_MESSAGE_LENGTH], source)
        return self._failures[key]


def _as_built(value: object, position: int) -> ObservedValue:
    """The contents of a recipe's tensor argument before any call."""
    is_small = all(math.prod(spec.shape) <= _MAX_CACHED for spec in recipes.tensors_in(value))
    observe = _observe_built if is_small else _observe_built.__wrapped__
    return observe(value, position)


@lru_cache(maxsize=1024)
def _observe_built(value: object, position: int) -> ObservedValue:
    return ObservedValue.of(tensors.build(value, "cpu", position))


def _failed_check(error: BaseException) -> str:
    """The line of the operator's Python code that raised, with the ``if`` before a ``raise``."""
    place = importing.raised_at(error)
    if not place:
        return ""
    up_to_error = linecache.getlines(place.file)[: place.line]
    lines = [_without_comment(line) for line in up_to_error[-2:]]
    if len(lines) == 2 and lines[0].endswith(":") and lines[1].startswith("raise"):
        return " ".join(lines)
    return lines[-1] if lines else ""


def _without_comment(line: str) -> str:
    return re.sub(r"\s+# .*", "", line).strip()
