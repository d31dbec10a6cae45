"""One compiled file with its headers: what each macro is at a place, and which branches are built.

A compiler reads every directive of every header. That would take each file as long as all its
headers together, so this looks only at the directives of the macros that it is asked about.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import combinations
from typing import NamedTuple

from sphinxext_opdocs.analysis.cpp.conditional_texts import (
    builds_of,
    exclude_each_other,
    joined,
    with_guards,
)
from sphinxext_opdocs.analysis.cpp.directives import MacroDefinition
from sphinxext_opdocs.analysis.cpp.guards import TOP, as_guard, conjunction, negated
from sphinxext_opdocs.analysis.cpp.if_directives import holds
from sphinxext_opdocs.analysis.cpp.include_graph import Place, Visit
from sphinxext_opdocs.analysis.cpp.macro_alternatives import (
    UNSET,
    Alternative,
    distinct,
    possible_under,
    redefined,
)
from sphinxext_opdocs.analysis.cpp.macro_expansion import Expander
from sphinxext_opdocs.analysis.cpp.macros import Macros
from sphinxext_opdocs.analysis.cpp.tokens import Token, fragment_tokens
from sphinxext_opdocs.model import Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.limits import MAX_ALTERNATIVES, MAX_GUARDS

#: The conditions that stay open around some code, or None if it is certainly not compiled.
OpenGuards = tuple[str, ...] | None

#: How many conditions are evaluated inside each other before the innermost is put off.
_MAX_NESTED_CONDITIONS = 8

_condition_tokens = lru_cache(maxsize=4096)(fragment_tokens)


class _Event(NamedTuple):
    """A ``#define`` or ``#undef`` that the compiler may come to."""

    place: Place
    definition: MacroDefinition
    visit: Visit
    #: Whether another file may have changed the macro since an earlier visit to this header.
    is_after_change: bool = False


class _History(NamedTuple):
    """All events of one macro in their order."""

    events: list[_Event]
    #: What the macro is before each event, as far as that was needed. Empty past the limit.
    states: list[list[Alternative]]


class _DecidedBranch(NamedTuple):
    #: For the code in the branch.
    inside: OpenGuards
    #: For the later branches of its block.
    behind: OpenGuards


class _PutOffError(Exception):
    """A condition needs a macro that needs an earlier condition, and so on, too deep for Python."""

    def __init__(self, needed_first: Callable[[], object]) -> None:
        self.needed_first = needed_first


