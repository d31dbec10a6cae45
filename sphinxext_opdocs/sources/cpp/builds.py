"""The different texts that open ``#if`` branches make of one piece of code."""

from __future__ import annotations

from itertools import product

from sphinxext_opdocs.sources.common.guards import negated
from sphinxext_opdocs.sources.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError

_MAX_CONDITIONS = 4


def builds_of(tokens: list[Token]) -> list[tuple[tuple[str, ...], list[Token]]]:
    """Each text, with the conditions for it. Those around the first token are taken to hold."""
    around = set(tokens[0].guards) if tokens else set()
    inner = (g for guards in dict.fromkeys(t.guards for t in tokens) for g in guards)
    choices = {frozenset((g, negated(g))): (g, negated(g)) for g in inner if g not in around}
    choices = {pair: both for pair, both in choices.items() if not pair & around}
    if len(choices) > _MAX_CONDITIONS:
        raise OpdocsError(f"more than {_MAX_CONDITIONS} conditions split it. Set some in 'defines'")
    builds: dict[tuple[int, ...], tuple[tuple[str, ...], list[Token]]] = {}
    for chosen in product(*choices.values()):
        holding = around.union(chosen)
        kept = [token for token in tokens if holding.issuperset(token.guards)]
        # A condition that makes no difference to the text is not named.
        earlier = builds.get(key := tuple(map(id, kept)), (chosen, kept))[0]
        builds[key] = tuple(condition for condition in chosen if condition in earlier), kept
    return list(builds.values())
