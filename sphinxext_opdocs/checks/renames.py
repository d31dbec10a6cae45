"""Guessing what a name has become. No guess is better than a silly one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from sphinxext_opdocs.model import Operator

#: The score from which a pair is suggested. Names that are alike in every letter score 1.
_ENOUGH = 0.8
# Only a slip of the pen is that close to the name of an operator that lacks nothing.
_NOT_AN_ORPHAN = -0.05
_OTHER_SIGNATURE = -0.1
_SHARED_WORD = 0.15
# A signature with fewer arguments than this is shared by too many operators to mean much.
_TELLING_ARGUMENTS = 3
_FEW_ORPHANS = 5


@dataclass(frozen=True)
class Known:
    """A name, with the argument names of each signature that is known for it."""

    name: str
    signatures: frozenset[tuple[str, ...]] = frozenset()
    #: It is new, or lacks prose or a page, as a renamed operator would.
    is_orphan: bool = False

    @classmethod
    def of(cls, operator: Operator, *, is_orphan: bool = False) -> Known:
        overloads = (o for o in operator.current_overloads if not o.signature_unknown)
        signatures = frozenset(tuple(a.name for a in o.arguments) for o in overloads)
        return cls(operator.name, signatures, is_orphan)


def likely_renames(gone: Iterable[Known], present: Sequence[Known]) -> dict[str, str]:
    """Old name to new name. Each name is used once, best match first."""
    orphans = [known for known in present if known.is_orphan]
    pairs = [pair for old in gone for pair in _likely_pairs(old, present, orphans)]
    renames: dict[str, str] = {}
    taken = set()
    for pair in sorted(pairs, key=lambda pair: (-pair.score, pair.old, pair.new)):
        if pair.old not in renames and pair.new not in taken:
            renames[pair.old] = pair.new
            taken.add(pair.new)
    return renames


class _Pair(NamedTuple):
    old: str
    new: str
    score: float


def _likely_pairs(old: Known, present: Sequence[Known], orphans: list[Known]) -> Iterator[_Pair]:
    matcher = SequenceMatcher(None, b=_plain(old.name), autojunk=False)
    alike = [new for new in orphans if new.signatures & old.signatures]
    for new in present:
        if old.name.endswith("_") != new.name.endswith("_"):
            continue  # an in-place operator and a functional one are never the same
        if alike == [new] and _share_telling_signature(old, new):
            support = _ENOUGH
        else:
            support = _support(old, new, few_orphans=len(orphans) <= _FEW_ORPHANS)
        matcher.set_seq1(_plain(new.name))
        # The first two are cheap upper bounds of the third.
        measures = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
        if all(measure() + support >= _ENOUGH for measure in measures):
            yield _Pair(old.name, new.name, matcher.ratio() + support)


def _share_telling_signature(old: Known, new: Known) -> bool:
    return any(len(names) >= _TELLING_ARGUMENTS for names in old.signatures & new.signatures)


def _support(old: Known, new: Known, *, few_orphans: bool) -> float:
    """What speaks for the pair, or against it, besides the likeness of the names."""
    if not new.is_orphan:
        return _NOT_AN_ORPHAN
    support = 0.0
    share_signature = bool(old.signatures & new.signatures)
    if old.signatures and new.signatures and not share_signature:
        support += _OTHER_SIGNATURE
    if _words(old.name) & _words(new.name):
        support += 2 * _SHARED_WORD if few_orphans or share_signature else _SHARED_WORD
    return support


def _plain(name: str) -> str:
    return name.lower().rstrip("_")


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", name)}
