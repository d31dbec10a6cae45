"""The rows of a dtype table: one for each device, shared by the overloads that agree on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sphinxext_opdocs.model import Availability, Mark, Operator, Overload, dotted, dtypes
from sphinxext_opdocs.render.views.phrases import some_of
from sphinxext_opdocs.render.views.tables import without_empty_columns

DTYPES_TITLE = "Dtype availability"
DEVICE_TITLE = "Device"
OPERATOR_TITLE = "Operator"
STATUS_TITLE = "Status"
NOTES_TITLE = "Notes"
_ANSWER_TITLES: dict[Mark, str] = {
    "yes": "Supported",
    "no": "Not supported",
    "unknown": "Unknown",
    "suspect": "Suspect",
}
#: The device that a matrix names for an operator that has no row at all.
_NO_DEVICE = "any"
_MAX_NEEDS = 4

#: The dtypes that have the answer yes, no or suspect. Any other dtype is unknown.
DtypesByAnswer = dict[str, Sequence[str]]


@dataclass(frozen=True)
class DtypeRow:
    """The dtypes of one or more overloads on one device. Users' templates get these rows."""

    device: str
    #: The overloads that the row holds for; empty when it holds for all.
    overloads: tuple[str, ...]
    availability: Availability
    #: The dtypes to show, where a page has chosen some.
    only: tuple[str, ...] = ()
    #: The rows of its other overloads, which read the same but are declared by other lines.
    alike: tuple[Availability, ...] = ()
    #: In a matrix, the operator's dotted names, such as ``torch.linalg.det``, for the name filter.
    spellings: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The dtypes that may have a column of their own."""
        return self.only or dtypes.COMMON

    @property
    def status(self) -> str:
        """How the overloads run on the device, such as "decomposed".

        It is left out for the CPU, where a reader has no use for it, unless a kernel is missing.
        """
        if self.device == "cpu" and not self.availability.needs:
            return ""
        return status_in_words(self.availability)

    @property
    def remark(self) -> str:
        """The constraints and the note that a person has stated beside the dtypes."""
        row = self.availability
        return " · ".join(filter(None, [row.constraints, stated_note(row), casts_in_words(row)]))

    @property
    def subject(self) -> str:
        """What the row is about, such as "cpu" or "cpu, add.Scalar"."""
        return ", ".join((self.device, *self.overloads))

    @property
    def cells(self) -> tuple[Mark, ...]:
        """The answer for each of ``columns``."""
        return tuple(self.availability.answer(dtype) for dtype in self.columns)

    @property
    def words(self) -> str:
        """The sentence that stands in place of the answers. Empty if the row shows answers."""
        row = self.availability
        if row.no_kernel:
            return f"No dense kernel for {self.device}"
        if row.status and row.is_from_list and not row.answered:
            return "Dtypes are not stated"
        if row.reasons and not row.answered:
            return "Dtypes could not be determined"
        return ""

    @property
    def rare(self) -> str:
        """The one cell that all dtypes without a column share.

        It is "unknown", "no", or a list such as "uint16/32/64; unknown: float8".
        """
        row = self.availability
        supported = [name for name in row.supported if name not in dtypes.COMMON]
        unknown = [name for name in dtypes.RARE if row.answer(name) == "unknown"]
        nothing_is_known = len(unknown) == len(dtypes.RARE) and not supported
        if self.only or nothing_is_known:
            return "unknown"
        refused = [name for name in dtypes.RARE if name in row.unsupported]
        # A bare "no" would seem to hold for the unknown ones too.
        without_yes = f"no: {dtypes.in_brief(refused)}" if unknown and refused else "no"
        lists = [dtypes.in_brief(supported) or without_yes]
        suspect = [name for name in row.suspect if name not in dtypes.COMMON]
        if suspect:
            lists.append(f"suspect: {dtypes.in_brief(suspect)}")
        if unknown:
            lists.append(f"unknown: {dtypes.in_brief(unknown)}")
        return "; ".join(lists)

    @cached_property
    def listed_dtypes(self) -> tuple[str, ...]:
        """The dtypes that the row speaks of. The rare ones count only if one has an answer."""
        names = list(self.only) or [*dtypes.COMMON, *self.availability.answered]
        if self.rare != "unknown":
            names += dtypes.RARE
        return dtypes.ordered(names)

    def listed(self, answer: Mark) -> str:
        """List the dtypes that have *answer*, for formats that are too narrow for a column each."""
        row = self.availability
        return ", ".join(name for name in self.listed_dtypes if row.answer(name) == answer)


def dtype_rows(operators: Sequence[Operator]) -> list[DtypeRow]:
    """Return the rows of one entry. *operators* are an operator and perhaps its in-place twin."""
    overloads: dict[str, Overload] = {}
    for operator in operators:
        for overload in operator.current_overloads:
            overloads[dotted(operator.name, overload.name)] = overload
    layouts: dict[str, str] = {}
    for overload in overloads.values():
        layouts.update((row.device, row.layout) for row in overload.availability)

    rows = []
    for device, layout in layouts.items():
        for group in _agreeing_overloads(overloads, device, layout):
            holds_for_all = len(group) == len(overloads)
            shown_names = () if holds_for_all else _shortened(list(group), operators)
            first, *others = group.values()
            alike = tuple(row for row in others if row.origin != first.origin)
            rows.append(DtypeRow(device, shown_names, first, alike=alike))
    return rows


def _agreeing_overloads(
    overloads: dict[str, Overload], device: str, layout: str
) -> list[dict[str, Availability]]:
    """Return the overloads' rows on *device* by their names, in groups that read the same."""
    groups: dict[object, dict[str, Availability]] = {}
    for name, overload in overloads.items():
        if row := _row_of(overload, device, layout):
            groups.setdefault(_what_it_shows(row), {})[name] = row
    return list(groups.values())


