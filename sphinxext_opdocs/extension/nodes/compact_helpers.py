"""The template helpers of a Sphinx build, which write our own directives in place of standard rst.

Standard rst, such as a ``list-table``, is slow to parse and makes many nodes. These helpers write
directives of the ``op`` domain instead, most of which carry their data as JSON.
``helper_directives.py`` and ``table_directives.py`` turn them into compact nodes.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from itertools import chain

from sphinxext_opdocs.extension.nodes.cell_data import CellData, cell_data
from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.fields import without_fields
from sphinxext_opdocs.render.rst.helpers import Helpers, Spellings, Targets
from sphinxext_opdocs.render.views.device_support import SupportCells, support_lists
from sphinxext_opdocs.render.views.dtype_grid import dtype_grid
from sphinxext_opdocs.render.views.dtype_rows import DtypeRow, dtype_lists
from sphinxext_opdocs.render.views.forms import Signature
from sphinxext_opdocs.render.views.phrases import Code, Phrase, as_text
from sphinxext_opdocs.render.views.tables import Cells, Table, without_empty_columns

EXCERPT = ".. op:excerpt:: "
#: Finds rst that may define a name which the rest of the page could see.
_DEFINES_A_NAME = re.compile(
    r"""
      \.\.\ [\[_|]                      # a footnote, a citation, a target or a substitution
    | \.\.\ (include|op:markdown)::     # other text, which may have any of those
    | >`_(?!_)                          # the end of a named link, `title <url>`_
    """,
    re.VERBOSE,
)


def _with_data(directive: str, data: object) -> str:
    """Write a directive of the ``op`` domain that has *data* as one line of JSON."""
    return f".. op:{directive}:: {json.dumps(data)}"


def _dtypes(rows: Sequence[DtypeRow], targets: Targets, *, is_matrix: bool) -> str:
    """Write the directive of a ``dtype_table`` node. The keys become the node's attributes."""
    data = {
        "grid": dtype_grid(rows, is_matrix=is_matrix),
        "targets": list(targets),
        "lists": dtype_lists(rows, with_remarks=is_matrix),
        "is_matrix": is_matrix,
    }
    return _with_data("dtypes", data)


def _line(spans: Sequence[tuple[str, str]], *classes: str) -> str:
    """Write the directive of a ``text_line`` node."""
    printable = [(kind, rst.printable(text)) for kind, text in spans]
    return _with_data("line", {"spans": printable, "classes": classes})


def _spans(text: Phrase) -> list[tuple[str, str]]:
    return [("code", span.text) if isinstance(span, Code) else ("text", span) for span in text]


class CompactHelpers(Helpers):
    """The helpers of a Sphinx build. ``Helpers`` says what each of them is for.

    *graphviz* and *myst* say whether the project has those extensions.
    """

    def __init__(self, *, graphviz: bool, myst: bool) -> None:
        self._graphviz = graphviz
        self._myst = myst

    def table(self, header: Cells, rows: Sequence[Cells], kind: str = "") -> str:
        if not rows:
            return ""
        lines = []
        for row in without_empty_columns(header, rows):
            for column, cell in enumerate(row):
                marker = "   * " if column == 0 else "   - "
                lines.append(rst.hanging_indent(marker, cell))
        return f".. op:table:: {kind}\n\n" + "\n".join(lines)

    def typed_table(self, table: Table) -> str:
        if not table.rows:
            return ""
        header = [CellData(kind="short", text=title) for title in table.header]
        body = []
        for row in table.rows:
            body.append([cell_data(cell, self) for cell in row])
        rows = without_empty_columns(header, body)
        authored = []
        for data in chain.from_iterable(rows):
            if data.get("kind") == "authored":
                authored.append(rst.hanging_indent("   - ", data.pop("text")))
        directive = _with_data("typed-table", {"kind": table.kind, "rows": rows})
        return "\n".join([directive, "", *authored])

    def dtype_table(self, rows: Sequence[DtypeRow]) -> str:
        return _dtypes(rows, [None] * len(rows), is_matrix=False)

    def dtype_matrix(self, rows: Sequence[DtypeRow], targets: Targets) -> str:
        return _dtypes(rows, targets, is_matrix=True)

    def support_table(
        self,
        devices: Cells,
        names: Cells,
        cells: SupportCells,
        targets: Targets,
        spellings: Spellings | None = None,
    ) -> str:
        lists = support_lists(devices, names, cells)
        data = {"cells": cells, "targets": targets, "lists": lists, "spellings": spellings or {}}
        return _with_data("support", data)

    def reasons(self, lines: Sequence[str]) -> str:
        return _with_data("reasons", lines) if lines else ""

    def share_bar(self, counts: Mapping[str, int]) -> str:
        return _with_data("bar", counts)

    def folded(self, title: str, text: str) -> str:
        return f".. op:folded:: {title}\n\n" + rst.hanging_indent("   ", text)

    def signatures(self, signatures: Sequence[Signature]) -> str:
        return _with_data("signatures", list(map(vars, signatures)))

    def badges(self, badges: Sequence[str]) -> str:
        spans = [span for badge in badges for span in (("text", " · "), ("badge", badge))]
        return _line(spans[1:], "op-badges") if badges else ""

    def bar(self, documented: int, generated_only: int, absent: int) -> str:
        return _with_data(
            "bar", {"documented": documented, "generated": generated_only, "absent": absent}
        )

    def note(self, text: str) -> str:
        return rst.hanging_indent(".. op:note:: ", text)

    def sentences(self, text: Phrase) -> str:
        if "://" in as_text(text):  # only docutils makes a link of an address
            return super().sentences(text)
        return _line(_spans(text), "op-note")

    def labelled_line(self, label: str, text: Phrase) -> str:
        return _line([("strong", f"{label}:"), ("text", " "), *_spans(text)])

    def excerpt(self, text: str) -> str:
        return EXCERPT + rst.one_line(text) if text else ""

    def extract(self, text: str) -> str:
        return ".. op:extract::\n\n" + rst.hanging_indent("   ", text)

    def remainder(self, title: str, text: str) -> str:
        return _with_data("remainder", {"title": title, "text": text})

    def apart(self, text: str) -> str:
        if not _DEFINES_A_NAME.search(text):
            return text
        return ".. op:apart::\n\n" + rst.hanging_indent("   ", text)

    def markdown(self, text: str, file: str, as_rst: str) -> str:
        if not file:  # it is the body of an `autoop`, which the page's own parser reads
            return ".. op:body::"
        data = {"text": without_fields(text), "file": file}
        return _with_data("markdown", data) if self._myst else as_rst

    def reference(self, address: str, title: str) -> str:
        return f":op:`{_escaped_in_role(title)} <{_escaped_in_role(address)}>`"

    def python(self, name: str) -> str:
        if name.startswith("torch.ops."):  # a link could only lead back to this entry
            return rst.literal(name)
        return rst.role("py:obj", name)

    def link(self, title: str, target: str) -> str:
        if "/" in target:
            return super().link(title, target)
        return f"{rst.escape(title)}: {rst.role('py:obj', target)}"

    def graph(self, source: str) -> str:
        if not source or not self._graphviz:
            return ""
        options = "   :alt: The operator's body, as a graph of other operators\n"
        return f".. graphviz::\n{options}\n" + rst.hanging_indent("   ", source)


def _escaped_in_role(text: str) -> str:
    """Put a backslash before each sign that would end a role's title or its target."""
    return re.sub(r"[\\`<]", r"\\\g<0>", text)
