"""Availability arranged for reading: a row for each device, shared by overloads that agree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from sphinxext_opdocs.model import Availability, Mark, Operator, Overload, dotted, dtypes
from sphinxext_opdocs.render.views.tables import without_empty_columns

_NO_DEVICE = "any"


@dataclass(frozen=True)
class DtypeRow:
    device: str
    #: The overloads that the row holds for; empty when it holds for all.
    overloads: tuple[str, ...]
    availability: Availability
    #: The dtypes to show, where a page has chosen some.
    only: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.only or dtypes.COMMON

    @property
    def status(self) -> str:
        """On the CPU it goes without saying, and a reader has no use for it."""
        row = self.availability
        return "" if self.device == "cpu" and not row.needs else status_in_words(row)

    @property
    def remark(self) -> str:
        """What a person has stated beside the dtypes."""
        row = self.availability
        return " · ".join(filter(None, [row.constraints, stated_note(row)]))

    @property
    def subject(self) -> str:
        return ", ".join((self.device, *self.overloads))

    @property
    def cells(self) -> tuple[Mark, ...]:
        return tuple(self.availability.answer(dtype) for dtype in self.columns)

    @property
    def words(self) -> str:
        """What stands in place of the cells, if anything."""
        row = self.availability
        if row.no_kernel:
            return f"No dense kernel for {self.device}"
        is_stated = row.status and row.evidence == "stated"
        return "Dtypes are not stated" if is_stated and not row.answered else ""

    @property
    def rare(self) -> str:
        """The dtypes without a column: an answer for all of them, or those that are supported."""
        supported = [name for name in self.availability.supported if name not in dtypes.COMMON]
        unknown = [name for name in dtypes.RARE if self.availability.answer(name) == "unknown"]
        if self.only or (len(unknown) == len(dtypes.RARE) and not supported):
            return "unknown"
        known = dtypes.in_brief(supported) or "no"
        suspect = [name for name in self.availability.suspect if name not in dtypes.COMMON]
        doubts = {"suspect": suspect, "unknown": unknown}.items()
        return "; ".join([known, *(f"{mark}: {dtypes.in_brief(n)}" for mark, n in doubts if n)])

    def listed(self, answer: Mark) -> str:
        """The dtypes with this answer, for formats that are too narrow for a column each."""
        row = self.availability
        names = list(self.only) or [*dtypes.COMMON, *row.answered]
        if self.rare != "unknown":
            names += dtypes.RARE
        return ", ".join(name for name in dtypes.ordered(names) if row.answer(name) == answer)


def dtype_rows(operators: Sequence[Operator]) -> list[DtypeRow]:
    overloads = {dotted(op.name, o.name): o for op in operators for o in op.current_overloads}
    layouts = {row.device: row.layout for o in overloads.values() for row in o.availability}
    rows = []
    for device, layout in layouts.items():
        groups: dict[object, dict[str, Availability]] = {}
        for name, overload in overloads.items():
            if row := _row_of(overload, device, layout):
                groups.setdefault(_what_it_shows(row), {})[name] = row
        for group in groups.values():
            names = _shortened(list(group), operators) if len(group) < len(overloads) else ()
            rows.append(DtypeRow(device, names, next(iter(group.values()))))
    return rows


def matrix_rows(
    operator: Operator, devices: Sequence[str] = (), only: tuple[str, ...] = ()
) -> list[DtypeRow]:
    """Never empty, and each row names the operator or its overloads."""
    found = dtype_rows([operator])
    rows = [] if devices else found
    for device in devices or [_NO_DEVICE] * (not found):
        rows += [row for row in found if row.device == device] or [
            DtypeRow(device, (), unknown_on(device))
        ]
    return [replace(row, overloads=row.overloads or (operator.name,), only=only) for row in rows]


def status_in_words(row: Availability) -> str:
    return f"{row.status}, lacking {', '.join(row.needs)}" if row.needs else row.status


def stated_note(row: Availability) -> str:
    """Other notes are about the measuring."""
    return row.note if row.evidence == "stated" else ""


def by_answer(row: Availability) -> dict[str, Sequence[str]]:
    return {"yes": row.supported, "no": row.unsupported, "suspect": row.suspect}


def known_columns(rows: Sequence[DtypeRow]) -> tuple[str, ...]:
    """Those that a page has chosen, or else the ones that some row has an answer for."""
    if rows and rows[0].only:
        return rows[0].only
    answered = {name for row in rows if not row.words for name in row.availability.answered}
    return tuple(name for name in dtypes.COMMON if name in answered)


def unknown_on(device: str) -> Availability:
    return Availability(device, "stated")


def dtype_lists(rows: Sequence[DtypeRow], *, with_remarks: bool = False) -> list[list[str]]:
    """A header and rows of plain text, with lists where HTML has a column for each dtype."""

    def lists(row: DtypeRow) -> list[str]:
        if row.availability.no_kernel:
            return ["", row.words, "", ""]
        return ["" if row.words else row.listed(answer) for answer in get_args(Mark)]

    header = ["Device", "Operator", "Supported", "Not supported", "Unknown", "Suspect"]
    body = [[row.device, ", ".join(row.overloads), *lists(row), row.status] for row in rows]
    if not with_remarks:
        return without_empty_columns([*header, "Status"], body)
    body = [[*cells, row.remark] for cells, row in zip(body, rows, strict=True)]
    return without_empty_columns([*header, "Status", "Notes"], body)


def dtypes_by_device(operator: Operator) -> dict[str, str]:
    """In a few words, the dtypes that some overload supports."""
    by_device: dict[str, list[Availability]] = {}
    for overload in operator.current_overloads:
        for row in overload.availability:
            by_device.setdefault(row.device, []).append(row)
    return {device: _brief(rows) for device, rows in by_device.items()}


def _row_of(overload: Overload, device: str, layout: str) -> Availability | None:
    """None where the question does not arise, as for a dense overload and sparse tensors."""
    for row in overload.availability:
        if row.device == device:
            return row
    takes_layout = not layout or any(row.layout == layout for row in overload.availability)
    return unknown_on(device) if takes_layout else None


def _what_it_shows(row: Availability) -> object:
    cells = (row.supported, row.unsupported, row.suspect, row.no_kernel)
    return (
        cells,
        row.note,
        row.evidence,
        row.origin,
        row.amendments,
        DtypeRow(row.device, (), row).status,
        row.constraints,
    )


def _shortened(names: list[str], operators: Sequence[Operator]) -> tuple[str, ...]:
    """``add.*`` for all the overloads of ``add``."""
    for operator in operators:
        own = {dotted(operator.name, overload.name) for overload in operator.current_overloads}
        if len(own) > 1 and own.issubset(names):
            names = [f"{operator.name}.*" if name in own else name for name in names]
    return tuple(dict.fromkeys(names))


def _brief(rows: list[Availability]) -> str:
    supported = {name for row in rows for name in row.supported}
    statuses = {row.status for row in rows}
    if statuses == {"fallback"} or (
        not supported and len(statuses) == 1 and rows[0].status and rows[0].evidence == "stated"
    ):
        return rows[0].status
    if supported:
        return dtypes.common_in_brief(supported)
    if all(row.no_kernel for row in rows):
        return "no dense kernel"
    refuses_all = all(set(row.unsupported).issuperset(dtypes.COMMON) for row in rows)
    return "none" if refuses_all else "unknown"