def matrix_rows(
    operator: Operator,
    devices: Sequence[str] = (),
    only: tuple[str, ...] = (),
    spellings: tuple[str, ...] = (),
) -> list[DtypeRow]:
    """Return the rows of *operator* in a table of many operators.

    There is always at least one, and each names the operator or its overloads. *devices* and *only*
    are the devices and the dtypes to show, if the page has chosen some.
    """
    all_rows = dtype_rows([operator])
    if devices:
        rows = []
        for device in devices:
            on_device = [row for row in all_rows if row.device == device]
            rows += on_device or [_unknown_row(device)]
    else:
        rows = all_rows or [_unknown_row(_NO_DEVICE)]
    return [
        replace(row, overloads=row.overloads or (operator.name,), only=only, spellings=spellings)
        for row in rows
    ]


def spellings_of(operator: Operator, source: str) -> tuple[str, ...]:
    """Return the dotted names that a reader may know *operator* by. The first has its source."""
    wrappers = (wrapper.name for wrapper in operator.wrappers)
    return tuple(dict.fromkeys([f"{source}.{operator.name}", *wrappers]))


def _unknown_row(device: str) -> DtypeRow:
    return DtypeRow(device, (), unknown_on(device))


def status_in_words(row: Availability) -> str:
    """Return the status with the kernels that are missing, as in "fallback, lacking mul"."""
    if not row.needs:
        return row.status
    return f"{row.status or 'unknown'}, lacking {some_of(row.needs, _MAX_NEEDS)}"


def casts_in_words(row: Availability) -> str:
    return f"{', '.join(row.with_casts)} runs through casts to float32" if row.with_casts else ""


def stated_note(row: Availability) -> str:
    """Return the row's note if a person stated it. Other notes are about the measuring."""
    return row.note if row.is_from_list else ""


def by_answer(row: Availability) -> DtypesByAnswer:
    return {"yes": row.supported, "no": row.unsupported, "suspect": row.suspect}


