"""Availability arranged for reading: a row for each device, shared by overloads that agree."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sphinxext_opdocs import dtypes
from sphinxext_opdocs.model import Answer, Availability, Evidence, Operator, dotted
from sphinxext_opdocs.prose.rst import escape, literal

_VERBS: dict[Evidence, str] = {
    "declared": "Declared by",
    "registered": "Registered in",
    "measured": "Measured with",
    "stated": "Stated in",
}


@dataclass(frozen=True)
class DtypeRow:
    device: str
    #: The overloads that the row holds for; empty when it holds for all.
    overloads: tuple[str, ...]
    availability: Availability

    @property
    def cells(self) -> tuple[Answer, ...]:
        return tuple(self.availability.answer(dtype) for dtype in dtypes.COMMON)

    @property
    def words(self) -> str:
        """What stands in place of the cells, if anything."""
        return f"No dense kernel for {self.device}" if self.availability.no_kernel else ""

    @property
    def rare(self) -> str:
        """The dtypes without a column: an answer for all of them, or those that are supported."""
        supported = [name for name in self.availability.supported if name not in dtypes.COMMON]
        unknown = [name for name in dtypes.RARE if self.availability.answer(name) == "unknown"]
        if len(unknown) == len(dtypes.RARE) and not supported:
            return "unknown"
        parts = [dtypes.in_brief(supported) or "no"]
        return "; ".join(parts + [f"unknown: {dtypes.in_brief(unknown)}"] * bool(unknown))

    def listed(self, answer: Answer) -> str:
        """The dtypes with this answer, for formats that are too narrow for a column each."""
        row = self.availability
        names = dtypes.ordered((*dtypes.COMMON, *row.supported, *row.unsupported))
        if self.rare != "unknown":
            names = dtypes.ordered((*names, *dtypes.RARE))
        return ", ".join(name for name in names if row.answer(name) == answer)


def dtype_rows(operators: Sequence[Operator]) -> list[DtypeRow]:
    overloads = [(op.name, overload) for op in operators for overload in op.current_overloads]
    devices = dict.fromkeys(
        row.device for _, overload in overloads for row in overload.availability
    )
    rows = []
    for device in devices:
        groups: dict[object, tuple[Availability, list[str]]] = {}
        for name, overload in overloads:
            absent = Availability(device, "stated")
            row = next((row for row in overload.availability if row.device == device), absent)
            if row is absent and _layout(device) not in {
                _layout(r.device) for r in overload.availability
            } | {""}:
                continue  # a dense overload has nothing to say about sparse tensors
            key = (row.supported, row.unsupported, row.no_kernel, row.note, row.amendments)
            evidence = (row.evidence, row.origin)
            groups.setdefault((key, evidence), (row, []))[1].append(dotted(name, overload.name))
        for row, names in groups.values():
            rows.append(
                DtypeRow(
                    device, _shortened(names, operators) if len(names) < len(overloads) else (), row
                )
            )
    return rows


def _layout(device: str) -> str:
    return device.rpartition("_")[0]


def _shortened(names: list[str], operators: Sequence[Operator]) -> tuple[str, ...]:
    """``add.*`` for all the overloads of ``add``."""
    for operator in operators:
        own = [dotted(operator.name, overload.name) for overload in operator.current_overloads]
        if len(own) > 1 and set(own) <= set(names):
            names = [f"{operator.name}.*" if name in own else name for name in names]
    return tuple(dict.fromkeys(names))


def evidence_lines(rows: Sequence[DtypeRow], *, calls: bool = True) -> list[str]:
    """Where the rows came from, as rst."""
    lines: dict[str, list[str]] = {}
    for row in rows:
        found = row.availability
        if found.origin and (found.supported or found.unsupported):
            claim = escape(f"{row.device}: {_VERBS[found.evidence]} {found.origin}")
            details = lines.setdefault(claim, [])
            if calls and found.call and found.varied:
                varied = ", ".join(map(literal, found.varied))
                details.append(f"{varied} in {literal(found.call)}")
        for amendment in found.amendments:
            cells = f" ({dtypes.in_brief(amendment.dtypes)})" if calls else ""
            claim = f"{row.device}{cells}: {_VERBS[amendment.evidence]} {amendment.origin}"
            lines.setdefault(escape(claim), [])
        if found.note and calls:
            subject = ", ".join((row.device, *row.overloads))
            lines.setdefault(escape(f"{subject}: {found.note.rstrip('.')}"), [])
    return [
        f"{claim}, varying {'; '.join(dict.fromkeys(details))}." if details else f"{claim}."
        for claim, details in lines.items()
    ]


def dtypes_in_brief(operators: Iterable[Operator]) -> str:
    """For each device, the dtypes that some overload supports."""
    by_device: dict[str, list[Availability]] = {}
    for operator in operators:
        for overload in operator.current_overloads:
            for row in overload.availability:
                by_device.setdefault(row.device, []).append(row)
    briefs = {device: _brief(rows) for device, rows in by_device.items()}
    return "; ".join(f"{device}: {brief}" for device, brief in briefs.items()) or "unknown"


def _brief(rows: list[Availability]) -> str:
    supported = {name for row in rows for name in row.supported}
    if supported:
        return dtypes.in_brief(supported & set(dtypes.COMMON) or supported)
    if all(row.no_kernel for row in rows):
        return "no dense kernel"
    return "none" if all(set(dtypes.COMMON) <= set(r.unsupported) for r in rows) else "unknown"
