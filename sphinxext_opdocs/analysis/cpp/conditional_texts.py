"""The different texts that open ``#if`` branches make of one piece of code."""

from __future__ import annotations

from itertools import product

from sphinxext_opdocs.analysis.cpp.guards import negated
from sphinxext_opdocs.analysis.cpp.tokens import Token
from sphinxext_opdocs.support.errors import OpdocsError

_MAX_CONDITIONS = 4


def builds_of(tokens: list[Token]) -> list[tuple[tuple[str, ...], list[Token]]]:
    """Each text, with the conditions for it. Those around the first token are taken to hold."""
    around = set(tokens[0].guards) if tokens else set()
    regions = dict.fromkeys(token.guards for token in tokens)
    inner = (guard for guards in regions for guard in guards)
    choices = {frozenset((g, negated(g))): (g, negated(g)) for g in inner if g not in around}
    choices = {pair: both for pair, both in choices.items() if not pair & around}
    if len(choices) > _MAX_CONDITIONS:
        raise OpdocsError(
            f"more than {_MAX_CONDITIONS} conditions split it. Set some in 'defines'",
            code="too-many-conditions",
        )
    builds: dict[frozenset[tuple[str, ...]], tuple[str, ...]] = {}
    for chosen in product(*choices.values()):
        kept = frozenset(filter(around.union(chosen).issuperset, regions))
        # A condition that makes no difference to the text is not named.
        builds[kept] = tuple(c for c in chosen if c in builds.get(kept, chosen))
    return [(found, [t for t in tokens if t.guards in kept]) for kept, found in builds.items()]
