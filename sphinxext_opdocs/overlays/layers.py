"""Laying other machines' snapshots, and the user's own tables, over a source's dtypes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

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
from sphinxext_opdocs.overlays.overlay_file import OverlayFile, SupportClaim
from sphinxext_opdocs.overlays.row_names import Key, RowNames
from sphinxext_opdocs.support.errors import OpdocsError


class Overlays:
    def __init__(self, files: Iterable[OverlayFile], source: str, library: Library) -> None:
        #: The rows that name nothing in the source, and the places of those that do.
        self.unmatched: list[SupportClaim] = []
        self.matched: set[Location] = set()
        self.problems: list[Problem] = []
        self._names = RowNames(source, library)
        self._version = library.version
        self._layers: dict[Key, list[Overload]] = {}
        #: The files that list all of a device's operators, by device.
        self._backends: dict[str, OverlayFile] = {}
        for file in files:
            suffix = file.path.suffix.lower()
            if suffix == ".json":
                self._add_snapshot(file)
            else:
                self._add_rows(file, self._yaml(file) if suffix in (".yaml", ".yml") else None)

    @property
    def devices(self) -> set[str]:
        layers = (layer for found in self._layers.values() for layer in found)
        return {*self._backends, *(row.device for layer in layers for row in layer.availability)}

    def applied_to(self, operator: Operator) -> Operator:
        if not self._layers and not self._backends:
            return operator
        overloads = []
        for overload in operator.overloads:
            for layer in self._layers.get((operator.name, overload.name), ()):
                overload = _under(overload, layer)
            overloads.append(overload)
        operator = replace(operator, overloads=tuple(overloads))
        for file in self._backends.values():
            operator = _with_unlisted(operator, file)
        return operator

    def _add_snapshot(self, file: OverlayFile) -> None:
        """Another build may have operators that this one lacks, so those are no fault."""
        from sphinxext_opdocs.model import snapshot_format

        snapshot = snapshot_format.read_whole(file.path)
        if not any(operator.name in self._names.operators for operator in snapshot.operators):
            raise OpdocsError(
                "the snapshot has none of this source's operators. Correct 'availability'.",
                Location(str(file.path)),
            )
        for operator in snapshot.operators:
            for overload in operator.overloads:
                rows = tuple(r for r in overload.availability if file.device in ("", r.device))
                layer = replace(overload, availability=rows)
                self._layers.setdefault((operator.name, overload.name), []).append(layer)

    def _yaml(self, file: OverlayFile) -> list[SupportClaim]:
        from sphinxext_opdocs.overlays import dialects

        statements = dialects.read(file, self._version)
        if not statements:
            raise OpdocsError(
                "this lists no operators as a torchgen backend file, edge.yaml or Ascend's does. "
                "Correct 'availability'.",
                Location(str(file.path)),
            )
        if not statements[0].availability.device:
            message = "the file names no device. Give it as {'path': ..., 'device': ...}."
            raise OpdocsError(message, Location(str(file.path)))
        return [statement for statement in statements if statement.availability.status]

    def _add_rows(self, file: OverlayFile, statements: list[SupportClaim] | None) -> None:
        is_backends = bool(file.device) or statements is not None
        if statements is None:
            statements, problems = csv_tables.read(file)
            self.problems += problems
        for device in dict.fromkeys(statement.availability.device for statement in statements):
            if file.unlisted or (is_backends and device not in self._backends):
                self._backends[device] = replace(file, device=device)
        names = self._names
        matched = [
            (s, names.of_backend(s) if is_backends else names.exact(s.name)) for s in statements
        ]
        earlier: dict[object, SupportClaim] = {}
        # A row for one overload refines the row for the whole operator, wherever it stands.
        for statement, keys in sorted(matched, key=lambda pair: -len(pair[1])):
            if keys:
                self.matched.add(statement.location)
                _refuse_contradiction(statement, keys, earlier)
            elif not (is_backends and names.is_anothers(statement)):
                self.unmatched.append(statement)
            for key in keys:
                layer = Overload(key[1], availability=(statement.availability,))
                self._layers.setdefault(key, []).append(layer)


def _refuse_contradiction(
    statement: SupportClaim, keys: list[Key], earlier: dict[object, SupportClaim]
) -> None:
    row = statement.availability
    for dtype in row.answered:
        other = earlier.setdefault((*keys, row.device, dtype), statement)
        if other.availability.answer(dtype) != row.answer(dtype):
            raise OpdocsError(
                f"line {other.location.line} says the opposite of {dtype} for "
                f"{statement.name} on {row.device}. Keep one of the two.",
                statement.location,
            )


def _with_unlisted(operator: Operator, file: OverlayFile) -> Operator:
    def row_of(overload: Overload) -> Availability:
        own = next((row for row in overload.availability if row.device == file.device), None)
        if own and own.status:
            return own
        if functional := operator.functional_sibling(overload):
            return row_of(functional)
        if own and own.answered:  # listed, with dtypes and no status
            return own
        return file.row(status="decomposed" if _is_composite(overload) else file.unlisted)

    layers = ((o, Overload(o.name, availability=(row_of(o),))) for o in operator.overloads)
    return replace(operator, overloads=tuple(_under(*pair) for pair in layers))


def _is_composite(overload: Overload) -> bool:
    """Beside a device's own, a non-functional kernel only calls the same operator's ``out=``."""
    keys = [key for key in overload.backends if key.startswith("Composite")]
    return any("NonFunctional" not in key or "CPU" not in overload.backends for key in keys)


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
    stated: dict[str, Any] = {
        "status": above.status or below.status,
        "needs": above.needs if above.status else below.needs,
        "constraints": above.constraints or below.constraints,
    }
    below, above = replace(below, **stated), replace(above, **stated)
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
