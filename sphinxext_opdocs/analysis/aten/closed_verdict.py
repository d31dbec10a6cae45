"""Which dtypes are a yes, a no or unknown, once one of ATen's kernels has been walked."""

from __future__ import annotations

from functools import cached_property

from sphinxext_opdocs.analysis.aten.closed_paths import ClosedPaths
from sphinxext_opdocs.analysis.kernels.paths import Mark, Risk
from sphinxext_opdocs.analysis.kernels.runs import Runs
from sphinxext_opdocs.analysis.kernels.values import Doubt, DtypeOf, Subjects
from sphinxext_opdocs.analysis.kernels.verdicts import Verdict


class ClosedVerdict(Verdict):
    """A dtype needs no name to be a yes, and one that only some builds take is a yes for those.

    Views, copies and promoted integers run without any switch on their dtype. As all the code was
    read, it is enough that a dtype gets through wherever any other does.
    """

    _paths: ClosedPaths

    def _evidence_without_name(self) -> Runs:
        paths = self._paths
        sets, chosen = self._sets, paths.chosen_questions()
        marked = self._union(runs for mark, runs in self._marks.items() if mark.kind == "partial")
        marked = sets.for_some(sets.both(paths.alive, marked), chosen, {})
        untyped = self._union(self._own_marks("untyped").values())
        return sets.without(paths.alive, self._union([marked, untyped, paths.partial_runs(chosen)]))

    def _is_unrelated(self, doubt: Doubt, subjects: Subjects) -> bool:
        return not subjects and doubt.cause not in ("limit", "build-condition")

    @cached_property
    def named_runs(self) -> Runs:
        return self._sets.both(self._paths.alive, self._union(self._naming_marks.values()))

    @cached_property
    def build_variables(self) -> set[int]:
        identities = self._paths.identities.items()
        return {one for one, about in identities if isinstance(about, tuple) and about[0] == "#if"}

    @cached_property
    def sure_runs(self) -> Runs:
        """The runs that work whatever is in doubt, each in its own build."""
        doubts = self._paths.doubts.keys() - self.build_variables
        return self._sets.for_all(self.safe_successes, doubts, {})

    def builds_with(self, dtype: str, runs: Runs) -> Runs:
        """The builds in which some of *runs* have the dtype."""
        paths, sets = self._paths, self._sets
        own = sets.both(runs, paths.where(DtypeOf(self.argument), frozenset([dtype])))
        return sets.for_some(own, self._all_but_builds, self._only_builds)

    @cached_property
    def _all_but_builds(self) -> set[int]:
        paths = self._paths
        variables = {*paths.dtype_variables.values(), *paths.doubts, *paths.chosen_questions()}
        return variables - self.build_variables

    @cached_property
    def _only_builds(self) -> dict[Runs, Runs]:
        return {}

    @cached_property
    def supported(self) -> frozenset[str]:
        """A build may refuse a dtype that is a yes, but none may leave it in doubt."""
        candidates = self._dtypes_in(self.sure_runs)
        if self.sure_runs == self._paths.alive or not self.build_variables:
            return candidates
        return frozenset(
            dtype
            for dtype in candidates
            if self.builds_with(dtype, self.sure_runs) == self.builds_with(dtype, self._finished)
        )

    def _yeses_of_some_builds(self) -> dict[str, Doubt]:
        return {}

    def _least_telling_last(self, pair: tuple[Doubt, Subjects]) -> tuple[bool, bool, bool]:
        doubt, subjects = pair
        return doubt.cause == "build-condition", not subjects, not doubt.text

    def first_doubt(self) -> Doubt:
        """The best single reason why some finished runs are not sure."""
        paths = self._paths
        unsure = self._sets.without(paths.alive, self.sure_runs)
        doubts = [
            (note.doubt, note.subjects)
            for note, runs in paths.marks.items()
            if isinstance(note, Risk) and self._sets.overlap(runs, unsure)
        ]
        deciding = self._sets.variables_in(unsure) - self.build_variables
        doubts += [question for one, question in paths.doubts.items() if one in deciding]
        if doubts:
            return min(doubts, key=self._least_telling_last)[0]
        untyped: Mark | None = self.untyped_use()
        return Doubt("untyped", "", untyped.place) if untyped else paths.doubt("unnamed")
