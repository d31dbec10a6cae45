"""The template helpers, as the light directives of the ``op`` domain."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.dtype_table import DtypeRow
from sphinxext_opdocs.render.markup import Cells, PlainMarkup, dtype_lists, without_empty_columns
from sphinxext_opdocs.render.overloads import Signature

EXCERPT = ".. op:excerpt:: "


def _with_data(directive: str, data: object) -> str:
    return f".. op:{directive}:: {json.dumps(data)}"


def _grid(rows: Sequence[DtypeRow]) -> dict[str, object]:
    grid = [[row.device, row.overloads, row.words, row.cells, row.rare] for row in rows]
    return {"grid": grid, "lists": dtype_lists(rows)}


class SphinxMarkup(PlainMarkup):
    def __init__(self, *, graphviz: bool) -> None:
        self._graphviz = graphviz

    def table(self, header: Cells, rows: Sequence[Cells], kind: str = "") -> str:
        if not rows:
            return ""
        lines = (
            rst.hang("   - " if column else "   * ", cell)
            for row in without_empty_columns(header, rows)
            for column, cell in enumerate(row)
        )
        return f".. op:table:: {kind}\n\n" + "\n".join(lines)

    def dtype_table(self, rows: Sequence[DtypeRow]) -> str:
        return _with_data("dtypes", _grid(rows))

    def dtype_matrix(self, rows: Sequence[DtypeRow], targets: Sequence[object]) -> str:
        supported = [" ".join(row.availability.supported) for row in rows]
        return _with_data("dtypes", {**_grid(rows), "targets": targets, "supported": supported})

    def signatures(self, signatures: Sequence[Signature]) -> str:
        return _with_data("signatures", [[s.operator, s.overload, s.text] for s in signatures])

    def badges(self, badges: Sequence[str]) -> str:
        return _with_data("badges", badges) if badges else ""

    def bar(self, documented: int, generated_only: int, absent: int) -> str:
        return _with_data(
            "bar", {"documented": documented, "generated": generated_only, "absent": absent}
        )

    def note(self, text: str) -> str:
        return rst.hang(".. op:note:: ", text)

    def excerpt(self, text: str) -> str:
        return EXCERPT + rst.one_line(text) if text else ""

    def reference(self, address: str, title: str) -> str:
        title, address = (re.sub(r"[\\`<]", r"\\\g<0>", text) for text in (title, address))
        return f":op:`{title} <{address}>`"

    def link(self, title: str, target: str) -> str:
        if "/" in target:
            return super().link(title, target)
        return f"{rst.escape(title)}: {rst.role('py:obj', target)}"

    def graph(self, source: str) -> str:
        if not source or not self._graphviz:
            return ""
        options = "   :alt: The operator's body, as a graph of other operators\n"
        return f".. graphviz::\n{options}\n" + rst.hang("   ", source)
