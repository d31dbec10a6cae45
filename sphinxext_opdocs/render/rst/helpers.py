"""The functions that templates call: tables, badges, signatures, references."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.views.device_support import SupportCells, support_lists
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_lists
from sphinxext_opdocs.render.views.forms import Signature
from sphinxext_opdocs.render.views.tables import Cells, without_empty_columns

#: For each row of a matrix, the page and anchor that it links to.
Targets = Sequence[tuple[str, str] | None]


class Helpers:
    """These write standard rst, which needs no extension. Templates get every public method."""

    def table(self, header: Cells, rows: Sequence[Cells], kind: str = "") -> str:
        if not rows:
            return ""
        head, *body = without_empty_columns(header, rows)
        return rst.list_table(head, body)

    def dtype_table(self, rows: Sequence[DtypeRow]) -> str:
        return self._text_table(dtype_lists(rows))

    def dtype_matrix(self, rows: Sequence[DtypeRow], targets: Targets) -> str:
        return self._text_table(dtype_lists(rows, with_remarks=True))

    def support_table(
        self, devices: Cells, names: Cells, cells: SupportCells, targets: Targets
    ) -> str:
        return self._text_table(support_lists(devices, names, cells))

    def reasons(self, lines: Sequence[str]) -> str:
        return "\n".join(f"- {rst.literal(line)}" for line in lines)

    def share_bar(self, counts: Mapping[str, int]) -> str:
        return ""

    def folded(self, title: str, text: str) -> str:
        return f".. rubric:: {rst.escape(title)}\n\n{text}"

    def code(self, text: str) -> str:
        return ".. code-block:: python\n\n" + rst.hang("   ", text)

    def signatures(self, signatures: Sequence[Signature]) -> str:
        return "\n".join(f"| {rst.literal(signature.text)}" for signature in signatures)

    def badges(self, badges: Sequence[str]) -> str:
        return ", ".join(map(rst.emphasis, badges))

    def bar(self, documented: int, generated_only: int, absent: int) -> str:
        return ""

    def note(self, text: str) -> str:
        return text

    def excerpt(self, text: str) -> str:
        return rst.standalone(text)

    def apart(self, text: str) -> str:
        return text

    def markdown(self, text: str, file: str, as_rst: str) -> str:
        return as_rst

    def reference(self, address: str, title: str) -> str:
        return rst.literal(title)

    def python(self, name: str) -> str:
        return rst.literal(name)

    def link(self, title: str, target: str) -> str:
        if "/" in target:
            return rst.link(title, target)
        return f"{rst.escape(title)}: {rst.literal(target)}"

    def graph(self, source: str) -> str:
        return ""

    def _text_table(self, rows: Sequence[Cells]) -> str:
        header, *body = ([rst.escape(cell) for cell in row] for row in rows)
        return self.table(header, body)
