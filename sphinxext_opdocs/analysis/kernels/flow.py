"""What is known at one point of a kernel, of its arguments' dtypes and of its variables."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import OTHER
from sphinxext_opdocs.model import Location, dtypes

#: What an optional tensor that is not given has in place of a dtype.
ABSENT = "absent"
EVERY_DTYPE = frozenset([*dtypes.MEASURED, "qint8", "quint8", "qint32", "float8_e8m0fnu", OTHER])


class SymbolicDtype(NamedTuple):
    """The dtype that a tensor has, or that a ``ScalarType``, options or a C++ type name.

    It is that of the operator's *argument*, or else one of *among*.
    """

    argument: str = ""
    among: frozenset[str] = frozenset()
    is_tensor: bool = False
    #: Where branches disagree: each argument whose dtype it is, while that is one of these.
    follows: tuple[tuple[str, frozenset[str]], ...] = ()


class Fact(NamedTuple):
    """Of one argument. Each set lies within the one before it."""

    #: Nothing so far has refused these.
    possible: frozenset[str]
    #: Nor has a test that cannot be understood.
    undoubted: frozenset[str]
    #: A case, a check or a typed access has named these.
    named: frozenset[str] = frozenset()
    #: The first switch that named any, else the first check or access.
    place: Location | None = None
    is_switched_on: bool = False

    def within(self, allowed: frozenset[str]) -> Fact:
        sets = (self.possible & allowed, self.undoubted & allowed, self.named & allowed)
        return Fact(*sets, self.place, self.is_switched_on)

    def __or__(self, other: Fact) -> Fact:
        first = max(self, other, key=lambda fact: (fact.is_switched_on, bool(fact.place)))
        return Fact(
            self.possible | other.possible,
            self.undoubted | other.undoubted,
            self.named | other.named,
            first.place,
            first.is_switched_on,
        )


@dataclass
class Flow:
    """The runs of the kernel that get this far."""

    facts: dict[str, Fact]
    variables: dict[str, Any] = field(default_factory=dict)
    #: Pairs of arguments that have one dtype.
    links: frozenset[frozenset[str]] = frozenset()
    #: No run gets here.
    is_dead: bool = False

    def fork(self) -> Flow:
        return Flow(dict(self.facts), dict(self.variables), self.links, self.is_dead)

    def become(self, paths: Iterable[Flow]) -> None:
        """Where *paths* meet."""
        living = [path for path in paths if not path.is_dead]
        self.is_dead = not living
        if not living:
            return
        facts, variables, links = dict(living[0].facts), dict(living[0].variables), living[0].links
        for path in living[1:]:
            for name, fact in path.facts.items():
                facts[name] = fact if fact is facts[name] else facts[name] | fact
            links &= path.links
            for name in [n for n, v in variables.items() if path.variables.get(n) is not v]:
                variables[name] = either([(own.variables.get(name), own) for own in living])
        self.facts, self.variables, self.links = facts, variables, links

    def choices(self, dtype: SymbolicDtype) -> frozenset[str]:
        return self.facts[dtype.argument].possible if dtype.argument else dtype.among

    def narrow(
        self,
        dtype: SymbolicDtype,
        allowed: frozenset[str],
        place: Location | None = None,
        *,
        is_switch: bool = False,
    ) -> None:
        """With a *place*, the code there names the dtypes that it allows."""
        self.is_dead |= not self.choices(dtype) & allowed
        for name, when in dtype.follows:
            fact, refused = self.facts[name], when - allowed
            self.facts[name] = fact._replace(
                undoubted=fact.undoubted - refused, named=fact.named - refused
            )
        for name in linked(dtype.argument, self.links) if dtype.argument else ():
            fact = self.facts[name].within(allowed)
            if place:
                is_better = not fact.place or is_switch > fact.is_switched_on
                is_switched_on = fact.is_switched_on or is_switch
                where = place if is_better else fact.place
                fact = Fact(fact.possible, fact.undoubted, fact.undoubted, where, is_switched_on)
            self.facts[name] = fact

    def equate(self, one: SymbolicDtype, other: SymbolicDtype, place: Location) -> None:
        if not one.argument or not other.argument:
            subject, given = (
                (other, one)
                if other.argument or not (one.argument or one.follows)
                else (one, other)
            )
            self.narrow(subject, given.among, None if given.among == EVERY_DTYPE else place)
            return
        self.links |= {frozenset([one.argument, other.argument])}
        first, second = self.facts[one.argument], self.facts[other.argument]
        undoubted = (first.undoubted & second.undoubted) - {ABSENT}
        both = (first | second)._replace(undoubted=undoubted)
        both = both._replace(named=both.named & undoubted)
        both = both.within((first.possible & second.possible) - {ABSENT})
        self.facts |= dict.fromkeys(linked(one.argument, self.links), both)
        self.is_dead |= not both.possible

    def doubt(self, arguments: Iterable[str]) -> None:
        for name in {other for argument in arguments for other in linked(argument, self.links)}:
            self.facts[name] = self.facts[name]._replace(undoubted=frozenset(), named=frozenset())


def either(values: list[tuple[Any, Flow]]) -> Any:
    """What has each of these values on one of the paths."""
    if all(value == values[0][0] for value, _ in values):
        return values[0][0] if values else None
    known = [(value, path) for value, path in values if isinstance(value, SymbolicDtype)]
    follows = [pair for value, _ in known for pair in value.follows]
    follows += [(value.argument, path.choices(value)) for value, path in known if value.argument]
    if not follows:
        return None
    return SymbolicDtype("", EVERY_DTYPE, known[0][0].is_tensor, tuple(dict.fromkeys(follows)))


def linked(argument: str, links: Iterable[frozenset[str]]) -> set[str]:
    found, waiting = {argument}, list(links)
    while touching := [link for link in waiting if link & found]:
        found = found.union(*touching)
        waiting = [link for link in waiting if link not in touching]
    return found
