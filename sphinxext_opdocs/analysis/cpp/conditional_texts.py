"""The different texts that open ``#if`` branches make of one stretch of code."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.guards import negated
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError

_MAX_CONDITIONS = 4

_Guards = tuple[str, ...]


class ConditionalText(NamedTuple):
    """The tokens that the compiler sees when the conditions hold."""

    conditions: tuple[str, ...]
    tokens: list[Token]


def builds_of(tokens: list[Token]) -> list[ConditionalText]:
    """Each different text that *tokens* can be. The first token's guards are taken to hold.

    Code with one ``#ifdef A`` inside has two builds, for ``defined(A)`` and ``!defined(A)``.
    """
    assumed = set(tokens[0].guards) if tokens else set()
    regions = dict.fromkeys(token.guards for token in tokens)
    choices = _open_choices(regions, assumed)
    if len(choices) > _MAX_CONDITIONS:
        raise OpdocsError(
            f"more than {_MAX_CONDITIONS} conditions split it. Set some in 'defines'",
            code="too-many-conditions",
        )
    conditions_by_text: dict[frozenset[_Guards], tuple[str, ...]] = {}
    for chosen in product(*choices):
        holding = assumed.union(chosen)
        compiled = frozenset(guards for guards in regions if holding.issuperset(guards))
        # If other choices gave the same text, only the conditions that they share matter.
        earlier = conditions_by_text.get(compiled, chosen)
        conditions_by_text[compiled] = tuple(guard for guard in chosen if guard in earlier)
    return [
        ConditionalText(conditions, [token for token in tokens if token.guards in compiled])
        for compiled, conditions in conditions_by_text.items()
    ]


def _open_choices(regions: Iterable[_Guards], assumed: set[str]) -> list[tuple[str, str]]:
    """Each condition that *assumed* does not decide, together with its negation."""
    choices: dict[frozenset[str], tuple[str, str]] = {}
    for guards in regions:
        for guard in guards:
            choice = (guard, negated(guard))
            if assumed.isdisjoint(choice):
                choices[frozenset(choice)] = choice
    return list(choices.values())
