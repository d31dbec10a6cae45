"""The different texts that open ``#if`` branches make of one stretch of code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.guards import negated
from sphinxext_opdocs.analysis.cpp.tokens import Token, new_token
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_ALTERNATIVES

#: Independent conditions multiply the builds. A chain of ``#elif`` only adds one for each branch.
_MAX_INDEPENDENT_CONDITIONS = 4

_Guards = tuple[str, ...]


class ConditionalText(NamedTuple):
    """The tokens that the compiler sees when the conditions hold."""

    conditions: tuple[str, ...]
    tokens: list[Token]


def builds_of(tokens: list[Token]) -> list[ConditionalText]:
    """Each different text that *tokens* can be. The first token's guards are taken to hold.

    Code with one ``#ifdef A`` inside has two builds, for ``defined(A)`` and ``!defined(A)``.
    """
    regions = list(dict.fromkeys(token.guards for token in tokens))
    if len(regions) <= 1:
        return [ConditionalText((), list(tokens))]
    limit = max(2**_MAX_INDEPENDENT_CONDITIONS, min(len(regions) + 1, MAX_ALTERNATIVES))
    conditions_by_text: dict[frozenset[int], _Guards] = {}
    for count, (chosen, compiled) in enumerate(_choices(regions), start=1):
        if count > limit:
            raise OpdocsError(
                f"more than {_MAX_INDEPENDENT_CONDITIONS} conditions split it. "
                "Set some in 'defines'",
                code="too-many-conditions",
            )
        # If other choices gave the same text, only the conditions that they share matter.
        earlier = set(conditions_by_text.get(compiled, chosen))
        conditions_by_text[compiled] = tuple(guard for guard in chosen if guard in earlier)

    numbers = {guards: number for number, guards in enumerate(regions)}
    numbered = [(numbers[token.guards], token) for token in tokens]
    return [
        ConditionalText(conditions, [token for number, token in numbered if number in compiled])
        for compiled, conditions in conditions_by_text.items()
    ]


def _choices(regions: list[_Guards]) -> Iterator[tuple[_Guards, frozenset[int]]]:
    """Each way to decide the guards that matter, with the numbers of the regions that it keeps."""
    assumed = regions[0]
    # An entry has the guards chosen so far, the regions kept, and the region to go on with.
    waiting: list[tuple[_Guards, list[int], int]] = [((), [], 0)]
    while waiting:
        chosen, compiled, first = waiting.pop()
        holding = {*assumed, *chosen}
        for number in range(first, len(regions)):
            for guard in regions[number]:
                if guard in holding:
                    continue
                if negated(guard) in holding:
                    break
                waiting.append(((*chosen, negated(guard)), compiled.copy(), number + 1))
                chosen += (guard,)
                holding.add(guard)
            else:
                compiled.append(number)
        yield chosen, frozenset(compiled)


def exclude_each_other(first: _Guards, second: _Guards) -> bool:
    """Whether one has a guard whose negation the other has."""
    return bool(first) and not set(first).isdisjoint(map(negated, second))


def joined(first: _Guards, second: _Guards) -> _Guards:
    """The guards of both, without repeats."""
    if not first or not second:
        return first or second
    return tuple(dict.fromkeys(first + second))


def with_guards(token: Token, guards: _Guards) -> Token:
    """*token* with *guards* in place of its own."""
    text, file, line, follows_space, comment, _ = token
    if type(token) is not Token:
        return token._replace(guards=guards)
    return new_token((text, file, line, follows_space, comment, guards))


def assuming(conditions: _Guards, tokens: Iterable[Token]) -> list[Token]:
    """Those of *tokens* that may be compiled if *conditions* hold, with these as further guards."""
    excluded = set(map(negated, conditions))
    return [
        with_guards(token, joined(token.guards, conditions))
        for token in tokens
        if excluded.isdisjoint(token.guards)
    ]
