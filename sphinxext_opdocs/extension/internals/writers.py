"""The names of a builder's output files, which builders have no common way to tell."""

from __future__ import annotations

from sphinx.builders import Builder


def files_of(builder: Builder, docname: str) -> list[str]:
    """Return the files that *builder* may have written for a generated page.

    There are none for a builder such as LaTeX, which does not write a file for each page.
    """
    suffix = getattr(builder, "out_suffix", "")
    if not suffix:
        return []
    page = f"{docname}/index" if builder.name == "dirhtml" else docname
    return [f"{builder.outdir}/{page}{suffix}"]
