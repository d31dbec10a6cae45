"""What builders and their writers keep to themselves."""

from __future__ import annotations

from docutils import nodes
from sphinx.builders import Builder


def count_cell(cell: nodes.entry) -> None:
    """For a cell that we write ourselves. The HTML writer keeps its place on the row."""
    vars(cell.parent)["column"] += 1


def files_of(builder: Builder, docname: str) -> list[str]:
    """The files that *builder* may have written for a generated page."""
    suffix = getattr(builder, "out_suffix", "")
    if not suffix:
        return []
    page = f"{docname}/index" if builder.name == "dirhtml" else docname
    return [f"{builder.outdir}/{page}{suffix}"]
