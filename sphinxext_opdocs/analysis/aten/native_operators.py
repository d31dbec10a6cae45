"""Walking each overload once for each device, and keeping its row and its summary."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sphinxext_opdocs.analysis.aten import kernel_entry, operator_summaries, rows
from sphinxext_opdocs.analysis.aten.aten_walk import AtenWalk
from sphinxext_opdocs.analysis.aten.blind_code import BlindCode
from sphinxext_opdocs.analysis.aten.closed_paths import ClosedPaths
from sphinxext_opdocs.analysis.aten.closed_verdict import ClosedVerdict
from sphinxext_opdocs.analysis.aten.entries import (
    COMPOSITE_KEYS,
    Delegate,
    Entry,
    NativeFunction,
    NativeKernel,
    Registered,
)
from sphinxext_opdocs.analysis.aten.macro_index import MacroIndex
from sphinxext_opdocs.analysis.aten.operator_summaries import Summary
from sphinxext_opdocs.analysis.aten.walker import AtenWalker, is_modelled, takes_any_dtype
from sphinxext_opdocs.analysis.cpp.functions import Functions
from sphinxext_opdocs.analysis.cpp.kernel_walk import project_calls
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Declarations
from sphinxext_opdocs.analysis.cpp.kernel_walk.summaries import Summaries
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import MAX_STEPS
from sphinxext_opdocs.analysis.kernels import declared_rows
from sphinxext_opdocs.analysis.kernels.kernel_choice import DEVICES
from sphinxext_opdocs.analysis.kernels.runs import NO_RUNS, TooManyRuns
from sphinxext_opdocs.analysis.kernels.values import CPU, Doubt, Value
from sphinxext_opdocs.model import Availability, Location
from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.recursion import deep_recursion

_MAX_SET_STEPS = 60_000
#: Objective-C++ is not read, so these devices' kernels only show the checks that they begin with.
IN_OBJECTIVE_C = ("MPS", "Metal")
_MAX_STEPS_IN_OBJECTIVE_C = 600
_ONLY_ASKS_FOR_SHAPES = re.compile(r"size|stride|sym_\w+|is_(same_size|inference|conj|neg)")


class Outcome(NamedTuple):
    #: None if the overload has no argument with a dtype.
    row: Availability | None
    summary: Summary
    can_finish: bool = True


class NativeOperators:
    def __init__(self, entries: Mapping[str, Entry], functions: Functions, root: str) -> None:
        """*entries* are by their full names. Rows name files relative to *root*."""
        self._memo = memo = functions.project.memo
        self._root = root
        self._declarations = Declarations(functions)
        self._helpers = Summaries(memo, self._walker_for_helper, project_calls.call_function)
        self.macros = MacroIndex(functions)
        by_name: dict[str, list[Entry]] = {}
        by_function: dict[str, dict[str, Entry]] = {}
        for entry in entries.values():
            by_name.setdefault(entry.name, []).append(entry)
            for key, kernel in entry.kernels.items():
                if isinstance(kernel, NativeFunction) and key in (*DEVICES, *COMPOSITE_KEYS):
                    by_function.setdefault(kernel.name, {})[entry.full_name] = entry
        locations = {name: entry.overload.location for name, entry in entries.items()}
        self.overloads_of = memo.lookup("overloads", lambda name: by_name.get(name, []), _described)
        self.served_by = memo.lookup(
            "served by", lambda name: list(by_function.get(name, {}).values()), _described
        )
        #: ``location_of(full_name)`` is apart, since an edit of the file moves most lines.
        self.location_of: Callable[[str], Location] = memo.lookup(
            "entry's line", lambda name: locations.get(name) or Location("")
        )
        self.blind_code = BlindCode(
            functions, self.macros.stub, self._is_computing_operator, is_modelled
        )
        #: The overloads and devices whose walks are in progress, the outermost first.
        self._running: list[tuple[str, str]] = []

    def entry(self, full_name: str) -> Entry:
        overloads = self.overloads_of(full_name.partition(".")[0])
        return next(entry for entry in overloads if entry.full_name == full_name)

    def _is_computing_operator(self, function: str) -> bool:
        """Whether a C++ name is that of an operator which may refuse a dtype."""
        name = re.sub(r"(_symint)?(_outf?)?$", "", function)
        entries = self.overloads_of(name) or self.served_by(function)
        return (
            bool(entries)
            and not takes_any_dtype(name)
            and not _ONLY_ASKS_FOR_SHAPES.fullmatch(name)
        )

    def outcomes(self, wanted: Sequence[tuple[str, str]]) -> Iterator[Outcome]:
        """The outcome for each full name and device, in order."""
        makers = {self._key(*pair): partial(self._walked, *pair) for pair in wanted}
        # The walks for one device use each other's summaries, and those of another hardly ever.
        return self._memo.get_all(makers, lane_of=lambda key: key[2])

    def _key(self, full_name: str, device: str) -> tuple[str, ...]:
        return "native operator", full_name, device, self._root

    def _outcome(self, full_name: str, device: str) -> Outcome:
        make = partial(self._walked, full_name, device)
        return self._memo.shared(self._key(full_name, device), make)

    def call(self, walk: AtenWalk, entry: Entry, values: list[Value]) -> Value:
        is_on_cpu = operator_summaries.device_of_call(walk, entry, values) == CPU
        device = "CPU" if is_on_cpu else walk.device
        kernel = entry.kernel_for(device)
        if kernel is None:
            walk.paths.missing_operators.add(entry.full_name)
            walk.paths.keep(NO_RUNS)
            return None
        if (entry.full_name, device) in self._running:
            # It has no summary yet. Such a call mostly has other dtypes, and ends the circle.
            place = walk.kernel_place
            result = kernel_entry.run(walk, entry, kernel, values)
            walk.kernel_place = place
            return result
        summary = self._outcome(entry.full_name, device).summary
        if device in entry.kernels:
            walk.paths.reached.add(entry.full_name)
        else:
            walk.paths.reached |= summary.reached
            walk.paths.missing_operators |= summary.missing_operators
        return operator_summaries.apply(walk, entry, summary, values)

    def _walker(self, paths: ClosedPaths, device: str) -> AtenWalker:
        return AtenWalker(self, self._declarations, self._helpers, paths, device)

    def _walker_for_helper(self, names: list[str], place: Location, device: str) -> AtenWalker:
        return self._walker(ClosedPaths(names, place), device)

    def _walked(self, full_name: str, device: str) -> Outcome:
        entry = self.entry(full_name)
        kernel = entry.kernel_for(device)
        assert kernel is not None
        if not self._running:
            gc.collect(1)  # the last walks are garbage with cycles, as in `OverloadRows`
        self._running.append((full_name, device))
        try:
            with deep_recursion():
                walk, result = self._walk(entry, kernel, device, simplifies=True)
                if _has_simplified_too_much(walk.paths):
                    walk, result = self._walk(entry, kernel, device, simplifies=False)
                return self._outcome_of(walk, entry, kernel, result)
        except (TooManyRuns, RecursionError):
            doubt = Doubt("limit", "", self.location_of(full_name))
        except OpdocsError as error:
            doubt = Doubt("unreadable", "", error.location or self.location_of(full_name))
        except Exception as error:  # a fault of ours in one kernel must not cost all the others
            doubt = Doubt("internal-error", type(error).__name__, self.location_of(full_name))
        finally:
            self._running.pop()
        row = declared_rows.unknown_row(device.lower(), doubt, self._root)
        return Outcome(row, operator_summaries.unknown_summary(entry, doubt))

    def _walk(
        self, entry: Entry, kernel: NativeKernel, device: str, *, simplifies: bool
    ) -> tuple[AtenWalker, Value]:
        """With *simplifies*, tensors have dimensions, and promoted ones have one dtype."""
        walk = self._walker(kernel_entry.starting_paths(entry, kernel, Location("")), device)
        walk.sets.limit_steps(_MAX_SET_STEPS)
        if device in IN_OBJECTIVE_C:
            walk.steps = MAX_STEPS - _MAX_STEPS_IN_OBJECTIVE_C
        walk.assumes_dimensions = simplifies
        # Other operators call the structured ones with mixed dtypes, as in `x * mask`.
        if simplifies and isinstance(kernel, (NativeFunction, Registered)):
            walk.paths.tied_on_promotion = rows.data_tensors(entry.overload)
        values = kernel_entry.starting_values(walk, entry)
        return walk, kernel_entry.run(walk, entry, kernel, values)

    def _outcome_of(
        self, walk: AtenWalker, entry: Entry, kernel: NativeKernel, result: Value
    ) -> Outcome:
        paths, overload, device = walk.paths, entry.overload, walk.device.lower()
        place = walk.kernel_place if walk.kernel_place.file else self.location_of(entry.full_name)
        paths.place = place
        paths.sets.limit_steps(_MAX_SET_STEPS)
        results = operator_summaries.result_dtypes(walk, entry, result) if paths.alive else ()
        if not rows.has_rows(overload):
            paths.add_dtype("")
        main = rows.main_argument(overload, paths) if rows.has_rows(overload) else ""
        verdict = ClosedVerdict(paths, main)
        summary = operator_summaries.summary_of(walk, entry, verdict, results)
        if not main:
            return Outcome(None, summary, can_finish=bool(paths.alive))
        if not paths.alive:
            missing = min(paths.missing_operators, default="")
            doubt = Doubt("other-device" if missing else "always-fails", missing, place)
            row = declared_rows.unknown_row(device, doubt, self._root)
            return Outcome(row, summary, can_finish=False)
        all_runs = paths.alive
        rows.keep_calls_in_one_dtype(overload, paths, main)
        if paths.alive != all_runs:
            verdict = ClosedVerdict(paths, main)
        if walk.device in entry.kernels and verdict.origin and verdict.origin.place.file:
            place = verdict.origin.place
        row = rows.row_of(overload, device, paths, verdict, place, self._root)
        if isinstance(kernel, Delegate):
            row = _with_evidence_of(row, self._outcome(kernel.full_name, walk.device).row, entry)
        return Outcome(row, summary)


def _has_simplified_too_much(paths: ClosedPaths) -> bool:
    """A tensor may have to be a scalar, or one that was promoted with the data may be a mask."""
    if not paths.alive:
        return not paths.missing_operators
    tied = paths.tied_on_promotion & frozenset().union(*paths.promoted_together)
    lacks_floats = any("float32" not in paths.dtypes_of(name, paths.alive) for name in tied)
    return bool(paths.unexamined) and lacks_floats


def _with_evidence_of(row: Availability, target: Availability | None, entry: Entry) -> Availability:
    """A delegate has no code of its own, so its row cites that of the form which it calls."""
    if target is None:
        return row
    names = {argument.name for argument in entry.overload.arguments}
    required = [one for one in target.requirements if names.issuperset(one.arguments)]
    required = [one for one in required if one.if_argument in ("", *names)]
    return replace(row, origin=target.origin, requirements=tuple(required))


def _described(entries: Sequence[Entry]) -> str:
    return repr([entry.description() for entry in entries])
