"""Guessing what a name has become. No guess is better than a silly one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice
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


#: A name is compared with at most so many others, or the time would grow with their square.
_MAX_CANDIDATES = 12
_MAX_SHARERS = 60


@dataclass(frozen=True)
class Known:
    """A name, with the argument names of each signature that is known for it."""

    name: str
    signatures: frozenset[tuple[str, ...]] = frozenset()
    #: It is new, or lacks prose or a page, as a renamed operator would.
    is_orphan: bool = False
    #: The arguments that its prose describes, which may be only some.
    described: frozenset[str] = frozenset()
    #: Every name under which prose could describe one of its arguments.
    describable: frozenset[str] = frozenset()

    @classmethod
    def of(cls, operator: Operator, *, is_orphan: bool = False) -> Known:
        overloads = (o for o in operator.current_overloads if not o.signature_unknown)
        signatures = frozenset(tuple(a.name for a in o.arguments) for o in overloads)
        names = {name for signature in signatures for name in signature}
        if operator.conventions.receiver in names:
            names.update(operator.conventions.receiver_aliases)
        return cls(operator.name, signatures, is_orphan, describable=frozenset(names))


def likely_renames(gone: Iterable[Known], present: Sequence[Known]) -> dict[str, str]:
    """Old name to new name. Each name is used once, best match first."""
    index = _Index(present)
    pairs = [pair for old in gone for pair in _likely_pairs(old, index)]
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


class _Index:
    def __init__(self, present: Sequence[Known]) -> None:
        self.orphans = [known for known in present if known.is_orphan]
        self._by_fragment: dict[str, list[Known]] = defaultdict(list)
        #: Orphans, by each signature and by each argument name.
        self._by_arguments: dict[object, list[Known]] = defaultdict(list)
        for known in present:
            for fragment in _fragments(known.name):
                self._by_fragment[fragment].append(known)
        for known in self.orphans:
            for key in (*known.signatures, *known.describable):
                self._by_arguments[key].append(known)

    def similar(self, name: str) -> list[Known]:
        """Those that share most fragments with *name*. A rare fragment counts for more."""
        weights: dict[Known, float] = defaultdict(float)
        for fragment in _fragments(name):
            sharers = self._by_fragment[fragment]
            for known in sharers[:_MAX_SHARERS]:
                weights[known] += 1 / len(sharers)
        return sorted(weights, key=lambda known: -weights[known])[:_MAX_CANDIDATES]

    def only_fit(self, old: Known) -> Known | None:
        """The one orphan that has the arguments of *old*, if they tell it from the others."""
        fits: Iterable[Known]
        if old.described:
            fewest = min((self._by_arguments[name] for name in old.described), key=len)
            fits = (new for new in fewest if old.described <= new.describable)
        else:
            fits = {new: 0 for names in old.signatures for new in self._by_arguments[names][:2]}
        found = list(islice((new for new in fits if _could_be_same(old, new)), 2))
        is_telling = found and (old.described or _share_telling_signature(old, found[0]))
        return found[0] if len(found) == 1 and is_telling else None


def _likely_pairs(old: Known, index: _Index) -> Iterator[_Pair]:
    matcher = SequenceMatcher(None, b=_plain(old.name), autojunk=False)
    fit = index.only_fit(old)
    few_orphans = len(index.orphans) <= _FEW_ORPHANS
    for new in filter(None, [fit, *index.similar(old.name)]):
        if not _could_be_same(old, new):
            continue
        support = _ENOUGH if new is fit else _support(old, new, few_orphans=few_orphans)
        matcher.set_seq1(_plain(new.name))
        if (score := matcher.ratio() + support) >= _ENOUGH:
            yield _Pair(old.name, new.name, score)


def _could_be_same(old: Known, new: Known) -> bool:
    """An in-place operator and a functional one never are."""
    return old.name.endswith("_") == new.name.endswith("_")


def _fragments(name: str) -> list[str]:
    padded = f" {_plain(name)} "
    return list(dict.fromkeys(padded[start : start + 3] for start in range(len(padded) - 2)))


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
