"""Checking the interpreter's work against all that looks like a registration.

Each site must have given an operator or a warning, or have been followed to its end, or lie in
code that certainly does not run. The others are reported here, in one warning for each cause.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from sphinxext_opdocs.analysis.python.sites import Site, Sites
from sphinxext_opdocs.analysis.python.trace import Trace
from sphinxext_opdocs.analysis.registry import Registry
from sphinxext_opdocs.model import Location, Problem

_PLACES_IN_MESSAGE = 3


def with_census(registry: Registry, sites: Sites, trace: Trace) -> Registry:
    """Return *registry* with a problem for all that the interpreter has left unanswered."""
    problems = [
        (namespace, _with_uses(problem, sites, trace))
        for namespace, problem in dict.fromkeys(registry.problems)
    ]
    by_callee: dict[tuple[str, str], set[Location]] = {}
    for site in _unread(sites, trace):
        by_callee.setdefault((site.callee, site.missing_module), set()).add(site.use.location)
    for (callee, module), places in sorted(by_callee.items()):
        if module:
            message = (
                f"{callee} seems to define an operator, but it comes from {module}, which is not "
                "in 'path'. Add the file of that module to 'path'"
            )
        else:
            message = (
                f"this use of {callee} seems to define an operator, but could not be followed. "
                "Call it directly, on a Library and with arguments that are built from constants"
            )
        problems.append(("", _grouped(message, places, callee)))
    if trace.handed_over:
        message = (
            "a function that defines operators is called from code that could not be followed. "
            "Call it directly, or add the file of that code to 'path'"
        )
        problems.append(("", _grouped(message, trace.handed_over, "indirect call")))
    problems += _by_namespace(
        trace.nameless_kernels,
        "the operator that this kernel is registered for is only known when the file runs. "
        "Build its name from literals and constants",
        subject="kernel",
    )
    problems += _by_namespace(
        trace.keyless_kernels,
        "a kernel is left out, as its dispatch key or device type is only known when the file "
        "runs. Build that from literals and constants",
        subject="dispatch key",
    )
    return replace(registry, problems=problems)


def _by_namespace(
    kernels: set[tuple[Location, str]], message: str, subject: str
) -> Iterator[tuple[str, Problem]]:
    by_namespace: dict[str, set[Location]] = {}
    for place, namespace in kernels:
        by_namespace.setdefault(namespace, set()).add(place)
    for namespace, places in sorted(by_namespace.items()):
        yield namespace, _grouped(message, places, subject)


def _unread(sites: Sites, trace: Trace) -> Iterator[Site]:
    for calls in trace.lost:
        innermost = sites.definitions.get(calls[-1])
        # A method that nothing has called has no `self`. Its callers are sites of their own.
        if innermost and len(calls) == 1 and _calls_own_method(innermost):
            continue
        if innermost and (innermost.missing_module or calls[-1] not in trace.answered):
            # The user's own line says more than one inside a helper.
            outermost = next(sites.definitions[call] for call in calls if call in sites.definitions)
            yield replace(innermost, use=outermost.use) if innermost.missing_module else outermost
    for node, site in sites.definitions.items():
        around = (node, site.use.statement, site.use.decorated, *site.use.around)
        is_excused = any(one in trace.skipped or one in trace.answered for one in around)
        if node not in trace.reached and not is_excused:
            yield site


def _calls_own_method(site: Site) -> bool:
    return site.use.chain[:-1] in (("self",), ("cls",)) and site.callee != "define"


def _with_uses(problem: Problem, sites: Sites, trace: Trace) -> Problem:
    """For a fault inside a helper, also name the places from which the helper was called."""
    places: set[Location] = set()
    for calls in trace.faults.get(problem.location, ()):
        users = [sites.definitions[call] for call in calls[:-1] if call in sites.definitions]
        places.update(user.use.location for user in users[:1])
    if not places - {problem.location}:
        return problem
    return replace(problem, message=f"{problem.message}. It is reached from {_listed(places)}")


def _grouped(message: str, places: set[Location], subject: str) -> Problem:
    if len(places) > 1:
        message += f". There are {len(places)} such places: {_listed(places)}"
    return Problem(min(places), message, "unread-registration", subject)


def _listed(places: set[Location]) -> str:
    first = sorted(places)[:_PLACES_IN_MESSAGE]
    text = ", ".join(f"{os.path.basename(place.file)}:{place.line}" for place in first)
    return f"{text} and {len(places) - len(first)} more" if len(places) > len(first) else text
