"""What the trace of a wrapper says about an operator's arguments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sphinxext_opdocs.analysis.python import forwarding
from sphinxext_opdocs.analysis.python.forwarding import Origin, Passed
from sphinxext_opdocs.model import Choice, Operator, Overload, Passing, Wrapper


def with_passings(wrapper: Wrapper, operator: Operator, calls: Sequence[Passed]) -> Wrapper:
    """Note which of the wrapper's parameters each argument gets, where all *calls* agree."""
    origins: dict[str, list[Origin]] = {}
    for call in calls:
        for name, origin in _by_argument(call, operator):
            origins.setdefault(name, []).append(origin)
    passings = []
    for name, found in origins.items():
        # One call may pass a constant, where another passes a parameter.
        if common := forwarding.common([one for one in found if one.parameter] or found):
            passings.append(_passing(name, common))
    return replace(wrapper, passings=tuple(passings))


def _passing(argument: str, origin: Origin) -> Passing:
    """A number that is the same for every word is a constant, and stands for none of them."""
    if len({number for _, number in origin.numbers}) == 1:
        return Passing(argument)
    choices = tuple(Choice(str(number), word) for word, number in origin.numbers)
    return Passing(argument, origin.parameter, choices)


def _by_argument(call: Passed, operator: Operator) -> Iterator[tuple[str, Origin]]:
    """A position counts if it has the same name in all overloads that the call may mean."""
    meant = [overload for overload in operator.overloads if _may_take(overload, call)]
    for key, origin in call.items():
        names = {key if isinstance(key, str) else one.arguments[key].name for one in meant}
        if origin and len(names) == 1:
            yield names.pop(), origin


def _may_take(overload: Overload, call: Passed) -> bool:
    positions = [number for number, one in enumerate(overload.arguments) if not one.keyword_only]
    names = [argument.name for argument in overload.arguments]
    return all(key in positions or key in names or key == "out" for key in call)
