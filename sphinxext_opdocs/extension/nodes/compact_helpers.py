"""The template helpers, as the light directives of the ``op`` domain."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence

from sphinxext_opdocs.extension.nodes.compact import GridRow
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.fields import without_fields
from sphinxext_opdocs.render.rst.helpers import Helpers, Targets
from sphinxext_opdocs.render.views.device_support import SupportCells, support_lists
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, by_answer, dtype_lists, known_columns
from sphinxext_opdocs.render.views.forms import Signature
from sphinxext_opdocs.render.views.tables import Cells, without_empty_columns

EXCERPT = ".. op:excerpt:: "
_DEFINES = re.compile(r"\.\. ([\[_|]|include::|op:markdown::)|>`_(?!_)")


def _with_data(directive: str, data: object) -> str:
    return f".. op:{directive}:: {json.dumps(data)}"


def _grid_row(row: DtypeRow, target: tuple[str, str] | None) -> GridRow:
    page, anchor = target or ("", "")
    return GridRow(
        device=row.device,
        overloads=row.overloads,
        words=row.words,
        status=row.status,
        remark=row.remark,
        rare=row.rare,
        by_answer=by_answer(row.availability),
        page=page,
        anchor=anchor,
    )


def _dtypes(rows: Sequence[DtypeRow], targets: Targets, *, is_matrix: bool) -> str:
    columns = known_columns(rows)
    data = {
        "rows": list(map(_grid_row, rows, targets)),
        "columns": columns,
        "lacks_columns": any(row.columns != columns for row in rows),
        "lists": dtype_lists(rows, with_remarks=is_matrix),
        "is_matrix": is_matrix,
    }
    return _with_data("dtypes", data)


class CompactHelpers(Helpers):
    def __init__(self, *, graphviz: bool, myst: bool) -> None:
        self._graphviz = graphviz
        self._myst = myst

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
        return _dtypes(rows, [None] * len(rows), is_matrix=False)

    def dtype_matrix(self, rows: Sequence[DtypeRow], targets: Targets) -> str:
        return _dtypes(rows, targets, is_matrix=True)

    def support_table(
        self, devices: Cells, names: Cells, cells: SupportCells, targets: Targets
    ) -> str:
        lists = support_lists(devices, names, cells)
        return _with_data("support", {"cells": cells, "targets": targets, "lists": lists})

    def reasons(self, lines: Sequence[str]) -> str:
        return _with_data("reasons", lines) if lines else ""

    def share_bar(self, counts: Mapping[str, int]) -> str:
        return _with_data("bar", counts)

    def folded(self, title: str, text: str) -> str:
        return f".. op:folded:: {title}\n\n" + rst.hang("   ", text)

    def signatures(self, signatures: Sequence[Signature]) -> str:
        return _with_data("signatures", list(map(vars, signatures)))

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

    def apart(self, text: str) -> str:
        return ".. op:apart::\n\n" + rst.hang("   ", text) if _DEFINES.search(text) else text

    def markdown(self, text: str, file: str, as_rst: str) -> str:
        if not file:
            return ".. op:body::"
        data = {"text": without_fields(text), "file": file}
        return _with_data("markdown", data) if self._myst else as_rst

    def reference(self, address: str, title: str) -> str:
        title, address = (re.sub(r"[\\`<]", r"\\\g<0>", text) for text in (title, address))
        return f":op:`{title} <{address}>`"

    def python(self, name: str) -> str:
        # The entry itself is all that there is on a name in torch.ops.
        return rst.literal(name) if name.startswith("torch.ops.") else rst.role("py:obj", name)

    def link(self, title: str, target: str) -> str:
        if "/" in target:
            return super().link(title, target)
        return f"{rst.escape(title)}: {rst.role('py:obj', target)}"

    def graph(self, source: str) -> str:
        if not source or not self._graphviz:
            return ""
        options = "   :alt: The operator's body, as a graph of other operators\n"
        return f".. graphviz::\n{options}\n" + rst.hang("   ", source)
