"""Which dtypes of an argument are a yes, a no or unknown, once a kernel has been walked."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, COMPLEX, EVERY_DTYPE, OTHER
from sphinxext_opdocs.analysis.kernels.paths import Mark, MarkKind, Paths
from sphinxext_opdocs.analysis.kernels.runs import ANSWER_NO, ANSWER_YES, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import Doubt, DtypeOf, Subjects

_NAMING_KINDS: tuple[MarkKind, ...] = ("switch", "check")


class Verdict:
    """The answers for one argument. The runs that are alive in *paths* are those that finished."""

    def __init__(self, paths: Paths, argument: str) -> None:
        self._paths = paths
        self._sets = paths.sets
        self._argument = argument
        #: Any other dtype is a no.
        self.possible = self._dtypes_in(paths.alive)
        #: The marks that name its dtype, or that of a tensor which was compared with it.
        self._naming_marks = self._find_naming_marks()
        named = self._sets.both(paths.alive, self._union(self._naming_marks.values()))
        #: The dtypes that the code names on some path that may finish.
        self.named = self._dtypes_in(named)
        self._with_evidence = self._sets.either(named, self._used_after_conversion())

    @cached_property
    def supported(self) -> frozenset[str]:
        whatever_happens = self._sets.for_all(self._successes, self._paths.doubts, {})
        return self._dtypes_in(whatever_happens)

    @cached_property
    def origin(self) -> Mark | None:
        """The first switch that leads to a finished run, else the first check or conversion."""
        marks = [*self._naming_marks.items(), *self._own_marks("converted").items()]
        reached = [mark for mark, runs in marks if self._sets.both(runs, self._paths.alive)]
        return min(reached, key=lambda mark: mark.kind != "switch", default=None)

    @cached_property
    def tied_arguments(self) -> set[str]:
        """The arguments whose dtype was found equal to this one's in some run that finished."""
        return set(self._ties) - {self._argument}

    def doubt_about(self, dtype: str) -> Doubt | None:
        """Why a possible *dtype* is no yes. None means that no code names it."""
        paths = self._paths
        has_dtype = paths.where(DtypeOf(self._argument), frozenset([dtype]))
        variables = self._sets.variables_in(self._sets.both(self._successes, has_dtype))
        if not variables:
            # Code that is not understood may be the very code that names it.
            variables = self._sets.variables_in(self._sets.both(self._finished, has_dtype))
            variables = {variable for variable in variables if self._may_hide_name(variable)}
        doubts = sorted(variables & paths.doubts.keys(), key=self._least_telling_last)
        return paths.doubts[doubts[0]].doubt if doubts else None

    def untyped_use(self) -> Mark | None:
        return next(iter(self._own_marks("untyped")), None)

    def _may_hide_name(self, variable: int) -> bool:
        question = self._paths.doubts.get(variable)
        return question is not None and question.doubt.cause not in ("torch-call", "run-time")

    def _least_telling_last(self, variable: int) -> tuple[bool, bool, int]:
        doubt, subjects = self._paths.doubts[variable]
        return self._argument not in subjects, not doubt.text, variable

    # Evidence that the kernel was written for a dtype

    @cached_property
    def _ties(self) -> dict[str, Runs]:
        """For each argument, the finished runs in which comparisons have tied it to this one."""
        sets = self._sets
        tied = {self._argument: self._paths.alive}
        waiting = [self._argument]
        while waiting:
            argument = waiting.pop()
            for mark, runs in self._paths.marks.items():
                if mark.kind == "tie" and mark.argument == argument:
                    earlier = tied.get(mark.other, NO_RUNS)
                    now = sets.either(earlier, sets.both(tied[argument], runs))
                    if now != earlier:
                        tied[mark.other] = now
                        waiting.append(mark.other)
        return tied

    def _find_naming_marks(self) -> dict[Mark, Runs]:
        return {
            mark: self._sets.both(runs, self._ties[mark.argument])
            for mark, runs in self._paths.marks.items()
            if mark.kind in _NAMING_KINDS and mark.argument in self._ties
        }

    def _used_after_conversion(self) -> Runs:
        """The finished runs that work on a converted copy, and never on the argument's memory.

        A complex tensor is left out, because a real copy has lost half of it.
        """
        sets = self._sets
        converted = self._union(self._own_marks("converted").values())
        if not converted:
            return NO_RUNS
        converted = sets.without(converted, self._union(self._own_marks("untyped").values()))
        is_real = self._paths.where(DtypeOf(self._argument), EVERY_DTYPE - COMPLEX)
        return sets.both(sets.both(converted, is_real), self._paths.alive)

    def _own_marks(self, kind: MarkKind) -> dict[Mark, Runs]:
        marks = self._paths.marks.items()
        return {mark: runs for mark, runs in marks if mark[:2] == (kind, self._argument)}

    # Doubts that are not about this argument

    @cached_property
    def _successes(self) -> Runs:
        return self._sets.given(self._with_evidence, self._presumed_answers)

    @cached_property
    def _finished(self) -> Runs:
        return self._sets.given(self._paths.alive, self._presumed_answers)

    @cached_property
    def _presumed_answers(self) -> dict[int, int]:
        """Answers for the doubts that can make a call fail, but not because of this dtype.

        An unknown function that only gets the index tensor is one, and so is a build without
        CUDA. The operator is taken to work at all, so such a doubt is taken to turn out well.
        """
        paths = self._paths
        finished = paths.alive
        unrelated = [
            variable
            for variable in sorted(self._sets.variables_in(finished) & paths.doubts.keys())
            if not self._depends_on_any(paths.doubts[variable].subjects)
            and paths.doubts[variable].doubt.cause != "limit"
        ]
        # One function may be called in each case of a switch. Only together do those calls
        # concern every dtype alike.
        by_text: dict[object, list[int]] = {}
        for variable in unrelated:
            doubt = paths.doubts[variable].doubt
            by_text.setdefault((doubt.cause, doubt.text or doubt.place), []).append(variable)
        groups = [group for group in by_text.values() if len(group) > 1]

        presumed: dict[int, int] = {}
        for group in [*groups, *([variable] for variable in unrelated)]:
            if group[0] not in presumed:
                answers = self._good_answers(finished, group)
                finished = self._sets.given(finished, answers)
                presumed.update(answers)
        return presumed

    def _good_answers(self, finished: Runs, group: list[int]) -> dict[int, int]:
        """The answer that lets more runs finish, if the other hits all dtypes alike."""
        sets = self._sets
        after = {
            answer: sets.given(finished, dict.fromkeys(group, answer))
            for answer in (ANSWER_YES, ANSWER_NO)
        }
        for good, bad in ((ANSWER_YES, ANSWER_NO), (ANSWER_NO, ANSWER_YES)):
            only_fails = after[good] != after[bad] and not sets.without(after[bad], after[good])
            if only_fails and self._hits_all_alike(after[good], after[bad]):
                return dict.fromkeys(group, good)
        return {}

    def _hits_all_alike(self, good: Runs, bad: Runs) -> bool:
        lost = self._sets.without(good, bad)
        return not bad or self._dtypes_in(lost) == self._dtypes_in(bad) == self._dtypes_in(good)

    def _depends_on_any(self, subjects: Subjects) -> bool:
        return any(subject in self._related_arguments for subject in subjects)

    @cached_property
    def _related_arguments(self) -> set[str]:
        """The arguments for which the dtypes that they can have depend on this one's."""
        paths = self._paths
        finished = paths.only_dtypes(paths.alive)
        per_dtype = [
            self._sets.both(finished, paths.where(DtypeOf(self._argument), frozenset([dtype])))
            for dtype in self.possible
        ]
        related = set(self._ties)
        for other in paths.dtype_variables:
            if len({paths.dtypes_of(other, runs) for runs in per_dtype}) > 1:
                related.add(other)
        return related

    def _dtypes_in(self, runs: Runs) -> frozenset[str]:
        return self._paths.dtypes_of(self._argument, runs) - {ABSENT, OTHER}

    def _union(self, all_runs: Iterable[Runs]) -> Runs:
        union = NO_RUNS
        for runs in all_runs:
            union = self._sets.either(union, runs)
        return union
