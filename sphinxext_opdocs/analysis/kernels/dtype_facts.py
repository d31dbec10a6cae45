"""What can be known about a dtype without running the kernel."""

from __future__ import annotations

from typing import NamedTuple

from sphinxext_opdocs.model import Location, dtypes

#: What an optional tensor that is not given has in place of a dtype.
ABSENT = "absent"
#: Stands for all the dtypes that no table has a column for.
OTHER = "other"
EVERY_DTYPE = frozenset([*dtypes.MEASURED, "qint8", "quint8", "qint32", "float8_e8m0fnu", OTHER])


class SymbolicDtype(NamedTuple):
    """The dtype of a value in a kernel: of a tensor, of tensor options, or a dtype itself.

    For the operator's argument ``x``, both ``x`` and ``x.dtype()`` have ``argument="x"``. The
    constant ``kHalf`` has no argument, and ``among={"float16"}``.
    """

    #: The operator's argument that has the same dtype, if there is one.
    argument: str = ""
    #: Without an argument, the dtypes that it may be.
    among: frozenset[str] = frozenset()
    is_tensor: bool = False
    #: For a value that differs between branches: each argument whose dtype it has in one branch,
    #: with the dtypes that the argument can have in that branch.
    candidates: tuple[tuple[str, frozenset[str]], ...] = ()


class Fact(NamedTuple):
    """What is known of one argument's dtype. Each set lies within the one before it.

    At the kernel's end, a dtype in ``named`` is a yes, one outside ``possible`` is a no, and the
    others are unknown.
    """

    #: The dtypes that no code so far has refused.
    possible: frozenset[str]
    #: Those that also met no test which we cannot understand, and which might refuse them.
    undoubted: frozenset[str]
    #: Those that a case of a switch, a check or a typed access has also named.
    named: frozenset[str] = frozenset()
    #: The first switch that named any, else the first check or access.
    place: Location | None = None
    #: Whether ``place`` is that of a switch.
    is_switched_on: bool = False

    def within(self, allowed: frozenset[str]) -> Fact:
        """The fact after code has refused every dtype outside *allowed*."""
        return Fact(
            self.possible & allowed,
            self.undoubted & allowed,
            self.named & allowed,
            self.place,
            self.is_switched_on,
        )

    def named_at(self, place: Location, *, is_switch: bool) -> Fact:
        """The fact after the code at *place* has named all the dtypes that are left."""
        is_first_switch = is_switch and not self.is_switched_on
        return Fact(
            self.possible,
            self.undoubted,
            named=self.undoubted,
            place=place if is_first_switch or not self.place else self.place,
            is_switched_on=self.is_switched_on or is_switch,
        )

    def __or__(self, other: Fact) -> Fact:
        """The fact where two branches meet. The place of a switch wins over that of a check."""
        best_placed = max(self, other, key=lambda fact: (fact.is_switched_on, bool(fact.place)))
        return Fact(
            self.possible | other.possible,
            self.undoubted | other.undoubted,
            self.named | other.named,
            best_placed.place,
            best_placed.is_switched_on,
        )
