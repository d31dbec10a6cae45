"""Cutting a block that holds ``#if`` branches into stretches that hold none.

Each statement is looked at alone. So ten independent ``#ifdef`` blocks make ten stretches, and not
the 1,024 texts that the whole function can have.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.guards import negated
from sphinxext_opdocs.analysis.cpp.syntax.groups import Group, Guards, Item, Items, is_group
from sphinxext_opdocs.model import Location

#: One of these behind a semicolon or a block shows that the statement goes on.
_CONTINUATIONS = ("else", "catch", "while", ";", ",")
_MAX_TEXTS = 32


class Stretch(NamedTuple):
    """Whole statements, as the compiler sees them if the conditions hold."""

    guards: Guards
    items: Items
    place: Location
    #: False if the conditions inside it make too many texts. Then it has the items of them all.
    is_readable: bool = True


def stretches_of(block: Group) -> list[Stretch]:
    if not _regions_in(block):
        return [Stretch((), block.items, block.place)]
    guards = block.guards or [()] * len(block.items)
    stretches = []
    start = 0
    for end in _statement_ends(block.items, guards):
        statement = Group(block.opener, block.items[start:end], guards[start:end])
        place = next((item.place for item in statement.items if isinstance(item, Group)), None)
        stretches += _texts_of(statement, place or block.place)
        start = end
    return stretches


def _statement_ends(items: Items, guards: list[Guards]) -> Iterator[int]:
    start = 0
    for end in range(1, len(items)):
        is_block = is_group(items[end - 1], "{") and not is_group(items[end], "(")
        if (items[end - 1] == ";" or is_block) and items[end] not in _CONTINUATIONS:
            # Each branch of an `#if` in mid-statement may have its own end for it.
            opened_inside = set(guards[end - 1]) - set(guards[start])
            if not any(negated(guard) in guards[end] for guard in opened_inside):
                start = end
                yield end
    yield len(items)


def _texts_of(statement: Group, place: Location) -> list[Stretch]:
    """Decide one condition after another, as far as each still matters."""
    regions = sorted(_regions_in(statement))
    stretches = []
    waiting: list[Guards] = [()]
    while waiting:
        holding = waiting.pop()
        undecided = _first_undecided(regions, holding)
        if undecided:
            waiting += [(*holding, negated(undecided)), (*holding, undecided)]
        elif items := _compiled(statement, frozenset(holding)).items:
            stretches.append(Stretch(holding, items, place))
        if len(stretches) > _MAX_TEXTS:
            return [Stretch((), statement.items, place, is_readable=False)]
    return stretches


def _first_undecided(regions: list[Guards], holding: Guards) -> str:
    for region in regions:
        if not any(negated(guard) in holding for guard in region):
            for guard in region:
                if guard not in holding:
                    return guard
    return ""


def _is_block(item: Item) -> bool:
    """Whether it is a pair of braces around statements, which is cut up when it is parsed."""
    if not isinstance(item, Group) or item.bracket != "{":
        return False
    return ";" in item.items or any(map(_is_block, item.items))


def _regions_in(group: Group) -> set[Guards]:
    """The conditions of the items in *group*, and in the groups inside that are no blocks."""
    regions = set(group.guards or ())
    for index, item in enumerate(group.items):
        if isinstance(item, Group) and (inner := item.parsed(_regions_in)) and not _is_block(item):
            own = group.guards[index] if group.guards else ()
            regions.update(own + region for region in inner)
    return regions - {()}


def _compiled(group: Group, holding: frozenset[str]) -> Group:
    items: Items = []
    for index, item in enumerate(group.items):
        if group.guards is None or holding.issuperset(group.guards[index]):
            is_mixed = isinstance(item, Group) and item.parsed(_regions_in) and not _is_block(item)
            items.append(_compiled(item, holding) if isinstance(item, Group) and is_mixed else item)
    return Group(group.opener, items)
