"""What a macro is at one place, when open ``#if`` branches choose between its definitions."""

from __future__ import annotations

from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.directives import MacroDefinition
from sphinxext_opdocs.analysis.cpp.guards import negated


class Alternative(NamedTuple):
    """What a macro is in the builds in which the guards hold. One holds in each build."""

    guards: tuple[str, ...]
    #: None if no file has said anything of the macro, so that the build may have set it.
    definition: MacroDefinition | None

    @property
    def expands(self) -> bool:
        return self.definition is not None and self.definition.body is not None


#: A macro of which no file has said anything yet.
UNSET = [Alternative((), None)]


def redefined(before: list[Alternative], new: Alternative) -> list[Alternative]:
    """The alternatives behind a ``#define`` or ``#undef``. Old ones stay where it is skipped."""
    excluded = set(map(negated, new.guards))
    after = []
    for old in before:
        if not excluded.isdisjoint(reversed(old.guards)):
            after.append(old)
            continue
        # The directive is skipped if its first guard fails, or that holds and the second fails...
        passed = old.guards
        known = set(passed)
        for guard in new.guards:
            if guard not in known:
                after.append(Alternative((*passed, negated(guard)), old.definition))
                passed += (guard,)
    after.append(new)
    if all(_text_of(other) == _text_of(new) for other in after):
        return [Alternative((), new.definition)]
    return after


def possible_under(guards: tuple[str, ...], alternatives: list[Alternative]) -> list[Alternative]:
    """The alternatives that a use inside *guards* may get."""
    if len(alternatives) <= 1 or not guards:
        return alternatives
    holding = set(guards)
    excluded = set(map(negated, guards))
    possible = []
    for alternative in alternatives:
        if holding.issuperset(reversed(alternative.guards)):
            return [alternative]
        if excluded.isdisjoint(reversed(alternative.guards)):
            possible.append(alternative)
    return possible


def merged_if_equal(alternatives: list[Alternative]) -> list[Alternative]:
    """Only one of *alternatives*, if they all have the same text."""
    if len(alternatives) > 1 and len(set(map(_text_of, alternatives))) == 1:
        return [Alternative((), alternatives[0].definition)]
    return alternatives


def distinct(alternatives: list[Alternative]) -> list[Alternative]:
    """Merge those that have the same text, keeping only the guards that they share."""
    by_text: dict[object, Alternative] = {}
    for alternative in alternatives:
        earlier = by_text.get(_text_of(alternative), alternative)
        shared = tuple(guard for guard in earlier.guards if guard in alternative.guards)
        by_text[_text_of(alternative)] = alternative._replace(guards=shared)
    return list(by_text.values())


def _text_of(alternative: Alternative) -> object:
    definition = alternative.definition
    if definition is None:
        return None
    return definition.parameters, definition.body and tuple(definition.body.split())
