"""Which dtypes of an argument are a yes, a no or unknown, once a kernel has been walked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeVar

from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, COMPLEX, EVERY_DTYPE, OTHER
from sphinxext_opdocs.analysis.kernels.paths import Mark, MarkKind, Paths, Risk
from sphinxext_opdocs.analysis.kernels.runs import ANSWER_NO, ANSWER_YES, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import Doubt, DtypeOf, Subjects

K = TypeVar("K")

_MAX_CONDITIONS_TRIED = 4
_NAMING_KINDS: tuple[MarkKind, ...] = ("switch", "check")


class Verdict:
    """The answers for one argument. The runs that are alive in *paths* are those that finished."""

    def __init__(self, paths: Paths, argument: str) -> None:
        self._paths = paths
        self._sets = paths.sets
        self.argument = argument
        self._marks = {mark: runs for mark, runs in paths.marks.items() if isinstance(mark, Mark)}
        #: Any other dtype is a no.
        self.possible = self._dtypes_in(paths.alive)
        #: The marks that name its dtype, or that of a tensor which was compared with it.
        self._naming_marks = self._find_naming_marks()
        named = self._sets.both(paths.alive, self._union(self._naming_marks.values()))
        #: The dtypes that the code names on some path that may finish.
        self.named = self._dtypes_in(named)
        #: The finished runs that show the kernel to be written for their dtype.
        self.with_evidence = self._sets.either(named, self._evidence_without_name())

    @cached_property
    def supported(self) -> frozenset[str]:
        if not self.with_evidence:
            return frozenset()
        return self._whatever_happens(self.safe_successes)

    @cached_property
    def safe_successes(self) -> Runs:
        """The runs with evidence that have met no risk. Questions may still be in doubt."""
        return self._sets.without(self._successes, self._union(self._risks.values()))

    def _whatever_happens(self, runs: Runs) -> frozenset[str]:
        return self._dtypes_in(self._sets.for_all(runs, self._paths.doubts, {}))

    @cached_property
    def origin(self) -> Mark | None:
        """The first switch that leads to a finished run, else the first check or conversion."""
        marks = [*self._naming_marks.items(), *self._own_marks("converted").items()]
        reached = [mark for mark, runs in marks if self._paths.reaches(runs)]
        return min(reached, key=lambda mark: mark.kind != "switch", default=None)

    @cached_property
    def tied_arguments(self) -> set[str]:
        """The arguments whose dtype was found equal to this one's in some run that finished."""
        return set(self._ties) - {self.argument}

    @cached_property
    def doubts(self) -> dict[str, Doubt | None]:
        """For each dtype that is possible but no yes, why. None means that no code names it."""
        unknown = sorted(self.possible - self.supported)
        by_build = self._yeses_of_some_builds() if unknown and self.with_evidence else {}
        return {dtype: by_build.get(dtype) or self._doubt_about(dtype) for dtype in unknown}

    def _yeses_of_some_builds(self) -> dict[str, Doubt]:
        """The dtypes that one macro would make a yes. Setting it is the easiest remedy there is."""
        found: dict[str, Doubt] = {}
        variables = self._sets.variables_in(self.safe_successes)
        conditions = [
            (variable, question.doubt)
            for variable, question in self._paths.doubts.items()
            if variable in variables and question.doubt.cause == "build-condition"
        ]
        for variable, doubt in conditions[:_MAX_CONDITIONS_TRIED]:
            for answer in (ANSWER_YES, ANSWER_NO):
                in_that_build = self._sets.given(self.safe_successes, {variable: answer})
                found = dict.fromkeys(self._whatever_happens(in_that_build), doubt) | found
        return found

    def _doubt_about(self, dtype: str) -> Doubt | None:
        paths, sets = self._paths, self._sets
        has_dtype = paths.where(DtypeOf(self.argument), frozenset([dtype]))
        successes = sets.both(self._successes, has_dtype)
        runs = successes or sets.both(self._finished, has_dtype)
        doubts: list[tuple[Doubt, Subjects]] = [
            (risk.doubt, risk.subjects)
            for risk, at_risk in self._risks.items()
            if sets.overlap(runs, at_risk)
        ]
        variables = sets.variables_in(runs)
        doubts += [question for variable, question in paths.doubts.items() if variable in variables]
        if not successes:
            # Only code that we cannot look into may be the code that names it.
            doubts = [pair for pair in doubts if pair[0].cause != "run-time"]
        return min(doubts, key=self._least_telling_last)[0] if doubts else None

    def untyped_use(self) -> Mark | None:
        return next(iter(self._own_marks("untyped")), None)

    def _least_telling_last(self, pair: tuple[Doubt, Subjects]) -> tuple[bool, bool, bool]:
        doubt, subjects = pair
        return self.argument not in subjects, doubt.cause == "torch-call", not doubt.text

    # Evidence that the kernel was written for a dtype

    @cached_property
    def _ties(self) -> dict[str, Runs]:
        """For each argument, the finished runs in which comparisons have tied it to this one."""
        sets = self._sets
        tied = {self.argument: self._paths.alive}
        waiting = [self.argument]
        while waiting:
            argument = waiting.pop()
            for mark, runs in self._marks.items():
                if mark.kind == "tie" and argument in (mark.argument, mark.other):
                    other = mark.other if argument == mark.argument else mark.argument
                    earlier = tied.get(other, NO_RUNS)
                    now = sets.either(earlier, sets.both(tied[argument], runs))
                    if now != earlier:
                        tied[other] = now
                        waiting.append(other)
        return tied

    def _find_naming_marks(self) -> dict[Mark, Runs]:
        return {
            mark: self._sets.both(runs, self._ties[mark.argument])
            for mark, runs in self._marks.items()
            if mark.kind in _NAMING_KINDS and mark.argument in self._ties
        }

    def _evidence_without_name(self) -> Runs:
        """The finished runs that work on a converted copy, and never on the argument's memory.

        A complex tensor is left out, because a real copy has lost half of it.
        """
        sets = self._sets
        converted = self._union(self._own_marks("converted").values())
        if not converted:
            return NO_RUNS
        converted = sets.without(converted, self._union(self._own_marks("untyped").values()))
        is_real = self._paths.where(DtypeOf(self.argument), EVERY_DTYPE - COMPLEX)
        return sets.both(sets.both(converted, is_real), self._paths.alive)

    def _own_marks(self, kind: MarkKind) -> dict[Mark, Runs]:
        marks, wanted = self._marks.items(), (kind, self.argument)
        return {mark: runs for mark, runs in marks if (mark.kind, mark.argument) == wanted}

    # Doubts that are not about this argument

    @cached_property
    def _successes(self) -> Runs:
        return self._sets.given(self.with_evidence, self._presumed_answers)

    @cached_property
    def _finished(self) -> Runs:
        return self._sets.given(self._paths.alive, self._presumed_answers)

    @cached_property
    def _risks(self) -> dict[Risk, Runs]:
        """The risks of finished runs, without those that are taken to turn out well."""
        sets = self._sets
        risks = {
            risk: sets.both(self._finished, sets.given(runs, self._presumed_answers))
            for risk, runs in self._paths.marks.items()
            if isinstance(risk, Risk) and self._paths.reaches(runs)
        }
        unrelated = {
            risk: risk.doubt
            for risk in risks
            if not risk.is_selective and self._is_unrelated(risk.doubt, risk.subjects)
        }
        for group in _alike(unrelated):
            at_risk = self._union(risks[risk] for risk in group if risk in risks)
            if self._hits_all_alike(self._finished, sets.without(self._finished, at_risk)):
                risks = {risk: runs for risk, runs in risks.items() if risk not in group}
        return risks

    @cached_property
    def _presumed_answers(self) -> dict[int, int]:
        """Answers for the doubts that can make a call fail, but not because of this dtype.

        An unknown function that only gets the index tensor is one, and so is a build without
        CUDA. The operator is taken to work at all, so such a doubt is taken to turn out well.
        """
        paths = self._paths
        finished = paths.alive
        variables = self._sets.variables_in(finished)
        unrelated = {
            variable: question.doubt
            for variable, question in paths.doubts.items()
            if variable in variables and self._is_unrelated(*question)
        }
        presumed: dict[int, int] = {}
        for group in _alike(unrelated):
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

    def _is_unrelated(self, doubt: Doubt, subjects: Subjects) -> bool:
        if doubt.cause == "limit" or self.argument in subjects:
            return False
        return not subjects or subjects.isdisjoint(self._related_arguments)

    @cached_property
    def _related_arguments(self) -> set[str]:
        """The arguments for which the dtypes that they can have depend on this one's."""
        paths = self._paths
        finished = paths.only_dtypes(paths.alive)
        per_dtype = [
            self._sets.both(finished, paths.where(DtypeOf(self.argument), frozenset([dtype])))
            for dtype in self.possible
        ]
        related = set(self._ties)
        for other in paths.dtype_variables:
            if len({paths.dtypes_of(other, runs) for runs in per_dtype}) > 1:
                related.add(other)
        return related

    def _dtypes_in(self, runs: Runs) -> frozenset[str]:
        return self._paths.dtypes_of(self.argument, runs) - {ABSENT, OTHER}

    def _union(self, all_runs: Iterable[Runs]) -> Runs:
        union = NO_RUNS
        for runs in all_runs:
            union = self._sets.either(union, runs)
        return union


def _alike(doubts: Mapping[K, Doubt]) -> list[list[K]]:
    """The keys in groups that have a doubt about the same thing, and then each by itself.

    One function may be called in each case of a switch. Only together do those calls concern every
    dtype alike.
    """
    groups: dict[object, list[K]] = {}
    for key, doubt in doubts.items():
        groups.setdefault((doubt.cause, doubt.text or doubt.place), []).append(key)
    return [*(group for group in groups.values() if len(group) > 1), *([key] for key in doubts)]
