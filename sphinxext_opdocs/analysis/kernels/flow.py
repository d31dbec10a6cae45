"""What is known at one point of a kernel, and how branches, checks and switches change it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sphinxext_opdocs.analysis.kernels.dtype_facts import ABSENT, EVERY_DTYPE, Fact, SymbolicDtype
from sphinxext_opdocs.model import Location

#: Two arguments that must have the same dtype.
Link = frozenset[str]


@dataclass
class Flow:
    """What holds for all the runs of a kernel that reach one point of its code.

    A reader forks the flow at an ``if``, takes each copy through one branch, and joins them.
    """

    #: For each tensor argument of the operator, by its name.
    facts: dict[str, Fact]
    #: The local variables. None is an unknown value, and a language may add its own kinds.
    variables: dict[str, Any] = field(default_factory=dict)
    links: frozenset[Link] = frozenset()
    #: No run reaches this point, as after a ``return`` or a check that always fails.
    is_dead: bool = False

    def fork(self) -> Flow:
        return Flow(dict(self.facts), dict(self.variables), self.links, self.is_dead)

    def join(self, flows: Iterable[Flow]) -> None:
        """Replace this flow by what holds where *flows* meet. It may be one of them itself."""
        living = [flow for flow in flows if not flow.is_dead]
        self.is_dead = not living
        if not living:
            return
        first, *others = living
        facts, variables, links = dict(first.facts), dict(first.variables), first.links
        for other in others:
            for name, fact in other.facts.items():
                if fact is not facts[name]:
                    facts[name] |= fact
            links &= other.links
            for name, value in variables.items():
                if other.variables.get(name) is not value:
                    on_each = [(flow.variables.get(name), flow) for flow in living]
                    variables[name] = joined_value(on_each)
        self.facts, self.variables, self.links = facts, variables, links

    def choices(self, dtype: SymbolicDtype) -> frozenset[str]:
        """The dtypes that *dtype* can be at this point."""
        return self.facts[dtype.argument].possible if dtype.argument else dtype.among

    def narrow(
        self,
        dtype: SymbolicDtype,
        allowed: frozenset[str],
        named_at: Location | None = None,
        *,
        is_switch: bool = False,
    ) -> None:
        """Keep only the runs in which *dtype* is one of *allowed*.

        Without *named_at*, this can only turn dtypes into a no. Give it, as the place of a check or
        a case that names these dtypes, to make them a yes as well. *is_switch* says that the place
        is a switch, which a row cites in preference to a check.
        """
        if not self.choices(dtype) & allowed:
            self.is_dead = True
        for name, in_its_branch in dtype.candidates:
            # After `t = fast ? a : b`, a check of `t` is a check of `a` only in some runs. So the
            # dtypes that it refuses become unknown for `a`, and not a no.
            fact, doubted = self.facts[name], in_its_branch - allowed
            self.facts[name] = fact._replace(
                undoubted=fact.undoubted - doubted, named=fact.named - doubted
            )
        if dtype.argument:
            for name in linked(dtype.argument, self.links):
                fact = self.facts[name].within(allowed)
                if named_at:
                    fact = fact.named_at(named_at, is_switch=is_switch)
                self.facts[name] = fact

    def equate(self, one: SymbolicDtype, other: SymbolicDtype, place: Location) -> None:
        """Keep only the runs in which the two are the same dtype."""
        if one.argument and other.argument:
            self._link(one.argument, other.argument)
            return
        # The side that stands for an argument is narrowed to the dtypes that the other side names.
        if one.argument or (one.candidates and not other.argument):
            subject, allowed = one, other.among
        else:
            subject, allowed = other, one.among
        names_dtypes = allowed != EVERY_DTYPE
        self.narrow(subject, allowed, place if names_dtypes else None)

    def doubt(self, arguments: Iterable[str]) -> None:
        """Code that we cannot understand may refuse any dtype of *arguments*, so none is a yes."""
        for argument in arguments:
            for name in linked(argument, self.links):
                fact = self.facts[name]
                self.facts[name] = fact._replace(undoubted=frozenset(), named=frozenset())

    def _link(self, one: str, other: str) -> None:
        """From here on, both arguments are given and have the same dtype."""
        self.links |= {frozenset([one, other])}
        first, second = self.facts[one], self.facts[other]
        possible = (first.possible & second.possible) - {ABSENT}
        undoubted = (first.undoubted & second.undoubted) - {ABSENT}
        # A case that names a dtype for one of them is reached with that dtype in both.
        union = first | second
        named = union.named & undoubted
        shared = union._replace(undoubted=undoubted, named=named).within(possible)
        for name in linked(one, self.links):
            self.facts[name] = shared
        if not shared.possible:
            self.is_dead = True


def joined_value(values: list[tuple[Any, Flow]]) -> Any:
    """The value of a variable or a result where flows meet, given its value in each of them.

    If they differ it is unknown (None), unless some have an argument's dtype. Then the result
    remembers those arguments, so that a later check of it can cast doubt on them.
    """
    if not values:
        return None
    first_value, _ = values[0]
    if all(value == first_value for value, _ in values):
        return first_value
    known = [(value, flow) for value, flow in values if isinstance(value, SymbolicDtype)]
    candidates: list[tuple[str, frozenset[str]]] = []
    for value, _ in known:
        candidates += value.candidates
    for value, flow in known:
        if value.argument:
            candidates.append((value.argument, flow.choices(value)))
    if not candidates:
        return None
    first_dtype, _ = known[0]
    return SymbolicDtype(
        among=EVERY_DTYPE,
        is_tensor=first_dtype.is_tensor,  # A variable has one type, so the flows agree on this.
        candidates=tuple(dict.fromkeys(candidates)),
    )


def linked(argument: str, links: Iterable[Link]) -> set[str]:
    """*argument*, and all that must have its dtype, directly or through other arguments."""
    found, unused = {argument}, list(links)
    while touching := [link for link in unused if link & found]:
        found = found.union(*touching)
        unused = [link for link in unused if link not in touching]
    return found
