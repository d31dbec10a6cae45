"""The contents of ``opsupport``: whether, and how, each device supports each operator."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from sphinxext_opdocs.model import STATUSES, Availability, Operator, Overload, dtypes
from sphinxext_opdocs.render.views.dtype_rows import (
    OPERATOR_TITLE,
    DtypesByAnswer,
    by_answer,
    casts_in_words,
    stated_note,
    status_in_words,
    unknown_on,
)
from sphinxext_opdocs.render.views.phrases import some_of

UNKNOWN = "unknown"
SUPPORT_TITLE = "Support by device"
_MAX_OTHER_NAMES = 50


class SupportLine(TypedDict):
    """One line of a cell: how a device supports those overloads of an operator that agree.

    It is plain data, so that it can pass through a directive as JSON and be kept in a node.
    """

    #: The overloads that it holds for. Empty when it holds for all.
    overloads: str
    status: str
    #: The status in words, with the kernels that are missing. Empty if the page leaves it out.
    label: str
    dtypes: str
    remarks: list[str]
    by_answer: DtypesByAnswer


SupportCell = Sequence[SupportLine]
#: A row for each operator, with a cell for each device.
SupportCells = Sequence[Sequence[SupportCell]]


@dataclass(frozen=True)
class Share:
    """How many overloads one device runs natively, and how many in each other way."""

    device: str
    #: The number of overloads with each status, and of those with none.
    counts: dict[str, int]
    #: What was counted, such as "core overloads".
    things: str

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def percent(self) -> float:
        return 100 * self.counts["native"] / self.total

    @property
    def text(self) -> str:
        """The counts in words, such as "3 of 5 overloads native, 2 fallback"."""
        words = [f"{self.counts['native']} of {self.total} {self.things} native"]
        for status, count in self.counts.items():
            if count and status != "native":
                words.append(f"{count} {status}")
        return ", ".join(words)


def devices_of(operators: Sequence[Operator]) -> list[str]:
    """Return the devices to show when a page names none.

    A row may be about a standard, such as ONNX, and not about a device. Such a row has no status
    and is not stated. It is left out, unless there are no other rows.
    """
    rows: list[Availability] = []
    for operator in operators:
        for overload in operator.current_overloads:
            rows += overload.availability
    names = list(dict.fromkeys(row.device for row in rows))
    real_devices = {row.device for row in rows if row.status or row.is_from_list}
    return [name for name in names if name in real_devices] or names


def share_of(operators: Sequence[Operator], device: str, tags: Sequence[str]) -> Share:
    """Count the overloads by their status on *device*. *tags* only name what is counted."""
    overloads = (overload for operator in operators for overload in operator.current_overloads)
    found = Counter(row_on(overload, device).status or UNKNOWN for overload in overloads)
    counts = {status: found[status] for status in (*STATUSES, UNKNOWN)}
    return Share(device, counts, " ".join([*tags, "overloads"]))


def row_on(overload: Overload, device: str) -> Availability:
    """Return the row of *overload* on *device*, which is all unknown if it has none."""
    for row in overload.availability:
        if row.device == device:
            return row
    return unknown_on(device)


def cell_of(operator: Operator, device: str, columns: Sequence[str]) -> list[SupportLine]:
    """Return one line for each group of overloads that read the same on *device*.

    *columns* is the directive's option of that name: the facts that a cell shows.
    """
    groups: dict[object, tuple[SupportLine, list[str]]] = {}
    for overload in operator.current_overloads:
        row = row_on(overload, device)
        line = _line_of(row, columns)
        key = (line["status"], line["label"], line["dtypes"], tuple(line["remarks"]), row.supported)
        _, labels = groups.setdefault(key, (line, []))
        labels.append(overload.label)
    if len(groups) > 1:
        for line, labels in groups.values():
            line["overloads"] = ", ".join(labels)
    return [line for line, _ in groups.values()]


def also_listed(others: Sequence[Operator]) -> list[str]:
    """For each device's file, a sentence with those of its names that a table has no row for."""
    names_by_file: dict[tuple[str, str], list[str]] = {}
    for operator in others:
        for row in operator.overloads[0].availability:
            names_by_file.setdefault((row.device, row.origin), []).append(operator.name)
    return [
        f"{device}: {file} also lists {len(names)} private or foreign "
        f"name{'s' * (len(names) > 1)}: {some_of(names, _MAX_OTHER_NAMES)}."
        for (device, file), names in names_by_file.items()
    ]


def support_lists(
    devices: Sequence[str], names: Sequence[str], cells: SupportCells
) -> list[list[str]]:
    """Return the table as a header and rows of plain text. *names* are those of the operators."""
    table = [[OPERATOR_TITLE, *devices]]
    for name, row in zip(names, cells, strict=True):
        table.append([name, *map(_cell_as_text, row)])
    return table


def _cell_as_text(cell: SupportCell) -> str:
    texts = []
    for line in cell:
        text = " · ".join(filter(None, [line["label"], line["dtypes"], *line["remarks"]]))
        texts.append(f"{line['overloads']}: {text}" if line["overloads"] else text)
    return "; ".join(texts)


def _line_of(row: Availability, columns: Sequence[str]) -> SupportLine:
    label = status_in_words(row) or UNKNOWN
    remarks = {"constraints": row.constraints, "notes": stated_note(row)}
    return SupportLine(
        overloads="",
        status=row.status or UNKNOWN,
        label=label if "status" in columns else "",
        dtypes=_dtypes_in_brief(row) if "dtypes" in columns else "",
        remarks=[text for column, text in remarks.items() if text and column in columns],
        by_answer=by_answer(row),
    )


def _dtypes_in_brief(row: Availability) -> str:
    words = []
    if row.supported:
        # A vendor names few dtypes, and means each of them.
        in_brief = dtypes.in_brief if row.is_from_list else dtypes.common_in_brief
        words.append(in_brief(row.supported))
    if row.with_casts:
        words.append(casts_in_words(row))
    if row.suspect:
        words.append(f"wrong numbers in {dtypes.in_brief(row.suspect)}")
    return "; ".join(words)
