"""How the cells of a built-in table reach the directive that makes its nodes.

A template's output is rst, so a table has to pass through text. ``CompactHelpers`` writes the
table's cells as one line of JSON, and ``TypedTableDirective`` reads them back. Only an author's rst
stays outside the JSON, as list items below it, so that a warning about it finds the author's line::

    .. op:typed-table:: {"kind": "arguments", "rows": [[...], [{"kind": "short", "code": "x"}, ...

       - The *author's* text about x.
"""

from __future__ import annotations

import re
from typing import Literal, TypedDict

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.rst.helpers import Helpers
from sphinxext_opdocs.render.views.phrases import Passage
from sphinxext_opdocs.render.views.tables import Cell, CodeCell, OperatorsCell, RemarkCell, TextCell

#: A remark that starts with a word, and has no star, backtick or backslash.
_ORDINARY_REMARK = re.compile(r"\w[^*`\\]*")


class CellData(TypedDict, total=False):
    """One cell as plain data. An empty cell is an empty dictionary."""

    #: - ``short``: a ``ShortCell`` with ``text``, ``code`` and ``mark``. It needs no node.
    #: - ``text``: a paragraph of plain ``text``, which the search can find.
    #: - ``inline``: a paragraph of our own rst, such as links to operators.
    #: - ``excerpt``: a paragraph of an author's rst that must give no warning.
    #: - ``authored``: any other rst of an author's. It travels below the JSON.
    kind: Literal["short", "text", "inline", "excerpt", "authored"]
    text: str
    code: str
    mark: str


def cell_data(cell: Cell, helpers: Helpers) -> CellData:
    """Return *cell* as plain data, of the cheapest kind that can show it."""
    match cell:
        case CodeCell():
            return _code_data(cell, helpers)
        case RemarkCell():
            return CellData(kind="short", mark=cell.remark)
        case TextCell():
            text = rst.one_line(cell.text)
            return CellData(kind="text", text=text) if text else CellData()
        case OperatorsCell():
            first, *others = cell.operators
            if not others and not first.has_entry:
                return _code_data(CodeCell(first.name), helpers)
            return CellData(kind="inline", text=helpers.cell(cell))
        case Passage():
            if not cell:
                return CellData()
            if cell.is_excerpt:
                return CellData(kind="excerpt", text=rst.one_line(cell.rst))
            return CellData(kind="authored", text=helpers.passage(cell))


def _code_data(cell: CodeCell, helpers: Helpers) -> CellData:
    code, remark = cell.code.strip(), rst.one_line(cell.remark)
    if not code and not remark:
        return CellData()
    if _is_ordinary_code(code) and _is_ordinary_remark(remark):
        return CellData(kind="short", code=code, mark=remark)
    # A short cell is shown as it stands. Unusual signs are rare, and take the way through rst.
    return CellData(kind="inline", text=helpers.cell(cell).strip())


def _is_ordinary_code(code: str) -> bool:
    return code.isprintable() and "`" not in code and "\\" not in code


def _is_ordinary_remark(remark: str) -> bool:
    if not remark:
        return True
    has_special_colon = ":" in remark and "\\:" in rst.escape_inline(remark)
    return bool(_ORDINARY_REMARK.fullmatch(remark)) and not has_special_colon
