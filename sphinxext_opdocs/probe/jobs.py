"""Making the jobs that measure a declared overload, and adding their results to it.

A *live* library or operator is one that was read from a running torch, and so can be called. A
declared overload may instead come from a file, even from that of an older release.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain, islice
from typing import Any

from sphinxext_opdocs.model import (
    Argument,
    Availability,
    Library,
    Operator,
    Overload,
    Wrapper,
    dotted,
)
from sphinxext_opdocs.probe.prose_ranks import ranks_of
from sphinxext_opdocs.probe.protocol import Job, Measurement
from sphinxext_opdocs.probe.recording.calls_file import Recorded

_MAX_RELATED_OPERATORS = 4
_OVERLOADS_PER_RELATED_OPERATOR = 2
#: The share of their words that the names of related operators have in common.
_MIN_SIMILARITY = 0.3
_LITERAL = re.compile(
    r"'[^']*'|\"[^\"]*\""  # a string
    r"|(?<![\w.])-?\d+(?:\.\d*)?(?:e-?\d+)?"  # a number that is no part of a name
)
#: A word of a name in snake case or camel case.
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")


class JobPlanner:
    """Makes the jobs of one library. A job is the same whichever others are asked for."""

    def __init__(self, live: Library, recorded: Recorded, skip: tuple[str, ...] = ()) -> None:
        self._namespace = live.namespace
        self._operators = {operator.name: operator for operator in live.operators}
        self._recorded = recorded
        self._skip = skip
        self._related_jobs = functools.cache(self._find_related_jobs)
        self._functional_jobs = functools.cache(self._make_functional_jobs)
        self._names_by_word: dict[str, list[str]] = {}
        for name in self._operators:
            for word in _words(name):
                self._names_by_word.setdefault(word, []).append(name)

    def jobs_for(self, operator: Operator, overload: Overload, devices: Iterable[str]) -> list[Job]:
        """One job for each device, or none if the live library has nothing like *overload*."""
        live = self._operators.get(operator.name)
        if live is None:
            return []
        called = _live_counterpart(overload, live)
        if called is None:
            return []
        functional = live.functional_sibling(called)
        hints = _hints(operator.wrappers, called)
        ranks = {} if functional else ranks_of(operator, called)  # an out= form has no example
        jobs = []
        for device in devices:
            job = replace(self._job(live, called, device), ranks=ranks)
            if functional:
                sibling = self._job(live, functional, device)
                job = replace(job, sibling=sibling, calls=job.calls or sibling.calls)
            jobs.append(replace(job, hints=hints, related=self._related_jobs(live.name, device)))
        return jobs

    def _job(self, operator: Operator, overload: Overload, device: str) -> Job:
        name = dotted(operator.name, overload.name)
        first = overload.arguments[0].name if overload.arguments else ""
        # Only what measuring uses is kept, so that a change of the rest leaves the cache valid.
        schema = Overload(
            overload.name,
            arguments=overload.arguments,
            returns=overload.returns,
            tags=overload.tags,
        )
        return Job(
            f"{self._namespace}::{name}",
            device,
            schema,
            calls=self._recorded.get(name, ()),
            receiver=first if first == operator.conventions.receiver else "",
        )

    def _find_related_jobs(self, name: str, device: str) -> tuple[Job, ...]:
        """Jobs for the operators that may call this one. The worker finds out whether they do."""
        jobs = []
        for other in self._similar_names(name):
            jobs += self._functional_jobs(other, device)
        return tuple(jobs)

    def _make_functional_jobs(self, name: str, device: str) -> list[Job]:
        """Jobs for the first few overloads of an operator that are no ``out=`` form of another."""
        operator = self._operators[name]
        functional = (o for o in operator.overloads if not operator.functional_sibling(o))
        chosen = islice(functional, _OVERLOADS_PER_RELATED_OPERATOR)
        jobs = (self._job(operator, overload, device) for overload in chosen)
        return [job for job in jobs if not is_skipped(job, self._skip)]

    def _similar_names(self, name: str) -> list[str]:
        """The names of other operators that share words with *name*, the likeliest caller first."""
        words = _words(name)
        shared: Counter[str] = Counter()
        for word in words:
            shared.update(self._names_by_word[word])
        del shared[name]
        similarity = {other: count / len(words | _words(other)) for other, count in shared.items()}

        def rank(other: str) -> tuple[bool, float, int, str]:
            # `pool` is likelier to call `pool_backward` than the other way round.
            has_further_words = not _words(other) <= words
            return has_further_words, -similarity[other], len(other), other

        similar = [other for other in similarity if similarity[other] >= _MIN_SIMILARITY]
        return sorted(similar, key=rank)[:_MAX_RELATED_OPERATORS]


@functools.cache
def _words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(name))


def _hints(wrappers: Iterable[Wrapper], overload: Overload) -> dict[str, tuple[Any, ...]]:
    """The values in the wrappers' defaults and ``Literal`` annotations, by argument."""
    by_parameter: dict[str, list[Any]] = {}
    for wrapper in wrappers:
        for parameter in wrapper.parameters or ():
            for value in _literals_of(parameter):
                by_parameter.setdefault(parameter.name, []).append(value)
    all_values = chain.from_iterable(by_parameter.values())
    strings = [value for value in all_values if isinstance(value, str)]

    hints = {}
    for argument in overload.arguments:
        values = by_parameter.get(argument.name, [])
        if argument.parsed_type.base == "str":
            # The wrapper may have another name for this argument, so any string is a candidate.
            values = values + strings
        if values:
            hints[argument.name] = tuple(dict.fromkeys(values))
    return hints