class TranslationUnit:
    def __init__(self, macros: Macros, file: str) -> None:
        self._macros = macros
        self._file = file
        self._histories: dict[str, _History] = {}
        #: By the route to a file, and the branch's number in it.
        self._decided: dict[tuple[Place, int], _DecidedBranch] = {}
        self._nested_conditions = 0

    def expander(self) -> Expander:
        return Expander(self._macros.definitions, self._alternatives_for_code)

    def guards_at(self, file: str, place: Place) -> OpenGuards:
        """The guards that *file* itself has around the line that *place* ends with."""
        number = self._macros.graph.directives[file].branch_at(place[-1])
        if number == TOP:
            return ()
        decide = partial(self._decide_branch, file, place[:-1], number)
        if self._nested_conditions:
            return decide()
        waiting: list[Callable[[], object]] = [decide]
        while waiting:
            try:
                waiting[-1]()
            except _PutOffError as put_off:
                waiting.append(put_off.needed_first)
            else:
                waiting.pop()
        return decide()

    def guards_of_visit(self, visit: Visit) -> OpenGuards:
        """The guards around the ``#include`` directives that lead to *visit*."""
        guards = self._guards_of_steps(visit)
        if guards is None:
            return None
        for earlier in map(self._guards_of_steps, visit.earlier):
            if earlier is not None and set(guards).issuperset(earlier):
                return None
        return guards

    def _guards_of_steps(self, visit: Visit) -> OpenGuards:
        guards: tuple[str, ...] = ()
        for file, place in visit.conditional_steps:
            own = self.guards_at(file, place)
            if own is None:
                return None
            guards = joined(guards, own)
        return guards

    def _decide_branch(self, file: str, route: Place, wanted: int) -> OpenGuards:
        """Decide a branch, after those around it and those before it in its block."""
        branches = self._macros.graph.directives[file].branches.all
        self._decided.setdefault((route, TOP), _DecidedBranch((), None))
        undecided = []
        number = wanted
        while (route, number) not in self._decided:
            undecided.append(number)
            previous = branches[number].previous
            number = branches[number].outer if previous is None else previous
        if undecided and self._nested_conditions >= _MAX_NESTED_CONDITIONS:
            raise _PutOffError(partial(self._decide_branch, file, route, wanted))

        for number in reversed(undecided):
            branch = branches[number]
            if branch.previous is None:
                before = self._decided[route, branch.outer].inside
            else:
                before = self._decided[route, branch.previous].behind
            if before and len(before) > MAX_GUARDS:
                raise OpdocsError(
                    f"more than {MAX_GUARDS:,} conditions lead here. Set some in 'defines'",
                    Location(file, branch.line),
                    code="too-many-conditions",
                )
            self._decided[route, number] = self._split(
                before, branch.condition, (*route, branch.line)
            )
        return self._decided[route, wanted].inside

    def _split(self, before: OpenGuards, condition: str, place: Place) -> _DecidedBranch:
        """Part the builds that come to a condition into those where it holds, and the others."""
        if before is None or not condition:
            return _DecidedBranch(before, None)
        self._nested_conditions += 1
        try:
            verdict = self._verdict(condition, place, before)
        finally:
            self._nested_conditions -= 1
        guard = as_guard(condition)
        if verdict is None and guard in before:
            return _DecidedBranch(before, (*before, negated(guard)))
        if verdict is None:
            behind = before if negated(guard) in before else (*before, negated(guard))
            return _DecidedBranch((*before, guard), behind)
        return _DecidedBranch(before, None) if verdict else _DecidedBranch(None, before)

    def _verdict(self, condition: str, place: Place, guards: tuple[str, ...]) -> bool | None:
        """Whether *condition* holds, if that is the same in all builds that *guards* allow."""
        tokens = _condition_tokens(condition)
        if not any(token.text in self._macros.definitions for token in tokens):
            return holds(tokens, lambda name: None)
        expander = Expander(self._macros.definitions, self._alternatives)
        verdicts = set()
        try:
            guarded = [with_guards(token, guards) for token in tokens]
            expanded = expander.expanded_condition(guarded, place)
            for build in builds_of([Token("", guards=guards), *expanded]):
                is_defined = partial(self._is_defined, place, guards + build.conditions)
                verdicts.add(holds(build.tokens[1:], is_defined))
        except OpdocsError:
            return None  # past a limit, so both branches are kept
        return verdicts.pop() if len(verdicts) == 1 else None

    def _is_defined(self, place: Place, guards: tuple[str, ...], name: str) -> bool | None:
        if name not in self._macros.definitions:
            return None
        answers: set[bool | None] = set()
        for alternative in self._alternatives(name, place, guards):
            if alternative.definition is not None:
                answers.add(alternative.expands)
            else:
                answers.add(True if f"defined({name})" in alternative.guards else None)
        return answers.pop() if len(answers) == 1 else None

    def _alternatives_for_code(
        self, name: str, place: Place, guards: tuple[str, ...]
    ) -> list[Alternative]:
        """What a macro is in code, where an expansion is more use than the bare name."""
        alternatives = self._alternatives(name, place, guards)
        if name.isupper():
            # Code that uses such a name does not compile in a build that leaves it unset.
            alternatives = [found for found in alternatives if found.definition]
            if not alternatives and not self._history(name).events:
                return possible_under(guards, self._definitions_elsewhere(name))
            return alternatives
        # Behind `#ifndef name`, the file's own definition is the default.
        return [
            found
            for found in alternatives
            if found.definition or f"defined({name})" not in found.guards
        ]

    def _definitions_elsewhere(self, name: str) -> list[Alternative]:
        """The build may force a header in, or give it another name than the ``#include`` has.

        So a macro that no header of this file defines takes its definition from any file, unless
        one build could have two different texts.
        """
        known = self._macros.from_any_file
        if name not in known:
            at_ends = []
            for file, definitions in self._macros.definitions[name].items():
                behind_last = (definitions[-1].line + 1,)
                at_ends += TranslationUnit(self._macros, file)._alternatives(name, behind_last, ())
            found = distinct([alternative for alternative in at_ends if alternative.expands])
            is_unambiguous = all(
                exclude_each_other(first.guards, second.guards)
                for first, second in combinations(found, 2)
            )
            known[name] = found if is_unambiguous else []
        return known[name]

    def _alternatives(self, name: str, place: Place, guards: tuple[str, ...]) -> list[Alternative]:
        """What a macro may be at *place*, inside *guards*. The build's setting wins over all."""
        if name in self._macros.of_the_build:
            return [Alternative((), self._macros.of_the_build[name])]
        events, states = self._history(name)
        count = bisect_left(events, place, key=lambda event: event.place)
        while len(states) <= count:
            states.append(self._behind(events[len(states) - 1], states[-1]))
        if not states[count]:
            raise OpdocsError(
                f"more than {MAX_ALTERNATIVES} sets of conditions choose what the macro {name} "
                "is. Set some in 'defines'",
                code="too-many-conditions",
                subject=name,
            )
        return possible_under(guards, states[count])

    def _behind(self, event: _Event, before: list[Alternative]) -> list[Alternative]:
        outer = self.guards_of_visit(event.visit)
        own = None if outer is None else self.guards_at(event.visit.file, event.place)
        if outer is None or own is None:
            return before
        definition: MacroDefinition | None = event.definition
        is_undef = event.definition.body is None
        if is_undef and self._macros.misses_header_below(event.visit.file, event.definition.line):
            definition = None  # that header may define it again
        if event.is_after_change:
            outer = joined(outer, self._guards_of_first_visit(event.visit, outer))
        new = Alternative(joined(outer, own), definition)
        if not new.guards:
            return [new]
        after = redefined(before, new) if before else []
        return after if len(after) <= MAX_ALTERNATIVES else []

    def _guards_of_first_visit(self, visit: Visit, known: tuple[str, ...]) -> tuple[str, ...]:
        """The guards, beside the *known* ones, under which no earlier visit has happened.

        In the other builds the header's include guard keeps its directives from taking effect.
        """
        guards = []
        for earlier in map(self._guards_of_steps, visit.earlier):
            if earlier is not None and not exclude_each_other(earlier, known):
                further = tuple(guard for guard in earlier if guard not in known)
                guards.append(negated(conjunction(further)))
        return tuple(guards)

    def _history(self, name: str) -> _History:
        if name not in self._histories:
            by_file = self._macros.definitions[name]
            events = [
                _Event((*visit.route, definition.line), definition, visit)
                for visit in self._macros.graph.visits(self._file, self._macros.files_with(name))
                for definition in by_file.get(visit.file, ())
            ]
            events.sort(key=lambda event: event.place)
            self._histories[name] = _History(_with_changes_noted(events), [UNSET])
        return self._histories[name]


def _with_changes_noted(events: list[_Event]) -> list[_Event]:
    """Set ``is_after_change``. Without a change between, reading a header twice does no harm."""
    seen: set[str] = set()
    interrupted: set[str] = set()
    previous = ""
    noted = []
    for event in events:
        file = event.visit.file
        if file != previous and file in seen:
            interrupted.add(file)
        seen.add(file)
        previous = file
        noted.append(event._replace(is_after_change=file in interrupted))
    return noted
