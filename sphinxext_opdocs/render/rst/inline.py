"""Writing a phrase, or a cell of code, as one line of rst."""

from __future__ import annotations

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.render.views.phrases import Code, Phrase
from sphinxext_opdocs.render.views.tables import CodeCell


def phrase(spans: Phrase) -> str:
    """Return rst that shows *spans* as they are, and that can start a paragraph."""
    line = ""
    for span in spans:
        if isinstance(span, Code):
            line += rst.literal(span.text)
        else:
            line += rst.escape_inline(rst.printable(span))
    starts_with_text = bool(spans) and isinstance(spans[0], str)
    return rst.as_paragraph(line.strip()) if starts_with_text else line


def code_cell(cell: CodeCell) -> str:
    """Return the cell's code as a literal, followed by its remark in emphasis."""
    code = rst.literal(cell.code)
    return f"{code} {rst.emphasis(cell.remark)}" if cell.remark else code
