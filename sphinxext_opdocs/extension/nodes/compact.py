"""Compact nodes, which hold as data what would otherwise be many nodes.

Every transform walks every node, so the number of nodes decides how long a page takes. The HTML
builders write these nodes directly. For other builders they are first expanded into standard ones.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from docutils import nodes


class ShortCell(NamedTuple):
    """A cell that needs no node, because it has nothing to resolve, translate or search for."""

    #: The title of a column.
    text: str = ""
    code: str = ""
    #: Emphasised words after the code.
    mark: str = ""


TableCell = ShortCell | nodes.entry


class dtype_table(nodes.General, nodes.Element):
    """The dtype table of an entry, or of an ``opmatrix`` if the attribute ``is_matrix`` is true.

    HTML shows ``grid``, a ``views.dtype_grid.Grid``, and links each row to its item of ``targets``.
    Other formats show ``lists``, which is a header and rows of text.
    """


class support_table(nodes.General, nodes.Element):
    """The table of an ``opsupport``.

    HTML shows ``cells``, and links each row to its item of ``targets``. Other formats show
    ``lists``, which is a header and rows of text.
    """


class reasons(nodes.General, nodes.Element):
    """The errors behind the answers of a dtype table. The attribute ``lines`` has them as text."""


class folded(nodes.General, nodes.Element):
    """Content under a ``title``, which HTML shows when the reader asks for it."""


class text_line(nodes.General, nodes.Element):
    """A paragraph of our own words, which has nothing to resolve.

    The attribute ``spans`` has pairs of a kind and a text. The kinds are ``text``, ``code``,
    ``strong`` and ``badge``.
    """


def badge_class(badge: str) -> str:
    return f"op-badge-{nodes.make_id(badge)}"


class remainder(nodes.General, nodes.Element):
    """Plain ``text`` that HTML shows on request, under a ``title``. Other formats leave it out."""


class cell_table(nodes.General, nodes.Element):
    """A table that has nodes only for the cells that need them.

    The attribute ``rows`` starts with the header. Each cell in it is a ``ShortCell``, or else None,
    which stands for the next child of this node.
    """

    def rows(self) -> Iterator[list[TableCell]]:
        """Yield the header and the rows, with the children in their places."""
        children: Iterator[Any] = iter(self.children)
        for row in self["rows"]:
            yield [next(children) if cell is None else cell for cell in row]


class signature(nodes.General, nodes.FixedTextElement):
    """One overload's schema. Its text is a child, so that the search finds it."""


class formula(nodes.Inline, nodes.FixedTextElement):
    """A formula in an excerpt. HTML writes it as MathML, so that no script has to be loaded."""


def text_cell(text: str) -> nodes.entry:
    """Return a standard table cell that shows plain *text*."""
    return nodes.entry("", nodes.paragraph("", text))
