"""Whether, and how, each device supports each operator."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from sphinxext_opdocs.model import STATUSES, Availability, Operator, Overload, dtypes
from sphinxext_opdocs.render.views.dtype_rows import (
    by_answer,
    stated_note,
    status_in_words,
    unknown_on,
)

UNKNOWN = "unknown"


class Part(TypedDict):
    """What a cell says of the overloads that agree. Plain data, so that a node can hold it."""

    #: Empty when it holds for all.
    overloads: str
    status: str
    #: The status with what it lacks, unless the page leaves it out.
    label: str
    dtypes: str
    remarks: list[str]
    by_answer: dict[str, Sequence[str]]


#: By operator, then by device.
SupportCells = Sequence[Sequence[Sequence[Part]]]


@dataclass(frozen=True)
class Share:
    device: str
    #: The number of overloads with each status, and of those with none.
    counts: dict[str, int]
    #: Such as ``core overloads``.
    things: str

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def percent(self) -> float:
        return 100 * self.counts["native"] / self.total

    @property
    def text(self) -> str:
        others = (f"{n} {status}" for status, n in self.counts.items() if n and status != "native")
        return ", ".join([f"{self.counts['native']} of {self.total} {self.things} native", *others])


def devices_of(operators: Sequence[Operator]) -> list[str]:
    """Those with a status, if any has one: a standard's row is no device."""
    rows = [row for op in operators for o in op.current_overloads for row in o.availability]
    is_device = {row.device for row in rows if row.status or row.evidence == "stated"}
    return list(dict.fromkeys(r.device for r in rows if r.device in is_device or not is_device))


def share_of(operators: Sequence[Operator], device: str, tags: Sequence[str]) -> Share:
    overloads = (overload for operator in operators for overload in operator.current_overloads)
    found = Counter(row_on(overload, device).status or UNKNOWN for overload in overloads)
    counts = {status: found[status] for status in (*STATUSES, UNKNOWN)}
    return Share(device, counts, " ".join([*tags, "overloads"]))


def row_on(overload: Overload, device: str) -> Availability:
    return next((row for row in overload.availability if row.device == device), unknown_on(device))


def cell_of(operator: Operator, device: str, columns: Sequence[str]) -> list[Part]:
    groups: dict[str, tuple[Part, list[str]]] = {}
    for overload in operator.current_overloads:
        part = _part(row_on(overload, device), columns)
        shown = repr({**part, "by_answer": part["by_answer"]["yes"]})
        _, labels = groups.setdefault(shown, (part, []))
        labels.append(overload.label)
    for part, labels in groups.values() if len(groups) > 1 else ():
        part["overloads"] = ", ".join(labels)
    return [part for part, _ in groups.values()]


def support_lists(
    devices: Sequence[str], names: Sequence[str], cells: SupportCells
) -> list[list[str]]:
    """A header and rows of plain text."""

    def of_part(part: Part) -> str:
        text = " · ".join(filter(None, [part["label"], part["dtypes"], *part["remarks"]]))
        return f"{part['overloads']}: {text}" if part["overloads"] else text

    texts = (["; ".join(map(of_part, cell)) for cell in row] for row in cells)
    return [["Operator", *devices], *([name, *row] for name, row in zip(names, texts, strict=True))]


def _part(row: Availability, columns: Sequence[str]) -> Part:
    brief = [dtypes.common_in_brief(row.supported)]
    brief += [f"wrong numbers in {dtypes.in_brief(row.suspect)}"] * bool(row.suspect)
    remarks = {"constraints": row.constraints, "notes": stated_note(row)}
    return Part(
        overloads="",
        status=row.status or UNKNOWN,
        label=(status_in_words(row) or UNKNOWN) * ("status" in columns),
        dtypes="; ".join(filter(None, brief)) * ("dtypes" in columns),
        remarks=[text for column, text in remarks.items() if text and column in columns],
        by_answer=by_answer(row),
    )
