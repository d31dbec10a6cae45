"""Which calls measure a declared overload, and what their results add to it."""

from __future__ import annotations

import ast
import contextlib
import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from sphinxext_opdocs.model import Availability, Library, Operator, Overload, Wrapper, dotted
from sphinxext_opdocs.probe.protocol import Job, Measurement
from sphinxext_opdocs.probe.recording.calls_file import Recorded

_MAX_RELATIVES = 4
_MIN_LIKENESS = 0.3
_LITERAL = re.compile(r"'[^']*'|\"[^\"]*\"|(?<![\w.])-?\d+(?:\.\d*)?(?:e-?\d+)?")


class Planner:
    """Makes the jobs of one library. A job is the same whichever others are asked for."""

    def __init__(self, live: Library, recorded: Recorded, skip: tuple[str, ...] = ()) -> None:
        self._namespace = live.namespace
        self._operators = {operator.name: operator for operator in live.operators}
        self._recorded = recorded
        self._skip = skip
        self._relatives = functools.cache(self._find_relatives)
        self._as_relative = functools.cache(self._functional_jobs)
        self._by_word: dict[str, list[str]] = {}
        for name in self._operators:
            for word in _words(name):
                self._by_word.setdefault(word, []).append(name)

    def jobs_for(self, operator: Operator, overload: Overload, devices: Iterable[str]) -> list[Job]:
        """*operator* may be a file's word on the one that can be called."""
        live = self._operators.get(operator.name)
        called = _counterpart(overload, live) if live else None
        if not live or not called:
            return []
        functional = live.functional_sibling(called)
        hints = _hints(operator.wrappers, called)
        jobs = []
        for device in devices:
            job = self._job(live, called, device)
            sibling = self._job(live, functional, device) if functional else None
            relatives = self._relatives(live.name, device)
            calls = job.calls or (sibling.calls if sibling else ())
            jobs.append(
                replace(job, sibling=sibling, calls=calls, hints=hints, relatives=relatives)
            )
        return jobs

    def _job(self, operator: Operator, overload: Overload, device: str) -> Job:
        name = dotted(operator.name, overload.name)
        first = overload.arguments[0].name if overload.arguments else ""
        return Job(
            f"{self._namespace}::{name}",
            device,
            Overload(
                overload.name,
                arguments=overload.arguments,
                returns=overload.returns,
                tags=overload.tags,
            ),
            calls=self._recorded.get(name, ()),
            receiver=first if first == operator.conventions.receiver else "",
        )

    def _find_relatives(self, name: str, device: str) -> tuple[Job, ...]:
        """Names only say where to look. What a relative really calls is found by running it."""
        namesakes = self._namesakes(name)
        return tuple(job for other in namesakes for job in self._as_relative(other, device))

    def _functional_jobs(self, name: str, device: str) -> list[Job]:
        operator = self._operators[name]
        functional = (o for o in operator.overloads if not operator.functional_sibling(o))
        jobs = (self._job(operator, overload, device) for overload in islice(functional, 2))
        return [job for job in jobs if not is_skipped(job, self._skip)]

    def _namesakes(self, name: str) -> list[str]:
        words = _words(name)
        shared = Counter(other for word in words for other in self._by_word[word] if other != name)
        likeness = {n: count / len(words | _words(n)) for n, count in shared.items()}
        # An operator is called by those whose names it extends, more than by those that extend its.
        ranked = sorted(likeness, key=lambda n: (not _words(n) <= words, -likeness[n], len(n), n))
        return [other for other in ranked if likeness[other] >= _MIN_LIKENESS][:_MAX_RELATIVES]


@functools.cache
def _words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name))


def _hints(wrappers: Iterable[Wrapper], overload: Overload) -> dict[str, tuple[Any, ...]]:
    """The values in the wrappers' defaults and ``Literal`` annotations, by argument."""
    named: dict[str, list[Any]] = {}
    for parameter in (p for wrapper in wrappers for p in wrapper.parameters or ()):
        choices = parameter.type if "Literal[" in parameter.type else ""
        for text in _LITERAL.findall(f"{parameter.default} {choices}"):
            with contextlib.suppress(SyntaxError, ValueError):
                named.setdefault(parameter.name, []).append(ast.literal_eval(text))
    # A wrapper may have another name for a string.
    strings = [value for values in named.values() for value in values if isinstance(value, str)]
    hints = {
        a.name: tuple(dict.fromkeys(named.get(a.name, []) + (strings if "str" in a.type else [])))
        for a in overload.arguments
    }
    return {name: values for name, values in hints.items() if values}


def is_skipped(job: Job, globs: tuple[str, ...]) -> bool:
    """Measuring an ``out=`` overload calls its sibling too."""
    if not globs:
        return False
    operator = job.qualified.partition(".")[0]
    spellings = [operator, f"{operator}.{job.overload.label}"]
    spellings += [spelling.partition("::")[2] for spelling in spellings]
    is_named = any(fnmatchcase(spelling, glob) for glob in globs for spelling in spellings)
    return is_named or (job.sibling is not None and is_skipped(job.sibling, globs))


def skipped(job: Job) -> Measurement:
    note = "Not measured: the 'skip' probe setting names it."
    return Measurement(Availability(job.device, "measured", note=note))


def filled(overload: Overload, found: Measurement, *, is_live: bool) -> Overload:
    """*overload* with what it left unknown. Unless *is_live*, it says what was called instead."""
    row = found.availability
    rows = {known.device: known for known in overload.availability}
    if row.device not in rows or (is_live and (row.supported or row.suspect)):
        overload = replace(overload, availability=tuple((rows | {row.device: row}).values()))
    if overload.autograd != "unknown" or found.autograd == "unknown":
        return overload
    names = {argument.name for argument in overload.arguments}
    return replace(
        overload,
        autograd=found.autograd,
        differentiable=tuple(name for name in found.differentiable if name in names),
        autograd_origin="" if is_live else row.software,
    )


def _counterpart(declared: Overload, live: Operator) -> Overload | None:
    """The live overload that a file's declaration has become, whatever it was called then."""
    if declared in live.overloads:
        return declared

    def could_be(other: Overload) -> bool:
        as_many_tensors = sum(_tensor_pattern(other)) == sum(_tensor_pattern(declared))
        return _needs_out(other) == _needs_out(declared) and (
            declared.signature_unknown or as_many_tensors
        )

    def likeness(other: Overload) -> tuple[bool, ...]:
        return (
            [a.name for a in other.arguments] == [a.name for a in declared.arguments],
            _tensor_pattern(other) == _tensor_pattern(declared),
            other.name == declared.name,
        )

    return max(filter(could_be, live.overloads), key=likeness, default=None)


def _tensor_pattern(overload: Overload) -> list[bool]:
    """For each required input, whether it is a tensor."""
    return ["Tensor" in a.type for a in overload.arguments if a.required and not a.is_out]


def _needs_out(overload: Overload) -> bool:
    return any(argument.is_out and argument.required for argument in overload.arguments)
