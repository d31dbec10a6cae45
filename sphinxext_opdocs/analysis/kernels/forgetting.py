"""Dropping the questions that were only asked inside a check or a call, to keep the sets small.

What the caller of the operator chooses is taken to be chosen well. A doubt that can only make a run
fail is turned into a ``Risk``. In each function, *asked_before* is the number of local questions
that there were at the start.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from sphinxext_opdocs.analysis.kernels.paths import Check, Mark, Paths, Question, Risk
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import RUN_TIME, Choice, Unknown, Value

_MAX_CHOICES_TO_AVOID_RISK = 6


def check(paths: Paths, condition: Callable[[], Runs]) -> None:
    """Keep the runs that pass a check which the kernel's author has written."""
    asked_before = len(paths.local_questions)
    was_checking, paths.is_checking = paths.is_checking, True
    try:
        holds = condition()
    finally:
        paths.is_checking = was_checking
    if len(paths.local_questions) > asked_before:
        questions = set(paths.local_questions[asked_before:])
        holds = paths.sets.for_some(holds, questions - paths.doubts.keys(), {})
        holds = _as_risks(paths, holds, questions & paths.doubts.keys())
    paths.keep(_on_a_sound_machine(paths, holds))


def _on_a_sound_machine(paths: Paths, holds: Runs) -> Runs:
    """If only the machine's state decides a check, as for a launch's status, it passes."""
    sets = paths.sets
    doubts = paths.doubts
    variables = sets.variables_in(holds) & doubts.keys()
    run_time = {variable for variable in variables if doubts[variable].doubt.cause == "run-time"}
    if run_time and not paths.reaches(sets.for_all(holds, run_time, {})):
        return sets.for_some(holds, run_time, {})
    return holds


def _as_risks(paths: Paths, finishing: Runs, doubtful: set[int]) -> Runs:
    """The runs that finish for some answers. Those that do not for all of them are at risk."""
    sets = paths.sets
    finishing = _on_a_sound_machine(paths, finishing)
    doubtful = doubtful & sets.variables_in(finishing)
    possible = sets.for_some(finishing, doubtful, {})
    for question, variables in _by_question(paths, doubtful).items():
        others = sets.for_some(finishing, doubtful - variables, {})
        paths.add_mark(Risk(*question), sets.without(possible, sets.for_all(others, variables, {})))
        some_finish = sets.for_some(others, sets.variables_in(others) - variables, {})
        unless_all_fail = sets.either(others, sets.complement(some_finish))
        at_risk = sets.without(possible, sets.for_all(unless_all_fail, variables, {}))
        paths.add_mark(Risk(*question, is_selective=True), at_risk)
    # Two doubts may only fail a run together.
    if len(doubtful) > 1:
        certain = sets.for_all(finishing, doubtful, {})
        marked = [runs for mark, runs in paths.marks.items() if isinstance(mark, Risk)]
        for runs in marked:
            certain = sets.either(certain, runs)
        subjects = frozenset().union(*(paths.doubts[variable].subjects for variable in doubtful))
        first = paths.doubts[min(doubtful)].doubt
        paths.add_mark(Risk(first, subjects), sets.without(possible, certain))
    return possible


def _by_question(paths: Paths, variables: Iterable[int]) -> dict[Question, set[int]]:
    grouped: dict[Question, set[int]] = {}
    for variable in sorted(variables):
        grouped.setdefault(paths.doubts[variable], set()).add(variable)
    return grouped


def after_call(paths: Paths, asked_before: int) -> None:
    """Drop the local questions of a finished call. No value may depend on them."""
    questions = set(paths.local_questions[asked_before:])
    checks = _take_certain_checks(paths, questions)
    if doubtful := questions & paths.doubts.keys():
        _forget_doubts(paths, doubtful)
    if not paths.forgets_exactly(questions - doubtful):
        _forget_choices(paths, questions - doubtful)
    paths.marks.update(checks.items())


