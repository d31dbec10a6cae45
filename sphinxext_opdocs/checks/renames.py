"""Guessing what an operator has been renamed to, by its name and its arguments.

A wrong guess misleads, so a name gets none unless the match is close.
"""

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
# These are added to the likeness of two names. An operator that has prose and a page was hardly
# just renamed, so it is suggested only for what looks like a typing error.
_HAS_NO_GAP = -0.05
_OTHER_SIGNATURE = -0.1
_SHARED_WORD = 0.15
# A signature with fewer arguments than this is shared by too many operators to mean much.
_TELLING_ARGUMENTS = 3
#: With no more operators than this to choose from, a shared word counts double.
_FEW_GAPS = 5

#: A name is compared with at most so many others, or the time would grow with their square.
_MAX_CANDIDATES = 12
_MAX_SHARERS = 60


@dataclass(frozen=True)
class NameProfile:
    """A name, with the argument names of each signature that is known for it."""

    name: str
    signatures: frozenset[tuple[str, ...]] = frozenset()
    #: Whether it is new, or lacks prose or a page, as an operator does just after a rename.
    has_gap: bool = False
    #: The arguments that its prose describes, which may be only some.
    described: frozenset[str] = frozenset()
    #: Every name under which prose could describe one of its arguments.
    describable: frozenset[str] = frozenset()

    @classmethod
    def of(cls, operator: Operator, *, has_gap: bool = False) -> NameProfile:
        overloads = (o for o in operator.current_overloads if not o.signature_unknown)
        signatures = frozenset(tuple(a.name for a in o.arguments) for o in overloads)
        names = {name for signature in signatures for name in signature}
        if operator.conventions.receiver in names:
            names.update(operator.conventions.receiver_aliases)
        return cls(operator.name, signatures, has_gap, describable=frozenset(names))


def likely_renames(gone: Iterable[NameProfile], present: Sequence[NameProfile]) -> dict[str, str]:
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
    """Finds the few operators that are worth comparing with a name."""

    def __init__(self, present: Sequence[NameProfile]) -> None:
        self.with_gaps = [known for known in present if known.has_gap]
        self._by_trigram: dict[str, list[NameProfile]] = defaultdict(list)
        #: Those with a gap, by each signature and by each argument name.
        self._by_arguments: dict[object, list[NameProfile]] = defaultdict(list)
        for known in present:
            for trigram in _trigrams(known.name):
                self._by_trigram[trigram].append(known)
        for known in self.with_gaps:
            for key in (*known.signatures, *known.describable):
                self._by_arguments[key].append(known)

    def similar(self, name: str) -> list[NameProfile]:
        """Those that share most trigrams with *name*. A rare trigram counts for more."""
        weights: dict[NameProfile, float] = defaultdict(float)
        for trigram in _trigrams(name):
            sharers = self._by_trigram[trigram]
            for known in sharers[:_MAX_SHARERS]:
                weights[known] += 1 / len(sharers)
        return sorted(weights, key=lambda known: -weights[known])[:_MAX_CANDIDATES]

    def only_fit(self, old: NameProfile) -> NameProfile | None:
        """The one operator with a gap that has the arguments of *old*. None if several have."""
        fits = (new for new in self._with_arguments_of(old) if _could_be_same(old, new))
        first_two = list(islice(fits, 2))
        if len(first_two) != 1:
            return None
        [new] = first_two
        return new if old.described or _share_telling_signature(old, new) else None

    def _with_arguments_of(self, old: NameProfile) -> Iterable[NameProfile]:
        if old.described:
            # Any fit has the rarest of the described arguments, so only those need a look.
            rarest = min((self._by_arguments[name] for name in old.described), key=len)
            return (new for new in rarest if old.described <= new.describable)
        # Two for each signature are enough to tell that there are several.
        found = (new for names in old.signatures for new in self._by_arguments[names][:2])
        return dict.fromkeys(found)


def _likely_pairs(old: NameProfile, index: _Index) -> Iterator[_Pair]:
    """The new names that score enough for *old*."""
    matcher = SequenceMatcher(None, b=_plain(old.name), autojunk=False)
    fit = index.only_fit(old)
    has_few_gaps = len(index.with_gaps) <= _FEW_GAPS
    candidates = index.similar(old.name)
    if fit:
        candidates.insert(0, fit)
    for new in candidates:
        if not _could_be_same(old, new):
            continue
        # Fitting arguments are enough by themselves, however unlike the names are.
        evidence = _ENOUGH if new is fit else _other_evidence(old, new, has_few_gaps=has_few_gaps)
        matcher.set_seq1(_plain(new.name))
        score = matcher.ratio() + evidence
        if score >= _ENOUGH:
            yield _Pair(old.name, new.name, score)


def _could_be_same(old: NameProfile, new: NameProfile) -> bool:
    """False for an in-place operator and a functional one, such as ``add_`` and ``add``."""
    return old.name.endswith("_") == new.name.endswith("_")


def _trigrams(name: str) -> list[str]:
    """Each run of three letters, as in " ad", "add" and "dd " for ``add``."""
    padded = f" {_plain(name)} "
    return list(dict.fromkeys(padded[start : start + 3] for start in range(len(padded) - 2)))


def _share_telling_signature(old: NameProfile, new: NameProfile) -> bool:
    return any(len(names) >= _TELLING_ARGUMENTS for names in old.signatures & new.signatures)


def _other_evidence(old: NameProfile, new: NameProfile, *, has_few_gaps: bool) -> float:
    """What speaks for the pair, or against it, besides the likeness of the names."""
    if not new.has_gap:
        return _HAS_NO_GAP
    evidence = 0.0
    share_signature = bool(old.signatures & new.signatures)
    if old.signatures and new.signatures and not share_signature:
        evidence += _OTHER_SIGNATURE
    if _words(old.name) & _words(new.name):
        evidence += 2 * _SHARED_WORD if has_few_gaps or share_signature else _SHARED_WORD
    return evidence


def _plain(name: str) -> str:
    return name.lower().rstrip("_")


def _words(name: str) -> set[str]:
    """The words of a name in snake case or camel case, without the very short ones."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", name)}
