"""Paths for a walk that has all the code before it, as in ATen."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from sphinxext_opdocs.analysis.aten.blurring import blurred
from sphinxext_opdocs.analysis.cpp.kernel_walk.plain_functions import MAY_STOP
from sphinxext_opdocs.analysis.cpp.kernel_walk.torch_macros import NDEBUG
from sphinxext_opdocs.analysis.kernels.dtype_properties import ABSENT, DOMAIN
from sphinxext_opdocs.analysis.kernels.paths import (
    FIRST_ARGUMENT,
    SPACING,
    Check,
    Mark,
    MarkKind,
    Paths,
    Risk,
)
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    Choice,
    Doubt,
    Dtype,
    DtypeOf,
    Subjects,
    Unknown,
    Value,
)
from sphinxext_opdocs.model import Location

_ALWAYS_DOUBTFUL = ("build-condition", "limit", "ambiguous-call")
_FIRST_QUESTION = 100 * FIRST_ARGUMENT


class ClosedPaths(Paths):
    """Differs in two ways from the paths of an extension's kernel.

    What no dtype has a say in counts as the caller's choice, even if only run time knows it. ATen
    has a path for every size, setting and machine, and a dtype is supported if some take it.

    A dtype that is computed from others, such as that of ``x + y``, gets a variable of its own. As
    a choice between thirteen dtypes, it would have all later code walked thirteen times.
    """

    def __init__(self, arguments: Iterable[str], place: Location) -> None:
        super().__init__(arguments, place)
        #: For each computed dtype, the arguments that it comes from.
        self.origins: dict[str, Subjects] = {}
        #: Each is a set of arguments whose dtypes were promoted to a common one.
        self.promoted_together: set[Subjects] = set()
        #: The arguments for which only calls in one dtype are followed, once they are promoted.
        self.tied_on_promotion: Subjects = frozenset()
        #: The dtypes of the calls that were dropped for that reason. Nothing is known of them.
        self.unexamined: Runs = NO_RUNS
        #: The outputs of a structured kernel, for which only the usual dtypes are followed.
        self.outputs: Subjects = frozenset()
        self.has_dropped_outputs = False
        #: The operators that were called in the end, since they have a kernel for the device.
        self.reached: set[str] = set()
        #: The operators that were called, and have no kernel for the device.
        self.missing_operators: set[str] = set()
        #: Each argument's type in the schema, such as ``float``. Its unknown value does not tell.
        self.schema_types: dict[Hashable, str] = {}
        #: What each question is about, unless it is asked only once.
        self.identities: dict[int, Hashable] = {}

    def ask(self, value: Unknown) -> Runs:
        if value.identity == NDEBUG:
            return ALL_RUNS  # a release build
        cause = value.doubt.cause if value.doubt else "run-time"
        is_choice = cause == "run-time" or (not value.subjects and cause not in _ALWAYS_DOUBTFUL)
        if is_choice and (value.doubt or value.subjects):
            value = replace(value, doubt=None, subjects=frozenset())
        runs = super().ask(value)
        if value.identity is not None:
            self.identities[self.sets.top_of(runs)[0]] = value.identity
        return runs

    def _neighbour_of(self, question: Unknown) -> int:
        """Most questions are about shapes. Placed above all dtypes, they cost next to nothing."""
        return _FIRST_QUESTION

    def may_fail(self, doubt: Doubt, subjects: Subjects, unless: Runs = NO_RUNS) -> None:
        """A library's function that is told nothing of dtypes refuses none, unless by its name."""
        if subjects or doubt.cause in _ALWAYS_DOUBTFUL or MAY_STOP.search(doubt.text):
            super().may_fail(doubt, subjects, unless)

    def end_circle(self) -> None:
        self.keep(NO_RUNS)

    def chosen_questions(self) -> set[int]:
        return self._questions - self.doubts.keys()

    def merged(self, pairs: Sequence[tuple[Runs, Value]]) -> Value:
        value = super().merged(pairs)
        if isinstance(value, Choice) and not isinstance(value.alternatives[0][1], (bool, Dtype)):
            fewer = blurred(self, value)
            if len({one for _, one in fewer}) < len(fewer):
                return super().merged(fewer)
        return value

    # Computed dtypes

    def computed_dtype(self, origins: Subjects) -> DtypeOf:
        """A new dtype that can still be anything."""
        name = f"#{len(self.origins)}"
        self.origins[name] = origins
        # It lies below all that it is computed from, where the diagrams stay narrow.
        self.dtype_variables[name] = FIRST_ARGUMENT - len(self.origins) * SPACING
        self.sets.add_variable(self.dtype_variables[name], len(DOMAIN))
        return DtypeOf(name)

    def note_promotion(self, arguments: Subjects) -> None:
        """The dtypes of *arguments* are about to be promoted to a common one.

        The combinations of five dtypes are too many to follow, and no row is about them.
        """
        if len(arguments) < 2:
            return
        self.promoted_together.add(arguments)
        sets = self.sets
        tied = [
            name
            for name in sorted(arguments & self.tied_on_promotion)
            if "float32" in self.dtypes_of(name, self.alive)
        ]
        for one, other in combinations(tied, 2):
            kept = sets.where_equal(self.dtype_variables[one], self.dtype_variables[other])
            for name in (one, other):
                kept = sets.either(kept, self.where(DtypeOf(name), frozenset([ABSENT])))
            if self.reaches(sets.complement(kept)):
                self.unexamined = sets.either(self.unexamined, sets.complement(kept))
                self.keep(kept)

    def single(self, dtype: Value) -> Dtype | DtypeOf:
        """*dtype* as a constant or one variable. Where it is unknown, the runs are at risk."""
        dtype = self.simplified(dtype)
        if isinstance(dtype, (Dtype, DtypeOf)):
            return dtype
        computed = self.computed_dtype(self.subjects(dtype))
        variable = self.dtype_variables[computed.argument]

        def equals(alternative: Value) -> Runs:
            if isinstance(alternative, Dtype):
                return self.where(computed, frozenset([alternative.name]))
            if isinstance(alternative, DtypeOf):
                return self.sets.where_equal(variable, self.dtype_variables[alternative.argument])
            self.may_fail(self._doubt_about(alternative), frozenset(self.dtype_variables))
            return ALL_RUNS

        self.keep(self.select(dtype, equals))
        return computed

    def _doubt_about(self, value: Value) -> Doubt:
        doubt = value.doubt if isinstance(value, Unknown) else None
        return doubt if doubt and doubt.cause != "run-time" else self.doubt("unknown-value")

    def subjects(self, *values: Value) -> Subjects:
        found = super().subjects(*values)
        for name in found & self.origins.keys():
            found = found - {name} | self.origins[name]
        return found

    def mark(self, kind: MarkKind, argument: str, runs: Runs = ALL_RUNS, other: str = "") -> None:
        for name in (argument,) if other else sorted(self.origins.get(argument, [argument])):
            super().mark(kind, name, runs, other)

    # Forgetting

    def forgets_exactly(self, variables: set[int]) -> bool:
        """Drop some choices and computed dtypes. A risk goes where a choice gets round it."""
        sets = self.sets
        concerned = [
            (note, runs) for note, runs in self.marks.items() if variables & sets.variables_in(runs)
        ]
        if not concerned and variables.isdisjoint(sets.variables_in(self.alive)):
            return True
        for_some = partial(sets.for_some, variables=variables, known={})
        partial_runs = self.partial_runs(variables & self._questions)
        alive, safe = for_some(self.alive), self._safe_runs()
        shortcuts = sets.without(partial_runs, self._named_runs()) if partial_runs else NO_RUNS
        proven = sets.without(safe, shortcuts)
        for note, runs in concerned:
            if isinstance(note, Check):
                here = sets.complement(for_some(sets.without(self.alive, runs)))
            elif isinstance(note, Risk):
                here = sets.without(for_some(sets.both(self.alive, runs)), for_some(proven))
            else:  # a name on a path that is at risk must not vouch for a shortcut beside it
                here = for_some(sets.both(safe, runs))
            # Runs may wait in another branch, and those do not depend on the variables.
            elsewhere = sets.without(for_some(runs), alive)
            self.marks[note] = sets.either(sets.both(here, alive), elsewhere)
        self.alive = alive
        self.mark("partial", "", for_some(partial_runs))
        return True

    def _safe_runs(self) -> Runs:
        safe = self.alive
        for note, runs in self.marks.items():
            if isinstance(note, Risk):
                safe = self.sets.without(safe, runs)
        return safe

    def _named_runs(self) -> Runs:
        named = NO_RUNS
        for note, runs in self.marks.items():
            if isinstance(note, Mark) and note.kind == "switch":
                named = self.sets.either(named, runs)
        return named

    def partial_runs(self, chosen: set[int]) -> Runs:
        """The runs whose dtypes fail for some of the choices for which other dtypes get through.

        ``dropout`` returns an integer tensor if the probability is zero, and that is no support.
        """
        sets = self.sets
        safe = self._safe_runs()
        if chosen.isdisjoint(sets.variables_in(safe) | sets.variables_in(self.alive)):
            return NO_RUNS
        computed = {self.dtype_variables[name] for name in self.origins}
        with_any_dtypes = sets.for_some(self.alive, set(self.dtype_variables.values()), {})
        refused = sets.without(with_any_dtypes, sets.for_some(safe, computed, {}))
        return sets.for_some(refused, chosen, {})
