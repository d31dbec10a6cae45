"""Laying other machines' snapshots, and the user's own tables, over a source's dtypes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sphinxext_opdocs.model import (
    Amendment,
    Availability,
    Library,
    Location,
    Operator,
    Overload,
    Problem,
    dtypes,
)
from sphinxext_opdocs.overlays import csv_tables
from sphinxext_opdocs.support.errors import OpdocsError


class Overlays:
    def __init__(self, paths: Iterable[Path], source: str, library: Library) -> None:
        #: The rows that name nothing in the source.
        self.unmatched: list[csv_tables.Statement] = []
        self.problems: list[Problem] = []
        self._operators = {operator.name: operator for operator in library.operators}
        prefixes = "|".join(map(re.escape, (source, library.namespace)))
        self._prefix = re.compile(rf"(?i)^(torch\.ops\.)?({prefixes})(::|\.)")
        self._by_lower_case: dict[str, list[Operator]] = {}
        for operator in library.operators:
            self._by_lower_case.setdefault(operator.name.lower(), []).append(operator)
        self._layers: dict[tuple[str, str], list[Overload]] = {}
        for path in paths:
            if path.suffix.lower() == ".json":
                self._add_snapshot(path)
            else:
                self._add_table(path)

    def applied_to(self, operator: Operator) -> Operator:
        if not self._layers:
            return operator
        overloads = []
        for overload in operator.overloads:
            for layer in self._layers.get((operator.name, overload.name), ()):
                overload = _under(overload, layer)
            overloads.append(overload)
        return replace(operator, overloads=tuple(overloads))

    def _add_snapshot(self, path: Path) -> None:
        """Another build may have operators that this one lacks, so those are no fault."""
        from sphinxext_opdocs.model import snapshot_format

        snapshot = snapshot_format.read_whole(path)
        if not any(operator.name in self._operators for operator in snapshot.operators):
            raise OpdocsError(
                "the snapshot has none of this source's operators. Correct 'availability'.",
                Location(str(path)),
            )
        for operator in snapshot.operators:
            for overload in operator.overloads:
                self._layers.setdefault((operator.name, overload.name), []).append(overload)

    def _add_table(self, path: Path) -> None:
        statements, problems = csv_tables.read(path)
        self.problems += problems
        matched = [(statement, self._match(statement.name)) for statement in statements]
        earlier: dict[object, csv_tables.Statement] = {}
        # A row for one overload refines the row for the whole operator, wherever it stands.
        for statement, keys in sorted(matched, key=lambda pair: -len(pair[1])):
            if not keys:
                self.unmatched.append(statement)
                continue
            row = statement.availability
            for dtype in row.answered:
                other = earlier.setdefault((*keys, row.device, dtype), statement)
                if other.availability.answer(dtype) != row.answer(dtype):
                    raise OpdocsError(
                        f"line {other.location.line} says the opposite of {dtype} for "
                        f"{statement.name} on {row.device}. Keep one of the two.",
                        statement.location,
                    )
            for key in keys:
                self._layers.setdefault(key, []).append(Overload(key[1], availability=(row,)))

    def _match(self, written: str) -> list[tuple[str, str]]:
        return self._named(self._prefix.sub("", written)) or self._named(written)

    def _named(self, written: str) -> list[tuple[str, str]]:
        name, dot, overload = written.partition(".")
        exact = self._operators.get(name)
        candidates = [exact] if exact else self._by_lower_case.get(name.lower(), [])
        if len(candidates) != 1:
            return []
        [operator] = candidates
        names = [o.name for o in operator.overloads]
        if dot:
            same = [o.name for o in operator.overloads if o.label.lower() == overload.lower()]
            names = [overload] if overload in names else same
        return [(operator.name, name) for name in names]


def _under(overload: Overload, layer: Overload) -> Overload:
    rows = {row.device: row for row in overload.availability}
    for row in layer.availability:
        rows[row.device] = _merged(rows[row.device], row) if row.device in rows else row
    if overload.autograd == "unknown":
        overload = replace(overload, autograd=layer.autograd, differentiable=layer.differentiable)
    return replace(overload, availability=tuple(rows.values()))


def _merged(below: Availability, above: Availability) -> Availability:
    """*above* wins wherever it has an answer, and each cell keeps its own evidence."""
    covered = set(above.answered)
    if not covered:
        return (
            replace(below, note=above.note) if above.evidence == "stated" and above.note else below
        )
    if covered.issuperset(below.answered):
        return replace(above, layout=below.layout)
    amended = {name for amendment in above.amendments for name in amendment.dtypes}
    amendments = (
        *(replace(a, dtypes=dtypes.ordered(set(a.dtypes) - covered)) for a in below.amendments),
        Amendment(above.evidence, above.origin, dtypes.ordered(covered - amended)),
        *above.amendments,
    )
    return replace(
        below,
        supported=dtypes.ordered({*below.supported} - covered | {*above.supported}),
        unsupported=dtypes.ordered({*below.unsupported} - covered | {*above.unsupported}),
        suspect=dtypes.ordered({*below.suspect} - covered | {*above.suspect}),
        no_kernel=below.no_kernel and not above.supported,
        note=above.note or below.note,
        errors=(*(error for error in below.errors if error[0] not in covered), *above.errors),
        amendments=tuple(amendment for amendment in amendments if amendment.dtypes),
    )
