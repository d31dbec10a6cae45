"""The runs that reach one point of a kernel, and how branches and checks change them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Literal, NamedTuple

from sphinxext_opdocs.analysis.kernels.check_texts import Text
from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, DOMAIN, EVERY_DTYPE
from sphinxext_opdocs.analysis.kernels.runs import (
    ALL_RUNS,
    ANSWER_YES,
    NO_RUNS,
    Mask,
    Runs,
    RunSets,
)
from sphinxext_opdocs.analysis.kernels.values import (
    RUN_TIME,
    Choice,
    Container,
    Doubt,
    Dtype,
    DtypeOf,
    Subjects,
    Unknown,
    Value,
    is_constant,
)
from sphinxext_opdocs.model import Location, UnknownCause

#: The runs that take a branch, and the function that goes through it.
Branch = tuple[Runs, Callable[[], Value]]
MarkKind = Literal["switch", "check", "converted", "untyped", "tie", "partial"]

#: More than there are dtypes, so that a value for each of them fits.
_MAX_ALTERNATIVES = 40
#: The variables of two dtypes are this far apart, which leaves room for questions between them.
SPACING = 1 << 24
#: The variables of the arguments start here. ATen's reader puts those of computed dtypes below.
FIRST_ARGUMENT = 1000 * SPACING


@dataclass(frozen=True, slots=True)
class Mark:
    """Something that the code did with an argument's dtype.

    A ``switch`` or a ``check`` names the dtype, and so shows that the kernel was written for it.
    ``converted`` names that of a converted copy. ``untyped`` takes the memory without a type, and
    a ``tie`` compares the dtype with that of the argument ``other``. ``partial`` is about no
    argument: these dtypes only get through for some of the choices for which others do.
    """

    kind: MarkKind
    argument: str
    #: Where it happened first.
    place: Location = field(compare=False)
    other: str = ""


class Risk(NamedTuple):
    """Code that is not understood may have thrown. The runs stay alive, but prove nothing."""

    doubt: Doubt
    #: The arguments whose dtype it could have refused.
    subjects: Subjects
    #: Whether it fails these runs while others go on. If not, it may be that it fails them all.
    is_selective: bool = False


@dataclass(frozen=True, slots=True)
class Check:
    """The runs have passed a check on the arguments. It says nothing about their dtypes."""

    condition: Text
    #: Those of the first place that checks this.
    message: Text = field(compare=False)
    place: Location = field(compare=False)


#: What is noted for some of the runs.
Note = Mark | Risk | Check


class Question(NamedTuple):
    """A variable whose answer the caller does not choose."""

    doubt: Doubt
    subjects: Subjects


class Paths:
    """The state of one walk through a kernel."""

    def __init__(self, arguments: Iterable[str], place: Location) -> None:
        """*arguments* are those that have a dtype, or are one."""
        self.sets = RunSets()
        self.dtype_variables: dict[str, int] = {}
        for name in arguments:
            self.add_dtype(name)
        #: The variable of the dtype that was tested last. A new question is put next to it, as a
        #: diagram stays small only if related variables are close. Otherwise it would double with
        #: each optional tensor that is checked only when it is given.
        self._last_tested = FIRST_ARGUMENT
        #: The runs that reach the current point. All others have failed, or are elsewhere.
        self.alive: Runs = ALL_RUNS
        #: The line that was reached last.
        self.place = place
        #: How many branches are open. Inside one, a write concerns only some of a variable's runs.
        self.depth = 0
        #: At this depth, no run of the current function waits elsewhere. None after a `return`.
        self.depth_without_others: int | None = 0
        #: Whether the condition of a check is being evaluated.
        self.is_checking = False
        #: What has happened, each with the runs that it has happened in.
        self.marks: dict[Note, Runs] = {}
        self.doubts: dict[int, Question] = {}
        #: By the identity of a variable's value, the expression that it was computed from.
        self.spellings: dict[Hashable, Text] = {}
        #: The arguments whose shape the kernel has changed in place, so far.
        self.reshaped: set[str] = set()
        #: The arguments that are sure to have a value, also when they are passed as an optional.
        self.never_absent: set[str] = set()
        #: The devices that the code has asked for, such as ``mps``.
        self.mentioned_devices: set[str] = set()
        #: Whether the code has started a GPU kernel, or called a library that does.
        self.drives_gpu = False
        self._by_identity: dict[Hashable, Runs] = {}
        self._questions: set[int] = set()
        #: In order, the questions that matter only where they are asked, unlike a flag or a build.
        self.local_questions: list[int] = []
        self._only_dtypes: dict[Runs, Runs] = {}
        self._subjects: dict[tuple[Choice, Runs], Subjects] = {}

    def add_dtype(self, name: str) -> None:
        """Let the caller choose one more dtype, unless there is one of that name."""
        variable = self.dtype_variables.setdefault(name, self._above_all_dtypes())
        self.sets.add_variable(variable, len(DOMAIN))

    def _above_all_dtypes(self) -> int:
        return FIRST_ARGUMENT + len(self.dtype_variables) * SPACING

    # Questions

    def doubt(self, cause: UnknownCause, text: str = "") -> Doubt:
        # What the machine decides is everywhere, and calls are only alike if their values are.
        return RUN_TIME if cause == "run-time" else Doubt(cause, text, self.place)

    def unknown(self, cause: UnknownCause, text: str = "", *inputs: Value) -> Unknown:
        """A value that comes in some unknown way from *inputs*."""
        return Unknown(self.doubt(cause, text), self.subjects(*inputs))

    def unknown_dtype(self, cause: UnknownCause, text: str, *inputs: Value) -> Unknown:
        """Like ``unknown``, but a switch on it and a later access agree on what it is."""
        return Unknown(self.doubt(cause, text), self.subjects(*inputs), identity=object())

    def ask(self, value: Unknown) -> Runs:
        """The runs in which an unknown *value* is true."""
        if value.identity is not None and value.identity in self._by_identity:
            return self._by_identity[value.identity]
        variable = self._neighbour_of(value) + len(self._questions) + 1
        self._questions.add(variable)
        self.sets.add_variable(variable)
        doubt = value.doubt
        if value.subjects and (doubt is None or doubt.cause == "run-time"):
            doubt = self.doubt("computed-from-dtype")
        if doubt is RUN_TIME:
            doubt = RUN_TIME._replace(place=self.place)
        if doubt is not None:
            self.doubts[variable] = Question(doubt, value.subjects)
        if value.identity is None or (doubt is None and not _is_about_argument(value.identity)):
            self.local_questions.append(variable)
        runs = self.sets.where(variable, ANSWER_YES)
        if value.identity is not None:
            self._by_identity[value.identity] = runs
        return runs

    def _neighbour_of(self, question: Unknown) -> int:
        """A build's condition comes first of all, since it may govern code about every tensor."""
        is_about_build = question.doubt is not None and question.doubt.cause == "build-condition"
        return self._above_all_dtypes() if is_about_build else self._last_tested

    def forgets_exactly(self, variables: set[int]) -> bool:
        """A subclass may drop some of the caller's choices from all sets itself, and say so."""
        return False

    def ask_about(self, argument: str) -> Runs:
        """The runs in which the caller has made some choice that concerns one tensor."""
        self._last_tested = self.dtype_variables[argument]
        return self.ask(Unknown(identity=object()))

    def subjects(self, *values: Value) -> Subjects:
        """The arguments whose dtype any of *values* may depend on."""
        found: Subjects = frozenset()
        for value in values:
            if isinstance(value, Unknown):
                found |= value.subjects
            elif isinstance(value, DtypeOf):
                found |= {value.argument}
            elif isinstance(value, Container):
                found |= self.subjects(*value.parts())
            elif isinstance(value, Choice):
                found |= self._subjects_of_choice(value)
        return found

    def _subjects_of_choice(self, choice: Choice) -> Subjects:
        key = (choice, self.alive)
        if key not in self._subjects:
            alternatives = self.living(choice)
            inside = self.subjects(*(alternative for _, alternative in alternatives))
            deciding = self._deciding_arguments([runs for runs, _ in alternatives])
            self._subjects[key] = inside | deciding
        return self._subjects[key]

    def _deciding_arguments(self, parts: list[Runs]) -> Subjects:
        """The arguments whose dtype has a say in which of *parts* a run is in."""
        parts = list({self.only_dtypes(runs) for runs in parts})
        if len(parts) < 2:
            return frozenset()
        deciding = [
            name
            for name in self.dtype_variables
            if len({self.dtypes_of(name, runs) for runs in parts}) > 1
        ]
        # If no single argument tells them apart, a comparison of two does.
        return frozenset(deciding or self.dtype_variables)

    # Dtypes

    def only_dtypes(self, runs: Runs) -> Runs:
        """All runs that have the same dtypes as one of *runs*."""
        return self.sets.for_some(runs, self._questions, self._only_dtypes)

    def each_alone(self, arguments: Iterable[str]) -> Runs:
        """All runs in which each of *arguments* has a dtype that it has in some living run."""
        living = self.only_dtypes(self.alive)
        runs = ALL_RUNS
        for variable in sorted(self.dtype_variables[name] for name in arguments):
            values = self.sets.values_of(living, variable)
            runs = self.sets.both(runs, self.sets.where(variable, values))
        return runs

    def dtypes_of(self, argument: str, runs: Runs) -> frozenset[str]:
        return names_in(self.sets.values_of(self.only_dtypes(runs), self.dtype_variables[argument]))

    def where(self, dtype: Value, names: frozenset[str]) -> Runs:
        """The runs in which *dtype* is one of *names*."""
        if isinstance(dtype, DtypeOf):
            self._last_tested = self.dtype_variables[dtype.argument]
            return self.sets.where(self._last_tested, mask_of(names))
        if isinstance(dtype, Dtype):
            return ALL_RUNS if dtype.name in names else NO_RUNS
        if isinstance(dtype, Choice):
            return self.select(dtype, lambda alternative: self.where(alternative, names))
        if names >= EVERY_DTYPE and ABSENT in names:
            return ALL_RUNS
        if isinstance(dtype, Unknown) and dtype.doubt:
            identity = dtype.identity and (dtype.identity, names)
            return self.ask(Unknown(dtype.doubt, dtype.subjects, identity))
        return self.ask(self.unknown("unknown-value", "", dtype))

    def by_dtype(self, dtype: Value, function: Callable[[str], Value]) -> Value:
        """``function(name)`` for whichever dtype *dtype* is. A result of None is unknown."""

        def result_for(name: str) -> Value:
            result = function(name)
            return self.unknown("computed-from-dtype", "", dtype) if result is None else result

        if isinstance(dtype, Choice):
            return self.each(dtype, lambda alternative: self.by_dtype(alternative, function))
        if isinstance(dtype, Dtype):
            return result_for(dtype.name)
        if not isinstance(dtype, DtypeOf):
            return dtype if isinstance(dtype, Unknown) else self.unknown("unknown-value", "", dtype)
        names_by_result: dict[Value, set[str]] = {}
        for name in sorted(self.dtypes_of(dtype.argument, self.alive)):
            result = result_for(name)
            names_by_result.setdefault(dtype if result == Dtype(name) else result, set()).add(name)
        return self.merged(
            [
                (self.where(dtype, frozenset(names)), result)
                for result, names in names_by_result.items()
            ]
        )

    def mark(self, kind: MarkKind, argument: str, runs: Runs = ALL_RUNS, other: str = "") -> None:
        self.add_mark(Mark(kind, argument, self.place, other), runs)

    def add_mark(self, mark: Note, runs: Runs) -> None:
        """Note *mark* for those of *runs* that are alive."""
        # Where all other runs have failed, marking them too does no harm and is quicker.
        is_alone = self.depth == self.depth_without_others
        if marked := (runs if is_alone and self.alive else self.sets.both(self.alive, runs)):
            self.marks[mark] = self.sets.either(self.marks.get(mark, NO_RUNS), marked)

    # Failing

    def keep(self, runs: Runs) -> None:
        """All other runs fail here."""
        self.alive = self.sets.both(self.alive, runs)

    def may_fail(self, doubt: Doubt, subjects: Subjects, unless: Runs = NO_RUNS) -> None:
        """Code that is not understood may throw here, perhaps for some dtypes of *subjects*."""
        self.add_mark(Risk(doubt, subjects), self.sets.complement(unless))

    def end_circle(self) -> None:
        """A function calls itself with the same values. The runs go on, having learnt nothing."""

    # Branching

    def fork(self, branches: Iterable[Branch]) -> Value:
        """Take the living runs through their branches, and join those that come out.

        No run may belong to two branches.
        """
        start, depth = self.alive, self.depth
        results = []
        end = NO_RUNS
        for runs, go_through in branches:
            self.alive = entering = self.sets.both(start, runs)
            if entering:
                self.depth = depth if entering == start else depth + 1
                value = go_through()
                if self.alive:
                    results.append((runs, value))
                    end = self.sets.either(end, self.alive)
        self.alive, self.depth = end, depth
        return self.merged(results)

    def either_way(
        self, holds: Runs, if_true: Callable[[], Value], if_false: Callable[[], Value]
    ) -> Value:
        if holds <= ALL_RUNS:
            return if_true() if holds else if_false()
        return self.fork([(holds, if_true), (self.sets.complement(holds), if_false)])

    def one_of(self, options: Sequence[Callable[[], Value]], unknown: Unknown) -> Value:
        """Exactly one of *options* happens, and *unknown* says why it is not known which."""
        remaining = ALL_RUNS
        branches = []
        for option in options[:-1]:
            is_this = self.ask(unknown)
            branches.append((self.sets.both(remaining, is_this), option))
            remaining = self.sets.without(remaining, is_this)
        return self.fork([*branches, (remaining, options[-1])])

    def each(self, value: Value, function: Callable[[Value], Value]) -> Value:
        """Apply *function* to each alternative of *value*, with only its runs alive."""
        if not isinstance(value, Choice):
            return function(value)
        return self.fork(
            [(runs, partial(function, alternative)) for runs, alternative in value.alternatives]
        )

    def each_of(self, values: Sequence[Value], function: Callable[[list[Value]], Value]) -> Value:
        """Like ``each``, for every combination of the alternatives of several values."""
        for index, value in enumerate(values):
            if isinstance(value, Choice):
                before, after = values[:index], values[index + 1 :]
                return self.each(
                    value, partial(self._each_after, before=before, after=after, function=function)
                )
        return function(list(values))

    def _each_after(
        self,
        chosen: Value,
        before: Sequence[Value],
        after: Sequence[Value],
        function: Callable[[list[Value]], Value],
    ) -> Value:
        return self.each_of([*before, chosen, *after], function)

    def select(self, value: Value, test: Callable[[Value], Runs]) -> Runs:
        """The runs in which *value* passes a test, which is given each alternative in turn."""
        if not isinstance(value, Choice):
            return test(value)
        start = self.alive
        selected = NO_RUNS
        self.depth += 1
        for runs, alternative in value.alternatives:
            if self.sets.overlap(start, runs):
                # The test of a plain number leaves no mark, so it need not know its runs.
                self.alive = start if is_constant(alternative) else self.sets.both(start, runs)
                selected = self.sets.either(selected, self.sets.both(runs, test(alternative)))
        self.alive = start
        self.depth -= 1
        return selected

    # Values

    def boolean(self, holds: Runs) -> Value:
        """The truth value that is true in the runs *holds*."""
        if not self.reaches(holds):
            return False
        fails = self.sets.complement(holds)
        return Choice(((holds, True), (fails, False))) if self.reaches(fails) else True

    def reaches(self, runs: Runs) -> bool:
        """Whether any of *runs* is alive."""
        return self.sets.overlap(self.alive, runs)

    def living(self, choice: Choice) -> list[tuple[Runs, Value]]:
        """The alternatives that have a living run, each with those runs."""
        pairs = [(self.sets.both(self.alive, runs), value) for runs, value in choice.alternatives]
        return [(runs, value) for runs, value in pairs if runs]

    def simplified(self, value: Value) -> Value:
        """*value* without the alternatives that have no living run."""
        if not isinstance(value, Choice):
            return value
        kept = [pair for pair in value.alternatives if self.reaches(pair[0])]
        if len(kept) == len(value.alternatives):
            return value
        return self.merged(kept)

    def merged(self, pairs: Sequence[tuple[Runs, Value]]) -> Value:
        """The value that is each of the given ones in its runs."""
        if len(pairs) == 1:
            return pairs[0][1]
        runs_by_value: dict[Value, Runs] = {}
        stand_ins: dict[object, Value] = {}
        for runs, value in pairs:
            inner = value.alternatives if isinstance(value, Choice) else ((ALL_RUNS, value),)
            for inner_runs, alternative in inner:
                if shared := self.sets.both(runs, inner_runs):
                    if kind := _kind_of_unknown(alternative):
                        alternative = stand_ins.setdefault(kind, alternative)
                    earlier = runs_by_value.get(alternative, NO_RUNS)
                    runs_by_value[alternative] = self.sets.either(earlier, shared)
        if len(runs_by_value) < 2:
            return next(iter(runs_by_value), None)
        if len(runs_by_value) > _MAX_ALTERNATIVES:
            deciding = self._deciding_arguments(list(runs_by_value.values()))
            return Unknown(self.doubt("limit"), self.subjects(*runs_by_value) | deciding)
        return Choice(tuple((runs, value) for value, runs in runs_by_value.items()))


def _kind_of_unknown(value: Value) -> object:
    """The same for unknowns that differ only in their line, and None for any other value.

    One of them can stand for all in a choice. Otherwise a test of the choice would ask a question
    for each, and the sets would double with every question.
    """
    if type(value) is not Unknown or value.doubt is None or value.identity is not None:
        return None
    return value.doubt.cause, value.subjects, value.is_integer, value.is_positive


def _is_about_argument(identity: Hashable) -> bool:
    """True of ``"mode"`` and ``("mode", bound)``, but not of a size or a local variable."""
    if isinstance(identity, tuple):
        return len(identity) == 2 and isinstance(identity[0], str)
    return identity is not None


@cache
def mask_of(names: frozenset[str]) -> Mask:
    return sum(1 << index for index, name in enumerate(DOMAIN) if name in names)


@cache
def names_in(mask: Mask) -> frozenset[str]:
    return frozenset(name for index, name in enumerate(DOMAIN) if mask >> index & 1)
