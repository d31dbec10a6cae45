"""What builders keep to themselves."""

from __future__ import annotations

from sphinx.builders import Builder


def files_of(builder: Builder, docname: str) -> list[str]:
    """The files that *builder* may have written for a generated page."""
    suffix = getattr(builder, "out_suffix", "")
    if not suffix:
        return []
    page = f"{docname}/index" if builder.name == "dirhtml" else docname
    return [f"{builder.outdir}/{page}{suffix}"]