def _literals_of(parameter: Argument) -> list[Any]:
    """The strings and numbers in a Python parameter's default and in its ``Literal`` annotation."""
    # This type is Python source and no schema type, so `parsed_type` does not take it apart.
    annotation = parameter.type
    choices = annotation if "Literal[" in annotation else ""
    values = []
    for text in _LITERAL.findall(f"{parameter.default} {choices}"):
        with contextlib.suppress(SyntaxError, ValueError):
            values.append(ast.literal_eval(text))
    return values


def is_skipped(job: Job, globs: tuple[str, ...]) -> bool:
    """Whether a glob of the ``skip`` setting names the job's operator or overload.

    An ``out=`` overload is also skipped when its sibling is, because measuring it calls that one.
    """
    if not globs:
        return False
    operator = job.qualified.partition(".")[0]
    qualified = [operator, f"{operator}.{job.overload.label}"]
    unqualified = [name.partition("::")[2] for name in qualified]
    for name in qualified + unqualified:
        if any(fnmatchcase(name, glob) for glob in globs):
            return True
    return job.sibling is not None and is_skipped(job.sibling, globs)


def skipped_measurement(job: Job) -> Measurement:
    """The measurement of a skipped job: a row of unknowns, with a note that says why."""
    note = "Not measured: the 'skip' probe setting names it."
    return Measurement(Availability(job.device, "measured", note=note))


def with_measurement(overload: Overload, found: Measurement, *, is_live: bool) -> Overload:
    """Add a measurement to *overload*, where that has no row for the device or no autograd answer.

    *is_live* says that *overload* itself was called, and not its counterpart in the installed
    torch. Then a row in which some dtype ran also replaces an existing row. Otherwise the answer
    on autograd names the torch that gave it.
    """
    row = found.availability
    rows = {known.device: known for known in overload.availability}
    if row.device not in rows or (is_live and (row.supported or row.suspect)):
        rows[row.device] = row
        overload = replace(overload, availability=tuple(rows.values()))
    if found.decompositions and not overload.decompositions:
        overload = replace(overload, decompositions=found.decompositions)
    if overload.autograd != "unknown" or found.autograd == "unknown":
        return overload
    names = {argument.name for argument in overload.arguments}
    return replace(
        overload,
        autograd=found.autograd,
        differentiable=tuple(name for name in found.differentiable if name in names),
        autograd_origin="" if is_live else row.software,
    )


def _live_counterpart(declared: Overload, live: Operator) -> Overload | None:
    """The live overload that a file's declaration has become, whatever it was called then."""
    if declared in live.overloads:
        return declared

    def could_be(other: Overload) -> bool:
        if _needs_out(other) != _needs_out(declared):
            return False
        has_as_many_tensors = sum(_tensor_pattern(other)) == sum(_tensor_pattern(declared))
        return declared.signature_unknown or has_as_many_tensors

    def similarity(other: Overload) -> tuple[bool, ...]:
        return (
            [a.name for a in other.arguments] == [a.name for a in declared.arguments],
            _tensor_pattern(other) == _tensor_pattern(declared),
            other.name == declared.name,
        )

    return max(filter(could_be, live.overloads), key=similarity, default=None)


def _tensor_pattern(overload: Overload) -> list[bool]:
    """For each required input, whether it is a tensor."""
    inputs = (a for a in overload.arguments if a.required and not a.is_out)
    return [argument.parsed_type.holds_tensors for argument in inputs]


def _needs_out(overload: Overload) -> bool:
    return any(argument.is_out and argument.required for argument in overload.arguments)