def unknown_on(device: str) -> Availability:
    """Return a row for *device* in which every dtype is unknown."""
    return Availability(device, "stated")


def dtype_lists(rows: Sequence[DtypeRow], *, with_remarks: bool = False) -> list[list[str]]:
    """Return a header and rows of plain text, with a list of dtypes for each answer.

    This is the dtype table of every format that is too narrow for a column for each dtype.
    """
    header = [DEVICE_TITLE, OPERATOR_TITLE, *_ANSWER_TITLES.values(), STATUS_TITLE, NOTES_TITLE]
    body = []
    for row in rows:
        lists = [_list_cell(row, answer) for answer in _ANSWER_TITLES]
        remark = row.remark if with_remarks else ""
        body.append([row.device, ", ".join(row.overloads), *lists, row.status, remark])
    return without_empty_columns(header, body)


def _list_cell(row: DtypeRow, answer: Mark) -> str:
    if row.availability.no_kernel and answer == "no":
        return row.words
    return "" if row.words else row.listed(answer)


def dtype_lines(row: DtypeRow) -> list[str]:
    """Return the cells of *row* as lines such as "yes: float32", for a terminal."""
    lines = []
    if row.words:
        lines.append(row.words)
    else:
        for answer in _ANSWER_TITLES:
            if names := row.listed(answer):
                lines.append(f"{answer}: {names}")
    if row.status:
        lines.append(f"{STATUS_TITLE.lower()}: {row.status}")
    return lines


def dtypes_by_device(operator: Operator) -> dict[str, str]:
    """Return for each device, in a few words, the dtypes that some overload supports."""
    by_device: dict[str, list[Availability]] = {}
    for overload in operator.current_overloads:
        for row in overload.availability:
            by_device.setdefault(row.device, []).append(row)
    return {device: _brief(rows) for device, rows in by_device.items()}


def _row_of(overload: Overload, device: str, layout: str) -> Availability | None:
    """Return the row of *overload* on *device*, which is all unknown if it has none.

    The result is None if the device's row is for a layout that the overload does not take. A dense
    overload is not "unknown" for sparse tensors: the question does not arise.
    """
    for row in overload.availability:
        if row.device == device:
            return row
    takes_layout = not layout or any(row.layout == layout for row in overload.availability)
    return unknown_on(device) if takes_layout else None


def _what_it_shows(row: Availability) -> object:
    """Return a key that is equal for two rows if a reader could not tell them apart."""
    cells = (row.supported, row.unsupported, row.suspect, row.no_kernel)
    return (
        cells,
        row.note,
        row.evidence,
        "" if row.evidence == "declared" else row.origin,
        row.amendments,
        DtypeRow(row.device, (), row).status,
        row.constraints,
        row.conditions,
        row.with_casts,
    )


def _shortened(names: list[str], operators: Sequence[Operator]) -> tuple[str, ...]:
    """Return *names*, with ``add.*`` in place of the overloads of ``add`` if all are among them."""
    for operator in operators:
        own = {dotted(operator.name, overload.name) for overload in operator.current_overloads}
        if len(own) > 1 and own.issubset(names):
            names = [f"{operator.name}.*" if name in own else name for name in names]
    return tuple(dict.fromkeys(names))


def _brief(rows: list[Availability]) -> str:
    """Sum up the rows that an operator's overloads have on one device."""
    supported = {name for row in rows for name in row.supported}
    first = rows[0]
    all_have_one_status = bool(first.status) and all(row.status == first.status for row in rows)
    only_status_is_stated = first.is_from_list and not supported
    if all_have_one_status and (first.status == "fallback" or only_status_is_stated):
        return first.status
    if supported:
        return dtypes.common_in_brief(supported)
    if all(row.no_kernel for row in rows):
        return "no dense kernel"
    refuses_all = all(set(row.unsupported).issuperset(dtypes.COMMON) for row in rows)
    return "none" if refuses_all else "unknown"
