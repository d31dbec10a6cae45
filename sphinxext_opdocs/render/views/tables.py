"""Tables whose cells are typed records, so that each format can write them in its own way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from sphinxext_opdocs.render.views.phrases import Passage

#: A row whose cells are already text or markup.
Cells = Sequence[str]
_AnyCell = TypeVar("_AnyCell")


@dataclass(frozen=True)
class TextCell:
    """Ordinary text, such as a list of dtypes."""

    text: str


@dataclass(frozen=True)
class CodeCell:
    """A name, a type or a value, which a remark such as "keyword-only" may follow."""

    code: str
    remark: str = ""
    #: Whether the remark says in other words what the code means. Markdown and text, which do not
    #: emphasise remarks, then put it in brackets.
    is_explanation: bool = False


@dataclass(frozen=True)
class RemarkCell:
    """A word that stands in place of a value, such as "required"."""

    remark: str


@dataclass(frozen=True)
class OperatorName:
    """An operator's name, as a link to its entry if it has one."""

    name: str
    #: Such as ``aten::add``.
    address: str
    has_entry: bool = True


@dataclass(frozen=True)
class OperatorsCell:
    """The name of an operator, and that of its in-place twin if the two share a row."""

    operators: Sequence[OperatorName]


#: A ``Passage`` is a cell that an author wrote.
Cell = TextCell | CodeCell | RemarkCell | OperatorsCell | Passage


@dataclass(frozen=True)
class Table:
    """A header and rows. Writers leave out each column that comes out empty in every row."""

    #: What it lists, such as ``arguments``. HTML makes a CSS class of it.
    kind: str
    header: Cells
    rows: Sequence[Sequence[Cell]]


def without_empty_columns(
    header: Sequence[_AnyCell], rows: Sequence[Sequence[_AnyCell]]
) -> list[list[_AnyCell]]:
    """Return the header and then the rows, without the columns that are empty in every row."""
    kept = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return [[row[column] for column in kept] for row in (header, *rows)]
