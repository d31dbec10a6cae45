"""The table that lists operators, each with the first sentence of its description."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sphinxext_opdocs.catalog.lookup import Address
from sphinxext_opdocs.render.views.entry import EntryView
from sphinxext_opdocs.render.views.tables import Cell, OperatorName, OperatorsCell, Table, TextCell


@dataclass(frozen=True)
class SummaryRowView:
    """One row: an operator, with its in-place twin if that is folded in."""

    entry: EntryView
    names: Sequence[OperatorName]


def summary_row(entry: EntryView, without_entry: Collection[Address] = ()) -> SummaryRowView:
    """Return the row of *entry*. The operators in *without_entry* get no link."""
    names = []
    for operator in entry.subject.operators:
        address = Address(entry.subject.source, operator.name)
        names.append(OperatorName(operator.name, str(address), address not in without_entry))
    return SummaryRowView(entry, names)


def summary_table(rows: Sequence[SummaryRowView]) -> Table:
    """Return the table. Its last column stays empty unless some operator's dtypes are known."""
    has_dtypes = any(row.entry.has_dtypes for row in rows)
    cells: list[Sequence[Cell]] = []
    for row in rows:
        dtypes = row.entry.dtypes_in_brief if has_dtypes else ""
        cells.append((OperatorsCell(row.names), row.entry.summary, TextCell(dtypes)))
    return Table("summary", ("Operator", "Summary", "Dtypes"), cells)
