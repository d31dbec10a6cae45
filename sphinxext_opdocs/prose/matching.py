"""Pairing the names that prose or a wrapper uses with those that an overload declares."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from sphinxext_opdocs.model import Operator, Prose


def by_position(used: Sequence[str], declared: Sequence[str]) -> dict[str, str]:
    """Used name to declared name, for those that differ.

    The names that both lists have cut them into runs. Two runs pair up when they are equally long.
    """
    shared = [name for name in used if name in declared]
    if shared != [name for name in declared if name in used]:
        return {}  # in another order, positions mean nothing
    pairs: dict[str, str] = {}
    for left, right in zip(_runs(used, shared), _runs(declared, shared), strict=True):
        if len(left) == len(right):
            pairs.update(zip(left, right, strict=True))
    return pairs


def receiver_names(prose: Prose, operator: Operator) -> set[str]:
    """What *prose* calls the argument that the schemas call ``self``."""
    conventions = operator.conventions
    declared = {a.name for overload in operator.overloads for a in overload.arguments}
    documented = list(dict.fromkeys(argument.name for argument in prose.arguments))
    if conventions.receiver not in declared or conventions.receiver in documented:
        return set()
    unknown = [argument for argument in prose.arguments if argument.name not in declared]
    for alias in conventions.receiver_aliases:
        if any(argument.name == alias for argument in unknown):
            return {alias}
    if not unknown or unknown[0].name != documented[0]:
        return set()
    first = unknown[0]
    positional = ([a.name for a in o.arguments if not a.keyword_only] for o in operator.overloads)
    stands_in = (by_position(documented, names).get(first.name) for names in positional)
    return {first.name} if "Tensor" in first.type or conventions.receiver in stands_in else set()


def _runs(names: Sequence[str], shared: Sequence[str]) -> list[Sequence[str]]:
    cuts = [-1, *(position for position, name in enumerate(names) if name in shared), len(names)]
    return [names[start + 1 : end] for start, end in pairwise(cuts)]
