"""Guessing what a name has become. No guess is better than a silly one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from sphinxext_opdocs.model import Operator

_ENOUGH = 0.8
# A signature with fewer arguments than this is shared by too many operators to mean much.
_TELLING_ARGUMENTS = 3
_FEW = 5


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
    few_orphans = sum(known.is_orphan for known in present) <= _FEW
    scored = []
    for old in gone:
        matcher = SequenceMatcher(None, b=_plain(old.name), autojunk=False)
        twins = [new for new in present if new.is_orphan and new.signatures & old.signatures]
        for new in present:
            support = _support(old, new, few_orphans=few_orphans, is_only_twin=twins == [new])
            matcher.set_seq1(_plain(new.name))
            if matcher.real_quick_ratio() + support >= _ENOUGH <= matcher.quick_ratio() + support:
                scored.append((-(matcher.ratio() + support), old.name, new.name))
    renames: dict[str, str] = {}
    taken = set()
    for negated, old_name, new_name in sorted(scored):
        if -negated >= _ENOUGH and old_name not in renames and new_name not in taken:
            renames[old_name] = new_name
            taken.add(new_name)
    return renames


def _plain(name: str) -> str:
    return name.lower().rstrip("_")


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", name)}


def _support(old: Known, new: Known, *, few_orphans: bool, is_only_twin: bool) -> float:
    """What speaks for the pair, or against it, besides the likeness of the names."""
    if old.name.endswith("_") != new.name.endswith("_"):
        return -1.0  # an in-place operator and a functional one are never the same
    if not new.is_orphan:
        return -0.05  # only a slip of the pen is that close
    support = 0.0
    shared = old.signatures & new.signatures
    if is_only_twin and any(len(names) >= _TELLING_ARGUMENTS for names in shared):
        return _ENOUGH
    if old.signatures and new.signatures and not shared:
        support -= 0.1
    if _words(old.name) & _words(new.name):
        support += 0.3 if few_orphans or shared else 0.15
    return support