def _take_certain_checks(paths: Paths, questions: set[int]) -> dict[Check, Runs]:
    """Remove the checks from the marks, and give each with the runs that no answer lets past it."""
    sets = paths.sets
    certain = {}
    known: dict[Runs, Runs] = {}
    for check in [mark for mark in paths.marks if isinstance(mark, Check)]:
        unchecked = sets.complement(paths.marks.pop(check))
        if not paths.reaches(unchecked):
            certain[check] = ALL_RUNS
            continue
        escaping = sets.for_some(sets.both(paths.alive, unchecked), questions, known)
        if paths.reaches(checked := sets.complement(escaping)):
            certain[check] = checked
    return certain


def _forget_doubts(paths: Paths, doubtful: set[int]) -> None:
    sets = paths.sets
    finished, marks = paths.alive, paths.marks
    for_some: dict[Runs, Runs] = {}
    paths.alive, paths.marks = sets.for_some(finished, doubtful, for_some), {}
    for mark, runs in marks.items():
        sometimes = sets.for_some(sets.both(runs, finished), doubtful, for_some)
        paths.add_mark(mark, sometimes)
        if not isinstance(mark, Mark) or mark.kind in ("untyped", "partial"):
            continue
        # Where a run may also finish without naming the dtype, the name proves nothing.
        unmarked = sets.without(finished, runs)
        at_risk = sets.both(sometimes, sets.for_some(unmarked, doubtful, for_some))
        if at_risk:
            doubt = paths.doubts[min(sets.variables_in(unmarked) & doubtful)].doubt
            paths.add_mark(Risk(doubt, frozenset([mark.argument])), at_risk)
    _as_risks(paths, finished, doubtful)


def _forget_choices(paths: Paths, chosen: set[int]) -> None:
    sets = paths.sets
    for mark, runs in paths.marks.items():
        if chosen and isinstance(mark, Risk):
            # The caller may be able to avoid the risk. If that takes many choices, it stays.
            deciding = chosen & sets.variables_in(runs)
            if len(deciding) <= _MAX_CHOICES_TO_AVOID_RISK:
                chosen -= deciding
    if chosen:
        known: dict[Runs, Runs] = {}
        paths.marks = {
            mark: sets.for_some(sets.both(runs, paths.alive), chosen, known)
            for mark, runs in paths.marks.items()
        }
        paths.alive = sets.for_some(paths.alive, chosen, known)


def condensed(paths: Paths, value: Value, asked_before: int) -> Value:
    """A choice that many questions decide, as one that a question for each side decides.

    A heuristic may compare sizes fifty times to pick one of three kernels.
    """
    if not isinstance(value, Choice):
        return value
    sets = paths.sets
    used = {variable for runs, _ in value.alternatives for variable in sets.variables_in(runs)}
    new = used.intersection(paths.local_questions[asked_before:]) - sets.variables_in(paths.alive)
    if len(new) <= len(value.alternatives):
        return value
    unknown = _who_decides(paths, new)
    known: dict[Runs, Runs] = {}
    pairs: list[tuple[Runs, Value]] = []
    taken = NO_RUNS
    for runs, alternative in value.alternatives:
        possible = sets.for_some(runs, new, known)
        # Where an earlier one is possible too, a question decides between them.
        wins = sets.either(sets.complement(taken), paths.ask(unknown)) if taken else ALL_RUNS
        wins = sets.both(possible, wins)
        pairs = [(sets.without(own, wins), earlier) for own, earlier in pairs]
        pairs.append((wins, alternative))
        taken = sets.either(taken, possible)
    return paths.merged(pairs)


def _who_decides(paths: Paths, variables: set[int]) -> Unknown:
    """An unknown that is as doubtful as the most doubtful of some questions."""
    questions = [paths.doubts[variable] for variable in sorted(variables & paths.doubts.keys())]
    if not questions:
        return Unknown()
    doubts = [question.doubt for question in questions if question.doubt.cause != "run-time"]
    subjects = frozenset().union(*(question.subjects for question in questions))
    return Unknown(doubts[0] if doubts else RUN_TIME, subjects)
