"""The search index."""

from __future__ import annotations

from functools import cache

from docutils import nodes
from sphinx.application import Sphinx


def remember_stems(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """The index stems each page's words afresh, and our pages share most of theirs."""
    language = getattr(getattr(app.builder, "indexer", None), "lang", None)
    if language and "stem" not in vars(language):
        language.stem = cache(language.stem)
